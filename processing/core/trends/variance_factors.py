"""How many times autocorrelation enlarges the variance of the Mann-Kendall statistic, by three rules."""

import numpy as np

from ..runtime.kernels import lean_kernel, summing_kernel
from .residual_order import Lines, Order

# Residuals within this share of a series' rise are only rounding, and say nothing about autocorrelation.
_ROUNDING = 1e-4


def lag_one(series: np.ndarray, t: np.ndarray, years: np.ndarray, lines: Lines) -> np.ndarray:
    """Yearly steps: the AR(1) inflation, with the bias of a short, detrended series taken out of r."""
    n, (r, spans) = lines.counts, np.empty((2, len(series)))
    _correlate_residuals(series, t, (np.diff(years) == 1).astype(float), lines, r, spans)
    r = np.clip((n * r + 1) / np.maximum(n - 4, 1), 0, 0.9)
    return np.where(_is_a_line(series, spans), 1.0, (1 + r) / (1 - r))


def yearly_blocks(series: np.ndarray, order: Order, years: np.ndarray, year_counts: np.ndarray) -> np.ndarray:
    """Steps below a year: the variance of the detrended ranks' yearly sums, widened for their autocorrelation."""
    sums, squares = _rank_sums(order, years)
    with np.errstate(invalid="ignore", divide="ignore"):
        block_squares = np.einsum("cy,cy->c", sums, sums)
        r = np.clip(np.einsum("cy,cy->c", sums[:, 1:], sums[:, :-1]) / block_squares, 0, 0.8)
        factors = block_squares / squares * year_counts / (year_counts - 2) * (1 + r) / (1 - r)
    return np.where(_is_a_line(series, order.spans), 1.0, factors)


def hamed_rao(series: np.ndarray, order: Order, critical: np.ndarray) -> np.ndarray:
    """Hamed and Rao (1998), from the significant autocorrelations of the ranks about Sen's line."""
    factors = np.empty(len(series))
    _weigh_autocorrelations(series, *_rank_sums(order, np.arange(series.shape[1])), critical, factors)
    return factors


def _is_a_line(series: np.ndarray, residual_spans: np.ndarray) -> np.ndarray:
    rises = np.empty(len(series))
    _rises(series, rises)
    return residual_spans <= _ROUNDING * np.abs(rises)


def _rank_sums(order: Order, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the ranks in each group of steps, and of all their squares. Ranks have a mean of 0."""
    sums, squares = np.zeros((len(order.steps), groups[-1] + 1)), np.empty(len(order.steps))
    _add_ranks(order, groups.astype(np.uint32), sums, squares)
    return sums, squares


@lean_kernel
def _add_ranks(order: Order, groups: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    for cell in range(len(sums)):
        steps, residuals, totals, n = order.steps[cell], order.residuals[cell], sums[cell], order.counts[cell]
        first, last, total = 0, -1, 0
        for position in range(n):
            # Equal residuals, from `first` to `last`, share the mean of their ranks.
            if position > last:
                first = last = position
                while last + 1 < n and residuals[np.uint64(last + 1)] == residuals[position]:
                    last += 1
            twice_the_rank = first + last + 1 - n
            totals[groups[steps[position]]] += twice_the_rank / 2
            total += twice_the_rank * twice_the_rank
        squares[cell] = total / 4


@lean_kernel
def _rises(series: np.ndarray, rises: np.ndarray) -> None:
    """From each series' first value to its last."""
    for cell in range(len(series)):
        y, first, last = series[cell], 0, series.shape[1] - 1
        while y[first] != y[first]:
            first += 1
        while y[last] != y[last]:
            last -= 1
        rises[cell] = y[last] - y[first]


@lean_kernel
def _correlate_residuals(
    series: np.ndarray, t: np.ndarray, is_next_year: np.ndarray, lines: Lines, r: np.ndarray, spans: np.ndarray
) -> None:
    """Gives the residuals' lag-1 autocorrelation, and the span from their lowest to their highest."""
    for cell in range(len(series)):
        y, slope, intercept = series[cell], lines.slopes[cell], lines.intercepts[cell]
        products = squares = before = lowest = highest = 0.0
        for step in range(len(y)):
            residual = y[step] - slope * t[step] - intercept if y[step] == y[step] else 0.0
            products += residual * before * is_next_year[step - 1]
            squares += residual * residual
            before, lowest, highest = residual, min(lowest, residual), max(highest, residual)
        r[cell], spans[cell] = products / squares, highest - lowest


@summing_kernel
def _weigh_autocorrelations(
    series: np.ndarray, ranks: np.ndarray, squares: np.ndarray, critical: np.ndarray, factors: np.ndarray
) -> None:
    for cell in range(len(ranks)):
        closed, n, total = ranks[cell], 0, 0.0  # The ranks, with their gaps closed.
        for step in range(len(closed)):
            closed[n] = closed[step]
            n += series[cell, step] == series[cell, step]
        for lag in range(1, n - 2):
            lagged, products = closed[lag:n], 0.0
            for index in range(len(lagged)):
                products += closed[index] * lagged[index]
            rho = products / squares[cell]
            if abs(rho) > critical[cell] / np.sqrt(n):
                total += (n - lag) * (n - lag - 1.0) * (n - lag - 2) * rho
        factors[cell] = 1 + 2 / (n * (n - 1.0) * (n - 2)) * total
