"""Estimates the network's backtest at any cell from its backtest on a sample, which saves most of its runs.

At each origin and lead, the network's error is regressed on the simple methods' errors and on the latest departures.
The fitted errors are then stretched to the size of the real ones, so the estimate never flatters the network.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..parallel.runner import distribute
from ..runtime.job import Job
from .blend import CLIMATOLOGY, DAMPED, TREND
from .features import LARGEST_ANOMALY
from .hindcast import NETWORK, Forecaster, Hindcast, History
from .normals import without_gaps

_CELLS_AT_ONCE = 64
# Each origin's sums also get the mean of all origins', counted as this many cells, for dates that cloud has hidden.
_POOLED_CELLS = 20
# The weight of the belief that the network does as damped persistence does. It counts only if nothing else is known.
_PRIOR = 1e-3


@dataclass(frozen=True, eq=False)
class StandIn:
    coefficients: np.ndarray
    """Regressors by targets by origins by leads."""
    cells: int
    """The size of the sample."""

    @classmethod
    def fit(cls, forecaster: Forecaster, sample: np.ndarray, origins: np.ndarray, leads: int, job: Job) -> "StandIn":
        """`sample` is variables by steps by cells."""
        starts, found = range(0, sample.shape[2], _CELLS_AT_ONCE), dict[int, np.ndarray]()
        distribute(job, partial(_products, forecaster, sample, origins, leads), starts, found.__setitem__)
        # In the sample's order, so that the rounding does not depend on the workers.
        sums = np.sum([found[start] for start in starts], axis=0, dtype=float)
        counts, products = sums[..., :1, :1], sums[..., 1:, 1:]
        products += _POOLED_CELLS * products.sum(1, keepdims=True) / np.maximum(counts.sum(1, keepdims=True), 1)
        products += _PRIOR * np.eye(products.shape[-1])
        products[..., 1, 0] += _PRIOR
        squares, right, left = products[..., :1, 0], products[..., 1:, 0], products[..., 1:, 1:]
        coefficients = np.linalg.solve(left, right[..., None])[..., 0]
        coefficients *= np.sqrt(squares / (coefficients * right).sum(axis=-1, keepdims=True))
        return cls(np.moveaxis(coefficients, -1, 0).astype(np.float32), sample.shape[2])

    def hindcast(self, history: History, leads: int) -> Hindcast:
        """The backtest's, in which only the network's errors have a meaning, and not its forecasts one by one."""
        past = history.simple_hindcast(leads)
        network, term = past.predictions[NETWORK], np.empty_like(past.observed)
        network[:] = past.observed
        for coefficients, regressor in zip(self.coefficients, _regressors(history, past), strict=True):
            network += np.multiply(regressor, coefficients[..., None], out=term)
        return past


def _regressors(history: History, past: Hindcast) -> Iterator[np.ndarray]:
    """Each broadcasts to targets by origins by leads by cells, until the next. Damped persistence is first."""
    errors = np.empty_like(past.observed)
    for method in (DAMPED, TREND, CLIMATOLOGY):
        yield np.subtract(past.predictions[method], past.observed, out=errors)
    yield past.spread
    if history.forecaster.has_future:
        yield history.future_response(past.observed.shape[2])
    for target in range(len(past.observed)):
        departures = history.departures(target, history.card.sequencing.window)
        yield from (departures[:, -1:], departures.mean(axis=1, keepdims=True))


def _products(forecaster: Forecaster, sample: np.ndarray, origins: np.ndarray, leads: int, start: int) -> np.ndarray:
    """Over some cells, the sums of the products of 1, the network's error and the regressors, two at a time."""
    variables = np.ascontiguousarray(sample[:, :, start : start + _CELLS_AT_ONCE])
    history = History.of(forecaster, variables, (1, variables.shape[2]), origins)
    past = history.hindcast(leads)
    errors = past.predictions[NETWORK] - past.observed
    # Quiet and noisy cells count alike, and one faulty value cannot decide the fit.
    scale = np.maximum(past.spread, np.abs(errors) / LARGEST_ANOMALY)
    columns = [np.isfinite(scale), errors / scale, *(regressor / scale for regressor in _regressors(history, past))]
    rows = without_gaps(np.stack(columns, axis=-2)).astype(float)
    return rows @ rows.swapaxes(-1, -2)
