"""Recognises tables in which time runs across: a column for each date, month, day or year."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...cube.dates import find_date
from ...errors import InputError, in_words
from ..table_files import cells, date_cells
from ..table_files.field_names import DATES, PARTS, key, month_number
from ..table_files.table import Table
from .date_parts import WHOLE_YEAR, find_parts, from_parts, is_year_span, part_values, year_fields
from .row_dates import RowDates, date_fields, named_date_fields

_NUMBERED = re.compile(r"(?:m|d|v|val|value|rr|ch|mon|month|mes|day|dia|x)?_?(\d\d?)(?:_0|月|日|월|일)?")


@dataclass(frozen=True, eq=False)
class DateColumns:
    groups: dict[str, list[str]]
    """The columns of each variable, under what their names share. That is mostly nothing."""
    stamps: Callable[[list[str]], tuple[np.ndarray, str | None]]
    """Gives rows by columns, or one row that holds for all, and the step."""
    rows: RowDates
    """Whatever part of the date each row holds, which tells the rows of one zone apart."""
    period: str


def find_date_columns(table: Table) -> DateColumns | None:
    names = {field: cells.tidy(field) for field in table.fields}
    years = {field: int(name[-4:]) for field, name in names.items() if re.fullmatch(r"[XY]?(1[89]|2[01])\d\d", name)}
    months, days = _months(table), _numbered(table, 31)
    dated = [field for field, name in names.items() if date_cells.is_date(name)]
    with_stems = {} if dated else _dated_with_stems(names)
    if not (months or days or len(dated) > 1 or len(years) > 1 or with_stems):
        return None
    rest = Table(table.name, table.frame.drop(columns=[*dated, *years, *days, *(set(months) - set(days))]))
    parts, named = find_parts(rest), named_date_fields(rest)
    if len(years) > 1 and "year" not in parts and (found := _a_column_a_year(table, years, parts)):
        return found
    if "year" not in parts and (months or days) and (fields := year_fields(rest)):
        parts["year"] = fields[0]
    if "year" in parts and days and "month" in parts and "day" not in parts:
        return _across(table, {"": days}, "day", {part: parts[part] for part in ("year", "month")})
    if "year" in parts and months and "month" not in parts and set(named) <= {parts["year"]}:
        groups: dict[str, dict[str, int]] = {}
        for field, (stem, number) in months.items():
            groups.setdefault(stem, {})[field] = number
        return _across(table, groups, "month", {part: parts[part] for part in ("year", "day") if part in parts})
    if named or "year" in parts or (with_stems and date_fields(rest)):
        return None
    return (
        _a_column_a_date(table, with_stems or {"": {field: field for field in dated}})
        if dated[1:] or with_stems
        else None
    )


def _months(table: Table) -> dict[str, tuple[str, int]]:
    """Each month's column, with the rest of its name, as in tmax_jan. Jan-Feb, a season, is none."""
    found = {}
    for field in table.fields:
        words = key(field).split("_")
        if len(named := [word for word in words if month_number(word)]) == 1 and not re.search(r"\d{4}", field):
            stem = re.sub(rf"(?i)[\W_]*{named[0]}[\W_]*", "", field, count=1) if len(words) > 1 else ""
            found[field] = stem, month_number(named[0]) or 0
    stems = [stem for stem, _ in found.values()]
    found = {field: month for field, month in found.items() if stems.count(month[0]) >= (12 if month[0] else 2)}
    return found or {field: ("", number) for field, number in _numbered(table, 12).items()}


def _numbered(table: Table, count: int) -> dict[str, int]:
    """The columns that are numbered from 1 to `count`, if there are just those."""
    found = {field: int(match[1]) for field in table.fields if (match := _NUMBERED.fullmatch(key(field)))}
    if count == 12:
        found = {field: number for field, number in found.items() if number != WHOLE_YEAR or len(found) > 13}
    return found if sorted(found.values()) == list(range(1, count + 1)) else {}


