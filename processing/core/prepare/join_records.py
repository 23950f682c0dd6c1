"""Continues one sensor's record with another's, at the first one's level."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..align.joined import Joined
from ..cube.cube import Cube
from ..cube.grid import Window
from ..cube.quantity import Quantity
from ..cube.steps import month_index
from ..cube.timeline import Timeline
from ..drift.curves import Curve, format_curves, parse_curves
from ..drift.period import trend_period
from ..drift.satellites import DAY, NIGHT, possible_satellites
from ..drift.state import NO_DRIFT, RECORD_TAGS, UNCORRECTED, drifted_steps, has_drift
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..read.cubes.open_many import open_preferring
from ..read.cubes.reader import ReadOptions, open_cube
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..summaries.climatology import Cycle
from ..write.rasters import Output, map_series
from ..write.sink import Header

FEWEST_OVERLAP_YEARS = 2
"""One year gives an offset, but nothing to judge its error by."""
_MOST_HOURS_APART = 0.5


def join_records(
    source: Any, continuation: Any, options: ReadOptions, output: Output, job: Job, *, continuation_variable: str | None
) -> None:
    first = open_cube(source, job, options)
    continuation_options = ReadOptions(
        continuation_variable, options.start, options.end, quality=options.quality, drift=options.drift
    )
    second = open_preferring(continuation, job, continuation_options, first.quantity.variable)
    join_cubes(first, second, output, job)


def join_cubes(first: Cube, second: Cube, output: Output, job: Job) -> None:
    _require_alike(first, second)
    _require_one_time_of_day(first, second)
    kept, shared, shared_in_second = _overlap(first, second)
    later = second.timeline.between(first.timeline.ends[kept[-1]], None)
    if not len(later):
        raise InputError(
            f"{second.name} adds nothing after {first.timeline.labels[kept[-1]]}, where {first.name} ends. "
            "Give the earlier record as INPUT and the later one as CONTINUATION."
        )
    overlap, ahead = first.timeline[shared], second.timeline[later]
    if unseen := set(ahead.calendar_months) - set(overlap.calendar_months):
        raise _short_overlap(first, second, f"They share no values in {len(unseen)} of the calendar months.")
    offsets = _Offsets.of(overlap)
    with job.phase(0, 0.25):
        mean, error = _measure(Joined([first, second], [shared, shared_in_second]), offsets, job)

    timeline = Timeline.joined([first.timeline[kept], ahead])
    quantity = _joined_quantity(first.quantity, second.quantity, timeline, len(kept), error)
    both = Joined([first, second], [kept, np.concatenate([shared_in_second, later])])
    splice = _Splice(offsets, len(kept), shared, ahead.calendar_months)
    with job.phase(0.25, 1):
        map_series(job, both, splice, [(Header.of_cube(first.grid, timeline, quantity), output)])
    job.info(
        f"From {ahead.labels[0]} on, the values are those of {second.name}, less its offset in each cell and month. "
        f"The offsets come from {overlap.describe()}. They average {mean:+.2f} {quantity.units_label}, "
        f"and a season's has a standard error of {error:.2g}, which trends allow for."
    )


def _require_alike(first: Cube, second: Cube) -> None:
    for cube in (first, second):
        cube.require_numbers()
        if cube.quantity.cell_method == "sum":
            raise InputError(f"{cube.name} holds amounts, such as rain, which an offset cannot join.")
    names = {cube.quantity.standard_name for cube in (first, second)} - {"", "temperature"}
    if first.quantity.units != second.quantity.units or len(names) > 1:
        held = [
            f"{cube.name} holds {cube.quantity.standard_name or cube.quantity.variable} "
            f"in {cube.quantity.units_label or 'no stated unit'}"
            for cube in (first, second)
        ]
        raise InputError(f"The records must measure the same thing in the same unit, but {' and '.join(held)}.")
    if first.timeline.step != second.timeline.step:
        raise InputError(
            f"{first.name} has {first.timeline.step} steps and {second.name} has {second.timeline.step} steps. "
            "Aggregate both to months first."
        )


def _require_one_time_of_day(first: Cube, second: Cube) -> None:
    """The difference between two times of day changes with the weather and the land, so it is no fixed offset."""
    if {first.quantity.overpass, second.quantity.overpass} >= {DAY, NIGHT}:
        raise InputError(
            f"The records are from different times of day: {first.name} is by {first.quantity.overpass} and "
            f"{second.name} by {second.quantity.overpass}. Join day to day, and night to night."
        )
    pairs = list(product(possible_satellites(first.quantity), possible_satellites(second.quantity)))
    apart = [(one, other) for one, other in pairs if abs(one.day - other.day) > _MOST_HOURS_APART]
    if apart and len(apart) < len(pairs):
        raise InputError(
            "The records may be from different times of day, because nothing says whether one of them is Terra's or "
            "Aqua's. Run Build cube on it first, with PRODUCT set."
        )
    if apart:
        one, other = apart[0]
        raise InputError(
            f"The records are from different times of day: {one.name} passes at {one.clock_time()} and {other.name} "
            f"at {other.clock_time()}. VIIRS continues Aqua (MYD11, MYD21), but not Terra."
        )


def _overlap(first: Cube, second: Cube) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first record's steps to keep, and the shared steps in each. Drifted years count only if they must."""
    timeline = first.timeline
    stable = np.flatnonzero(~drifted_steps(timeline, first.quantity))
    usable, usable_in_second = (trend_period(cube.timeline, cube.quantity).kept for cube in (first, second))
    for steps in (usable,) if first.quantity.drift_rule == "keep" else (stable, usable):
        _, ones, others = np.intersect1d(
            timeline.starts[steps], second.timeline.starts[usable_in_second], return_indices=True
        )
        years_with = timeline[steps[ones]].years_with_each_month
        if len(ones) and years_with[years_with > 0].min() >= FEWEST_OVERLAP_YEARS:
            return first.bands[: steps[-1] + 1], steps[ones], usable_in_second[others]
    without = " without orbit drift" * (len(usable) < len(first) or len(usable_in_second) < len(second))
    raise _short_overlap(first, second, f"They share {len(ones):,} steps{without}.")


