"""Reads a table's variables as records: a zone, a date and a physical value for each cell."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...cube.quantity import Quantity
from ...cube.timeline import UNDATED, Timeline
from ...drift.state import inherit_drift, marked
from ...errors import InputError
from ...runtime.job import Job
from ..table_files import field_names
from ..table_files.table import Table
from .layout import NAMELESS, Layout, TableVariable, is_known_variable
from .unit_columns import units_field
from .values import read_values


class Records(NamedTuple):
    """One entry for each value."""

    zones: np.ndarray
    stamps: np.ndarray
    values: np.ndarray
    rows: np.ndarray
    """The row number that the user sees."""


def read_variable(
    layout: Layout, variable: TableVariable, units: str | None, job: Job
) -> tuple[Records, str | None, Quantity]:
    table, columns, dates = layout.table, variable.columns, layout.dates
    stamps, step = layout.across.stamps(columns) if layout.across else (dates.stamps[:, None], dates.step)
    stamps, zones = np.broadcast_to(stamps, (len(table), len(columns))), layout.zones.names
    masks = [
        mask for mask in (variable.rows, None if dates.is_summary is None else ~dates.is_summary) if mask is not None
    ]
    if masks and not (kept := np.logical_and.reduce(masks)).all():
        table, stamps, zones = replace(table, frame=table.frame[kept], geometry=None), stamps[kept], zones[kept]
    field, stamps = columns[0], stamps.ravel()
    if len(columns) > 1 or (variable.rows is not None and field.lower() == NAMELESS[0]):
        table, field = _in_one_field(table, columns, variable.name), variable.name
    try:
        values, quantity = read_values(table, field, variable.label, units, job, stamps)
    except InputError:
        # A faulty cell is easier to find by its own column's name.
        for column in columns if len(columns) > 1 else ():
            layout.table.stored_numbers(column)
        raise
    if layout.across:
        # Some tables fill days such as 30 February with 0.
        values = np.where(np.isnat(stamps) & (values == 0), np.nan, values)
    return Records(zones.repeat(len(columns)), stamps, values, table.frame.index.to_numpy()), step, quantity


def _in_one_field(table: Table, columns: list[str], field: str) -> Table:
    """The cells of the columns under the variable's name, row by row, with whatever gives their unit."""
    if len(columns) == 1:
        frame = table.frame.drop(columns=columns).assign(**{field: table.frame[columns[0]]})
    else:
        cells = table.frame[columns].to_numpy().reshape(-1, 1)
        frame = pd.DataFrame(cells, table.frame.index.repeat(len(columns)), [field])
    if unit_column := units_field(table, NAMELESS[0]):
        frame[f"{field}_unit"] = table.frame[unit_column].to_numpy().repeat(len(columns))
    units = {_units_of(table, column) for column in columns} - {""}
    return replace(table, frame=frame, geometry=None, units={field: units.pop()} if len(units) == 1 else {})


def _units_of(table: Table, column: str) -> str:
    return table.units.get(column) or field_names.in_brackets(column)


def read_as_zones(layout: Layout, units: str | None, job: Job) -> tuple[Records, str | None, Quantity]:
    """In `date,Kabul,Herat` the columns hold one variable. In `date,TMIN,TMAX` each has its own meaning."""
    table, variables, label = layout.table, layout.variables, Path(layout.table.name).stem
    names = np.array([variable.name for variable in variables], object)
    columns = [column for variable in variables for column in variable.columns]
    are_places = not layout.across and variables[0].rows is None and not any(map(is_known_variable, names))
    if are_places and len({_units_of(table, column) for column in columns}) == 1:
        records, step, quantity = read_variable(layout, TableVariable(NAMELESS[0], label, columns), units, job)
        return records._replace(zones=np.tile(names, len(records.zones) // len(names))), step, quantity
    parts, steps, quantities = zip(*(read_variable(layout, option, units, job) for option in variables), strict=True)
    records = Records(*map(np.concatenate, zip(*parts, strict=True)))
    zones = names.repeat([len(part.zones) for part in parts])
    last_day = Timeline.of(np.fmax.reduce(np.append(records.stamps, UNDATED), keepdims=True), "day")
    quantities = tuple(marked(quantity, last_day) for quantity in quantities)
    shared = inherit_drift(_shared_quantity(label, names, quantities), quantities)
    return records._replace(zones=zones), steps[0], shared


def _shared_quantity(label: str, names: np.ndarray, quantities: tuple[Quantity, ...]) -> Quantity:
    """Keeps what holds for every one of the variables."""
    tags = set.intersection(*(set(quantity.tags.items()) for quantity in quantities))
    reasons = tuple(
        reason._replace(topic=f"{reason.topic} of {name}")
        for name, quantity in zip(names, quantities, strict=True)
        for reason in quantity.reasons
    )
    return replace(Quantity.from_tags(dict(tags) | {"variable": label}), reasons=reasons)
