"""Reads a recipe's sources with the plugin's own readers."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..processing.core.align.formula import Formula
from ..processing.core.align.regrid import regrid
from ..processing.core.cube.cube import Cube
from ..processing.core.cube.timeline import Timeline
from ..processing.core.errors import InputError
from ..processing.core.forecast.axis import Axis, model_step
from ..processing.core.forecast.stack import stack_cubes, stack_series
from ..processing.core.models.candidates import described
from ..processing.core.models.card import MOST_STEPS, Channel, Sequencing
from ..processing.core.parallel import blocks
from ..processing.core.parallel.blocks import Block
from ..processing.core.parallel.runner import map_blocks
from ..processing.core.prepare.aggregate import aggregate
from ..processing.core.read.cubes.open_many import open_map, open_preferring
from ..processing.core.read.cubes.reader import ReadOptions, open_cube
from ..processing.core.read.raster_files import files
from ..processing.core.read.series.series import Series, SeriesOptions, read_series
from ..processing.core.read.table_files.reader import read_table
from ..processing.core.runtime.job import Job
from ..processing.core.write.rasters import Output
from .recipe import Place, Recipe, Source, temperature_units
from .recipe_file import locate
from .records import Record

MOST_VALUES = 10**9


def read_record(source: Source, recipe: Recipe, time: Sequencing, path: Path, job: Job) -> Record:
    places = [source.inputs.get(channel.name, Place()) for channel in recipe.channels]
    paths = [_files(place.file or source.file, path) for place in places]
    if paths[0][0].is_dir() or files.is_raster(paths[0][0]):
        cubes = [_cube(*given, source, job) for given in zip(paths, places, recipe.channels, strict=True)]
        record = _of_cubes(cubes, source, recipe, time, path, job)
    elif recipe.kind == "series":
        record = _of_tables(paths, places, source, recipe.channels, time, job)
    else:
        raise InputError(f"A {recipe.kind} model learns from cubes, and the source {source.name} is a table.")
    return replace(record, fold=recipe.fold)


def _files(pattern: str, recipe: Path) -> list[Path]:
    if not pattern:
        raise InputError("Each source needs a file, or each of its inputs does.")
    path = locate(pattern, recipe)
    found = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not found:
        raise InputError(f"{recipe.name} needs {path}, which does not exist.")
    return found


def _axis(timeline: Timeline, time: Sequencing, name: str) -> Axis:
    if model_step(timeline) != time.step:
        raise InputError(
            f"{name} has {timeline.step} steps and the recipe {time.step} steps. Give the source a period."
        )
    return Axis.of(timeline, time.step, MOST_STEPS if time.step != "year" else 200)


def _cube(paths: list[Path], place: Place, channel: Channel, source: Source, job: Job) -> Cube:
    names = [place.variable] if isinstance(place.variable, str) else place.variable
    # A file's only variable will do for a target. In a file that inputs share, a driver is found by its own name.
    needed = None if channel.target or place.file else channel.name
    options = [ReadOptions(name or needed, source.start, drift=source.drift) for name in names]
    cubes = [open_preferring(paths, job, chosen, channel.name) for chosen in options]
    cube = cubes[0] if len(cubes) == 1 else Formula(cubes, _mean, cubes[0].quantity, job)
    if not source.period or cube.timeline.step == source.period:
        return cube
    with Job("aggregate", feedback=job.feedback) as inner_job:
        output = Output(job.scratch_folder() / f"{source.period}s.tif", inner_job)
        aggregate(
            cube,
            output,
            inner_job,
            period=source.period,
            months=source.months,
            statistic="auto",
            min_coverage=0.5,
            gaps="plain",
        )
    return open_cube(output.path, job)


def _mean(window: object, bands: object, *values: np.ndarray) -> np.ndarray:
    return np.mean(values, axis=0)


def _of_cubes(cubes: list[Cube], source: Source, recipe: Recipe, time: Sequencing, path: Path, job: Job) -> Record:
    axis, grid = _axis(cubes[0].timeline, time, cubes[0].name), cubes[0].grid
    stack, wanted = stack_cubes(cubes, axis), np.ones(grid.whole.shape, bool)
    if mask := source.mask:
        layer = open_map(_files(mask.file or source.file, path), job, ReadOptions(mask.variable or None))
        wanted = regrid(layer, grid).load()[0] >= mask.at_least
    cells = np.flatnonzero(wanted | (recipe.kind != "series"))
    if recipe.kind == "series" and len(cells) > source.places:
        cells = np.sort(np.random.default_rng(0).choice(cells, source.places, replace=False))
    if len(cells) * len(stack) > MOST_VALUES:
        raise InputError(f"The source {source.name} has over {MOST_VALUES:,} values. Lower its places, or crop it.")
    values, columns = np.empty((len(stack), len(cells)), np.float32), np.full(grid.whole.shape, -1)
    columns.flat[cells] = np.arange(len(cells))

    def take(block: Block, read: np.ndarray) -> None:
        places = columns[block.window.slices]
        values[:, places[places >= 0]] = np.where(wanted[block.window.slices], read, np.nan)[:, places >= 0]

    map_blocks(job, stack, blocks.series_shape(stack, job.settings, 0), None, take)
    values[:, np.isfinite(values[: axis.known]).sum(axis=0) < source.least_complete * len(cubes[0])] = np.nan
    if recipe.kind == "series":
        has_data = np.isfinite(values[: axis.known]).any(axis=0)
        values, cells = np.ascontiguousarray(values[:, has_data]), cells[has_data]
    shape = (1, len(cells)) if recipe.kind == "series" else grid.whole.shape
    centres = grid.x[cells % grid.width], grid.y[cells // grid.width]
    quantities = [described(cube.quantity) for cube in cubes]
    return Record(source, axis, values.reshape(len(cubes), axis.known, *shape), quantities, grid, centres)


def _of_tables(
    paths: list[list[Path]],
    places: list[Place],
    source: Source,
    channels: Sequence[Channel],
    time: Sequencing,
    job: Job,
) -> Record:
    tables = {file: read_table(file, job) for file in dict.fromkeys(file for group in paths for file in group)}
    series = []
    for group, place, channel in zip(paths, places, channels, strict=True):
        field = str(place.variable) or tables[group[0]].find(channel.name)
        units, drift = temperature_units(channel), source.drift
        fields = SeriesOptions(field, source.zone_field, source.date_field, source.start, units=units, drift=drift)
        filled = [file for file in group if len(group) == 1 or not field or tables[file].frame[field].notna().any()]
        series.append(_side_by_side([read_series(tables[file], fields, job) for file in filled]))
    axis = _axis(series[0].timeline, time, series[0].name)
    quantities = [described(variable.quantity) for variable in series]
    return Record(source, axis, stack_series(series, axis, job)[:, :, None], quantities)


def _side_by_side(parts: list[Series]) -> Series:
    """A file for each station becomes one series, with the files' names as zones."""
    if len(parts) == 1:
        return parts[0]
    timeline = Timeline.of(np.unique(np.concatenate([part.timeline.starts for part in parts])), parts[0].timeline.step)
    zones = [f"{part.name} {zone}" for part in parts for zone in part.zones]
    values, column = np.full((len(timeline), len(zones)), np.nan), 0
    for part in parts:
        values[np.searchsorted(timeline.starts, part.timeline.starts), column : column + len(part.zones)] = part.values
        column += len(part.zones)
    return replace(parts[0], zones=np.array(zones, object), timeline=timeline, values=values)
