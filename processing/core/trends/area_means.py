"""The mean of an area on each date, such that cloud over a part of it does not move it.

Each cell's usual value is taken out, the anomalies of the cells in view are averaged, and the usual value of the whole
area is added back. The usual values are fitted together with a trend, or a cloudy area would seem to warm more slowly.

This serves every fixed area: a map, a zone, a class, a city and its ring. Two tools need another statistic. Hot spots
gives each cell a circle of its own (`heat.surroundings`), and Abrupt shifts takes a median (`change_point_map`).
"""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ..align.coverage import Weights
from ..cube.cube import Cube
from ..cube.grid import Grid, Window
from ..cube.projection import cell_areas
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..runtime.job import Job
from ..runtime.kernels import kernel, slabs
from ..summaries.climatology import FEWEST_YEARS
from ..summaries.seasonal_cycle import SeasonalCycle
from .anomalies import Anomalies, Deseasonaliser


class Zones(Protocol):
    """`PolygonZones`, `ClassZones`, or anything else that gives each zone's fraction of each cell. They may overlap."""

    names: np.ndarray

    def touches(self, window: Window) -> bool: ...

    def weights(self, window: Window) -> tuple[np.ndarray, Weights]:
        """The numbers of the zones in a window, and their fractions of its cells."""


class WholeMap:
    names = np.array(["all"], object)

    def touches(self, window: Window) -> bool:
        return True

    def weights(self, window: Window) -> tuple[np.ndarray, Weights]:
        return np.zeros(1, int), Weights(np.array([0, window.cells]), np.arange(window.cells), np.ones(window.cells))


class Members(NamedTuple):
    """Entries that each give a zone an area of one series."""

    series: np.ndarray
    zones: np.ndarray
    areas: np.ndarray


