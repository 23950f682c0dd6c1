"""Sorts the points of each series by their residuals about a line, y - slope * t.

A pair of points has a lower slope than the line exactly when this puts them out of time order. So the inversions of
the order count those pairs, without a slope being computed.

Indices are unsigned wherever speed matters, which spares numba its check for negative ones.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..runtime.kernels import aligned, lean_kernel, summing_kernel

_LANES, _WORDS = 16, 16
_LARGEST = 2**31 - 1
_ZERO, _ONE = np.uint64(0), np.uint64(1)


class Lines(NamedTuple):
    """Each series' least-squares line."""

    slopes: np.ndarray
    intercepts: np.ndarray
    scatters: np.ndarray
    t_spreads: np.ndarray
    """The standard deviations of the residuals, and of the times."""
    counts: np.ndarray


class Order(NamedTuple):
    """In each row, the first `counts` entries are filled, from the lowest residual up. Ties are in time order."""

    slopes: np.ndarray
    steps: np.ndarray
    residuals: np.ndarray
    spans: np.ndarray
    """From the lowest residual to the highest."""
    spreads: np.ndarray
    """The range between their quartiles, plus that between their outer deciles."""
    counts: np.ndarray
    inversions: np.ndarray
    tied: np.ndarray
    """How many pairs of residuals are equal."""
    tied_triples: np.ndarray


def least_squares(series: np.ndarray, t: np.ndarray) -> Lines:
    """Each series needs two values."""
    lines = Lines._make([*np.empty((4, len(series))), np.empty(len(series), np.int64)])
    _fit_lines(series, t, lines)
    return lines


