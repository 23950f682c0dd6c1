"""Reads dates and times of day out of a table's cells, however they are spelt."""

import datetime as dt
import itertools
import re
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd

from ...choices import MONTHS
from ...cube.dates import find_date
from ...errors import InputError
from .cells import is_missing, is_number, tidy
from .field_names import key, month_number

_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:\.\d+)?)?(?: ?(?P<half>[ap])\.?m\.?)?"
TIME_OF_DAY = re.compile(rf"{_CLOCK}(?: ?(?:Z|UTC))?", re.IGNORECASE)
_YEAR_LAST = re.compile(
    rf"(?P<first>\d\d?)(?P<gap>[-./ ]) ?(?P<second>\d\d?|[^\W\d]{{3,}})(?P=gap) ?"
    rf"(?P<year>\d{{4}}|\d\d)\.?(?:[ T,]+{_CLOCK})?",
    re.IGNORECASE,
)
_MONTH_AND_YEAR = re.compile(r"([^\W\d]{3,})\.?[- ](\d\d)")
GROUPED_YEAR = re.compile(r"(1,[89]|2,[01])\d\d")
"""As Earth Engine's charts write years."""
_ISO = re.compile(r"(1[5-9]|2[0-3])\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_COMPACT_TIME = re.compile(r"(1[89]|20)\d\d(0[1-9]|1[0-2])[0-3]\d([01]\d|2[0-3])([0-5]\d)?")
_MILLISECONDS = re.compile(r"-?(\d{11,13}(\.0)?|\d\.\d+E\+?1[0-2])", re.IGNORECASE)
_ZONE_SUFFIX = re.compile(r"(?<=\d:\d\d)(\.\d+)? ?(Z|UTC|[+-]\d\d:?(\d\d)?)?$")
_DECORATION = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |^'|(?<=^\d{4})\.0$|(?<=^\d{6})\.0$|(?<=^\d{8})\.0$", re.IGNORECASE
)
_ADVICE = "Write dates as 2003-06-21."


@lru_cache(maxsize=4096)
def whole_date(text: str) -> tuple[np.datetime64, str | None] | None:
    """The date and its implied step, if the text is one unambiguous date and nothing else."""
    text = re.sub(
        r"(\d+) ?[年년] ?(\d+) ?[月월](?: ?(\d+) ?[日일])?",
        lambda found: "-".join(filter(None, found.groups())),
        _DECORATION.sub("", text),
    )
    text = re.sub(r"[^\W\d_]{3,}", _in_english, re.sub(r"(?<= )(\d):", r"0\1:", _ZONE_SUFFIX.sub("", text)))
    text = re.sub(r"^(\d{4})M(?=\d\d$)", r"\1-", text)
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return np.datetime64(text, "s"), None
    found = find_date(text)
    return (found.stamp, found.step) if found and not found.rest.strip(" .,Xx") else None


def _in_english(word: re.Match[str]) -> str:
    return MONTHS[number - 1] if (number := month_number(word[0])) else word[0]


def is_date(text: str) -> bool:
    return (
        any(pattern.fullmatch(text) for pattern in (_YEAR_LAST, _MILLISECONDS))
        or _short_month(text) is not None
        or whole_date(text) is not None
    )


def minutes_of_day(clock: re.Match[str]) -> int:
    hour = int(clock["hour"] or 0)
    hour = hour % 12 + 12 * (clock["half"].lower() == "p") if clock["half"] else hour
    return hour * 60 + int(clock["minute"] or 0)


def dates(column: pd.Series, where: str) -> tuple[np.ndarray, str | None]:
    """NaT for empty cells, and the step that the spelling implies."""
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).to_numpy().astype("datetime64[s]"), None
    codes, uniques = pd.factorize(column)
    spelt = [tidy(value) for value in uniques]
    if all(map(_ISO.fullmatch, spelt)):
        # The usual spelling, a hundred times quicker. A date such as 2001-02-30 goes on to get its message.
        with suppress(ValueError):
            return np.array([*spelt, "NaT"], "datetime64[s]")[codes], None
    if all(map(GROUPED_YEAR.fullmatch, spelt)):
        spelt = [text.replace(",", "") for text in spelt]
    if (counted := _since_1970(spelt, str(column.name))) is not None:
        return counted[codes], None
    rows = column.index[np.unique(codes, return_index=True)[1][int((codes < 0).any()) :]]
    stamps, steps = np.full(len(spelt) + 1, "NaT", "datetime64[s]"), set()
    for index, text in enumerate(_year_first(_with_centuries(spelt), rows, where)):
        if is_missing(text):
            continue
        if not (found := whole_date(text)):
            hint = "A count of days has no certain origin. " if is_number(text) else ""
            raise InputError(f"{where}, row {rows[index]}: {spelt[index]!r} is not a date. {hint}{_ADVICE}")
        stamps[index] = found[0]
        steps.add(found[1])
    return stamps[codes], steps.pop() if len(steps) == 1 else None


