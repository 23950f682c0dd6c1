"""The first reading of a cube: what is usual in each cell. It leaves a copy that is quick to read again."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..choices import ALL, SEASONS
from ..cube.cube import Cube
from ..cube.grid import Window
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..cube.titles import is_anomaly
from ..errors import InputError
from ..parallel.blocks import Block, Shape
from ..parallel.runner import map_blocks
from ..parallel.scratch import Scratch
from ..parallel.stored import StoredCube
from ..runtime.job import Job
from ..runtime.kernels import kernel, slabs
from ..summaries.climatology import Cycle
from .distances import central_spacing
from .ground import SHARES, Ground, is_in_degrees

# With fewer steps than this, a cell's variability is too uncertain to tell water from land.
_FEWEST_FOR_VARIABILITY = 100
# Between larger cells, variability differs with the climate as much as with the surface.
_LARGEST_CELL_KM = 10


class Maps(NamedTuple):
    """Each is NaN where it is not known."""

    level: np.ndarray
    """The mean, in which every time of year counts alike."""
    change: np.ndarray
    """The least-squares change from the first date to the last."""
    variability: np.ndarray
    """The mean difference between successive anomalies, where that can tell water from land."""
    count: np.ndarray  # type: ignore[assignment]
    height: np.ndarray
    water: np.ndarray
    built_at_first: np.ndarray
    built: np.ndarray
    ever_built: np.ndarray
    seasons: np.ndarray
    """The level in each of the record's seasons, along a first axis."""

    @classmethod
    def of(cls, bands: np.ndarray) -> "Maps":
        singles = len(cls._fields) - 1
        return cls._make([*bands[:singles], bands[singles:]])


@dataclass(frozen=True, eq=False)
class Seasons:
    """Those that a record has. Yearly steps have one, which is the whole year."""

    cycle: Cycle
    names: list[str]
    of_slot: np.ndarray
    """The season of each of the cycle's times of year."""

    @classmethod
    def of(cls, timeline: Timeline) -> "Seasons":
        cycle = Cycle.of(timeline)
        months = np.zeros(len(cycle), int)
        if timeline.step == "year":
            return cls(cycle, [ALL], months)
        months[cycle.of_band] = timeline.calendar_months
        present, of_slot = np.unique((months + 1) % 12 // 3, return_inverse=True)
        return cls(cycle, [list(SEASONS)[1 + season] for season in present], of_slot)

    def means(self, usual: np.ndarray) -> list[np.ndarray]:
        """Of times of year by cells."""
        return [usual[self.of_slot == season].mean(axis=0) for season in range(len(self.names))]


@dataclass(frozen=True, eq=False)
class Survey:
    cube: Cube
    """The copy. It reads fastest in blocks of `shape`."""
    shape: Shape
    stored: Scratch
    seasons: Seasons
    cover_dates: Timeline | None
    """Of the land cover's SHARES."""
    has_heights: bool

    def maps(self, window: Window) -> Maps:
        return Maps.of(self.stored.read(window, self.stored.bands, Tally()))

    def windows(self) -> list[Window]:
        """The whole map, in pieces that do not depend on the memory budget."""
        return list(self.cube.grid.whole.split(256, 512))


def survey_cube(cube: Cube, ground: Ground, shape: Shape, job: Job) -> Survey:
    if is_anomaly(cube.quantity):
        raise InputError(
            f"{cube.name} holds anomalies, in which no place is warmer than another. Use the original cube."
        )
    seasons, shares, heights = Seasons.of(cube.timeline), ground.shares_under(cube), ground.heights_under(cube)
    stored = Scratch(cube.grid, len(Maps._fields) - 1 + len(seasons.names), job)
    copy = Scratch(cube.grid, len(cube), job, (shape.height, shape.width))
    known = np.zeros(3, bool)

    def take(block: Block, outcome: tuple[np.ndarray, np.ndarray]) -> None:
        stored.write(Block(block.window, stored.bands), outcome[0])
        copy.write(block, outcome[1])
        maps = Maps.of(outcome[0])
        known[:] |= [np.isfinite(maps.level + other).any() for other in (0, maps.water, maps.height)]

    times = cube.timeline.decimal_years - cube.timeline.decimal_years[0]
    is_fine = not cube.grid.crs or central_spacing(cube.grid).down <= _LARGEST_CELL_KM
    tells_water = is_fine and is_in_degrees(cube.quantity) and shares is None
    measure = partial(_measure, tells_water, seasons, times / (times[-1] or 1), shares, heights)
    map_blocks(job, cube, shape, measure, take, effort=1)
    if not known[0]:
        raise InputError(f"{cube.name} has no values in these dates.")
    for given, is_known in zip((ground.landcover, ground.elevation), known[1:], strict=True):
        if given is not None and not is_known:
            raise InputError(f"{given.name} has no values where {cube.name} has. Check their coordinate systems.")
    cover_dates = None if shares is None else shares.timeline
    return Survey(StoredCube(cube, copy), shape, stored, seasons, cover_dates, heights is not None)


def _measure(
    tells_water: bool,
    seasons: Seasons,
    times: np.ndarray,
    shares: Cube | None,
    heights: Cube | None,
    block: Block,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    values[np.isinf(values)] = np.nan
    series, window, cycle = values.reshape(len(values), -1), block.window, seasons.cycle
    bands = np.full((len(Maps._fields) - 1 + len(seasons.names), window.cells), np.nan, np.float32)
    maps = Maps.of(bands)
    for cells in slabs(*series.shape):
        part = np.ascontiguousarray(series[:, cells])
        usual = cycle.means(part, bridge=True)
        maps.level[cells], maps.seasons[:, cells] = usual.mean(axis=0), seasons.means(usual)
        maps.change[cells], maps.variability[cells], maps.count[cells] = _describe(part, usual, cycle.of_band, times)
    if not tells_water:
        maps.variability[:] = np.nan
    if heights is not None:
        maps.height[:] = heights.read(window, heights.bands, Tally()).ravel()
    if shares is not None:
        for name, share in zip(SHARES, shares.read(window, shares.bands, Tally()), strict=True):
            getattr(maps, name)[:] = share.ravel()
    return bands.reshape(-1, *window.shape), values


@kernel
def _describe(
    values: np.ndarray, usual: np.ndarray, slots: np.ndarray, times: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = values.shape[1]
    count, time_sum, time_squares, products = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    jumps, previous = np.zeros(size), np.zeros(size)
    for step in range(len(values)):
        row, expected, time = values[step], usual[slots[step]], times[step]
        for cell in range(size):
            seen = 1.0 if row[cell] == row[cell] else 0.0
            anomaly = row[cell] - expected[cell] if seen else previous[cell]
            jumps[cell] += abs(anomaly - previous[cell])
            previous[cell] = anomaly
            products[cell] += anomaly * time * seen
        for cell in range(size):
            seen = 1.0 if row[cell] == row[cell] else 0.0
            count[cell] += seen
            time_sum[cell] += time * seen
            time_squares[cell] += time * time * seen
    spread = time_squares - time_sum**2 / count
    change = np.where(spread > 1e-9, products / spread, np.nan)
    return change, np.where(count >= _FEWEST_FOR_VARIABILITY, jumps / count, np.nan), count
