"""Dynamic time warping, for many series at once."""

import numpy as np

from ..runtime.kernels import kernel, lean_kernel

_LONGEST_SHIFT = 30
# Each entry of one series' table waits for the last, so this many series go side by side.
_LANES = 64


def warped_distances(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """For steps by series: the least sum of absolute differences, divided by the number of pairs.

    Gaps are closed up. A value may move by a tenth of the length, and by at most _LONGEST_SHIFT steps.
    """
    kind = np.result_type(predicted, observed, np.float32)
    return _distances(np.ascontiguousarray(predicted, kind), np.ascontiguousarray(observed, kind))


@kernel
def _distances(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    result, shape = np.full(predicted.shape[1], np.nan), (len(predicted) + 1, _LANES)
    for start in range(0, len(result), _LANES):
        first, second = np.zeros(shape, predicted.dtype), np.zeros(shape, predicted.dtype)
        counts = np.zeros(_LANES, np.int64)
        for step in range(len(predicted)):
            for lane in range(min(_LANES, len(result) - start)):
                one, other, place = predicted[step, start + lane], observed[step, start + lane], counts[lane] + 1
                first[place, lane], second[place, lane] = one, other
                counts[lane] += abs(one - other) < np.inf
        reaches = np.minimum(np.maximum(counts // 10, 1), _LONGEST_SHIFT)
        longest, furthest = counts.max(), reaches.max()
        costs = np.where(np.arange(furthest + 1).reshape(-1, 1) > reaches, np.inf, 0).astype(predicted.dtype)
        before, now = np.full(shape, np.inf, predicted.dtype), np.full(shape, np.inf, predicted.dtype)
        before[0] = 0
        for row in range(1, longest + 1):
            _fill_row(now, before, first, second, costs, row, min(row + furthest, longest))
            for lane in range(_LANES):
                if counts[lane] == row:
                    result[start + lane] = now[row, lane] / row
            before, now = now, before
    return result


@lean_kernel
def _fill_row(
    now: np.ndarray, before: np.ndarray, first: np.ndarray, second: np.ndarray, costs: np.ndarray, row: int, last: int
) -> None:
    """`costs` are infinite at the shifts that a lane may not make."""
    low, values = max(row - len(costs) + 1, 1), first[row]
    now[low - 1] = np.inf
    for column in range(low, last + 1):
        diagonal, above, left, entries = before[column - 1], before[column], now[column - 1], now[column]
        others, cost = second[column], costs[abs(row - column)]
        for lane in range(len(values)):
            least = diagonal[lane] if diagonal[lane] < above[lane] else above[lane]
            least = left[lane] if left[lane] < least else least
            entries[lane] = least + (abs(values[lane] - others[lane]) + cost[lane])
