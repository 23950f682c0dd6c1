"""A spline through stations on each date, as a cube that is computed when it is read."""

import numpy as np
import pandas as pd

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.projection import on_sphere, transform
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..runtime.job import Job
from ..runtime.kernels import slabs
from .scores import left_out_scores, score_table, steps_by_stations
from .spline import basis, fit_splines, linear_terms
from .stations import Stations


class SplineCube(DerivedCube):
    def __init__(self, elevation: Cube, timeline: Timeline, quantity: Quantity, stations: Stations) -> None:
        super().__init__(elevation)
        self.timeline, self.quantity = timeline, quantity
        # The basis costs far more than applying it, so a block should take every step.
        self.chunk, self.weight = (len(timeline), 1, 1), 1
        x, y = transform(stations.crs, self.grid.crs, stations.x, stations.y)
        self.centre = (
            on_sphere(self.grid.crs, x, y).mean(axis=0) if self.grid.is_geographic else np.array([x.mean(), y.mean()])
        )
        self.span = 1.0
        self.span = float(np.abs(self._flatten(x, y)).max()) or 1.0
        self.knots = self._flatten(x, y)
        self.coefficients = np.zeros((len(timeline), len(x) + 4))

    def _flatten(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Points on a plane about the stations, which span about 1. Degrees are projected stereographically."""
        if not self.grid.is_geographic:
            return (np.stack([x, y], axis=-1) - self.centre) / self.span
        up, *across = np.linalg.svd(self.centre[None])[2]
        points = on_sphere(self.grid.crs, x, y)
        height = np.linalg.norm(points, axis=-1) + points @ up * np.sign(up @ self.centre)
        return points @ np.transpose(across) / height[:, None] / self.span

    def fit(self, values: np.ndarray, heights: np.ndarray, job: Job) -> pd.DataFrame:
        linear, scores = linear_terms(self.knots, heights), np.empty((len(values), 5))
        for steps in steps_by_stations(np.isfinite(values)):
            job.check_cancelled()
            present = np.isfinite(values[steps[0]])
            found = fit_splines(self.knots[present], linear[present], values[np.ix_(steps, present)].T)
            self.coefficients[np.ix_(steps, np.append(present, [True] * 4))] = np.vstack([found.bends, found.plane]).T
            scores[steps] = left_out_scores(found.left_out_errors, found.plane[3], found.degrees_of_freedom)
        return score_table(self.timeline, values, scores)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        heights = self.source.read(window, np.arange(1), tally).ravel()
        points = self._flatten(*self.grid.centres(window))
        values, coefficients = np.empty((len(bands), window.cells), np.float32), self.coefficients[bands]
        for cells in slabs(len(self.knots), window.cells):
            terms = np.hstack([basis(points[cells], self.knots), linear_terms(points[cells], heights[cells])])
            values[:, cells] = coefficients @ terms.T
        np.maximum(values, self.quantity.lowest, out=values)
        return values.reshape(-1, *window.shape)
