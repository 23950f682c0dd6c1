"""Reads the dates of a CF dataset."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import cftime
import numpy as np
import xarray as xr

from ...cube import steps
from ...cube.steps import DAY, IRREGULAR
from ...errors import InputError

_SECOND = np.timedelta64(1, "s")


class AxisDates(NamedTuple):
    stamps: np.ndarray | None = None
    ends: np.ndarray | None = None
    step: str | None = None
    source: str = "the time axis"


def read_dates(dataset: xr.Dataset, time: str | None, name: str) -> AxisDates:
    """Of the dimension `time` or, without one, of the dataset's single date."""
    if not (time := time or _scalar_time(dataset)):
        return AxisDates()
    try:
        parts = [dataset[part] for part in ("year", "month", "day") if part in dataset.variables]
        if [part.dims for part in parts] == [(time,)] * 3:
            return AxisDates(_from_parts(*(part.values.astype(int) for part in parts)))
        if time not in dataset.variables:
            return AxisDates()
        dates = _of_axis(dataset, dataset[time])
    except (ValueError, OverflowError, TypeError) as error:
        raise InputError(f"Cannot read the dates of {name}: {error}.") from error
    if dates.stamps is not None and dates.ends is None and "terra" in str(dataset.attrs.get("created_by")):
        dates = dates._replace(stamps=_at_local_midnight(dates.stamps))
    if dates.stamps is None or len(dates.stamps) < 2 or not _has_invented_days(dataset[time]):
        return dates
    gap = np.median(np.diff(dates.stamps))
    if gap > 2 * DAY:
        return dates
    # A model's days are stretched to fill each real month, so that none is lost and each month keeps its own.
    starts = _decode(np.atleast_1d(dataset[time].values), dataset[time].attrs, to_midnight=gap > DAY * 3 // 4)
    starts = dates.stamps if starts is None else starts
    ends = np.minimum(starts + gap * 11 // 10, steps.month_start(steps.month_index(starts) + 1))
    return AxisDates(starts, np.minimum(ends, np.append(starts[1:], ends[-1])), IRREGULAR)


def _at_local_midnight(stamps: np.ndarray) -> np.ndarray:
    """R's terra writes a local date as its midnight in UTC, which east of Greenwich is on the day before."""
    days = steps.floor(stamps, "D")
    are_evenings = (stamps - days > 12 * steps.HOUR).all() and len(np.unique(days)) == len(days) > 1
    return days + DAY if are_evenings else stamps


def _scalar_time(dataset: xr.Dataset) -> str | None:
    timed = [name for name, item in dataset.variables.items() if item.attrs.get("standard_name") == "time"]
    names = ("valid_time", "time", *map(str, timed))
    return next((name for name in names if name in dataset.variables and dataset[name].size == 1), None)


def _has_invented_days(axis: xr.DataArray) -> bool:
    calendar = axis.attrs.get("calendar") or getattr(axis.values.flat[0], "calendar", "")
    return str(calendar).lower() in ("360_day", "all_leap", "366_day")


def _of_axis(dataset: xr.Dataset, axis: xr.DataArray) -> AxisDates:
    if (bounds := axis.attrs.get("bounds") or axis.encoding.get("bounds")) in dataset.variables:
        starts, ends = (_decode(side, axis.attrs) for side in dataset[bounds].values.reshape(-1, 2).T)
        if starts is not None and ends is not None and len(starts) == axis.size and (ends > starts).all():
            return AxisDates(starts, ends)
    stamps = _decode(np.atleast_1d(axis.values), axis.attrs)
    if "end_time" in dataset.variables and dataset["end_time"].dtype.kind == "M":
        return AxisDates(stamps, steps.seconds(np.atleast_1d(dataset["end_time"])))
    return AxisDates(stamps)


def decode_times(values: np.ndarray, units: str, calendar: str = "standard") -> np.ndarray | None:
    return _decode(values, {"units": units, "calendar": calendar})


def _decode(values: np.ndarray, attributes: Mapping[Any, Any], *, to_midnight: bool = False) -> np.ndarray | None:
    units = str(attributes.get("units", "")).strip()
    if values.dtype.kind in "MUS" or (values.dtype.kind in "OT" and isinstance(values.flat[0], str)):
        return steps.seconds(values if values.dtype.kind == "M" else [str(text) for text in values.astype(object)])
    if origin := re.match(r"(month|year)s? since (\d+)-(\d+)", units):
        months = np.floor(values * steps.MONTHS_IN[origin[1]] + 0.01).astype(int)
        stamps = steps.month_start(steps.month_index_of(int(origin[2]), int(origin[3]) + months))
        return stamps if origin[1] == "month" or (np.diff(months) % 12).any() else steps.floor(stamps, "Y")
    if " since " in units:
        values = cftime.num2date(values, units, str(attributes.get("calendar", "standard")).lower())
    if values.dtype.kind == "O":
        return _from_labels(values, to_midnight=to_midnight)
    if ((values >= 18000101) & (values <= 22001231)).all():
        digits = values.astype(int)
        days = _from_parts(digits // 10000, digits // 100 % 100, np.maximum(digits % 100, 1))
        return days + np.rint(values % 1 * 1440).astype(int) * 60 * _SECOND
    if ((values >= 180001) & (values <= 220012) & (values % 100 >= 1) & (values % 100 < 13)).all():
        return _from_parts(values.astype(int) // 100, values.astype(int) % 100, np.ones(len(values), int))
    if ((values >= 1500) & (values <= 2500)).all():
        return steps.from_decimal_years(values.astype(float))[0]
    return None


def _from_labels(dates: np.ndarray, *, to_midnight: bool) -> np.ndarray:
    """Other calendars keep their labels: AppEEARS calls its ordinary dates Julian."""
    labels = [(date.year, date.month, date.day, date.hour * 60 + date.minute + (date.second > 30)) for date in dates]
    year, month, day, minute = np.array(labels).T
    index = steps.month_index_of(year, month)
    starts, elapsed = steps.month_start(index), (day - 1) * DAY + minute * (not to_midnight) * 60 * _SECOND
    calendar, real_days = getattr(dates[0], "calendar", ""), (steps.month_start(index + 1) - starts) // DAY
    if calendar == "360_day":
        return starts + elapsed * real_days // 30
    return starts + (elapsed * real_days // np.maximum(real_days, 29) if calendar == "all_leap" else elapsed)


def _from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    index = steps.month_index_of(year, month)
    dates = steps.month_start(index) + (day - 1) * DAY
    if (steps.month_index(dates) != index).any():
        raise ValueError("it has days, such as 30 February, that the real calendar lacks")
    return dates
