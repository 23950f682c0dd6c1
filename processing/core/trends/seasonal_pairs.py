"""The pairs of Hirsch's seasonal test, which compares each time of year only with itself."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..runtime.kernels import lean_kernel
from .signs import Signs
from .slope_search import select_in_rows

_MOST_SLOPES = 2**17


class SeasonalPairs:
    def __init__(self, series: np.ndarray, years: np.ndarray, slots: np.ndarray) -> None:
        by_slot = np.argsort(slots, kind="stable")
        self.series, self.years = series.take(by_slot, axis=1), years[by_slot].astype(float)
        self.slot_ends = np.cumsum(np.bincount(slots))[slots[by_slot]]

    @cached_property
    def signs(self) -> Signs:
        pairs, falling, tied, variance = np.concatenate([counts for _, _, counts in self._batches()]).T
        return Signs(pairs, falling, tied, variance / 3)

    def ranked(self, ranks: np.ndarray) -> np.ndarray:
        """The slopes of these ranks, counted from 0. Each row has a rank for every series."""
        found = [select_in_rows(slopes, counts[:, 0], ranks[:, cells]) for cells, slopes, counts in self._batches()]
        return np.concatenate(found, axis=1)

    def _batches(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        most_pairs = int((self.slot_ends - np.arange(len(self.years))).sum())
        size = max(_MOST_SLOPES // most_pairs, 1)
        for start in range(0, max(len(self.series), 1), size):
            series = self.series[start : start + size]
            slopes, counts = np.empty((len(series), most_pairs)), np.empty((len(series), 4), np.int64)
            _compare_within_slots(series, self.years, self.slot_ends, slopes, counts)
            yield slice(start, start + size), slopes, counts


@lean_kernel
def _compare_within_slots(
    series: np.ndarray, years: np.ndarray, slot_ends: np.ndarray, slopes: np.ndarray, counts: np.ndarray
) -> None:
    """Fills the start of each row of `slopes`. `counts` get the fields of `Signs`, with three times the variance."""
    for cell in range(len(series)):
        y, pairs, falling, tied, variance = series[cell], 0, 0, 0, 0
        for one in range(len(y)):
            if y[one] != y[one]:
                continue
            others = equals = 0
            for other in range(np.uint64(one + 1), np.uint64(slot_ends[one])):
                rise, run = y[other] - y[one], years[other] - years[one]
                others += rise == rise
                equals += rise == 0
                if run:
                    slopes[cell, np.uint64(pairs)] = rise / run
                    pairs += rise == rise
                    falling += rise < 0
                    tied += rise == 0
            # Over m values, these add up to a sixth of Kendall's m (m - 1) (2 m + 5).
            variance += others * (others + 2) - equals * (equals + 2)
        counts[cell, 0], counts[cell, 1], counts[cell, 2], counts[cell, 3] = pairs, falling, tied, variance
