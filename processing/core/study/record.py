"""What was observed: the mean map, the area's yearly and monthly means, and how much of it was in view."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..cube.colours import level_colours
from ..cube.cube import Cube
from ..cube.legend import Legend, Panel
from ..cube.overview import Overview
from ..cube.steps import DAY
from ..cube.titles import period_name
from ..errors import InputError
from ..parallel.blocks import Block
from ..parallel.runner import map_bands
from ..runtime.job import Job
from ..summaries.periods import absent_steps
from ..summaries.time_mean import time_mean
from ..trends.area_means import AreaMeans, WholeMap, area_means
from ..trends.trend import FEWEST_YEARS
from ..write.rasters import Output
from ..write.sink import Header

# A year has a mean if it was seen on this share of the dates of the usual year.
_LEAST_SHARE_OF_DATES = 0.75


@dataclass(frozen=True, eq=False)
class Record:
    means: AreaMeans
    """Of the whole area, by date."""
    mean_map: Cube
    cells: int
    spread: tuple[float, float]
    """The 5th and 95th percentiles of the cells' means."""

    @property
    def level(self) -> float:
        return float(levels(self.means)[0])

    @property
    def is_synthetic(self) -> bool:
        return "synthetic" in self.means.quantity.credit.lower()

    @property
    def is_under_a_year(self) -> bool:
        timeline = self.means.timeline
        return bool((timeline.ends[-1] - timeline.starts[0]) / DAY < 350)

    @property
    def yearly(self) -> pd.Series:
        return yearly_means(self.means)[0].dropna()

    @property
    def monthly(self) -> pd.Series:
        """The usual value of each month. Empty if the steps are longer than months."""
        monthly = pd.Series(self.means.values[:, 0]).groupby(self.means.timeline.calendar_months).mean().dropna()
        return monthly[:0] if self.means.timeline.step in ("season", "year") else monthly

    @property
    def in_view(self) -> pd.Series:
        """For each step, the share of the area that has a value."""
        return pd.Series(self.means.in_view[:, 0])

    @property
    def missing_dates(self) -> int:
        """The steps that are absent, or hold no value."""
        timeline = self.means.timeline
        empty = int((self.in_view == 0).sum())
        if timeline.step in ("irregular", "year") or timeline.months:
            return empty
        return empty + len(absent_steps(timeline, timeline.starts[0], timeline.ends[-1]))


def describe_record(cube: Cube, output: Output, job: Job) -> Record:
    with job.phase(0, 0.5):
        means = area_means(cube, WholeMap(), job)
    if not means.sums.area[0]:
        raise InputError("There are too few temperatures for a study: no cell has values in half of the years.")
    with job.phase(0.5, 1):
        mean_map, overview, counts = time_mean(cube, job), Overview(cube.grid), []
    panel = Panel("mean", "Mean", cube.quantity.units_label, "sequential", level_colours(cube.quantity))
    legend = Legend.of("Mean", cube.quantity, period_name(cube.timeline), panel)
    with job.phase(1, 1), output.open(Header(cube.grid, ["mean"], legend.tags)) as write:

        def take(block: Block, values: np.ndarray) -> None:
            write(block, values)
            overview.add(block.window, values[0])
            counts.append(np.count_nonzero(np.isfinite(values)))

        map_bands(job, mean_map, take)
    low, high = np.nanpercentile(overview.values, [5, 95]).tolist()
    return Record(means, mean_map, int(sum(counts)), (low, high))


def levels(means: AreaMeans) -> np.ndarray:
    """Each zone's mean. Every time of year counts alike, however often it was seen."""
    if means.timeline.year_count >= FEWEST_YEARS:
        return means.levels
    return pd.DataFrame(means.values).groupby(means.timeline.slots).mean().mean().to_numpy()


def yearly_means(means: AreaMeans) -> pd.DataFrame:
    """Years by zones, with NaN for an incomplete year. A record too short for a seasonal cycle has none."""
    years, values = means.yearly
    dates = pd.DataFrame(means.in_view > 0).groupby(means.timeline.years).sum()
    is_complete = dates >= _LEAST_SHARE_OF_DATES * dates.where(dates > 0).median()
    return pd.DataFrame(values, years).where(is_complete & (len(years) >= FEWEST_YEARS))
