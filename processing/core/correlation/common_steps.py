"""Brings a target and its drivers onto one grid and one time step, over the dates that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..align.near import stored_near
from ..align.regrid import density, regrid
from ..cube.cube import Cube, Raster, Subset
from ..cube.grid import Window
from ..cube.steps import MONTHS_IN, hours_in, month_index, month_start
from ..cube.tally import IMPOSSIBLE, Tally
from ..cube.timeline import Timeline, first_month
from ..drift.curves import parse_curves
from ..errors import InputError, listing
from ..parallel.stored import StoredCube
from ..prepare.aggregate import Compositor
from ..runtime.job import Job
from ..summaries.climatology import Cycle
from ..summaries.periods import plan_periods

FEWEST_YEARS = 5
# The share of a period's days that needs values. One clear week says much about a state, but little about a total.
_LEAST_COVERAGE = {"mean": 0.2, "sum": 0.5}
_COARSE = 0.5
"""A driver's cells for each of the target's."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Where in a cell's series each variable is, for each year and time of year."""

    sources: np.ndarray
    """The target and then each driver at each lag, by years by times of year."""
    curves: np.ndarray
    """A join or a drift correction may be off by some multiple of these, which a driver could share."""
    seasons: np.ndarray
    """Of each time of year, with 0 for DJF."""
    lags: int

    def in_season(self, season: int) -> "Layout":
        kept = self.seasons == season
        return Layout(self.sources[..., kept], self.curves[..., kept], self.seasons[kept], self.lags)


class CommonSteps(Raster):
    """Its bands are the target's and then each driver's, as they are. `series` turns them into periods."""

    def __init__(
        self, cubes: Sequence[Cube], shortest_period: str, months: tuple[int, ...], max_lag: int, job: Job
    ) -> None:
        longest = max(hours_in(step) for step in (shortest_period, *(cube.timeline.step for cube in cubes)))
        self.period = next((period for period in MONTHS_IN if hours_in(period) >= longest), "year")
        self.lags = max_lag // MONTHS_IN[self.period] + 1
        self.name, self.grid = cubes[0].name, cubes[0].grid
        self.cubes, chunks, shared = [], [], _on_shared_dates(cubes, max_lag)
        for cube in shared:
            # One chunk of a coarse driver spans many blocks. Copying that driver spares copying all the inputs.
            is_coarse = density(cube.grid, self.grid) < _COARSE
            with job.phase(0, 0):
                source = stored_near(cube, shared[0], job) if is_coarse else cube
            self.cubes.append(regrid(source, self.grid))
            chunks += [] if is_coarse and isinstance(source, StoredCube) else [self.cubes[-1].chunk]
        self.chunk = tuple(np.max(chunks, axis=0).tolist())
        self.weight = max(cube.weight for cube in self.cubes) + 1
        self.offsets = np.cumsum([0, *map(len, self.cubes)])

        self.compositors = [_compositor(cube, self.period, months) for cube in self.cubes]
        timelines = [
            compositor.periods.timeline if compositor else cube.timeline
            for cube, compositor in zip(self.cubes, self.compositors, strict=True)
        ]
        keys = [_period_numbers(timeline) for timeline in timelines]
        is_used = (keys[0] >= max(key[0] for key in keys)) & (keys[0] <= min(key[-1] for key in keys))
        if months:
            is_used &= np.isin(np.arange(len(is_used)), timelines[0].in_months(months))
        self.timeline = replace(timelines[0][is_used], months=months or timelines[0].months)
        """The target's periods that are correlated."""
        self.year_count = self.timeline.year_count
        if self.year_count < FEWEST_YEARS:
            raise _too_short(cubes)
        self.layout = self._lay_out(keys, is_used)

    def _lay_out(self, keys: list[np.ndarray], is_used: np.ndarray) -> Layout:
        """As whole years, with a place for each time of year that the target has."""
        per_year = 12 // MONTHS_IN[self.period]
        opening = first_month(self.timeline.months) if self.period == "month" else 0
        years, slots = np.divmod(keys[0][is_used] - opening, per_year)
        years, slots = np.arange(years[0], years[-1] + 1), np.unique(slots)
        wanted = years[:, None] * per_year + slots + opening
        starts = np.cumsum([0, *map(len, keys)])

        def places(index: int, lag: int) -> np.ndarray:
            """The place after all the series holds a gap."""
            found = starts[index] + np.searchsorted(keys[index], wanted - lag)
            return np.where(np.isin(wanted - lag, keys[index] if index else keys[0][is_used]), found, starts[-1])

        lagged = [places(index, lag) for index in range(1, len(keys)) for lag in range(self.lags)]
        texts = dict.fromkeys(cube.quantity.shared_errors for cube in self.cubes)
        times = np.interp(wanted, keys[0][is_used], self.timeline.decimal_years)
        curves = np.reshape([curve.at(times) for curve in parse_curves("|".join(texts))], (-1, *wanted.shape))
        seasons = (slots + opening + 1) // 3 % 4 if self.period == "month" else slots
        return Layout(np.array([places(0, 0), *lagged], np.uint64), curves, seasons, self.lags)

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values, edges = np.empty((len(bands), *window.shape), np.float32), np.searchsorted(bands, self.offsets)
        for index, (cube, start, stop) in enumerate(zip(self.cubes, edges, edges[1:], strict=False)):
            if start < stop:
                # One tally cannot say what share of each input its own quality rule masked.
                counts = Tally() if index else tally
                values[start:stop] = cube.read(window, bands[start:stop] - self.offsets[index], counts)
                tally[IMPOSSIBLE] += counts[IMPOSSIBLE] if index else 0
        return values

    def series(self, values: np.ndarray) -> np.ndarray:
        """From bands by cells, the cells by steps that `layout` refers to."""
        parts = zip(np.split(values, self.offsets[1:-1]), self.compositors, strict=True)
        periods = [compositor(part)[0] if compositor else part for part, compositor in parts]
        return np.vstack([*periods, np.full(values.shape[1], np.nan, np.float32)]).T.copy()


