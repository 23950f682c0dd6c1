"""Works out what is being compared with what, and scores it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..cube.cube import Cube
from ..cube.dates import parse_period
from ..errors import InputError, in_words
from ..read.address import as_list
from ..read.cubes.open_many import open_preferring
from ..read.cubes.reader import ReadOptions, open_cube
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..zones.areas import is_raster_source, open_areas
from ..zones.zonal import Zones, placer
from .on_cubes import tally_cubes
from .on_tables import forecasts_in, is_forecast_table, plain_series, tally_at_stations, tally_series
from .pairing import Prediction
from .scores import COUNT
from .tallies import Tallies, whole_rows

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
    quality: str = "good"
    product: str = "auto"
    first_date: Any = None
    step: str = "auto"

    @property
    def reading(self) -> ReadOptions:
        """For the cube that may be a download: the observed one or, against stations, the predicted ones."""
        overrides = {name: getattr(self, name) for name in ("quality", "product", "first_date", "step", "drift")}
        return ReadOptions(**overrides)


@dataclass(frozen=True, eq=False)
class Evaluation:
    table: pd.DataFrame
    variables: list[Tallies]


def evaluate(predicted: Any, observed: Any, options: EvaluationOptions, job: Job) -> Evaluation:
    """START and END choose among the predictions. Earlier observations still make the climatology."""
    sources = as_list(predicted)
    if len(kinds := set(map(is_raster_source, sources))) != 1:
        raise InputError("PREDICTED must be one or more cubes, or one or more tables, and not both.")
    if kinds.pop():
        plain = ReadOptions(quality=options.quality, drift=options.drift)
        read_options = replace(
            plain if is_raster_source(observed) else options.reading, start=options.start, end=options.end
        )
        cubes = [open_preferring(source, job, read_options, options.variable or "") for source in sources]
        compare = _against_cube if is_raster_source(observed) else _against_stations
        found = [compare(cubes, observed, options, job)]
    elif is_raster_source(observed):
        raise InputError("A predicted table needs an observed table. Make one from the cube with Zonal series.")
    else:
        found = _against_table([read_table(source, job) for source in sources], read_table(observed, job), options, job)
    if not (found := [tallies for tallies in found if tallies.overall[COUNT]]):
        raise InputError("No predicted value has an observed one at the same place and date.")
    table = pd.concat([tallies.table() for tallies in found], ignore_index=True)
    for row in whole_rows(table).itertuples():
        if _KELVIN_APART[0] < abs(row.bias) < _KELVIN_APART[1] and row.ubrmse < 30:
            raise InputError(
                f"The predictions and observations differ by {row.bias:+.0f}, as kelvin and Celsius do. Set UNITS."
            )
    for tallies in found:
        job.info(tallies.headline)
    return Evaluation(table, found)


def _against_cube(cubes: list[Cube], source: Any, options: EvaluationOptions, job: Job) -> Tallies:
    read_options = replace(options.reading, variable=options.variable)
    observed = (
        open_cube(source, job, read_options)
        if options.variable
        else open_preferring(source, job, read_options, cubes[0].quantity.variable)
    )
    return tally_cubes(cubes, observed, _zones(cubes[0], options, job), job)


def _zones(cube: Cube, options: EvaluationOptions, job: Job) -> Zones | None:
    if options.zones is None:
        return None
    return placer(open_areas(options.zones, job), options.polygon_field, job)(cube.grid)


def _observations(table: Table, field: str | None, options: EvaluationOptions, job: Job) -> Series:
    fields = SeriesOptions(field, options.zone_field, options.date_field, units=options.units, drift=options.drift)
    return read_series(table, fields, job)


def _against_stations(cubes: list[Cube], source: Any, options: EvaluationOptions, job: Job) -> Tallies:
    table = read_table(source, job)
    places = table if options.stations is None else read_table(options.stations, job)
    observed = _observations(table, options.value_field or table.find(cubes[0].quantity.variable), options, job)
    return tally_at_stations(cubes, places, observed, options.station_field, _zones(cubes[0], options, job), job)


def _against_table(tables: list[Table], table: Table, options: EvaluationOptions, job: Job) -> list[Tallies]:
    if not all(map(is_forecast_table, tables)):
        fields = SeriesOptions(**{name: getattr(options, name) for name in vars(SeriesOptions())})
        predictions = [plain_series(predicted, options.predicted_field, fields, job) for predicted in tables]
        record = _observations(table, options.value_field or table.find("observed"), options, job)
        return [tally_series(predictions, record, job)]
    variables = (name for predicted in tables for name in predicted.texts(predicted.require("variable", "variable")))
    names = list(filter(None, dict.fromkeys(variables)))
    if options.value_field and len(names) > 1:
        if options.value_field not in names:
            raise InputError(f"The forecast has {in_words(names)}. Set VALUE_FIELD to one of them, or leave it empty.")
        names = [options.value_field]
    observed = {
        name: _observations(
            table, options.value_field or table.find(name) or (name if len(names) > 1 else None), options, job
        )
        for name in names
    }
    bounds = parse_period(options.start, options.end)
    by_variable: dict[str, list[Prediction]] = defaultdict(list)
    for predicted in tables:
        for series, leads in forecasts_in(predicted, observed[names[0]].timeline.step):
            if series.variable in observed and len(kept := series.timeline.between(*bounds)):
                by_variable[series.variable].append(Prediction(series.keep_steps(kept), leads[kept]))  # type: ignore[index]
    return [tally_series(predictions, observed[name], job) for name, predictions in by_variable.items()]
