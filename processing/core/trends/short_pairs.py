"""The pairwise slopes of short series. All of them are computed, for many series at once in the processor's lanes.

Sorting a short series is mostly mispredicted branches. So each slope gets a short key that rises with it, and the key
of a rank is found bit by bit, by counting the keys below it. Ranks count from 0.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..runtime.kernels import aligned, inner_kernel, lean_kernel
from .residual_order import Lines
from .signs import Signs

MOST_STEPS = 36
"""With more, it is quicker to sort."""
_LANES, _RANKS = 32, 4
_KEY_BITS = 13
_GAP_KEY = 2**_KEY_BITS - 1
# Keys tell apart the slopes that part from the least-squares line by up to this many scatters over the record.
_REACH = 16


class ShortPairs:
    def __init__(self, series: np.ndarray, t: np.ndarray, lines: Lines) -> None:
        self.t, self.lines, self.count = t, lines, len(series)
        # A last row of zeros makes each value a difference too, so that one kernel ranks slopes and residuals.
        # Its axes are groups, rows and lanes.
        self.y = aligned((-(-self.count // _LANES), len(t) + 1, _LANES))
        counts = np.zeros((3, len(self.y) * _LANES), np.int64)
        _load_and_count_signs(series, self.y, *counts, np.zeros(_LANES, np.int64))
        self.signs = Signs.of(lines.counts, *counts[:, : self.count])

    def ranked(self, ranks: np.ndarray) -> np.ndarray:
        """The slopes of these ranks, counted from 0. Each of up to four rows has a rank for every series."""
        pairs = np.argwhere(np.tri(len(self.t), k=-1))
        runs, reach = self.t[pairs[:, 0]] - self.t[pairs[:, 1]], _REACH * self.lines.scatters / np.ptp(self.t)
        return self._ranked(self.y, pairs, runs, self.signs.without_zeros(ranks), self.lines.slopes, reach)

    def intercepts(self, slopes: np.ndarray) -> np.ndarray:
        """The median of each series' residuals about its slope."""
        lines, steps = self.lines, len(self.t)
        residuals = np.einsum("gl,s->gsl", np.resize(slopes, self.y[:, 0].shape), -np.append(self.t, 0))
        residuals += self.y
        pairs = np.array([(step, steps) for step in range(steps)])
        ranks = np.array([lines.counts - 1, lines.counts]) >> 1
        near = lines.intercepts + (lines.slopes - slopes) * self.t.mean()
        return self._ranked(residuals, pairs, np.ones(steps), ranks, near, lines.scatters).mean(axis=0)

    def _ranked(
        self, y: np.ndarray, pairs: np.ndarray, runs: np.ndarray, ranks: np.ndarray, near: np.ndarray, reach: np.ndarray
    ) -> np.ndarray:
        """Ranks the pairs' differences over their runs. That is quickest for those within `reach` of `near`."""
        lowest, scales = np.zeros((2, len(y), _LANES))
        lowest.ravel()[: self.count], scales.ravel()[: self.count] = near - reach, _GAP_KEY / 2 / (reach + 1e-200)
        found, pairs = np.empty(ranks.shape), np.ascontiguousarray(pairs, np.uint32)
        keys, tallies = aligned((len(pairs), _LANES), np.int16), aligned((6, _RANKS * _LANES), np.int16)
        rows, tied = np.empty(len(pairs), np.uint16), np.empty(len(pairs))
        _rank(y, pairs, runs, lowest, scales, ranks, found, keys, tallies, rows, tied)
        return found


@lean_kernel
def _load_and_count_signs(
    series: np.ndarray,
    groups: np.ndarray,
    falling: np.ndarray,
    tied: np.ndarray,
    tied_triples: np.ndarray,
    equals: np.ndarray,
) -> None:
    cells, steps = series.shape
    for group in range(len(groups)):
        y, first = groups[group], group * _LANES
        for lane in range(_LANES):
            for step in range(steps + 1):
                y[step, lane] = series[min(first + lane, cells - 1), step] if step < steps else 0.0
        for later in range(steps):
            for earlier in range(later):
                for lane in range(len(equals)):
                    falling[first + lane] += y[later, lane] < y[earlier, lane]
                    equals[lane] += y[later, lane] == y[earlier, lane]
            for lane in range(len(equals)):
                tied[first + lane] += equals[lane]
                tied_triples[first + lane] += equals[lane] * (equals[lane] - 1) >> 1
                equals[lane] = 0