def _too_short(cubes: Sequence[Cube]) -> InputError:
    described = (f"{cube.name} ({cube.quantity.variable}) has {cube.timeline.describe()}" for cube in cubes)
    return InputError(f"A correlation needs {FEWEST_YEARS} years that all the inputs share, but {listing(described)}.")


def _on_shared_dates(cubes: Sequence[Cube], max_lag: int) -> list[Cube]:
    """With a year to spare at each end, for whole periods, and the months before that the lags reach."""
    shared = max(cube.timeline.starts[0] for cube in cubes), min(cube.timeline.ends[-1] for cube in cubes)
    first, last = month_start(month_index(np.array(shared)) + np.array([-12 - max_lag, 12]))
    kept = [cube.timeline.between(first, last) for cube in cubes]
    if any(cube.timeline[steps].year_count < FEWEST_YEARS for cube, steps in zip(cubes, kept, strict=True)):
        raise _too_short(cubes)
    return [Subset(cube, steps) for cube, steps in zip(cubes, kept, strict=True)]


def _compositor(cube: Cube, period: str, months: tuple[int, ...]) -> Compositor | None:
    if cube.timeline.step == period:
        return None
    periods = plan_periods(cube.timeline, period, months if period == "year" else (), cube.name)
    statistic = "sum" if cube.quantity.cell_method == "sum" else "mean"
    step_days = cube.timeline.days if statistic == "sum" else None
    cycle = Cycle.of(cube.timeline, periods.expected)
    return Compositor(periods, cycle, statistic, _LEAST_COVERAGE[statistic], step_days)


def _period_numbers(timeline: Timeline) -> np.ndarray:
    if timeline.step == "year":
        return timeline.years
    months = month_index(timeline.middles)
    return months if timeline.step == "month" else (months + 1) // 3
