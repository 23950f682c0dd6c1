"""LandTherm without QGIS: functions that take paths, xarray or (geo)pandas objects and return the latter.

Arguments are the tools' parameters in lower case; docs/tools.md describes them. Without `output` the result is
held in memory. With it, the file is written block by block, so it may be larger than memory. Messages go to the
`landtherm` logger, and bad input raises `LandThermError`.
"""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from .processing.core.cube import reader
from .processing.core.cube.reader import Reading
from .processing.core.cube.several import open_cubes
from .processing.core.cube.to_xarray import bands_result, cube_result, lazy_cube
from .processing.core.cube.writer import Output, write_cube
from .processing.core.errors import LandThermError
from .processing.core.job import Job
from .processing.core.prepare import aggregate as _aggregate
from .processing.core.prepare import anomalies as _anomalies
from .processing.core.prepare import build, fillgaps, indices, sample
from .processing.core.stats import trend_map
from .processing.core.table import series
from .processing.core.table.long import long_table
from .processing.core.table.reader import read_table
from .processing.core.table.series import Fields
from .processing.core.table.writer import TableOutput
from .processing.core.zones import interpolation, sampling, zonal
from .processing.core.zones.areas import open_areas

__all__ = [
    "LandThermError",
    "aggregate",
    "albedo",
    "anomalies",
    "build_cube",
    "fill_gaps",
    "interpolate_stations",
    "open_cube",
    "read_series",
    "sample_data",
    "sample_stations",
    "trend",
    "vegetation_index",
    "zonal_series",
]

File = str | PathLike[str]
Source = File | Sequence[File] | xr.DataArray | xr.Dataset
Rows = File | pd.DataFrame
Months = str | Iterable[str] | None


def open_cube(source: Source, **reading: Any) -> xr.DataArray:
    """Opens files or a folder as a lazy cube in physical units.

    `reading` takes `variable`, `start`, `end`, `product`, `quality`, `units`, `first_date` and `step`,
    here and in every function that reads a cube.
    """
    with _job("opencube", locals()) as job:
        return lazy_cube(reader.open_cube(source, job, Reading(**reading)), job)


def build_cube(
    source: Source,
    output: File | None = None,
    *,
    retained: File | None = None,
    reference: Source | None = None,
    mask: Source | Rows | None = None,
    resampling: str = "auto",
    **reading: Any,
) -> xr.DataArray:
    """Decodes a download into one cube of `time`, `y` and `x`."""
    with _job("buildcube", locals()) as job:
        result = Output(output, job)
        shares = Output(retained, job, is_cube=False) if retained else None
        cube = build.open_download(
            source, Reading(**reading), job, reference=reference, mask=mask, resampling=resampling
        )
        build.build_cube(cube, result, shares, job)
    return cube_result(result)


def aggregate(
    source: Source,
    output: File | None = None,
    *,
    period: str = "month",
    months: Months = None,
    statistic: str = "auto",
    min_coverage: float = 0.5,
    gaps: str = "anomaly",
    **reading: Any,
) -> xr.DataArray:
    """Composites a cube into weeks, months, seasons or years, without the bias that seasonal cloud causes."""
    with _job("aggregate", locals()) as job:
        result = Output(output, job)
        cube = reader.open_cube(source, job, Reading(**reading))
        _aggregate.aggregate(
            cube, result, job, period=period, months=months, statistic=statistic, min_coverage=min_coverage, gaps=gaps
        )
    return cube_result(result)


def fill_gaps(
    source: Source,
    output: File | None = None,
    *,
    filled: File | None = None,
    method: str = "seasonal",
    outliers: str = "none",
    threshold: float | None = None,
    max_gap: int | None = None,
    radius: int = 5,
    **reading: Any,
) -> xr.DataArray:
    """Removes outliers and fills gaps. `filled` names a cube that tells filled values from observed ones."""
    with _job("fillgaps", locals()) as job:
        result, flags = Output(output, job), Output(filled, job) if filled else None
        cube = reader.open_cube(source, job, Reading(**reading))
        fillgaps.fill_gaps(
            cube,
            result,
            flags,
            job,
            method=method,
            outliers=outliers,
            threshold=threshold,
            max_gap=max_gap,
            radius=radius,
        )
    return cube_result(result)


def anomalies(
    source: Source,
    output: File | None = None,
    *,
    method: str = "difference",
    baseline_start: int | None = None,
    baseline_end: int | None = None,
    **reading: Any,
) -> xr.DataArray:
    """Departures from each cell's mean for the time of year."""
    with _job("anomalies", locals()) as job:
        result, cube = Output(output, job), reader.open_cube(source, job, Reading(**reading))
        _anomalies.anomalies(cube, result, job, method=method, baseline_start=baseline_start, baseline_end=baseline_end)
    return cube_result(result)


