"""The trend of each zone of a table, overall and by season."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..choices import ALL, TESTS
from ..cube.titles import short_title
from ..errors import InputError, naming, quoted
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..zones.polygons import dissolve, polygons_only
from .all_year import AllYearFitter
from .caveats import warn_about_record
from .change_point import StepFinder
from .table_result import ZoneTrends
from .tested_rows import significance
from .trend import FEWEST_YEARS, SLAB_VALUES, TrendFitter, weakened
from .trend_summary import BANDS, TEST_BANDS, TrendSummary
from .usable_steps import compare_slopes, usable_period

_VARIANTS = {
    "yue-wang": "yue_wang_modification_test",
    "pre-whitening": "pre_whitening_modification_test",
    "trend-free-pre-whitening": "trend_free_pre_whitening_modification_test",
    "correlated-seasonal": "correlated_multivariate_test",
}


def tabulate_trends(
    source: Any,
    fields: SeriesOptions,
    job: Job,
    *,
    test: str,
    reference_zone: str | None,
    zones: Any,
    polygon_field: str | None,
    alpha: float,
    min_years: int | None,
) -> ZoneTrends:
    series = read_series(read_table(source, job), fields, job)
    found = zone_trends(series, job, test=test, reference_zone=reference_zone, alpha=alpha, min_years=min_years)
    if zones is not None:
        found = with_polygons(found, read_table(zones, job), polygon_field, job)
    return found


def zone_trends(
    series: Series, job: Job, *, test: str, reference_zone: str | None, alpha: float, min_years: int | None
) -> ZoneTrends:
    quantity = series.quantity
    if reference_zone:
        series = _less_reference(series, str(reference_zone))
        quantity = replace(quantity, variable=f'{short_title(quantity)} minus that of zone "{reference_zone}"')
        quantity = replace(quantity, drift_correction="")
    period = usable_period(series.timeline, quantity, series.name, job)
    compared = compare_slopes(series.values, series.timeline, quantity, period) if period.note else []
    series = series.keep_steps(period.kept)
    tables, seasons = [], series.seasons()
    for season, part in job.each(list(seasons.items()), [len(part.timeline) for part in seasons.values()]):
        if season != ALL and part.timeline.year_count < (min_years or FEWEST_YEARS):
            job.info(f"{season} has too few years for a trend.")
            continue
        table, levelled, by_year = _fit(part, test, alpha, min_years, job)
        tables.append(table.assign(season=season))
        if season == ALL:
            whole, deseasonalised, fitted_by_year = table, replace(series, values=levelled, quantity=quantity), by_year
    if whole.p.isna().all():
        raise InputError(f"{series.name} has too little data for a trend: every zone has {whole.note[0]}.")
    if whole.p.isna().any():
        job.warn(f"There are too few years for a trend in {naming('zone', whole.zone[whole.p.isna()])}.")
    warn_about_record(series.timeline, quantity, test, job)
    table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
    table.insert(1, "season", table.pop("season"))
    if reference_zone:
        table["reference"] = str(reference_zone)
    if quantity.origin:
        untested = [*TEST_BANDS, "change_year", "change_shift", "change_u", "change_p"]
        table[untested] = table[untested].iloc[:0].reindex(table.index)
    counts = int(whole.p.count()), int(whole.significant.sum()), fitted_by_year
    summary = TrendSummary.of(quantity, series.timeline, test, alpha, whole.slope.dropna(), counts, "zones")
    summary = summary.with_drift(period, series.timeline)
    job.info(summary.method_line)
    found = ZoneTrends(table, summary, deseasonalised, compared)
    job.info(f"{found.legend.name}. {found.headline}")
    return found


def _less_reference(series: Series, reference: str) -> Series:
    is_reference = series.zones == reference
    if not is_reference.any():
        # A class of land cover, such as "Cropland (12)", answers to its name and to its code.
        parts = (re.fullmatch(r"(.+) \((\d+)\)", zone) for zone in series.zones)
        is_reference = np.array([bool(found and reference in found.groups()) for found in parts])
    if is_reference.sum() != 1 or is_reference.all():
        raise InputError(
            f"REFERENCE_ZONE {reference!r} must be one of several zones. {series.name} has: {quoted(series.zones, 30)}."
        )
    values = series.values[:, ~is_reference] - series.values[:, is_reference]
    return replace(series, zones=series.zones[~is_reference], values=values)


def _fit(
    series: Series, test: str, alpha: float, min_years: int | None, job: Job
) -> tuple[pd.DataFrame, np.ndarray, int]:
    """The zones' rows, their series without the seasonal cycle, and how many were fitted by their yearly means."""
    kernel_test = test if test in TESTS else "seasonal" if test == "correlated-seasonal" else "original"
    fitter = AllYearFitter(
        series.timeline, series.quantity, series.name, test=kernel_test, alpha=alpha, min_years=min_years
    )
    parts = []
    for zones in slabs(len(series.timeline), len(series.zones), SLAB_VALUES):
        job.check_cancelled()
        parts.append(fitter(series.values[:, zones]))
    table = pd.concat([pd.DataFrame(part.fields) for part in parts], ignore_index=True)
    levelled = np.concatenate([part.departures for part in parts]).T + table.level.to_numpy()
    by_year = np.concatenate([part.by_year for part in parts])
    if test in _VARIANTS:
        yearly_means = [means for part in parts for means in part.yearly_means]
        for zone in np.flatnonzero(table.p.notna()):
            job.advance(zone / len(table))
            values = series.values[:, zone] if fitter.is_yearly or kernel_test == "seasonal" else levelled[:, zone]
            found = _variant(test, yearly_means[zone] if by_year[zone] else values, fitter)
            if found and fitter.shared_errors:
                found[0] = float(weakened(np.array(found[0]), table.slope[zone], table.shared_error[zone]))
                found[1] = 2 * special.ndtr(-abs(found[0]))
            table.loc[zone, ["z", "p", "tau"] if found else ["uncorrected"]] = found or 1.0

    tested = table.p.notna()
    table["significant"] = significance(table.p, alpha)
    table["n"] = np.isfinite(series.values).sum(axis=0)
    notes = np.select(
        [~tested, table.uncorrected == 1],
        [f"values in fewer than {fitter.min_years} years", f"the {test} variance is not positive; p is uncorrected"],
        "",
    )
    rows = pd.concat([pd.DataFrame({"zone": series.zones}), table[list(BANDS)], _shifts(series)[tested]], axis=1)
    return rows.assign(note=notes), levelled, int((by_year & tested).sum())


