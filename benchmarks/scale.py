"""Every tool through every interface, at a small size, the usual one and ten times that."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import rasterio
import shapely
from harness import CUBE_PROFILE, PLACE, dates, make_cube, print_table, run_command, run_tool, seconds, temperatures

from landtherm import api
from landtherm.processing.core.job import Job
from landtherm.processing.core.table.writer import TableOutput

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


def _chosen(variable: str, known: Any) -> list[str]:
    return [name for name in known if name in os.environ.get(variable, name).split(",")]


def _calls(folder: Path, cube: Path, side: int) -> dict[str, dict[str, Any]]:
    """Each tool's parameters. The first is what the API takes by position."""
    random, width = np.random.default_rng(0), side / 100
    zones, stations, series, level = (
        folder / name for name in ("zones.gpkg", "stations.csv", "series.csv", "level.tif")
    )
    x, y = 62 + width * random.random(300), 38 - width * random.random(300)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(np.column_stack([x, y])[:34])))
    with Job("bench") as job:
        TableOutput(zones, job).write(
            pd.DataFrame({"zone": range(34)}), shapely.clip_by_rect(cells, 62, 38 - width, 62 + width, 38), "EPSG:4326"
        )
    places = pd.DataFrame({"station": range(300), "lon": x, "lat": y}).merge(
        pd.Series(dates(STEPS, "month"), name="date"), "cross"
    )
    places.assign(air=random.normal(10, 3, len(places))).to_csv(stations, index=False)
    with rasterio.open(level, "w", height=side, width=side, count=1, **CUBE_PROFILE, **PLACE) as file:
        file.write(np.add.outer(np.arange(side), np.arange(side)).astype("f4") / (2 * side), 1)
    run_tool("zonalseries", INPUT=[cube], ZONES=zones, OUTPUT=series)
    fraction = make_cube(folder / "fraction.tif", 12, "month", side, 0.1, units="1", factor=0.02)
    predictors = "LST_Day_1km=#1, LST_Night_1km=#2, hrgrid1km_HRdem=#3, hrgrid1km_HRdsea=#4"
    return {
        **{name: {"INPUT": cube} for name in ("buildcube", "fillgaps", "anomalies", "trend", "projecttrend")},
        "aggregate": {"INPUT": cube, "PERIOD": "year"},
        "vegetationindex": {"RED": fraction, "NIR": fraction},
        "albedo": {"BLACK_SKY": fraction, "WHITE_SKY": fraction},
        "zonalseries": {"INPUT": [cube], "ZONES": zones},
        "samplestations": {"INPUT": [cube], "STATIONS": stations},
        "interpolatestations": {"STATIONS": stations, "ELEVATION": level, "END": "1998"},
        "geodetector": {"TARGET": cube, "FACTORS": [level, fraction]},
        "evaluate": {"PREDICTED": [cube], "OBSERVED": cube, "START": "2021"},
        "airtemperature": {"INPUT": [cube, cube, level, level], "MAPPING": predictors, "END": "1998-01"},
        "forecast": {"INPUT": cube, "STEPS": 4},
        **{name: {"INPUT": series} for name in ("trendtable", "diagnostics", "forecasttable")},
        "geodetectortable": {"INPUT": stations, "VALUE_FIELD": "air", "CONTINUOUS": ["lon", "lat"]},
        "exportmap": {"INPUT": folder / "trend.tif"},
    }


def _by_api(tool: str, parameters: dict[str, Any]) -> Callable[[], object]:
    first = [parameters[name] for name in _FIRST if name in parameters]
    rest = {name.lower(): value for name, value in parameters.items() if name not in _FIRST}
    if tool in ("diagnostics", "geodetector", "geodetectortable"):
        del rest["output"]
    return lambda: getattr(api, _FUNCTIONS.get(tool, tool))(*first, **rest)


def floor(cube: Path, output: Path) -> float:
    """Reading every value and writing a result of the output's size, band by band with plain rasterio."""
    start = time.perf_counter()
    with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS", GDAL_CACHEMAX=256 * 2**20), rasterio.open(cube) as file:
        for band in file.indexes:
            file.read(band)
    elapsed = time.perf_counter() - start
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
    return elapsed


