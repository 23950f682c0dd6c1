"""The exact fraction of each cell that each polygon covers."""

from typing import NamedTuple

import numpy as np

from ..cube.grid import Window
from ..runtime.kernels import kernel, lean_kernel

# Less than this is rounding, not an overlap.
_LEAST_COVERAGE = 1e-9


class Outlines(NamedTuple):
    """Polygons in fractional columns and rows. A ring need not repeat its first point."""

    x: np.ndarray
    y: np.ndarray
    ring_starts: np.ndarray
    is_hole: np.ndarray
    polygon_starts: np.ndarray
    """Polygon p has the rings from `polygon_starts[p]` up to the next polygon's."""


class Weights(NamedTuple):
    """A sparse matrix: target t takes entries `starts[t]` up to `starts[t + 1]`. Cells count along the rows."""

    starts: np.ndarray
    cells: np.ndarray
    weights: np.ndarray

    @property
    def targets(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def by_cell(self, window: Window) -> np.ndarray:
        """All the targets' weights in each cell, added up, as rows by columns."""
        return np.bincount(self.cells, self.weights, window.cells).reshape(window.shape)

    def heaviest(self, labels: np.ndarray, cells: int) -> np.ndarray:
        """For each cell, the label of the target that weighs most in it, or -1."""
        found, order = np.full(cells, -1), np.argsort(self.weights, kind="stable")
        found[self.cells[order]] = labels[self.targets[order]]
        return found


def coverage(outlines: Outlines, polygons: np.ndarray, window: Window) -> Weights:
    """How much of each cell of `window` each of `polygons` covers."""
    return Weights(*_coverage(*outlines, polygons, *window))


@kernel
def _coverage(
    x: np.ndarray,
    y: np.ndarray,
    ring_starts: np.ndarray,
    is_hole: np.ndarray,
    polygon_starts: np.ndarray,
    polygons: np.ndarray,
    top: int,
    left: int,
    height: int,
    width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each edge adds the signed area to its right, as font rasterisers do; summing along a row gives the coverage."""
    starts = np.zeros(len(polygons) + 1, np.int64)
    cells, fractions = np.empty(4 * len(polygons) + 1024, np.uint32), np.empty(4 * len(polygons) + 1024, np.float32)
    buffer, count = np.zeros(64), 0
    for target, polygon in enumerate(polygons):
        first, last = ring_starts[polygon_starts[polygon]], ring_starts[polygon_starts[polygon + 1]]
        row, rows = _span(y[first:last], top, height)
        column, columns = _span(x[first:last], left, width)
        if rows > 0 and columns > 0:
            if len(buffer) < rows * (columns + 1):
                buffer = np.zeros(2 * rows * (columns + 1))
            if len(cells) < count + rows * columns:
                cells = np.concatenate((cells, np.empty(count + rows * columns, np.uint32)))
                fractions = np.concatenate((fractions, np.empty(count + rows * columns, np.float32)))
            for ring in range(polygon_starts[polygon], polygon_starts[polygon + 1]):
                ring_points = slice(ring_starts[ring], ring_starts[ring + 1])
                _add_ring(buffer, rows, columns, x[ring_points], y[ring_points], column, row, is_hole[ring])
            for line in range(rows):
                covered = 0.0
                for place in range(columns + 1):
                    covered += buffer[line * (columns + 1) + place]
                    buffer[line * (columns + 1) + place] = 0
                    if covered > _LEAST_COVERAGE and place < columns:
                        cells[count] = (row + line - top) * width + column + place - left
                        fractions[count] = min(covered, 1.0)
                        count += 1
        starts[target + 1] = count
    return starts, cells[:count].copy(), fractions[:count].copy()


@lean_kernel
def _span(values: np.ndarray, start: int, size: int) -> tuple[int, int]:
    """The first cell that the values reach within a window's side, and how many. None if any is NaN."""
    low, high = np.inf, -np.inf
    for value in values:
        if np.isnan(value):
            return start, 0
        low, high = min(low, value), max(high, value)
    if high <= start or low >= start + size:
        return start, 0
    first = int(np.floor(max(low, start)))
    return first, int(np.ceil(min(high, start + size))) - first


@lean_kernel
def _add_ring(
    buffer: np.ndarray, rows: int, columns: int, x: np.ndarray, y: np.ndarray, left: int, top: int, is_hole: bool
) -> None:
    area = 0.0
    for point in range(len(x)):
        area += (x[point - 1] + x[point] - 2 * x[0]) * (y[point] - y[point - 1])
    winding = -1.0 if (area > 0) != is_hole else 1.0
    for point in range(len(x)):
        x0, y0, x1, y1, sign = x[point - 1] - left, y[point - 1] - top, x[point] - left, y[point] - top, winding
        if y0 > y1:
            x0, y0, x1, y1, sign = x1, y1, x0, y0, -sign
        if y0 == y1 or y1 <= 0 or y0 >= rows or min(x0, x1) >= columns:
            continue
        slope = (x1 - x0) / (y1 - y0)
        for row in range(int(max(y0, 0)), int(np.ceil(min(y1, rows)))):
            enter, leave = max(y0, row), min(y1, row + 1)
            a, b = x0 + slope * (enter - y0), x0 + slope * (leave - y0)
            _add_piece(buffer[row * (columns + 1) :], columns, min(a, b), max(a, b), sign * (leave - enter))


@lean_kernel
def _add_piece(line: np.ndarray, columns: int, west: float, east: float, rise: float) -> None:
    """Adds the part of an edge within one row. What lies west of the window counts in full."""
    if east <= 0:
        line[0] += rise
    elif west < columns and east - west < 1e-12:
        column = int(max(west, 0))
        line[column] += rise * (column + 1 - west)
        line[column + 1] += rise * (west - column)
    elif west < columns:
        rate = rise / (east - west)
        line[0] += rate * max(-west, 0)
        for column in range(int(max(west, 0)), int(np.ceil(min(east, columns)))):
            a, b = max(west, column), min(east, column + 1)
            beyond = (a + b) / 2 - column
            line[column] += rate * (b - a) * (1 - beyond)
            line[column + 1] += rate * (b - a) * beyond
