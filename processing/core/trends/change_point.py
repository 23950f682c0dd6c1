"""Tests yearly means for one step on top of a steady trend (Wang 2003), allowing for autocorrelation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..drift.curves import parse_curves
from ..runtime.kernels import by_cell, kernel
from ..summaries.seasonal_cycle import SeasonalCycle
from .anomalies import years_needed
from .change_point_kernel import ROWS, search_steps
from .filled_values import filling_inflation

FEWEST_YEARS = 10
AUTOCORRELATIONS = np.array([0.0, 0.2, 0.4, 0.6, 0.8])
"""From one year to the next. One short series cannot tell them apart, so p is averaged over them."""
CAUTIOUS_PRIOR = np.array([0.25, 0.15, 0.1, 0.1, 0.4])
"""For a series on its own. In simulations it keeps false alarms to about 7% at an autocorrelation of 0.6."""
# A year needs this share of the values that the series' years have on average.
_LEAST_COVERAGE = 1 / 3
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(4)
_ROUNDS = 200


class YearlySeries(NamedTuple):
    """Each is series by years. A year that is left out has the weight 0."""

    means: np.ndarray
    times: np.ndarray
    """The mean date of the year's values, in years."""
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Steps:
    """One value for each series, and NaN if it has too few years."""

    year: np.ndarray
    """The first after the step."""
    shift: np.ndarray
    t: np.ndarray
    """The shift over its standard error."""
    p: np.ndarray
    autocorrelation: np.ndarray
    """The estimate with which the year, the shift and t were found."""


class StepFinder:
    def __init__(self, timeline: Timeline, quantity: Quantity, min_years: int | None = None) -> None:
        self.years = np.arange(timeline.years[0], timeline.years[-1] + 1)
        self.starts = np.searchsorted(timeline.years, np.append(self.years, self.years[-1] + 1))
        self.year_count = timeline.year_count
        self.min_years = max(years_needed(self.year_count, min_years), FEWEST_YEARS)
        self.t = timeline.decimal_years - timeline.decimal_years[0]
        self.cycle = SeasonalCycle.of(timeline)
        self.is_filled_smoothly = quantity.gaps_filled not in ("", "linear")
        errors = [curve.at(timeline.decimal_years) for curve in parse_curves(quantity.shared_errors)]
        self.shared_errors = np.nan_to_num(self.yearly(np.reshape(errors, (len(errors), len(timeline)))).means)

    def anomalies(self, values: np.ndarray) -> np.ndarray:
        """Series by steps, from steps by series. They keep their trend and their steps."""
        series = by_cell(values)
        self.cycle.remove(series)
        return series

    def yearly(self, anomalies: np.ndarray) -> YearlySeries:
        yearly = YearlySeries(*np.empty((3, len(anomalies), len(self.years))))
        _weighted_years(anomalies, self.t, self.starts, *yearly)
        return yearly

    def __call__(self, anomalies: np.ndarray, prior: np.ndarray = CAUTIOUS_PRIOR) -> Steps:
        """Tests series by steps. `prior` says how likely each of `AUTOCORRELATIONS` is before a series is seen."""
        yearly = self.yearly(anomalies)
        found = self._search(yearly, with_evidence=False)
        if self.is_filled_smoothly:
            found["t"] /= np.sqrt(filling_inflation(anomalies, self.t, self.year_count))
        freedom = np.count_nonzero(yearly.weights, axis=1) - 3
        posterior = prior[:, None] * np.exp(found["log_likelihood"] - found["log_likelihood"].max(axis=0))
        p = search_p(found["t"], freedom, found["trials"], found["overlap"])
        posterior /= posterior.sum(axis=0)
        p = np.minimum((posterior * p).sum(axis=0), 1)
        likeliest = np.abs(AUTOCORRELATIONS[:, None] - np.einsum("k,ks->s", AUTOCORRELATIONS, posterior)).argmin(axis=0)
        first_after, shift, t = (found[row][likeliest, np.arange(len(p))] for row in ("first_after", "shift", "t"))
        year = np.where(shift == 0, np.nan, self.years[0] + first_after)
        return Steps(year, shift, t, p, np.where(np.isnan(p), np.nan, AUTOCORRELATIONS[likeliest]))

    def learn_prior(self, anomalies: np.ndarray) -> np.ndarray:
        """How common each autocorrelation is among many series, by empirical Bayes.

        Series that share their weather say no more than one would, so the answer counts only as far as they differ.
        """
        yearly = self.yearly(anomalies)
        found = self._search(yearly, with_evidence=True)
        changes = np.diff(yearly.means)
        usable = np.isfinite(found["step_evidence"]).all(axis=0) & (np.abs(changes) > 0).any(axis=1)
        if not usable.any():
            return CAUTIOUS_PRIOR
        evidence = np.concatenate([found["line_evidence"], found["step_evidence"]])[:, usable]
        likelihoods = np.exp(evidence - evidence.max(axis=0))
        shares = np.full(len(likelihoods), 1 / len(likelihoods))
        for _ in range(_ROUNDS):
            shares *= (likelihoods / np.einsum("k,ks->s", shares, likelihoods)).mean(axis=1)
        alike = _mean_squared_correlation(np.nan_to_num(changes[usable]))
        return alike * CAUTIOUS_PRIOR + (1 - alike) * shares.reshape(2, -1).sum(axis=0)

    def _search(self, yearly: YearlySeries, *, with_evidence: bool) -> dict[str, np.ndarray]:
        found = np.full((len(ROWS), len(AUTOCORRELATIONS), len(yearly.means)), np.nan)
        search_steps(*yearly, self.shared_errors, AUTOCORRELATIONS, self.min_years, with_evidence, found)
        return dict(zip(ROWS, found, strict=True))


