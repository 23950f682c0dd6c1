"""The trend of the whole year and of each season or month, from one read of a cube."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from ..choices import ALL, MONTHS, SEASONS, month_numbers
from ..cube.cube import Cube
from ..cube.legend import Legend
from ..cube.steps import MONTHS_IN
from ..cube.titles import period_name
from ..drift.period import trend_period
from ..errors import InputError, listing
from ..runtime.job import Job
from ..write.rasters import Output
from .false_discovery import discoveries
from .trend import FEWEST_YEARS, TrendFitter
from .trend_map import MappedTrend, map_parts, whole_record
from .trend_pass import TrendPart
from .trend_summary import UNTESTED, TrendSummary, signed
from .trend_words import changed, month_words, rate, subject

SEASON_BANDS = ("slope", "slope_low", "slope_high", "p", "significant")


@dataclass(frozen=True, eq=False)
class SeasonalTrends:
    year: MappedTrend
    seasons: dict[str, MappedTrend]
    """By names such as JJA or jul."""
    by: str
    """`season` or `month`."""

    @property
    def summary(self) -> TrendSummary:
        return self.year.summary

    @property
    def results(self) -> dict[str, float | None]:
        return self.year.results

    @property
    def significant(self) -> list[str]:
        """The seasons in which the area's own trend is significant, allowing for the number of seasons."""
        p = np.array([season.summary.area.p for season in self.seasons.values()])
        return [name for name, found in zip(self.seasons, discoveries(p, self.summary.alpha), strict=True) if found]

    @property
    def table(self) -> pd.DataFrame:
        """The area's trend over the whole year, and in each season."""
        significant = self.significant + [ALL] * (self.summary.area.p <= self.summary.alpha)
        rows = [
            {
                "season": name,
                **found.summary.area._asdict(),
                "significant": None if np.isnan(found.summary.area.p) else int(name in significant),
                "level": float(found.means.levels[0]),
                "cells": found.summary.cells,
                "significant_cells": found.summary.significant_cells,
                "period": found.summary.period,
            }
            for name, found in ({ALL: self.year} | self.seasons).items()
        ]
        return pd.DataFrame(rows).astype({"significant": "Int64"})

    @property
    def colour_limit(self) -> float:
        return max(found.summary.colour_limit for found in (self.year, *self._fitted))

    @property
    def headline(self) -> str:
        """In which season the area changes."""
        quantity, clear = self.year.means.quantity, [self.seasons[name] for name in self.significant]
        if not self._fitted:
            return f"No {self.by} has enough data for a trend."
        first = max(clear or self._fitted, key=lambda season: abs(season.summary.area.slope))
        slope, when = first.summary.area.slope, month_words(first.means.timeline.months)
        estimate = f"{signed(slope)} {self.summary.rate_label}"
        if self.summary.test == UNTESTED:
            return f"In this forecast, the largest change is in {when}, at {estimate}."
        if len(self.seasons) == 1:
            return first.headline
        if not clear and self.summary.area.p <= self.summary.alpha:
            return f"No {self.by} shows a clear trend of its own, but all the {self.by}s together do."
        if not clear:
            return f"No {self.by} shows a clear trend; the largest estimate is {estimate} in {when}, and may be chance."
        change = f"{changed(quantity, slope)} by {rate(slope, first.means)}"
        if len(clear) == 1:
            doubt = "" if self.seasons_differ else f", though the other {self.by}s may have changed as much"
            return f"{subject(quantity)} {change} in {when}, the only {self.by} with a clear trend{doubt}."
        count = (
            f"every {self.by}" if len(clear) == len(self.seasons) else f"{len(clear)} of {len(self.seasons)} {self.by}s"
        )
        lead = f"{subject(quantity)} has a clear trend in {count}"
        if self.seasons_differ:
            return f"{lead}, most of all in {when}, when it {change}."
        return f"{lead}; in {when} it {change}, which is the most but not clearly more than in the others."

    @property
    def findings(self) -> list[str]:
        return [line for line in (self.year.headline, *self._contrast) if line != self.headline]

    @property
    def method_line(self) -> str:
        return (
            f"Each {self.by} has its own Sen's slope (Sen 1968) and Mann-Kendall test (Mann 1945). Each map, and the "
            f"area's {self.by}s together, hold the false discovery rate at {self.summary.alpha * 100:g}% "
            "(Benjamini and Hochberg 1995)."
        )

    @property
    def legend(self) -> Legend:
        means, limit = self.year.means, self.colour_limit
        panels = [self.year.panel("Chosen months" if means.timeline.months else "Whole year", limit)]
        panels += [found.panel(month_words(found.means.timeline.months), limit) for found in self.seasons.values()]
        method = replace(self.summary, source="").method_line
        what = "Seasonal trends" if self.by == "season" else "Monthly trends"
        return Legend.of(what, means.quantity, period_name(means.timeline), *panels, lead=self.headline, note=method)

    @property
    def _fitted(self) -> list[MappedTrend]:
        return [season for season in self.seasons.values() if np.isfinite(season.summary.area.slope)]

    @property
    def _extremes(self) -> tuple[MappedTrend, MappedTrend]:
        ordered = sorted(self._fitted, key=lambda season: season.summary.area.slope)
        return ordered[0], ordered[-1]

    @property
    def seasons_differ(self) -> bool:
        """Whether the highest and the lowest slope differ, allowing for their being picked from all pairs."""
        if (count := len(self._fitted)) < 2 or not self.significant:
            return False
        (low, high), alpha = (season.summary.area for season in self._extremes), self.summary.alpha
        widening = special.ndtri(alpha / count / (count - 1)) / special.ndtri(alpha / 2)
        reach = widening * np.hypot(high.slope - high.slope_low, low.slope_high - low.slope)
        return bool(high.slope - low.slope > reach)

    @property
    def _contrast(self) -> list[str]:
        if len({season.summary.area.slope for season in self._fitted}) < 2 or self.summary.test == UNTESTED:
            return []
        low, high = (
            f"{signed(season.summary.area.slope)} in {month_words(season.means.timeline.months)}"
            for season in self._extremes
        )
        verdict = "is unlikely to be" if self.seasons_differ else "may be"
        return [f"In {self.summary.rate_label}, its trend runs from {low} to {high}; that difference {verdict} chance."]


