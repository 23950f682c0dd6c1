"""LandTherm without QGIS: functions that take paths or xarray objects and return xarray objects.

Arguments are the tools' parameters in lower case; docs/tools.md describes them. Without `output` the result is
held in memory. With it, the file is written block by block, so it may be larger than memory. Messages go to the
`landtherm` logger, and bad input raises `LandThermError`.
"""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from .processing.core.cube import reader
from .processing.core.cube.reader import Reading
from .processing.core.cube.to_xarray import bands_result, cube_result, lazy_cube
from .processing.core.cube.writer import Output
from .processing.core.errors import LandThermError
from .processing.core.job import Job
from .processing.core.prepare import aggregate as _aggregate
from .processing.core.prepare import build, sample
from .processing.core.stats import trend_map

__all__ = ["LandThermError", "aggregate", "build_cube", "open_cube", "sample_data", "trend"]

File = str | PathLike[str]
Source = File | Sequence[File] | xr.DataArray | xr.Dataset
Months = str | Iterable[str] | None


def open_cube(source: Source, **reading: Any) -> xr.DataArray:
    """Opens files or a folder as a lazy cube in physical units.

    `reading` takes `variable`, `start`, `end`, `product`, `quality`, `units`, `first_date` and `step`,
    here and in every function that reads a cube.
    """
    with _job("opencube", locals()) as job:
        return lazy_cube(reader.open_cube(source, job, Reading(**reading)), job)


def build_cube(
    source: Source, output: File | None = None, *, retained: File | None = None, **reading: Any
) -> xr.DataArray:
    """Decodes a download into one cube of `time`, `y` and `x`."""
    with _job("buildcube", locals()) as job:
        result = Output(output, job)
        shares = Output(retained, job, is_cube=False) if retained else None
        build.build_cube(reader.open_cube(source, job, Reading(**reading)), result, shares, job)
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


def sample_data(folder: File, *, seed: int = 0) -> dict[str, Path]:
    """Writes synthetic MODIS-like files with a known trend, and returns their paths."""
    with _job("sampledata", locals()) as job:
        return sample.write_sample_data(Path(folder), job, seed=seed)


def _job(tool: str, arguments: dict[str, Any]) -> Job:
    """A job that records the call's arguments under the tool's parameter names."""
    arguments = dict(arguments)
    arguments |= arguments.pop("reading", {})
    return Job(tool, {name.upper().replace("SOURCE", "INPUT"): value for name, value in arguments.items()})
