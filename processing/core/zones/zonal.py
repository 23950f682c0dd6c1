"""Statistics of cubes by zone, for all their dates in one pass."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..align.coverage import Weights
from ..align.regrid import Cropped
from ..choices import ZONE_STATISTICS, choose_several
from ..cube.cube import Cube
from ..cube.grid import Grid, Window
from ..cube.projection import cell_areas
from ..errors import InputError, naming
from ..parallel import blocks
from ..parallel.blocks import Block, Shape
from ..parallel.runner import map_blocks
from ..read.cubes.open_many import column_names
from ..read.series.unit_columns import with_units
from ..read.table_files.table import Table
from ..runtime.cancellation import checkpoint
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..summaries.climatology import FEWEST_YEARS, Cycle
from ..write.series_table import long_table
from ..write.tables import ROW_EFFORT, TableOutput
from . import zonal_kernels as kernels
from .classes import ClassZones, class_codes
from .polygons import PolygonZones, dissolve

Zones = PolygonZones | ClassZones
MOST_ROWS = 100_000_000
# The months of a whole tile fit, so that its values need no copy.
_USUAL_VALUES_AT_ONCE = 2**18


def placer(zones: Table | Cube, field: str | None, job: Job) -> Callable[[Grid], Zones]:
    """What lays the zones over a grid."""
    if isinstance(zones, Cube):
        return partial(ClassZones, zones, class_codes(zones, job))
    return partial(PolygonZones, *dissolve(zones, zones.labels(field, job), job), zones.crs)


def zonal_series(
    cubes: Sequence[Cube],
    zones: Table | Cube,
    output: TableOutput,
    job: Job,
    *,
    zone_field: str | None,
    statistics: str | Iterable[str],
    gaps: str,
) -> pd.DataFrame:
    wanted = choose_several("STATISTICS", statistics, ZONE_STATISTICS) or ("mean",)
    place, grids = placer(zones, zone_field, job), Counter(cube.grid for cube in cubes)
    weighers = {grid: _Weigher(place(grid), keep="median" in wanted or uses > 1) for grid, uses in grids.items()}
    names, longest = weighers[cubes[0].grid].zones.names, max(cubes, key=len)
    if (rows := len(names) * len(longest)) > MOST_ROWS:
        raise InputError(
            f"The table would have {rows:,} rows; the limit is {MOST_ROWS:,}. Aggregate {longest.name} first."
        )
    sizes, columns, quantities = [cube.size for cube in cubes], [], {}
    read_share = sum(sizes) / (sum(sizes) + ROW_EFFORT * rows)
    with job.phase(0, read_share):
        for cube, name in zip(job.each(cubes, sizes), column_names(cubes, ["zone", "date"]), strict=True):
            cube.require_numbers()
            quantities[name] = cube.quantity
            found = _statistics(cube, weighers[cube.grid], wanted, gaps, zones.name, job)
            columns += [
                (name if key == "mean" else f"{name}_{key}", cube.timeline, series) for key, series in found.items()
            ]
    table = with_units(long_table(names, columns, job), quantities)
    output.write(table, since=read_share)
    return table


@dataclass(frozen=True)
class _WindowWeights:
    zones: np.ndarray
    fractions: Weights
    areas: np.ndarray
    """The true area that each entry of `fractions` covers."""


class _Weigher:
    """Works out each window's weights, and keeps them if they will be needed again."""

    def __init__(self, zones: Zones, keep: bool) -> None:
        self.zones, self.keep = zones, keep
        self.kept: dict[Window, _WindowWeights] = {}

    def __call__(self, window: Window) -> _WindowWeights:
        if window in self.kept:
            return self.kept[window]
        zones, fractions = self.zones.weights(window)
        areas = fractions.weights * cell_areas(self.zones.grid, window).ravel()[fractions.cells]
        weights = _WindowWeights(zones, fractions, areas)
        if self.keep:
            self.kept[window] = weights
        return weights


def _statistics(
    cube: Cube, weigher: _Weigher, wanted: Sequence[str], gaps: str, name: str, job: Job
) -> dict[str, np.ndarray]:
    """Each statistic, and the valid fraction, as zones by steps."""
    zones, cycle = weigher.zones, Cycle.of(cube.timeline)
    if "mean" in wanted and gaps == "anomaly" and not cycle.has_enough_years:
        job.info(f"A climatology needs {FEWEST_YEARS} years, so zones with gaps get the plain mean of {cube.name}.")
    adjust = "mean" in wanted and gaps == "anomaly" and cycle.has_enough_years
    totals = _Totals(len(zones.names))
    shape = blocks.series_shape(cube, job.settings, bytes_per_cell=16 * len(cycle))
    measure = partial(_measure, weigher, cycle if adjust else None, bool({"sum", "min", "max", "std"} & set(wanted)))
    with job.phase(0, 0.3 if "median" in wanted else 1):
        map_blocks(job, cube, shape, measure, totals.add, wanted=zones.touches)
    if not totals.windows or not (covered := totals["area"][:, 0] > 0).any():
        raise InputError(f"No zone of {name} overlaps {cube.name}. Check their coordinate systems.")
    if not covered.all():
        job.warn(f"{cube.name} has no cells in {naming('zone', zones.names[~covered])}, so those rows are empty.")

    found = _finished(totals, wanted, cycle if adjust else None, zones, cube.quantity.lowest)
    if "median" in wanted:
        with job.phase(0.3, 1):
            found["median"] = _medians(cube, weigher, totals.windows, job)
    return found