@dataclass(eq=False)
class AreaSums:
    """Sums weighted by true area, each with a row for each zone. They add up over blocks."""

    anomalies: np.ndarray
    """Zones by steps, of the cells in view."""
    seen: np.ndarray
    """Zones by steps: the area in view."""
    usual: np.ndarray
    """Zones by times of year."""
    area: np.ndarray
    """Of the cells with enough years."""
    area_of_amounts: np.ndarray
    """Of those whose trend is that of their yearly means, as with rain."""
    spans: np.ndarray
    """Of the squared number of steps from each cell's first value to its last."""

    @classmethod
    def zero(cls, zones: int, steps: int, slots: int) -> "AreaSums":
        return cls(*(np.zeros((zones, *shape)) for shape in ((steps,), (steps,), (slots,), (), (), ())))

    def add(self, other: "AreaSums", zones: np.ndarray | slice = slice(None)) -> None:
        for field in fields(self):
            getattr(self, field.name)[zones] += getattr(other, field.name)

    def add_cells(self, found: Anomalies, members: Members) -> None:
        sums = self.anomalies, self.seen, self.usual, self.area, self.area_of_amounts, self.spans
        _add_cells(found.series, found.offsets, found.usual, found.by_year, *members, *sums)

    def __getitem__(self, zones: np.ndarray | slice) -> "AreaSums":
        return AreaSums(*(getattr(self, field.name)[zones] for field in fields(self)))

    def __sub__(self, other: "AreaSums") -> "AreaSums":
        return AreaSums(*(getattr(self, field.name) - getattr(other, field.name) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class AreaMeans:
    """Arrays are steps by zones, with NaN where nothing of a zone was in view."""

    timeline: Timeline
    quantity: Quantity
    sums: AreaSums
    cycle: SeasonalCycle

    def of(self, zones: np.ndarray | slice) -> "AreaMeans":
        return replace(self, sums=self.sums[zones])

    @property
    def levels(self) -> np.ndarray:
        """Each zone's usual value over the year, in the middle of the record."""
        return _ratio(self.sums.usual @ self.cycle.shares, self.sums.area)

    @property
    def yearly(self) -> tuple[np.ndarray, np.ndarray]:
        """The years, and years by zones: the level plus the mean anomaly, which a missing season does not move."""
        years, firsts = np.unique(self.timeline.years, return_index=True)
        totals, seen = (np.add.reduceat(sums.T, firsts) for sums in (self.sums.anomalies, self.sums.seen))
        return years, self.levels + _ratio(totals, seen)

    @property
    def anomalies(self) -> np.ndarray:
        """Against the zone's usual value in the middle of the record."""
        return _ratio(self.sums.anomalies, self.sums.seen).T

    @property
    def values(self) -> np.ndarray:
        usual = _ratio(self.sums.usual, self.sums.area[:, None]).T
        return np.maximum(self.anomalies + usual[self.cycle.slots], self.quantity.lowest)

    @property
    def in_view(self) -> np.ndarray:
        """The share of each zone's area, from 0 to 1."""
        return np.nan_to_num(_ratio(self.sums.seen, self.sums.area[:, None]).T)


def area_means(cube: Cube, zones: Zones, job: Job, min_years: int | None = None) -> AreaMeans:
    """Reads the cube once. As in a trend map, a cell counts if it has values in `min_years`, or else half the years."""
    cube.require_numbers()
    deseasonalise = Deseasonaliser(cube.timeline, cube.quantity, min_years)
    if deseasonalise.is_too_short:
        job.info(f"A climatology needs {FEWEST_YEARS} years, so areas with gaps get the plain mean of {cube.name}.")
    totals = AreaSums.zero(len(zones.names), len(cube), len(deseasonalise.cycle.phases))
    shape = blocks.series_shape(cube, job.settings, bytes_per_cell=128)
    measure = partial(_measure, deseasonalise, zones, cube.grid)
    map_blocks(job, cube, shape, measure, lambda _, found: totals.add(*found), effort=1, wanted=zones.touches)
    return AreaMeans(cube.timeline, cube.quantity, totals, deseasonalise.cycle)


def _measure(
    deseasonalise: Deseasonaliser, zones: Zones, grid: Grid, block: Block, values: np.ndarray
) -> tuple[AreaSums, np.ndarray]:
    present, weights = zones.weights(block.window)
    order = np.argsort(weights.cells, kind="stable")
    cells, targets = weights.cells[order].astype(np.int64), weights.targets[order]
    areas = weights.weights[order] * cell_areas(grid, block.window).ravel()[cells]
    values = values.reshape(len(values), -1)
    sums = AreaSums.zero(len(present), len(values), len(deseasonalise.cycle.phases))
    for slab in slabs(*values.shape):
        entries = slice(*np.searchsorted(cells, [slab.start, slab.stop]))
        if entries.start < entries.stop:
            members = Members(cells[entries] - slab.start, targets[entries], areas[entries])
            sums.add_cells(deseasonalise(values[:, slab]), members)
    return sums, present


def _ratio(totals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    return totals / np.where(areas > 0, areas, np.nan)


@kernel
def _add_cells(
    series: np.ndarray,
    offsets: np.ndarray,
    usual: np.ndarray,
    by_year: np.ndarray,
    cells: np.ndarray,
    zones: np.ndarray,
    areas: np.ndarray,
    anomaly_sums: np.ndarray,
    seen: np.ndarray,
    usual_sums: np.ndarray,
    area_sums: np.ndarray,
    amount_sums: np.ndarray,
    span_sums: np.ndarray,
) -> None:
    for entry in range(len(cells)):
        cell, zone, area = cells[entry], zones[entry], areas[entry]
        values, offset, totals, weights = series[cell], offsets[cell], anomaly_sums[zone], seen[zone]
        if np.isnan(offset):
            continue
        for step in range(len(values)):
            valid = values[step] == values[step]
            totals[step] += area * (values[step] + offset) if valid else 0.0
            weights[step] += area if valid else 0.0
        for slot in range(len(usual)):
            usual_sums[zone, slot] += area * usual[slot, cell]
        area_sums[zone] += area
        amount_sums[zone] += area * by_year[cell]
        first, last = 0, len(values) - 1
        while first < last and np.isnan(values[first]):
            first += 1
        while first < last and np.isnan(values[last]):
            last -= 1
        span_sums[zone] += area * (last - first) ** 2
