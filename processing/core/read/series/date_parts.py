"""Builds dates from fields that each hold a part: the year, the month, the day, or the day of the year."""

import re

import numpy as np
import pandas as pd

from ...cube import steps
from ...errors import InputError
from ..table_files import cells
from ..table_files.date_cells import GROUPED_YEAR, TIME_OF_DAY, full_years, minutes_of_day
from ..table_files.field_names import PARTS, SUMMARIES, key, month_number, names_position
from ..table_files.table import Table

WHOLE_YEAR = 13
"""The month of a row that sums up the year."""
_LIMITS = {"year": (1500, 2300), "month": (1, WHOLE_YEAR), "day": (1, 31), "day of year": (1, 366)}
_YEAR_SPAN = re.compile(r"(\d{4}) ?[-/] ?(\d\d)?(\d\d)")
_SAMPLE = 2000
_ALSO_VALUES = ("mm", "months", "dd", "days")


def find_parts(table: Table) -> dict[str, str]:
    """The field for each part. Its values must fit too, because `mm` may be rain and `dd` the wind's direction."""
    found: dict[str, str] = {}
    for part in _LIMITS:
        names = PARTS[part] + (PARTS["day"] if part == "day of year" and "month" not in found else ())
        named = sorted(
            (field for field in table.fields if key(field) in names), key=lambda name: names.index(key(name))
        )
        # These are parts only if they tell apart the rows of one year or month.
        if any(key(field) in _ALSO_VALUES for field in named) and not _has_repeats(table, list(found.values())):
            named = [field for field in named if key(field) not in _ALSO_VALUES]
        if field := next((field for field in named if _fits(table, field, part)), None):
            found[part] = field
    if "month" not in found and (field := next((name for name in table.fields if _names_months(table, name)), None)):
        found["month"] = field
    if "month" in found and "day" in found:
        found.pop("day of year", None)
    return found


def _has_repeats(table: Table, fields: list[str]) -> bool:
    return not fields or bool(table.frame[fields].duplicated().any())


def year_fields(table: Table) -> list[str]:
    """Those that hold nothing but years, whatever their names."""

    def holds_years(field: str) -> bool:
        sample = cells.first_cells(table.frame[field], _SAMPLE)
        years = [_part_of(text, "year") for text in sample]
        return len(sample) > (len(table) > 1) and all(1650 <= year < 2200 and year % 1 == 0 for year in years)

    # Heights and a year's rain can pass for years.
    fields = [
        field
        for field in table.fields
        if not names_position(field) and key(field) not in set(SUMMARIES) - set(PARTS["year"])
    ]
    return [field for field in fields if holds_years(field)]


def _fits(table: Table, field: str, part: str) -> bool:
    sample = np.array([_part_of(text, part) for text in cells.first_cells(table.frame[field], _SAMPLE)])
    low, high = _LIMITS[part]
    fits = (sample >= low) & (sample <= high) & ((sample % 1 == 0) | (part == "year"))
    if part == "year" and len(sample) and ((sample >= 0) & (sample < 100) & (sample % 1 == 0)).all():
        return key(field) in ("yy", "yr", "year") and sample.max() > 31
    if part == "day of year" and key(field) in PARTS["day"] and not (sample > 31).any():
        return False
    # A faulty cell under a plain name gets its message later.
    return len(sample) > 0 and fits.mean() >= (0.6 if key(field) == PARTS[part][0] else 1)


def _names_months(table: Table, field: str) -> bool:
    sample = cells.first_cells(table.frame[field].head(50), 50)
    return sum(month_number(text) is not None for text in sample) >= max(2, 0.8 * len(sample))


def _part_of(text: str, part: str) -> float:
    if part == "month" and (number := month_number(text) or (key(text) in SUMMARIES and WHOLE_YEAR)):
        return number
    if part == "year" and GROUPED_YEAR.fullmatch(text):
        return float(text.replace(",", ""))
    if part == "year" and is_year_span(text):
        return float(text[:4])
    return (
        float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d*)?", text := text.rstrip("年月日년월일")) else np.nan
    )


def is_year_span(text: str) -> bool:
    """Such as 2001-02 or 2001/2002, for a year that starts in autumn."""
    return bool((span := _YEAR_SPAN.fullmatch(text)) and (int(span[1]) + 1) % 100 == int(span[3]))


