"""The place to download: polygons or an extent, and the boxes of longitude and latitude that hold them."""

import hashlib
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from rasterio.errors import CRSError

from ..cube.grid import WGS84, Grid, Window, parse_crs
from ..cube.projection import transform
from ..errors import InputError
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job, Silence
from ..zones.polygons import dissolve, polygons_only
from ..zones.reprojection import reproject

_GLOBE = Grid(WGS84, -180, 90, 1, 1, 180, 360)
KM_IN_A_DEGREE = 111.195
# Boxes are rounded outwards, so that a slightly redrawn area finds its earlier downloads.
_BOXES_IN_A_DEGREE = 100
_POINTS_A_SIDE = 101
_EXTENT = re.compile(r"(?P<numbers>[^\[]*)(\[(?P<crs>.*)\])?\s*", re.DOTALL)


class Box(NamedTuple):
    """In degrees. It never crosses 180°."""

    west: float
    south: float
    east: float
    north: float

    @property
    def square_km(self) -> float:
        height = math.degrees(math.sin(math.radians(self.north)) - math.sin(math.radians(self.south)))
        return (self.east - self.west) * height * KM_IN_A_DEGREE**2


@dataclass(frozen=True, eq=False)
class Area:
    polygons: Table
    """As the user gave them. The cube keeps the cells that they touch."""
    boxes: tuple[Box, ...]
    """One, or the western and the eastern one of an area across 180°. A service gives every cell that they touch."""

    @classmethod
    def of(cls, polygons: Any, extent: Any, job: Job) -> "Area":
        if (polygons is None) == (extent is None):
            raise InputError("Say where to download: give either AREA (polygons) or EXTENT (a rectangle).")
        table = _rectangle(extent) if polygons is None else read_table(polygons, job)
        geometry = polygons_only(dissolve(table, table.row_numbers, Job(job.tool, feedback=Silence()))[1])
        if not table.crs:
            raise InputError(f"{table.name} has no coordinate reference system. Set one, and run the tool again.")
        bounds = shapely.bounds(shapely.get_parts(reproject(shapely.get_parts(geometry), table.crs, _GLOBE)))
        if not len(bounds) or not (np.abs(bounds) <= [360, 90.001, 360, 90.001]).all():
            raise InputError(f"{table.name} does not lie on the Earth. Check its coordinate reference system.")
        return cls(table, _boxes_around(bounds))

    @property
    def square_km(self) -> float:
        return sum(box.square_km for box in self.boxes)

    def windows_on(self, grid: Grid) -> list[Window]:
        """For each box, the cells of the grid's lattice that it touches, and one more on each side."""
        windows = []
        for box in self.boxes:
            if np.isnan(bounds := _projected_bounds(box, grid.crs)).any():
                continue
            left, right = (bounds[[0, 2]] - grid.west) / grid.cell_width
            top, bottom = (grid.north - bounds[[3, 1]]) / grid.cell_height
            row, column = math.floor(top), math.floor(left)
            windows.append(Window(row, column, math.ceil(bottom) - row, math.ceil(right) - column).grown(1))
        return windows

    def lies_within(self, grid: Grid) -> bool:
        """To within a cell. A grid that runs on past 180° is judged by its western part."""
        windows = self.windows_on(grid)[:1]
        return all(window.overlap(grid.whole.grown(2)) == window for window in windows)

    @property
    def key(self) -> str:
        """A folder name that only these boxes have."""
        west, south, _, _ = self.boxes[0]
        digest = hashlib.sha256(repr(self.boxes).encode()).hexdigest()[:8]
        return f"{abs(south):.0f}{'NS'[south < 0]}{abs(west):.0f}{'EW'[west < 0]}-{digest}"


@lru_cache(maxsize=64)
def _projected_bounds(box: Box, crs: str) -> np.ndarray:
    """NaN if the system can show none of the box."""
    x, y = np.linspace(box.west, box.east, _POINTS_A_SIDE), np.linspace(box.south, box.north, _POINTS_A_SIDE)
    points = np.reshape(transform(WGS84, crs, *np.meshgrid(x, y)), (2, -1))
    return np.append(np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1))


def _rectangle(extent: Any) -> Table:
    """Reads QGIS's "west,east,south,north [CRS]", or Python's (west, south, east, north) in degrees."""
    found = _EXTENT.fullmatch(extent) if isinstance(extent, str) else None
    crs = (found["crs"] if found else None) or WGS84
    try:
        west, second, third, north = map(float, found["numbers"].split(",") if found else extent)
        in_degrees = parse_crs(crs).is_geographic
    except CRSError:
        raise InputError(f"EXTENT has an unknown coordinate reference system: {crs}.") from None
    except (TypeError, ValueError):
        raise InputError(
            f'EXTENT must be "west,east,south,north [CRS]", such as "15.8,16.2,45.7,45.9 [EPSG:4326]", not {extent!r}.'
        ) from None
    east, south = (second, third) if found else (third, second)
    if in_degrees and west > 0 > east:
        east += 360
    if not (west < east and south < north and math.isfinite(east - west + north - south)):
        raise InputError(f"EXTENT must have west ({west:g}) below east ({east:g}), and south below north.")
    return Table("EXTENT", pd.DataFrame(index=[1]), np.array([shapely.box(west, south, east, north)]), crs)


def _boxes_around(bounds: np.ndarray) -> tuple[Box, ...]:
    """Leaves out the widest range of longitudes in which no polygon lies."""
    wests = (bounds[:, 0] + 180) % 360 - 180
    order = np.argsort(wests)
    wests, easts = wests[order], np.maximum.accumulate((wests + bounds[:, 2] - bounds[:, 0])[order])
    gaps = wests - np.maximum(np.append(-np.inf, easts[:-1]), easts[-1] - 360)
    first = int(gaps.argmax())
    west, east = (wests[first], wests[first] + 360 - gaps[first]) if gaps[first] > 0 else (-180, 180)
    west, east = _rounded(west, math.floor), _rounded(east, math.ceil)
    south, north = max(_rounded(bounds[:, 1].min(), math.floor), -90), min(_rounded(bounds[:, 3].max(), math.ceil), 90)
    if east <= 180:
        return (Box(west, south, east, north),)
    return Box(west, south, 180.0, north), Box(-180.0, south, round(east - 360, 2), north)


def _rounded(degrees: float, rounding: Any) -> float:
    return rounding(round(float(degrees) * _BOXES_IN_A_DEGREE, 6)) / _BOXES_IN_A_DEGREE
