"""The kinds of time step, and the calendar arithmetic that each needs."""

import re

import numpy as np

from ..errors import InputError

HOUR = np.timedelta64(3600, "s")
DAY = 24 * HOUR
IRREGULAR = "irregular"
SHOWN_BY_GAPS = "The gaps between the dates show it."
"""The reason to give for a step that `infer_step` found."""
MONTHS_IN = {"month": 1, "season": 3, "year": 12}
# MODIS composites start again each January, so the last of a year is short.
_COMPOSITE_DAYS = {"8-day": 8, "16-day": 16}
# The days of the month, from 0, on which these steps begin. The last lasts until the month ends.
PARTS_OF_MONTH = {"pentad": (0, 5, 10, 15, 20, 25), "dekad": (0, 10, 20), "half-month": (0, 15)}
_NAMED_HOURS = {"hour": 1, "day": 24, "week": 168, "pentad": 120, "dekad": 240, "half-month": 360, IRREGULAR: 24}


def seconds(dates: object) -> np.ndarray:
    return np.asarray(dates, dtype="datetime64[s]")


def floor(dates: np.ndarray, unit: str) -> np.ndarray:
    """The start of each date's year (Y), month (M) or day (D)."""
    return seconds(dates.astype(f"datetime64[{unit}]"))


def month_index(dates: np.ndarray) -> np.ndarray:
    """Months since January 1970."""
    return dates.astype("datetime64[M]").astype(np.int64)


def month_index_of(year: np.ndarray | int, month: np.ndarray | int = 1) -> np.ndarray:
    """January is month 1."""
    return np.asarray((year - 1970) * 12 + month - 1)


def calendar_month(dates: np.ndarray) -> np.ndarray:
    """From 0 for January to 11."""
    return month_index(dates) % 12


def calendar_year(dates: np.ndarray) -> np.ndarray:
    return month_index(dates) // 12 + 1970


def month_start(index: np.ndarray) -> np.ndarray:
    return seconds(np.asarray(index).astype("datetime64[M]"))


def days_into(dates: np.ndarray, unit: str) -> np.ndarray:
    return (dates - floor(dates, unit)) // DAY


def hours_in(step: str) -> float:
    """The usual length of a step."""
    if step in MONTHS_IN:
        return MONTHS_IN[step] * 730.5
    if counted := re.fullmatch(r"(\d+)-minute", step):
        require_an_hour(int(counted[1]) / 60)
    if counted := re.fullmatch(r"(\d+)-(hour|day)", step):
        return int(counted[1]) * _NAMED_HOURS[counted[2]]
    return _NAMED_HOURS[step]


def days_in(step: str) -> float:
    return hours_in(step) / 24


def following(starts: np.ndarray, step: str) -> np.ndarray:
    """Where the step after each of `starts` begins."""
    if step in MONTHS_IN:
        return month_start(month_index(starts) + MONTHS_IN[step])
    ends = starts + int(hours_in(step)) * HOUR
    if step in PARTS_OF_MONTH:
        return np.where(days_into(starts, "M") >= PARTS_OF_MONTH[step][-1], month_start(month_index(starts) + 1), ends)
    if step in _COMPOSITE_DAYS:
        phase = days_into(starts, "Y") % _COMPOSITE_DAYS[step]
        restart = seconds(starts.astype("datetime64[Y]") + np.timedelta64(1, "Y")) + phase * DAY
        return np.where(phase % 8 == 0, np.minimum(ends, restart), ends)
    return ends


def sequence(first: np.datetime64, last: np.datetime64, step: str) -> np.ndarray:
    """The start of every step from `first` up to and including `last`."""
    if step in MONTHS_IN:
        return month_start(
            np.arange(int(month_index(seconds(first))), int(month_index(seconds(last))) + 1, MONTHS_IN[step])
        )
    if step in PARTS_OF_MONTH or step in _COMPOSITE_DAYS:
        starts = [seconds([first])]
        while (start := following(starts[-1], step))[0] <= last:
            starts.append(start)
        return np.concatenate(starts)
    return np.arange(first, last + np.timedelta64(1, "s"), int(hours_in(step)) * HOUR)


def spread_evenly(numbers: np.ndarray) -> np.ndarray:
    """From 0 to 1, by the golden ratio, so that any run of whole numbers covers that range evenly."""
    return numbers * 0.6180339887498949 % 1


def scattered(count: int, total: int) -> np.ndarray:
    """`count` of `total` steps, unsorted and perhaps repeated. They fall in every season."""
    return (spread_evenly(np.arange(count)) * total).astype(int)