def search_p(t: np.ndarray, freedom: np.ndarray, trials: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """The chance that any year reaches `t`, by Worsley's (1982) bound, which is tight where p is small.

    It is the chance for the first year, plus that of rising above `t` from each year to the next.
    """
    half_angle, explained = np.arccos(overlap) / 2, t**2 / (freedom + t**2)
    # Near a perfect fit, the integrand reaches 0 before the half angle.
    reach = np.minimum(half_angle, np.arccos(np.sqrt(explained)))
    rising = sum(
        weight * np.maximum(1 - explained / np.cos(reach * (node + 1) / 2) ** 2, 0) ** ((freedom - 1) / 2)
        for node, weight in zip(_NODES, _NODE_WEIGHTS, strict=True)
    )
    return np.minimum(2 * special.stdtr(freedom, -np.abs(t)) + (trials - 1) * rising * reach / np.pi, 1)


def _mean_squared_correlation(series: np.ndarray) -> float:
    unit = series / np.linalg.norm(series, axis=1, keepdims=True)
    return min(float((np.einsum("sa,sb->ab", unit, unit) ** 2).sum()) / len(series) ** 2, 1.0)


@kernel
def _weighted_years(
    anomalies: np.ndarray, t: np.ndarray, starts: np.ndarray, means: np.ndarray, times: np.ndarray, weights: np.ndarray
) -> None:
    """Weighs each year by 1 / (the variance between years + that within a year / its number of values).

    So a cloudy year, whose mean is uncertain, counts for less.
    """
    year_count = len(starts) - 1
    for series in range(len(anomalies)):
        values, counts = anomalies[series], weights[series]
        within = all_values = seen_years = 0.0
        for year in range(year_count):
            count = total = squares = dates = 0.0
            for step in range(np.uint64(starts[year]), np.uint64(starts[year + 1])):
                valid = values[step] == values[step]
                value = values[step] if valid else 0.0
                count, total, squares, dates = count + valid, total + value, squares + value**2, dates + t[step] * valid
            counts[year], means[series, year], times[series, year] = count, total / count, dates / count
            if count:
                within, all_values, seen_years = within + squares - total**2 / count, all_values + count, seen_years + 1
        within = max(within, 0.0) / max(all_values - seen_years, 1.0)
        # Differences between neighbouring years give the variance of a year's mean, whatever the trend or the step.
        kept = differences = inverse_counts = 0.0
        previous = np.nan
        for year in range(year_count):
            if counts[year] >= _LEAST_COVERAGE * all_values / seen_years:
                differences += (means[series, year] - previous) ** 2 if kept else 0.0
                kept, inverse_counts, previous = kept + 1, inverse_counts + 1 / counts[year], means[series, year]
            else:
                counts[year], means[series, year] = 0.0, np.nan
        from_sampling = within * inverse_counts / kept
        between = max(differences / (2 * max(kept - 1, 1.0)) - from_sampling, 0.0)
        for year in range(year_count):
            if counts[year]:
                counts[year] = (between + from_sampling) / (between + within / counts[year]) if within else 1.0