def order_residuals(series: np.ndarray, t: np.ndarray, slopes: np.ndarray) -> Order:
    steps, residuals = np.empty(series.shape, np.uint32), np.empty(series.shape)
    order = Order._make([slopes, steps, residuals, *np.empty((2, len(series))), *np.empty((4, len(series)), np.int64)])
    _sort_roughly(series, t, slopes, 2 ** (len(t) - 1).bit_length() - 1, steps, aligned((len(t), _LANES), np.int32))
    _finish_sorting(series, t, order, np.empty(len(t) // 64 + 1, np.uint64))
    return order


@summing_kernel
def _fit_lines(series: np.ndarray, t: np.ndarray, lines: Lines) -> None:
    for cell in range(len(series)):
        y, first = series[cell], 0
        while y[first] != y[first]:
            first += 1
        n = t_sum = rises = squares = covariance = t_variance = 0.0
        for step in range(len(t)):
            n += 1.0 if y[step] == y[step] else 0.0
            t_sum += t[step] * (y[step] == y[step])
        for step in range(len(t)):
            time = (t[step] - t_sum / n) * (y[step] == y[step])
            rise = y[step] - y[first] if y[step] == y[step] else 0.0
            rises += rise
            squares += rise * rise
            covariance += time * rise
            t_variance += time * time
        slope = covariance / t_variance
        lines.slopes[cell], lines.counts[cell] = slope, n
        lines.intercepts[cell] = y[first] + (rises - slope * t_sum) / n
        lines.scatters[cell] = np.sqrt(abs(squares - rises * rises / n - slope * covariance) / n)
        lines.t_spreads[cell] = np.sqrt(t_variance / n)


@lean_kernel
def _sort_roughly(
    series: np.ndarray, t: np.ndarray, slopes: np.ndarray, step_mask: int, steps: np.ndarray, keys: np.ndarray
) -> None:
    """Sorts `_LANES` series at once with Batcher's network, which has no branches to mispredict. Gaps come last.

    A key is the leading bits of a residual, followed by its step.
    """
    n, top = len(t), (step_mask + 1) >> 1
    for first in range(0, len(series), _LANES):
        cells = range(first, min(first + _LANES, len(series)))
        for cell in cells:
            y, slope, row, centre = series[cell], slopes[cell], steps[cell], np.nan
            # Any residual will do to take off the leading digits that they all share.
            for step in range(n):
                centre = y[step] - slope * t[step]
                if centre == centre:
                    break
            for step in range(n):
                residual = y[step] - slope * t[step] - centre + 0.0
                bits = np.float32(residual).view(np.int32)
                rising = bits ^ ((bits >> 31) & _LARGEST) if residual == residual else _LARGEST
                row[step] = rising & ~step_mask | step
            for step in range(n):
                keys[step, np.uint64(cell - first)] = row[step]
        # Knuth's merge exchange, The Art of Computer Programming, 5.2.2 M.
        p = top
        while p:
            q, r, d = top, 0, p
            while q >= p:
                i = r
                while i < n - d:
                    _exchange(keys, i, i + d)
                    i = ((i | p) + 1) & ~p | r  # The next for which i & p is r.
                q, r, d = q >> 1, p, q - p
            p >>= 1
        for cell in cells:
            for position in range(n):
                steps[cell, position] = keys[position, np.uint64(cell - first)] & step_mask


@lean_kernel
def _finish_sorting(series: np.ndarray, t: np.ndarray, order: Order, seen: np.ndarray) -> None:
    """Sorts by insertion with all the digits, and counts. `seen` gets a bit for each step, in words of 64."""
    for cell in range(len(series)):
        y, slope, residuals, steps, n = (
            series[cell],
            order.slopes[cell],
            order.residuals[cell],
            order.steps[cell],
            _ZERO,
        )
        for position in range(len(t)):
            step, place = steps[position], np.uint64(position)
            residual = y[step] - slope * t[step]
            if residual != residual:
                break
            while place > _ZERO and residuals[place - _ONE] > residual:
                residuals[place], steps[place] = residuals[place - _ONE], steps[place - _ONE]
                place -= _ONE
            residuals[place], steps[place], n = residual, step, n + _ONE

        for word in range(len(seen)):
            seen[word] = 0
        inversions = pairs = triples = equals = 0
        before = np.nan
        for position in range(n):
            at, bit = np.uint64(steps[position] >> 6), np.uint64(steps[position] & 63)
            inversions += _count_bits(seen[at] >> bit)
            seen[at] |= _ONE << bit
            equals, before = (equals + 1) * (residuals[position] == before), residuals[position]
            pairs += equals
            triples += equals * (equals - 1) >> 1
        for word in range(0, len(seen) - 1, _WORDS):
            inversions += _inversions_between_words(steps, n, word)
        last, quartile, decile = n - _ONE, n // np.uint64(4), n // np.uint64(10)
        order.spans[cell] = residuals[last] - residuals[0]
        order.spreads[cell] = (
            residuals[last - quartile] - residuals[quartile] + residuals[last - decile] - residuals[decile]
        )
        order.counts[cell], order.inversions[cell] = n, inversions
        order.tied[cell], order.tied_triples[cell] = pairs, triples


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def _exchange(_: Any, keys: Any, one: Any, other: Any) -> Any:
    """In every lane, puts the lesser of two rows' keys in the first row, and the greater in the second."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(keys)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, ir.VectorType(ir.IntType(32), _LANES).as_pointer())
        addresses = [builder.gep(rows, [row]) for row in arguments[1:]]
        a, b = (builder.load(address, align=4) for address in addresses)
        for address, pair in zip(addresses, ((a, b), (b, a)), strict=True):
            builder.store(builder.select(builder.icmp_signed("<", a, b), *pair), address, align=4)

    return types.void(keys, types.int64, types.int64), build


@intrinsic
def _inversions_between_words(_: Any, order: Any, n: Any, first: Any) -> Any:
    """For the steps in `_WORDS` words from the first, counts the steps of later words that come before them.

    Each word has a lane. As a loop in numba, it would keep its counts in memory instead of in registers.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = ir.IntType(32)
        vector, wide = (ir.VectorType(ir.IntType(bits), _WORDS) for bits in (32, 64))
        steps = context.make_array(order)(context, builder, arguments[0]).data
        words = vector(list(range(_WORDS)))
        later, total = (cgutils.alloca_once_value(builder, vector(None)) for _ in range(2))
        with cgutils.for_range(builder, arguments[1]) as loop:
            word = builder.lshr(builder.load(builder.gep(steps, [loop.index])), integer(6))
            word = builder.sub(word, builder.trunc(arguments[2], integer))
            word = builder.insert_element(vector(None), word, integer(0))
            word = builder.shuffle_vector(word, word, vector([0] * _WORDS))
            found = builder.select(builder.icmp_signed("==", words, word), builder.load(later), vector(None))
            builder.store(builder.add(builder.load(total), found), total)
            is_later = builder.zext(builder.icmp_signed("<", words, word), vector)
            builder.store(builder.add(builder.load(later), is_later), later)
        sums = builder.zext(builder.load(total), wide)
        return reduce(builder.add, [builder.extract_element(sums, integer(lane)) for lane in range(_WORDS)])

    return types.int64(order, types.uint64, types.int64), build
