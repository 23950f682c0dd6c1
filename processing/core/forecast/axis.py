"""A record's steps with none missing, continued into the future."""

from dataclasses import dataclass, replace

import numpy as np

from ..cube import steps
from ..cube.timeline import Timeline

STEPS_A_YEAR = {"day": 365, "week": 52, "month": 12, "year": 1}


def steps_a_year(step: str, months: tuple[int, ...] = ()) -> float:
    """In a record that covers `months`, or else the whole year."""
    whole = STEPS_A_YEAR.get(step) or steps.hours_in("year") / steps.hours_in(step)
    return whole * (len(months) / 12 if months and step != "year" else 1)


def amounts_to(found: float, years: float) -> bool:
    """Whether so many years `found` will do for the `years` that are needed. A few steps may be lacking."""
    return found >= 0.95 * years


def step_noun(step: str) -> str:
    """Such as "month" or "8-day step"."""
    return f"{step} step" if step[0].isdigit() else step


def model_step(timeline: Timeline) -> str:
    """The step as models name it. One month or one season of each year makes a yearly record."""
    is_one_a_year = timeline.step in steps.MONTHS_IN and len(timeline) > 1 and len(set(timeline.slots)) == 1
    return "year" if is_one_a_year else {"7-day": "week"}.get(timeline.step, timeline.step)


@dataclass(frozen=True, eq=False)
class Axis:
    timeline: Timeline
    known: int
    """How many of the steps are in the record. The rest are its future."""
    step: str
    last_fitted: int | None = None
    """The last step that normals are fitted to, where orbit drift spoils the later ones."""

    @classmethod
    def of(cls, record: Timeline, step: str, ahead: int) -> "Axis":
        if step in steps.MONTHS_IN:
            first, last = steps.month_index(record.starts[[0, -1]])
            length = steps.month_index(record.ends[:1])[0] - first
            months = np.arange(first, last + ahead * steps.MONTHS_IN[step] + 1, steps.MONTHS_IN[step])
            starts, ends = steps.month_start(months), steps.month_start(months + length)
        else:
            starts = _continued(record, step, ahead)
            ends = np.append(starts[1:], steps.following(starts[-1:], step))
        return cls(replace(record, starts=starts, ends=ends), len(starts) - ahead, step)

    def place(self, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
        """Which of `timeline`'s steps fall in the record, and their positions on this axis."""
        return np.intersect1d(timeline.starts, self.timeline.starts[: self.known], return_indices=True)[1:]

    @property
    def months(self) -> np.ndarray:
        """Each step's calendar month, from 0. Yearly steps all have 0."""
        return self.timeline.calendar_months * (self.step != "year")

    @property
    def in_season(self) -> np.ndarray:
        """Whether each step is at a time of year that the record covers."""
        partial = self.timeline.months and self.step != "year"
        return np.isin(self.months, self.timeline.months if partial else range(12))

    def origins(self, window: int) -> np.ndarray:
        """The record's steps that end a window, and precede a step, with no part in months that it skips."""
        return np.flatnonzero(np.convolve(self.in_season, np.ones(window + 1))[1 : self.known + 1] == window + 1)

    @property
    def steps_a_year(self) -> float:
        return steps_a_year(self.step, self.timeline.months)

    @property
    def step_noun(self) -> str:
        return step_noun(self.step)

    def step_names(self, part: Timeline) -> list[str]:
        """Such as "2026", "2026-01" or "2026-01-09", for a reader."""
        if self.step == "year":
            return list(map(str, part.years))
        return [label[: 7 if self.step in steps.MONTHS_IN else None] for label in part.labels]


def _continued(record: Timeline, step: str, ahead: int) -> np.ndarray:
    """The record's own starts, which need not be evenly spaced, with those in its gaps and `ahead` more."""
    length = int(steps.hours_in(step)) * steps.HOUR
    gaps = np.flatnonzero(record.starts[1:] - record.ends[:-1] > length // 2)
    missing = [steps.sequence(record.ends[gap], record.starts[gap + 1] - length // 2, step) for gap in gaps]
    future = steps.sequence(record.ends[-1], record.ends[-1] + 2 * ahead * length, step)[:ahead]
    return np.sort(np.concatenate([record.starts, *missing, future]))