def map_seasonal_trends(
    cube: Cube,
    output: Output,
    job: Job,
    *,
    by: str = "season",
    test: str = "autocorrelated",
    months: str | Iterable[str] | None = None,
    alpha: float = 0.05,
    min_years: int | None = None,
) -> SeasonalTrends:
    if MONTHS_IN.get(cube.timeline.step, 0) > MONTHS_IN[by]:
        raise InputError(
            f"{cube.name} has a value for each {cube.timeline.step}, which cannot be split into {by}s. "
            "Start from monthly or shorter time steps, or use Warming trend."
        )
    cube = cube.in_months(month_numbers(months))
    year = whole_record(cube, job, test=test, alpha=alpha, min_years=min_years)
    parts = _season_parts(cube, by, year.fitter, min_years, job)
    with job.phase(0, 0.9):
        raster, [whole, *seasons] = map_parts(cube, [year, *parts.values()], job)
    found = SeasonalTrends(whole, dict(zip(parts, seasons, strict=True)), by)
    if empty := [name for name, season in found.seasons.items() if not season.summary.cells]:
        job.warn(f"No cell has enough data for a trend in {listing(empty, 12)}, so those bands are empty.")
    with job.phase(0.9, 1):
        raster.save(output, whole.tags | found.legend.tags, job)
    job.info(whole.summary.method_line)
    for name, season in ({ALL: whole} | found.seasons).items():
        job.info(f"{name}: {season.summary.significance_line}. {season.summary.area_line}".strip())
    job.info(found.headline)
    return found


def _season_parts(cube: Cube, by: str, year: TrendFitter, min_years: int | None, job: Job) -> dict[str, TrendPart]:
    """Each has the steps that a trend of its months alone would have."""
    seasons = SEASONS if by == "season" else {name: (month,) for month, name in enumerate(MONTHS)}
    parts: dict[str, TrendPart] = {}
    for name, months in seasons.items():
        if not set(months) & set(cube.timeline.months or months):
            continue
        steps = cube.timeline.in_months(months)
        period = trend_period(cube.in_months(months).timeline, cube.quantity) if len(steps) else None
        timeline = cube.in_months(months).timeline[period.kept] if period else cube.timeline[:0]
        if not period or timeline.year_count < (min_years or FEWEST_YEARS):
            job.warn(f"{name} has too few years for a trend, and is left out.")
            continue
        fitter = TrendFitter(
            timeline, cube.quantity, cube.name, test=year.test, alpha=year.alpha, min_years=min_years, exact_level=False
        )
        parts[name] = TrendPart(steps, timeline, period, fitter, f"{name}_", SEASON_BANDS)
    return parts