def from_decimal_years(years: np.ndarray) -> tuple[np.ndarray, str | None]:
    """The dates, and the step if their gaps show months or years. Otherwise they are rounded to the hour."""
    gaps = 12 * np.diff(np.unique(years))
    months = np.maximum(np.rint(gaps), 1)
    if np.count_nonzero(np.abs(gaps - months) > 0.15) <= len(gaps) // 10:
        # Rounding may put the start of a month just before it.
        starts = month_start(np.floor((years - 1970) * 12 + 0.1).astype(int))
        return (floor(starts, "Y"), "year") if len(gaps) and not (months % 12).any() else (starts, "month")
    starts = month_start(month_index_of(np.floor(years).astype(int)))
    return starts + np.rint(years % 1 * ((following(starts, "year") - starts) / HOUR)).astype(int) * HOUR, None


def part_of_month(dates: np.ndarray, step: str) -> np.ndarray:
    """Which pentad, dekad or half of its month each date is in, from 0."""
    return np.searchsorted(PARTS_OF_MONTH[step], days_into(dates, "M"), "right") - 1


def period_start(dates: np.ndarray, step: str) -> np.ndarray:
    """The start of the ISO week, part of a month, month, season or year that holds each date."""
    if step in PARTS_OF_MONTH:
        return floor(dates, "M") + np.array(PARTS_OF_MONTH[step])[part_of_month(dates, step)] * DAY
    if step == "week":
        days = floor(dates, "D")
        return days - (days.astype(np.int64) // 86400 + 3) % 7 * DAY
    months = month_index(dates)
    december_first = step == "season"
    return month_start(months - (months + december_first) % MONTHS_IN[step])


def infer_step(stamps: np.ndarray) -> str:
    """The step of two or more distinct, sorted time stamps. Some steps may be missing."""
    gaps = np.diff(stamps)
    if gaps.min() < DAY - HOUR and np.median(gaps / DAY) < 0.9:
        return _infer_short_step(gaps / HOUR)
    days = np.diff(floor(stamps, "D")) // DAY
    if days.min() == 0:
        return IRREGULAR
    if days.min() >= 28 and _keep_their_place_in_the_month(stamps):
        return _infer_long_step(stamps)
    day_of_year = days_into(stamps, "Y")
    if (day_of_year % 8 == 0).all() and days.min() <= 16:
        return "16-day" if len(set(day_of_year % 16)) == 1 else "8-day"
    for step in PARTS_OF_MONTH:
        if _mark_parts_of_month(stamps, days, step):
            return step
    usual = int(np.gcd.reduce(days))
    if usual != days.min() or np.median(days) > 4 * usual:
        # Such as weeks that start again each January: nearly every gap is the usual one.
        usual = int(np.median(days))
        if len(days) < 4 or usual < 3 or np.mean(np.abs(days - usual) <= usual / 4) < 0.85:
            return IRREGULAR
    return {1: "day", 7: "week"}.get(usual, f"{usual}-day")


def _infer_short_step(hours: np.ndarray) -> str:
    if np.abs(hours - np.rint(hours)).max() < 0.02 and hours.min() > 0.9:
        common = int(np.gcd.reduce(np.rint(hours).astype(np.int64)))
        return "hour" if common == 1 else f"{common}-hour"
    if np.mean(np.abs(hours - np.median(hours)) < 0.01) > 0.8:
        require_an_hour(np.median(hours))
    return IRREGULAR


def _mark_parts_of_month(stamps: np.ndarray, gaps: np.ndarray, step: str) -> bool:
    """Each stamp is at the start, the middle or the end of its part, and most follow the last without a gap."""
    length = days_in(step)
    if not 0.6 * length <= gaps.min() <= 1.2 * length:
        return False
    starts = period_start(stamps, step)
    since, until = (stamps - starts) // DAY, (following(starts, step) - stamps) // DAY
    if not since.any():
        return True
    # Evenly spaced stamps drift through the month, but too slowly to show in a few.
    is_uneven = np.ptp(gaps[gaps < 1.5 * length]) > 0 and len(np.unique(starts)) == len(starts)
    return bool(is_uneven and (np.ptp(since) == 0 or np.ptp(until) == 0 or np.abs(since - until).max() <= 2))


def require_an_hour(hours: float) -> None:
    if hours < 0.99:
        raise InputError(
            f"The steps are {hours * 60:.0f} minutes long, and the shortest that can be read is an hour. "
            "Use the hourly, daily or monthly form of these data."
        )


def _keep_their_place_in_the_month(stamps: np.ndarray) -> bool:
    return bool(np.ptp(days_into(stamps, "M")) <= 3)


def _infer_long_step(stamps: np.ndarray) -> str:
    months = month_index(stamps)
    common = np.gcd.reduce(np.diff(months))
    # The first of July in every year is a download of Julys; other yearly stamps label whole years.
    names_one_month = months[0] % 12 != 0 and days_into(stamps, "M")[0] == 0
    if common % 12 == 0 and not names_one_month:
        return "year"
    return "season" if common == 3 and months[0] % 3 == 2 else "month"
