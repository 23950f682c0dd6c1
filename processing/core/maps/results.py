"""The maps that a result holds: bands of a raster, or a field of polygons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..cube.grid import WGS84, Grid
from ..cube.legend import Legend, Panel
from ..cube.projection import transform
from ..read.raster_files.gdal_layers import opened
from .frame import Frame, padded
from .legends import result_legend
from .scales import Scale, fit_scales

PAGE_CELLS = 1200
"""As many across as a page can show."""
_FEWEST_OUTLINE_POINTS = 24


class Cells(NamedTuple):
    values: np.ndarray
    doubtful: np.ndarray
    """True where a value is not significant."""
    grid: Grid

    @classmethod
    def of(cls, panel: Panel, grid: Grid, values: np.ndarray, significant: np.ndarray | None = None) -> "Cells":
        """The bands cover `grid`, and may be thinned."""
        doubtful = np.zeros(values.shape, bool) if significant is None else significant == 0
        return cls(*shown_values(panel, values, doubtful), _with_shape(grid, *values.shape))


def shown_values(panel: Panel, values: np.ndarray, doubtful: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values to colour, and the places to mark as not significant."""
    if panel.only_significant:
        return np.where(doubtful, np.nan, values), doubtful
    return values, doubtful & np.isfinite(values)


def _with_shape(grid: Grid, rows: int, columns: int) -> Grid:
    sizes = grid.cell_width * grid.width / columns, grid.cell_height * grid.height / rows
    return Grid(grid.crs, grid.west, grid.north, *sizes, rows, columns)


@dataclass(frozen=True, eq=False)
class RasterMap:
    panel: Panel
    path: Path
    grid: Grid
    band: int = 1
    significance: int = 0
    """Both count from 1. This is 0 if nothing was tested."""

    def read(self, most_across: int = PAGE_CELLS) -> Cells:
        """Thinned evenly, if the raster is larger."""
        grid, stride = self.grid, -(-max(self.grid.whole.shape) // most_across)
        rows, columns = (-(-size // stride) for size in grid.whole.shape)
        bands = [self.band, self.significance] if self.significance else [self.band]
        with opened(self.path, str(self.path)) as file:
            return Cells.of(self.panel, grid, *file.read(bands, out_shape=(len(bands), rows, columns)))

    @cached_property
    def cells(self) -> Cells:
        return self.read()

    @property
    def values(self) -> np.ndarray:
        return self.cells.values

    @property
    def doubtful(self) -> np.ndarray:
        return self.cells.doubtful

    @property
    def crs(self) -> str:
        return self.grid.crs

    def outline(self) -> np.ndarray:
        """The corners of the cells that hold something, coarsely: x and y."""
        grid, held = self.cells.grid, np.isfinite(self.values) | self.doubtful
        held |= not held.any()
        # The edges of a few huge cells need points along them.
        parts = -(-_FEWEST_OUTLINE_POINTS // min(held.shape)) if max(held.shape) < 10 * _FEWEST_OUTLINE_POINTS else 1
        held = held.repeat(parts, axis=0).repeat(parts, axis=1)
        grid = _with_shape(grid, *held.shape)
        rows, columns = (np.flatnonzero(held.any(axis=axis)) for axis in (1, 0))
        by_row, by_column = held[rows], held[:, columns]
        ends = [
            (rows, by_row.argmax(axis=1)),
            (rows, grid.width - 1 - by_row[:, ::-1].argmax(axis=1)),
            (by_column.argmax(axis=0), columns),
            (grid.height - 1 - by_column[::-1].argmax(axis=0), columns),
        ]
        corners = np.hstack([np.hstack(ends) + np.array([[down], [right]]) for down in (0, 1) for right in (0, 1)])
        return np.stack([grid.west + corners[1] * grid.cell_width, grid.north - corners[0] * grid.cell_height])


@dataclass(frozen=True, eq=False)
class ZoneMap:
    panel: Panel
    names: np.ndarray
    shapes: np.ndarray
    crs: str
    values: np.ndarray
    doubtful: np.ndarray

    def outline(self) -> np.ndarray:
        west, south, east, north = shapely.total_bounds(self.shapes)
        return shapely.get_coordinates(shapely.segmentize(self.shapes, max(east - west, north - south) / 50)).T


Map = RasterMap | ZoneMap


class Result(NamedTuple):
    legend: Legend
    maps: Sequence[Map]
    source: str = ""
    """The file's name."""


def read_result(path: Path, bands: Sequence[str] = ()) -> Result | None:
    """The legend's panels, or else those that `bands` name or title. None for a cube, or if it is not LandTherm's."""
    with opened(path, str(path)) as file:
        tags, names, place = file.tags(), list(file.descriptions), file.transform
        grid = Grid(file.crs.to_wkt() if file.crs else "", place.c, place.f, place.a, -place.e, *file.shape)
    if (legend := result_legend(tags, path.name)) is None:
        return None
    number = {name: index for index, name in enumerate(names, 1)}
    panels = [
        panel for band in bands for panel in ([panel_of(band, legend)] if band in names else titled(band, legend))
    ]
    maps = [
        RasterMap(panel, path, grid, number[panel.band], number.get(panel.significance, 0))
        for panel in panels or legend.panels
        if panel.band in number
    ]
    return Result(replace(legend, lead="") if panels else legend, maps, path.name) if maps else None


def titled(title: str, legend: Legend) -> list[Panel]:
    return [panel for panel in legend.panels if panel.title.casefold() == title.casefold()]


def panel_of(band: str, legend: Legend) -> Panel:
    """For any band or field. A bound, such as slope_low, is drawn like the value that it bounds."""
    for panel in legend.panels:
        if band == panel.band:
            return panel
        if end := {f"{panel.band}_low": "lower", f"{panel.band}_high": "upper"}.get(band):
            return replace(panel, band=band, title=f"{panel.title}, {end} bound", limits=None, significance="", note="")
    return Panel(band, band, scale="sequential")


def layer_scales(maps: Sequence[Any]) -> list[Scale]:
    """For a raster's layers, which need only the scales' ends. Panels that state theirs are not read."""
    samples = [np.empty(0) if item.panel.limits or item.panel.classes else item.read().values.copy() for item in maps]
    return fit_scales([item.panel for item in maps], samples)


def frame_of(maps: Sequence[Map]) -> Frame:
    """Holds all their values."""
    outlines = [(item.crs, item.outline()) for item in maps]
    if placed := [np.stack(transform(crs, WGS84, *points)) for crs, points in outlines if crs]:
        return Frame.around(*np.hstack(placed))
    points = np.hstack([points for _, points in outlines])
    return Frame("", padded(*points.min(axis=1), *points.max(axis=1)))
