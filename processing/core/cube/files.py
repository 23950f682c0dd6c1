"""Finds raster files and lists their layers."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..job import Job
from .gdal_layers import gdal_layers
from .layer import Layer
from .runner import run_tasks

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".h5", ".hdf5", ".he5")
RASTER_SUFFIXES = (".tif", ".tiff", ".cog", ".tif.gz", ".vrt", ".hdf", ".hgt", *NETCDF_SUFFIXES)
_BATCH = 20


def is_raster(path: Path) -> bool:
    """Hidden files are not: macOS leaves a `._name.tif` beside each file that it copies."""
    return path.name.lower().endswith(RASTER_SUFFIXES) and not path.name.startswith(".")


def _expand(paths: Iterable[Path]) -> list[Path]:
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


def list_layers(paths: Sequence[Path], job: Job) -> list[Layer]:
    files = _expand(paths)
    batches = [tuple(files[start : start + _BATCH]) for start in range(0, len(files), _BATCH)]
    found: dict[tuple[Path, ...], list[Layer]] = {}
    with job.phase(0, 0):
        run_tasks(job, _layers_of_all, batches, found.__setitem__)
    layers = [layer for batch in batches for layer in found[batch]]
    # An earlier result that was saved into the folder of downloads is not one of them.
    named = {path.absolute() for path in paths}
    layers = [layer for layer in layers if not layer.is_ours or layer.path in named] or layers
    job.reads({layer.path for layer in layers})
    return layers


def _layers_of_all(files: tuple[Path, ...]) -> list[Layer]:
    return [layer for file in files for layer in _layers_of(file)]


def _layers_of(file: Path) -> list[Layer]:
    if file.suffix.lower() not in NETCDF_SUFFIXES:
        return gdal_layers(file)
    from .cf_layers import netcdf_layers  # xarray takes half a second to import

    return netcdf_layers(file)
