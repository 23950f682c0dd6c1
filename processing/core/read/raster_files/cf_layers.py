"""Layers of datasets that follow the CF conventions, in a file or in memory."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from ...cube.cube import FORMAT_TAG
from ...cube.dates import find_date
from ...cube.grid import Window
from ...cube.steps import PARTS_OF_MONTH, period_start, seconds
from ...errors import InputError, unreadable
from ...fileio.netcdf_io import opened
from .cf_axes import find_axis, read_grid
from .cf_time import AxisDates, read_dates
from .layer import Layer

_POSITIONS = re.compile(r"(lat(itude)?|lon(gitude)?)(_(bnds|bounds|vertices))?", re.IGNORECASE)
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
                pieces.append(piece.astype(self.dtype, copy=False).transpose(order).reshape(-1, *window.shape))
        in_place = len(pieces) == 1 and not isinstance(self.source, xr.DataArray)
        values = pieces[0] if in_place else np.concatenate(pieces)
        return values[:, :: -1 if self.flips[0] else 1, :: -1 if self.flips[1] else 1]

    @contextmanager
    def _stored(self) -> Iterator[xr.Variable | netCDF4.Variable]:
        if isinstance(self.source, xr.DataArray):
            try:
                yield self.source.variable
            except (OSError, RuntimeError, ValueError) as error:
                raise unreadable(self.path, error) from error
            return
        group, name = self.source
        with opened(self.path) as file:
            variable = (file[group] if group else file)[name]
            variable.set_auto_maskandscale(False)
            yield variable


def array_layers(data: xr.DataArray | xr.Dataset) -> list[Layer]:
    dataset = data if isinstance(data, xr.Dataset) else data.to_dataset(name=data.name or "value")
    if layers := dataset_layers(dataset, Path("the array"), name=Path(data.encoding.get("source", "")).name):
        return layers
    raise InputError("The array needs dimensions of latitude and longitude, or of y and x, with coordinates.")


def dataset_layers(dataset: xr.Dataset, path: Path, *, name: str, group: str | None = None) -> list[Layer]:
    """`name` is the file's. Without a `group` of that file to read from, the values are the dataset's own."""
    layers: list[Layer] = []
    origin = " ".join([name, *(str(dataset.attrs.get(key, "")) for key in ("title", "Title", "ShortName"))])
    dates: dict[str | None, AxisDates] = {}
    corners = {item.attrs.get("bounds") or item.encoding.get("bounds") for item in dataset.variables.values()}
    for key, variable in dataset.data_vars.items():
        y, x, time = (find_axis(dataset, variable, axis) for axis in "YXT")
        if not (y and x) or variable.dtype.kind not in "iuf" or key in corners or _POSITIONS.fullmatch(str(key)):
            continue
        grid, flip_rows, flip_columns = read_grid(dataset, variable, y, x, path.name)
        count = variable.sizes[time] if time else 1
        if time not in dates:
            dates[time] = read_dates(dataset, time, path.name)
        found, attributes = dates[time], dataset.attrs | variable.attrs
        if FORMAT_TAG in attributes and found.ends is not None:
            # xarray carries attributes through a resampling, but not the ends that go with the step.
            found = found._replace(step=attributes.get("step"))
        elif found.ends is None and (time or "time" not in dataset.dims):
            found = _with_date_of_name(found, count, Path(name).stem)
        dtype = variable.dtype
        if str(attributes.get("_Unsigned")).lower() == "true" and dtype.kind == "i":
            dtype = np.dtype(f"u{dtype.itemsize}")
            codes = {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"} & attributes.keys()
            attributes |= {code: np.asarray(attributes[code]).astype(dtype) for code in codes}
        sizes = variable.encoding.get("chunks" if group is None else "chunksizes") or ()
        chunks = dict(zip(variable.dims, sizes, strict=False)) if path.is_absolute() else {}
        layers += [
            CfLayer(
                path=path,
                source=variable if group is None else (group.strip("/"), str(key)),
                variable=f"{attributes.get('variable', key)}{suffix}",
                grid=grid,
                count=count,
                dtype=dtype,
                chunk=(chunks.get(time, 1), chunks.get(y, 1), chunks.get(x, 1)),
                attributes=attributes,
                stamps=found.stamps,
                ends=found.ends,
                step=found.step,
                dated_by=found.source,
                origin=origin,
                dimensions=tuple(map(str, variable.dims)),
                axes=(time, y, x),
                levels=levels,
                flips=(flip_rows, flip_columns),
            )
            for suffix, levels in _levels(dataset, variable, (time, y, x))
        ]
    return layers


def _with_date_of_name(dates: AxisDates, count: int, stem: str) -> AxisDates:
    """One stamp does not show how long it lasts, but the file's name may."""
    if count != 1 or not (named := find_date(stem)):
        return dates
    stamp = seconds([named.stamp])
    if dates.stamps is None:
        return AxisDates(stamp, None, named.step, "the file's name")
    if named.step in ("month", *PARTS_OF_MONTH) and period_start(dates.stamps, named.step) == stamp:
        return dates._replace(step=named.step)
    return dates


def _levels(dataset: xr.Dataset, variable: xr.DataArray, axes: tuple) -> Iterator[tuple[str, dict[str, int]]]:
    """Each pressure level or ensemble member is a variable of its own. ERA5's `expver` slices are one variable."""
    extra = [str(dimension) for dimension in variable.dims if dimension not in axes]
    positions = itertools.product(*(range(variable.sizes[dimension]) for dimension in extra))
    for position in itertools.islice(positions, _MOST_LEVELS):
        levels = dict(zip(extra, position, strict=True))
        named = [name for name in extra if variable.sizes[name] > 1 and name != "expver"]
        yield "".join(f"_{name}{dataset[name].values[levels[name]]}".removesuffix(".0") for name in named), levels
