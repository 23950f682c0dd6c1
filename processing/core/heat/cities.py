"""Finds the cities on a cube's grid, from polygons or from the built-up land of a land cover."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..cube.grid import Window
from ..cube.projection import areas_at
from ..errors import InputError, quoted
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..zones.polygons import PolygonZones, dissolve
from .distances import Spacing, central_spacing, spacings
from .survey import Survey
from .typical import calm_limit

MOSTLY, MOST_WATER = 0.5, 0.1
"""Shares of a cell: what makes it built-up or a lake, and what a city's or a ring's cell may hold."""
# A city's blocks of this size are this densely built, which keeps roads and farms from joining towns together.
# Built-up land on both sides of a river or a park that is no wider than a block is one city.
_BLOCK_KM, _LEAST_DENSITY = 1.0, 1 / 3
# A few cells of a reanalysis differ from their neighbours by their climate, not because of a city in them.
_COARSE_KM, _FEWEST_COARSE_CELLS = 10, 4


class NoCityError(InputError):
    pass


@dataclass(frozen=True, eq=False)
class Cells:
    """Some of a window's cells."""

    window: Window
    mask: np.ndarray

    @classmethod
    def at(cls, rows: np.ndarray, columns: np.ndarray) -> "Cells":
        window = Window.spanning(rows, columns)
        mask = np.zeros(window.shape, bool)
        mask[rows - window.row, columns - window.column] = True
        return cls(window, mask)

    def within(self, window: Window) -> np.ndarray:
        """The mask on another window."""
        mask = np.zeros(window.shape, bool)
        if shared := self.window.overlap(window):
            mask[shared.within(window).slices] = self.mask[shared.within(self.window).slices]
        return mask

    @property
    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.nonzero(self.mask)
        return rows + self.window.row, columns + self.window.column


@dataclass(frozen=True, eq=False)
class City:
    name: str
    cells: Cells
    area_km2: float
    centre: tuple[float, float]
    """A row and a column."""
    spacing: Spacing

    @cached_property
    def footprint(self) -> Cells:
        """With its parks, squares and rivers. Distances are measured from its edge."""
        from scipy import ndimage

        size = np.array(self.spacing.cells_in(_BLOCK_KM / 2)) * 2 + 1
        window = self.cells.window.grown(int(size.max()))
        closed = ndimage.binary_fill_holes(ndimage.grey_closing(self.cells.within(window), size))
        return Cells(self.cells.window, closed[self.cells.window.within(window).slices])


def cities_in_land_cover(survey: Survey, min_area: float, job: Job) -> list[City]:
    """The largest first. If none has `min_area`, in square kilometres, the largest alone."""
    from scipy import ndimage

    grid = survey.cube.grid
    is_built, shares = np.empty(grid.whole.shape, bool), np.empty(grid.whole.shape, np.float32)
    for window in survey.windows():
        job.check_cancelled()
        maps = survey.maps(window)
        is_built[window.slices] = (maps.built >= MOSTLY) & (maps.water <= MOST_WATER) & np.isfinite(maps.level)
        shares[window.slices] = np.nan_to_num(maps.built)
    block = np.array(central_spacing(grid).cells_in(_BLOCK_KM))
    is_built &= ndimage.uniform_filter(shares, np.maximum(block, 1), shares) >= _LEAST_DENSITY
    if not is_built.any():
        raise NoCityError(
            f"No city was found: no cell of {survey.cube.name} with values lies in mostly built-up land. "
            "Use a cube with smaller cells, or draw the city as URBAN polygons."
        )
    bridged = ndimage.maximum_filter(is_built, block + 1)
    rows, columns = np.nonzero(is_built)
    labels = ndimage.label(bridged, np.ones((3, 3)))[0][rows, columns]
    areas = np.bincount(labels, areas_at(grid, rows, columns)) / 1e6
    kept = np.argsort(-areas, kind="stable")[: max(int((areas >= min_area).sum()), 1)]
    members = pd.Series(labels).groupby(labels).indices
    shapes = [Cells.at(rows[members[label]], columns[members[label]]) for label in kept]
    return _cities({f"city {number}": cells for number, cells in enumerate(shapes, 1)}, survey, job)


def cities_in_polygons(survey: Survey, urban: Table, field: str | None, job: Job) -> list[City]:
    """A polygon may be a boundary with farmland and lakes in it. Where those can be told, they are left out."""
    names, geometry = dissolve(urban, urban.labels(field, job, "URBAN_FIELD", ("city", "name", "zone")), job)
    zones, shapes = PolygonZones(names, geometry, urban.crs, survey.cube.grid), {}
    pieces: dict[int, list[np.ndarray]] = {}
    for window in filter(zones.touches, survey.windows()):
        job.check_cancelled()
        present, covered = zones.weights(window)
        for zone, start, end in zip(present.tolist(), covered.starts, covered.starts[1:], strict=False):
            cells = np.flatnonzero(np.bincount(covered.cells[start:end], covered.weights[start:end]) >= MOSTLY - 1e-6)
            pieces.setdefault(zone, []).append(np.divmod(cells, window.width) + np.array(window[:2])[:, None])
    for zone in sorted(pieces):
        job.check_cancelled()
        rows, columns = np.concatenate(pieces[zone], axis=1)
        if len(rows) and (town := _town_within(Cells.at(rows, columns), survey)).mask.any():
            shapes[names[zone]] = town
    if not shapes:
        raise NoCityError(
            f"No polygon of {urban.name} covers half a cell of {survey.cube.name} that is land and has values. "
            "Check their coordinate systems, or use a cube with smaller cells."
        )
    if missed := [name for name in names if name not in shapes]:
        job.warn(f"These cities are left out, because they cover no half cell of land with values: {quoted(missed)}.")
    return _cities(shapes, survey, job)


def _town_within(cells: Cells, survey: Survey) -> Cells:
    maps = survey.maps(cells.window)
    land = cells.mask & np.isfinite(maps.level) & ~(maps.water > MOST_WATER)
    if land.any():
        land &= ~(maps.variability < calm_limit(maps.variability[land][:, None]))
    built = land & (maps.built >= MOSTLY)
    return replace(cells, mask=built if built.any() else land)


def _cities(shapes: dict[str, Cells], survey: Survey, job: Job) -> list[City]:
    grid = survey.cube.grid
    areas = [float(areas_at(grid, *cells.positions).sum()) / 1e6 for cells in shapes.values()]
    centres = [tuple(np.mean(cells.positions, axis=1).tolist()) for cells in shapes.values()]
    found = zip(shapes, shapes.values(), areas, centres, spacings(grid, *np.transpose(centres)), strict=True)
    cities = sorted((City(*fields) for fields in found), key=lambda city: -city.area_km2)
    kept = [city for city in cities if city.spacing.down <= _COARSE_KM or city.cells.mask.sum() >= _FEWEST_COARSE_CELLS]
    if coarse := quoted(city.name for city in cities if city not in kept):
        text = f"{survey.cube.name} has cells {cities[0].spacing.down:.0f} km wide, which is too coarse for {coarse}"
        if not kept:
            raise NoCityError(f"{text}. Use satellite temperatures, such as those of MODIS or Landsat.")
        job.warn(f"{text}, so there is no result there.")
    return kept
