"""A record's steps with none missing, continued into the future."""

from dataclasses import dataclass, replace

import numpy as np

from ..cube import steps
from ..cube.timeline import Timeline

STEPS_A_YEAR = {"day": 365, "week": 52, "month": 12, "year": 1}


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
            length = int(steps.hours_in(step)) * steps.HOUR
            starts = steps.sequence(record.starts[0], record.starts[-1] + ahead * length, step)
            ends = starts + length
        return cls(replace(record, starts=starts, ends=ends), len(starts) - ahead, step)

    def place(self, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
        """Which of `timeline`'s steps fall in the record, and their positions on this axis."""
        return np.intersect1d(timeline.starts, self.timeline.starts[: self.known], return_indices=True)[1:]

    @property
    def months(self) -> np.ndarray:
        """Each step's calendar month, from 0. Yearly steps all have 0."""
        return steps.month_index(self.timeline.middles) % 12 * (self.step != "year")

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
        return STEPS_A_YEAR[self.step] * (len(self.timeline.months or range(12)) / 12 if self.step != "year" else 1)
