"""Reads and checks the layers that a model learns from, and copies them to plain files for the training process.

That process cannot see a layer's selection, edits or settings, and a recipe needs files.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..align.regrid import regrid
from ..cube.quantity import CELSIUS, Quantity, is_temperature
from ..cube.timeline import Timeline
from ..errors import InputError, listing
from ..forecast.axis import Axis, amounts_to, model_step
from ..forecast.stack import stack_cubes
from ..models.binding import FEWEST_DEPTHS
from ..models.candidates import beside_in_table, described
from ..models.channel_weights import centimetres
from ..read.cubes.open_many import column_names, open_cubes
from ..read.cubes.reader import ReadOptions, open_cube
from ..read.series.joining import aligned, read_drivers
from ..read.series.series import SeriesOptions, read_series
from ..read.series.temperatures import as_temperature, unit_shown_by
from ..read.series.unit_columns import SUFFIX, with_units
from ..read.table_files.reader import read_table
from ..runtime.job import Job, Silence
from ..stations.sampling import sample_stations
from ..write.rasters import Output, write_cube
from ..write.series_table import long_table
from ..write.tables import TableOutput
from ..zones.areas import open_areas
from .station_regions import regions_on_a_map
from .tasks import AIR, SOIL, TASKS, WEEKLY_GRID

# Training holds its data in memory, several times over.
MOST_VALUES = 10**8
MOST_GRID_CELLS = 5000
_MOST_SERIES = 20_000
REGION = "region"


@dataclass(frozen=True)
class Layers:
    """The tool's parameters of the same names."""

    task: str
    input: Any = None
    stations: Any = None
    station_field: str | None = None
    observations: Any = None
    drivers: Sequence[str] | None = None
    regions: Any = None
    region_field: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    fields: SeriesOptions = field(default_factory=SeriesOptions)


@dataclass(frozen=True, eq=False)
class TrainingData:
    origin: str
    """What the data are, in words."""
    quantities: dict[str, Quantity]
    """By the model's names for them. The first is the target."""
    files: dict[str, Path]
    """Of each quantity."""
    places: int
    steps: int
    digest: str
    """Changes with the values."""
    timeline: Timeline | None = None
    years: float = 0
    has_regions: bool = False

    @property
    def target(self) -> Quantity:
        return next(iter(self.quantities.values()))


def copy_layers(layers: Layers, folder: Path, job: Job) -> TrainingData:
    if layers.task == AIR:
        if layers.input is None or layers.stations is None:
            raise InputError("Air temperature needs rasters as INPUT, and STATIONS with their measurements.")
        return _of_stations(layers, folder, job)
    if TASKS[layers.task].needs_maps and layers.input is None:
        raise InputError(f'The task "{layers.task}" needs a cube as INPUT.')
    if (layers.input is None) == (layers.observations is None):
        raise InputError("Give either cubes as INPUT or a table as OBSERVATIONS, and leave the other empty.")
    return (_of_table if layers.input is None else _of_cubes)(layers, folder, job)


def is_soil_layer(quantity: Quantity) -> bool:
    return quantity.standard_name == "soil_temperature" and centimetres(quantity.depth) is not None


def _soil_first(quantities: Sequence[Quantity]) -> list[int]:
    """The positions of the soil temperatures from the top down, and then of the rest."""
    depths = {at: centimetres(quantity.depth) or 0 for at, quantity in enumerate(quantities) if is_soil_layer(quantity)}
    if len(set(depths.values())) < max(len(depths), FEWEST_DEPTHS):
        raise InputError(
            f"The soil task needs one soil temperature at each of {FEWEST_DEPTHS} or more depths, and found "
            f"{listing(quantities[at].variable for at in depths) or 'none'}. Name them like soil_temp_5cm."
        )
    return [*sorted(depths, key=depths.__getitem__), *(at for at in range(len(quantities)) if at not in depths)]


def _years(timeline: Timeline, name: str, task_name: str) -> float:
    """The record's length, if it suits the task."""
    task = TASKS[task_name]
    if model_step(timeline) != task.step:
        raise InputError(
            f'The task "{task_name}" needs {task.step} steps, and {name} has {timeline.step} steps. '
            "Choose another TASK, or run Aggregate over time first."
        )
    if not amounts_to(years := len(timeline) / Axis.of(timeline, task.step, 0).steps_a_year, task.years):
        raise InputError(f'The task "{task_name}" needs {task.years} years, and {name} has {timeline.describe()}.')
    return years


