"""Forecasts, and their evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from . import _keywords as keywords
from ._calls import DEFAULT, File, Rows, Source, Words, run, tool_function
from ._xarray import bands_result, cubes_result, dated_bands_result

if TYPE_CHECKING:
    from typing import Unpack  # Python 3.11

    from ..processing.core.forecast.on_tables import ForecastTable


@tool_function
def forecast(
    source: Source,
    output: File | None = None,
    *,
    drivers: Source | Sequence[Source] = DEFAULT,
    future: Source | Rows = DEFAULT,
    lower: File | None = None,
    upper: File | None = None,
    anomaly: File | None = None,
    probability: File | None = None,
    others: File | None = None,
    **options: Unpack[keywords.CubeForecast],
) -> xr.Dataset:
    """Returns the cubes `forecast`, `lower`, `upper` and `anomaly`, the skill raster's bands, and any other targets.

    `chance_below`, `chance_near` and `chance_above` are the chances of the three thirds. With `output`, the result
    has only what was written to files.
    """
    found, values = run("forecast", locals())
    cubes: dict[str, Any] = {"forecast": values["OUTPUT"], **values.pick("LOWER", "UPPER", "ANOMALY")}
    for variable, outputs in found.others.items():
        cubes |= dict(zip((variable, f"{variable}_lower", f"{variable}_upper"), outputs, strict=True))
    skill = bands_result(values["SKILL"]) if values["SKILL"] else {}
    chances = dated_bands_result(values["PROBABILITY"]) if values["PROBABILITY"] else {}
    return cubes_result(cubes).assign(chances).assign(skill).assign_attrs(verdict=found.verdict.headline)


@tool_function
def forecast_table(
    table: Rows, output: File | None = None, *, future: Rows = DEFAULT, **options: Unpack[keywords.TableForecast]
) -> ForecastTable:
    """Returns the data frames `forecast` and `skill`. Its `verdict.headline` sums up the backtest in words."""
    return run("forecasttable", locals()).result


@tool_function
def project_trend(
    source: Source,
    output: File | None = None,
    *,
    year: int = DEFAULT,
    months: Words = DEFAULT,
    alpha: float = DEFAULT,
    min_years: int = DEFAULT,
    **options: Unpack[keywords.Cube],
) -> xr.Dataset:
    """Extends each cell's trend to `year`. Returns its level and its change, with confidence intervals."""
    return bands_result(run("projecttrend", locals()).values["OUTPUT"])


@tool_function
def evaluate(
    predicted: Source | Rows | Sequence[Source | Rows],
    observed: Source | Rows,
    output: File | None = None,
    *,
    variable: str = DEFAULT,
    zones: Rows | Source = DEFAULT,
    polygon_field: str = DEFAULT,
    stations: Rows = DEFAULT,
    station_field: str = DEFAULT,
    predicted_field: str = DEFAULT,
    report: File | None = None,
    **options: Unpack[keywords.Evaluation],
) -> pd.DataFrame:
    """Scores predictions against observations: overall, and by lead, season and zone."""
    return run("evaluate", locals()).result
