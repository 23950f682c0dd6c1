"""Layers of NetCDF and HDF5 files, and of xarray objects."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from ..errors import InputError
from .cf_axes import find_axis, read_dates, read_grid
from .dates import find_date
from .grid import Window
from .layer import Layer, unreadable
from .steps import month_index, seconds

NETCDF_LOCK = threading.RLock()
"""The NetCDF library cannot be called from two threads at once."""
# A variable with more combinations of levels or members than this is offered no further.
_MOST_LEVELS = 200


@dataclass(eq=False, kw_only=True)
class CfLayer(Layer):
    source: xr.DataArray | tuple[str | None, str]
    """The array itself, or its group and name in the file."""
    dimensions: tuple[str, ...]
    axes: tuple[str | None, str, str]
    """The names of the time, row and column dimensions."""
    levels: dict[str, int]
    flips: tuple[bool, bool]

    def read(self, window: Window, bands: np.ndarray) -> np.ndarray:
        time, y, x = self.axes
        index: dict[str, int | slice] = dict(self.levels)
        sizes = self.grid.height, self.grid.width
        for axis, span, size, flipped in zip((y, x), window.slices, sizes, self.flips, strict=True):
            index[axis] = slice(size - span.stop, size - span.start) if flipped else span
        kept = [dimension for dimension in self.dimensions if dimension not in self.levels]
        order = [kept.index(axis) for axis in self.axes if axis]
        pieces = []
        with self._stored() as stored:
            for run in np.split(bands, np.flatnonzero(np.diff(bands) != 1) + 1):
                index[time or ""] = slice(run[0], run[-1] + 1)
                piece = np.asarray(stored[tuple(index[dimension] for dimension in self.dimensions)])
                pieces.append(piece.transpose(order).reshape(-1, *window.shape))
        in_place = len(pieces) == 1 and not isinstance(self.source, xr.DataArray)
        values = pieces[0] if in_place else np.concatenate(pieces)
        return values[:, :: -1 if self.flips[0] else 1, :: -1 if self.flips[1] else 1]

    @contextmanager
    def _stored(self) -> Iterator[xr.Variable | netCDF4.Variable]:
        if isinstance(self.source, xr.DataArray):
            yield self.source.variable
            return
        group, name = self.source
        with _opened(self.path) as file:
            variable = (file[group] if group else file)[name]
            variable.set_auto_maskandscale(False)
            yield variable


@contextmanager
def _opened(path: Path) -> Iterator[netCDF4.Dataset]:
    try:
        with NETCDF_LOCK, netCDF4.Dataset(path) as file:
            yield file
    except (OSError, RuntimeError) as error:
        raise unreadable(path, error) from error


def netcdf_layers(path: Path) -> list[Layer]:
    layers: list[Layer] = []
    with _opened(path) as file:
        _refuse_truncated(file, path)
        for group in (None, *file.groups):
            store = xr.backends.NetCDF4DataStore(file, group=group, lock=False)
            dataset = xr.backends.StoreBackendEntrypoint().open_dataset(
                store, mask_and_scale=False, decode_times=False, decode_timedelta=False
            )
            layers += _layers_of(dataset, path, group, in_memory=False)
    if not layers:
        raise InputError(f"{path} has no variable on a regular grid of latitude and longitude, or of y and x.")
    return layers


def _refuse_truncated(file: netCDF4.Dataset, path: Path) -> None:
    """The library reads the missing end of a NetCDF 3 file as zeros."""
    if file.data_model.startswith("NETCDF3"):
        needed = sum(variable.size * variable.dtype.itemsize for variable in file.variables.values())
        if path.stat().st_size < needed:
            raise OSError("it is shorter than its header says")


def array_layers(data: xr.DataArray | xr.Dataset) -> list[Layer]:
    dataset = data if isinstance(data, xr.Dataset) else data.to_dataset(name=data.name or "value")
    if layers := _layers_of(dataset, Path("the array"), None, in_memory=True):
        return layers
    raise InputError("The array needs dimensions of latitude and longitude, or of y and x, with coordinates.")


def _layers_of(dataset: xr.Dataset, path: Path, group: str | None, *, in_memory: bool) -> list[Layer]:
    layers: list[Layer] = []
    origin = " ".join([path.name, *(str(dataset.attrs.get(key, "")) for key in ("title", "ShortName"))])
    dates: dict[str | None, tuple[np.ndarray | None, np.ndarray | None]] = {}
    for name, variable in dataset.data_vars.items():
        y, x, time = (find_axis(dataset, variable, axis) for axis in "YXT")
        if not (y and x) or variable.dtype.kind not in "iuf":
            continue
        grid, flip_rows, flip_columns = read_grid(dataset, variable, y, x, path.name)
        if time not in dates:
            scalar = next((key for key in ("time", "valid_time") if key in dataset and dataset[key].size == 1), "")
            dates[time] = read_dates(dataset, time or scalar, path.name) if time or scalar else (None, None)
        stamps, ends = dates[time]
        attributes = dataset.attrs | variable.attrs
        # xarray carries attributes through a resampling, but not the ends that go with the step.
        step = attributes.get("step") if ends is not None else None
        count = variable.sizes[time] if time else 1
        if count == 1 and (named := find_date(path.stem)):
            # One stamp does not show how long it lasts, but the file's name may.
            if stamps is None and "time" not in dataset.dims:
                stamps, step = seconds([named.stamp]), named.step
            elif (
                stamps is not None
                and ends is None
                and named.step == "month"
                and month_index(stamps)[0] == month_index(seconds(named.stamp))
            ):
                step = named.step
        chunks = dict(zip(variable.dims, variable.encoding.get("chunksizes") or (), strict=False))
        layers += [
            CfLayer(
                path=path,
                source=variable if in_memory else (group, str(name)),
                variable=f"{attributes.get('variable', name)}{suffix}",
                grid=grid,
                count=count,
                dtype=variable.dtype,
                chunk=(1, 1, 1) if in_memory else (chunks.get(time, 1), chunks.get(y, 1), chunks.get(x, 1)),
                attributes=attributes,
                stamps=stamps,
                ends=ends,
                step=step,
                origin=origin,
                dimensions=tuple(map(str, variable.dims)),
                axes=(time, y, x),
                levels=levels,
                flips=(flip_rows, flip_columns),
            )
            for suffix, levels in _levels(dataset, variable, (time, y, x))
        ]
    return layers


def _levels(dataset: xr.Dataset, variable: xr.DataArray, axes: tuple) -> Iterator[tuple[str, dict[str, int]]]:
    """Each pressure level or ensemble member is a variable of its own. ERA5's `expver` slices are one variable."""
    extra = [str(dimension) for dimension in variable.dims if dimension not in axes]
    positions = itertools.product(*(range(variable.sizes[dimension]) for dimension in extra))
    for position in itertools.islice(positions, _MOST_LEVELS):
        levels = dict(zip(extra, position, strict=True))
        named = [name for name in extra if variable.sizes[name] > 1 and name != "expver"]
        yield "".join(f"_{name}{dataset[name].values[levels[name]]}".removesuffix(".0") for name in named), levels
