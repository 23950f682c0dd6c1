"""Kriging through stations on each date, as a cube that is computed when it is read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from ..cube.cube import DerivedCube
from ..cube.grid import Window
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..runtime.job import Job
from ..runtime.kernels import slabs
from .covariates import Term
from .kriging import KrigingSystem, Sites, fit_covariance
from .reach import WithinReach
from .scores import left_out_scores, score_table, steps_by_stations

# The covariance has few parameters, so a sample of the observations settles them.
_SAMPLE_DATES, _SAMPLE_STATIONS = 16, 200
_LEAST_RELIEF_METRES = 100.0
# Single precision is twice as quick. It is used where its rounding stays below this share of the observations' size.
_TOLERANCE = 1e-5


class KrigedCube(DerivedCube):
    """Its first term is the elevation."""

    def __init__(
        self, elevation: WithinReach, timeline: Timeline, quantity: Quantity, points: np.ndarray, terms: Sequence[Term]
    ) -> None:
        super().__init__(elevation)
        self.elevation, self.timeline, self.quantity, self.terms = elevation, timeline, quantity, terms
        self.varies = any(len(term.at_stations) > 1 for term in terms)
        # The distances cost far more than applying them, so a block should take every step.
        cubes = [term.cube for term in terms if term.mean]
        rows, columns = (max((cube.chunk[axis] for cube in cubes), default=1) for axis in (1, 2))
        self.chunk, self.weight = (len(timeline), rows, columns), 1 + sum(2 * cube.weight for cube in cubes)
        self.span = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
        self.points = points / self.span

    def fit(self, values: np.ndarray, heights: np.ndarray, job: Job) -> pd.DataFrame:
        self.heights, self.present = heights, np.isfinite(values)
        self.level, self.relief = heights.mean(), max(heights.std(), _LEAST_RELIEF_METRES)
        self.covariance = covariance = fit_covariance([self._sample(step, values) for step in _spread(len(values))])
        self.weights, self.variances = np.zeros(values.shape), np.zeros(len(values))
        self.coefficients, scores = np.zeros((len(values), 1 + len(self.terms))), np.empty((len(values), 5))
        self.means = np.nanmean(values, axis=1)
        for steps in self.alike(self.bands):
            job.check_cancelled()
            present = self.present[steps[0]]
            system = KrigingSystem(covariance, self.stations(steps[0]).take(present))
            precision = system.inverse.diagonal()
            departures = values[np.ix_(steps, present)] - self.means[steps, None]
            self.weights[np.ix_(steps, present)] = weights = departures @ system.inverse
            self.coefficients[steps] = weights @ np.nan_to_num(system.stations.terms) * covariance.variances
            self.means[steps] += covariance.constant * weights.sum(axis=1)
            # The variance of Student's t, because it is estimated from these stations.
            self.variances[steps] = (departures * weights).sum(axis=1) / (present.sum() - 3)
            freedom = np.full(len(steps), present.sum() - covariance.noise(system.stations.terms) @ precision)
            lapse_rates = 1000 * self.coefficients[steps, 0] / self.relief
            scores[steps] = left_out_scores((-weights / precision).T, lapse_rates, freedom)
        rounding = np.finfo(np.float32).eps * np.linalg.norm(self.weights, axis=1).max()
        self.precision = np.float32 if rounding <= _TOLERANCE * np.nanmax(abs(values)) else np.float64
        return score_table(self.timeline, values, scores)

    def _sample(self, step: int, values: np.ndarray) -> tuple[Sites, np.ndarray]:
        chosen = np.random.default_rng(step).permutation(np.flatnonzero(self.present[step]))[:_SAMPLE_STATIONS]
        return self.stations(step).take(chosen), values[step, chosen]

    def stations(self, step: int) -> Sites:
        terms = [(self.heights[None] - self.level) / self.relief, *(term.at_stations for term in self.terms)]
        return Sites(self.points, on_date(terms, step))

    def alike(self, bands: np.ndarray) -> Sequence[np.ndarray]:
        """Groups the positions among `bands` that have the same stations and terms, and so the same system."""
        return list(np.arange(len(bands))[:, None]) if self.varies else steps_by_stations(self.present[bands])

    def cells(self, window: Window, bands: np.ndarray, tally: Tally) -> tuple[np.ndarray, list[np.ndarray]]:
        """The cells' points, and each term as dates (or one for all of them) by cells.

        The first term, the elevation, is NaN in the cells that stay empty.
        """
        heights, points = self.elevation.read_with_points(window, tally)
        terms = [term.read(window, bands, tally) for term in self.terms]
        for term, values in zip(self.terms, terms, strict=True):
            if term.marks_land:
                heights[np.isnan(values[0])] = np.nan
        return points / self.span, [((heights[None] - self.level) / self.relief).astype(np.float32), *terms]

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        points, (heights, *terms) = self.cells(window, bands, tally)
        count, coefficients = len(self.points), self.coefficients[bands]
        # One product gives the stations' part, the mean and the elevation's part. It is NaN where the elevation is.
        weights = np.column_stack([self.weights[bands], self.means[bands], coefficients[:, 0]]).astype(self.precision)
        found = np.empty((len(bands), window.cells), np.float32)
        for cells in slabs(count, window.cells):
            if np.isnan(heights[0, cells]).all():
                found[:, cells] = np.nan
                continue
            basis = np.ones((count + 2, len(points[cells])), self.precision)
            basis[:count] = self.covariance.spatial(cdist(self.points, points[cells]).astype(self.precision))
            basis[-1] = heights[0, cells]
            np.matmul(weights, basis, out=found[:, cells])
        for term, of_term in zip(terms, coefficients[:, 1:].T.astype(np.float32), strict=True):
            found += of_term[:, None] * np.where(np.isnan(term), np.float32(0), term)
        if np.isfinite(self.quantity.lowest):
            np.maximum(found, self.quantity.lowest, out=found)
        return found.reshape(-1, *window.shape)


def on_date(terms: Sequence[np.ndarray], step: int) -> np.ndarray:
    return np.column_stack([term[step if len(term) > 1 else 0] for term in terms])


def _spread(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, _SAMPLE_DATES).round().astype(int))
