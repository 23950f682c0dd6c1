"""Takes the seasonal cycle out of series without taking part of the trend with it."""

from dataclasses import dataclass, replace

import numpy as np

from ..cube.steps import IRREGULAR, MONTHS_IN, hours_in
from ..cube.timeline import Timeline
from ..runtime.kernels import by_cell, inner_kernel, lean_kernel
from .climatology import bridge_unobserved

# Gaps may cost this share of the degrees of freedom before neighbouring times of year are pooled.
TOLERATED_LOSS = 0.03
_VALUES_IN_A_POOL = 30
_WIDEST_POOL_IN_YEARS = 1 / 8
_FEWEST_FOR_A_LINE = 5
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class CycleFit:
    """Each series' cycle, and the trend that was fitted with it."""

    usual: np.ndarray
    """Slots by series, as at the series' mean time."""
    mean_times: np.ndarray
    slopes: np.ndarray
    """Per year."""
    inflation: np.ndarray
    """What fitting the cycle does to a trend test's variance. It is infinite if no time of year was seen twice."""


@dataclass(frozen=True, eq=False)
class SeasonalCycle:
    """A timeline's times of year, called slots, in order through the year for each hour of the day."""

    slots: np.ndarray
    """Each step's slot."""
    times: np.ndarray
    """Each step's time in years. Months and seasons count whole years, which gives their usual anomalies."""
    phases: np.ndarray
    """Each slot's place in the year. Slots that may not be pooled lie far apart."""
    shares: np.ndarray
    """Each slot's share of the year."""

    @classmethod
    def of(cls, timeline: Timeline) -> "SeasonalCycle":
        years = timeline.years
        dated = replace(timeline, step="day") if timeline.step == IRREGULAR else timeline
        known, first_steps, slots = np.unique(dated.slots, return_index=True, return_inverse=True)
        if timeline.step in MONTHS_IN:
            times, phases = years.astype(float), known.astype(float)
        else:
            times = timeline.decimal_years
            phases = np.bincount(slots, times - years) / np.bincount(slots)
            phases += 2 * (known % 24) * (hours_in(timeline.step) < 24)
        # Irregular dates crowd into the clear months, and each month must still count once.
        coarse_slots = timeline.slots[first_steps]
        shares = 1 / np.bincount(coarse_slots)[coarse_slots]
        order = np.argsort(phases)
        return cls(np.argsort(order)[slots], times - years[0], phases[order], shares[order] / shares.sum())

    def at(self, steps: slice) -> "SeasonalCycle":
        return replace(self, slots=self.slots[steps], times=self.times[steps])

    def without_trend(self) -> "SeasonalCycle":
        return replace(self, times=np.zeros_like(self.times))

    def fit(self, values: np.ndarray) -> CycleFit:
        """The cycle of steps by cells, pooled wherever a time of year has few values."""
        return self.remove(by_cell(values), always_pool=True)

    def remove(self, series: np.ndarray, *, always_pool: bool = False) -> CycleFit:
        """Turns series by steps into anomalies, in place.

        A time of year that was seen mostly in the later years has a mean that already holds some warming, and
        subtracting it would flatten the slope. So the cycle is fitted by least squares together with a trend.

        A value that is alone at its time of year would land exactly on that trend, and seem to confirm it. So in a
        series with many gaps, neighbouring times of year share a straight line, and a value that is still alone
        becomes a gap.
        """
        usual, per_series = np.empty((len(self.phases), len(series))), np.empty((3, len(series)))
        room = np.empty((3, len(self.phases)))
        _remove(series, self.slots.astype(np.uint64), self.times, self.phases, always_pool, usual, *per_series, *room)
        bridge_unobserved(usual)
        return CycleFit(usual, *per_series)


