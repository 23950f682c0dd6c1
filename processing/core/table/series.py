"""Reads dated series by zone out of a table, long or wide."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..choices import ALL, SEASONS, ZONE_STATISTICS
from ..cube import steps
from ..cube.dates import parse_bound
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..errors import InputError, listing
from ..job import Job
from . import cells
from .table import Table
from .values import read_values

ZONE_FIELDS = ("zone", "station", "site")
DATE_FIELDS = ("date", "time", "datetime", "timestamp", "valid_time", "system:time_start")
_NOT_VALUES = (
    "system:index",
    "fid",
    "field_1",
    "x",
    "y",
    "lat",
    "lon",
    "latitude",
    "longitude",
    "year",
    "month",
    "day",
)
_NAMELESS = ("value", "mean")
MOST_VALUES = 200_000_000


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    """The table's name."""
    variable: str
    zones: np.ndarray
    timeline: Timeline
    values: np.ndarray
    """Steps by zones."""
    quantity: Quantity
    zone_field: str | None = None

    @property
    def label(self) -> str:
        return self.quantity.variable

    def keep_steps(self, kept: np.ndarray) -> "Series":
        return replace(self, timeline=self.timeline[kept], values=self.values[kept])

    def seasons(self) -> dict[str, "Series"]:
        """The whole record, then the steps in each season that it has."""
        found = {ALL: self}
        for name, months in SEASONS.items() if self.timeline.step != "year" else ():
            if months and len(kept := self.timeline.in_months(months)):
                found[name] = replace(self, timeline=self.timeline[kept].only(months), values=self.values[kept])
        return found


@dataclass(frozen=True)
class Fields:
    """The tools' parameters of the same names."""

    value_field: str | None = None
    zone_field: str | None = None
    date_field: str | None = None
    start: Any = None
    end: Any = None
    units: str | None = None

    def found_in(self, table: Table) -> "Fields":
        """A further table may call its zones and dates by the usual names instead of the main table's."""
        zone_field, date_field = (name and table.find(name) for name in (self.zone_field, self.date_field))
        return replace(self, zone_field=zone_field, date_field=date_field)


def read_series(table: Table, fields: Fields, job: Job) -> Series:
    dated_columns = [field for field in table.fields if cells.is_date(cells.tidy(field))]
    date_field = table.field("DATE_FIELD", fields.date_field, DATE_FIELDS)
    zone_field = table.field("ZONE_FIELD", fields.zone_field, ZONE_FIELDS)
    if len(dated_columns) > 1 and not date_field:
        series = _by_date_columns(table, dated_columns, zone_field, fields, job)
    else:
        series = _by_rows(table, date_field, zone_field, fields, job)
    kept = series.timeline.between(parse_bound("START", fields.start), parse_bound("END", fields.end, is_end=True))
    if not len(kept):
        raise InputError(f"{table.name} has no dates between START and END. It has {series.timeline.describe()}.")
    series = series.keep_steps(kept)
    job.info(f"{table.name}: {series.variable}, {len(series.zones):,} series, {series.timeline.describe()}.")
    return series


def _by_date_columns(table: Table, columns: list[str], zone_field: str | None, fields: Fields, job: Job) -> Series:
    variable = fields.value_field or "value"
    stamps, step = cells.dates(pd.Series(columns, ["1"] * len(columns)), f"{table.name}, header")
    others = [field for field in table.fields if field not in columns and field not in ("system:index", ".geo", "fid")]
    if not zone_field and others:
        unique = [field for field in others if table.frame[field].is_unique and not table.is_numeric(field)]
        zones = (
            table.texts(unique[0])
            if unique
            else np.array(list(map(" ".join, zip(*map(table.texts, others), strict=True))), object)
        )
    else:
        zones = table.labels(zone_field, job)
    block = table.frame[columns].to_numpy().ravel()
    stacked = replace(table, frame=pd.DataFrame({variable: block}, table.frame.index.repeat(len(columns))))
    rows = stacked.frame.index
    return _pivot(
        table,
        variable,
        zones.repeat(len(columns)),
        np.tile(stamps, len(table)),
        step,
        *_values(stacked, variable, fields, job),
        rows,
        job,
    )


def _by_rows(table: Table, date_field: str | None, zone_field: str | None, fields: Fields, job: Job) -> Series:
    value_field = fields.value_field
    date_field = date_field or (None if table.find("year") else _only_date_field(table))
    stamps, step = table.dates(date_field) if date_field else _from_parts(table)
    # With both named, or one row for each date, the other fields need not be looked at.
    is_settled = value_field and (zone_field or len(np.unique(stamps)) == len(stamps))
    rest, numeric = (
        ([], []) if is_settled and table.find(value_field or "") else _free_fields(table, date_field, zone_field)
    )
    words = [
        field for field in rest if not table.is_numeric(field) and table.frame[field].notna().any() and field != ".geo"
    ]
    if not zone_field and len(words) == 1 and len(np.unique(stamps)) < len(stamps):
        zone_field = words[0]
    variable = table.field("VALUE_FIELD", value_field, _NAMELESS)
    rows = table.frame.index
    if not variable and not zone_field and len(numeric) > 1 and len(np.unique(stamps)) > len(stamps) * 0.9:
        values = np.stack([table.numbers(field) for field in numeric], axis=1).ravel()
        zones, count = np.tile(np.array(numeric, object), len(table)), len(numeric)
        return _pivot(
            table,
            "value",
            zones,
            stamps.repeat(count),
            step,
            values,
            Quantity(Path(table.name).stem),
            rows.repeat(count),
            job,
        )
    variable = variable or (numeric[0] if len(numeric) == 1 else table.require("VALUE_FIELD", None))
    zones = table.texts(zone_field) if zone_field else np.full(len(table), ALL, object)
    return replace(
        _pivot(table, variable, zones, stamps, step, *_values(table, variable, fields, job), rows, job),
        zone_field=zone_field,
    )


