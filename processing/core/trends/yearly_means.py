"""Each year's mean of amounts, such as rain, allowing for gaps and partial years."""

import numpy as np

from ..cube.steps import MONTHS_IN
from ..cube.timeline import Timeline
from ..runtime.kernels import kernel

_MONTH_DAYS = np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
# A year needs this much of what the series' years have on average, each step counted by its weight.
_LEAST_COVERAGE = 0.6
_MOST_ROUNDS = 6
_ROUNDING = 1e-11


class YearlyMeans:
    """Fits value = the month's usual value + the month's weight * the year's departure, and averages that over a year.

    A complete year gets its plain mean. A month's weight is its usual size, so a missing dry month costs nothing,
    and a year without its wet season is left out.
    """

    def __init__(self, timeline: Timeline) -> None:
        years = timeline.years - timeline.years[0]
        self.year_count = int(years[-1]) + 1
        months = timeline.calendar_months
        self.year_months = years * 12 + months
        self.steps_in_month = np.ones(12)
        if timeline.step not in MONTHS_IN:
            days = np.bincount(months, timeline.days, 12)
            self.steps_in_month = _MONTH_DAYS * np.bincount(months, minlength=12) / np.where(days, days, 1)

    def __call__(self, series: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Series by years, from series by steps, with NaN for what is left out. `wanted` marks the series."""
        return _yearly_means(series, wanted, self.year_months, self.year_count, self.steps_in_month)


@kernel
def _yearly_means(
    series: np.ndarray, wanted: np.ndarray, year_months: np.ndarray, year_count: int, steps_in_month: np.ndarray
) -> np.ndarray:
    means = np.full((len(series), year_count), np.nan)
    sums, counts, sizes = np.empty(year_count * 12), np.empty(year_count * 12), np.empty(year_count * 12)
    usual, weights, month_counts = np.empty(12), np.empty(12), np.empty(12)
    departures, coverage = np.empty(year_count), np.empty(year_count)
    for cell in np.flatnonzero(wanted):
        values = series[cell]
        sums[:], counts[:], sizes[:], weights[:], month_counts[:] = 0, 0, 0, 0, 0
        for step in range(len(values)):
            valid = values[step] == values[step]
            value, index = values[step] if valid else 0.0, np.uint64(year_months[step])
            sums[index] += value
            sizes[index] += abs(value)
            counts[index] += valid
        for year in range(year_count):
            for month in range(12):
                month_counts[month] += counts[year * 12 + month]
                weights[month] += sizes[year * 12 + month]
        rounding = _ROUNDING * weights.sum() / month_counts.sum()
        for month in range(12):
            weights[month] = weights[month] / max(month_counts[month], 1) if rounding else 1.0
        _fit(sums, counts, month_counts, weights, usual, departures, coverage)
        steps = usual_mean = mean_weight = 0.0
        for month in range(12):
            if month_counts[month]:
                steps += steps_in_month[month]
                usual_mean += steps_in_month[month] * usual[month]
                mean_weight += steps_in_month[month] * weights[month]
        needed = _LEAST_COVERAGE * coverage.sum() / np.count_nonzero(coverage)
        for year in range(year_count):
            if coverage[year] >= needed:
                # Rounding must not break the ties among years that are all usual, or all dry.
                departure = departures[year] * mean_weight / steps
                mean = usual_mean / steps + (departure if abs(departure) > rounding else 0.0)
                means[cell, year] = mean if abs(mean) > rounding else 0.0
    return means


@kernel
def _fit(
    sums: np.ndarray,
    counts: np.ndarray,
    month_counts: np.ndarray,
    weights: np.ndarray,
    usual: np.ndarray,
    departures: np.ndarray,
    coverage: np.ndarray,
) -> None:
    """Fills the last three by turns, so that a month that was seen mostly in wet years is not taken for a wet month."""
    departures[:] = 0
    for _ in range(_MOST_ROUNDS):
        usual[:] = 0
        for year in range(len(departures)):
            for month in range(12):
                usual[month] += sums[year * 12 + month] - counts[year * 12 + month] * weights[month] * departures[year]
        for month in range(12):
            usual[month] /= max(month_counts[month], 1)
        change = size = 0.0
        for year in range(len(departures)):
            excess = seen = 0.0
            for month in range(12):
                excess += sums[year * 12 + month] - counts[year * 12 + month] * usual[month]
                seen += counts[year * 12 + month] * weights[month]
            departure = excess / seen if seen else 0.0
            change, size = change + abs(departure - departures[year]), size + abs(departure)
            departures[year], coverage[year] = departure, seen
        if change <= 1e-3 * size:
            break
