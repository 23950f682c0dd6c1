"""How far from the stations a map may go."""

import numpy as np
from scipy.spatial import KDTree

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Grid, Window
from ..cube.projection import on_sphere, transform
from ..cube.tally import Tally
from .stations import Stations

# Among stations scattered at random, this leaves about one cell in a thousand out of reach.
_NEIGHBOUR, _QUANTILE = 4, 0.9


def station_points(stations: Stations, grid: Grid) -> np.ndarray:
    return _points(grid, *transform(stations.crs, grid.crs, stations.x, stations.y))


def _points(grid: Grid, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """In kilometres. A grid with no coordinate system is taken to be in metres."""
    return (on_sphere(grid.crs, x, y) if grid.crs else np.stack([x, y], axis=-1)) / 1000


def usual_reach(points: np.ndarray) -> float:
    """The distance within which nine stations in ten have four others."""
    places = np.unique(points, axis=0)
    distances = KDTree(places).query(places, [min(_NEIGHBOUR + 1, len(places))])[0]
    return float(np.quantile(distances, _QUANTILE))


class WithinReach(DerivedCube):
    """A map that is empty beyond `reach` kilometres from the nearest of `points`."""

    def __init__(self, source: Cube, points: np.ndarray, reach: float) -> None:
        super().__init__(source)
        self.tree, self.reach = KDTree(points), reach

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.read_with_points(window, tally)[0].reshape(1, *window.shape)

    def read_with_points(self, window: Window, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's value and its point, which is 0 where there is no value."""
        values = self.source.read(window, np.arange(1), tally).ravel()
        points, cells = np.zeros((window.cells, self.tree.m)), np.flatnonzero(np.isfinite(values))
        found = np.nan_to_num(_points(self.grid, *(axis[cells] for axis in self.grid.centres(window))), nan=1e9)
        is_near = np.isfinite(self.tree.query(found, distance_upper_bound=self.reach)[0])
        points[cells[is_near]], values[cells[~is_near]] = found[is_near], np.nan
        return values, points
