"""Finds the pairwise slope of a given rank, from a series that is sorted by its residuals about a nearby line.

Tilting that line swaps exactly the pairs whose slopes it passes. They lie close together in the order, so each point
is compared only with the next few, `_LANES` points at a time. A scan or two estimates where the rank lies, and a last
one computes the few slopes around it. Ranks count from 0, and times are not negative.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..runtime.kernels import inner_kernel, lean_kernel
from .residual_order import Order

_LANES = 32
_MOST_KEPT, _SAMPLING_ERROR = 2**16, 2**8
_MOST_ESTIMATES, _MOST_GUESSES = 4, 12
_LARGEST_KEY = 2**15 - 3
_ROUNDING = 4e-15
_ZERO, _ONE = np.uint64(0), np.uint64(1)


class _Room(NamedTuple):
    y: np.ndarray
    t: np.ndarray
    """One series and its times, in the order of its residuals."""
    keys: np.ndarray
    notes: np.ndarray
    kept: np.ndarray


def search_slopes(
    series: np.ndarray, t: np.ndarray, order: Order, spacings: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    """`ranks` has a column for each series, and a negative one gives 0. `spacings` estimate the gaps between slopes."""
    size, found = len(t) + 2 * _LANES, np.empty(ranks.shape)
    keys, notes = np.empty((3, size), np.int16), np.empty((2, 2 * size), np.int64)
    room = _Room(np.empty(size), np.empty(size), keys, notes, np.empty(_MOST_KEPT + 1))
    _search(series, t, np.diff(t).min(), order, spacings, np.ascontiguousarray(ranks), found, room)
    return found


def median_residuals(series: np.ndarray, t: np.ndarray, order: Order, slopes: np.ndarray) -> np.ndarray:
    found = np.empty(len(series))
    _median_residuals(series, t, order, slopes, found, np.empty(len(t)))
    return found


def select_in_rows(values: np.ndarray, counts: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The values of these ranks among the first `counts` of each row. `ranks` has a column for each row."""
    found = np.empty(ranks.shape)
    _select_in_rows(values, np.ascontiguousarray(counts), np.ascontiguousarray(ranks), found)
    return found


@lean_kernel
def _search(
    series: np.ndarray,
    t: np.ndarray,
    t_gap: float,
    order: Order,
    spacings: np.ndarray,
    ranks: np.ndarray,
    found: np.ndarray,
    room: _Room,
) -> None:
    for cell in range(len(series)):
        y, steps, residuals = series[cell], order.steps[cell], order.residuals[cell][: order.counts[cell]]
        for position in range(len(residuals)):
            room.y[position], room.t[position] = y[steps[position]], t[steps[position]]
        steepest = 2 * (abs(order.slopes[cell]) + order.spans[cell] / t_gap)
        # The last scan found the slopes from `low` to `high` to have the ranks from `first` up to `end`.
        low, high, first, end = 0.0, 0.0, 0, 0
        for row in range(len(ranks)):
            rank, slope, below, spacing = ranks[row, cell], order.slopes[cell], order.inversions[cell], spacings[cell]
            if rank < 0 or (row and rank == ranks[row - 1, cell]):
                found[row, cell] = 0.0 if rank < 0 else found[row - 1, cell]
                continue
            floor, ceiling, scans = -steepest, steepest, 0
            while not (first <= rank < end and (end - first <= _MOST_KEPT or low == high)):
                miss, is_exact = rank + 0.5 - below, True
                if first <= rank < end:
                    # There were too many to keep, so their sample narrows the range (Floyd and Rivest 1975).
                    floor, ceiling, place = low, high, (rank - first) * _MOST_KEPT // (end - first)
                    low = _select(room.kept[:_MOST_KEPT], max(place - _SAMPLING_ERROR, 0))
                    high = _select(room.kept[:_MOST_KEPT], min(place + _SAMPLING_ERROR, _MOST_KEPT - 1))
                    high = low if low == floor and high == ceiling else high
                elif scans < _MOST_GUESSES:
                    guess = slope + miss * spacing
                    guess = guess if floor <= guess <= ceiling else (floor + ceiling) / 2
                    is_exact = abs(miss) < len(residuals) / 3 + 2 or scans >= _MOST_ESTIMATES
                    reach = (1.5 * np.sqrt(abs(miss)) + 2) * spacing * (1 << 2 * max(scans - _MOST_ESTIMATES, 0))
                    low, high = max(guess - reach * is_exact, floor), min(guess + reach * is_exact, ceiling)
                else:
                    low, high = floor, ceiling
                passed, inside = _scan(residuals, order.slopes[cell], t[-1], low, high, is_exact, room)
                first = order.inversions[cell] + passed
                end, scans = first + inside, scans + 1
                if is_exact and rank < first:
                    ceiling = np.nextafter(low, -np.inf)
                elif is_exact and rank >= end:
                    floor = np.nextafter(high, np.inf)
                edge, count = (low, first) if rank < first else (high, end)
                # The former spacing weighs as much as eight of the slopes that were passed.
                spacing = (abs(edge - slope) + 8 * spacing) / (abs(count - below) + 8)
                slope, below = edge, count
            found[row, cell] = low if low == high else _select(room.kept[: end - first], rank - first)


