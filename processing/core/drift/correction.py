"""A cube whose drifted steps are brought back to the stable overpass time."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.steps import calendar_year
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..parallel.blocks import TILE
from ..parallel.sampled_cells import sample_cells, sample_windows, sampled_positions
from ..runtime.cancellation import checkpoint
from ..runtime.job import Job
from .curves import Curve, format_curves
from .daily_cycle import DailyCycle
from .satellites import DAY, NIGHT, Satellite
from .state import CORRECTED
from .view_times import MOST_HOURS_OFF, ViewTimes, hours_apart

Locate = Callable[[Window], tuple[np.ndarray, np.ndarray]]
"""Gives the longitude and latitude of each cell of a window, row by row."""

FEWEST_STABLE_YEARS, REFERENCE_YEARS = 3, 5
ERROR_RATES = {DAY: 0.016, NIGHT: 0.005}
"""The correction's lasting error for each hour of drift, as a share of the place's amplitude."""
YEARLY_NOISE = 0.6
"""How much the weather moves a yearly mean, in kelvin. A map's cells share theirs, so its own years tell it poorly."""
# What fitting a window's daily cycle takes for each cell, and a depth of block beside which that is affordable.
_BYTES_FOR_A_CELL, _BANDS_IN_A_BLOCK = 800, 48
_BELOW_ANY_VALUE = np.float32(-256)


def reference_steps(timeline: Timeline, satellite: Satellite, years: int = REFERENCE_YEARS) -> np.ndarray:
    """The steps of the record's last stable years, which are the most like the drifted ones."""
    calendar_years = calendar_year(timeline.middles)
    stable = np.unique(calendar_years[calendar_years < satellite.drifts_from])
    return np.flatnonzero(np.isin(calendar_years, stable[-years:]))


