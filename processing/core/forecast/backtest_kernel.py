"""The passes over a backtest's errors, which are arrays of origins by leads by cells. Cells are the inner loop."""

import numpy as np

from ..runtime.kernels import inner_kernel, lean_kernel, summing_kernel

_ZERO, _ONE, _INFINITY = np.array([0, 1, np.inf], np.float32)


@summing_kernel
def sum_squares(
    folds: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    precision: np.ndarray,
    scaled: np.ndarray,
    by_fold: np.ndarray,
    by_place: np.ndarray,
    by_origin: np.ndarray,
) -> None:
    """Sums the squared differences over the origins and over the cells, wherever `precision` is above 0.

    `scaled` gets each square times its `precision`, and `by_fold` adds those up over each of the origins' `folds`.
    """
    for lead in range(first.shape[1]):
        for origin in range(len(first)):
            one, other, weights = first[origin, lead], second[origin, lead], precision[origin, lead]
            row, fold, place, total = scaled[origin, lead], by_fold[folds[origin], lead], by_place[lead], _ZERO
            for cell in range(len(one)):
                difference = one[cell] - other[cell]
                square = difference * difference if weights[cell] > 0 else _ZERO
                place[cell] += square
                total += square
                fold[cell] += square * weights[cell]
                row[cell] = square * weights[cell]
            by_origin[origin, lead] = total


@summing_kernel
def fill_precision(
    predicted: np.ndarray,
    observed: np.ndarray,
    spread: np.ndarray,
    precision: np.ndarray,
    by_place: np.ndarray,
    by_origin: np.ndarray,
) -> None:
    """One over the month's variance, or 0 where there is no error to score. The last two arrays count the errors."""
    for origin in range(len(predicted)):
        for lead in range(predicted.shape[1]):
            one, other, spreads = predicted[origin, lead], observed[origin, lead], spread[origin, lead]
            row, place, total = precision[origin, lead], by_place[lead], _ZERO
            for cell in range(len(row)):
                is_known = abs(one[cell] + other[cell] + spreads[cell]) < _INFINITY
                row[cell] = _ONE / (spreads[cell] * spreads[cell]) if is_known else _ZERO
                place[cell] += _ONE if is_known else _ZERO
                total += _ONE if is_known else _ZERO
            by_origin[origin, lead] = total


@lean_kernel
def keep_largest(squares: np.ndarray, largest: np.ndarray) -> None:
    """Fills `largest`, as leads by ranks by cells, from the largest down. It starts at 0, and has a spare rank."""
    for lead in range(squares.shape[1]):
        rest = largest[lead, largest.shape[1] - 1]
        for origin in range(len(squares)):
            given = squares[origin, lead]
            for cell in range(len(rest)):
                rest[cell] = given[cell]
            for rank in range(min(largest.shape[1] - 1, origin + 1)):
                kept = largest[lead, rank]
                for cell in range(len(rest)):
                    one, other = kept[cell], rest[cell]
                    kept[cell], rest[cell] = max(one, other), min(one, other)


@lean_kernel
def sum_savings(
    squares: np.ndarray, others: np.ndarray, precision: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> None:
    """Fills each lead's rows of `sums`, of which the last two are spare.

    They are the sums of `squares`, of `others`, of the savings, of the savings' squared deviations, and of the products
    of consecutive deviations.
    """
    for lead in range(squares.shape[1]):
        left, before, saved, count = sums[lead, 0], sums[lead, 1], sums[lead, 2], counts[lead]
        deviations, products, previous, margin = sums[lead, 3], sums[lead, 4], sums[lead, 5], sums[lead, 6]
        for origin in range(len(squares)):
            one, other = squares[origin, lead], others[origin, lead]
            for cell in range(len(one)):
                left[cell] += one[cell]
                before[cell] += other[cell]
        for cell in range(len(left)):
            # This bounds each saving. Otherwise one long warm spell makes even a perfect forecast look like chance.
            margin[cell] = 4 * left[cell] / count[cell] + 1e-30
        for origin in range(len(squares)):
            one, other = squares[origin, lead], others[origin, lead]
            for cell in range(len(one)):
                saved[cell] += _saving(one[cell], other[cell], margin[cell])
        for origin in range(len(squares)):
            one, other, weights = squares[origin, lead], others[origin, lead], precision[origin, lead]
            for cell in range(len(one)):
                deviation = _saving(one[cell], other[cell], margin[cell]) - saved[cell] / count[cell]
                deviation = deviation if weights[cell] > 0 else _ZERO
                deviations[cell] += deviation * deviation
                products[cell] += deviation * previous[cell]
                previous[cell] = deviation


@inner_kernel
def _saving(square: float, other: float, margin: float) -> float:
    return (other - square) / (other + square + margin)
