"""Reads the grid and the dates from the coordinates of a CF dataset."""

import re
from functools import lru_cache

import cftime
import numpy as np
import xarray as xr

from ..errors import InputError
from . import steps
from .grid import WGS84, Grid
from .projection import off_qt_thread

_AXIS_NAMES = {
    "X": {"x", "lon", "long", "longitude", "xdim", "projection_x_coordinate", "degrees_east", "easting"},
    "Y": {"y", "lat", "latitude", "ydim", "projection_y_coordinate", "degrees_north", "northing"},
    "T": {"t", "time", "valid_time", "date", "year", "day_number"},
}
# Gaussian grids are this nearly regular, in cells.
_REGULARITY = 0.05


def find_axis(dataset: xr.Dataset, variable: xr.DataArray, axis: str) -> str | None:
    for dimension in map(str, variable.dims):
        attributes = dataset[dimension].attrs if dimension in dataset.variables else {}
        clues = {dimension, *(str(attributes.get(key, "")) for key in ("axis", "standard_name", "units"))}
        if {clue.lower() for clue in clues} & _AXIS_NAMES[axis]:
            return dimension
        if axis == "T" and (" since " in str(attributes.get("units")) or dataset[dimension].dtype.kind == "M"):
            return dimension
    return None


def read_grid(dataset: xr.Dataset, variable: xr.DataArray, y: str, x: str, name: str) -> tuple[Grid, bool, bool]:
    """The grid, and whether the stored rows and the stored columns must be reversed to fit it."""
    if y not in dataset.variables or x not in dataset.variables:
        raise InputError(f"{name} has no coordinates for {y} and {x}, so its cells cannot be placed on a map.")
    ys, xs = dataset[y].values, dataset[x].values
    (y_first, y_step), (x_first, x_step) = _spacing(ys, y, name), _spacing(_unwrapped(xs, dataset[x]), x, name)
    stored = [float(term) for term in str(_mapping(dataset, variable).get("GeoTransform", "0 0 0 0 0 0")).split()]
    height = abs(y_step or stored[5] or x_step or 0.25)
    width = abs(x_step or stored[1] or height)
    north = max(y_first, y_first + y_step * (len(ys) - 1)) + height / 2
    west = min(x_first, x_first + x_step * (len(xs) - 1)) - width / 2
    like_degrees = np.abs(ys).max() <= 90 and np.abs(xs).max() <= 360
    crs = _crs(_mapping(dataset, variable)) or (WGS84 if like_degrees else "")
    return Grid(crs, west, north, width, height, len(ys), len(xs)), y_step > 0, x_step < 0


def _unwrapped(values: np.ndarray, axis: xr.DataArray) -> np.ndarray:
    """Longitudes of a box over Greenwich or the date line jump by 360 part of the way along."""
    jumps = np.abs(values).max() <= 360 and (np.abs(np.diff(values)) > 180).any()
    return np.unwrap(values, period=360).astype(axis.dtype) if jumps else values


def _spacing(values: np.ndarray, axis: str, name: str) -> tuple[float, float]:
    # Through text, so that a float32 10.6 stays 10.6.
    first, last = float(str(values[0])), float(str(values[-1]))
    if len(values) == 1:
        return first, 0.0
    step = (last - first) / (len(values) - 1)
    if not np.abs(values - np.linspace(first, last, len(values))).max() < _REGULARITY * abs(step):
        raise InputError(f"The {axis} axis of {name} is not evenly spaced. Regrid it to a regular grid first.")
    return first, step


def _mapping(dataset: xr.Dataset, variable: xr.DataArray) -> dict:
    names = [variable.attrs.get("grid_mapping"), variable.encoding.get("grid_mapping"), "spatial_ref", "crs"]
    return next((dict(dataset[name].attrs) for name in names if name in dataset.variables), {})


def _crs(mapping: dict) -> str:
    if text := mapping.get("crs_wkt") or mapping.get("spatial_ref"):
        return str(text)
    if mapping.get("grid_mapping_name", "latitude_longitude") == "latitude_longitude":
        return ""
    terms = {key: tuple(value.tolist()) if np.ndim(value) else value for key, value in mapping.items()}
    return off_qt_thread(_wkt_from_cf, tuple(terms.items()))


@lru_cache(maxsize=16)
def _wkt_from_cf(terms: tuple) -> str:
    import pyproj

    # Naming the prime meridian spares pyproj a slow search of its database.
    meridian = {"longitude_of_prime_meridian": 0.0, "prime_meridian_name": "Greenwich"}
    return pyproj.CRS.from_cf(meridian | dict(terms)).to_wkt()


def read_dates(dataset: xr.Dataset, time: str, name: str) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The stamp of each step, and its end where the file gives bounds."""
    try:
        parts = [dataset[part] for part in ("year", "month", "day") if part in dataset.variables]
        if [part.dims for part in parts] == [(time,)] * 3:
            return _from_parts(*(part.values.astype(int) for part in parts)), None
        if time not in dataset.variables:
            return None, None
        axis = dataset[time]
        if (bounds := axis.attrs.get("bounds")) in dataset.variables:
            starts, ends = (_decode(side, axis) for side in dataset[bounds].values.reshape(-1, 2).T)
            if starts is not None and ends is not None and (ends > starts).all():
                return starts, ends
        if "end_time" in dataset.variables and dataset["end_time"].dtype.kind == "M":
            return _decode(np.atleast_1d(axis.values), axis), steps.seconds(np.atleast_1d(dataset["end_time"]))
        return _decode(np.atleast_1d(axis.values), axis), None
    except (ValueError, OverflowError) as error:
        raise InputError(f"Cannot read the dates of {name}: {error}.") from error


def _decode(values: np.ndarray, axis: xr.DataArray) -> np.ndarray | None:
    units = str(axis.attrs.get("units", "")).strip()
    if values.dtype.kind in "MU":
        return steps.seconds(values)
    if origin := re.match(r"(month|year)s? since (\d+)-(\d+)", units):
        months = np.floor(values).astype(int) * steps.MONTHS_IN[origin[1]]
        return steps.month_start((int(origin[2]) - 1970) * 12 + int(origin[3]) - 1 + months)
    if " since " in units:
        values = cftime.num2date(values, units, str(axis.attrs.get("calendar", "standard")).lower())
    if values.dtype.kind == "O":
        # Other calendars keep their labels: AppEEARS calls its ordinary dates Julian.
        parts = np.array([(date.year, date.month, date.day, date.hour * 60 + date.minute) for date in values]).T
        return _from_parts(*parts[:3]) + parts[3] * np.timedelta64(60, "s")
    if ((values >= 18000101) & (values <= 22001231)).all():
        digits = values.astype(int)
        return _from_parts(digits // 10000, digits // 100 % 100, digits % 100)
    if ((values >= 1800) & (values <= 2200) & (values % 1 == 0)).all():
        return steps.month_start((values.astype(int) - 1970) * 12)
    return None


def _from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    index = (year - 1970) * 12 + month - 1
    dates = steps.month_start(index) + (day - 1) * steps.DAY
    if (steps.month_index(dates) != index).any():
        raise ValueError("its calendar has days, such as 30 February, that the real one lacks")
    return dates
