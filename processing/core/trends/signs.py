"""The Mann-Kendall statistic of many series."""

from typing import NamedTuple

import numpy as np


class Signs(NamedTuple):
    """Numbers of pairs, and the variance that S would have for independent values."""

    pairs: np.ndarray
    falling: np.ndarray
    tied: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, n: np.ndarray, falling: np.ndarray, tied: np.ndarray, tied_triples: np.ndarray) -> "Signs":
        """For all the pairs of n values."""
        pairs = n * (n - 1) >> 1
        # Kendall's term for m equal values, m (m - 1) (2 m + 5), is 18 for each of their pairs and 12 for each triple.
        return cls(pairs, falling, tied, (pairs * (4.0 * n + 10) - 18 * tied - 12 * tied_triples) / 18)

    @property
    def s(self) -> np.ndarray:
        """How many more pairs rise than fall."""
        return self.pairs - 2 * self.falling - self.tied

    def without_zeros(self, ranks: np.ndarray) -> np.ndarray:
        """Puts -1 for the ranks whose slope is 0. They need no search, which so many ties would make slow."""
        return np.where((ranks >= self.falling) & (ranks < self.falling + self.tied), -1, ranks)
