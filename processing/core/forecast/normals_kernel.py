"""Least squares refitted at many origins from running sums. Cells are the inner loop, so that it vectorises."""

import numpy as np

from ..runtime.kernels import kernel, lean_kernel

# Keeps the equations solvable where a month was never seen, and switches the line off in a short record.
_TINY, _HUGE = 1e-7, 1e30
# A month's variance is pooled with its neighbours', and with the whole year's, weighted as this many values.
_NEIGHBOUR_WEIGHT, _PRIOR_VALUES = 0.5, 2.0


@lean_kernel
def _add(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    for cell in range(len(total)):
        total[cell] += factor * values[cell]


@lean_kernel
def _add_product(total: np.ndarray, factor: float, first: np.ndarray, second: np.ndarray) -> None:
    for cell in range(len(total)):
        total[cell] += factor * first[cell] * second[cell]


@kernel
def fit_at_origins(
    values: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    months: np.ndarray,
    origins: np.ndarray,
    about_trend: bool,
    trend_years: float,
    fewest: float,
    lookback: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of `Normals`, in its order."""
    cells, width, size, count = values.shape[1], terms.shape[1], columns.max() + 1, len(origins)
    climatologies, trends = np.empty((count, size, cells), np.float32), np.empty((count, size, cells), np.float32)
    spreads, means = np.empty((count, 12, cells), np.float32), np.empty((count, cells), np.float32)
    autocorrelations, slope_errors = np.zeros((count, cells), np.float32), np.empty((count, cells), np.float32)
    xx, xy, yy = np.zeros((12, width, width, cells)), np.zeros((12, width, cells)), np.zeros((12, cells))
    seen, value = np.empty(cells), np.empty(cells)
    first, last = np.full(cells, np.inf), np.zeros(cells)
    step = 0
    for index, origin in enumerate(origins):
        while step <= origin:
            month, row, year = months[step], values[step], terms[step, -1]
            for cell in range(cells):
                is_seen = np.isfinite(row[cell])
                seen[cell], value[cell] = (1.0, row[cell]) if is_seen else (0.0, 0.0)
                first[cell] = min(first[cell], year) if is_seen else first[cell]
                last[cell] = year if is_seen else last[cell]
            _add_product(yy[month], 1.0, value, value)
            for one in range(width):
                _add(xy[month, one], terms[step, one], value)
                for other in range(one + 1):
                    _add(xx[month, one, other], terms[step, one] * terms[step, other], seen)
            step += 1
        climatology, trend, slope_errors[index] = _solve(xx, xy, columns, last - first >= trend_years)
        climatologies[index], trends[index] = climatology, trend
        normal = trend if about_trend else climatology
        _fill_spreads(spreads[index], means[index], xx, xy, yy, columns, normal, fewest)
        if lookback:
            autocorrelations[index] = _lag1_autocorrelation(
                values, terms, columns, months, normal, max(origin - lookback, 0), origin
            )
    return climatologies, trends, spreads, means, autocorrelations, slope_errors


@kernel
def _solve(
    xx: np.ndarray, xy: np.ndarray, columns: np.ndarray, has_trend: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cholesky's method. The line comes last, so the leading block gives the climatology at no further cost."""
    size, cells = columns.max() + 1, xy.shape[2]
    lower, right, coupled = np.empty((size, size, cells)), np.zeros((size, cells)), np.zeros((size, size), np.bool_)
    for month in range(12):
        for one, row in enumerate(columns[month]):
            _add(right[row], 1.0, xy[month, one])
            for other, column in enumerate(columns[month, : one + 1]):
                if not coupled[row, column]:
                    coupled[row, column], lower[row, column] = True, _TINY * (row == column)
                _add(lower[row, column], 1.0, xx[month, one, other])
    lower[-1, -1] += np.where(has_trend, 0.0, _HUGE)
    inverse = np.empty((size, cells))
    for row in range(size):
        for column in range(row + 1):
            if coupled[row, column]:
                entry, scale = lower[row, column], inverse[column]
                for inner in range(column):
                    if coupled[row, inner] and coupled[column, inner]:
                        _add_product(entry, -1.0, lower[row, inner], lower[column, inner])
                if column < row:
                    entry *= scale
                    _add_product(right[row], -1.0, entry, right[column])
                else:
                    for cell in range(cells):
                        scale[cell] = 1 / np.sqrt(max(entry[cell], _TINY))
                        right[row, cell] *= scale[cell]
    climatology = right.copy()
    climatology[-1] = 0
    for solution in (climatology, right):
        for row in range(size - 1, -1, -1):
            for later in range(row + 1, size):
                if coupled[later, row]:
                    _add_product(solution[row], -1.0, lower[later, row], solution[later])
            coefficient, scale = solution[row], inverse[row]
            coefficient *= scale
    return climatology, right, inverse[-1]


@kernel
def _fill_spreads(
    spreads: np.ndarray,
    means: np.ndarray,
    xx: np.ndarray,
    xy: np.ndarray,
    yy: np.ndarray,
    columns: np.ndarray,
    normal: np.ndarray,
    fewest: float,
) -> None:
    cells = len(means)
    squares, total_squares, total = yy.copy(), np.zeros(cells), np.zeros(cells)
    count, known, part = np.zeros(cells), np.ones(cells), np.empty(cells)
    for month in range(12):
        for one, row in enumerate(columns[month]):
            part[:] = 0
            _add(part, -2.0, xy[month, one])
            for other, column in enumerate(columns[month, : one + 1]):
                _add_product(part, 1.0 if one == other else 2.0, xx[month, one, other], normal[column])
            _add_product(squares[month], 1.0, part, normal[row])
        _add(total_squares, 1.0, squares[month])
        _add(total, 1.0, xy[month, 0])
        counts = xx[month, 0, 0]
        for cell in range(cells):
            count[cell] += counts[cell]
            known[cell] += 1.0 if counts[cell] > 0 else 0.0
    for cell in range(cells):
        means[cell] = total[cell] / count[cell]
        freedom = count[cell] - (min(known[cell], len(normal)) if columns.shape[1] == 2 else len(normal))
        part[cell] = count[cell] / freedom if freedom >= 1 and count[cell] >= fewest else np.nan
    for month in range(12):
        before, after, month_spreads = (month + 11) % 12, (month + 1) % 12, spreads[month]
        counts, counts_before, counts_after = xx[month, 0, 0], xx[before, 0, 0], xx[after, 0, 0]
        for cell in range(cells):
            pooled = squares[month, cell] + _NEIGHBOUR_WEIGHT * (squares[before, cell] + squares[after, cell])
            pooled += _PRIOR_VALUES * total_squares[cell] / count[cell]
            weight = counts[cell] + _NEIGHBOUR_WEIGHT * (counts_before[cell] + counts_after[cell]) + _PRIOR_VALUES
            # A series that repeats exactly has only rounding left, which must not be scaled up into anomalies.
            floor = 1e-5 * abs(means[cell]) + 1e-12
            spread = np.sqrt(max(pooled / weight, floor * floor) * part[cell])
            month_spreads[cell] = spread if counts[cell] > 0 else np.nan


@kernel
def _lag1_autocorrelation(
    values: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    months: np.ndarray,
    normal: np.ndarray,
    start: int,
    end: int,
) -> np.ndarray:
    cells = values.shape[1]
    products, squares = np.zeros(cells), np.full(cells, 1e-12)
    previous, current = np.full(cells, np.nan), np.empty(cells)
    for step in range(start, end + 1):
        row = values[step]
        for cell in range(cells):
            current[cell] = row[cell]
        for term in range(terms.shape[1]):
            _add(current, -terms[step, term], normal[columns[months[step], term]])
        for cell in range(cells):
            now, before = current[cell], previous[cell]
            is_pair = np.isfinite(now + before)
            products[cell] += now * before if is_pair else 0.0
            squares[cell] += (now * now + before * before) / 2 if is_pair else 0.0
            previous[cell] = now
    return products / squares


@kernel
def expected(
    coefficients: np.ndarray,
    spreads: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    months: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    cells = coefficients.shape[2]
    result, total = np.empty((*steps.shape, cells), np.float32), np.empty(cells)
    for origin in range(len(steps)):
        for position, step in enumerate(steps[origin]):
            spread, row = spreads[origin, months[step]], result[origin, position]
            for cell in range(cells):
                total[cell] = spread[cell] * 0.0  # NaN where there is no normal
            for term in range(terms.shape[1]):
                _add(total, terms[step, term], coefficients[origin, columns[months[step], term]])
            for cell in range(cells):
                row[cell] = total[cell]
    return result
