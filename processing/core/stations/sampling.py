"""Reads cubes and static rasters at stations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..cube.cube import Cube
from ..cube.grid import Grid, Window
from ..cube.projection import to_cells
from ..cube.quantity import Quantity
from ..cube.timeline import UNDATED, Timeline
from ..errors import InputError, naming
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..read.cubes.open_many import column_names
from ..read.series.series import SeriesOptions, read_series
from ..read.series.temperatures import can_show_unit, settled
from ..read.series.unit_columns import with_units
from ..read.table_files.reader import read_table
from ..runtime.job import Job
from ..summaries import scene_means as scenes
from ..write.series_table import Column, long_table
from ..write.tables import ROW_EFFORT, TableOutput
from .stations import Stations, observed_in, read_stations

_ALWAYS = Timeline.of(np.array([UNDATED]), "day")


def sample_stations(
    cubes: Sequence[Cube],
    station_source: Any,
    observation_source: Any,
    fields: SeriesOptions,
    output: TableOutput,
    job: Job,
    *,
    station_field: str | None,
    min_coverage: float,
    scene_means: bool,
) -> pd.DataFrame:
    """A row for each station and date. Beside longer cubes, one map holds for all dates."""
    observations = None if observation_source is None else read_series(read_table(observation_source, job), fields, job)
    stations = read_stations(read_table(station_source, job), station_field, cubes[0].grid.crs, job, observations)
    taken = ["zone", "date", "x", "y", *([observations.variable] if observations else [])]
    columns: list[Column] = [("x", _ALWAYS, stations.x[:, None]), ("y", _ALWAYS, stations.y[:, None])]
    quantities: dict[str, Quantity] = {}
    longest, sizes = max(map(len, cubes)), [cube.size for cube in cubes]
    read_share = sum(sizes) / (sum(sizes) + ROW_EFFORT * longest * len(stations.names))
    with job.phase(0, read_share):
        for cube, name in zip(job.each(cubes, sizes), column_names(cubes, taken), strict=True):
            quantities[name] = cube.quantity
            with_means = scene_means and len(cube) > 1
            with job.phase(0, 0.5 if with_means else 1):
                values = values_at(cube, stations, job).T
            columns.append((name, _ALWAYS if len(cube) == 1 < longest else cube.timeline, values))
            if with_means:
                with job.phase(0.5, 1):
                    means = scenes.scene_means(cube, job)
                columns.append((name + scenes.SCENE, cube.timeline, np.broadcast_to(means, values.shape)))
    if observations:
        timeline = next((dates for _, dates, _ in columns if not dates.is_undated), observations.timeline)
        values = observed_in(timeline, observations, stations, min_coverage, job)
        references = [name for name, quantity in quantities.items() if can_show_unit(quantity)]
        pairs = ((values, read.T, name) for name, dates, read in columns if dates is timeline and name in references)
        observed = settled(replace(observations, timeline=timeline, values=values), pairs, job)
        columns.append((observed.variable, timeline, observed.values.T))
        quantities[observed.variable] = observed.quantity
    table = with_units(long_table(stations.names, columns, job), quantities)
    points = shapely.points(stations.x, stations.y)
    points[np.isnan(stations.x + stations.y)] = None
    output.write(table, points.repeat(len(table) // len(points)), stations.crs, since=read_share)
    return table


def cells_of(stations: Stations, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Each station's row and column, which may be off the grid."""
    x, y = to_cells(grid, stations.crs, stations.x, stations.y)
    rows, columns = (np.floor(np.clip(np.nan_to_num(axis, nan=-1), -1, 2**31)).astype(np.int64) for axis in (y, x))
    return rows, columns


def on_grid(stations: Stations, grid: Grid) -> np.ndarray:
    """The numbers of the stations that lie on it."""
    return _within(*cells_of(stations, grid), grid.whole)


def _within(rows: np.ndarray, columns: np.ndarray, window: Window) -> np.ndarray:
    down, across = rows - window.row, columns - window.column
    return np.flatnonzero((down >= 0) & (down < window.height) & (across >= 0) & (across < window.width))


def values_at(cube: Cube, stations: Stations, job: Job, *, quiet: bool = False) -> np.ndarray:
    """Steps by stations: the value of the cell that holds each."""
    rows, columns = cells_of(stations, cube.grid)
    within = partial(_within, rows, columns)
    if not len(inside := within(cube.grid.whole)):
        raise InputError(f"No station of {stations.source} lies on {cube.name}. Check their coordinate systems.")
    if len(inside) < len(rows) and not quiet:
        job.warn(f"{cube.name} does not cover {naming('station', np.delete(stations.names, inside))}.")
    values = np.full((len(cube), len(rows)), np.nan, np.float32)

    def pick(block: Block, read: np.ndarray) -> np.ndarray:
        in_block = within(block.window)
        return read[:, rows[in_block] - block.window.row, columns[in_block] - block.window.column]

    def take(block: Block, picked: np.ndarray) -> None:
        values[np.ix_(block.bands, within(block.window))] = picked

    shape = blocks.sparse_shape(cube, job.settings)
    map_blocks(job, cube, shape, pick, take, wanted=lambda window: len(within(window)) > 0)
    return values
