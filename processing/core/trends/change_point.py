"""Pettitt's (1979) test for one abrupt change in level."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def pettitt(values: np.ndarray, shared_errors: Sequence[np.ndarray] = ()) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For steps by series with gaps: the last step before the change, Pettitt's U, and its approximate p.

    `shared_errors` are standard errors by step, as of a join. They weaken p by the change that they could make.
    """
    counts = np.isfinite(values).sum(axis=0)
    sums = np.abs(np.nancumsum(2 * pd.DataFrame(values).rank().to_numpy() - counts - 1, axis=0))
    last_before, u = sums.argmax(axis=0), sums.max(axis=0)
    variance = np.maximum(counts**3.0 + counts**2.0, 1)
    if shared_errors:
        variance *= _inflation(values, last_before, shared_errors)
    return last_before, u, np.minimum(2 * np.exp(-6 * u**2 / variance), 1)


def _inflation(values: np.ndarray, last_before: np.ndarray, shared_errors: Sequence[np.ndarray]) -> np.ndarray:
    """Of the variance of the later mean less the earlier."""
    seen, is_early = np.isfinite(values), np.arange(len(values))[:, None] <= last_before
    early, late = (side / np.maximum(side.sum(axis=0), 1) for side in (seen & is_early, seen & ~is_early))
    weather = pd.DataFrame(values).var().to_numpy() * ((late - early) ** 2).sum(axis=0)
    shared = sum((errors @ (late - early)) ** 2 for errors in shared_errors)
    return 1 + shared / np.where(weather > 0, weather, np.inf)
