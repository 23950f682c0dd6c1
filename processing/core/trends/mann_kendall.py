"""Exact Sen's slope, its confidence interval and the Mann-Kendall tests, for many series at once.

All of them follow from the slopes between pairs of points: the test from their signs, and Sen's slope and its limits
from the slopes of four ranks. Arrays are series by steps, with NaN for gaps.
"""

import numpy as np

from . import variance_factors
from .residual_order import least_squares, order_residuals
from .seasonal_pairs import SeasonalPairs
from .short_pairs import MOST_STEPS, ShortPairs
from .sorted_pairs import SortedPairs


def sen_and_mann_kendall(
    series: np.ndarray,
    t: np.ndarray,
    years: np.ndarray,
    slots: np.ndarray,
    test: str,
    *,
    year_counts: np.ndarray,
    inflation: np.ndarray,
    critical: np.ndarray,
    robust_intercept: bool,
) -> dict[str, np.ndarray]:
    """`years` and `slots` count from 0, and the level is that at a time of 0.

    For each series, `year_counts` has its number of years with data, `inflation` a factor on its variance, and
    `critical` the test's critical value. Without `robust_intercept`, the level is that of least squares.
    """
    lines, is_yearly = least_squares(series, t), are_years(years, slots)
    pairs = ShortPairs(series, t, lines) if len(t) <= MOST_STEPS else SortedPairs(series, t, lines)
    tested = SeasonalPairs(series, years, slots) if test == "seasonal" and not is_yearly else pairs
    count, s, variance = tested.signs.pairs, tested.signs.s, tested.signs.variance
    middle, factor = np.array([count - 1, count]) >> 1, np.ones(len(series))
    if test == "autocorrelated" and is_yearly:
        factor = variance_factors.lag_one(series, t, years, lines)
    elif test == "autocorrelated":
        order = pairs.order if isinstance(pairs, SortedPairs) else order_residuals(series, t, lines.slopes)
        factor = variance_factors.yearly_blocks(series, order, years, year_counts)
    elif test == "hamed-rao":
        order = order_residuals(series, t, pairs.ranked(middle).mean(axis=0))
        factor = variance_factors.hamed_rao(series, order, critical)
    if tested is pairs:
        variance = variance * (inflation * np.where(factor > 0, factor, 1.0))

    error = np.sqrt(variance)
    below, above, low, high = tested.ranked(np.array([*middle, *_limit_ranks(count, critical * error)]))
    slope = (below + above) / 2
    return {
        "slope": slope,
        "slope_low": low,
        "slope_high": high,
        "tau": s / np.where(count, count, np.nan),
        "z": (s - np.sign(s)) / np.where(s, error, 1.0),
        "level": pairs.intercepts(slope) if robust_intercept else lines.intercepts,
        "n": lines.counts,
        "years": year_counts,
        "uncorrected": (factor <= 0) & (test == "hamed-rao"),
    }


def are_years(years: np.ndarray, slots: np.ndarray) -> bool:
    return not slots.any() and bool(np.diff(years).all())


def _limit_ranks(count: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Sen's (1968) ranks, counted from 0 and rounded as scipy's theilslopes does."""
    return np.clip([np.rint((count - reach) / 2) - 1, np.rint((count + reach) / 2)], 0, count - 1).astype(np.int64)
