"""The forecast of every zone of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..cube.quantity import Quantity, is_temperature
from ..errors import InputError, naming
from ..models.candidates import as_candidate, beside_in_table, described
from ..models.channel_weights import centimetres
from ..models.suitability import check_units
from ..parallel.runner import distribute
from ..read.series.given_units import for_other_fields
from ..read.series.joining import read_drivers
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.series.temperatures import as_temperature
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job
from .block_forecaster import BlockForecaster
from .examples import Example, history_steps
from .forecasts import MAIN_TARGET, Forecasts, skill_fields
from .future_input import series_with_future
from .hindcast import METHODS
from .planning import ForecastOptions, plan_forecast
from .skill_summary import SkillSummary

MOST_ROWS = 50_000_000
_EXAMPLES = 8


@dataclass(frozen=True, eq=False)
class ForecastTable:
    forecast: pd.DataFrame
    skill: pd.DataFrame
    verdict: SkillSummary
    examples: list[Example]
    """The first zones, for a report to draw."""


def forecast_table(
    source: object,
    fields: SeriesOptions,
    options: ForecastOptions,
    job: Job,
    *,
    drivers: Sequence[str] | None,
    driver_tables: Sequence[object] | None,
) -> ForecastTable:
    table = read_table(source, job)
    main = read_series(table, replace(fields, value_field=fields.value_field or _top_of_the_soil(table)), job)
    if options.future is not None and options.origin is None:
        # The weather forecast may be further rows of the same table.
        main = main.keep_steps(np.arange(len(main.values) - np.isfinite(main.values[::-1]).any(axis=1).argmax()))
    others = replace(fields, units=for_other_fields(fields.units))
    given = [main, *read_drivers(table, others, drivers, driver_tables, job)]
    candidates, beside = list(map(as_candidate, given)), partial(beside_in_table, table, others, job)
    plan = plan_forecast(options, main.timeline, main.name, candidates, beside, job)
    if (card := plan.model.card).kind != "series":
        raise InputError(f"The model {card.name} needs maps, not a table. Use Forecast on a cube.")
    variables_read = (candidate.read() for candidate in plan.binding.candidates)
    series: list[Series] = [
        as_temperature(read, fields.units, job) if is_temperature(quantity.standard_name) else read
        for read, quantity in zip(variables_read, plan.binding.quantities, strict=True)
    ]
    quantities = [
        replace(bound, units=read.quantity.units) for bound, read in zip(plan.binding.quantities, series, strict=True)
    ]
    check_units(card, plan.binding, quantities)
    forecaster = plan.forecaster(quantities)
    targets = forecaster.channel_weights.targets
    if (rows := len(main.zones) * len(targets) * len(plan.leads)) > MOST_ROWS:
        raise InputError(f"The table would have {rows:,} rows; the limit is {MOST_ROWS:,}. Lower STEPS.")
    variables = series_with_future(series, plan, others, job)
    found = _forecast_zones(forecaster, variables, job)

    names = [series[index].variable for index in targets]
    labelled = [replace(series[index].quantity, depth=quantities[index].depth) for index in targets]
    summary = SkillSummary(forecaster, found.totals, labelled, "zones")
    summary.announce(main.name, job)
    if not found.has_forecast.all():
        job.warn(f"There is too little history for a forecast of {naming('zone', main.zones[~found.has_forecast])}.")
    units = [quantities[index].units for index in targets]
    frames = _forecast_rows(found, forecaster, main.zones, names, units), _skill_rows(found, main.zones, names)
    history = variables[MAIN_TARGET, -history_steps(forecaster) :]
    zones = np.flatnonzero(found.has_forecast)[:_EXAMPLES]
    examples = [Example.of(main.zones[zone], history, found, zone) for zone in zones]
    return ForecastTable(*frames, summary, examples)


def _top_of_the_soil(table: Table) -> str | None:
    """A soil station's table needs no VALUE_FIELD, because every depth is forecast."""
    kinds = {field: described(Quantity(field)) for field in table.fields if table.frame[field].notna().any()}
    soil = [field for field, kind in kinds.items() if kind.standard_name == "soil_temperature"]
    return min(soil, key=lambda field: centimetres(kinds[field].depth) or 0, default=None)


def _forecast_zones(forecaster: BlockForecaster, variables: np.ndarray, job: Job) -> Forecasts:
    count = variables.shape[2]
    found, size = (forecaster.empty(count), min(-(-count // job.settings.threads), 2 * forecaster.model.batch))
    parts = [slice(start, start + size) for start in range(0, count, size)]
    distribute(job, lambda zones: forecaster(variables[:, :, None, zones]), parts, found.put)
    return found


def _long(zones: np.ndarray, names: list[str], leads: np.ndarray, arrays: dict[str, np.ndarray]) -> pd.DataFrame:
    """From arrays that broadcast to targets by leads by zones."""
    keys = {"zone": zones, "variable": np.array(names, object)[:, None, None], "lead": leads[:, None]}
    shape = len(names), len(leads), len(zones)
    return pd.DataFrame(
        {name: np.broadcast_to(array, shape).transpose(2, 0, 1).ravel() for name, array in (keys | arrays).items()}
    )


def _confidence(found: Forecasts, leads: np.ndarray) -> np.ndarray:
    method, leads = found.diagnostics.method[:, None], leads[:, None]
    high, medium = found.diagnostics.high_until[:, None], found.diagnostics.medium_until[:, None]
    reached = np.isnan(method), leads <= high, leads <= medium
    return np.array([None, "high", "medium", "low"], object)[np.select(np.broadcast_arrays(*reached), [0, 1, 2], 3)]


def _forecast_rows(
    found: Forecasts, forecaster: BlockForecaster, zones: np.ndarray, names: list[str], units: list[str]
) -> pd.DataFrame:
    axis, leads = forecaster.axis, forecaster.leads
    dates = {"origin": axis.timeline.starts[axis.known - 1], "date": forecaster.future.starts[:, None]}
    values = found.values._asdict()
    notes = {"confidence": _confidence(found, leads), "units": np.array(units, object)[:, None, None]}
    outlook = found.outlook._asdict() | {"normal_period": np.array(forecaster.normal.label, object)}
    rows = _long(zones, names, leads, dates | values | notes | outlook)
    return rows[["zone", "origin", "lead", "date", "variable", *values, *notes, *outlook]]


def _skill_rows(found: Forecasts, zones: np.ndarray, names: list[str]) -> pd.DataFrame:
    leads = np.arange(1, found.counts.shape[1] + 1)
    methods = np.array([*METHODS, None], object)[np.nan_to_num(found.diagnostics.method[:, None], nan=-1).astype(int)]
    columns = {"method": methods, "n": np.nan_to_num(found.counts).astype(np.int64), **skill_fields(found.rmse)}
    outside = (found.diagnostics.outside[:, None] > 0).astype(np.int64)
    columns |= {"confidence": _confidence(found, leads), "outside": outside}
    return _long(zones, names, leads, columns | {"network_share": found.diagnostics.network_share[:, None]})
