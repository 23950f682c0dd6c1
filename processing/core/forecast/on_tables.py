"""The forecast of every zone of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..cube.quantity import Quantity, is_temperature
from ..errors import InputError, listing
from ..models.candidates import beside_in_table, described, series_offer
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
from .block_forecaster import FACTS, BlockForecaster, Forecasts, skill_fields
from .examples import Example
from .hindcast import METHODS
from .planning import ForecastOptions, Plan, plan_forecast
from .skill_summary import SkillSummary
from .stack import stack_series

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
    request: ForecastOptions,
    job: Job,
    *,
    drivers: Sequence[str] | None,
    driver_tables: Sequence[object] | None,
) -> ForecastTable:
    table = read_table(source, job)
    main = read_series(table, replace(fields, value_field=fields.value_field or _top_of_the_soil(table)), job)
    others = replace(fields, units=for_other_fields(fields.units))
    given = [main, *read_drivers(table, others, drivers, driver_tables, job)]
    plan = plan_forecast(
        request,
        main.timeline,
        main.name,
        list(map(series_offer, given)),
        partial(beside_in_table, table, others, job),
        job,
    )
    if (card := plan.model.card).kind != "series":
        raise InputError(f"The model {card.name} needs maps, not a table. Use Forecast on a cube.")
    series: list[Series] = [
        as_temperature(offer.read(), fields.units, job) if is_temperature(quantity.standard_name) else offer.read()
        for offer, quantity in zip(plan.binding.offers, plan.binding.quantities, strict=True)
    ]
    quantities = [
        replace(bound, units=read.quantity.units) for bound, read in zip(plan.binding.quantities, series, strict=True)
    ]
    check_units(card, plan.binding, quantities)
    outlook = plan.outlook(quantities)
    targets = outlook.forecaster.wiring.targets
    if (rows := len(main.zones) * len(targets) * len(plan.leads)) > MOST_ROWS:
        raise InputError(f"The table would have {rows:,} rows; the limit is {MOST_ROWS:,}. Lower STEPS.")
    variables = stack_series(series, plan.axis, job)
    found = _forecast_zones(outlook, variables, job)

    names = [series[index].variable for index in targets]
    verdict = SkillSummary(
        outlook, found.totals, [replace(quantities[index], variable=series[index].label) for index in targets], "zones"
    )
    verdict.announce(main.name, job)
    given_one = np.isfinite(found.facts[0, 0])
    if not given_one.all():
        job.warn(f"These zones have too little history for a forecast: {listing(main.zones[~given_one])}.")
    units = [quantities[index].units for index in targets]
    frames = _forecast_rows(found, plan, main.zones, names, units), _skill_rows(found, main.zones, names)
    history, zones = variables[0, -Example.history_steps(outlook) :], np.flatnonzero(given_one)[:_EXAMPLES]
    examples = [Example(main.zones[zone], history[:, zone], found.values[:, 0, :, zone]) for zone in zones]
    return ForecastTable(*frames, verdict, examples)


def _top_of_the_soil(table: Table) -> str | None:
    """A soil station's table needs no VALUE_FIELD, because every depth is forecast."""
    kinds = {field: described(Quantity(field)) for field in table.fields if table.frame[field].notna().any()}
    depths = {field: centimetres(own.depth) for field, own in kinds.items() if own.standard_name == "soil_temperature"}
    return min(depths, key=lambda field: depths[field] or 0, default=None)


def _forecast_zones(outlook: BlockForecaster, variables: np.ndarray, job: Job) -> Forecasts:
    count = variables.shape[2]
    found, size = outlook.empty(count), min(-(-count // job.settings.threads), 2 * outlook.forecaster.model.batch)

    def take(zones: slice, own: Forecasts) -> None:
        for name in ("values", "rmse", "counts", "facts"):
            getattr(found, name)[..., zones] = getattr(own, name)
        found.totals.add(own.totals)

    parts = [slice(start, start + size) for start in range(0, count, size)]
    distribute(job, lambda zones: outlook(variables[:, :, None, zones]), parts, take)
    return found


def _long(zones: np.ndarray, names: list[str], leads: np.ndarray, arrays: dict[str, np.ndarray]) -> pd.DataFrame:
    """From arrays that broadcast to targets by leads by zones."""
    keys = {"zone": zones, "variable": np.array(names, object)[:, None, None], "lead": leads[:, None]}
    shape = len(names), len(leads), len(zones)
    return pd.DataFrame(
        {name: np.broadcast_to(own, shape).transpose(2, 0, 1).ravel() for name, own in (keys | arrays).items()}
    )


def _confidence(found: Forecasts, leads: np.ndarray) -> np.ndarray:
    facts = dict(zip(FACTS, found.facts[:, :, None], strict=True))
    reached = [
        np.isnan(facts["method"]),
        leads[:, None] <= facts["high_until"],
        leads[:, None] <= facts["medium_until"],
    ]
    return np.array([None, "high", "medium", "low"], object)[np.select(np.broadcast_arrays(*reached), [0, 1, 2], 3)]


def _forecast_rows(found: Forecasts, plan: Plan, zones: np.ndarray, names: list[str], units: list[str]) -> pd.DataFrame:
    dates = {"origin": plan.axis.timeline.starts[plan.axis.known - 1], "date": plan.future.starts[:, None]}
    values = dict(zip(("forecast", "lower", "upper"), found.values, strict=True))
    notes = {"confidence": _confidence(found, plan.leads), "units": np.array(units, object)[:, None, None]}
    rows = _long(zones, names, plan.leads, dates | values | notes)
    return rows[["zone", "origin", "lead", "date", "variable", *values, *notes]]


def _skill_rows(found: Forecasts, zones: np.ndarray, names: list[str]) -> pd.DataFrame:
    leads = np.arange(1, found.counts.shape[1] + 1)
    facts = dict(zip(FACTS, found.facts[:, :, None], strict=True))
    methods = np.array([*METHODS, None], object)[np.nan_to_num(facts["method"], nan=-1).astype(int)]
    columns = {"method": methods, "n": np.nan_to_num(found.counts).astype(np.int64), **skill_fields(found.rmse)}
    return _long(
        zones,
        names,
        leads,
        columns | {"confidence": _confidence(found, leads), "outside": (facts["outside"] > 0).astype(np.int64)},
    )