@inner_kernel
def _scan(
    residuals: np.ndarray, slope: float, t_end: float, low: float, high: float, is_exact: bool, room: _Room
) -> tuple[int, int]:
    """Counts the slopes below `low` less those below `slope`, and keeps and counts those from `low` to `high`.

    As the line tilts from `low` to `high`, each residual stays between two 16-bit keys, `least` and `most`. Where those
    of two points do not overlap, their order is certain. Otherwise their slope is computed, so rounding loses nothing.
    """
    n, least, most, floors = len(residuals), room.keys[0], room.keys[1], room.keys[2]
    tilt, reach, outliers = (low + high) / 2 - slope, (high - low) / 2, int(np.sqrt(n) / 4)
    size = abs(residuals[0]) + abs(residuals[-1]) + (abs(slope) + abs(low) + abs(high)) * t_end
    rounding, bottom, top = _ROUNDING * size + 1e-300, residuals[outliers], residuals[n - 1 - outliers]
    furthest = (abs(tilt) + reach) * t_end / 2 + 2 * rounding
    scale = _LARGEST_KEY / (0.7 * (top - bottom) + furthest)
    # In an estimate, rounding is made as likely to swap two points as to hide their swap.
    slack = rounding * scale if is_exact else -0.75
    for position in range(n):
        residual, lever = (residuals[position] - (bottom + top) / 2) * scale, (room.t[position] - t_end / 2) * scale
        tilted, margin = residual - tilt * lever, reach * abs(lever) + slack
        least[position], most[position] = _key(tilted - margin), _key(tilted + margin) + 1
        floors[position] = _key(residual - furthest * scale)  # Neither this point nor a later one goes below it.
    for position in range(np.uint64(n), np.uint64(n + 2 * _LANES)):
        least[position] = most[position] = floors[position] = _LARGEST_KEY + 2

    masks, places, noted = room.notes[0], room.notes[1], _ZERO
    swapped, passed, inside, chance = 0, 0, 0, 1
    for start in range(0, n, _LANES):
        later = start + 1
        while _less(floors, later, most, start) & (2**_LANES - 1):
            for _ in range(2):
                is_swapped = _less(most, later, least, start)
                swapped += _count_bits(is_swapped)
                if is_exact:
                    # Noted for the next loop, because a branch here would be mispredicted.
                    unsure = _less(least, later, most, start) ^ is_swapped
                    masks[noted], places[noted] = unsure, start << 32 | later
                    noted += np.uint64(unsure != 0)
                later += 2
        while noted > (np.uint64(n) if start + _LANES < n else _ZERO):
            unsure, place = masks[noted - _ONE], places[noted - _ONE]
            lag, lane = divmod(np.uint64(_count_bits(~unsure & (unsure - 1))), np.uint64(_LANES))
            masks[noted - _ONE] = unsure & (unsure - 1)
            noted -= np.uint64(unsure & (unsure - 1) == 0)
            one, other = np.uint64(place >> 32) + lane, np.uint32(place) + lag + lane
            exact = (room.y[other] - room.y[one]) / (room.t[other] - room.t[one])
            is_inside = (low <= exact) & (exact <= high)
            if inside < _MOST_KEPT:
                room.kept[np.uint64(inside)] = exact
            elif is_inside:
                chance = chance * 48271 % (2**31 - 1)  # Reservoir sampling, with Park and Miller's random numbers.
                room.kept[min(int(chance / 2**31 * inside), _MOST_KEPT)] = exact
            passed += (exact < low) - (room.t[other] < room.t[one])
            inside += is_inside
    return passed + (swapped if tilt > 0 else -swapped), inside


