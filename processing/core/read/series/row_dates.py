"""Finds the date of each row of a table: in one field, in several that agree, or in parts."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ...cube import steps
from ...errors import InputError, in_words
from ..table_files import cells
from ..table_files.date_cells import is_date
from ..table_files.field_names import DATES, PARTS, key, names_place, names_position
from ..table_files.table import Table
from .date_parts import WHOLE_YEAR, find_parts, from_parts, part_values, times_of_day, year_fields

_BY_NAME = "Its name says that it holds the dates."
_START = re.compile(r"start|begin|from|first|debut|inicio|fran")


@dataclass(frozen=True, eq=False)
class RowDates:
    stamps: np.ndarray
    step: str | None
    """The one that the spelling implies."""
    fields: tuple[str, ...]
    reason: str
    is_summary: np.ndarray | None = None
    """The rows that sum up a year, among those of its months."""


def find_dates(table: Table, chosen: str | None, value_field: str | None) -> RowDates:
    if chosen and key(chosen) not in PARTS["year"]:
        return _in_field(table, chosen, "DATE_FIELD names it.")
    parts = {part: field for part, field in find_parts(table).items() if field != value_field}
    parts |= {"year": chosen} if chosen else {}
    named = [] if chosen else named_date_fields(table)
    if len(parts) > ("year" in parts):
        # With a month in another field, a date that is only a year is a part too.
        years = year_fields(table) if named or "year" not in parts else []
        named = [field for field in named if field not in years]
        parts = ({"year": years[0]} if len(years) == 1 else {}) | parts
    has_months = "year" in parts and ("month" in parts or "day of year" in parts)
    readable, problem = _read_each(table, named, _BY_NAME, most=1)
    if readable:
        return readable[0]
    if problem and not has_months:
        raise problem
    in_parts = _in_parts(table, parts, has_months) if "year" in parts else None
    if in_parts and (chosen or in_parts.step is None):
        return in_parts
    if found := _in_unnamed_fields(table, in_parts):
        return found
    if field := table.find(*DATES[:6]):
        return _in_field(table, field, _BY_NAME)
    years = year_fields(table)
    years = years if len(years) == 1 else [field for field in years if _counts_up(table, field)]
    return _in_field(table, years[0] if len(years) == 1 else table.require("DATE_FIELD", None), "It alone holds years.")


def named_date_fields(table: Table) -> list[str]:
    named = [field for field in table.fields if key(field) in DATES and holds_dates(table, field)]
    return sorted(named, key=lambda field: DATES.index(key(field)))


def holds_dates(table: Table, field: str) -> bool:
    sample = cells.first_cells(table.frame[field].head(2000), 20)
    return sum(map(is_date, sample)) > len(sample) / 2


def date_fields(table: Table) -> list[str]:
    """Those with more than a year. Numbers count only if every one is a date, and the name says nothing else."""

    def numbers_are_dates(field: str) -> bool:
        is_long = all(len(text.removesuffix(".0")) > 5 for text in cells.first_cells(table.frame[field].head(2000), 5))
        return is_long and not (names_place(field) or names_position(field)) and bool(_read_each(table, [field], "")[0])

    found = [field for field in table.fields if holds_dates(table, field)]
    return [field for field in found if not table.is_numeric(field) or numbers_are_dates(field)]


def _counts_up(table: Table, field: str) -> bool:
    return bool(np.count_nonzero(np.diff(part_values(table, field, "year")) == 1) > len(table) / 2)


def _in_field(table: Table, field: str, reason: str) -> RowDates:
    sample = cells.first_cells(table.frame[field].head(50), 50)
    if sample and all(re.fullmatch(r"(1[5-9]|2[01])\d\d(\.\d+)?", text) for text in sample):
        # 2001.10 among 2001.01 to 2001.12 is October, and no decimal year.
        is_year_and_month = all(re.fullmatch(r"\d{4}\.(0[1-9]|1[0-2])", text) for text in sample)
        if not is_year_and_month:
            return RowDates(*from_parts({"year": part_values(table, field, "year")}), (field,), reason)
    return RowDates(*table.dates(field), (field,), reason)


def _read_each(
    table: Table, fields: list[str], reason: str, most: int = 20
) -> tuple[list[RowDates], InputError | None]:
    """The fields that can be read as dates, and what is wrong with the first that cannot."""
    found: list[RowDates] = []
    problem = None
    for field in fields:
        if len(found) == most:
            break
        try:
            found.append(_in_field(table, field, reason))
        except InputError as error:
            problem = problem or error
    return found, problem


def _in_parts(table: Table, parts: dict[str, str], has_months: bool) -> RowDates:
    if not has_months:
        return _in_field(table, parts["year"], "Its name says that it holds the years.")
    values = {part: part_values(table, field, part) for part, field in parts.items()}
    is_summary = values["month"] == WHOLE_YEAR if "month" in values else None
    reason = f"Their names and values show that they hold the {in_words(parts)}."
    return RowDates(*from_parts(values), tuple(parts.values()), reason, is_summary)


def _in_unnamed_fields(table: Table, in_parts: RowDates | None) -> RowDates | None:
    """Fields that are known by their cells. They win over a year and a month only if they agree and say more."""
    found, problem = _read_each(table, date_fields(table), "It is the field whose cells are dates.")
    if in_parts:
        finer = (dates for dates in found if _agree(dates, in_parts) and _count(dates) > _count(in_parts))
        return next(finer, in_parts)
    if problem and not found:
        raise problem
    # One date in every row is the day of the download, and a field with gaps is the date of an event.
    found = [dates for dates in found if _count(dates) > 1] or found
    found = [dates for dates in found if np.isnat(dates.stamps).mean() < 0.1] or found
    if len(found) < 2:
        return next(iter(found), None)
    names = in_words(dates.fields[0] for dates in found)
    if all(_agree(dates, found[0]) for dates in found):
        by_days = max(found, key=lambda dates: len(np.unique(steps.floor(dates.stamps, "D"))))
        return replace(by_days, reason=f"The fields {names} hold the same dates.")
    if len(days := [dates for dates in found if not _has_times(dates)]) == 1 and days[0] is found[0]:
        return replace(days[0], reason=f"Of the fields {names}, it holds days, and the others the times of events.")
    if len(starts := [dates for dates in found if _START.search(key(dates.fields[0]))]) == 1:
        return replace(starts[0], reason=f"Of the fields {names}, it says when each period starts.")
    raise InputError(f"{table.name} has different dates in the fields {names}. Set DATE_FIELD to one of them.")


def _has_times(dates: RowDates) -> bool:
    return bool((dates.stamps > steps.floor(dates.stamps, "D")).any())


def _count(dates: RowDates) -> int:
    return len(np.unique(dates.stamps))


def _agree(one: RowDates, other: RowDates) -> bool:
    unit = "Y" if "year" in (one.step, other.step) else "M" if "month" in (one.step, other.step) else "D"
    is_same = steps.floor(one.stamps, unit) == steps.floor(other.stamps, unit)
    return bool((is_same | np.isnat(one.stamps) | np.isnat(other.stamps)).all())


def finer_dates(table: Table, dates: RowDates) -> list[RowDates]:
    """The same dates with the times of day that other fields give."""
    found = []
    if not dates.step and (times := times_of_day(table)) and not _has_times(dates):
        reason = f"{dates.reason} The time of day in {in_words(times[1])} tells the rows of one day apart."
        found.append(replace(dates, stamps=dates.stamps + times[0], fields=(*dates.fields, *times[1]), reason=reason))
    others = [field for field in date_fields(table) if field not in dates.fields]
    reason = f"It agrees with {in_words(dates.fields)}, and its times tell the rows apart."
    return found + [other for other in _read_each(table, others, reason)[0] if _agree(other, dates)]
