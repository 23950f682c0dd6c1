"""Decides where a table keeps its dates, its zones and its variables."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...choices import ZONE_STATISTICS
from ...errors import InputError, listing
from ...products import catalogue
from ..table_files import cells, field_names
from ..table_files.table import Table
from .date_columns import DateColumns, find_date_columns
from .date_parts import find_parts, time_fields
from .row_dates import RowDates, date_fields, find_dates, finer_dates
from .zone_fields import ZONE_FIELDS, Zones, find_zones, in_field, is_station_number, repeats, zone_of_each_row

DATE_FIELD = "date"
NAMELESS = ("value", "mean")
"""Fields whose name does not say what they measure."""


@dataclass(frozen=True, eq=False)
class TableVariable:
    name: str
    label: str
    """The name or, if that says nothing, the file's."""
    columns: list[str]
    rows: np.ndarray | None = None
    """Which of them hold it, where a field names the variable of each."""


@dataclass(frozen=True, eq=False)
class Layout:
    table: Table
    dates: RowDates
    across: DateColumns | None
    zones: Zones
    variables: list[TableVariable]
    """The chosen one, or all that the table offers."""
    reason: str
    """Why these are the variables."""


def find_layout(table: Table, value_field: str | None, zone_field: str | None, date_field: str | None) -> Layout:
    """Of the first sheet that has dates, where the table is a workbook's."""
    try:
        across, dates = _find_time(table, value_field, date_field)
    except InputError as error:
        has_no_dates = not date_fields(table) and not find_parts(table) and not table.find(DATE_FIELD)
        if not (has_no_dates and table.next_sheet and (following := table.next_sheet())):
            raise
        try:
            return find_layout(following, value_field, zone_field, date_field)
        except InputError as later:
            raise (later if date_fields(following) or find_parts(following) else error) from None
    value_field = None if value_field == NAMELESS[0] else value_field
    named_zones = table.field("ZONE_FIELD", zone_field, ZONE_FIELDS)
    taken = {
        *dates.fields,
        named_zones,
        *(field for group in (across.groups.values() if across else ()) for field in group),
    }
    free = [field for field in table.fields if field not in taken]
    column = None if across else _value_column(table, value_field)
    variable_field = _variable_field(table, free, value_field) if across or _says_nothing(column) else None
    free = [field for field in free if field not in (variable_field, column)]
    keys = [table.texts(variable_field)] if variable_field else []
    finer = [] if across else finer_dates(table, dates)
    if named_zones:
        is_chosen = zone_field and zone_field != ZONE_FIELDS[0]
        zones = in_field(
            table, named_zones, "ZONE_FIELD names it." if is_chosen else "Its name says that it holds them."
        )
    elif across and across.period == "date":
        zones = zone_of_each_row(table, free)
    else:
        times = {*time_fields(table), *date_fields(table)}
        zones = find_zones(
            table, [field for field in free if field not in times], [found.stamps for found in (dates, *finer)], keys
        )
    if finer:
        dates = min([dates, *finer], key=lambda found: repeats(found.stamps, zones.names, *keys))
    free = [field for field in free if field not in (*zones.fields, *dates.fields)]
    return Layout(table, dates, across, zones, *_variables(table, across, column, free, variable_field, value_field))


def _find_time(table: Table, value_field: str | None, date_field: str | None) -> tuple[DateColumns | None, RowDates]:
    chosen = table.require("DATE_FIELD", date_field) if date_field and date_field != DATE_FIELD else None
    across = find_date_columns(table)
    if across and across.period != "date" and value_field and (field := table.find(value_field)):
        # One column of a row for each year, such as Annual, is a yearly series.
        across = across if not table.is_numeric(field) or "year" not in find_parts(table) else None
    if across and (not chosen or chosen in across.rows.fields):
        return across, across.rows
    return None, find_dates(table, chosen, table.find(value_field) if value_field else None)


