"""Works out what is being compared with what, and scores it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..cube.cube import Cube
from ..cube.dates import parse_bound
from ..errors import InputError, listing
from ..read.cubes.open_many import open_preferring
from ..read.cubes.reader import ReadOptions, open_cube
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..zones.areas import is_raster_source, open_areas
from ..zones.zonal import placer
from .on_cubes import tally_cubes
from .on_tables import at_stations, forecasts_in, is_forecast_table, plain_series, tally_series
from .pairing import Prediction
from .tallies import Tallies, headline, whole_rows

_KELVIN_APART = (200, 350)


@dataclass(frozen=True)
class EvaluationOptions:
    """The tool's parameters of the same names."""

    variable: str | None = None
    start: Any = None
    end: Any = None
    predicted_field: str | None = None
    value_field: str | None = None
    zone_field: str | None = None
    date_field: str | None = None
    units: str | None = None
    zones: Any = None
    polygon_field: str | None = None
    stations: Any = None
    station_field: str | None = None
    drift: str = "auto"


def evaluate(predicted: Any, observed: Any, given: EvaluationOptions, job: Job) -> pd.DataFrame:
    """START and END choose among the predictions. Earlier observations still make the climatology."""
    sources = list(predicted) if isinstance(predicted, list | tuple) else [predicted]
    if len(kinds := set(map(is_raster_source, sources))) != 1:
        raise InputError("PREDICTED must be one or more cubes, or one or more tables, and not both.")
    if kinds.pop():
        cubes = [
            open_preferring(
                source, job, ReadOptions(None, given.start, given.end, drift=given.drift), given.variable or ""
            )
            for source in sources
        ]
        found = [
            _against_cube(cubes, observed, given, job)
            if is_raster_source(observed)
            else _against_stations(cubes, observed, given, job)
        ]
    elif is_raster_source(observed):
        raise InputError("A predicted table needs an observed table. Make one from the cube with Zonal series.")
    else:
        found = _against_table([read_table(source, job) for source in sources], read_table(observed, job), given, job)
    if not (found := [tallies for tallies in found if tallies.overall[0]]):
        raise InputError("No predicted value has an observed one at the same place and date.")
    table = pd.concat([tallies.table() for tallies in found], ignore_index=True)
    for row in whole_rows(table).itertuples():
        if _KELVIN_APART[0] < abs(row.bias) < _KELVIN_APART[1] and row.ubrmse < 30:
            raise InputError(
                f"The predictions and observations differ by {row.bias:+.0f}, as kelvin and Celsius do. Set UNITS."
            )
        job.info(headline(row))
    return table


def _against_cube(cubes: list[Cube], source: Any, given: EvaluationOptions, job: Job) -> Tallies:
    reading = ReadOptions(given.variable, drift=given.drift)
    observed = (
        open_cube(source, job, reading)
        if given.variable
        else open_preferring(source, job, reading, cubes[0].quantity.variable)
    )
    zones = (
        None if given.zones is None else placer(open_areas(given.zones, job), given.polygon_field, job)(cubes[0].grid)
    )
    return tally_cubes(cubes, observed, zones, job)


def _observations(table: Table, field: str | None, given: EvaluationOptions, job: Job) -> Series:
    return read_series(
        table, SeriesOptions(field, given.zone_field, given.date_field, units=given.units, drift=given.drift), job
    )


def _against_stations(cubes: list[Cube], source: Any, given: EvaluationOptions, job: Job) -> Tallies:
    table = read_table(source, job)
    places = table if given.stations is None else read_table(given.stations, job)
    observed = _observations(table, given.value_field or table.find(cubes[0].quantity.variable), given, job)
    return tally_series(*at_stations(cubes, places, observed, given.station_field, job), job)


def _against_table(tables: list[Table], table: Table, given: EvaluationOptions, job: Job) -> list[Tallies]:
    if not all(map(is_forecast_table, tables)):
        fields = SeriesOptions(
            given.value_field, given.zone_field, given.date_field, given.start, given.end, given.units, given.drift
        )
        predictions = [plain_series(own, given.predicted_field, fields, job) for own in tables]
        return [
            tally_series(
                predictions, _observations(table, given.value_field or table.find("observed"), given, job), job
            )
        ]
    names = list(
        dict.fromkeys(name for own in tables for name in own.texts(own.require("variable", "variable")) if name)
    )
    if given.value_field and len(names) > 1:
        if given.value_field not in names:
            raise InputError(f"The forecast has {listing(names)}. Set VALUE_FIELD to one of them, or leave it empty.")
        names = [given.value_field]
    observed = {
        name: _observations(
            table, given.value_field or table.find(name) or (name if len(names) > 1 else None), given, job
        )
        for name in names
    }
    bounds = parse_bound("START", given.start), parse_bound("END", given.end, is_end=True)
    by_variable: dict[str, list[Prediction]] = defaultdict(list)
    for own in tables:
        for series, leads in forecasts_in(own, observed[names[0]].timeline.step):
            if series.variable in observed and len(kept := series.timeline.between(*bounds)):
                by_variable[series.variable].append((series.keep_steps(kept), leads[kept]))  # type: ignore[index]
    return [tally_series(predictions, observed[name], job) for name, predictions in by_variable.items()]