def _values(table: Table, field: str, fields: Fields, job: Job) -> tuple[np.ndarray, Quantity]:
    label = Path(table.name).stem if field.lower() in _NAMELESS else field
    return read_values(table, field, label, fields.units, job)


def _free_fields(table: Table, *taken: str | None) -> tuple[list[str], list[str]]:
    """The fields that place nothing in space or time, and those of them that hold a variable."""
    skipped = {*taken, *map(table.find, _NOT_VALUES)}
    rest = [field for field in table.fields if field not in skipped]
    numeric = [field for field in rest if table.is_numeric(field)]
    # A series table's `lst_valid` and `lst_std` describe its `lst`.
    statistics = {f"{field}_{statistic}" for field in numeric for statistic in ZONE_STATISTICS}
    return rest, [field for field in numeric if field not in statistics]


def read_every_series(table: Table, fields: Fields, job: Job) -> list[Series]:
    """One for each variable of a table that has a field for zones; otherwise the one that it holds."""
    zone_field, names = table.field("ZONE_FIELD", fields.zone_field, ZONE_FIELDS), []
    if zone_field and not table.find(*_NAMELESS):
        numeric = _free_fields(table, zone_field, table.field("DATE_FIELD", fields.date_field, DATE_FIELDS))[1]
        names = [field for field in numeric if not cells.is_date(field)]
    return [read_series(table, replace(fields, value_field=name), job) for name in names or [""]]


def _only_date_field(table: Table) -> str:
    def holds_dates(field: str) -> bool:
        sample = [cells.tidy(cell) for cell in table.frame[field].dropna().head(20)]
        return bool(sample) and all(map(cells.is_date, sample))

    found = list(filter(holds_dates, table.fields))
    found = [field for field in found if not table.is_numeric(field)] or found
    return found[0] if len(found) == 1 else table.require("DATE_FIELD", None)


def _from_parts(table: Table) -> tuple[np.ndarray, str | None]:
    parts = [field for field in map(table.find, ("year", "month", "day")) if field]
    joined = pd.Series(table.texts(parts[0]), table.frame.index)
    for field in parts[1:]:
        joined = joined + "-" + table.texts(field)
    return cells.dates(joined.where(joined.str.strip("-") != ""), f"{table.name}, fields {listing(parts)}")


def _number_zones(zones: np.ndarray, stamps: np.ndarray, name: str, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """Kabul and KABUL are one zone, unless both have a row for the same date."""
    codes, names = pd.factorize(zones)
    spellings: dict[str, list[int]] = {}
    for code, zone in enumerate(names):
        spellings.setdefault(" ".join(cells.tidy(zone).casefold().rstrip(".").split()), []).append(code)
    for own in (own for own in spellings.values() if len(own) > 1):
        dates = np.concatenate([np.unique(stamps[codes == code]) for code in own])
        if len(np.unique(dates)) == len(dates):
            usual = max(own, key=lambda code: np.count_nonzero(codes == code))
            job.warn(f"{name}: {listing(names[own])} are read as one zone, {names[usual]}.")
            codes[np.isin(codes, own)] = usual
    codes, kept = pd.factorize(codes)
    return codes, np.asarray(names, object)[kept]


def _pivot(
    table: Table,
    variable: str,
    zones: np.ndarray,
    stamps: np.ndarray,
    step: str | None,
    values: np.ndarray,
    quantity: Quantity,
    rows: pd.Index,
    job: Job,
) -> Series:
    """Repeated rows count once, and rows that disagree are refused."""
    unplaced = np.isnat(stamps) | (zones == "")
    if (lost := unplaced & (values == values)).any():
        raise InputError(
            f"{table.name}, row {rows[lost.argmax()]}: it has a value but no zone or no date. Fill that in."
        )
    if unplaced.all() or np.isnan(values).all():
        raise InputError(f"{table.name} has no values of {variable}.")
    zones, stamps, values, rows = zones[~unplaced], stamps[~unplaced], values[~unplaced], rows[~unplaced]
    columns, names = _number_zones(zones, stamps, table.name, job)
    distinct, positions = np.unique(stamps, return_inverse=True)
    timeline = Timeline.of(distinct, step or (steps.infer_step(distinct) if len(distinct) > 1 else "day"))
    _, first, step_of = np.unique(timeline.starts, return_index=True, return_inverse=True)
    if len(first) * len(names) > MOST_VALUES:
        raise InputError(
            f"{table.name} has {len(names):,} zones by {len(first):,} dates; the limit is {MOST_VALUES:,} values."
        )
    valid = np.flatnonzero(values == values)
    places = step_of[positions[valid]], columns[valid]
    grid = np.full((len(first), len(names)), np.nan)
    grid[places] = values[valid]
    if len(conflicts := valid[~np.isclose(grid[places], values[valid], rtol=1e-9, atol=0)]):
        row, date = conflicts[0], timeline.labels[positions[conflicts[0]]]
        subject = "there are" if zones[row] == ALL else f"{zones[row]} has"
        raise InputError(
            f"{table.name}, row {rows[row]}: {subject} several different values of {variable} for {date}. "
            f"Remove the wrong rows, or set ZONE_FIELD to what tells them apart ({listing(table.fields, 30)})."
        )
    if repeats := len(valid) - np.count_nonzero(grid == grid):
        job.info(f"{table.name}: {repeats:,} repeated values count once.")
    return Series(table.name, variable, names, timeline[first].with_own_months(), grid, quantity)
