"""Puts a cube on another grid, by the rule that suits its quantity."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Grid, Window
from ..cube.projection import to_cells
from ..cube.tally import Tally
from ..errors import InputError
from ..runtime.cancellation import checkpoint
from ..runtime.kernels import kernel
from .coverage import Outlines, Weights, coverage

# The most cells, and the most values, of the source to hold at once.
_CELLS, _VALUES = 2**20, 2**22
# Weights cost more to work out than to apply, so a block takes at least this many steps.
_STEPS_IN_A_BLOCK = 16


def regrid(cube: Cube, grid: Grid, resampling: str = "auto") -> Cube:
    if cube.grid.matches(grid):
        return cube
    if bool(cube.grid.crs) != bool(grid.crs):
        raise InputError(f"{cube.name} cannot be put on the other grid: one of them has no coordinate system.")
    place = cube.grid.locate(grid)
    wraps = cube.grid.is_geographic and place and not 0 <= place.column <= cube.grid.width - place.width
    return Cropped(cube, place) if place and not wraps else _Regridded(cube, grid, resampling)


class Cropped(DerivedCube):
    """A window of a cube, which may reach past its edges."""

    def __init__(self, source: Cube, window: Window) -> None:
        super().__init__(source)
        self.window, self.grid = window, source.grid.cut(window)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        wanted = window._replace(row=window.row + self.window.row, column=window.column + self.window.column)
        return self.source.read_padded(wanted, bands, tally)


class Plan(NamedTuple):
    """The window of the source that a window of the target needs, and the weights within it."""

    window: Window
    weights: Weights
    sizes: np.ndarray
    """For area weights, each target cell's whole area in source cells."""