def _means_by_group(rows: Iterable[np.ndarray], groups: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Groups by cells. Gaps are summed as a constant and taken out afterwards, which is quicker than masking them."""
    sums, gaps = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for row, group in zip(rows, groups, strict=True):
        sums[group] += np.fmax(row, _BELOW_ANY_VALUE)
        gaps[group] += row != row
    counts = np.bincount(groups, minlength=shape[0]).astype(np.float32)[:, None] - gaps
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(counts > 0, (sums - _BELOW_ANY_VALUE * gaps) / counts, np.nan)


def _affordable_chunk(source: Cube, block_bytes: float) -> tuple[int, int, int]:
    """Deep and narrow enough that the blocks' daily cycles fit the memory budget."""
    bands, height, width = source.chunk
    cells = int(block_bytes / _BYTES_FOR_A_CELL)
    width = min(width, source.grid.width, max(cells // TILE**2, 1) * TILE)
    return max(bands, _BANDS_IN_A_BLOCK), min(height, max(cells // width // TILE, 1) * TILE), width


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    cycle: DailyCycle | None = None
    longitudes: np.ndarray = field(default_factory=lambda: np.empty(0))


class DriftCorrected(DerivedCube):
    """`other` is the same satellite's other overpass, on the same grid."""

    def __init__(
        self, source: Cube, other: Cube, view_times: ViewTimes | None, satellite: Satellite, locate: Locate, job: Job
    ) -> None:
        super().__init__(source)
        self.other, self.view_times, self.satellite, self.locate = other, view_times, satellite, locate
        self.overpass, self.months = source.quantity.overpass, self.timeline.calendar_months
        self.is_drifted = calendar_year(self.timeline.middles) >= satellite.drifts_from
        self.shifts = satellite.shift(self.timeline.decimal_years)
        self.chunk = _affordable_chunk(source, job.settings.block_bytes)
        self.weight = max(source.weight, other.weight) + 1 + bool(view_times)
        self.most_slots = job.settings.threads + 1
        self.usual_amplitude = np.nan
        """NaN if no sampled cell has both day and night, and the cube cannot be corrected."""
        self._slots: dict[Window, _Slot] = {}
        self._lock = threading.Lock()
        self._survey(job)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_slots", "_lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _slots={}, _lock=threading.Lock())

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        if not len(drifted := np.flatnonzero(self.is_drifted[bands])):
            return self.source.read(window, bands, tally)
        cycle, longitudes = self._cycle_in(window, len(bands))
        values = self.source.read(window, bands, tally)
        for position, shift in zip(drifted, self._shifts(window, bands[drifted], cycle, longitudes), strict=True):
            values[position] -= cycle.excess(self.months[bands[position]], shift).reshape(window.shape)
        return values

    def _shifts(
        self, window: Window, bands: np.ndarray, cycle: DailyCycle, longitudes: np.ndarray
    ) -> Iterator[np.ndarray | float]:
        """Each band's hours from the stable overpass: each cell's view time if it has one, or else the catalogue's."""
        if not self.view_times:
            yield from self.shifts[bands]
            return
        _, listed, view_bands = np.intersect1d(
            self.timeline.starts[bands], self.view_times.cube.timeline.starts, return_indices=True
        )
        hours = self.view_times.read(window, view_bands, longitudes) if len(listed) else ()
        by_position = dict(zip(listed.tolist(), hours, strict=True))
        for position, expected in enumerate(self.shifts[bands].astype(np.float32)):
            if position not in by_position:
                yield expected
                continue
            surplus = hours_apart(by_position[position], cycle.stable_hours + expected)
            yield expected + np.where(np.abs(surplus) < MOST_HOURS_OFF, surplus, 0)

    def _cycle_in(self, window: Window, depth: int) -> tuple[DailyCycle, np.ndarray]:
        """Kept for the next blocks of the same window, which follow at once."""
        with self._lock:
            slot = self._slots[window] = self._slots.pop(window, _Slot())
            if len(self._slots) > self.most_slots:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            if slot.cycle is None:
                slot.longitudes, latitudes = self.locate(window)
                depth = max(depth, self.source.chunk[0])
                means = [self._monthly_means(cube, window, depth) for cube in (self.source, self.other)]
                hours = self._usual_view_hours(window, slot.longitudes, depth)
                slot.cycle = self._fit(means[0] - means[1], latitudes, hours)
            return slot.cycle, slot.longitudes

    def _fit(self, above_other: np.ndarray, latitudes: np.ndarray, view_hours: np.ndarray | None = None) -> DailyCycle:
        day_less_night = above_other if self.overpass == DAY else -above_other
        usual = np.nan_to_num(self.usual_amplitude)
        return DailyCycle.fit(day_less_night, latitudes, self.satellite, self.overpass, view_hours, usual)

    def _monthly_means(self, cube: Cube, window: Window, depth: int) -> np.ndarray:
        bands = reference_steps(cube.timeline, self.satellite)
        rows = _in_runs(lambda run: cube.read(window, run, Tally()).reshape(len(run), -1), bands, depth)
        return _means_by_group(rows, cube.timeline.calendar_months[bands], (12, window.cells))

    def _usual_view_hours(self, window: Window, longitudes: np.ndarray, depth: int) -> np.ndarray | None:
        """Away from the equator the usual view is up to an hour from the nominal time."""
        nominal, view_times = self.satellite.stable_hour(self.overpass), self.view_times
        if not view_times:
            return None

        def read(run: np.ndarray) -> np.ndarray:
            surplus = hours_apart(view_times.read(window, run, longitudes), nominal)
            return np.where(np.abs(surplus) < MOST_HOURS_OFF, surplus, np.nan)

        bands = reference_steps(view_times.cube.timeline, self.satellite, FEWEST_STABLE_YEARS)
        [surplus] = _means_by_group(_in_runs(read, bands, depth), np.zeros(len(bands), int), (1, window.cells))
        return nominal + np.nan_to_num(surplus)

    def _survey(self, job: Job) -> None:
        """Sizes the correction and its error for the whole map, from a sample of cells."""
        cubes = self.source, self.other
        steps = [reference_steps(cube.timeline, self.satellite, FEWEST_STABLE_YEARS) for cube in cubes]
        windows = sample_windows(self.source, steps[0])
        latitudes = np.concatenate([self.locate(window)[1][sampled_positions(window)] for window in windows])
        usual, other_usual = (
            _means_by_group(
                sample_cells(cube, windows, bands, job), cube.timeline.calendar_months[bands], (12, len(latitudes))
            )
            for cube, bands in zip(cubes, steps, strict=True)
        )
        cycle = self._fit(usual - other_usual, latitudes)
        if not (seen := np.isfinite(cycle.amplitudes)).any():
            return
        self.usual_amplitude = float(cycle.amplitudes[seen].mean())
        first = self.satellite.drifts_from
        years = np.append(first, np.arange(first + 0.5, self.timeline.decimal_years[-1] + 1))
        shifts = self.satellite.shift(years) * (years > first)
        months = np.unique(self.months)
        corrections = [-np.mean([cycle.excess(month, shift)[seen] for month in months]) for shift in shifts]
        errors = ERROR_RATES[self.overpass] * np.sqrt(np.mean(cycle.amplitudes[seen] ** 2)) * np.abs(shifts)
        self.quantity = replace(
            self.quantity,
            drift=CORRECTED,
            drift_correction=format_curves([Curve(years, np.array(corrections) + 0.0)]),
            shared_errors=format_curves([Curve(years, errors)]),
            yearly_noise=str(YEARLY_NOISE),
        )


def _in_runs(read: Callable[[np.ndarray], np.ndarray], bands: np.ndarray, depth: int) -> Iterator[np.ndarray]:
    for start in range(0, len(bands), depth):
        checkpoint()
        yield from read(bands[start : start + depth])
