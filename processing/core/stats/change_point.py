"""Pettitt's (1979) test for one abrupt change in level."""

import numpy as np
import pandas as pd


def pettitt(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For steps by series with gaps: the last step before the change, Pettitt's U, and its approximate p."""
    counts = np.isfinite(values).sum(axis=0)
    sums = np.abs(np.nancumsum(2 * pd.DataFrame(values).rank().to_numpy() - counts - 1, axis=0))
    u = sums.max(axis=0)
    return sums.argmax(axis=0), u, np.minimum(2 * np.exp(-6 * u**2 / np.maximum(counts**3.0 + counts**2.0, 1)), 1)
