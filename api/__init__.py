"""LandTherm without QGIS: functions that take paths, xarray or (geo)pandas objects and return the latter.

Arguments are the tools' parameters in lower case; docs/tools.md describes them. Without `output` the result is
held in memory. With it, the file is written block by block, so it may be larger than memory. Messages go to the
`landtherm` logger, and bad input raises `LandThermError`.
"""

from ..processing.core.errors import LandThermError
from ._analyses import diagnostics, geodetector, geodetector_table, trend, trend_table
from ._cubes import (
    aggregate,
    albedo,
    anomalies,
    build_cube,
    describe,
    fill_gaps,
    join_records,
    open_cube,
    sample_data,
    vegetation_index,
)
from ._forecasts import air_temperature, evaluate, forecast, forecast_table, project_trend
from ._tables import interpolate_stations, read_series, sample_stations, zonal_series

__all__ = [
    "LandThermError",
    "aggregate",
    "air_temperature",
    "albedo",
    "anomalies",
    "build_cube",
    "describe",
    "diagnostics",
    "evaluate",
    "fill_gaps",
    "forecast",
    "forecast_table",
    "geodetector",
    "geodetector_table",
    "interpolate_stations",
    "join_records",
    "open_cube",
    "project_trend",
    "read_series",
    "sample_data",
    "sample_stations",
    "trend",
    "trend_table",
    "vegetation_index",
    "zonal_series",
]
