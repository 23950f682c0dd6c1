"""Each cell's excess over its city's countryside, as a map and against the distance from the city's edge."""

from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd

from ..choices import ALL
from ..cube.cube import Raster
from ..cube.grid import Grid, Window
from ..cube.numbers import round_up
from ..cube.overview import Overview
from ..cube.tally import Tally
from ..parallel.blocks import TILE, Block
from ..parallel.runner import map_blocks
from ..parallel.scratch import Scratch
from ..runtime.job import Job
from ..runtime.kernels import slabs
from .countryside import search_window
from .island_layout import IslandLayout
from .survey import Seasons

BANDS = ("role", "excess", "distance", "city")
_MOST_DISTANCES = 20


class IslandMap(Raster):
    """`rural` is steps by cities. Cells are compared with it date by date, so that cloud does not bias them."""

    def __init__(self, layout: IslandLayout, rural: np.ndarray, job: Job) -> None:
        self.name, self.grid, self.chunk = "the cities", layout.grid, (len(BANDS), TILE, TILE)
        self.layout, self.survey = layout, layout.survey
        self.seasons = [ALL, *self.survey.seasons.names]
        self.differences = Scratch(self.grid, len(self.seasons), job)
        rates = np.array([land.lapse_rates for land in layout.countrysides])
        self.lapse_rates = np.vstack([rates.mean(axis=1), rates.T])
        self.city_heights = np.array([land.city_height for land in layout.countrysides])

        def take(block: Block, means: np.ndarray) -> None:
            self.differences.write(Block(block.window, self.differences.bands), means)

        def is_near_a_city(window: Window) -> bool:
            return bool((layout.nearest[window.slices] >= 0).any())

        compare = partial(_mean_differences, self.survey.seasons, layout.nearest, rural.astype(np.float32))
        map_blocks(job, self.survey.cube, self.survey.shape, compare, take, wanted=is_near_a_city)

    def __len__(self) -> int:
        return len(BANDS)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        layout, cells, maps = self.layout, window.slices, self.survey.maps(window)
        excess, nearest = self._excess(window, maps.height)[0], layout.nearest[cells]
        values = np.stack([layout.roles[cells], excess, layout.distances[cells], nearest + 1], dtype=np.float32)
        values[1:, nearest < 0] = values[:, np.isnan(maps.level)] = np.nan
        return values[bands]

    def overviews(self, window: Window) -> dict[str, np.ndarray]:
        """Of the role and the excess."""
        overviews = {band: Overview(self.grid.cut(window)) for band in BANDS[:2]}
        for part in window.split(2 * TILE, 2 * TILE):
            for overview, values in zip(overviews.values(), self.read(part, self.bands[:2], Tally()), strict=True):
                overview.add(part.within(window), values)
        return {band: overview.values for band, overview in overviews.items()}

    def close_ups(self, names: Collection[str]) -> dict[str, tuple[dict[str, np.ndarray], Grid]]:
        pairs = zip(self.layout.cities, self.layout.countrysides, strict=True)
        windows = {city.name: search_window(city, self.grid.whole, land.outer_km) for city, land in pairs}
        return {name: (self.overviews(windows[name]), self.grid.cut(windows[name])) for name in names}

    def profile(self, job: Job) -> pd.DataFrame:
        """Medians, which a hill or a village at one distance hardly moves."""
        layout, rows = self.layout, []
        for number, (city, land) in enumerate(zip(layout.cities, layout.countrysides, strict=True)):
            job.check_cancelled()
            window = search_window(city, self.grid.whole, land.outer_km)
            own = (layout.nearest[window.slices] == number) & layout.is_comparable[window.slices]
            width = round_up(max(land.outer_km / _MOST_DISTANCES, 0.9 * max(city.spacing[:2])), range(1, 11))
            rings = np.floor(layout.distances[window.slices][own] / width)
            excess = pd.DataFrame(self._excess(window, self.survey.maps(window).height)[:, own].T).groupby(rings)
            medians, counts = excess.median(), excess.size().tolist()
            for season, values in dict(zip(self.seasons, medians.to_numpy(float).T, strict=True)).items():
                places = zip(medians.index.tolist(), values, counts, strict=True)
                rows += [(city.name, season, (ring + 0.5) * width, value, count) for ring, value, count in places]
        return pd.DataFrame(rows, columns=["zone", "season", "distance_km", "excess", "cells"])

    def _excess(self, window: Window, heights: np.ndarray) -> np.ndarray:
        """Seasons by rows by columns, as if every cell were at its city's height."""
        nearest = self.layout.nearest[window.slices]
        differences = np.where(nearest < 0, np.nan, self.differences.read(window, self.differences.bands, Tally()))
        return differences - self.lapse_rates[:, nearest] * np.nan_to_num(heights - self.city_heights[nearest])


def _mean_differences(
    seasons: Seasons, nearest: np.ndarray, rural: np.ndarray, block: Block, values: np.ndarray
) -> np.ndarray:
    values, cities = values.reshape(len(values), -1), nearest[block.window.slices].ravel()
    means = np.full((1 + len(seasons.names), len(cities)), np.nan, np.float32)
    for cells in slabs(*values.shape):
        if (cities[cells] >= 0).any():
            usual = seasons.cycle.means(values[:, cells] - rural.take(cities[cells], axis=1), bridge=True)
            means[:, cells] = [usual.mean(axis=0), *seasons.means(usual)]
    return means.reshape(-1, *block.window.shape)
