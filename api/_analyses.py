"""Trends, diagnostics and drivers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from ..processing.core.cube import reader
from ..processing.core.cube.reader import Reading
from ..processing.core.cube.to_xarray import bands_result
from ..processing.core.cube.writer import Output
from ..processing.core.geodetector.detectors import Detection
from ..processing.core.geodetector.on_rasters import detect_in_rasters
from ..processing.core.geodetector.on_tables import detect_in_table
from ..processing.core.geodetector.strata import Search
from ..processing.core.job import Job
from ..processing.core.stats import trend_map
from ..processing.core.stats.trend_table import write_zone_trends, zone_trends
from ..processing.core.table import series
from ..processing.core.table.reader import read_table
from ..processing.core.table.series import Fields
from ..processing.core.table.writer import TableOutput
from ._calls import File, Months, Rows, Source, job_for

if TYPE_CHECKING:
    from ..processing.core.stats.diagnostics import Diagnosis


def trend(
    source: Source,
    output: File | None = None,
    *,
    test: str = "autocorrelated",
    months: Months = None,
    alpha: float = 0.05,
    min_years: int | None = None,
    report: File | None = None,
    **reading: Any,
) -> xr.Dataset:
    """Sen's slope per decade for each cell, with its limits and significance."""
    with job_for("trend", locals()) as job:
        result, page = Output(output, job, is_cube=False), job.draft_if(report)
        cube = reader.open_cube(source, job, Reading(**reading))
        found = trend_map.map_trend(cube, result, job, test=test, months=months, alpha=alpha, min_years=min_years)
        if page:
            from ..processing.core.report.trend_report import write_trend_report

            write_trend_report(found, page, job)
    return bands_result(result)


def trend_table(
    table: Rows,
    output: File | None = None,
    *,
    test: str = "autocorrelated",
    reference_zone: str | None = None,
    zones: Rows | None = None,
    polygon_field: str | None = None,
    alpha: float = 0.05,
    min_years: int | None = None,
    report: File | None = None,
    **fields: Any,
) -> pd.DataFrame:
    """The trend of each zone, overall and by season. With `zones`, a GeoDataFrame of their polygons."""
    with job_for("trendtable", locals()) as job:
        result, page = TableOutput(output, job), job.draft_if(report)
        read = series.read_series(read_table(table, job), Fields(**fields), job)
        found = zone_trends(read, job, test=test, reference_zone=reference_zone, alpha=alpha, min_years=min_years)
        polygons = None if zones is None else read_table(zones, job)
        geometry = write_zone_trends(found, result, polygons, polygon_field, job)
        if page:
            from ..processing.core.report.trend_table_report import write_trend_table_report

            write_trend_table_report(found, page, job)
    if polygons is None:
        return found.table
    import geopandas

    return geopandas.GeoDataFrame(found.table, geometry=geometry, crs=polygons.crs or None)


def diagnostics(
    table: Rows,
    *,
    drivers: Sequence[str] | None = None,
    driver_tables: Sequence[Rows] | None = None,
    alpha: float = 0.05,
    report: File | None = None,
    **fields: Any,
) -> "Diagnosis":
    """Data frames `descriptive`, `correlations`, `regression`, `normality` and `stationarity`, by zone and season."""
    with job_for("diagnostics", locals()) as job:
        from ..processing.core.stats.diagnostics import diagnose  # statsmodels takes a second to import

        page = job.draft_if(report)
        found = diagnose(table, Fields(**fields), job, drivers=drivers, driver_tables=driver_tables, alpha=alpha)
        if page:
            from ..processing.core.report.diagnostics_report import write_diagnostics_report

            write_diagnostics_report(found, alpha, page, job)
    return found


def geodetector(
    target: Source,
    factors: Sequence[Source] | None = None,
    *,
    categorical: Sequence[Source] | None = None,
    regions: Rows | Source | None = None,
    region_field: str | None = None,
    months: Months = None,
    variable: str | None = None,
    start: Any = None,
    end: Any = None,
    report: File | None = None,
    **search: Any,
) -> Detection:
    """Data frames `factors`, `interactions`, `risk`, `risk_tests`, `ecological` and `search`, from rasters.

    `search` takes `methods`, `min_classes`, `max_classes` and `alpha`.
    """
    with job_for("geodetector", locals()) as job:
        page = job.draft_if(report)
        found = detect_in_rasters(
            target,
            Reading(variable, start, end),
            Search(**search),
            job,
            factors=factors,
            categorical=categorical,
            regions=regions,
            region_field=region_field,
            months=months,
        )
        return _reported(found, page, job)


def geodetector_table(
    table: Rows,
    value_field: str,
    *,
    categorical: Sequence[str] | None = None,
    continuous: Sequence[str] | None = None,
    region_field: str | None = None,
    report: File | None = None,
    **search: Any,
) -> Detection:
    """The same as `geodetector`, from the rows of a table."""
    with job_for("geodetectortable", locals()) as job:
        page = job.draft_if(report)
        found = detect_in_table(
            read_table(table, job),
            Search(**search),
            job,
            value_field=value_field,
            categorical=categorical,
            continuous=continuous,
            region_field=region_field,
        )
        return _reported(found, page, job)


def _reported(found: Detection, page: Path | None, job: Job) -> Detection:
    if page:
        from ..processing.core.report.geodetector_report import write_geodetector_report

        write_geodetector_report(found, page, job)
    return found