def _finished(
    totals: dict[str, np.ndarray], wanted: Sequence[str], cycle: Cycle | None, zones: Zones, lowest: float
) -> dict[str, np.ndarray]:
    """The statistics that follow from the sums. They overwrite the sums, each as large as a column of the table."""
    found, seen = {}, totals["seen"]
    seen[unseen := ~(seen > 0)] = np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.divide(totals["weighted"], seen, out=totals["weighted"])
        if cycle:
            adjusted = (totals["usual"] / totals["ever"]).take(cycle.of_band, axis=1)
            adjusted -= np.divide(totals["usual_seen"], seen, out=totals["usual_seen"])
            adjusted += mean
            found["mean"] = np.maximum(adjusted, lowest, out=adjusted)
        elif "mean" in wanted:
            found["mean"] = mean
        valid = seen / (totals["area"][:, 0] + zones.area_off_the_grid(totals["cells"][:, 0]))[:, None]
        valid[unseen] = 0
        found["valid"] = valid.round(9, out=valid)
        found |= {key: np.where(unseen, np.nan, totals[key]) for key in ("sum", "min", "max") if key in wanted}
        if "std" in wanted:
            variance = np.maximum(totals["squares"] / seen - mean**2, 0)
            found["std"] = np.where(totals["max"] == totals["min"], 0, np.sqrt(variance))
    return found


def _measure(
    weigher: _Weigher, cycle: Cycle | None, with_spread: bool, block: Block, values: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The zones in a block, and their sums within it."""
    weights = weigher(block.window)
    values, (starts, cells, fractions), areas = (
        np.ascontiguousarray(values).reshape(len(values), -1),
        weights.fractions,
        weights.areas,
    )
    targets, count = weights.fractions.targets, len(weights.zones)
    sums = {
        "area": np.bincount(targets, areas, count)[:, None],
        "cells": np.bincount(targets, fractions, count)[:, None],
    }
    usual, slots = np.zeros((1, values.shape[1]), np.float32), np.zeros(len(values), np.int64)
    if cycle:
        usual, slots = np.empty((len(cycle), values.shape[1]), np.float32), cycle.of_band
        for part in slabs(len(cycle), values.shape[1], _USUAL_VALUES_AT_ONCE):
            usual[:, part] = cycle.means(values[:, part], bridge=True)
        sums["usual"], ever, _ = kernels.weighted_sums(usual, usual, np.arange(len(usual)), starts, cells, areas)
        sums["ever"] = ever[:, :1]
    checkpoint()
    sums["weighted"], sums["seen"], usual_seen = kernels.weighted_sums(values, usual, slots, starts, cells, areas)
    if cycle:
        sums["usual_seen"] = usual_seen
    if with_spread:
        sums["sum"], sums["squares"], sums["min"], sums["max"] = kernels.spreads(
            values, starts, cells, fractions, areas
        )
    return weights.zones, sums


class _Totals(dict[str, np.ndarray]):
    """The blocks' sums, put together by zone."""

    def __init__(self, zone_count: int) -> None:
        self.zone_count = zone_count
        self.windows: list[Window] = []

    def add(self, block: Block, outcome: tuple[np.ndarray, dict[str, np.ndarray]]) -> None:
        zones, sums = outcome
        self.windows.append(block.window)
        for key, values in sums.items():
            combine, start = {"min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}.get(key, (np.add, 0.0))
            if key not in self:
                self[key] = np.full((self.zone_count, values.shape[1]), start)
            self[key][zones] = combine(self[key][zones], values)


def _medians(cube: Cube, weigher: _Weigher, windows: Sequence[Window], job: Job) -> np.ndarray:
    """A median needs a whole zone at once, so this second pass goes map by map."""
    extent, count = weigher.zones.extent or cube.grid.whole, len(weigher.zones.names)
    pieces = []
    for window in sorted(windows):
        weights = weigher(window)
        rows, columns = np.divmod(weights.fractions.cells.astype(np.int64), window.width)
        cells = (rows + window.row - extent.row) * extent.width + columns + window.column - extent.column
        pieces.append((weights.zones[weights.fractions.targets], cells, weights.areas))
    zones, cells, areas = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(zones, kind="stable")
    merged = Weights(np.append(0, np.cumsum(np.bincount(zones, minlength=count))), cells[order], areas[order])
    medians = np.empty((count, len(cube)))

    def take(block: Block, values: np.ndarray) -> None:
        medians[:, block.bands] = values

    cropped = Cropped(cube, extent)
    depth = max(blocks.band_shape(cropped, job.settings).values // extent.cells, 1)
    map_blocks(job, cropped, Shape(depth, *extent.shape), partial(_block_medians, merged), take)
    return medians


def _block_medians(weights: Weights, _: Block, values: np.ndarray) -> np.ndarray:
    return kernels.medians(np.ascontiguousarray(values).reshape(len(values), -1), *weights)
