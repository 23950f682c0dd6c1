"""Clips a cube to polygons or to a mask raster."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..align.regrid import Cropped, regrid
from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.tally import Tally
from ..errors import InputError
from ..parallel.blocks import TILE
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..zones.polygons import PolygonZones, dissolve

_HALF = 0.5 - 1e-6


def clip(cube: Cube, mask: Table | Cube, job: Job, *, crop: bool, trim: bool = False) -> Cube:
    """Keeps the cells that polygons touch, or that are at least half covered by a raster's non-zero cells.

    `trim` drops the cells that lie mostly outside the polygons, unless the polygons are too small or thin for that.
    """
    if isinstance(mask, Cube):
        return _Masked(cube, partial(_mostly_set, regrid(_NonZero(mask), cube.grid, "average")))
    names, geometry = dissolve(mask, mask.row_numbers, job)
    zones = PolygonZones(names, geometry, mask.crs, cube.grid)
    if not zones.extent:
        raise InputError(f"The polygons of {mask.name} do not overlap {cube.name}. Check their coordinate systems.")
    masked = _Masked(cube, partial(_mostly_inside if trim and _fills_cells(zones, job) else _touched, zones))
    return Cropped(masked, zones.extent) if crop else masked


class _Masked(DerivedCube):
    def __init__(self, source: Cube, kept: Callable[[Window], np.ndarray]) -> None:
        super().__init__(source)
        self.kept = kept

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        if not (kept := self.kept(window)).any():
            return np.full((len(bands), *window.shape), np.nan, np.float32)
        values = self.source.read(window, bands, tally)
        np.copyto(values, np.nan, where=~kept)
        return values


class _NonZero(DerivedCube):
    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return (np.nan_to_num(self.source.read(window, bands, tally)) != 0).astype(np.float32)


def _mostly_set(mask: Cube, window: Window) -> np.ndarray:
    return mask.read(window, mask.bands, Tally())[0] >= _HALF


def _mostly_inside(zones: PolygonZones, window: Window) -> np.ndarray:
    return zones.weights(window)[1].by_cell(window) >= _HALF


def _fills_cells(zones: PolygonZones, job: Job) -> bool:
    """Whether nine tenths of the polygons' area is in cells that lie mostly inside."""
    inside = whole = 0.0
    for window in filter(zones.touches, zones.grid.whole.split(4 * TILE, 4 * TILE)):
        job.check_cancelled()
        cover = zones.weights(window)[1].by_cell(window)
        inside, whole = inside + cover[cover >= _HALF].sum(), whole + cover.sum()
    return inside >= 0.9 * whole


def _touched(zones: PolygonZones, window: Window) -> np.ndarray:
    touched = np.zeros(window.cells, bool)
    touched[zones.weights(window)[1].cells] = True
    return touched.reshape(window.shape)
