"""Which steps of a record fall in which week, month, season or year, and for how many days."""

from dataclasses import dataclass

import numpy as np

from ..cube import steps
from ..cube.steps import DAY, IRREGULAR
from ..cube.timeline import Timeline, first_month, month_names
from ..errors import InputError


@dataclass(frozen=True, eq=False)
class Periods:
    """Entries `offsets[p]` to `offsets[p + 1]` belong to period p."""

    timeline: Timeline
    days: np.ndarray
    """Each period's length, counting only the chosen months."""
    expected: Timeline
    """The record's steps, followed by those that it lacks."""
    offsets: np.ndarray
    entry_steps: np.ndarray
    entry_days: np.ndarray
    dropped: int
    """How many periods were left out because the record begins or ends inside them."""


def plan_periods(record: Timeline, period: str, months: tuple[int, ...], name: str) -> Periods:
    if steps.hours_in(record.step) > steps.hours_in(period):
        raise InputError(f"{name} has {record.step} steps, which are longer than a {period}. Choose a longer PERIOD.")
    if months and not len(record.in_months(months)):
        raise InputError(f"{name} has no steps in {month_names(months)}.")
    months = tuple(month for month in months or record.months if month in (record.months or months))
    first, last = record.starts[0], record.ends[-1]
    if record.step == IRREGULAR:
        first, last = steps.month_start(steps.month_index(np.array([first, record.starts[-1]])) + np.arange(2))
    expected = Timeline.joined([record, absent_steps(record, first, last)])
    order = np.argsort(expected.starts)
    starts, ends = expected.starts[order], expected.ends[order]

    kept, dropped = [], 0
    for spans in _spans_by_period(first, last, period, months):
        inside = [np.arange(np.searchsorted(ends, a, "right"), np.searchsorted(starts, b)) for a, b in spans]
        entries = order[np.concatenate(inside)]
        if not (entries < len(record)).any():
            continue
        # Less than a day short still counts as whole: GLDAS's record, for one, begins at 03:00.
        if first - spans[0, 0] >= DAY or spans[-1, 1] - last >= DAY:
            dropped += 1
            continue
        shared = [
            np.minimum(ends[held], b) - np.maximum(starts[held], a) for held, (a, b) in zip(inside, spans, strict=True)
        ]
        kept.append((spans[0, 0], spans[-1, 1], np.diff(spans).sum() / DAY, entries, np.concatenate(shared) / DAY))
    if not kept:
        raise InputError(f"{name} is too short to hold a whole {period}: it has {record.describe()}.")
    period_starts, period_ends, days, entry_steps, entry_days = zip(*kept, strict=True)
    return Periods(
        Timeline(np.array(period_starts), np.array(period_ends), period, months),
        np.array(days),
        expected,
        np.cumsum([0, *map(len, entry_steps)]),
        np.concatenate(entry_steps),
        np.concatenate(entry_days),
        dropped,
    )


def absent_steps(record: Timeline, first: np.datetime64, last: np.datetime64) -> Timeline:
    regular = Timeline.of(steps.sequence(first, last - np.timedelta64(1, "s"), record.step), record.step)
    following = np.searchsorted(record.starts, regular.ends)
    return regular[(following == 0) | (record.ends[following - 1] <= regular.starts)]


def _spans_by_period(
    first: np.datetime64, last: np.datetime64, period: str, months: tuple[int, ...]
) -> list[np.ndarray]:
    """For each period near the record, the start and end of each of its chosen months, or of the week itself."""
    unit = "week" if period == "week" else "month"
    margin = 370 * DAY
    pieces = Timeline.of(
        steps.sequence(steps.period_start(steps.seconds([first - margin]), unit)[0], last + margin, unit), unit
    )
    if months:
        pieces = pieces[pieces.in_months(months)]
    if period == "year":
        keys = (steps.month_index(pieces.starts) - first_month(months)) // 12
    else:
        keys = steps.period_start(pieces.starts, period).astype(np.int64)
    return np.split(np.stack([pieces.starts, pieces.ends], axis=1), np.flatnonzero(np.diff(keys)) + 1)