def _shifts(series: Series) -> pd.DataFrame:
    """Each zone's likeliest step. Unlike a map's `year`, `change_year` is the last year before it."""
    finder = StepFinder(series.timeline, series.quantity)
    found = finder(finder.anomalies(series.values))
    years = pd.array(found.year - 1, "Int64")
    return pd.DataFrame(
        {"change_year": years, "change_shift": found.shift, "change_u": abs(found.t), "change_p": found.p}
    )


def _variant(test: str, values: np.ndarray, fitter: TrendFitter) -> list[float] | None:
    """z, p and tau from pymannkendall, or None where its variance fails."""
    import pymannkendall

    if test == "correlated-seasonal":
        by_season = np.full((fitter.years[-1] + 1, fitter.slots.max() + 1), np.nan)
        by_season[fitter.years, fitter.slots] = values
        values = by_season
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        try:
            found = getattr(pymannkendall, _VARIANTS[test])(values)
        except (ZeroDivisionError, IndexError, ValueError):
            return None
    return [found.z, found.p, found.Tau] if found.var_s > 0 and np.isfinite(found.p) else None


def with_polygons(found: ZoneTrends, zones: Table, field: str | None, job: Job) -> ZoneTrends:
    table = found.table
    names, shapes = dissolve(
        zones, zones.labels(field, job, "POLYGON_FIELD", (found.series.zone_field or "zone", "zone", "name")), job
    )
    positions = pd.Index(names).get_indexer(pd.Index(table.zone))
    if (positions < 0).all():
        raise InputError(
            f"No polygon of {zones.name} ({quoted(names, 3)}) is named like a zone "
            f"({quoted(table.zone.unique(), 3)}). "
            "Set POLYGON_FIELD."
        )
    if (positions < 0).any():
        job.warn(f"{zones.name} has no polygon for {naming('zone', table.zone[positions < 0].unique())}.")
    return replace(found, geometry=np.array([*polygons_only(shapes), None], object)[positions], crs=zones.crs)
