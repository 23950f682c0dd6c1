"""Tells typical land from lakes, peaks and towns by its temperatures alone, and measures what height does to them."""

import numpy as np

from ..summaries.quantiles import quantiles

_DEVIATIONS, _DEVIATION_IN_MADS = 3.0, 1.4826
_CALM, _LIVELY_QUANTILE = 0.75, 0.8
# Smaller differences of height, in metres, say more about what grows there than about height.
_LEAST_RISE, _FEWEST_PAIRS, _MOST_PAIRS = 20.0, 30, 50_000
_STEEPEST_LAPSE = 0.012


def typical_range(samples: np.ndarray, least_reach: float) -> np.ndarray:
    """Hampel's limits for each column: the median, less and plus three robust standard deviations or `least_reach`."""
    [centre] = quantiles(samples, [0.5])
    [spread] = quantiles(np.abs(samples - centre), [0.5])
    reach = np.maximum(_DEVIATIONS * _DEVIATION_IN_MADS * spread, least_reach)
    return np.stack([centre - reach, centre + reach])


def calm_limit(variabilities: np.ndarray) -> np.ndarray:
    """For each column, the variability below which a cell is taken for water.

    Water follows the weather about half as much as land does. An upper quantile stands for land even on a coast.
    """
    return _CALM * quantiles(variabilities, [_LIVELY_QUANTILE])[0]


def lapse_rates(levels: np.ndarray, heights: np.ndarray, *, in_degrees: bool) -> np.ndarray:
    """How each of several maps changes for a metre of height, or 0 on flat ground.

    It is the least-absolute-deviations slope between nearby cells, so a warm plain or a city in a valley hardly counts.
    """
    maps = np.concatenate([np.where(np.isnan(levels).any(axis=0), np.nan, heights)[None], levels])
    thinned = slice(None, None, -(-8 * heights.size // _MOST_PAIRS))
    pairs = [
        (turned[:, lag:, thinned] - turned[:, :-lag, thinned]).reshape(len(maps), -1)
        for turned in (maps, maps.transpose(0, 2, 1))
        for lag in (1, 2, 4, 8)
    ]
    differences = np.concatenate(pairs, axis=1)
    rises, *changes = differences[:, np.abs(differences[0]) >= _LEAST_RISE]
    if len(rises) < _FEWEST_PAIRS:
        return np.zeros(len(levels))
    rates = []
    for slopes in changes / rises:
        order = np.argsort(slopes)
        weights = np.cumsum(np.abs(rises[order]), dtype=float)
        rates.append(float(slopes[order[np.searchsorted(weights, weights[-1] / 2)]]))
    return np.clip(rates, -_STEEPEST_LAPSE, _STEEPEST_LAPSE) if in_degrees else np.array(rates)
