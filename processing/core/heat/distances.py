"""How far apart a grid's cells are on the ground."""

from typing import NamedTuple

import numpy as np

from ..cube.grid import WGS84, Grid, Window
from ..cube.numbers import degrees_text
from ..cube.projection import on_sphere, transform

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


class Spacing(NamedTuple):
    """The grid around one place, in kilometres."""

    across: float
    """From one column to the next."""
    down: float
    """From one row to the next, at right angles to the rows."""
    shear: float
    """How many columns each row is shifted against the one above. It is large on MODIS's sinusoidal grid."""

    def around(self, window: Window, km: float) -> Window:
        """The window with every cell within this distance of it."""
        rows = int(np.ceil(km / self.down))
        columns = int(np.ceil(km * np.hypot(1 / self.across, self.shear / self.down)))
        return Window(window.row - rows, window.column - columns, window.height + 2 * rows, window.width + 2 * columns)

    def cells_in(self, km: float) -> list[int]:
        """How many rows and columns that is."""
        return [round(km / self.down), round(km / self.across)]

    def distances_to(self, mask: np.ndarray) -> np.ndarray:
        """Kilometres from each cell's centre to the nearest marked cell's. The rows are first slid into line."""
        from scipy.ndimage import distance_transform_edt

        height, width = mask.shape
        shifts = np.rint(np.arange(height) * self.shear).astype(np.int32)
        shifts -= shifts.min()
        places = np.arange(height)[:, None], shifts[:, None] + np.arange(width, dtype=np.int32)
        unmarked = np.ones((height, width + shifts.max()), bool)
        unmarked[places] = ~mask
        return distance_transform_edt(unmarked, (self.down, self.across)).astype(np.float32)[places]


def spacings(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> list[Spacing]:
    """At these cells. Where the projection cannot show one, the grid's own size is taken to be in metres."""
    west, east, south, north = on_sphere(grid.crs, *grid.edge_middles(*_coordinates(grid, rows, columns)))
    along, downward = (east - west) / 1000, (south - north) / 1000
    across = np.linalg.norm(along, axis=-1)
    shear = (along * downward).sum(axis=-1) / across**2
    down = np.linalg.norm(downward - shear[:, None] * along, axis=-1)
    nominal = Spacing(grid.cell_width / 1000, grid.cell_height / 1000, 0.0)
    return [Spacing(*row) if row[1] > 0 else nominal for row in np.stack([across, down, shear], axis=1).tolist()]


def central_spacing(grid: Grid) -> Spacing:
    return spacings(grid, np.array([(grid.height - 1) / 2]), np.array([(grid.width - 1) / 2]))[0]


def degrees_at(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes from -180 to 180, and latitudes."""
    longitudes, latitudes = transform(grid.crs, WGS84, *_coordinates(grid, rows, columns))
    return (longitudes + 180) % 360 - 180, latitudes


def position_text(longitude: float, latitude: float, grid: Grid) -> str:
    """With no more decimals than it takes to find the cell."""
    decimals = int(np.clip(np.ceil(-np.log10(central_spacing(grid).down / 111)), 1, 3))
    return degrees_text(longitude, latitude, decimals)


def directions(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> list[str]:
    """Such as "north-west" or "middle", within the map."""
    east, north = (columns + 0.5) / grid.width - 0.5, 0.5 - (rows + 0.5) / grid.height
    points = np.rint(np.arctan2(east, north) / (np.pi / 4)).astype(int)
    return np.where(np.hypot(east, north) < 0.12, "middle", np.array(_COMPASS)[points]).tolist()


def _coordinates(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return grid.west + (columns + 0.5) * grid.cell_width, grid.north - (rows + 0.5) * grid.cell_height
