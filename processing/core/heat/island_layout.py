"""Lays every city and its countryside on one map."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..align.coverage import Weights
from ..align.regrid import regrid
from ..cube.cube import Cube
from ..cube.grid import Grid, Window
from ..errors import InputError, quoted
from ..runtime.job import Job
from .cities import MOSTLY, Cells, City
from .countryside import Countryside, Role, Surrounds, distances_from, find_countryside, search_window, usual_gap
from .distances import central_spacing, degrees_at
from .survey import Survey

_BYTES_FOR_A_MAP_CELL, _BYTES_FOR_A_SEARCHED_CELL = 20, 110
_MOST_FINE_CELLS, _COARSEST_AVERAGE_KM = 4_000_000, 0.5


def at_city_scale(cube: Cube, job: Job) -> Cube:
    """Averages a large map of small cells, such as a Landsat scene, whose thermal band resolves only 100 m anyway."""
    grid, size = cube.grid, central_spacing(cube.grid).down
    factor = min(int(np.ceil(np.sqrt(grid.whole.cells / _MOST_FINE_CELLS))), int(_COARSEST_AVERAGE_KM / size))
    if factor < 2:
        return cube
    job.info(
        f"{cube.name} has {grid.whole.cells:,} cells, so they are averaged to cells of {1000 * size * factor:.0f} m."
    )
    sizes = grid.cell_width * factor, grid.cell_height * factor, grid.height // factor, grid.width // factor
    return regrid(cube, Grid(grid.crs, grid.west, grid.north, *sizes), "average")


def require_memory(survey_cells: int, searched_cells: int, name: str, job: Job) -> None:
    """A city's outline and ring are found on single maps that are held whole."""
    needed = (_BYTES_FOR_A_MAP_CELL * survey_cells + _BYTES_FOR_A_SEARCHED_CELL * searched_cells) / 2**20
    if needed > job.settings.memory_mb:
        raise InputError(
            f"Finding the countryside on the grid of {name} needs {np.ceil(needed):,.0f} MB, but the memory budget is "
            f"{job.settings.memory_mb:,} MB. Raise it in LandTherm's options, or make a smaller or coarser cube with "
            "Build cube."
        )


class IslandLayout:
    """Cities without a countryside are left out."""

    def __init__(self, cities: Sequence[City], survey: Survey, job: Job) -> None:
        self.survey, self.grid, whole = survey, survey.cube.grid, survey.cube.grid.whole
        require_memory(whole.cells, max(search_window(city, whole).cells for city in cities), survey.cube.name, job)
        self.cities: list[City] = []
        self.countrysides: list[Countryside] = []
        self.roles = np.full(whole.shape, Role.FAR, np.uint8)
        self.nearest = np.full(whole.shape, -1, np.int32)
        """The position in `cities` of the nearest city whose ring reaches the cell."""
        self.distances = np.full(whole.shape, np.inf, np.float32)
        self.is_comparable = np.zeros(whole.shape, bool)
        self._facts: list[dict[str, object]] = []

        nearness = np.ones(whole.shape, np.float32)
        for city in cities:
            job.check_cancelled()
            near = search_window(city, whole, usual_gap(city))
            np.minimum(nearness[near.slices], distances_from(city, near) / usual_gap(city), out=nearness[near.slices])
        missed = []
        for done, city in enumerate(cities):
            job.advance(done / len(cities))
            if found := find_countryside(city, survey, nearness):
                self._add(city, *found)
            else:
                missed.append(city.name)
        if missed:
            text = f"{survey.cube.name} has no dry, unbuilt land with values around {quoted(missed)}"
            text += ", at a similar height" * survey.has_heights
            if not self.cities:
                advice = ", and give LANDCOVER, because forest can be taken for water" * (survey.cover_dates is None)
                raise InputError(f"{text}. Use a cube that reaches at least 15 km beyond the city{advice}.")
            job.warn(f"{text}, so there is no result there.")

    def city_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self._facts)
        rows, columns = np.transpose([city.centre for city in self.cities])
        for name, degrees in zip(("latitude", "longitude"), degrees_at(self.grid, rows, columns)[::-1], strict=True):
            table.insert(2, name, degrees)
        return table

    def _add(self, city: City, countryside: Countryside, around: Surrounds) -> None:
        cells = around.window.slices
        np.minimum(self.roles[cells], around.roles, out=self.roles[cells])
        is_nearest = (around.roles != Role.FAR) & (around.distances < self.distances[cells])
        self.nearest[cells][is_nearest] = len(self.cities)
        self.distances[cells][is_nearest] = around.distances[is_nearest]
        self.is_comparable[cells][is_nearest] = around.is_comparable[is_nearest]
        self.cities.append(city)
        self.countrysides.append(countryside)
        maps, is_rural, in_city = around.maps, countryside.cells.mask, around.roles == Role.CITY
        known = self.survey.cover_dates is not None
        self._facts.append(
            {
                "zone": city.name,
                "city": len(self.cities),
                "area_km2": city.area_km2,
                "built_at_first": float(np.mean(maps.built_at_first[in_city] >= MOSTLY)) if known else np.nan,
                "city_cells": int(in_city.sum()),
                "rural_cells": int(is_rural.sum()),
                "ring_from_km": countryside.inner_km,
                "ring_to_km": countryside.outer_km,
                "height_above_rural": countryside.rise,
                "is_cut": around.is_cut,
                "is_ring_near": countryside.is_near,
            }
        )


class CellZones:
    """Sets of whole cells as zones."""

    def __init__(self, zones: Sequence[Cells]) -> None:
        self.zones, self.names = zones, np.arange(len(zones))
        self.windows = np.array([zone.window for zone in zones])

    def touches(self, window: Window) -> bool:
        return len(self._near(window)) > 0

    def weights(self, window: Window) -> tuple[np.ndarray, Weights]:
        near = self._near(window)
        cells = [np.flatnonzero(self.zones[zone].within(window)) for zone in near]
        starts = np.cumsum([0, *map(len, cells)])
        return near, Weights(starts, np.concatenate(cells), np.ones(starts[-1]))

    def _near(self, window: Window) -> np.ndarray:
        corners, sizes = self.windows[:, :2], self.windows[:, 2:]
        return np.flatnonzero(((corners < np.add(window[:2], window[2:])) & (corners + sizes > window[:2])).all(axis=1))
