"""Finds raster files and lists their layers."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..job import Job
from .gdal_io import gdal_environment
from .gdal_layers import gdal_layers
from .layer import Layer

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".h5", ".hdf5", ".he5")
RASTER_SUFFIXES = (".tif", ".tiff", ".cog", ".tif.gz", ".vrt", ".hdf", ".hgt", *NETCDF_SUFFIXES)


def is_raster(path: Path) -> bool:
    """Hidden files are not: macOS leaves a `._name.tif` beside each file that it copies."""
    return path.name.lower().endswith(RASTER_SUFFIXES) and not path.name.startswith(".")


def expand(paths: Iterable[Path]) -> list[Path]:
    """The given files and the rasters under the given folders, each once, with t2 before t10."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            if not (found := list(filter(is_raster, path.rglob("*")))):
                raise InputError(f"{path} holds no GeoTIFF, NetCDF or HDF files. If they are zipped, unpack them.")
            files += found
        elif path.exists():
            files.append(path)
        else:
            raise InputError(f"{path} does not exist.")
    return sorted({file.absolute() for file in files}, key=_natural_order)


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def list_layers(files: Sequence[Path], job: Job) -> list[Layer]:
    job.reads(files)
    layers: list[Layer] = []
    with gdal_environment():
        for file in files:
            job.check_cancelled()
            layers += _layers_of(file)
    return layers


def _layers_of(file: Path) -> list[Layer]:
    if file.suffix.lower() not in NETCDF_SUFFIXES:
        return gdal_layers(file)
    from .cf_layers import netcdf_layers  # xarray takes half a second to import

    return netcdf_layers(file)
