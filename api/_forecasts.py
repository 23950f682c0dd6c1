"""Forecasts, projections, air temperature and their scores."""

from collections.abc import Sequence
from dataclasses import fields as fields_of
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from ..processing.core.cube import reader
from ..processing.core.cube.reader import Reading
from ..processing.core.cube.to_xarray import bands_result, cube_result
from ..processing.core.cube.writer import Output
from ..processing.core.stats import trend_projection
from ..processing.core.table.series import Fields
from ._calls import File, Months, Rows, Source, job_for

if TYPE_CHECKING:
    from ..processing.core.inference.forecast_table import ForecastTable


def forecast(
    source: Source,
    output: File | None = None,
    *,
    drivers: Source | Sequence[Source] | None = None,
    lower: File | None = None,
    upper: File | None = None,
    skill: File | None = None,
    others: File | None = None,
    report: File | None = None,
    **options: Any,
) -> xr.Dataset:
    """`forecast`, `lower` and `upper` by time, and the skill raster's bands. Other targets go by their own names.

    `options` are steps, origin, model, variable and the tool's other parameters. With `output`, the result has only
    what was written to files.
    """
    reading = _take(options, Reading)
    with job_for("forecast", locals()) as job:
        from ..processing.core.inference.forecast_map import LIMITS, Destinations, forecast_map
        from ..processing.core.inference.planning import Request

        cubes = [Output(path, job) if path or output is None else None for path in (lower, upper)]
        skill_map = Output(skill, job, is_cube=False) if skill or output is None else None
        to = Destinations(Output(output, job), cubes[0], cubes[1], skill_map, others, report, output is None)
        found = forecast_map(source, drivers, Reading(**reading), Request(**options), to, job)
    named = dict(zip(LIMITS, (to.forecast, to.lower, to.upper), strict=True))
    for variable, own in found.others.items():
        named |= dict(zip((variable, f"{variable}_lower", f"{variable}_upper"), own, strict=True))
    result = xr.Dataset({name: cube_result(own) for name, own in named.items() if own})
    return result.assign(bands_result(to.skill) if to.skill else {}).assign_attrs(verdict=found.verdict.headline)


def forecast_table(
    table: Rows,
    output: File | None = None,
    *,
    drivers: Sequence[str] | None = None,
    driver_tables: Sequence[Rows] | None = None,
    units: str | None = None,
    skill: File | None = None,
    report: File | None = None,
    **options: Any,
) -> "ForecastTable":
    """The result's `forecast` and `skill` are data frames. `verdict.headline` is the backtest in words."""
    fields = _take(options, Fields)
    with job_for("forecasttable", locals()) as job:
        from ..processing.core.inference import forecast_table as core
        from ..processing.core.inference.planning import Request

        given = {"drivers": drivers, "driver_tables": driver_tables, "output": output, "skill": skill, "report": report}
        return core.forecast_table(table, Fields(**fields, units=units), Request(**options), job, **given)  # type: ignore[arg-type]


def project_trend(
    source: Source,
    output: File | None = None,
    *,
    year: int = 2040,
    months: Months = None,
    alpha: float = 0.05,
    min_years: int | None = None,
    **reading: Any,
) -> xr.Dataset:
    """Each cell's level in `year` if its trend goes on, and the change from mid-period, with limits."""
    with job_for("projecttrend", locals()) as job:
        result = Output(output, job, is_cube=False)
        cube = reader.open_cube(source, job, Reading(**reading))
        trend_projection.project_trend(cube, result, job, year=year, months=months, alpha=alpha, min_years=min_years)
    return bands_result(result)


def air_temperature(
    cubes: Source | Sequence[Source], output: File | None = None, *, applicability: File | None = None, **options: Any
) -> xr.Dataset:
    """`air_temperature` and `applicability` by time. With `output`, the result has only what was written to files."""
    with job_for("airtemperature", locals()) as job:
        from ..processing.core.inference.air_temperature import AirRequest, map_air_temperature

        result, flags = Output(output, job), Output(applicability, job) if applicability or output is None else None
        map_air_temperature(cubes, AirRequest(**options), result, flags, job)
    return xr.Dataset(
        {"air_temperature": cube_result(result)} | ({"applicability": cube_result(flags)} if flags else {})
    )


def evaluate(
    predicted: Source | Rows | Sequence[Source | Rows],
    observed: Source | Rows,
    output: File | None = None,
    *,
    report: File | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The scores overall, and by lead, season and zone."""
    with job_for("evaluate", locals()) as job:
        from ..processing.core.evaluation import evaluate as core

        return core.evaluate(predicted, observed, core.Comparison(**options), job, output=output, report=report)


def _take(options: dict[str, Any], kind: type) -> dict[str, Any]:
    return {field.name: options.pop(field.name) for field in fields_of(kind) if field.name in options}