def _since_1970(spelt: list[str], field: str) -> np.ndarray | None:
    """Earth Engine's milliseconds, whose counts near 1970 are short, or seconds where the field's name says so."""
    if not any(map(_MILLISECONDS.fullmatch, spelt)) and not re.search("unix|epoch", key(field)):
        return None
    counts = pd.to_numeric(pd.Series(spelt), errors="coerce").to_numpy(float)
    if not (np.abs(counts) < 1e13).all() or all(map(_COMPACT_TIME.fullmatch, spelt)):
        return None
    seconds = counts // 1000 if np.abs(counts).max() >= 1e10 else counts
    return np.append(seconds.astype(np.int64).astype("datetime64[s]"), np.datetime64("NaT", "s"))


def _short_month(text: str) -> tuple[int, int] | None:
    """The month and the year in Jun-03, which is how Excel saves 2003-06."""
    found = _MONTH_AND_YEAR.fullmatch(text)
    return (month, int(found[2])) if found and (month := month_number(found[1])) else None


def _with_centuries(spelt: list[str]) -> list[str]:
    """Leaves Jun-03 as it is where it may be the third of June: there the number changes more often than the month."""
    found = list(itertools.takewhile(bool, map(_short_month, spelt)))
    if len(found) < len(spelt) or not spelt:
        return spelt
    months, years = np.array(found).T
    full = full_years(years)
    if full is None or np.count_nonzero(np.diff(months)) <= np.count_nonzero(np.diff(years)):
        return spelt
    return [f"{year}-{month:02}" for year, month in zip(full, months, strict=True)]


def _year_first(spelt: list[str], rows: pd.Index, where: str) -> list[str]:
    """Respells dates such as 21/06/2003, in the one order of day and month that all of them allow."""
    found = {index: match for index, text in enumerate(spelt) if (match := _YEAR_LAST.fullmatch(text))}
    if not found:
        return spelt
    matches = list(found.values())
    first, second, years = np.array(
        [(int(match["first"]), _month_or_day(match["second"]), int(match["year"])) for match in matches]
    ).T

    def refuse(position: int, problem: str) -> InputError:
        return InputError(f"{where}, row {rows[list(found)[position]]}: {matches[position][0]!r} {problem}. {_ADVICE}")

    is_named = not all(match["second"].isdecimal() for match in matches)
    if (years < 100).any():
        is_year_first = np.count_nonzero(np.diff(years)) > np.count_nonzero(np.diff(first)) > 0
        if (full := full_years(years)) is None or (is_year_first and not is_named):
            raise refuse(0, "has a year of two digits, which can be read in more than one way")
        years = full
    if (second > 12).any():
        day_first = False
    # No country that separates with dots puts the month first.
    elif is_named or (first > 12).any() or (first == second).all() or any(match["gap"] == "." for match in matches):
        day_first = True
    elif (day_first := _runs_monthly(first, second, years)) == _runs_monthly(second, first, years):
        raise refuse(int(np.argmax(first != second)), "may have the day or the month first")
    respelt = list(spelt)
    days, months = (first, second) if day_first else (second, first)
    for (index, match), year, month, day in zip(found.items(), years, months, days, strict=True):
        respelt[index] = "{}-{:02}-{:02} {:02}:{:02}".format(year, month, day, *divmod(minutes_of_day(match), 60))
    return respelt


def _month_or_day(text: str) -> int:
    return int(text) if text.isdecimal() else month_number(text) or 0


def _runs_monthly(days: np.ndarray, months: np.ndarray, years: np.ndarray) -> bool:
    """One day of every month over more than a year. The other reading, twelve days of each January, is no record."""
    return len(set(days)) == 1 and len(set(months)) == 12 and len(set(years)) > 1


def full_years(years: np.ndarray) -> np.ndarray | None:
    """Years of two digits lie in the last hundred years. None if they run on into the future."""
    this_year = dt.date.today().year
    full = np.where(years < 100, this_year - (this_year - years) % 100, years)
    return None if np.isin([this_year % 100, (this_year + 1) % 100], years).all() else full
