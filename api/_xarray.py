"""Presents cubes and results as xarray objects."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ..processing.core.cube.cf_metadata import axes, grid_mapping
from ..processing.core.cube.cube import FORMAT_TAG, FORMAT_VERSION, Cube, Raster
from ..processing.core.cube.grid import Window
from ..processing.core.cube.tally import Tally
from ..processing.core.parallel import blocks
from ..processing.core.read.cubes.reader import open_cube
from ..processing.core.read.raster_files.gdal_layers import opened
from ..processing.core.runtime.job import Job, Silence
from ..processing.core.write.rasters import Output
from ..processing.core.write.sink import Header


def lazy_cube(cube: Cube, job: Job) -> xr.DataArray:
    """A dask-backed array that reads nothing until it is computed."""
    return _as_cube(_lazy(cube, job), Header.of_cube(cube.grid, cube.timeline, cube.quantity))


def _lazy(raster: Raster, job: Job) -> Any:
    import dask.array  # A third of a second, which results in memory need not pay

    chunks = tuple(blocks.band_shape(raster, job.settings))
    return dask.array.from_array(_Sliceable(raster), chunks, name=False, fancy=False, meta=np.empty((0, 0, 0), "f4"))


def cube_result(output: Output) -> xr.DataArray:
    if output.path is None:
        return _as_cube(output.values, output.header)
    with Job("read", feedback=Silence()) as job:
        return lazy_cube(open_cube(output.path, job), job).assign_attrs(output.header.tags)


def cubes_result(outputs: dict[str, Output | None]) -> xr.Dataset:
    return xr.Dataset({name: cube_result(output) for name, output in outputs.items() if output})


def bands_result(output: Output) -> xr.Dataset:
    """Each band of a result as a variable. A file is read at once, unless it is larger than the memory budget."""
    if output.path is None:
        values = output.values
    else:
        written = _Written(output.path, output.header)
        values = (
            written.load() if 4 * written.size <= output.job.settings.memory_mb * 2**20 else _lazy(written, output.job)
        )
    bands = {name: (("y", "x"), band) for name, band in zip(output.header.band_names, values, strict=True)}
    return xr.Dataset(bands, _coordinates(output.header), dict(output.header.tags))


def dated_bands_result(output: Output) -> dict[str, xr.Variable]:
    """Bands that are named like "chance_above 2026-01-01", as a cube for each first word."""
    maps: dict[str, list[xr.Variable]] = {}
    for band, values in bands_result(output).data_vars.items():
        maps.setdefault(str(band).partition(" ")[0], []).append(values.variable)
    return {name: xr.Variable.concat(steps, "time") for name, steps in maps.items()}


def _as_cube(values: Any, header: Header) -> xr.DataArray:
    attributes = {**header.tags, FORMAT_TAG: str(FORMAT_VERSION)}
    return xr.DataArray(values, _coordinates(header), ("time", "y", "x"), attributes.pop("variable"), attributes)


def _coordinates(header: Header) -> dict[str, Any]:
    coordinates: dict[str, Any] = {name: (name, *axis) for name, axis in axes(header.grid).items()}
    coordinates["spatial_ref"] = ((), 0, grid_mapping(header.grid))
    if header.timeline:
        starts, ends = header.timeline.starts, header.timeline.ends
        # Nanoseconds, which older versions of xarray need, reach only from 1678 to 2262.
        unit = "ns" if starts[0] > np.datetime64("1678") and ends[-1] < np.datetime64("2262") else "s"
        coordinates["time"] = starts.astype(f"datetime64[{unit}]")
        coordinates["end_time"] = ("time", ends.astype(f"datetime64[{unit}]"))
    return coordinates


class _Written(Raster):
    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.name, self.grid, self.count = path.resolve(), path.name, header.grid, len(header.band_names)
        self.chunk = 1, blocks.TILE, blocks.TILE

    def __len__(self) -> int:
        return self.count

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        with opened(self.path, str(self.path)) as file:
            return file.read_window(window, bands)


class _Sliceable:
    dtype, ndim = np.dtype("float32"), 3

    def __init__(self, raster: Raster) -> None:
        self.raster, self.shape = raster, (len(raster), *raster.grid.whole.shape)

    def __getitem__(self, key: tuple[slice | int, ...]) -> np.ndarray:
        picked = [np.arange(size)[part] for size, part in zip(self.shape, key, strict=True)]
        bands, rows, columns = map(np.atleast_1d, picked)
        shape = [len(part) for part in picked if part.ndim]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        window = Window.spanning(rows, columns)
        values = self.raster.read(window, np.sort(bands), Tally())
        strides = [int(part[1] - part[0]) if len(part) > 1 else 1 for part in (bands, rows, columns)]
        return values[:: int(np.sign(strides[0])), :: strides[1], :: strides[2]].reshape(shape)
