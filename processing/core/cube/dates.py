"""Finds dates in file names, band names and parameters."""

import datetime as dt
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..choices import MONTHS
from ..errors import InputError
from . import steps

NUMBERED_PART = "pentad or dekad"
"""CHIRPS numbers both within the month. The stamp is the pentad's."""
_YEAR = r"(?P<year>1[89]\d\d|2[01]\d\d)"
_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_MONTH_NAME = (
    r"(?<![a-z])(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_TIME = (
    r"(?:(?:[T .]|-S|_(?=\d{6}(?!\d)))(?P<hour>[01]\d|2[0-3]):?(?P<minute>[0-5]\d)(?::?[0-5]\d)?"
    r"|T(?P<hour_only>[01]\d|2[0-3]))?"
)
# The most specific spelling comes first, with the step that a name of that precision implies.
_SPELLINGS = [
    (re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE), step)
    for pattern, step in [
        (rf"(?:doy|(?<![a-z])A){_YEAR}(?P<yday>\d\d\d)(?:(?P<hour>[01]\d|2[0-3])(?P<minute>[0-5]\d)[0-5]\d)?", None),
        (rf"{_YEAR}[-_.]?{_MONTH}[-_.]?(?:dk|dekad_?|dek)(?P<dekad>[1-3])", "dekad"),
        (rf"{_YEAR}[-_.]?{_MONTH}[-_.]?(?:pt|pentad_?)(?P<pentad>[1-6])", "pentad"),
        (rf"(?<=chirps-v\d\.\d\.){_YEAR}\.{_MONTH}\.(?P<pentad>[1-6])", NUMBERED_PART),
        (rf"{_YEAR}{_MONTH}(?P<day>[0-3]\d){_TIME}", None),
        (rf"{_YEAR}{_MONTH}(?P<day>[0-3]\d)(?P<hour>[01]\d|2[0-3])(?:(?P<minute>[0-5]\d)(?:[0-5]\d)?)?", None),
        (rf"{_YEAR}(?P<gap>[-_./ ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?){_TIME}", None),
        (rf"(?P<day>\d\d?)[-_. ]?{_MONTH_NAME}[-_. ]?{_YEAR}", None),
        (rf"{_MONTH_NAME}\.? (?P<day>\d\d?),? {_YEAR}", None),
        (rf"{_YEAR}[-_. ]?{_MONTH_NAME}[-_. ]?(?P<day>\d\d?)", None),
        (rf"{_YEAR}[-_.]?(?P<yday>\d\d\d)", None),
        (rf"(?:(?<![a-z])A)?{_YEAR}{_MONTH}", "month"),
        (rf"{_YEAR}[-_./ ]m?(?P<month>0?[1-9]|1[0-2])(?![a-z])", "month"),
        (rf"{_YEAR}[-_. ]?{_MONTH_NAME}", "month"),
        (rf"{_MONTH_NAME}[-_. ]?{_YEAR}", "month"),
        (rf"(?<!\d[-_./]){_MONTH}[-_./]{_YEAR}", "month"),
        (rf"(?P<month>[1-9])/{_YEAR}", "month"),
        (_YEAR, "year"),
    ]
]
_DAY_AND_MONTH_FIRST = re.compile(rf"(?<![\da-z])\d\d?([-_./])\d\d?\1{_YEAR}(?!\d)", re.IGNORECASE)
_YEAR_RANGE = re.compile(r"(?<!\d)(1[89]\d\d|2[01]\d\d)[-_](?!\1)(1[89]\d\d|2[01]\d\d)(?![-_.]?\d)")
# Numbers that can pass for dates: AppEEARS's area, Earth Engine's tile offsets, Landsat's path and row, resolutions.
_NOT_DATES = re.compile(
    r"_aid\d+|-\d{10}-\d{10}|(?<=L[COTEM]0\d_)\d{6}_|(?<=L2S[PR]_)\d{6}_|(?<!\d)\d+k?m(?![a-z\d])"
    # CORINE's years of update and of release, and GHSL's of release.
    r"|(?i:(?<![a-z])u\d{4}(?=_clc)|(?<=_)v20\d\d(?=_)|(?<=_)r20\d\d[a-z](?=_))"
)


class NamedDate(NamedTuple):
    stamp: np.datetime64
    step: str | None
    """The step that the spelling implies: a name that stops at the month holds a month."""
    rest: str
    """The name without the date."""


@lru_cache(maxsize=4096)
def find_date(name: str) -> NamedDate | None:
    """The first date in a name, or None. A span of years, or a day and month in unknown order, is no date."""
    masked = name
    for pattern in (_NOT_DATES, _YEAR_RANGE):
        masked = pattern.sub(lambda match: "#" * len(match[0]), masked)
    for pattern, step in _SPELLINGS:
        if step in steps.MONTHS_IN and _DAY_AND_MONTH_FIRST.search(masked):
            return None
        for match in pattern.finditer(masked):
            if (date := _to_datetime(match.groupdict())) is not None:
                return NamedDate(np.datetime64(date, "s"), step, name[: match.start()] + name[match.end() :])
            if match.groupdict().get("gap"):
                return None  # 2001-02-30 is not February 2001.
    return None


def find_years(name: str) -> tuple[int, int] | None:
    """The span of years in a name such as lst_2001_2020."""
    found = _YEAR_RANGE.search(name)
    return (int(found[1]), int(found[2])) if found else None


def _to_datetime(fields: dict[str, str | None]) -> dt.datetime | None:
    name = fields.pop("name", None)
    number = {key: int(text) for key, text in fields.items() if text and text.isdecimal()}
    month = MONTHS.index(name[:3].lower()) + 1 if name else number.get("month", 1)
    day = number["pentad"] * 5 - 4 if "pentad" in number else number.get("day", 1)
    day = number["dekad"] * 10 - 9 if "dekad" in number else day
    hour = number.get("hour", number.get("hour_only", 0))
    try:
        date = dt.datetime(number["year"], month, day, hour, number.get("minute", 0))
    except ValueError:
        return None
    date += dt.timedelta(days=number.get("yday", 1) - 1)
    return date if date.year == number["year"] else None


def parse_bound(name: str, value: object, *, is_end: bool = False) -> np.datetime64 | None:
    """Reads START or END. An end includes the whole year, month or day that it names, and is returned exclusive."""
    if value is None or value == "":
        return None
    found = find_date(str(value).strip())
    if found is None or found.rest.strip("Z"):
        raise InputError(f"{name} must be a date such as 2003, 2003-06 or 2003-06-21, not {value!r}.")
    if not is_end:
        return found.stamp
    return steps.following(steps.floor(steps.seconds([found.stamp]), "D"), found.step or "day")[0]


def parse_period(start: object, end: object) -> tuple[np.datetime64 | None, np.datetime64 | None]:
    return parse_bound("START", start), parse_bound("END", end, is_end=True)
