"""The target, the factors and the regions as one raster on the target's grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..align.regrid import regrid
from ..cube.cube import Cube, Raster
from ..cube.grid import Grid, Window
from ..cube.tally import Tally
from ..products.land_cover import class_names
from ..runtime.job import Job
from ..zones.classes import class_codes
from ..zones.polygons import PolygonZones, dissolve


@dataclass(frozen=True, eq=False)
class RasterMap:
    """A map on the target's grid. Class codes are read as their positions in `codes`."""

    cube: Cube
    codes: np.ndarray | None

    @classmethod
    def onto(cls, cube: Cube, codes: np.ndarray | None, grid: Grid) -> "RasterMap":
        return cls(regrid(cube, grid, "auto" if codes is None else "mode"), codes)

    @property
    def names(self) -> list[str]:
        return [] if self.codes is None else self.codes.astype(str).tolist()

    @property
    def titles(self) -> dict[str, str]:
        """The names that a known product gives its codes."""
        codes = () if self.codes is None else self.codes
        return dict(zip(self.names, class_names(self.cube.quantity, codes), strict=True))

    def read(self, window: Window, tally: Tally) -> np.ndarray:
        values = self.cube.read(window, self.cube.bands, tally)[0]
        return values if self.codes is None else np.where(np.isnan(values), values, np.searchsorted(self.codes, values))


@dataclass(frozen=True, eq=False)
class PolygonMap:
    """Each cell belongs to the polygon that covers most of it, if polygons cover half."""

    zones: PolygonZones

    @property
    def names(self) -> list[str]:
        return self.zones.names.tolist()

    def read(self, window: Window, tally: Tally) -> np.ndarray:
        zones, weights = self.zones.weights(window)
        is_covered = weights.by_cell(window).ravel() >= 0.5
        return np.where(is_covered, weights.heaviest(zones, window.cells), np.nan).reshape(window.shape)


def region_map(areas: Any, field: str | None, grid: Grid, job: Job) -> RasterMap | PolygonMap:
    if isinstance(areas, Cube):
        return RasterMap.onto(areas, class_codes(areas, job), grid)
    labels = areas.labels(field, job, "REGION_FIELD", ("region", "zone"))
    return PolygonMap(PolygonZones(*dissolve(areas, labels, job), areas.crs, grid))


class Stack(Raster):
    def __init__(self, layers: Sequence[RasterMap | PolygonMap], grid: Grid) -> None:
        self.name, self.layers, self.grid = "the rasters", layers, grid
        _, rows, columns = np.max(
            [layer.cube.chunk for layer in layers if isinstance(layer, RasterMap)], axis=0
        ).tolist()
        self.chunk = 1, rows, columns

    def __len__(self) -> int:
        return len(self.layers)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return np.stack([self.layers[band].read(window, tally) for band in bands], dtype=np.float32)
