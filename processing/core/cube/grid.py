"""Where a raster's cells lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from .numbers import degrees_text

WGS84 = "EPSG:4326"
# Two grids are one lattice when their cell edges agree to this fraction of a cell.
_ALIGNMENT = 0.01


class Window(NamedTuple):
    row: int
    column: int
    height: int
    width: int

    @classmethod
    def spanning(cls, rows: np.ndarray, columns: np.ndarray) -> "Window":
        """The smallest that holds these rows and columns, and both neighbours of a fractional one."""
        top, left = int(rows.min()), int(columns.min())
        return cls(top, left, int(np.ceil(rows.max())) - top + 1, int(np.ceil(columns.max())) - left + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def cells(self) -> int:
        return self.height * self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.column, self.column + self.width)

    @property
    def of_bands(self) -> tuple[slice, slice, slice]:
        """The index of these cells in an array of bands, rows and columns."""
        return slice(None), *self.slices

    def cell_numbers(self, grid_width: int) -> np.ndarray:
        """Each cell's number in the whole grid, counted along the rows."""
        rows, columns = np.ogrid[self.slices]
        return (rows * grid_width + columns).ravel()

    def overlap(self, other: "Window") -> "Window | None":
        row, column = max(self.row, other.row), max(self.column, other.column)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.column + self.width, other.column + other.width) - column
        return Window(row, column, height, width) if height > 0 and width > 0 else None

    def grown(self, cells: int) -> "Window":
        return Window(self.row - cells, self.column - cells, self.height + 2 * cells, self.width + 2 * cells)

    def within(self, outer: "Window") -> "Window":
        """The same cells, counted from the corner of `outer`."""
        return Window(self.row - outer.row, self.column - outer.column, self.height, self.width)

    def split(self, height: int, width: int) -> Iterator["Window"]:
        for row in range(0, self.height, height):
            for column in range(0, self.width, width):
                size = min(height, self.height - row), min(width, self.width - column)
                yield Window(self.row + row, self.column + column, *size)


def middle(window: Window, side: int) -> Window:
    """The cells at the centre, at most `side` across."""
    height, width = min(window.height, side), min(window.width, side)
    return Window(
        window.row + (window.height - height) // 2, window.column + (window.width - width) // 2, height, width
    )


@dataclass(frozen=True)
class Grid:
    """A north-up grid. The CRS is text (WKT or an EPSG code), empty if unknown."""

    crs: str
    west: float
    north: float
    cell_width: float
    cell_height: float
    height: int
    width: int

    @property
    def transform(self) -> Affine:
        return Affine(self.cell_width, 0, self.west, 0, -self.cell_height, self.north)

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east, north."""
        east, south = self.west + self.width * self.cell_width, self.north - self.height * self.cell_height
        return self.west, south, east, self.north

    @property
    def x(self) -> np.ndarray:
        return self.west + (np.arange(self.width) + 0.5) * self.cell_width

    @property
    def y(self) -> np.ndarray:
        return self.north - (np.arange(self.height) + 0.5) * self.cell_height

    @property
    def is_geographic(self) -> bool:
        return bool(self.crs) and parse_crs(self.crs).is_geographic

    @property
    def circles_the_globe(self) -> bool:
        return self.is_geographic and abs(self.width * self.cell_width - 360) < self.cell_width / 2

    def centres(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The x and the y of each cell of a window, row after row."""
        rows, columns = window.slices
        return np.tile(self.x[columns], window.height), np.repeat(self.y[rows], window.width)

    def edge_middles(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and the y of the west, east, south and north edges of cells with these centres, along a first axis."""
        dx, dy = self.cell_width / 2, self.cell_height / 2
        return np.stack([x - dx, x + dx, x, x]), np.stack([y, y, y - dy, y + dy])

    def position(self, row: int, column: int) -> str:
        """A cell's centre, for a label."""
        x, y = self.x[column], self.y[row]
        return degrees_text(x, y) if self.is_geographic else f"x {x:.8g}, y {y:.8g}"

    def cut(self, window: Window) -> "Grid":
        west, north = self.west + window.column * self.cell_width, self.north - window.row * self.cell_height
        return Grid(self.crs, west, north, self.cell_width, self.cell_height, window.height, window.width)

    def locate(self, other: "Grid") -> Window | None:
        """Where `other` lies on this grid's lattice, or None if its cells do not line up."""
        if not same_crs(self.crs, other.crs):
            return None
        west, south, east, north = other.bounds
        rows = (self.north - north) / self.cell_height, (self.north - south) / self.cell_height
        columns = (west - self.west) / self.cell_width, (east - self.west) / self.cell_width
        row, column = round(rows[0]), round(columns[0])
        misfits = rows[0] - row, rows[1] - row - other.height, columns[0] - column, columns[1] - column - other.width
        return Window(row, column, other.height, other.width) if max(map(abs, misfits)) < _ALIGNMENT else None

    def matches(self, other: "Grid") -> bool:
        return self.locate(other) == self.whole


def points_over(bounds: tuple[float, float, float, float], across: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and the y of a lattice from edge to edge."""
    west, south, east, north = bounds
    x, y = np.meshgrid(np.linspace(west, east, across), np.linspace(south, north, across))
    return x.ravel(), y.ravel()


@lru_cache(maxsize=64)
def parse_crs(text: str) -> CRS:
    return CRS.from_user_input(text)


@lru_cache(maxsize=256)
def same_crs(first: str, second: str) -> bool:
    if first == second or not (first and second):
        return first == second
    # Providers name one datum in many ways, so compare the PROJ definitions too.
    one, other = parse_crs(first), parse_crs(second)
    return one == other or one.to_dict() == other.to_dict() != {}