def _dated_with_stems(names: dict[str, str]) -> dict[str, dict[str, str]]:
    """Such as 2001_01_01_LST_Day_1km or lst_2001: for each variable, its columns and their dates."""
    groups: dict[str, dict[str, str]] = {}
    for field, name in names.items():
        if found := find_date(name):
            unit = {"year": "Y", "month": "M"}.get(found.step or "", "m")
            groups.setdefault(found.rest.strip("_-. "), {})[field] = str(found.stamp.astype(f"M8[{unit}]"))
    return {stem: columns for stem, columns in groups.items() if len(columns) > 2}


def _a_column_a_date(table: Table, groups: dict[str, dict[str, str]]) -> DateColumns:
    spelt = {field: date for columns in groups.values() for field, date in columns.items()}

    def stamps(columns: list[str]) -> tuple[np.ndarray, str | None]:
        header = pd.Series([spelt[field] for field in columns], ["1"] * len(columns))
        found, step = date_cells.dates(header, f"{table.name}, header")
        return found[None], step

    rows = RowDates(np.zeros(len(table), "M8[s]"), None, (), "The names of the columns are dates.")
    return DateColumns({stem: list(columns) for stem, columns in groups.items()}, stamps, rows, "date")


def _across(table: Table, groups: dict[str, dict[str, int]], period: str, parts: dict[str, str]) -> DateColumns:
    values = {part: part_values(table, field, part) for part, field in parts.items()}
    return _with_parts(table, groups, period, values, tuple(parts.values()))


def _with_parts(
    table: Table, groups: dict[str, dict[str, int]], period: str, values: dict[str, np.ndarray], fields: tuple[str, ...]
) -> DateColumns:
    numbers = {field: number for columns in groups.values() for field, number in columns.items()}

    def stamps(columns: list[str]) -> tuple[np.ndarray, str | None]:
        parts = {part: by_row[:, None] for part, by_row in values.items()}
        parts[period] = np.array([numbers[field] for field in columns])
        if period == "month":
            parts["year"] = parts["year"] + _years_later(table, fields[0], columns, parts["month"])
        return from_parts(parts)

    reason = f"There is a column for each {period}, and each row has its {in_words(values)} in {in_words(fields)}."
    is_summary = values["month"] == WHOLE_YEAR if "month" in values else None
    rows = RowDates(from_parts({"year": np.array(2000), **values})[0], None, fields, reason, is_summary)
    return DateColumns({stem: list(columns) for stem, columns in groups.items()}, stamps, rows, period)


def _years_later(table: Table, field: str, columns: list[str], months: np.ndarray) -> np.ndarray:
    """1 for the months after New Year, where a row runs from autumn to the next year."""
    gaps = np.diff(months)
    if not ((gaps % 12 == 1).all() and (gaps < 0).any()):
        return np.zeros(len(months))
    if not all(map(is_year_span, cells.first_cells(table.frame[field], 50))):
        raise InputError(
            f"{table.name} has the months from {columns[0]} to {columns[-1]} in each row, so {field} may be the year "
            "in which a row starts or the one in which it ends. Write the years as 2001-2002."
        )
    return (months < months[0]).astype(float)


def _a_column_a_year(table: Table, years: dict[str, int], parts: dict[str, str]) -> DateColumns | None:
    """With a row for each month or day. Excel gives a day such as 21 June a year of its own, which means nothing."""
    if parts := {part: field for part, field in parts.items() if "month" in parts or part == "day of year"}:
        return _across(table, {"": years}, "year", parts)
    field = next((field for field in table.fields if key(field) in DATES + PARTS["day"] + PARTS["month"]), None)
    if not field or len(years) < 3 or set(np.abs(np.diff(list(years.values())))) != {1}:
        return None
    texts = [cells.tidy(cell) for cell in table.frame[field]]
    found = [date_cells.whole_date(text) for text in texts]
    if len({date[0].astype("M8[Y]") for date in found if date}) > 1:
        return None
    found = [date or date_cells.whole_date(f"{text} 2000") for date, text in zip(found, texts, strict=True)]
    if not all(date or not text for date, text in zip(found, texts, strict=True)):
        return None
    days = pd.DatetimeIndex([date[0] if date else None for date in found])
    values = {"month": days.month.to_numpy(float)} | (
        {"day": days.day.to_numpy(float)} if days.day.nunique() > 1 else {}
    )
    return _with_parts(table, {"": years}, "year", values, (field,))
