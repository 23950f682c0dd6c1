"""Means of values with gaps."""

import numpy as np


def mean_of_known(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """numpy's nanmean, without its warning where no value is known."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis, dtype=float) / np.isfinite(values).sum(axis)
