"""Finds raster files and lists their layers."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, in_words
from ...parallel.runner import run_tasks
from ...runtime.job import Job
from ..address import Address
from . import archives, vrt
from .gdal_layers import gdal_layers
from .layer import Layer

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".h5", ".hdf5", ".he5")
_GRIB_SUFFIXES = (".grib", ".grib1", ".grib2", ".grb", ".grb1", ".grb2")
_GEOTIFF_SUFFIXES = (".tif", ".tiff", ".cog", ".tif.gz")
_OTHER_SUFFIXES = (".vrt", ".hdf", ".hgt", ".jp2", ".img", ".asc", ".bil", ".bip", ".bsq", ".flt", ".rst", ".sdat")
RASTER_SUFFIXES = (*_GEOTIFF_SUFFIXES, *_OTHER_SUFFIXES, *_GRIB_SUFFIXES, *NETCDF_SUFFIXES)
_ZARR_MARKS = (".zgroup", "zarr.json", ".zmetadata")
_BATCH = 20


def is_raster(path: Path) -> bool:
    """Hidden files are not: macOS leaves a `._name.tif` beside each file that it copies."""
    return path.name.lower().endswith(RASTER_SUFFIXES) and not path.name.startswith(".")


def leads_to_rasters(path: Path) -> bool:
    """A raster file, a zarr store or an archive of rasters, as against a table or a zipped shapefile."""
    if archives.is_archive(path):
        return archives.holds(path, _may_hold_a_raster)
    return is_raster(path) or any((path / mark).is_file() for mark in _ZARR_MARKS)


def list_layers(addresses: Sequence[Address], job: Job) -> list[Layer]:
    """Of the given files, and of the rasters in the given folders and archives, with t2 before t10."""
    address_of = {file: address for address in addresses for file in _files_at(address.path.absolute(), job)}
    files = sorted(address_of, key=_natural_order)
    for file in (file for file in files if file.suffix.lower() == ".vrt"):
        _declare_sources(file, job)
    batches = [tuple(files[start : start + _BATCH]) for start in range(0, len(files), _BATCH)]
    found: dict[tuple[Path, ...], list[Layer]] = {}
    with job.phase(0, 0):
        run_tasks(job, _layers_of_all, batches, found.__setitem__)
    layers = [layer for batch in batches for layer in found[batch]]
    # An earlier result that was saved into the folder of downloads is not one of them.
    named = {address.path.absolute() for address in addresses}
    layers = [layer for layer in layers if not layer.is_ours or layer.path in named] or layers
    job.reads({layer.path for layer in layers})
    for layer in layers:
        address = address_of[layer.path]
        layer.nodata, layer.crs_is_set = address.nodata, bool(address.crs)
        layer.grid = replace(layer.grid, crs=address.crs) if address.crs else layer.grid
    return layers


def _files_at(path: Path, job: Job) -> list[Path]:
    if path.name in _ZARR_MARKS:
        return [path.parent]
    if not path.exists():
        # QGIS names a file in an archive as if the archive were a folder.
        archive = next(filter(archives.is_archive, path.parents), None)
        folder = archive and _unpacked(archive, job)
        if not (archive and folder and (folder / path.relative_to(archive)).exists()):
            raise InputError(f"{path} does not exist.")
        return [folder / path.relative_to(archive)]
    if not (path.is_dir() or archives.is_archive(path)):
        return [path]
    if found := list(_rasters_in(path, job)):
        return found
    raise InputError(f"{path} holds no raster files, such as GeoTIFF, NetCDF, GRIB, HDF, BIL or zarr.")


def _rasters_in(place: Path, job: Job, depth: int = 0) -> Iterator[Path]:
    """An archive within an archive is unpacked too, but no deeper."""
    top = place if place.is_dir() else _unpacked(place, job)
    for folder, subfolders, names in os.walk(top) if top else ():
        if set(names) & set(_ZARR_MARKS):
            subfolders.clear()
            yield Path(folder)
            continue
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if not archives.is_archive(path):
                yield from [path] * is_raster(path)
            elif depth < 2:
                yield from _rasters_in(path, job, depth + 1)


def _unpacked(archive: Path, job: Job) -> Path | None:
    job.reads([archive])
    return archives.unpacked(archive, job) if archives.holds(archive, _may_hold_a_raster) else None


def _may_hold_a_raster(member: Path) -> bool:
    return is_raster(member) or member.name in _ZARR_MARKS or member.suffix.lower() == ".zip"


def _declare_sources(file: Path, job: Job) -> None:
    sources, hosts = vrt.sources(file)
    job.reads(sources - {file})
    if hosts:
        job.warn(f"{file.name} takes its data from the internet, so this run contacts {in_words(sorted(hosts), 50)}.")


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def _layers_of_all(files: tuple[Path, ...]) -> list[Layer]:
    return [layer for file in files for layer in _layers_of(file)]


def _layers_of(file: Path) -> list[Layer]:
    if file.suffix.lower() not in NETCDF_SUFFIXES and not file.is_dir():
        return gdal_layers(file)
    from ...fileio import netcdf_io  # xarray takes half a second to import
    from . import cf_files  # xarray takes half a second to import

    if file.is_dir():
        return cf_files.zarr_layers(file)
    # The Climate Data Store delivers GRIB under whatever name was asked for.
    return gdal_layers(file) if netcdf_io.signature(file).startswith(b"GRIB") else cf_files.netcdf_layers(file)
