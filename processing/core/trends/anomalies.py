"""Series less their usual values in the middle of the record, so that cells with different gaps can be averaged."""

from typing import NamedTuple

import numpy as np

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..runtime.kernels import by_cell, lean_kernel
from ..summaries.climatology import FEWEST_YEARS
from ..summaries.seasonal_cycle import CycleFit, SeasonalCycle
from .trend_units import is_amount

_LEAST_SHARE_OF_ZEROS = 0.1


class Anomalies(NamedTuple):
    series: np.ndarray
    """Series by steps. Each becomes an anomaly when its offset is added."""
    offsets: np.ndarray
    """NaN for a series with too few years."""
    usual: np.ndarray
    """Times of year by series."""
    by_year: np.ndarray
    """Which series are amounts, whose trend is that of their yearly means."""


def years_needed(year_count: int, min_years: int | None) -> int:
    return min_years or max(-(-year_count // 2), FEWEST_YEARS)


class Deseasonaliser:
    def __init__(self, timeline: Timeline, quantity: Quantity, min_years: int | None) -> None:
        self.cycle, self.years = SeasonalCycle.of(timeline), timeline.years
        self.is_amount = is_amount(quantity)
        year_count = timeline.year_count
        self.min_years, self.is_too_short = years_needed(year_count, min_years), year_count < FEWEST_YEARS

    def __call__(self, values: np.ndarray) -> Anomalies:
        """From steps by series. A record that is too short for a cycle keeps its values."""
        series = by_cell(values)
        counts, is_often_zero = count_values(series)
        by_year = is_often_zero | self.is_amount
        if self.is_too_short:
            usual = np.zeros((len(self.cycle.phases), len(series)))
            return Anomalies(series, np.where(counts > 0, 0.0, np.nan), usual, by_year)
        fit = self.cycle.remove(series)
        has_enough = (count_years(series, self.years) >= self.min_years) & np.isfinite(fit.inflation)
        return at_mid_period(self.cycle, fit, series, np.where(has_enough, 0.0, np.nan), by_year)


def at_mid_period(
    cycle: SeasonalCycle, fit: CycleFit, series: np.ndarray, offsets: np.ndarray, by_year: np.ndarray
) -> Anomalies:
    """`series` plus `offsets` are what removing the cycle left. That is about each series' own mean time."""
    rise = fit.slopes * (cycle.times.mean() - fit.mean_times)
    return Anomalies(series, offsets - rise, fit.usual + rise, by_year)


def count_values(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each series' number of values, and whether it often rests on a floor of 0, as snow and unlabelled rain do."""
    counts, zeros, negatives = np.empty((3, len(series)))
    _count_values(series, counts, zeros, negatives)
    return counts, (negatives == 0) & (zeros > _LEAST_SHARE_OF_ZEROS * counts)


def count_years(series: np.ndarray, years: np.ndarray) -> np.ndarray:
    """In how many years each series has a value."""
    counts, edges = np.empty(len(series), np.int64), np.flatnonzero(np.diff(years, prepend=-np.inf, append=np.inf))
    _count_years(series, edges.astype(np.uint64), counts)
    return counts


@lean_kernel
def _count_values(series: np.ndarray, counts: np.ndarray, zeros: np.ndarray, negatives: np.ndarray) -> None:
    for cell in range(len(series)):
        values = series[cell]
        valid = zero = negative = 0
        for step in range(len(values)):
            valid += values[step] == values[step]
            zero += values[step] == 0
            negative += values[step] < 0
        counts[cell], zeros[cell], negatives[cell] = valid, zero, negative


@lean_kernel
def _count_years(series: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> None:
    for cell in range(len(series)):
        values, count = series[cell], 0
        for year in range(len(edges) - 1):
            step, last = edges[year], edges[year + 1] - np.uint64(1)
            while step < last and values[step] != values[step]:
                step += np.uint64(1)
            count += values[step] == values[step]
        counts[cell] = count