@inner_kernel
def _key(value: float) -> np.int32:
    value = value if value < _LARGEST_KEY else _LARGEST_KEY
    return np.int32(np.floor(value if value > -_LARGEST_KEY else -_LARGEST_KEY))


@lean_kernel
def _median_residuals(
    series: np.ndarray, t: np.ndarray, order: Order, slopes: np.ndarray, found: np.ndarray, residuals: np.ndarray
) -> None:
    """In an order that is nearly right, few values lie between the upper half's least and the lower half's greatest."""
    for cell in range(len(series)):
        n, y, steps, slope = order.counts[cell], series[cell], order.steps[cell], slopes[cell]
        lower, upper, least, greatest = (n - 1) >> 1, n >> 1, np.inf, -np.inf
        for position in range(n):
            residuals[position] = y[steps[position]] - slope * t[steps[position]]
        for position in range(upper + 1):
            least, greatest = min(least, residuals[np.uint64(lower + position)]), max(greatest, residuals[position])
        below, inside = 0, _ZERO
        for position in range(n):
            residuals[inside] = residual = residuals[position]
            below += residual < least
            inside += np.uint64((least <= residual) & (residual <= greatest))
        found[cell] = (_select(residuals[:inside], lower - below) + _select(residuals[:inside], upper - below)) / 2


@lean_kernel
def _select_in_rows(values: np.ndarray, counts: np.ndarray, ranks: np.ndarray, found: np.ndarray) -> None:
    for cell in range(len(values)):
        for row in range(len(ranks)):
            found[row, cell] = _select(values[cell][: counts[cell]], ranks[row, cell]) if counts[cell] else np.nan


@inner_kernel
def _select(values: np.ndarray, rank: int) -> float:
    """The value of this rank. It reorders the values, and partitions them without branching."""
    low, high, wanted, pivot, is_least = _ZERO, np.uint64(len(values)), np.uint64(rank), 0.0, False
    while high - low > _ONE:
        a, b, c = values[low], values[(low + high) >> _ONE], values[high - _ONE]
        pivot, split = pivot if is_least else max(min(a, b), min(max(a, b), c)), low
        # Where the pivot has proved to be the least value, its equals are split off instead.
        limit = np.nextafter(pivot, np.inf) if is_least else pivot
        for index in range(low, high):
            value = values[index]
            values[index] = values[split]
            values[split] = value
            split += np.uint64(value < limit)
        if is_least and wanted < split:
            return pivot
        is_least = split == low
        low, high = (low, split) if wanted < split else (split, high)
    return values[low]


@intrinsic
def _less(_: Any, left: Any, left_start: Any, right: Any, right_start: Any) -> Any:
    """A bit for left < right in each of `_LANES` keys from the two starts, then the same with `left` one further."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        word, vector = ir.IntType(64), ir.VectorType(ir.IntType(16), _LANES)

        def load(array: Any, start: Any, lag: int) -> Any:
            keys = context.make_array(left)(context, builder, array).data
            address = builder.gep(keys, [builder.add(start, word(lag))])
            return builder.load(builder.bitcast(address, vector.as_pointer()), align=2)

        def bits(lag: int) -> Any:
            lanes = builder.icmp_signed("<", load(arguments[0], arguments[1], lag), load(arguments[2], arguments[3], 0))
            return builder.zext(builder.bitcast(lanes, ir.IntType(_LANES)), word)

        return builder.or_(bits(0), builder.shl(bits(1), word(_LANES)))

    return types.int64(left, types.int64, right, types.int64), build


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])