def _short_overlap(first: Cube, second: Cube, finding: str) -> InputError:
    return InputError(
        f"The overlap of {first.name} and {second.name} is too short: a join needs each month of the year in "
        f"{FEWEST_OVERLAP_YEARS} years. {finding} The first has {first.timeline.describe()}, and the second "
        f"{second.timeline.describe()}. Download more years of one of them; aggregate scenes to months first."
    )


@dataclass(frozen=True)
class _Offsets:
    months: Cycle
    dated_months: Cycle
    """Each month of each calendar year of the overlap."""

    @classmethod
    def of(cls, overlap: Timeline) -> "_Offsets":
        months = month_index(overlap.middles)
        months -= months[0] // 12 * 12
        return cls(Cycle(np.arange(12), months % 12, 0), Cycle(np.arange((months[-1] // 12 + 1) * 12), months, 0))

    def __call__(self, differences: np.ndarray) -> np.ndarray:
        """Months by cells. A month that a cell never had in both records takes its neighbours' offset."""
        return self.months.means(differences, bridge=True)

    def sums(self, _: Block, values: np.ndarray) -> np.ndarray:
        """Of the offsets and of their variances, each with its count."""
        firsts, seconds = np.split(values.reshape(len(values), -1), 2)
        totals = np.zeros(4)
        for cells in slabs(*firsts.shape):
            differences = seconds[:, cells] - firsts[:, cells]
            offsets = self(differences)
            variances = self._variances(differences)
            totals += [total(array) for array in (offsets, variances) for total in (np.nansum, _count)]
        return totals

    def _variances(self, differences: np.ndarray) -> np.ndarray:
        """Of each quarter's mean offset, from how the years differ. The steps of one year may share their error."""
        means = self.dated_months.means(differences).reshape(-1, 4, 3, differences.shape[1])
        years = np.isfinite(means).sum(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = (means - np.nansum(means, axis=0) / years) / np.sqrt(years * (years - 1))
            return (np.nansum(shares, axis=2) ** 2).sum(axis=0) / (years > 1).sum(axis=1) ** 2


def _count(values: np.ndarray) -> int:
    return int(np.isfinite(values).sum())


def _measure(overlap: Joined, offsets: _Offsets, job: Job) -> tuple[float, float]:
    """The mean offset, and the root-mean-square error of a cell's offset for a season."""
    by_window: dict[Window, np.ndarray] = {}
    shape = blocks.series_shape(overlap, job.settings, bytes_per_cell=0)
    map_blocks(job, overlap, shape, offsets.sums, lambda block, sums: by_window.__setitem__(block.window, sums))
    total, count, variance, repeated = np.sum([by_window[window] for window in sorted(by_window)], axis=0)
    if not repeated:
        raise InputError(
            f"The overlap is too short: no cell of {overlap.name} has values in both records in "
            f"{FEWEST_OVERLAP_YEARS} years. Check that they cover the same area."
        )
    return total / count, float(np.sqrt(variance / repeated))


@dataclass(frozen=True)
class _Splice:
    """From the first record's kept steps, then the second's shared and later ones."""

    offsets: _Offsets
    kept: int
    shared: np.ndarray
    later_months: np.ndarray

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        first, overlap, later = np.split(values.reshape(len(values), -1), [self.kept, self.kept + len(self.shared)])
        for cells in slabs(*overlap.shape):
            later[:, cells] -= self.offsets(overlap[:, cells] - first[self.shared, cells])[self.later_months]
        return [np.concatenate([first, later])]


def _joined_quantity(first: Quantity, second: Quantity, timeline: Timeline, kept: int, error: float) -> Quantity:
    """The offsets pass the first record's error at the join on to every later step."""
    last, following = timeline.decimal_years[kept - 1 : kept + 1]
    errors = [curve.held_from(last) for curve in parse_curves(first.shared_errors)]
    errors += [*parse_curves(second.shared_errors), Curve(np.array([last, following]), np.array([0, error]))]
    if has_drift(second):
        record = second
    elif first.drift == UNCORRECTED and drifted_steps(timeline[:kept], first).any():
        record = first
    else:
        record = Quantity("", drift=NO_DRIFT if possible_satellites(first) else "")
    named = ("product", "platform", "credit")
    both = {name: ", ".join(dict.fromkeys(filter(None, (getattr(q, name) for q in (first, second))))) for name in named}
    quantity = first.with_tags({name: getattr(record, name) for name in RECORD_TAGS} | both, (*RECORD_TAGS, *named))
    return replace(
        quantity,
        overpass=first.overpass or second.overpass,
        gaps_filled=first.gaps_filled or second.gaps_filled,
        origin=second.origin,
        shared_errors=format_curves(curve for curve in errors if curve.values.any()),
    )
