"""The pairwise slopes of long series, of which only those near the wanted ranks are ever computed."""

from functools import cached_property

import numpy as np

from .residual_order import Lines, Order, order_residuals
from .signs import Signs
from .slope_search import median_residuals, search_slopes

# Beyond this many ranks for each point, sorting afresh nearer to the target is quicker than searching.
_FURTHEST_SEARCH = 16
_MOST_JUMPS = 3


class SortedPairs:
    def __init__(self, series: np.ndarray, t: np.ndarray, lines: Lines) -> None:
        self.series, self.t, self.order = series, t, order_residuals(series, t, lines.slopes)
        self.t_spreads = lines.t_spreads

    @cached_property
    def signs(self) -> Signs:
        by_value = order_residuals(self.series, self.t, np.zeros(len(self.series)))
        return Signs.of(by_value.counts, by_value.inversions, by_value.tied, by_value.tied_triples)

    def ranked(self, ranks: np.ndarray) -> np.ndarray:
        """The slopes of these ranks, counted from 0. Each row has a rank for every series."""
        return _search(self.series, self.t, self.t_spreads, self.order, self.signs.without_zeros(ranks), _MOST_JUMPS)

    def intercepts(self, slopes: np.ndarray) -> np.ndarray:
        """The median of each series' residuals about its slope."""
        return median_residuals(self.series, self.t, self.order, slopes)


def _search(
    series: np.ndarray, t: np.ndarray, t_spreads: np.ndarray, order: Order, ranks: np.ndarray, jumps: int
) -> np.ndarray:
    """A negative rank gives 0."""
    spacings, distances = _spacings(order, t_spreads), ranks - order.inversions
    is_far = (ranks >= 0) & (np.abs(distances) > _FURTHEST_SEARCH * order.counts) & (jumps > 0)
    slopes = search_slopes(series, t, order, spacings, np.where(is_far, -1, ranks))
    for row in np.flatnonzero(is_far.any(axis=1)):
        far = is_far[row]
        some, guesses = series[far], (order.slopes + distances[row] * spacings)[far]
        nearer = order_residuals(some, t, guesses)
        slopes[row, far] = _search(some, t, t_spreads[far], nearer, ranks[None, row, far], jumps - 1)[0]
    return slopes


def _spacings(order: Order, t_spreads: np.ndarray) -> np.ndarray:
    """The gap from one slope to the next, were the times even and the residuals normal."""
    return np.where(order.spreads > 0, order.spreads, order.spans) / (0.635 * t_spreads * order.counts**2)
