"""Trends, diagnostics and drivers."""

from collections.abc import Sequence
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
from ..processing.core.stats.trend_map import map_trend
from ..processing.core.stats.trend_table import tabulate_trends
from ..processing.core.table.reader import read_table
from ..processing.core.table.series import Fields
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
        result, cube = Output(output, job, is_cube=False), reader.open_cube(source, job, Reading(**reading))
        map_trend(cube, result, job, test=test, months=months, alpha=alpha, min_years=min_years, report=report)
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
        found = tabulate_trends(
            table,
            Fields(**fields),
            job,
            test=test,
            reference_zone=reference_zone,
            zones=zones,
            polygon_field=polygon_field,
            alpha=alpha,
            min_years=min_years,
            output=output,
            report=report,
        )
    if found.geometry is None:
        return found.table
    import geopandas

    return geopandas.GeoDataFrame(found.table, geometry=found.geometry, crs=found.crs or None)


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

        return diagnose(
            table, Fields(**fields), job, drivers=drivers, driver_tables=driver_tables, alpha=alpha, report=report
        )


def geodetector(
    target: Source,
    factors: Sequence[Source] | None = None,
    *,
    categorical: Sequence[Source] | None = None,
    factor_variables: str | Sequence[str] | None = None,
    categorical_variables: str | Sequence[str] | None = None,
    regions: Rows | Source | None = None,
    region_field: str | None = None,
    months: Months = None,
    variable: str | None = None,
    start: Any = None,
    end: Any = None,
    drift: str = "auto",
    report: File | None = None,
    **search: Any,
) -> Detection:
    """Data frames `factors`, `interactions`, `risk`, `risk_tests`, `ecological` and `search`, from rasters.

    `variable` is the target's, and `factor_variables` and `categorical_variables` are those of the other inputs.
    `search` takes `methods`, `min_classes`, `max_classes` and `alpha`.
    """
    with job_for("geodetector", locals()) as job:
        return detect_in_rasters(
            target,
            Reading(variable, start, end, drift=drift),
            Search(**search),
            job,
            factors=factors,
            categorical=categorical,
            factor_variables=factor_variables,
            categorical_variables=categorical_variables,
            regions=regions,
            region_field=region_field,
            months=months,
            report=report,
        )


def geodetector_table(
    table: Rows,
    value_field: str,
    *,
    categorical: Sequence[str] | None = None,
    continuous: Sequence[str] | None = None,
    region_field: str | None = None,
    independent: bool = False,
    report: File | None = None,
    **search: Any,
) -> Detection:
    """The same as `geodetector`, from the rows of a table. If they have coordinates, p allows for autocorrelation."""
    with job_for("geodetectortable", locals()) as job:
        return detect_in_table(
            read_table(table, job),
            Search(**search),
            job,
            value_field=value_field,
            categorical=categorical,
            continuous=continuous,
            region_field=region_field,
            independent=independent,
            report=report,
        )
