"""Least squares refitted at many origins from running sums. Cells are the inner loop, so that it vectorises.

Rows are changed only through the small kernels at the top, because numba compiles array expressions very slowly.
"""

import numpy as np

from ..runtime.kernels import inner_kernel, kernel, lean_kernel

# Keeps the equations solvable where a month was never seen, and switches the line off in a short record.
_TINY, _HUGE = 1e-7, 1e30
# A month's variance is pooled with its neighbours', and with the whole year's, weighted as this many values.
_NEIGHBOUR_WEIGHT, _PRIOR_VALUES = 0.5, 2.0
Sums = tuple[np.ndarray, np.ndarray, np.ndarray]
"""By month, of the terms' products, of the terms times the values, and of the values' squares."""


@inner_kernel
def _fill(row: np.ndarray, value: float) -> None:
    for cell in range(len(row)):
        row[cell] = value


@inner_kernel
def _copy(row: np.ndarray, values: np.ndarray) -> None:
    for cell in range(len(row)):
        row[cell] = values[cell]


@inner_kernel
def _multiply(row: np.ndarray, factors: np.ndarray) -> None:
    for cell in range(len(row)):
        row[cell] *= factors[cell]


@inner_kernel
def _add(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    for cell in range(len(total)):
        total[cell] += factor * values[cell]


@inner_kernel
def _add_product(total: np.ndarray, factor: float, first: np.ndarray, second: np.ndarray) -> None:
    for cell in range(len(total)):
        total[cell] += factor * first[cell] * second[cell]


@kernel
def fit_at_origins(
    values: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    coupled: np.ndarray,
    months: np.ndarray,
    step: int,
    origins: np.ndarray,
    about_trend: bool,
    trend_years: float,
    fewest: float,
    fitted: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """From `step` on, fills `fitted`: the climatology, the trend, the spreads, the mean and the slope's error."""
    climatologies, trends, spreads, means, slope_errors = fitted
    cells, width, size = values.shape[1], terms.shape[1], trends.shape[1]
    sums = np.zeros((12, width, width, cells)), np.zeros((12, width, cells)), np.zeros((12, 1, cells))
    lower, solved, work = np.zeros((size, size, cells)), np.zeros((3, size, cells)), np.zeros((3, 12, cells))
    climatology, trend, inverse, squares, span = solved[0], solved[1], solved[2], work[1], work[2]
    _fill(span[0], np.inf)
    for index in range(len(origins)):
        while step <= origins[index]:
            _take_in(values[step], terms[step], months[step], sums, span, work[0])
            step += 1
        _set_up(sums, columns, lower, coupled, trend)
        line = lower[size - 1, size - 1]
        for cell in range(cells):
            line[cell] += 0.0 if span[1, cell] - span[0, cell] >= trend_years else _HUGE
        _solve(lower, coupled, climatology, trend, inverse)
        for row in range(size):
            _copy(climatologies[index, row], climatology[row])
            _copy(trends[index, row], trend[row])
        _copy(slope_errors[index], inverse[size - 1])
        _sum_residuals(sums, columns, trend if about_trend else climatology, squares, work[0, 0])
        _pool(spreads[index], means[index], sums, squares, size, fewest, work[0])


@inner_kernel
def _take_in(row: np.ndarray, terms: np.ndarray, month: int, sums: Sums, span: np.ndarray, work: np.ndarray) -> None:
    """`span` has the years of each cell's first and last value."""
    (xx, xy, yy), seen, value, first, last, year = sums, work[0], work[1], span[0], span[1], terms[-1]
    is_empty = True
    for cell in range(len(row)):
        is_seen = abs(row[cell]) < np.inf
        seen[cell], value[cell] = 1.0 if is_seen else 0.0, row[cell] if is_seen else 0.0
        is_empty &= not is_seen
    if is_empty:
        return
    for cell in range(len(row)):
        first[cell] = min(first[cell], year if seen[cell] else np.inf)
        last[cell] = max(last[cell], year * seen[cell])
    _add_product(yy[month, 0], 1.0, value, value)
    for one in range(len(terms)):
        _add(xy[month, one], terms[one], value)
        for other in range(one + 1):
            _add(xx[month, one, other], terms[one] * terms[other], seen)


@inner_kernel
def _set_up(sums: Sums, columns: np.ndarray, lower: np.ndarray, coupled: np.ndarray, right: np.ndarray) -> None:
    """The normal equations. Entries that are not `coupled` are 0, and are never touched."""
    xx, xy, _ = sums
    for row in range(len(right)):
        _fill(right[row], 0.0)
        for column in range(row + 1):
            if coupled[row, column]:
                _fill(lower[row, column], _TINY * (row == column))
    for month in range(12):
        for one in range(columns.shape[1]):
            row = columns[month, one]
            _add(right[row], 1.0, xy[month, one])
            for other in range(one + 1):
                _add(lower[row, columns[month, other]], 1.0, xx[month, one, other])


@inner_kernel
def _solve(
    lower: np.ndarray, coupled: np.ndarray, climatology: np.ndarray, trend: np.ndarray, inverse: np.ndarray
) -> None:
    """Cholesky's method. The line comes last, so the leading block gives the climatology at no further cost."""
    size = len(trend)
    for row in range(size):
        for column in range(row + 1):
            if coupled[row, column]:
                entry, scale = lower[row, column], inverse[column]
                for inner in range(column):
                    if coupled[row, inner] and coupled[column, inner]:
                        _add_product(entry, -1.0, lower[row, inner], lower[column, inner])
                if column < row:
                    _multiply(entry, scale)
                    _add_product(trend[row], -1.0, entry, trend[column])
                else:
                    for cell in range(len(scale)):
                        scale[cell] = 1 / np.sqrt(max(entry[cell], _TINY))
                    _multiply(trend[row], scale)
        _copy(climatology[row], trend[row])
    _fill(climatology[size - 1], 0.0)
    for solution in (climatology, trend):
        for row in range(size - 1, -1, -1):
            for later in range(row + 1, size):
                if coupled[later, row]:
                    _add_product(solution[row], -1.0, lower[later, row], solution[later])
            _multiply(solution[row], inverse[row])


@inner_kernel
def _sum_residuals(sums: Sums, columns: np.ndarray, normal: np.ndarray, squares: np.ndarray, part: np.ndarray) -> None:
    """Fills `squares` with each month's sum of squared departures from the `normal`."""
    xx, xy, yy = sums
    for month in range(12):
        _copy(squares[month], yy[month, 0])
        for one in range(columns.shape[1]):
            _fill(part, 0.0)
            _add(part, -2.0, xy[month, one])
            for other in range(one + 1):
                _add_product(part, 1.0 if one == other else 2.0, xx[month, one, other], normal[columns[month, other]])
            _add_product(squares[month], 1.0, part, normal[columns[month, one]])


@inner_kernel
def _pool(
    spreads: np.ndarray, means: np.ndarray, sums: Sums, squares: np.ndarray, size: int, fewest: float, work: np.ndarray
) -> None:
    xx, xy, _ = sums
    prior, total, count, known, unbias, floor = work[0], work[1], work[2], work[3], work[4], work[5]
    for row in range(4):
        _fill(work[row], 0.0)
    for month in range(12):
        counts = xx[month, 0, 0]
        _add(prior, _PRIOR_VALUES, squares[month])
        _add(total, 1.0, xy[month, 0])
        _add(count, 1.0, counts)
        for cell in range(len(means)):
            known[cell] += min(counts[cell], 1.0)
    by_month = xy.shape[1] == 2
    for cell in range(len(means)):
        freedom = count[cell] - (min(known[cell] + 1, size) if by_month else size)
        unbias[cell] = count[cell] / freedom if (freedom >= 1) & (count[cell] >= fewest) else np.nan
    for cell in range(len(means)):
        means[cell], prior[cell] = total[cell] / count[cell], prior[cell] / count[cell]
        # A series that repeats exactly has only rounding left, which must not be scaled up into anomalies.
        floor[cell] = 1e-5 * abs(means[cell]) + 1e-12
    for month in range(12):
        before, after, month_spreads = (month + 11) % 12, (month + 1) % 12, spreads[month]
        counts, counts_before, counts_after = xx[month, 0, 0], xx[before, 0, 0], xx[after, 0, 0]
        for cell in range(len(means)):
            pooled = squares[month, cell] + _NEIGHBOUR_WEIGHT * (squares[before, cell] + squares[after, cell])
            weight = counts[cell] + _NEIGHBOUR_WEIGHT * (counts_before[cell] + counts_after[cell]) + _PRIOR_VALUES
            variance = max((pooled + prior[cell]) / weight, floor[cell] * floor[cell]) * unbias[cell]
            month_spreads[cell] = np.sqrt(np.float32(variance if counts[cell] > 0 else np.nan))


@lean_kernel
def sum_lag_products(
    values: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    months: np.ndarray,
    normals: np.ndarray,
    origins: np.ndarray,
    lookback: int,
    sums: np.ndarray,
    work: np.ndarray,
) -> None:
    """At each origin, adds up the products of consecutive departures, and their squares. `work` has two rows."""
    zero = np.float32(0)
    for index in range(len(origins)):
        normal, products, squares, previous, current = normals[index], sums[0, index], sums[1, index], work[0], work[1]
        start = max(origins[index] - lookback, 0)
        for step in range(start, origins[index] + 1):
            row, level = values[step], normal[columns[months[step], 0]]
            line, years = normal[len(normal) - 1], terms[step, terms.shape[1] - 1]
            for cell in range(len(row)):
                current[cell] = row[cell] - level[cell] - years * line[cell]
            for term in range(1, terms.shape[1] - 1):
                _add(current, -terms[step, term], normal[columns[months[step], term]])
            for cell in range(len(row) if step > start else 0):
                now, before = current[cell], previous[cell]
                is_pair = abs(now + before) < np.float32(np.inf)
                products[cell] += now * before if is_pair else zero
                squares[cell] += now * now + before * before if is_pair else zero
            previous, current = current, previous


@lean_kernel
def fill_expected(
    coefficients: np.ndarray,
    spreads: np.ndarray,
    terms: np.ndarray,
    columns: np.ndarray,
    months: np.ndarray,
    steps: np.ndarray,
    result: np.ndarray,
) -> None:
    for origin in range(len(steps)):
        for position in range(steps.shape[1]):
            step, row = steps[origin, position], result[origin, position]
            spread, level = spreads[origin, months[step]], coefficients[origin, columns[months[step], 0]]
            for cell in range(len(row)):
                row[cell] = level[cell] + spread[cell] * np.float32(0)  # NaN where there is no normal
            for term in range(1, terms.shape[1]):
                _add(row, terms[step, term], coefficients[origin, columns[months[step], term]])


@lean_kernel
def zero_gaps(values: np.ndarray) -> None:
    for index in range(len(values)):
        values[index] = values[index] if values[index] == values[index] else np.float32(0)
