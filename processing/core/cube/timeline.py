"""When each band of a cube starts and ends, and where that falls in the year."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..choices import MONTHS
from ..errors import InputError, counted
from . import steps
from .dates import parse_period
from .steps import DAY, HOUR, IRREGULAR, MONTHS_IN, PARTS_OF_MONTH

UNDATED = np.datetime64("0001-01-01", "s")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Sorted steps with exclusive ends. `months` is set where only those months (0 to 11) went into the values."""

    starts: np.ndarray
    ends: np.ndarray
    step: str
    months: tuple[int, ...] = ()

    @classmethod
    def of(cls, stamps: np.ndarray, step: str) -> "Timeline":
        """The steps that hold `stamps`, which may mark any moment within them."""
        stamps = steps.seconds(stamps)
        days = steps.floor(stamps, "D")
        if step == IRREGULAR and (stamps != days).any() and _differ_in_time(stamps, days):
            # Scenes, of which a day may have several.
            return cls(stamps, stamps + HOUR, step)
        if step in MONTHS_IN or step in PARTS_OF_MONTH:
            starts = steps.period_start(stamps, step)
        else:
            starts = days if steps.hours_in(step) >= 24 else stamps
        ends = steps.following(starts, step)
        if step == "week" or step.endswith("-day"):
            ends = _until_the_next(starts, ends)
        return cls(starts, ends, step)

    @classmethod
    def joined(cls, parts: Sequence["Timeline"]) -> "Timeline":
        """One after another, in the given order."""
        starts, ends = np.concatenate([part.starts for part in parts]), np.concatenate([part.ends for part in parts])
        return replace(parts[0], starts=starts, ends=ends)

    def distinct(self) -> tuple["Timeline", np.ndarray]:
        """Of steps that may be unsorted or repeated: each one once and in order, and where each has gone."""
        _, first, places = np.unique(self.starts, return_index=True, return_inverse=True)
        return self[first].with_inferred_months(), places

    def with_inferred_months(self) -> "Timeline":
        """Notes the months of a record that holds the same part of every year, such as a download of summers."""
        if self.months or self.step in ("season", "year", IRREGULAR):
            return self
        years_with = self.years_with_each_month
        if (years_with == 0).sum() < 3 or (years_with > 1).sum() <= (years_with == 1).sum():
            return self
        # A download of June to August includes the composites that reach into May and September.
        days = np.bincount(self.calendar_months, self.days, 12)
        is_edge = (np.roll(days, 1) == 0) | (np.roll(days, -1) == 0)
        held = (days > 0) & ~(is_edge & (days < np.maximum(np.roll(days, 1), np.roll(days, -1)) * 0.6))
        return replace(self, months=tuple(np.flatnonzero(held).tolist()))

    def only(self, months: tuple[int, ...]) -> "Timeline":
        """The same steps, noted as covering just these months."""
        return replace(self, months=months)

    @property
    def is_undated(self) -> bool:
        return bool(self.starts[-1] == UNDATED and self.step == "day")

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: np.ndarray | slice) -> "Timeline":
        return replace(self, starts=self.starts[index], ends=self.ends[index])

    @property
    def middles(self) -> np.ndarray:
        return self.starts + (self.ends - self.starts) // 2

    @property
    def days(self) -> np.ndarray:
        return (self.ends - self.starts) / DAY

    @property
    def calendar_months(self) -> np.ndarray:
        """The month in the middle of each step, from 0 for January to 11."""
        return steps.calendar_month(self.middles)

    def lengths_in(self, period: str) -> np.ndarray:
        """How many days, months or years each step lasts: what turns a rate into the step's amount."""
        if period in ("step", self.step):
            return np.ones(len(self))
        # A model's day that was stretched to fit the real calendar still holds one day's rain.
        return np.where(np.abs(self.days - 1) < 0.1, 1, self.days) / steps.days_in(period)

    @property
    def labels(self) -> list[str]:
        return self.format(self.starts)

    def format(self, dates: np.ndarray) -> list[str]:
        """ISO dates, with the time of day only for steps that need it."""
        has_times = self.step == IRREGULAR and (self.starts != steps.floor(self.starts, "D")).any()
        return np.datetime_as_string(dates, unit="s" if has_times or steps.hours_in(self.step) < 24 else "D").tolist()

    def describe(self) -> str:
        first, last = np.datetime_as_string([self.starts[0], self.ends[-1] - HOUR], unit="D")
        if len(self) == 1 and first == last:
            return f"one date, {first}"
        months = f" ({month_names(self.months)})" if self.months else ""
        return f"{counted(len(self), f'{self.step} step')} from {first} to {last}{months}"

    @property
    def period_label(self) -> str:
        """Such as "2001 to 2020" or "2001 to 2020, Dec, Jan, Feb"."""
        in_order = from_first_month(self.months)
        return ", ".join([f"{self.years[0]} to {self.years[-1]}", *(MONTHS[month].title() for month in in_order)])

    @property
    def years(self) -> np.ndarray:
        """The year of each step. Where the months run over New Year, December counts towards the next."""
        months = steps.month_index(self.middles)
        if self.step == "year":
            return steps.calendar_year(self.ends - HOUR)
        # A step that lies just before the first month belongs with it.
        first = first_month(self.months)
        first -= bool(first) and (first - 2) % 12 not in self.months
        return (months + -first % 12) // 12 + 1970

    @property
    def year_count(self) -> int:
        """How many different years have a step."""
        return len(np.unique(self.years))

    @property
    def years_with_each_month(self) -> np.ndarray:
        """From January on, how many years have a step in that month."""
        return np.bincount(np.unique(steps.month_index(self.middles)) % 12, minlength=12)

    @property
    def decimal_years(self) -> np.ndarray:
        """The middle of each step. Months count as equal twelfths, so yearly steps are exactly 1 apart."""
        if self.step in MONTHS_IN:
            return (steps.month_index(self.starts) + steps.month_index(self.ends)) / 24 + 1970
        return self.middles.astype(np.int64) / (365.2425 * 86400) + 1970

    @property
    def slots(self) -> np.ndarray:
        """Each step's place in the seasonal cycle: steps that share a number are at the same time of year."""
        months = steps.calendar_month(self.starts)
        if self.step == "year":
            return np.zeros(len(self), np.int64)
        if self.step in MONTHS_IN or self.step == IRREGULAR:
            return months
        if self.step in PARTS_OF_MONTH:
            return months * len(PARTS_OF_MONTH[self.step]) + steps.part_of_month(self.starts, self.step)
        hours = steps.hours_in(self.step)
        if hours <= 24:
            leap_year_day = _LEAP_YEAR_MONTH_STARTS[months] + steps.days_into(self.starts, "M")
            return leap_year_day * 24 + (self.starts - steps.floor(self.starts, "D")) // HOUR
        if self.step == "week":
            return np.minimum(steps.days_into(self.middles, "Y") // 7, 51)
        return steps.days_into(self.starts, "Y") // int(hours // 24)

    def between(self, start: np.datetime64 | None, end: np.datetime64 | None) -> np.ndarray:
        """The indices of the steps that begin from `start` and before `end`."""
        first = 0 if start is None else np.searchsorted(self.starts, start)
        return np.arange(first, len(self) if end is None else np.searchsorted(self.starts, end))

    def in_period(self, start: object, end: object, name: str) -> np.ndarray:
        """The indices of the steps from START to END. `name` is the record's, for the error if there are none."""
        if not len(kept := self.between(*parse_period(start, end))):
            raise InputError(f"{name} has no steps between START and END. It has {self.describe()}.")
        return kept

    def in_months(self, months: tuple[int, ...]) -> np.ndarray:
        """The indices of the steps in `months`. Seasons and years cannot be split."""
        if self.step not in MONTHS_IN:
            return np.flatnonzero(np.isin(self.calendar_months, months))
        spans = zip(steps.month_index(self.starts), steps.month_index(self.ends), strict=True)
        held = [{month % 12 for month in range(*span)} & set(self.months or range(12)) for span in spans]
        for step_months in held:
            if not (step_months <= set(months) or step_months.isdisjoint(months)):
                raise InputError(
                    f"MONTHS ({month_names(months)}) would split a {self.step} that covers {month_names(step_months)}. "
                    "Choose whole steps, or start from a monthly cube."
                )
        return np.flatnonzero([step_months <= set(months) for step_months in held])


_LEAP_YEAR_MONTH_STARTS = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30])


def _differ_in_time(stamps: np.ndarray, days: np.ndarray) -> bool:
    """Days that are all stamped at noon are whole days."""
    return len(np.unique(stamps)) == 1 or len(np.unique(stamps - days)) > 1


def _until_the_next(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Steps of uneven length last until the next begins, unless one is missing between them."""
    distinct = np.unique(starts)
    following = np.append(distinct, np.datetime64("NaT", "s"))[np.searchsorted(distinct, starts, "right")]
    return np.where(following - starts <= (ends - starts) * 3 // 2, following, ends)


def first_month(months: tuple[int, ...]) -> int:
    """The month that opens a year of `months`: January, unless they run from December into January."""
    if not {0, 11} <= set(months) or len(months) == 12:
        return 0
    return max(month for month in range(12) if month not in months) + 1


def from_first_month(months: tuple[int, ...]) -> list[int]:
    return sorted(months, key=lambda month: (month - first_month(months)) % 12)


def month_names(months: tuple[int, ...] | set[int]) -> str:
    return ",".join(MONTHS[month] for month in sorted(months))
