"""The rows that a static model learns from: stations' predictors and temperatures, with their regions and folds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..processing.core.air_temperature.regions import region_by_rule
from ..processing.core.choices import ALL
from ..processing.core.cube.grid import WGS84, Grid
from ..processing.core.cube.projection import transform
from ..processing.core.cube.quantity import CELSIUS
from ..processing.core.errors import InputError, listing
from ..processing.core.geodetector.on_tables import detect_in_table
from ..processing.core.geodetector.strata import DiscretizationOptions
from ..processing.core.models.card import Box
from ..processing.core.models.model_area import area_around
from ..processing.core.read.cubes.open_many import open_cubes
from ..processing.core.read.cubes.reader import ReadOptions
from ..processing.core.read.series.series import SeriesOptions
from ..processing.core.read.series.temperatures import errors_by_unit
from ..processing.core.read.series.unit_columns import units_field
from ..processing.core.read.series.values import read_values
from ..processing.core.read.table_files.reader import read_table
from ..processing.core.read.table_files.table import Table
from ..processing.core.runtime.job import Job, Silence
from ..processing.core.stations.sampling import sample_stations
from ..processing.core.stations.stations import read_stations
from ..processing.core.summaries.scene_means import SCENE
from ..processing.core.train.station_regions import regions_on_a_map
from ..processing.core.write.tables import TableOutput
from ..processing.core.zones.areas import open_areas
from .derived import StationRows, with_derived
from .recipe import Recipe, StationData, temperature_units
from .recipe_file import locate

FOLDS = 5


def read_rows(recipe: Recipe, data: StationData, path: Path, job: Job) -> StationRows:
    """The rows have `zone`, `date`, `region`, `fold`, `x`, `y`, `crs` and each input, without gaps."""
    table, grid = _sample(recipe, data, path, job) if data.rasters else (read_table(locate(data.file, path), job), None)
    names = [channel.name for channel in recipe.channels]
    rows = pd.DataFrame(
        _inputs(recipe, table, job) | {name: table.numbers(table.require("inputs", name)) for name in "xy"}
    )
    rows["zone"], rows["date"] = (
        table.texts(table.require("file", "zone")),
        table.dates(table.require("file", "date"))[0],
    )
    rows["crs"] = read_stations(table, None, table.crs, job, None).crs
    if data.region_map:
        rows["region"] = regions_on_a_map(table, open_areas(locate(data.region_map, path), job), data.region_field, job)
    elif data.region_field:
        rows["region"] = table.texts(table.require("region_field", data.region_field))
    elif data.regions:
        if unknown := {name for rule in data.regions.values() for name in rule} - set(names):
            raise InputError(f"A region's rule names {listing(unknown)}, which is not among the inputs.")
        index = region_by_rule(list(data.regions.values()), {name: rows[name].to_numpy() for name in names})
        rows["region"] = np.array([*data.regions, ""])[index]
    else:
        rows["region"] = ALL
    rows = rows[rows["zone"].isin(rows["zone"][rows["region"] != ""])]
    if (count := rows.dropna(subset=names + ["x", "y"] * data.derive)["zone"].nunique()) < 2 * FOLDS:
        raise InputError(f"Training needs {2 * FOLDS} stations with every input, and has {count}.")
    found = with_derived(rows, recipe.channels, grid) if data.derive else StationRows(rows, recipe.channels)
    rows = found.rows[found.rows["region"] != ""].dropna(subset=names).reset_index(drop=True)
    return found._replace(rows=rows.assign(fold=_folds(rows, data, path, job)))


def _inputs(recipe: Recipe, table: Table, job: Job) -> dict[str, np.ndarray]:
    """Each input's values. The model's map is labelled °C, so its target must be shown to be in °C."""
    values, in_celsius = {}, []
    for channel in recipe.channels:
        field = table.require("inputs", channel.name)
        # A sampled table's own column of units is later than the recipe's word on the observations.
        is_converted = (column := units_field(table, field)) and (table.frame[column] == CELSIUS).any()
        units = None if is_converted else temperature_units(channel)
        values[channel.name], quantity = read_values(table, field, field, units, job)
        in_celsius += [channel.name] * (quantity.units == CELSIUS)
    [target] = (channel.name for channel in recipe.channels if channel.target)
    fits = [errors_by_unit(values[target], values[name]) for name in in_celsius]
    if not fits or min(fit[CELSIUS] for fit in fits) > min(min(fit.values()) for fit in fits):
        raise InputError(
            f"Nothing shows that {target} is in °C. Give that input its units in the recipe: degC, degF or K."
        )
    return values


def area_of_stations(rows: pd.DataFrame, job: Job) -> tuple[Box, ...]:
    places = rows[["x", "y", "crs"]].dropna().drop_duplicates()
    if places.empty or not (crs := places["crs"].iloc[0]):
        job.warn("The stations have no coordinate system, so the model will run anywhere. Give the recipe an area.")
        return ()
    return area_around(*transform(crs, WGS84, places["x"].to_numpy(), places["y"].to_numpy()))


def _sample(recipe: Recipe, data: StationData, path: Path, job: Job) -> tuple[Table, Grid | None]:
    """What the tool Sample at stations would write, and the grid of the rasters with dates, if they share one."""
    rasters = [
        (locate(raster.file, path), ReadOptions(str(raster.variable) or None, allow_undated=True))
        for raster in data.rasters
    ]
    cubes = [cube for file, options in rasters for cube in open_cubes(file, job, options)]
    tables = locate(data.file, path), locate(data.observations or data.file, path)
    [units] = (temperature_units(channel) for channel in recipe.channels if channel.target)
    fields, nowhere = SeriesOptions(data.value_field, data.zone_field, units=units), TableOutput(None, job)
    with_means = any(channel.name.endswith(SCENE) for channel in recipe.channels)
    rows = sample_stations(
        cubes, *tables, fields, nowhere, job, station_field=None, min_coverage=0.5, scene_means=with_means
    )
    grid = cubes[0].grid
    is_shared = all(cube.grid.matches(grid) for cube in cubes if len(cube) > 1)
    return replace(read_table(rows, job), crs=grid.crs), grid if is_shared else None


def _folds(rows: pd.DataFrame, data: StationData, path: Path, job: Job) -> np.ndarray:
    """From a table of stations and folds, or dealt out within each region. Folds by date test another thing."""
    if data.folds_by == "date":
        return pd.factorize(rows["date"], sort=True)[0] % FOLDS
    if not data.fold_file:
        stations = rows.drop_duplicates("zone").sample(frac=1, random_state=0).sort_values("region", kind="stable")
        return pd.Index(stations["zone"]).get_indexer(rows["zone"]) % FOLDS
    table = read_table(locate(data.fold_file, path), job)
    zones, numbers = table.texts(table.require("fold_file", "zone")), table.numbers(table.require("fold_file", "fold"))
    folds = rows["zone"].map(dict(zip(zones, numbers, strict=True)))
    if len(lacking := rows["zone"][~folds.isin(range(1, FOLDS + 1))].unique()):
        raise InputError(f"{table.name} gives no fold from 1 to {FOLDS} for {listing(lacking)}.")
    return folds.to_numpy(int) - 1


def select_predictors(rows: pd.DataFrame, target: str, predictors: list[str]) -> pd.DataFrame:
    """GeoDetector's q and `selected` for each predictor, on the values and on their departures from each date's mean.

    The seasonal cycle swamps what differs between places, so on the values alone elevation would never be chosen.
    """
    columns, found = [target, *predictors], []
    departures = rows[columns] - rows.groupby("date")[columns].transform("mean")
    for basis, frame in (("value", rows[columns]), ("departure", departures.round(6))):
        varying = [name for name in predictors if frame[name].nunique() > 1]
        if varying:
            with Job("geodetector", feedback=Silence()) as job:
                fields = {"value_field": target, "categorical": None, "continuous": varying, "region_field": None}
                factors = detect_in_table(Table("the stations", frame), DiscretizationOptions(), job, **fields).factors  # type: ignore[arg-type]
            found.append(factors[["factor", "q", "selected"]].assign(basis=basis))
    return pd.concat(found)
