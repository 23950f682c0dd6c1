"""The trend of every cell of a cube, and of its whole area."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..choices import month_numbers
from ..cube.colours import change_colours
from ..cube.cube import Cube
from ..cube.grid import Grid
from ..cube.legend import Panel
from ..errors import InputError
from ..parallel.sampled_cells import sample_cells, sample_windows
from ..runtime.job import Job
from ..write.rasters import Output
from .area_means import AreaMeans
from .area_trend import area_trends
from .caveats import warn_about_record
from .tested_bands import Bands, TestedBands
from .trend import TrendFitter
from .trend_pass import PartSums, TrendPart, fit_parts
from .trend_summary import BANDS, UNTESTED, TrendSummary
from .trend_words import area_headline
from .usable_steps import ComparedSlope, compare_slopes, usable_period

# What titles and colours are made from.
_QUANTITY_TAGS = ("standard_name", "platform", "overpass", "product", "credit", "depth")


@dataclass(frozen=True, eq=False)
class MappedTrend:
    """The trend over the whole record, or over one season. Call its two functions before the job ends."""

    summary: TrendSummary
    means: AreaMeans
    """The whole area's series."""
    grid: Grid
    prefix: str
    """What the names of its bands begin with."""
    map: Callable[[], Bands]
    """Its bands `slope` and `significant`, thinned evenly to at most a million cells."""
    compare_drift: Callable[[], list[ComparedSlope]]
    """Reads a sample again. Its list is empty unless the record has orbit drift."""

    @property
    def headline(self) -> str:
        return area_headline(self.summary.area, self.means, self.summary.alpha)

    @property
    def results(self) -> dict[str, float | None]:
        found = self.summary.area._asdict()
        return {f"AREA_{name.upper()}": None if np.isnan(value) else value for name, value in found.items()}

    @property
    def tags(self) -> dict[str, str]:
        return self.summary.tags | {
            key: text for key, text in self.means.quantity.tags.items() if key in _QUANTITY_TAGS
        }

    def panel(self, title: str, limit: float) -> Panel:
        return Panel(
            f"{self.prefix}slope",
            title,
            self.summary.rate_label,
            colours=change_colours(self.means.quantity),
            limits=(-limit, limit),
            significance="" if self.summary.test == UNTESTED else f"{self.prefix}significant",
            note=self.summary.significance_line,
        )


def map_trend(
    cube: Cube,
    output: Output,
    job: Job,
    *,
    test: str,
    months: str | Iterable[str] | None,
    alpha: float,
    min_years: int | None,
) -> MappedTrend:
    cube = cube.in_months(month_numbers(months))
    part = whole_record(cube, job, test=test, alpha=alpha, min_years=min_years)
    with job.phase(0, 0.97):
        raster, [found] = map_parts(cube, [part], job)
    with job.phase(0.97, 1):
        raster.save(output, found.tags, job)
    for line in (found.summary.method_line, found.summary.headline, found.summary.area_line):
        job.info(line)
    return found


def whole_record(cube: Cube, job: Job, *, test: str, alpha: float, min_years: int | None) -> TrendPart:
    """All the steps that orbit drift leaves usable, with a trend raster's bands."""
    cube.require_numbers()
    period = usable_period(cube.timeline, cube.quantity, cube.name, job)
    timeline = cube.timeline[period.kept]
    fitter = TrendFitter(timeline, cube.quantity, cube.name, test=test, alpha=alpha, min_years=min_years)
    warn_about_record(timeline, cube.quantity, test, job)
    return TrendPart(cube.bands, timeline, period, fitter, "", BANDS)


def map_parts(cube: Cube, parts: list[TrendPart], job: Job) -> tuple[TestedBands, list[MappedTrend]]:
    """The first part is the whole record."""
    results, totals = fit_parts(cube, parts, job)
    if not totals[0].cells:
        fitter = parts[0].fitter
        raise InputError(
            f"{cube.name} has too little data for a trend: no cell has values in {fitter.min_years} "
            f"of its {fitter.year_count} years (MIN_YEARS), with some time of year seen twice."
            + " A year of amounts counts only if most of its wet season has values."
            * fitter.is_amount
        )
    if uncorrected := max(sums.uncorrected for sums in totals):
        job.warn(
            f"Hamed and Rao's variance was not positive in {uncorrected:,} cells. They have the original test's p."
        )
    return results, [_summarise(cube, part, sums, results, job) for part, sums in zip(parts, totals, strict=True)]


def _summarise(cube: Cube, part: TrendPart, sums: PartSums, results: TestedBands, job: Job) -> MappedTrend:
    fitter, threshold = part.fitter, results.thresholds[f"{part.prefix}significant"]
    significant = sum(int(np.count_nonzero(p <= threshold)) for p in results.pieces(f"{part.prefix}p", job))
    [slopes] = results.overviews([f"{part.prefix}slope"], job).values()
    counts = sums.cells, significant, sums.by_year
    summary = TrendSummary.of(cube.quantity, part.timeline, fitter.test, fitter.alpha, slopes[slopes == slopes], counts)
    means = AreaMeans(part.timeline, cube.quantity, sums.area, fitter.cycle)
    [area] = area_trends(means, test=fitter.test, alpha=fitter.alpha, min_years=fitter.min_years)
    summary = replace(summary.with_drift(part.period, part.timeline), area=area)
    draw = partial(results.overviews, [f"{part.prefix}slope", f"{part.prefix}significant"], job)
    return MappedTrend(summary, means, cube.grid, part.prefix, draw, partial(_compare_drift, cube, part, job))


def _compare_drift(cube: Cube, part: TrendPart, job: Job) -> list[ComparedSlope]:
    if not part.period.note:
        return []
    sample = sample_cells(cube, sample_windows(cube, part.record), part.record, job)
    return compare_slopes(sample, cube.timeline[part.record].only(part.timeline.months), cube.quantity, part.period)
