"""Quantiles of many series with gaps."""

from collections.abc import Sequence

import numpy as np


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """numpy's nanquantile down the columns, without its loop over them."""
    ordered = np.sort(values, axis=0)
    positions = np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0) * np.array(shares)[:, None]
    below, above = (np.take_along_axis(ordered, step(positions).astype(int), axis=0) for step in (np.floor, np.ceil))
    return below + (above - below) * (positions % 1)