def part_values(table: Table, field: str, part: str) -> np.ndarray:
    """NaN for empty cells."""
    column = table.frame[field]
    codes, uniques = pd.factorize(cells.filled_down(column) if part in ("year", "month") else column)
    spelt = [cells.tidy(value) for value in uniques]
    values = np.array([_part_of(text, part) for text in spelt], float)
    if part == "year" and (values < 100).all():
        if (full := full_years(values)) is None:
            raise InputError(f"{table.where(field)}: the century is not certain. Write years with four digits.")
        values = full
    low, high = _LIMITS[part]
    for index, text in enumerate(spelt):
        if not (low <= values[index] <= high or cells.is_missing(text)):
            row = column.index[np.argmax(codes == index)]
            raise InputError(f"{table.where(field)}, row {row}: {text!r} is not a {part}. Correct it.")
    return np.append(values, np.nan)[codes]


def from_parts(parts: dict[str, np.ndarray]) -> tuple[np.ndarray, str | None]:
    """The dates and their step. NaT for a day that does not exist. The parts may broadcast."""
    years = parts["year"]
    if len(parts) == 1 and (years % 1 > 0).any():
        return _from_decimal_years(years)
    by_day_of_year = "day of year" in parts
    months = 1 if by_day_of_year else parts.get("month", 1)
    days = parts.get("day of year", parts.get("day", 1))
    years, months, days = np.broadcast_arrays(np.floor(years), months, days)
    is_known = np.isfinite(years + months + days) & (months != WHOLE_YEAR)
    starts = steps.month_start(np.where(is_known, steps.month_index_of(years, months), 0).astype(np.int64))
    stamps = starts + np.where(is_known, days - 1, 0).astype(np.int64) * steps.DAY
    exists = is_known & (steps.floor(stamps, "Y" if by_day_of_year else "M") == starts)
    step = None if by_day_of_year or "day" in parts else "month" if "month" in parts else "year"
    return np.where(exists, stamps, np.datetime64("NaT", "s")), step


def _from_decimal_years(years: np.ndarray) -> tuple[np.ndarray, str | None]:
    stamps, is_known = np.full(years.shape, "NaT", "M8[s]"), np.isfinite(years)
    stamps[is_known], step = steps.from_decimal_years(years[is_known])
    # Three decimals may put the start of a day some hours before it.
    return steps.floor(stamps + 5 * steps.HOUR, "D"), step


def times_of_day(table: Table) -> tuple[np.ndarray, list[str]] | None:
    """The time since midnight in each row, and the fields that it comes from."""
    if not (fields := time_fields(table)):
        return None
    codes, uniques = pd.factorize(table.frame[fields[0]])
    minutes = np.array([*map(_minutes, map(cells.tidy, uniques)), np.nan])
    if not any(":" in cells.tidy(value) for value in uniques):
        minutes = minutes // 100 * 60 + minutes % 100 if np.nanmax(minutes) > 24 else minutes * 60
    minutes = minutes[codes] + (table.stored_numbers(fields[1]) if len(fields) > 1 else 0)
    return np.where(np.isnan(minutes), np.timedelta64("NaT", "s"), np.nan_to_num(minutes * 60).astype("m8[s]")), fields


def time_fields(table: Table) -> list[str]:
    """The field with the hour or the time of day, then any with the minute."""

    def holds_times(field: str) -> bool:
        is_named = key(field) in PARTS["hour"]
        if not (sample := cells.first_cells(table.frame[field].head(_SAMPLE if is_named else 20), _SAMPLE)):
            return False
        if all(map(TIME_OF_DAY.fullmatch, sample)):
            return True
        hours = np.array([_minutes(text) for text in sample])
        # In several languages, HR is the relative humidity.
        are_hours_and_minutes = ((hours <= 2400) & (hours % 100 < 60)).all() and hours.max() > 100
        return is_named and bool((hours <= 24).all() or are_hours_and_minutes)

    hours = [field for field in table.fields if holds_times(field)]
    hours.sort(key=lambda field: key(field) not in PARTS["hour"])
    return [*hours[:1], *[field for field in table.fields if key(field) in PARTS["minute"]][: len(hours[:1])]]


def _minutes(text: str) -> float:
    """Of a time such as 06:30. A bare number is returned as it is."""
    if clock := TIME_OF_DAY.fullmatch(text):
        return minutes_of_day(clock)
    return float(number[1]) if (number := re.fullmatch(r"(\d+)(\.0)? ?(UTC|Z|h)?", text)) else np.nan
