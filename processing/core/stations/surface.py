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
from .spline import basis, fit_splines, linear_terms
from .stations import Stations


class SplineCube(DerivedCube):
    def __init__(
        self, elevation: Cube, timeline: Timeline, quantity: Quantity, stations: Stations, usable: np.ndarray
    ) -> None:
        super().__init__(elevation)
        self.timeline, self.quantity = timeline, quantity
        # The basis costs far more than applying it, so a block should take every step.
        self.chunk, self.weight = (len(timeline), 1, 1), 1
        x, y = transform(stations.crs, self.grid.crs, stations.x[usable], stations.y[usable])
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
        """Steps with the same stations share one decomposition."""
        linear, scores = linear_terms(self.knots, heights), np.empty((len(values), 5))
        patterns, pattern_of = np.unique(np.isfinite(values), axis=0, return_inverse=True)
        for index, present in enumerate(patterns):
            job.check_cancelled()
            steps = np.flatnonzero(pattern_of.ravel() == index)
            found = fit_splines(self.knots[present], linear[present], values[np.ix_(steps, present)].T)
            self.coefficients[np.ix_(steps, np.append(present, [True] * 4))] = np.vstack([found.bends, found.plane]).T
            errors = np.ma.masked_invalid(found.left_out_errors)
            summary = np.sqrt((errors**2).mean(axis=0)), abs(errors).mean(axis=0), errors.mean(axis=0)
            scores[steps] = np.transpose([*summary, found.plane[3], found.degrees_of_freedom])
        table = pd.DataFrame(scores, columns=["rmse", "mae", "bias", "change_per_km", "degrees_of_freedom"])
        return pd.DataFrame({"date": self.timeline.starts, "stations": np.isfinite(values).sum(axis=1)}).join(table)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        heights = self.source.read(window, np.arange(1), tally).ravel()
        rows, columns = window.slices
        points = self._flatten(*(axis.ravel() for axis in np.meshgrid(self.grid.x[columns], self.grid.y[rows])))
        values, coefficients = np.empty((len(bands), window.cells), np.float32), self.coefficients[bands]
        for cells in slabs(len(self.knots), window.cells):
            terms = np.hstack([basis(points[cells], self.knots), linear_terms(points[cells], heights[cells])])
            values[:, cells] = coefficients @ terms.T
        np.maximum(values, self.quantity.lowest, out=values)
        return values.reshape(-1, *window.shape)