def _of_cubes(layers: Layers, folder: Path, job: Job) -> TrainingData:
    cubes = open_cubes(layers.input, job, layers.reading, every_variable=layers.task == SOIL)
    if layers.task == SOIL:
        cubes = [cubes[at] for at in _soil_first([described(cube.quantity) for cube in cubes])]
    for cube in cubes:
        cube.require_numbers()
    main, grid = cubes[0], cubes[0].grid
    years, cells = _years(main.timeline, main.name, layers.task), grid.height * grid.width
    depth = len(stack_cubes(cubes, Axis.of(main.timeline, TASKS[layers.task].step, 0)))
    most, resampling = max(MOST_VALUES // depth, 1), "auto"
    if TASKS[layers.task].needs_maps:
        if cells > (most := min(most, MOST_GRID_CELLS) if layers.task == WEEKLY_GRID else most):
            raise InputError(
                f"{main.name} has {cells:,} cells, and with this many dates the limit is {most:,}. Crop it or make it "
                "coarser with Build cube from downloads."
            )
    elif (stride := math.ceil(math.sqrt(cells / min(most, _MOST_SERIES)))) > 1:
        height, width = max(grid.height // stride, 1), max(grid.width // stride, 1)
        sizes = {"cell_height": grid.cell_height * (grid.height // height), "height": height}
        sizes |= {"cell_width": grid.cell_width * (grid.width // width), "width": width}
        grid, resampling = replace(grid, **sizes), "nearest"  # type: ignore[arg-type]
        job.info(f"The model learns from {height * width:,} evenly spaced cells. It then runs on all of them.")
    names, digest = column_names(cubes), hashlib.sha256(repr(grid).encode())
    files = {name: folder / f"input{number}.nc" for number, name in enumerate(names, 1)}
    places = []
    for cube, path in zip(job.each(cubes, [cube.size for cube in cubes]), files.values(), strict=True):
        with Job(job.tool, feedback=Silence()) as copying:
            write_cube(regrid(cube, grid, resampling), Output(path, copying), job)
        with Job(job.tool, feedback=Silence()) as reading:
            values = open_cube(path, reading, ReadOptions(drift="keep")).load()
        digest.update(np.ascontiguousarray(values).data)
        digest.update(cube.timeline.starts.tobytes())
        places.append(int(np.isfinite(values).any(axis=0).sum()))
        if not places[-1]:
            raise InputError(f"{cube.name} has no values in the area of {main.name}.")
    quantities = {name: described(cube.quantity) for name, cube in zip(names, cubes, strict=True)}
    origin = f"{main.name}, {main.timeline.describe()}"
    return TrainingData(origin, quantities, files, places[0], len(main), digest.hexdigest(), main.timeline, years)


def _of_table(layers: Layers, folder: Path, job: Job) -> TrainingData:
    table, fields = read_table(layers.observations, job), layers.fields
    if layers.task == SOIL:
        beside = beside_in_table(table, fields, job)
        series = [candidate.read() for candidate in beside if is_soil_layer(candidate.quantity)]
    else:
        series = [read_series(table, fields, job)]
    drivers = read_drivers(table, fields, layers.drivers, None, job)
    series += [driver for driver in drivers if driver.variable not in [target.variable for target in series]]
    series = [replace(one, quantity=described(one.quantity)) for one in series]
    if layers.task == SOIL:
        series = [series[at] for at in _soil_first([one.quantity for one in series])]
    series = [
        as_temperature(one, fields.units, job) if is_temperature(one.quantity.standard_name) else one for one in series
    ]
    main = series[0]
    years = _years(main.timeline, main.name, layers.task)
    if (size := main.values.size * len(series)) > MOST_VALUES:
        raise InputError(f"{main.name} has {size:,} values, and the limit is {MOST_VALUES:,}. Set START.")
    quantities = {one.variable: one.quantity for one in series}
    columns = [(one.variable, main.timeline, aligned(one, main, job).T) for one in series]
    rows = with_units(long_table(main.zones, columns, job), quantities)
    with Job(job.tool, feedback=Silence()) as copying:
        TableOutput(path := folder / "series.csv", copying).write(rows)
    origin, files = f"{main.name}, {main.timeline.describe()}", dict.fromkeys(quantities, path)
    return TrainingData(
        origin, quantities, files, len(main.zones), len(main.timeline), _digest(rows), main.timeline, years
    )


def _of_stations(layers: Layers, folder: Path, job: Job) -> TrainingData:
    cubes = open_cubes(layers.input, job, replace(layers.reading, allow_undated=True), every_variable=True)
    tables = layers.stations, layers.stations if layers.observations is None else layers.observations
    options = {"station_field": layers.station_field, "min_coverage": 0.5, "scene_means": False}
    rows = sample_stations(cubes, *tables, layers.fields, TableOutput(None, job), job, **options)  # type: ignore[arg-type]
    *predictors, target = (name for name in rows.columns[4:] if pd.api.types.is_numeric_dtype(rows[name]))
    in_celsius = [name for name in (target, *predictors) if CELSIUS in set(rows.get(name + SUFFIX, ()))]
    shown = (unit_shown_by(rows[target].to_numpy(), rows[name].to_numpy()) for name in in_celsius)
    if target not in in_celsius and CELSIUS not in shown:
        raise InputError(f"Nothing shows that {target} is in °C. Set UNITS to degC, degF or K.")
    rows[target + SUFFIX] = CELSIUS
    sampled = dict(zip(column_names(cubes, ["zone", "date", "x", "y", target]), cubes, strict=True))
    quantities = {target: Quantity(target, "air_temperature", CELSIUS)}
    for name in predictors:
        quantities[name] = described(sampled[name].quantity)
    if layers.regions is not None:
        table = replace(read_table(rows, job), crs=cubes[0].grid.crs)
        rows[REGION] = regions_on_a_map(table, open_areas(layers.regions, job), layers.region_field, job)
        rows = rows[rows[REGION] != ""]
    # The rows with gaps are kept, because each date's mean is taken over them too.
    if (complete := rows.dropna(subset=list(quantities))).empty:
        raise InputError("No station has a measurement on a date on which every raster has a value there.")
    with Job(job.tool, feedback=Silence()) as copying:
        points = shapely.points(rows["x"], rows["y"])
        TableOutput(path := folder / "stations.gpkg", copying).write(rows, points, cubes[0].grid.crs)
    places, dates = complete["zone"].nunique(), complete["date"]
    origin = f"{places:,} stations, {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}"
    files, steps = dict.fromkeys(quantities, path), math.ceil(len(complete) / places)
    return TrainingData(origin, quantities, files, places, steps, _digest(rows), has_regions=layers.regions is not None)


def _digest(rows: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes()).hexdigest()