class _Regridded(DerivedCube):
    def __init__(self, source: Cube, grid: Grid, resampling: str) -> None:
        super().__init__(source)
        self.grid, self.density = grid, density(source.grid, grid)
        by_kind = {"class": "mode", "count": "sum", "continuous": "average" if self.density > 1.1 else "bilinear"}
        self.method = by_kind[source.quantity.kind] if resampling == "auto" else resampling
        if resampling == "auto" and source.quantity.kind == "continuous" and source.quantity.may_be_classes:
            raise InputError(
                f"{source.name} holds a few whole numbers, which may be class codes, counts or measurements. Put it on "
                "the grid with Build cube, and set RESAMPLING to mode for classes, sum for counts, or average."
            )
        depth, rows, columns = source.chunk
        sides = (max(int(side / self.density**0.5), 1) for side in (rows, columns))
        self.chunk, self.weight = (max(depth, _STEPS_IN_A_BLOCK), *sides), 2  # type: ignore[assignment]

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        cells = max(int(_CELLS / max(self.density, 2)), 1)
        width = min(window.width, max(cells // window.height, int(cells**0.5)))
        for part in window.split(cells // width, width):
            if not (plan := make_plan(self.source.grid, self.grid, part, self.method)):
                continue
            depth = max(_VALUES // plan.window.cells, self.source.chunk[0])
            for start in range(0, len(bands), depth):
                checkpoint()
                source = self.source.read(plan.window, bands[start : start + depth], tally)
                source = np.ascontiguousarray(source).reshape(len(source), -1)
                if self.method == "mode":
                    result = _modes(source, *plan.weights)
                else:
                    result = _combine(source, *plan.weights, self.method == "sum", self.method == "bilinear")
                values[start : start + depth][part.within(window).of_bands] = result.reshape(-1, *part.shape)
        return values


def density(source: Grid, target: Grid) -> float:
    """How many of the source's cells fill one of the target's, where that is typical."""
    x, y = np.meshgrid(*(axis[np.linspace(0, len(axis) - 1, 9).astype(int)] for axis in (target.x, target.y)))
    columns, rows = to_cells(source, target.crs, *target.edge_middles(x, y))
    areas = np.abs((columns[1] - columns[0]) * (rows[3] - rows[2]) - (columns[3] - columns[2]) * (rows[1] - rows[0]))
    return float(np.median(areas[areas > 0])) if (areas > 0).any() else 1.0


@lru_cache(maxsize=3)
def make_plan(source: Grid, target: Grid, window: Window, method: str) -> Plan | None:
    """None where the window misses the source."""
    if method in ("bilinear", "nearest"):
        starts, rows, columns, weights, sizes = _point_weights(source, target, window, method)
    else:
        starts, rows, columns, weights, sizes = _area_weights(source, target, window)
    if not len(rows):
        return None
    needed = Window.spanning(rows, columns)
    cells = (rows - needed.row) * needed.width + (columns - needed.column)
    return Plan(needed, Weights(starts, cells.astype(np.uint32), weights.astype(np.float32)), sizes)


def _point_weights(source: Grid, target: Grid, window: Window, method: str) -> tuple[np.ndarray, ...]:
    """The cell under each target cell's centre and, to interpolate, its three neighbours on that side."""
    x, y = to_cells(source, target.crs, *target.centres(window))
    inside = (x >= 0) & (x < source.width) & (y >= 0) & (y < source.height)
    count = 2 if method == "bilinear" else 1
    sides = []
    for position, size, wraps in (
        (y[inside], source.height, False),
        (x[inside], source.width, source.circles_the_globe),
    ):
        cell = position.astype(np.int64)
        offset = position - cell - 0.5
        neighbour = cell + np.where(offset < 0, -1, 1)
        neighbour = neighbour % size if wraps else np.clip(neighbour, 0, size - 1)
        sides.append((np.stack([cell, neighbour][:count], 1), np.stack([1 - abs(offset), abs(offset)][:count], 1)))
    (rows_of, row_weights), (columns_of, column_weights) = sides
    weights = row_weights[:, :, None] * column_weights[:, None, :]
    starts = np.append(0, np.cumsum(inside)) * count**2
    return (
        starts,
        rows_of.repeat(count, axis=1).ravel(),
        np.tile(columns_of, count).ravel(),
        weights.ravel(),
        np.empty(0),
    )


def _area_weights(source: Grid, target: Grid, window: Window) -> tuple[np.ndarray, ...]:
    """The share of each source cell that each target cell's outline covers."""
    x = target.west + (window.column + np.arange(window.width + 1)) * target.cell_width
    y = target.north - (window.row + np.arange(window.height + 1)) * target.cell_height
    x, y = (
        np.stack([corner[:-1, :-1], corner[:-1, 1:], corner[1:, 1:], corner[1:, :-1]], axis=-1).reshape(-1, 4)
        for corner in to_cells(source, target.crs, *np.meshgrid(x, y))
    )
    margin = 0
    if source.is_geographic:
        # A cell across the seam of the longitudes is kept in one piece.
        turn = 360 / source.cell_width
        x = x - turn * np.round((x - x[:, :1]) / turn)
        margin = source.width * source.circles_the_globe
    area = Window(0, -margin, source.height, source.width + 2 * margin)
    if np.isnan(x).all():
        return (np.empty(0),) * 5
    top, left = int(np.floor(np.nanmin(y))), int(np.floor(np.nanmin(x)))
    reach = area.overlap(Window(top, left, int(np.nanmax(y)) - top + 1, int(np.nanmax(x)) - left + 1))
    if not reach:
        return (np.empty(0),) * 5
    each = np.arange(window.cells + 1)
    found = coverage(Outlines(x.ravel(), y.ravel(), each * 4, np.zeros(window.cells, bool), each), each[:-1], reach)
    rows, columns = np.divmod(found.cells.astype(np.int64), reach.width)
    sizes = np.abs((x[:, 2] - x[:, 0]) * (y[:, 3] - y[:, 1]) - (x[:, 3] - x[:, 1]) * (y[:, 2] - y[:, 0])) / 2
    return found.starts, rows + reach.row, (columns + reach.column) % source.width, found.weights, sizes


@kernel
def _combine(
    values: np.ndarray, starts: np.ndarray, cells: np.ndarray, weights: np.ndarray, is_sum: bool, needs_first: bool
) -> np.ndarray:
    """Weighted means or sums of the valid values. Interpolation leaves a gap wherever the nearest cell has one."""
    results = np.empty((len(values), len(starts) - 1), np.float32)
    for band in range(len(values)):
        source = values[band]
        for target in range(len(starts) - 1):
            total = weight = 0.0
            for entry in range(np.uint64(starts[target]), np.uint64(starts[target + 1])):
                value = source[cells[entry]]
                valid = value == value
                total += (value if valid else np.float32(0)) * np.float64(weights[entry])
                weight += weights[entry] * valid
            if weight == 0 or (needs_first and np.isnan(source[cells[starts[target]]])):
                total = np.nan
            results[band, target] = total if is_sum else total / weight
    return results


@kernel
def _modes(values: np.ndarray, starts: np.ndarray, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The class that covers most of each target cell; of equals, the lowest."""
    results = np.full((len(values), len(starts) - 1), np.nan, np.float32)
    classes, shares = np.empty(np.diff(starts).max(), np.float32), np.empty(np.diff(starts).max())
    for band in range(len(values)):
        for target in range(len(starts) - 1):
            count = best = 0
            for entry in range(starts[target], starts[target + 1]):
                value, place = values[band, cells[entry]], 0
                if value == value:
                    while place < count and classes[place] != value:
                        place += 1
                    if place == count:
                        classes[place], shares[place], count = value, 0.0, count + 1
                    shares[place] += weights[entry]
            for place in range(1, count):
                lead = shares[place] - shares[best]
                best = place if lead > 1e-6 or (lead > -1e-6 and classes[place] < classes[best]) else best
            if count:
                results[band, target] = classes[best]
    return results