def _value_column(table: Table, value_field: str | None) -> str | None:
    if value_field and (field := table.find(value_field)):
        return field
    is_forecast = table.find("origin") and table.find("lead")
    return table.find(*NAMELESS, *(["forecast"] if is_forecast else []))


def _says_nothing(column: str | None) -> bool:
    return column is None or column.lower() in (*NAMELESS, "forecast")


def _variable_field(table: Table, free: list[str], value_field: str | None) -> str | None:
    """The field that says which variable each row holds, by its name or because its cells name variables."""
    words = [field for field in free if not field_names.names_place(field) and not table.is_numeric(field)]
    for field in sorted(words, key=lambda field: not field_names.names_variables(field)):
        names = cells.first_cells(table.frame[field], 2000)
        if field_names.names_variables(field) or value_field in names or sum(map(is_known_variable, names[:50])) > 1:
            return field
    return None


def is_known_variable(name: str) -> bool:
    return any(catalogue.find_column(spelling) for spelling in (name, field_names.key(name)))


def _variables(
    table: Table,
    across: DateColumns | None,
    column: str | None,
    free: list[str],
    variable_field: str | None,
    chosen: str | None,
) -> tuple[list[TableVariable], str]:
    def variable(name: str, columns: list[str]) -> TableVariable:
        return TableVariable(name, Path(table.name).stem if name.lower() in NAMELESS else name, columns)

    if across:
        found = [variable(stem or NAMELESS[0], columns) for stem, columns in across.groups.items()]
        reason = f"The values are in the columns for each {across.period}."
    elif column:
        found, reason = [variable(column, [column])], "Its name says that it holds the values."
    else:
        found = [variable(field, [field]) for field in _measured_fields(table, free)]
        reason = "The other fields hold no numbers, or hold dates, places, flags or statistics."
    is_field = bool(chosen and not across and table.find(chosen))
    if variable_field and len(found) == 1:
        entries = table.texts(variable_field)
        names = [name for name in pd.unique(entries) if name]
        if len(names) == 1 and not across and (is_field or not chosen):
            found = [replace(found[0], label=names[0])]
        elif names:
            found = [TableVariable(name, name, found[0].columns, entries == name) for name in names]
            reason = f"The field {variable_field} says which variable each row holds."
    if not chosen or is_field:
        return found, "VALUE_FIELD names it." if is_field else reason
    same = [option for option in found if option.name == chosen]
    if same := same or [option for option in found if catalogue.name_key(option.name) == catalogue.name_key(chosen)]:
        return same[:1], "VALUE_FIELD names it."
    if across and len(found) == 1 and found[0].rows is None:
        return [variable(chosen, found[0].columns)], reason
    names = [option.name for option in found] if across or variable_field else table.fields
    raise InputError(f"{table.name} has no field {chosen!r}. Set VALUE_FIELD to one of: {listing(names, 30)}.")


def _measured_fields(table: Table, free: list[str]) -> list[str]:
    """Those with numbers that place nothing in space or time, and do not describe another field."""
    numeric = [field for field in free if table.is_numeric(field) and not field_names.names_position(field)]
    times = {*find_parts(table).values(), *time_fields(table), *date_fields(table)}
    # A series table's `lst_valid` and `lst_std` describe its `lst`.
    statistics = {f"{field}_{statistic}" for field in numeric for statistic in ZONE_STATISTICS}
    numeric = [field for field in numeric if field not in times and field not in statistics]
    numeric = [field for field in numeric if not field_names.names_place(field)]
    # One whole number in every row, before values that vary, is the station's.
    if len(numeric) > 1 and table.frame[numeric[0]].nunique() == 1 and is_station_number(table, numeric[0]):
        numeric = numeric[1:] if table.frame[numeric[1]].nunique() > 1 else numeric
    described = (field_names.names_remark, field_names.names_bookkeeping)
    return [field for field in numeric if not any(names(field) for names in described)] or numeric
