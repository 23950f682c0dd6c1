"""Moves points between coordinate systems, and measures cells on the Earth."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from .grid import WGS84, Grid, Window, parse_crs, same_crs

Result = TypeVar("Result")
_EQUAL_AREA = {"sinu", "aea", "laea", "cea", "moll", "eqearth"}
_POLAR_RADIUS, _ECCENTRICITY, _MEAN_RADIUS = 6356752.314245, 0.0818191908426215, 6371007.181
_SCALE_SAMPLES = 65


def off_qt_thread(function: Callable[..., Result], *arguments: Any) -> Result:
    """pyproj crashes QGIS when Qt's worker threads use it; a thread that Python started is safe."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    import pyproj

    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def transform(source: str, target: str, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points that the target cannot show become NaN. An unknown system is taken to be the other one."""
    if not (source and target) or same_crs(source, target):
        return x, y
    moved = off_qt_thread(lambda: _transformer(source, target).transform(x, y))
    lost = ~(np.isfinite(moved[0]) & np.isfinite(moved[1]))
    return np.where(lost, np.nan, moved[0]), np.where(lost, np.nan, moved[1])


def to_cells(grid: Grid, crs: str, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fractional columns and rows. Longitudes are taken round to the grid's side of the world."""
    x, y = transform(crs, grid.crs, x, y)
    if grid.is_geographic:
        middle = grid.west + grid.width * grid.cell_width / 2
        x = x - 360 * np.floor((x - middle + 180) / 360)
    return (x - grid.west) / grid.cell_width, (grid.north - y) / grid.cell_height


def on_sphere(crs: str, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Positions in metres from the Earth's centre, along a last axis of three."""
    longitude, latitude = np.radians(transform(crs, WGS84, x, y))
    parts = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
    return _MEAN_RADIUS * np.stack(parts, axis=-1)


def cell_areas(grid: Grid, window: Window) -> np.ndarray:
    """The true area of each cell of a window, in square metres, or in the grid's own units if it has no CRS."""
    rows, columns = window.row + np.arange(window.height), window.column + np.arange(window.width)
    return areas_at(grid, rows[:, None], columns[None, :])


def areas_at(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    shape = np.broadcast_shapes(rows.shape, columns.shape)
    if grid.is_geographic:
        top = grid.north - rows * grid.cell_height
        return np.broadcast_to((_area_to(top) - _area_to(top - grid.cell_height)) * grid.cell_width, shape)
    if not grid.crs or parse_crs(grid.crs).to_dict().get("proj") in _EQUAL_AREA:
        return np.full(shape, grid.cell_width * grid.cell_height)
    from scipy.ndimage import map_coordinates

    places = [
        index / max(size - 1, 1) * (_SCALE_SAMPLES - 1) for index, size in ((rows, grid.height), (columns, grid.width))
    ]
    return map_coordinates(_sampled_areas(grid), np.broadcast_arrays(*places), order=1, mode="nearest")


def _area_to(latitudes: np.ndarray) -> np.ndarray:
    """Square metres of the WGS 84 ellipsoid between the equator and each latitude, for a degree of longitude."""
    sine = np.sin(np.radians(np.clip(latitudes, -90, 90)))
    zone = sine / (1 - (_ECCENTRICITY * sine) ** 2) + np.arctanh(_ECCENTRICITY * sine) / _ECCENTRICITY
    return np.pi * _POLAR_RADIUS**2 * zone / 360


@lru_cache(maxsize=8)
def _sampled_areas(grid: Grid) -> np.ndarray:
    """A projection's scale changes smoothly, so it is measured on a coarse lattice."""
    x, y = np.meshgrid(*(np.linspace(axis[0], axis[-1], _SCALE_SAMPLES) for axis in (grid.x, grid.y)))
    west, east, south, north = on_sphere(grid.crs, *grid.edge_middles(x, y))
    areas = np.linalg.norm(np.cross(east - west, north - south), axis=-1)
    return np.where(np.isnan(areas), grid.cell_width * grid.cell_height, areas)