@lean_kernel
def _rank(
    groups: np.ndarray,
    pairs: np.ndarray,
    runs: np.ndarray,
    lowest: np.ndarray,
    scales: np.ndarray,
    ranks: np.ndarray,
    found: np.ndarray,
    keys: np.ndarray,
    tallies: np.ndarray,
    rows: np.ndarray,
    tied: np.ndarray,
) -> None:
    """Each lane has a slot for each of its ranks. A negative rank gives 0."""
    rank, key, below, through = tallies[0], tallies[1], tallies[2], tallies[3]
    rows_below, rows_through = tallies[4], tallies[5]
    for group in range(len(groups)):
        y, first = groups[group], group * _LANES
        lanes = min(_LANES, ranks.shape[1] - first)
        for row in range(len(pairs)):
            later, earlier, per_run = pairs[row, 0], pairs[row, 1], 1 / runs[row]
            for lane in range(y.shape[1]):
                place = ((y[later, lane] - y[earlier, lane]) * per_run - lowest[group, lane]) * scales[group, lane]
                place = 0.0 if place < 0 else _GAP_KEY - 1.0 if place > _GAP_KEY - 1 else place
                keys[row, lane] = np.int32(place if place < _GAP_KEY else _GAP_KEY)

        for which in range(len(ranks)):
            for lane in range(lanes):
                rank[which * _LANES + lane], key[which * _LANES + lane] = ranks[which, first + lane], 0
        for bit in range(_KEY_BITS - 1, -1, -1):
            _tally_below(keys, key, 1 << bit, False, below)
            for slot in range(len(rank)):
                key[slot] += (below[slot] <= rank[slot]) << bit
        _tally_below(keys, key, 0, False, below)
        _tally_below(keys, key, 1, False, through)
        _tally_below(keys, key, 0, True, rows_below)
        _tally_below(keys, key, 1, True, rows_through)

        for which in range(len(ranks)):
            for lane in range(lanes):
                slot = which * _LANES + lane
                count = through[slot] - below[slot] if rank[slot] >= 0 else 0
                # If one row alone has the key, the sums of the rows' numbers differ by its number.
                rows[0] = rows_through[slot] - rows_below[slot]
                if count > 1:
                    held = np.uint64(0)
                    for row in range(len(keys)):
                        rows[held] = row
                        held += np.uint64(keys[row, lane] == key[slot])
                for index in range(count):
                    tied[index] = (y[pairs[rows[index], 0], lane] - y[pairs[rows[index], 1], lane]) / runs[rows[index]]
                among = rank[slot] - below[slot]
                found[which, first + lane] = tied[0] if count == 1 else _among_few(tied[:count], among)


@inner_kernel
def _among_few(values: np.ndarray, rank: int) -> float:
    """The value of this rank, or 0 if there are none. Values that share a key are few, or else nearly all equal."""
    for candidate in values:
        below = through = 0
        for index in range(len(values)):
            below += values[index] < candidate
            through += values[index] <= candidate
        if below <= rank < through:
            return candidate
    return 0.0


@intrinsic
def _tally_below(_: Any, keys: Any, limits: Any, offset: Any, adds_rows: Any, tallies: Any) -> Any:
    """For each rank and lane, counts the keys below the limit plus the offset, or adds up the numbers of their rows.

    As a loop in numba, it would keep its sums in memory instead of in registers.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        short, size = ir.IntType(16), _RANKS * _LANES
        vector = ir.VectorType(short, size)

        def address(index: int, lanes: int) -> Any:
            data = context.make_array(signature.args[index])(context, builder, arguments[index]).data
            return builder.bitcast(data, ir.VectorType(short, lanes).as_pointer())

        def repeated(values: Any, period: int) -> Any:
            order = ir.Constant(ir.VectorType(ir.IntType(32), size), [slot % period for slot in range(size)])
            return builder.shuffle_vector(values, values, order)

        def everywhere(number: Any) -> Any:
            return repeated(builder.insert_element(vector(None), builder.trunc(number, short), short(0)), 1)

        limit = builder.add(builder.load(address(1, size), align=2), everywhere(arguments[2]))
        total = cgutils.alloca_once_value(builder, vector(None))
        rows = builder.extract_value(context.make_array(keys)(context, builder, arguments[0]).shape, 0)
        with cgutils.for_range(builder, rows) as loop:
            row = repeated(builder.load(builder.gep(address(0, _LANES), [loop.index]), align=2), _LANES)
            weight = everywhere(builder.select(arguments[3], loop.index, loop.index.type(1)))
            added = builder.select(builder.icmp_signed("<", row, limit), weight, vector(None))
            builder.store(builder.add(builder.load(total), added), total)
        builder.store(builder.load(total), address(4, size), align=2)

    return types.void(keys, limits, types.int64, types.boolean, tallies), build