@lean_kernel
def _remove(
    series: np.ndarray,
    slots: np.ndarray,
    times: np.ndarray,
    phases: np.ndarray,
    always_pool: bool,
    cycle: np.ndarray,
    mean_times: np.ndarray,
    slopes: np.ndarray,
    inflation: np.ndarray,
    counts: np.ndarray,
    usual: np.ndarray,
    usual_times: np.ndarray,
) -> None:
    slot_count, year_count = len(phases), np.ceil(times[-1] - times[0] + 1e-9)
    for cell in range(len(series)):
        values = series[cell]
        for index in range(slot_count):
            counts[index] = usual[index] = usual_times[index] = 0
        products = squares = seen_slots = seen = 0.0
        for step in range(len(values)):
            valid = values[step] == values[step]
            value, time, slot = values[step] if valid else 0.0, times[step] * valid, slots[step]
            counts[slot] += valid
            usual[slot] += value
            usual_times[slot] += time
            products += value * time
            squares += time * time
        for index in range(slot_count):
            seen_slots += counts[index] > 0
            seen += counts[index]
        is_sparse = seen_slots / seen > 1 / year_count + TOLERATED_LOSS
        cycle_products, cycle_squares = _fit_pools(
            counts, usual, usual_times, phases, _VALUES_IN_A_POOL if is_sparse or always_pool else 1
        )
        within = squares - cycle_squares
        kept = kept_times = size = 0.0
        for index in range(slot_count):
            if counts[index] > 0:
                kept += counts[index]
                kept_times += counts[index] * usual_times[index]
                size = max(size, abs(usual[index]))
            elif counts[index] < 0:
                squares -= usual_times[index] ** 2
        mean_time, slope, inflation[cell] = 0.0, 0.0, np.inf
        # Less than this is rounding, or comes from values in one year alone.
        if within > 0.1:
            mean_time, slope = kept_times / kept, (products - cycle_products) / within
            inflation[cell] = ((squares - kept_times * mean_time) / within) ** 2
        mean_times[cell], slopes[cell] = mean_time, slope
        for index in range(slot_count):
            cycle[index, cell] = usual[index] - slope * (usual_times[index] - mean_time)
            usual[index] = cycle[index, cell] if counts[index] > 0 else np.nan
        for step in range(len(values)):
            anomaly = values[step] - usual[slots[step]]
            values[step] = 0.0 if abs(anomaly) < _ROUNDING * size else anomaly


@inner_kernel
def _fit_pools(
    counts: np.ndarray, values: np.ndarray, times: np.ndarray, phases: np.ndarray, enough: int
) -> tuple[float, float]:
    """Replaces each slot's sums of values and of times by their fit against the phase, in pools of `enough` values.

    Returns what the fits explain of the sums of value * time and of time * time. A lone value's count becomes -1.
    """
    products = squares = 0.0
    first = 0
    while first < len(counts):
        if not counts[first]:
            values[first] = times[first] = np.nan
            first += 1
            continue
        count = value_sum = time_sum = phase_sum = phase_squares = phase_values = phase_times = 0.0
        slot = last = first
        while slot < len(counts) and count < enough and phases[slot] - phases[first] < _WIDEST_POOL_IN_YEARS:
            phase = phases[slot] - phases[first]
            count += counts[slot]
            value_sum += values[slot]
            time_sum += times[slot]
            phase_sum += phase * counts[slot]
            phase_squares += phase * phase * counts[slot]
            phase_values += phase * values[slot]
            phase_times += phase * times[slot]
            last = slot if counts[slot] else last
            slot += 1
        mean_value, mean_time = value_sum / count, time_sum / count
        products += mean_value * time_sum
        squares += mean_time * time_sum
        value_slope = time_slope = mean_phase = 0.0
        if last > first and count >= _FEWEST_FOR_A_LINE:
            mean_phase = phase_sum / count
            spread = phase_squares - phase_sum * mean_phase
            value_slope = (phase_values - mean_phase * value_sum) / spread
            time_slope = (phase_times - mean_phase * time_sum) / spread
            products += value_slope * time_slope * spread
            squares += time_slope * time_slope * spread
        for slot in range(first, last + 1):
            phase = phases[slot] - phases[first] - mean_phase
            values[slot], times[slot] = mean_value + value_slope * phase, mean_time + time_slope * phase
        counts[first] = -1 if count == 1 else counts[first]
        first = last + 1
    return products, squares
