"""Tables from cubes, and cubes from stations."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from ..processing.core.cube.reader import Reading
from ..processing.core.cube.several import open_cubes
from ..processing.core.cube.to_xarray import cube_result
from ..processing.core.cube.writer import Output, write_cube
from ..processing.core.table import series
from ..processing.core.table.long import long_table
from ..processing.core.table.reader import read_table
from ..processing.core.table.series import Fields
from ..processing.core.table.unit_columns import with_units
from ..processing.core.table.writer import TableOutput
from ..processing.core.zones import interpolation, sampling, zonal
from ..processing.core.zones.areas import open_areas
from ._calls import File, Rows, Source, job_for


def read_series(table: Rows, **fields: Any) -> pd.DataFrame:
    """A long or wide table as rows of `zone`, `date` and its values.

    `fields` takes `value_field`, `zone_field`, `date_field`, `units`, `start`, `end` and `drift`, here and wherever
    series are read. Temperatures come back in °C and precipitation in mm where their unit is known.
    """
    with job_for("readseries", locals()) as job:
        found = series.read_series(read_table(table, job), Fields(**fields), job)
        rows = long_table(found.zones, [(found.variable, found.timeline, found.values.T)], job)
        return with_units(rows, {found.variable: found.quantity})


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
    with job_for("zonalseries", locals()) as job:
        result, opened = TableOutput(output, job), open_cubes(cubes, job, Reading(**reading, allow_undated=True))
        return zonal.zonal_series(
            opened, open_areas(zones, job), result, job, zone_field=zone_field, statistics=statistics, gaps=gaps
        )


def sample_stations(
    cubes: Source | Sequence[Source],
    stations: Rows,
    output: File | None = None,
    *,
    observations: Rows | None = None,
    station_field: str | None = None,
    min_coverage: float = 0.5,
    scene_means: bool = False,
    variable: str | None = None,
    **fields: Any,
) -> pd.DataFrame:
    """Cubes and static rasters at each station, beside its observations averaged over each step."""
    with job_for("samplestations", locals()) as job:
        result, chosen = TableOutput(output, job), Fields(**fields)
        opened = open_cubes(
            cubes, job, Reading(variable, chosen.start, chosen.end, allow_undated=True, drift=chosen.drift)
        )
        return sampling.sample_stations(
            opened,
            stations,
            observations,
            chosen,
            result,
            job,
            station_field=station_field,
            min_coverage=min_coverage,
            scene_means=scene_means,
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
    with job_for("interpolatestations", locals()) as job:
        result = Output(output, job)
        cube, scores = interpolation.interpolate_stations(
            stations,
            observations,
            elevation,
            Fields(**fields, units=units),
            job,
            reference=reference,
            station_field=station_field,
            elevation_field=elevation_field,
            step=step,
            min_coverage=min_coverage,
        )
        write_cube(cube, result, job)
    return cube_result(result), scores
