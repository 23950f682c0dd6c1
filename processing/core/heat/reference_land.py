"""Which cells count in the surroundings that other cells are compared with."""

from dataclasses import dataclass

import numpy as np

from ..cube.grid import Window
from ..cube.overview import Overview
from ..cube.projection import cell_areas
from ..parallel.runner import run_tasks
from ..runtime.job import Job
from ..zones.polygons import PolygonZones
from .ground import is_in_degrees
from .neighbourhoods import Neighbourhoods
from .survey import Maps, Survey
from .typical import calm_limit, lapse_rates, typical_range

MOST_WATER_ON_LAND = 0.25
# In degrees. Cells that differ less from the median, in a season's level or in their change, are always typical.
_LEAST_REACH, _LEAST_REACH_OF_CHANGE = 2.0, 0.5
_SAMPLES_OF_A_SMALL_MAP, _SAMPLES_OF_A_LARGE_MAP, _SAMPLES_AT_ONCE = 40_000, 250_000, 2**17


@dataclass(frozen=True, eq=False)
class ReferenceLand:
    """The user's polygons, or else the land that is typical of its surroundings. Known water never counts."""

    survey: Survey
    neighbourhoods: Neighbourhoods
    polygons: PolygonZones | None
    lapse_rate: float
    """Of the mean level, for a metre of height."""
    seasonal_lapse_rates: np.ndarray
    limits: np.ndarray
    """The lowest and the highest typical values, by traits by the rows and columns of tiles."""

    @classmethod
    def find(
        cls, survey: Survey, neighbourhoods: Neighbourhoods, polygons: PolygonZones | None, job: Job
    ) -> "ReferenceLand":
        in_degrees, cells = is_in_degrees(survey.cube.quantity), survey.cube.grid.whole.cells
        stride = int(np.ceil(np.sqrt(cells / _SAMPLES_OF_A_SMALL_MAP)))
        if np.isfinite(neighbourhoods.radius_km):
            side = neighbourhoods.side
            stride = int(np.clip(np.ceil(np.sqrt(cells / _SAMPLES_OF_A_LARGE_MAP)), max(side // 2, 1), side))
        samples = _sample(survey, stride, job)
        rates = lapse_rates(samples[3:], samples[2], in_degrees=in_degrees)
        traits = _traits(samples[0], samples[1], samples[2], samples[4:], rates[1:])
        limits = np.empty((2, len(traits), *neighbourhoods.shape), np.float32)

        def find_limits(row: int) -> np.ndarray:
            return _limits_along(row, traits, stride, neighbourhoods, in_degrees)

        def take(row: int, found: np.ndarray) -> None:
            limits[:, :, row] = found

        run_tasks(job, find_limits, range(neighbourhoods.shape[0]), take)
        return cls(survey, neighbourhoods, polygons, float(rates[0]), rates[1:], limits)

    def shares(self, window: Window, maps: Maps) -> np.ndarray:
        """How much of each cell counts, from 0 to 1."""
        if self.polygons is None:
            traits = _traits(maps.variability, maps.change, maps.height, maps.seasons, self.seasonal_lapse_rates)
            rows, columns = self.neighbourhoods.tile_indices(window)
            low, high = self.limits[:, :, rows, columns]
            shares = ~((traits < low) | (traits > high)).any(axis=0)
        else:
            shares = self.polygons.weights(window)[1].by_cell(window)
        return np.where(_is_land(maps), shares, 0.0)

    def weights(self, window: Window, maps: Maps) -> np.ndarray:
        """True areas, in units of about one cell."""
        grid = self.survey.cube.grid
        unit = cell_areas(grid, Window(grid.height // 2, grid.width // 2, 1, 1))
        return self.shares(window, maps) * cell_areas(grid, window) / unit


def _is_land(maps: Maps) -> np.ndarray:
    return np.isfinite(maps.level) & ~(maps.water > MOST_WATER_ON_LAND)


def _traits(
    variability: np.ndarray, change: np.ndarray, height: np.ndarray, seasons: np.ndarray, rates: np.ndarray
) -> np.ndarray:
    at_sea_level = seasons - (rates[:, None, None] * height).astype(np.float32) if rates.any() else seasons
    return np.concatenate([variability[None], change[None], at_sea_level])


def _sample(survey: Survey, stride: int, job: Job) -> np.ndarray:
    """The variability, change, height, level and seasons' levels of evenly spaced cells of land."""
    samples = [Overview(survey.cube.grid, stride) for _ in range(4 + len(survey.seasons.names))]
    for window in survey.windows():
        job.check_cancelled()
        maps = survey.maps(window)
        layers, is_land = [maps.variability, maps.change, maps.height, maps.level, *maps.seasons], _is_land(maps)
        for sample, layer in zip(samples, layers, strict=True):
            sample.add(window, np.where(is_land, layer, np.nan))
    return np.array([sample.values for sample in samples])


def _limits_along(
    row: int, traits: np.ndarray, stride: int, neighbourhoods: Neighbourhoods, in_degrees: bool
) -> np.ndarray:
    """For one row of tiles, from the samples in the square around each tile's circle."""
    scale, (_, height, width) = neighbourhoods.side / stride, traits.shape
    middle, down = (row + 0.5) * scale, neighbourhoods.reach_down * scale
    strip = traits[:, max(int(middle - down), 0) : min(int(np.ceil(middle + down)), height)]
    across = neighbourhoods.reach_across[row] * scale
    count = min(int(np.ceil(2 * across)), width)
    firsts = np.clip(((np.arange(neighbourhoods.shape[1]) + 0.5) * scale - across).astype(int), 0, width - count)
    limits = np.full((2, len(traits), len(firsts)), np.inf, np.float32)
    batch = max(_SAMPLES_AT_ONCE // (count * strip.shape[1]), 1)
    for start in range(0, len(firsts), batch):
        tiles = slice(start, start + batch)
        squares = strip[:, :, firsts[tiles] + np.arange(count)[:, None]].reshape(len(traits), -1, len(firsts[tiles]))
        limits[0, 0, tiles] = calm_limit(squares[0])
        squares[:, squares[0] < limits[0, 0, tiles]] = np.nan
        for trait in range(1, len(traits)):
            least_reach = _LEAST_REACH_OF_CHANGE if trait == 1 else _LEAST_REACH
            limits[:, trait, tiles] = typical_range(squares[trait], least_reach * in_degrees)
    return limits