def vegetation_index(
    red: Source,
    nir: Source,
    output: File | None = None,
    *,
    blue: Source | None = None,
    index: str = "ndvi",
    red_variable: str | None = None,
    nir_variable: str | None = None,
    blue_variable: str | None = None,
    **reading: Any,
) -> xr.DataArray:
    """NDVI, kNDVI, DVI, EVI or MSAVI from reflectances."""
    with _job("vegetationindex", locals()) as job:
        result, variables = Output(output, job), {"red": red_variable, "nir": nir_variable, "blue": blue_variable}
        bands = indices.open_bands({"red": red, "nir": nir, "blue": blue}, variables, Reading(**reading), job)
        write_cube(indices.vegetation_index(bands, job, index=index), result, job)
    return cube_result(result)


def albedo(
    black_sky: Source,
    white_sky: Source,
    output: File | None = None,
    *,
    diffuse_fraction: float | None = None,
    black_sky_variable: str | None = None,
    white_sky_variable: str | None = None,
    **reading: Any,
) -> xr.DataArray:
    """Blue-sky albedo at local noon."""
    with _job("albedo", locals()) as job:
        result, variables = Output(output, job), {"black_sky": black_sky_variable, "white_sky": white_sky_variable}
        bands = indices.open_bands({"black_sky": black_sky, "white_sky": white_sky}, variables, Reading(**reading), job)
        write_cube(indices.blue_sky_albedo(bands, job, diffuse_fraction=diffuse_fraction), result, job)
    return cube_result(result)


def read_series(table: Rows, **fields: Any) -> pd.DataFrame:
    """A long or wide table as rows of `zone`, `date` and its values.

    `fields` takes `value_field`, `zone_field`, `date_field`, `start` and `end`, here and wherever series are read.
    """
    with _job("readseries", locals()) as job:
        found = series.read_series(read_table(table, job), Fields(**fields), job)
        return long_table(found.zones, [(found.variable, found.timeline, found.values.T)], job)


def zonal_series(
    cubes: Source | Sequence[Source],
    zones: Rows | Source,
    output: File | None = None,
    *,
    zone_field: str | None = None,
    statistics: str | Iterable[str] = ("mean",),
    gaps: str = "anomaly",
    **reading: Any,
) -> pd.DataFrame:
    """A row for each zone and date. Zones are polygons or a class raster."""
    with _job("zonalseries", locals()) as job:
        result, opened = TableOutput(output, job), open_cubes(cubes, job, Reading(**reading, allow_undated=True))
        table = zonal.zonal_series(
            opened, open_areas(zones, job), job, zone_field=zone_field, statistics=statistics, gaps=gaps
        )
        result.write(table)
    return table


def sample_stations(
    cubes: Source | Sequence[Source],
    stations: Rows,
    output: File | None = None,
    *,
    observations: Rows | None = None,
    station_field: str | None = None,
    min_coverage: float = 0.5,
    variable: str | None = None,
    **fields: Any,
) -> pd.DataFrame:
    """Cubes and static rasters at each station, beside its observations averaged over each step."""
    with _job("samplestations", locals()) as job:
        result, chosen = TableOutput(output, job), Fields(**fields)
        opened = open_cubes(cubes, job, Reading(variable, chosen.start, chosen.end, allow_undated=True))
        observed = None if observations is None else series.read_series(read_table(observations, job), chosen, job)
        return sampling.sample_stations(
            opened,
            read_table(stations, job),
            observed,
            result,
            job,
            station_field=station_field,
            min_coverage=min_coverage,
        )


def interpolate_stations(
    stations: Rows,
    elevation: Source,
    output: File | None = None,
    *,
    observations: Rows | None = None,
    reference: Source | None = None,
    station_field: str | None = None,
    elevation_field: str | None = None,
    step: str = "auto",
    units: str | None = None,
    min_coverage: float = 0.5,
    **fields: Any,
) -> tuple[xr.DataArray, pd.DataFrame]:
    """A thin-plate spline with elevation for each step: the cube, and each step's leave-one-out errors."""
    with _job("interpolatestations", locals()) as job:
        result = Output(output, job)
        cube, scores = interpolation.interpolate_stations(
            stations,
            observations,
            elevation,
            Fields(**fields),
            job,
            reference=reference,
            station_field=station_field,
            elevation_field=elevation_field,
            step=step,
            units=units,
            min_coverage=min_coverage,
        )
        write_cube(cube, result, job)
    return cube_result(result), scores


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
    with _job("trend", locals()) as job:
        result, page = Output(output, job, is_cube=False), job.draft(report) if report else None
        cube = reader.open_cube(source, job, Reading(**reading))
        found = trend_map.map_trend(cube, result, job, test=test, months=months, alpha=alpha, min_years=min_years)
        if page:
            from .processing.core.report.trend_report import write_trend_report

            write_trend_report(found, page, job)
    return bands_result(result)


def sample_data(folder: File, *, seed: int = 0, drivers: bool = False) -> dict[str, Path]:
    """Writes synthetic MODIS-like files with a known trend, and returns their paths."""
    with _job("sampledata", locals()) as job:
        return sample.write_sample_data(Path(folder), job, seed=seed, drivers=drivers)


def _job(tool: str, arguments: dict[str, Any]) -> Job:
    """A job that records the call's arguments under the tool's parameter names."""
    arguments = dict(arguments)
    arguments |= arguments.pop("reading", {}) | arguments.pop("fields", {})
    return Job(tool, {name.upper().replace("SOURCE", "INPUT"): value for name, value in arguments.items()})
