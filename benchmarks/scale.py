"""Every tool through every interface, at a small size, the usual one and ten times that."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import shapely
from harness import (
    CUBE_PROFILE,
    PLACE,
    chosen,
    dates,
    make_cube,
    print_table,
    read_through,
    run_command,
    run_tool,
    seconds,
    start_qgis,
)

from landtherm import api
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.write.tables import TableOutput

STEPS = 288
SIDES = {"small": 50, "usual": 806, "tenfold": 2550}
"""The usual size is Afghanistan at 1 km."""
_FUNCTIONS = {
    "buildcube": "build_cube",
    "fillgaps": "fill_gaps",
    "vegetationindex": "vegetation_index",
    "zonalseries": "zonal_series",
    "samplestations": "sample_stations",
    "interpolatestations": "interpolate_stations",
    "projecttrend": "project_trend",
    "trendtable": "trend_table",
    "geodetectortable": "geodetector_table",
    "forecasttable": "forecast_table",
    "airtemperature": "air_temperature",
}
_FIRST = ("INPUT", "TARGET", "PREDICTED")


_LONG_RUN = 3
_TABLE_OUTPUTS = ("zonalseries", "samplestations", "geodetector", "evaluate", "diagnostics")
_INTERFACES = {"api": "API", "processing": "Processing", "qgis_process": "qgis_process"}


def _write_tables(folder: Path, side: int) -> None:
    """34 zones at the usual size, like Afghanistan's provinces, 300 stations, and a row for every tenth cell."""
    random, width, months = np.random.default_rng(0), side / 100, pd.Series(dates(STEPS, "month"), name="date")
    count = max(round(34 * (side / SIDES["usual"]) ** 2), 5)
    points = np.array([62, 38]) + [width, -width] * random.random((count + 300, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points[:count])))
    zones = pd.DataFrame({"zone": range(count)})
    with Job("bench") as job:
        shapes = shapely.clip_by_rect(cells, 62, 38 - width, 62 + width, 38)
        TableOutput(folder / "zones.gpkg", job).write(zones, shapes, "EPSG:4326")
    stations = pd.DataFrame({"station": range(300), "lon": points[count:, 0], "lat": points[count:, 1]})
    for name, places in (("stations", stations), ("series", zones)):
        rows = places.merge(months, "cross")
        rows.assign(air=random.normal(10, 3, len(rows)).round(2)).to_csv(folder / f"{name}.csv", index=False)
    factors = pd.DataFrame(random.normal(size=(side**2 // 10, 4)).round(3), columns=["air", "a", "b", "c"])
    factors.to_csv(folder / "factors.csv", index=False)


def _calls(folder: Path, side: int) -> dict[str, dict[str, Any]]:
    """Each tool's parameters. The first is what the API takes by position."""
    _write_tables(folder, side)
    zones, stations, series, level = (
        folder / name for name in ("zones.gpkg", "stations.csv", "series.csv", "level.tif")
    )
    with rasterio.open(level, "w", height=side, width=side, count=1, **CUBE_PROFILE, **PLACE) as file:
        file.write(np.add.outer(np.arange(side), np.arange(side)).astype("f4") / (2 * side), 1)
    cube, fraction = make_cube(folder / "cube.tif", STEPS, "month", side, 0.15), folder / "fraction.tif"
    if chosen("TOOLS", ("vegetationindex", "albedo", "geodetector")):
        make_cube(fraction, STEPS, "month", side, 0.1, units="1", factor=0.02)
    predictors = "LST_Day_1km=#1, LST_Night_1km=#2, hrgrid1km_HRdem=#3, hrgrid1km_HRdsea=#4"
    return {
        **{name: {"INPUT": cube} for name in ("buildcube", "fillgaps", "anomalies", "trend", "projecttrend")},
        "aggregate": {"INPUT": cube, "PERIOD": "year"},
        "vegetationindex": {"RED": fraction, "NIR": fraction},
        "albedo": {"BLACK_SKY": fraction, "WHITE_SKY": fraction},
        "zonalseries": {"INPUT": [cube], "ZONES": zones},
        "samplestations": {"INPUT": [cube], "STATIONS": stations},
        "interpolatestations": {"STATIONS": stations, "ELEVATION": level},
        "geodetector": {"TARGET": cube, "FACTORS": [level, fraction]},
        "evaluate": {"PREDICTED": [cube], "OBSERVED": cube},
        "airtemperature": {
            "INPUT": [cube, cube, level, level],
            "MAPPING": predictors,
            "END": "1998",
            "OUTSIDE_AREA": True,
        },
        **{name: {"INPUT": series} for name in ("trendtable", "diagnostics", "forecasttable")},
        "geodetectortable": {"INPUT": folder / "factors.csv", "VALUE_FIELD": "air", "CONTINUOUS": ["a", "b", "c"]},
        "exportmap": {"INPUT": folder / "trend.tif"},
        "forecast": {"INPUT": cube, "STEPS": 4},
    }


def _output(folder: Path, tool: str) -> Path:
    is_table = "table" in tool or tool in _TABLE_OUTPUTS
    return folder / {"trend": "trend.tif", "exportmap": "map.png"}.get(tool, "out.csv" if is_table else "out.tif")


def _by_api(tool: str, parameters: dict[str, Any]) -> Callable[[], object]:
    first = [parameters[name] for name in _FIRST if name in parameters]
    rest = {name.lower(): value for name, value in parameters.items() if name not in _FIRST}
    if tool in ("diagnostics", "geodetector", "geodetectortable"):
        del rest["output"]
    return lambda: getattr(api, _FUNCTIONS.get(tool, tool))(*first, **rest)


def _floor(parameters: dict[str, Any], read_time: Callable[[Path], float]) -> float | str:
    """Reading every value of each cube and writing the result, band by band with plain rasterio."""
    given = [item for value in parameters.values() for item in (value if isinstance(value, list) else [value])]
    cubes = [item for item in given if isinstance(item, Path) and item.stem in ("cube", "fraction")]
    elapsed, output = sum(map(read_time, cubes)) * (12 / STEPS if "END" in parameters else 1), parameters["OUTPUT"]
    if output.suffix == ".tif":
        with (
            rasterio.open(output) as result,
            rasterio.open(output.with_stem("floor"), "w", **result.profile | CUBE_PROFILE) as copy,
        ):
            for band in result.indexes:
                values, start = result.read(band), time.perf_counter()
                copy.write(values, band)
                elapsed += time.perf_counter() - start
            start = time.perf_counter()
        elapsed += time.perf_counter() - start
    return elapsed or ""


def _watched(tool: str, parameters: dict[str, Any]) -> tuple[float, float]:
    """The seconds in Processing, and the most points by which the progress bar led or lagged the clock."""
    start_qgis()
    from qgis.core import QgsProcessingFeedback

    feedback, moves = QgsProcessingFeedback(), [(time.perf_counter(), 0.0)]
    feedback.progressChanged.connect(lambda percent: moves.append((time.perf_counter(), percent)))
    run_tool(tool, feedback, **parameters)
    times, percents = np.transpose([*moves, (time.perf_counter(), 100)])
    clock = 100 * (times - times[0]) / (times[-1] - times[0])
    return times[-1] - times[0], max(np.abs(percents - clock).max(), np.abs(percents[:-1] - clock[1:]).max())


def _timings(tool: str, parameters: dict[str, Any], repeats: int) -> list[float | str]:
    interfaces, found = chosen("INTERFACES", _INTERFACES), {}
    if "api" in interfaces and tool != "exportmap":
        found["api"] = seconds(_by_api(tool, parameters), repeats=repeats)
    if "processing" in interfaces:
        found["processing"], off = min(_watched(tool, parameters) for _ in range(repeats))
        found |= {"off": round(off)} if found["processing"] > _LONG_RUN else {}
    if "qgis_process" in interfaces:
        start = time.perf_counter()
        found["peak"], found["qgis_process"] = run_command(tool, **parameters), time.perf_counter() - start
    return [found.get(name, "") for name in (*_INTERFACES, "peak", "off")]


def scale(folder: Path) -> None:
    """SIZES, TOOLS and INTERFACES in the environment narrow it: all of it takes hours on two cores."""

    def rows() -> Iterator[list]:
        for size in chosen("SIZES", SIDES):
            calls, read_time = _calls(folder, SIDES[size]), cache(partial(seconds, read_through, repeats=1))
            for tool in chosen("TOOLS", calls):
                given = calls[tool] | {"OUTPUT": _output(folder, tool)}
                yield [tool, size, *_timings(tool, given, 2 if size == "small" else 1), _floor(given, read_time)]

    print_table("Scale, seconds", ["tool", "size", *_INTERFACES.values(), "peak MB", "bar off by", "floor"], rows())
