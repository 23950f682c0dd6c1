"""Quantiles of many series with gaps."""

from collections.abc import Sequence

import numpy as np


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """numpy's nanquantile down the columns, without its loop over them."""
    return at_ranks(values, np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0) * np.array(shares)[:, None])


def at_ranks(values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Each column's values at its `ranks`, which count from 0 and may lie between two. Gaps rank last."""
    ordered = values.T.copy()
    ordered.sort()
    return in_sorted(ordered, ranks, np.arange(len(ordered)) * len(values))


def in_sorted(ordered: np.ndarray, ranks: np.ndarray, starts: np.ndarray | int = 0) -> np.ndarray:
    """Likewise for values that are in order already. `starts` are the places where their series begin."""
    below, above = (ordered.take(starts + step(ranks).astype(int)) for step in (np.floor, np.ceil))
    return below + (above - below) * (ranks - np.floor(ranks))
