"""Cubes from downloads, and from other cubes."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from ..processing.core.cube import reader
from ..processing.core.cube.reader import Reading
from ..processing.core.cube.to_xarray import cube_result, lazy_cube
from ..processing.core.cube.writer import Output, write_cube
from ..processing.core.prepare import aggregate as _aggregate
from ..processing.core.prepare import anomalies as _anomalies
from ..processing.core.prepare import build, fillgaps, indices, sample
from ..processing.core.prepare import describe as _describe
from ..processing.core.prepare import join_records as _join_records
from ._calls import File, Months, Rows, Source, job_for


def open_cube(source: Source, **reading: Any) -> xr.DataArray:
    """Opens files or a folder as a lazy cube in physical units.

    `reading` takes `variable`, `start`, `end`, `product`, `quality`, `units`, `first_date`, `step` and `drift`,
    here and in every function that reads a cube.
    """
    with job_for("opencube", locals()) as job:
        return lazy_cube(reader.open_cube(source, job, Reading(**reading)), job)


def describe(source: Source | Rows, output: File | None = None, **reading: Any) -> pd.DataFrame:
    """What LandTherm sees in a download or a table: a row for each decision, with its reason.

    Where a tool would have to ask, the row's topic is `Question`. `output` is an HTML page.
    """
    with job_for("describe", locals()) as job:
        page, contents = job.draft_if(output), _describe.describe(source, Reading(**reading), job)
        if page:
            from ..processing.core.report.description_report import write_description  # matplotlib is slow to import

            write_description(contents, page, job)
    rows = [
        (item.source, item.variable, *decision)
        for item in contents.descriptions
        for decision in item.decisions or [("Question", "", item.question)]
    ]
    return pd.DataFrame(rows, columns=["source", "variable", "topic", "answer", "reason"])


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
    with job_for("buildcube", locals()) as job:
        result = Output(output, job)
        shares = Output(retained, job, is_cube=False) if retained else None
        cube = build.open_download(
            source, Reading(**reading), job, reference=reference, mask=mask, resampling=resampling
        )
        build.build_cube(cube, result, shares, job)
    return cube_result(result)


def join_records(
    source: Source,
    continuation: Source,
    output: File | None = None,
    *,
    continuation_variable: str | None = None,
    **reading: Any,
) -> xr.DataArray:
    """Continues one sensor's cube with another's, less their offset in each cell and calendar month."""
    with job_for("joinrecords", locals()) as job:
        result = Output(output, job)
        _join_records.join_records(
            source, continuation, Reading(**reading), result, job, continuation_variable=continuation_variable
        )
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
    with job_for("aggregate", locals()) as job:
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
    with job_for("fillgaps", locals()) as job:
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
    with job_for("anomalies", locals()) as job:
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
    with job_for("vegetationindex", locals()) as job:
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
    with job_for("albedo", locals()) as job:
        result, variables = Output(output, job), {"black_sky": black_sky_variable, "white_sky": white_sky_variable}
        bands = indices.open_bands({"black_sky": black_sky, "white_sky": white_sky}, variables, Reading(**reading), job)
        write_cube(indices.blue_sky_albedo(bands, job, diffuse_fraction=diffuse_fraction), result, job)
    return cube_result(result)


def sample_data(folder: File, *, seed: int = 0, drivers: bool = False, drift: bool = False) -> dict[str, Path]:
    """Writes synthetic MODIS-like files with a known trend, and returns their paths."""
    with job_for("sampledata", locals()) as job:
        return sample.write_sample_data(Path(folder), job, seed=seed, drivers=drivers, drift=drift)
