"""Means over the surroundings of every cell, on every date.

Cells are summed into square tiles, the tiles within a radius are added up, and each cell interpolates between the four
nearest tiles' results. So the cost does not grow with the radius. One tile stands for the whole map.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..align.coverage import Weights
from ..cube.grid import Grid, Window
from ..runtime.job import Job, writing
from ..runtime.kernels import kernel
from .distances import central_spacing

_USUAL_RADIUS_KM, _FEWEST_CELLS_IN_A_RADIUS, _TILES_IN_A_RADIUS = 30.0, 12, 3
# A map that is no more than this many radii across shows one city or district, whose cells share their weather.
_RADII_IN_A_SMALL_MAP = 4
_MOST_POLAR_STRETCH = 5
# A date on which less of the surroundings is in view has no reference.
_LEAST_IN_VIEW = 0.1
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    grid: Grid
    radius_km: float
    """Infinite for the whole map."""
    side: int
    """Of a tile, in cells."""
    reach_down: float
    """The radius, in rows of tiles."""
    reach_across: np.ndarray
    """The radius in columns of tiles, for each row of tiles."""

    @classmethod
    def whole(cls, grid: Grid) -> "Neighbourhoods":
        return cls(grid, np.inf, max(grid.whole.shape), 0.5, np.array([0.5]))

    @classmethod
    def of(cls, grid: Grid, radius_km: float | None) -> "Neighbourhoods":
        if not grid.crs:
            return cls.whole(grid)
        across, down, _ = central_spacing(grid)
        height, width = grid.height * down, grid.width * across
        if radius_km is None:
            radius_km = float(f"{max(_USUAL_RADIUS_KM, _FEWEST_CELLS_IN_A_RADIUS * max(across, down)):.2g}")
            if max(height, width) <= _RADII_IN_A_SMALL_MAP * radius_km:
                return cls.whole(grid)
        if radius_km >= np.hypot(height, width):
            return cls.whole(grid)
        side = max(int(radius_km / max(across, down) / _TILES_IN_A_RADIUS + 0.1), 1)
        widths = np.full(-(-grid.height // side), across)
        if grid.is_geographic:
            cosines = np.cos(np.radians(grid.north - (np.arange(len(widths)) + 0.5) * side * grid.cell_height))
            widths = down * grid.cell_width / grid.cell_height * np.maximum(cosines, 1 / _MOST_POLAR_STRETCH)
        return cls(grid, radius_km, side, radius_km / (side * down), radius_km / (side * widths))

    @property
    def shape(self) -> tuple[int, int]:
        return -(-self.grid.height // self.side), -(-self.grid.width // self.side)

    def tile_indices(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The tile of each cell of a window, as an index into an array of all tiles."""
        rows, columns = (np.arange(part.start, part.stop) // self.side for part in window.slices)
        return rows[:, None], columns[None]

    def by_tile(self, window: Window, weights: np.ndarray) -> tuple[Window, Weights]:
        """The tiles that a window touches, and the cells of each that have a weight."""
        rows, columns = self.tile_indices(window)
        tiles = Window.spanning(rows, columns)
        numbers, cells = ((rows - tiles.row) * tiles.width + columns - tiles.column).ravel(), np.flatnonzero(weights)
        cells = cells[np.argsort(numbers[cells], kind="stable")]
        starts = np.searchsorted(numbers[cells], np.arange(tiles.cells + 1))
        return tiles, Weights(starts, cells.astype(np.uint32), weights.ravel()[cells].astype(float))

    def corners(self, window: Window) -> tuple[Window, np.ndarray, np.ndarray]:
        """The tiles between which a window's cells lie, and each row's and column's place among them."""
        rows, columns = (
            np.clip((np.arange(part.start, part.stop) + 0.5) / self.side - 0.5, 0, count - 1)
            for part, count in zip(window.slices, self.shape, strict=True)
        )
        tiles = Window.spanning(rows, columns)
        return tiles, rows - tiles.row, columns - tiles.column


class TileSums:
    """For each tile and layer, a sum of weighted values and a sum of weights. They are on disk, to bound memory.

    The last layer must be one that every cell with a weight has.
    """

    def __init__(self, neighbourhoods: Neighbourhoods, layers: int, job: Job) -> None:
        self.neighbourhoods, self.layers = neighbourhoods, layers
        self.path: Path = job.scratch_folder() / "tiles"
        with writing(self.path), self.path.open("wb") as file:
            file.truncate(self._offset(neighbourhoods.shape[0], 0))

    def add(self, tiles: Window, sums: np.ndarray) -> None:
        """`sums` are tiles by the two kinds of sum by layers."""
        with writing(self.path), self.path.open("r+b") as file:
            for row, more in enumerate(sums.reshape(*tiles.shape, -1), tiles.row):
                total = more + self._row(row, tiles.column, tiles.width)
                file.seek(self._offset(row, tiles.column))
                file.write(total.data)

    def means_around(self, window: Window) -> np.ndarray:
        """Layers by the window's cells, with NaN where too little of the surroundings has a value."""
        tiles, rows, columns = self.neighbourhoods.corners(window)
        totals = np.zeros((*tiles.shape, 2 * self.layers))
        (row_count, column_count), reach = self.neighbourhoods.shape, self.neighbourhoods.reach_down
        across = self.neighbourhoods.reach_across[tiles.slices[0]]
        first = max(tiles.column - int(across.max()), 0)
        count = min(tiles.column + tiles.width + int(across.max()), column_count) - first
        for row in range(max(tiles.row - int(reach), 0), min(tiles.row + tiles.height + int(reach), row_count)):
            remaining = 1 - ((tiles.row + np.arange(tiles.height) - row) / reach) ** 2
            half_widths = np.where(remaining < 0, -1, across * np.sqrt(np.abs(remaining))).astype(np.int64)
            _add_chords(self._row(row, first, count), tiles.column - first, half_widths, totals)
        by_layer = np.ascontiguousarray(totals.transpose(2, 0, 1), np.float32).reshape(2, self.layers, *tiles.shape)
        return _interpolate(by_layer[0], by_layer[1], rows, columns).reshape(self.layers, -1)

    def _offset(self, row: int, column: int) -> int:
        return (row * self.neighbourhoods.shape[1] + column) * self.layers * 16

    def _row(self, row: int, column: int, count: int) -> np.ndarray:
        sums = np.fromfile(self.path, float, count * 2 * self.layers, offset=self._offset(row, column))
        return sums.reshape(count, -1)


@kernel
def _add_chords(sums: np.ndarray, first: int, half_widths: np.ndarray, totals: np.ndarray) -> None:
    """Adds one row of tiles to the circles that it crosses."""
    running = np.zeros((len(sums) + 1, sums.shape[1]))
    for column in range(len(sums)):
        before, after, more = running[column], running[column + 1], sums[column]
        for index in range(len(more)):
            after[index] = before[index] + more[index]
    for row in np.flatnonzero(half_widths >= 0):
        for column in range(totals.shape[1]):
            left = running[max(first + column - half_widths[row], 0)]
            right, total = running[min(first + column + half_widths[row] + 1, len(sums))], totals[row, column]
            for index in range(len(total)):
                total[index] += right[index] - left[index]


@kernel
def _interpolate(sums: np.ndarray, weights: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The sums and the weights are interpolated apart, so that a circle counts by how much of it is in view."""
    layers, height, width = sums.shape
    means, needed = (
        np.empty((layers, len(rows), len(columns)), np.float32),
        np.empty((len(rows), len(columns)), np.float32),
    )
    wide_sums, wide_weights = np.empty((height, len(columns)), np.float32), np.empty((height, len(columns)), np.float32)
    lefts = columns.astype(np.uint64)
    rights, shares = np.minimum(lefts + np.uint64(1), np.uint64(width - 1)), (columns % 1).astype(np.float32)
    for layer in range(layers - 1, -1, -1):
        for row in range(height):
            for source, wide in ((sums[layer, row], wide_sums[row]), (weights[layer, row], wide_weights[row])):
                for column in range(len(columns)):
                    left = source[lefts[column]]
                    wide[column] = left + shares[column] * (source[rights[column]] - left)
        for row in range(len(rows)):
            top, share = int(rows[row]), np.float32(rows[row] % 1)
            bottom, mean, least = min(top + 1, height - 1), means[layer, row], needed[row]
            upper, lower, upper_weights, lower_weights = (
                wide_sums[top],
                wide_sums[bottom],
                wide_weights[top],
                wide_weights[bottom],
            )
            if layer == layers - 1:
                least[:] = _LEAST_IN_VIEW * (upper_weights + share * (lower_weights - upper_weights)) + _ROUNDING
            for column in range(len(columns)):
                weight = upper_weights[column] + share * (lower_weights[column] - upper_weights[column])
                total = upper[column] + share * (lower[column] - upper[column])
                mean[column] = total / (weight if weight >= least[column] else np.float32(np.nan))
    return means
