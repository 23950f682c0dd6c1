"""Describes each zone's series and its relation to drivers, by season, with a sentence on each result."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..cube.quantity import Quantity
from ..cube.result_titles import covered_period
from ..drift.period import trend_period
from ..errors import InputError, listing
from ..read.series.joining import aligned, read_drivers
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.table_files.reader import read_table
from ..runtime.job import Job
from ..summaries.climatology import FEWEST_YEARS, Cycle
from . import series_tests

MOST_ZONES, MOST_DRIVERS = 2000, 30


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The tables. docs/tools.md gives their fields."""

    target: str
    descriptive: pd.DataFrame
    correlations: pd.DataFrame
    regression: pd.DataFrame
    normality: pd.DataFrame
    stationarity: pd.DataFrame
    quantities: Mapping[str, Quantity]
    """Of the target and each driver, by their names in the tables."""
    period: str


def diagnose(
    source: object,
    fields: SeriesOptions,
    job: Job,
    *,
    drivers: Sequence[str] | None,
    driver_tables: Sequence[object] | None,
    alpha: float,
) -> Diagnosis:
    table = read_table(source, job)
    target = read_series(table, fields, job)
    period = trend_period(target.timeline, target.quantity)
    if target.timeline[period.kept].year_count >= FEWEST_YEARS:
        target = target.keep_steps(period.kept)
        if period.note:
            job.info(f"The diagnostics use the years that a trend would: {period.label(target.timeline)}.")
    elif period.note:
        job.warn(f"{target.name} has too few years before its orbit drifted, so the results include the drift.")
    others = read_drivers(table, fields, drivers, driver_tables, job)
    if len(target.zones) > MOST_ZONES or len(others) > MOST_DRIVERS:
        raise InputError(
            f"There are {len(target.zones):,} zones and {len(others)} drivers; "
            f"the limits are {MOST_ZONES:,} and {MOST_DRIVERS}."
        )
    names = [series.label for series in (target, *others)]
    if len(set(names)) < len(names):
        raise InputError(f"The value and each driver need different names, but they are: {listing(names)}.")
    variables = np.stack([target.values, *(aligned(driver, target, job) for driver in others)])
    quantities = {series.label: series.quantity for series in (target, *others)}
    tables = _tables(target, names, variables, alpha, job)
    return Diagnosis(names[0], **tables, quantities=quantities, period=covered_period(target.timeline))


def _tables(target: Series, names: list[str], variables: np.ndarray, alpha: float, job: Job) -> dict[str, pd.DataFrame]:
    bases = {"raw": variables}
    if (cycle := Cycle.of(target.timeline)).has_enough_years:
        bases["anomaly"] = np.stack([_anomalies(values, cycle) for values in bases["raw"]])
    else:
        job.warn(f"Anomalies need {FEWEST_YEARS} years. The raw values' correlations mostly show the seasonal cycle.")
    if len(cycle) == 1:
        bases.pop("anomaly", None)

    seasons = {
        name: np.searchsorted(target.timeline.starts, season.timeline.starts)
        for name, season in target.seasons().items()
    }
    rows: dict[str, list[dict]] = defaultdict(list)
    for index, zone in enumerate(target.zones):
        job.progress(index / len(target.zones))
        for season, steps in seasons.items():
            job.check_cancelled()
            place = {"zone": zone, "season": season}
            rows["descriptive"] += [place | row for row in series_tests.describe(names, bases["raw"][:, steps, index])]
            for basis, values in bases.items():
                sample = series_tests.Sample(
                    names, values[:, steps, index], alpha, is_seasonal=basis == "raw" and len(cycle) > 1
                )
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    for name in ("correlations", "regression", "normality", "stationarity"):
                        rows[name] += [place | {"basis": basis} | row for row in getattr(sample, name)()]
    return {name: pd.DataFrame(rows[name], columns=columns.split()) for name, columns in series_tests.COLUMNS.items()}


def _anomalies(values: np.ndarray, cycle: Cycle) -> np.ndarray:
    anomalies = values - cycle.means(values)[cycle.of_band]
    # What is left of a perfectly regular series is rounding, and must not be tested as if it were data.
    return np.where(np.abs(anomalies) <= 1e-12 * np.abs(values), 0, anomalies)