def scale(folder: Path) -> None:
    """SIZES, TOOLS and INTERFACES in the environment narrow it: all of it takes hours on two cores."""
    interfaces = _chosen("INTERFACES", ("api", "processing", "qgis_process"))

    def rows() -> Iterator[list]:
        for size in _chosen("SIZES", SIDES):
            cube = make_cube(folder / "cube.tif", STEPS, "month", SIDES[size], 0.15)
            calls, repeats = _calls(folder, cube, SIDES[size]), 2 if size == "small" else 1
            for tool in _chosen("TOOLS", calls):
                is_table = "table" in tool or tool in (
                    "zonalseries",
                    "samplestations",
                    "geodetector",
                    "evaluate",
                    "diagnostics",
                )
                output = folder / (
                    "trend.tif"
                    if tool == "trend"
                    else "map.png"
                    if tool == "exportmap"
                    else "out.csv"
                    if is_table
                    else "out.tif"
                )
                given, found = calls[tool] | {"OUTPUT": output}, {}
                if "api" in interfaces and tool != "exportmap":
                    found["api"] = seconds(_by_api(tool, given), repeats=repeats)
                if "processing" in interfaces:
                    found["processing"] = seconds(run_tool, tool, repeats=repeats, **given)
                if "qgis_process" in interfaces:
                    start = time.perf_counter()
                    found["peak"], found["qgis_process"] = run_command(tool, **given), time.perf_counter() - start
                reads_it_all = cube in (given.get("INPUT"), given.get("TARGET"), given.get("OBSERVED")) or given.get(
                    "INPUT"
                ) == [cube]
                yield [
                    tool,
                    size,
                    *(found.get(name, "") for name in ("api", "processing", "qgis_process", "peak")),
                    floor(cube, output) if reads_it_all else "",
                ]

    print_table("Scale, seconds", ["tool", "size", "API", "Processing", "qgis_process", "peak MB", "floor"], rows())


def _netcdf_by_date(folder: Path, side: int) -> Path:
    when, path = dates(STEPS, "month"), folder / "lst.nc"
    with netCDF4.Dataset(path, "w") as file:
        for name, values in (
            ("time", when.astype(int)),
            ("lat", 38 - np.arange(side) / 100),
            ("lon", 62 + np.arange(side) / 100),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        file["time"].units = "days since 1970-01-01"
        lst = file.createVariable("lst", "f4", ("time", "lat", "lon"), "zlib", complevel=1, chunksizes=(1, side, side))
        lst.units = "degC"
        for band, values in enumerate(temperatures(when, side, 0.15)):
            lst[band] = values
    return path


def _file_for_each_date(folder: Path, side: int) -> Path:
    (folder := folder / f"files-{side}").mkdir()
    for date, values in zip(when := dates(STEPS, "month"), temperatures(when, side, 0.15), strict=True):
        with rasterio.open(
            folder / f"lst_{date}.tif",
            "w",
            "GTiff",
            side,
            side,
            1,
            dtype="float32",
            compress="deflate",
            zlevel=1,
            nodata=np.nan,
            **PLACE,
        ) as file:
            file.write(values, 1)
    return folder


def _by_pixel(folder: Path, side: int) -> Path:
    path = folder / "by-pixel.tif"
    with (
        rasterio.open(make_cube(folder / "cube.tif", STEPS, "month", side, 0.15)) as cube,
        rasterio.open(
            path, "w", **cube.profile | CUBE_PROFILE | {"interleave": "pixel", "blockxsize": 256, "blockysize": 256}
        ) as file,
    ):
        file.descriptions = cube.descriptions
        file.update_tags(**cube.tags())
        for _, window in file.block_windows():
            file.write(cube.read(window=window), window=window)
    return path


LAYOUTS: dict[str, Callable[[Path, int], Path]] = {
    "tiled": lambda folder, side: make_cube(folder / "cube.tif", STEPS, "month", side, 0.15),
    "striped": lambda folder, side: make_cube(
        folder / "cube.tif", STEPS, "month", side, 0.15, tiled=False, blockysize=1
    ),
    "pixel": _by_pixel,
    "netcdf": _netcdf_by_date,
    "files": _file_for_each_date,
}


def layouts(folder: Path) -> None:
    """Through qgis_process. SIZES and LAYOUTS in the environment narrow it."""

    def rows() -> Iterator[list]:
        for size in _chosen("SIZES", list(SIDES)[1:]):
            for layout in _chosen("LAYOUTS", LAYOUTS):
                source, row = LAYOUTS[layout](folder, SIDES[size]), []
                for tool, given in (("aggregate", {"PERIOD": "year"}), ("trend", {})):
                    start = time.perf_counter()
                    peak = run_command(tool, INPUT=source, OUTPUT=folder / "out.tif", **given)
                    row += [time.perf_counter() - start, peak]
                yield [size, layout, *row]

    print_table("Layouts", ["size", "layout", "aggregate, s", "peak MB", "trend, s", "peak MB"], rows())
