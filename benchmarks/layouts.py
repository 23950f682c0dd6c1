"""Aggregate and trend on each way of storing the same values."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import netCDF4
import numpy as np
import rasterio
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
    temperatures,
)
from peers import timed
from scale import SIDES, STEPS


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
    (folder := folder / "files").mkdir()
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


def _read_plainly(source: Path) -> None:
    """Every value once, in the order that it is stored, with plain rasterio or netCDF4."""
    if source.suffix == ".nc":
        with netCDF4.Dataset(source) as file:
            file.set_auto_maskandscale(False)
            for band in range(STEPS):
                file["lst"][band]
    else:
        for path in sorted(source.iterdir()) if source.is_dir() else [source]:
            read_through(path)


def layouts(folder: Path) -> None:
    """At the usual size, unless SIZES in the environment names others. LAYOUTS narrows it."""

    def rows() -> Iterator[list]:
        for size in chosen("SIZES", SIDES) if "SIZES" in os.environ else ["usual"]:
            for layout in chosen("LAYOUTS", LAYOUTS):
                (layout_folder := folder / layout).mkdir()
                source = LAYOUTS[layout](layout_folder, SIDES[size])
                files = {"INPUT": source, "OUTPUT": layout_folder / "out.tif"}
                # Both in this process, so that neither pays for starting QGIS.
                read, aggregated = timed(_read_plainly, source), timed(run_tool, "aggregate", PERIOD="year", **files)
                row = [*read, *aggregated, aggregated.seconds / read.seconds]
                for tool, given in (("aggregate", {"PERIOD": "year"}), ("trend", {})):
                    start = time.perf_counter()
                    peak = run_command(tool, **files, **given)
                    row += [time.perf_counter() - start, peak]
                shutil.rmtree(layout_folder)
                yield [size, layout, *row]

    header = ["size", "layout", "plain read", "cores", "aggregate", "cores", "ratio"]
    header += ["aggregate, qgis_process", "peak MB", "trend, qgis_process", "peak MB"]
    print_table("Layouts, seconds", header, rows())
