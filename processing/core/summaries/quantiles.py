"""Quantiles of many series with gaps."""

from collections.abc import Sequence

import numpy as np


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """numpy's nanquantile down the columns, without its loop over them."""
    return at_ranks(values, np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0) * np.array(shares)[:, None])


def at_ranks(values: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Each column's values at its `ranks`, which count from 0 and may lie between two. Gaps rank last."""
    ordered, starts = values.T.copy(), np.arange(values.shape[1]) * len(values)
    ordered.sort()
    below, above = (ordered.take(starts + step(ranks).astype(int)) for step in (np.floor, np.ceil))
    return below + (above - below) * (ranks - np.floor(ranks))
