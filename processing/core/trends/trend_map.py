"""The trend of every cell of a cube."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..choices import month_numbers
from ..cube.cube import Cube, Raster
from ..cube.grid import Grid, Window
from ..cube.overview import Overview
from ..cube.projection import cell_areas
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_bands, map_blocks
from ..parallel.sampled_cells import sample_cells, sample_windows
from ..parallel.scratch import Scratch
from ..runtime.job import Job
from ..runtime.kernels import kernel, slabs
from ..write.rasters import Output
from ..write.sink import Header
from .caveats import warn_about_record
from .false_discovery import fdr_threshold
from .trend import EFFORT, TrendFitter
from .trend_summary import BANDS, TEST_BANDS, TrendSummary
from .usable_steps import ComparedSlope, compare_slopes, usable_part

_P, _SIGNIFICANT = BANDS.index("p"), BANDS.index("significant")


@dataclass(frozen=True, eq=False)
class TrendMap:
    """What the report needs of a finished run."""

    summary: TrendSummary
    timeline: Timeline
    quantity: Quantity
    grid: Grid
    slopes: np.ndarray
    """The map, thinned evenly to at most a million cells."""
    significant: np.ndarray
    mean_departures: np.ndarray
    """For each step, the area-weighted mean of the cells' departures from their own cycle and level."""
    compared: list[ComparedSlope]
    """Empty unless the record has orbit drift."""


class MappedTrend(NamedTuple):
    summary: TrendSummary
    details: Callable[[], TrendMap]
    """What a report draws. It reads a sample again, so it is made only on request, before the job ends."""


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
    cube.require_numbers()
    whole = cube.in_months(month_numbers(months))
    cube, period = usable_part(whole, job)
    fitter = TrendFitter(cube.timeline, cube.quantity, cube.name, test=test, alpha=alpha, min_years=min_years)
    warn_about_record(cube.timeline, cube.quantity, test, job)
    results = Scratch(cube.grid, len(BANDS), job)
    sums = _Sums.zero(len(cube))

    def take(block: Block, outcome: tuple[np.ndarray, _Sums]) -> None:
        if cube.quantity.origin:
            outcome[0][[BANDS.index(name) for name in TEST_BANDS]] = np.nan
        results.write(Block(block.window, results.bands), outcome[0])
        sums.add(outcome[1])

    with job.phase(0, 0.97):
        shape = blocks.series_shape(cube, job.settings, bytes_per_cell=8 * len(BANDS))
        map_blocks(job, cube, shape, partial(_fit_block, fitter, cube.grid), take, effort=EFFORT)
    sums.explain(cube.name, fitter, job)

    def p_values() -> Iterator[np.ndarray]:
        for window in cube.grid.whole.split(4 * blocks.TILE, 4 * blocks.TILE):
            job.check_cancelled()
            yield results.read(window, np.array([_P]), Tally())

    threshold = fdr_threshold(p_values, alpha)
    slopes = _overview(results, 0)
    discoveries = sum(int(np.count_nonzero(batch <= threshold)) for batch in p_values())
    counts = sums.cells, discoveries, sums.by_year
    summary = TrendSummary.of(cube.quantity, cube.timeline, test, alpha, slopes[slopes == slopes], counts)
    summary = summary.with_drift(period, cube.timeline)

    with job.phase(0.97, 1), output.open(Header(cube.grid, BANDS, summary.tags)) as write:
        map_bands(job, _Marked(results, threshold), write)
    job.info(summary.method_line)
    job.info(summary.headline)

    def details() -> TrendMap:
        with np.errstate(invalid="ignore"):
            mean_departures = sums.departures / sums.weights
        significant = _overview(results, _P) <= threshold
        compared = []
        if period.note:
            sample = sample_cells(whole, sample_windows(whole, whole.bands), whole.bands, job)
            compared = compare_slopes(sample, whole.timeline, whole.quantity, period)
        maps = slopes, significant, mean_departures
        return TrendMap(summary, cube.timeline, cube.quantity, cube.grid, *maps, compared)

    return MappedTrend(summary, details)


class _Marked(Raster):
    """The results, with the copy of p that stands in the `significant` band turned into 1 or 0."""

    def __init__(self, results: Scratch, threshold: float) -> None:
        self.results, self.threshold = results, threshold
        self.name, self.grid, self.chunk = results.name, results.grid, results.chunk

    def __len__(self) -> int:
        return len(BANDS)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = self.results.read(window, bands, tally)
        for index in np.flatnonzero(bands == _SIGNIFICANT):
            values[index] = np.where(np.isnan(values[index]), np.nan, values[index] <= self.threshold)
        return values


@dataclass
class _Sums:
    """What the first pass adds up over the map."""

    departures: np.ndarray
    weights: np.ndarray
    cells: int = 0
    uncorrected: int = 0
    by_year: int = 0

    @classmethod
    def zero(cls, steps: int) -> "_Sums":
        return cls(np.zeros(steps), np.zeros(steps))

    def add(self, other: "_Sums") -> None:
        self.departures += other.departures
        self.weights += other.weights
        self.cells += other.cells
        self.uncorrected += other.uncorrected
        self.by_year += other.by_year

    def explain(self, name: str, fitter: TrendFitter, job: Job) -> None:
        if not self.cells:
            raise InputError(
                f"{name} has too little data for a trend: no cell has values in {fitter.min_years} "
                f"of its {fitter.year_count} years (MIN_YEARS), with some time of year seen twice."
                + " A year of amounts counts only if most of its wet season has values."
                * fitter.is_amount
            )
        if self.uncorrected:
            job.warn(
                f"Hamed and Rao's variance was not positive in {self.uncorrected:,} cells. "
                "They have the original test's p."
            )


def _fit_block(fitter: TrendFitter, grid: Grid, block: Block, values: np.ndarray) -> tuple[np.ndarray, _Sums]:
    values = values.reshape(len(values), -1)
    areas = cell_areas(grid, block.window).flatten()
    results = np.empty((len(BANDS), block.window.cells), np.float32)
    sums = _Sums.zero(len(values))
    for cells in slabs(*values.shape):
        trends = fitter(values[:, cells])
        results[:, cells] = [trends.fields["p" if band == "significant" else band] for band in BANDS]
        _add_weighted(trends.departures, areas[cells], sums.departures, sums.weights)
        sums.cells += int(np.count_nonzero(trends.fields["n"] > 0))
        sums.by_year += int(np.count_nonzero(trends.fields["n"][trends.by_year] > 0))
        sums.uncorrected += int(np.nansum(trends.fields["uncorrected"]))
    return results.reshape(len(BANDS), *block.window.shape), sums


@kernel
def _add_weighted(series: np.ndarray, areas: np.ndarray, totals: np.ndarray, weights: np.ndarray) -> None:
    for cell in range(len(series)):
        values, area = series[cell], areas[cell]
        for step in range(len(values)):
            valid = values[step] == values[step]
            totals[step] += area * values[step] if valid else 0.0
            weights[step] += area if valid else 0.0


def _overview(results: Scratch, band: int) -> np.ndarray:
    overview = Overview(results.grid)
    for window in results.grid.whole.split(4 * blocks.TILE, 4 * blocks.TILE):
        overview.add(window, results.read(window, np.array([band]), Tally())[0])
    return overview.values
