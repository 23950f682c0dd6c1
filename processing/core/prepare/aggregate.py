"""Composites a cube into weeks, months, seasons or years."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..choices import month_numbers
from ..cube.cube import Cube
from ..cube.steps import IRREGULAR
from ..errors import InputError, counted
from ..runtime.job import Job
from ..runtime.kernels import kernel, slabs
from ..summaries.climatology import FEWEST_YEARS, Cycle
from ..summaries.periods import Periods, plan_periods
from ..write.rasters import Output, map_series
from ..write.sink import Header


def aggregate(
    cube: Cube,
    output: Output,
    job: Job,
    *,
    period: str,
    months: str | Iterable[str] | None,
    statistic: str,
    min_coverage: float,
    gaps: str,
) -> None:
    cube.require_numbers()
    quantity = cube.quantity
    is_amount = quantity.cell_method == "sum"
    statistic = quantity.cell_method if statistic == "auto" else statistic
    periods = plan_periods(cube.timeline, period, month_numbers(months), cube.name)
    if periods.dropped:
        job.info(f"Left out {counted(periods.dropped, f'incomplete {period}')} at the record's ends.")

    cycle = Cycle.of(cube.timeline, periods.expected)
    if gaps == "anomaly" and statistic in ("mean", "sum") and not cycle.has_enough_years:
        job.info(f"A climatology needs {FEWEST_YEARS} years, so periods with gaps get the plain mean of their values.")
        gaps = "plain"
    units = f"{quantity.units} day-1" if is_amount and statistic == "mean" and quantity.units else quantity.units
    quantity = replace(quantity, units=units, cell_method="sum" if statistic == "sum" else "mean")
    compositor = Compositor(
        periods=periods,
        cycle=cycle if gaps == "anomaly" else None,
        statistic=statistic,
        min_coverage=min_coverage,
        step_days=cube.timeline.days if statistic == "sum" or (is_amount and statistic == "mean") else None,
    )

    written = possible = 0

    def count(_: object, results: Sequence[np.ndarray]) -> None:
        nonlocal written, possible
        values = results[0]
        valid = values == values
        written += int(np.count_nonzero(valid))
        possible += int(valid.any(axis=0).sum()) * len(values)

    map_series(job, cube, compositor, [(Header.of_cube(cube.grid, periods.timeline, quantity), output)], count)
    if not written:
        raise InputError(
            f"{cube.name}: no {period} has values on {min_coverage:.0%} of its days. "
            "Lower MIN_COVERAGE, or choose the MONTHS that the record holds."
        )
    tell = job.warn if written < possible / 2 else job.info
    tell(
        f"Made {periods.timeline.describe()}. In cells with data, {1 - written / possible:.1%} of them are nodata "
        f"for having values on less than {min_coverage:.0%} of their days (MIN_COVERAGE)."
    )


@dataclass(frozen=True)
class Compositor:
    """Turns steps by cells into periods by cells."""

    periods: Periods
    cycle: Cycle | None
    statistic: str
    min_coverage: float
    step_days: np.ndarray | None
    """Set where values are amounts, which are composited as daily rates."""

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        periods, values = self.periods, values.reshape(len(values), -1)
        present = periods.entry_steps < len(values)
        # Scenes on irregular dates are judged by the share of them that is clear.
        judged = periods.entry_days * (present if periods.expected.step == IRREGULAR else 1)
        needed = np.maximum(self.min_coverage * np.add.reduceat(judged, periods.offsets[:-1]) - 1e-9, 1e-9)
        entries = periods.offsets, periods.entry_steps, periods.entry_days, needed
        slots = self.cycle.index(periods.expected) if self.cycle else None
        results = np.empty((len(periods.timeline), values.shape[1]), np.float32)
        for cells in slabs(*values.shape):
            slab = np.ascontiguousarray(values[:, cells])
            if self.statistic in ("min", "max"):
                results[:, cells] = _extremes(slab, *entries, 1.0 if self.statistic == "max" else -1.0)
                continue
            is_amount = self.step_days is not None
            if self.step_days is not None:
                slab = slab / self.step_days[:, None]
            if self.cycle and not (present.all() and np.isfinite(slab.sum())):
                means = _means(slab, *entries, self.cycle.means(slab, bridge=True), slots, is_amount)
            else:
                flat = np.zeros(len(periods.expected), np.int64)
                means = _means(slab, *entries, np.zeros((1, slab.shape[1])), flat, is_amount)
            results[:, cells] = means * periods.days[:, None] if self.statistic == "sum" else means
        return [results]


@kernel
def _means(
    values: np.ndarray,
    offsets: np.ndarray,
    steps: np.ndarray,
    days: np.ndarray,
    needed: np.ndarray,
    climatology: np.ndarray,
    slots: np.ndarray,
    is_amount: bool,
) -> np.ndarray:
    """A gap counts as its climatology plus the period's mean anomaly. With no gaps this is the plain mean."""
    cells = values.shape[1]
    means = np.empty((len(needed), cells))
    absent = np.full(cells, np.nan, values.dtype)
    for period in range(len(needed)):
        seen, seen_days, usual_seen, usual_unseen = np.zeros(cells), np.zeros(cells), np.zeros(cells), np.zeros(cells)
        all_days = 0.0
        for entry in range(offsets[period], offsets[period + 1]):
            step, weight = steps[entry], days[entry]
            row, usual = values[step] if step < len(values) else absent, climatology[slots[step]]
            all_days += weight
            for cell in range(cells):
                valid = row[cell] == row[cell]
                share = weight if valid else 0.0
                seen[cell] += share * (row[cell] if valid else 0.0)
                seen_days[cell] += share
                usual_seen[cell] += share * usual[cell]
                usual_unseen[cell] += (weight - share) * usual[cell]
        for cell in range(cells):
            anomaly = (seen[cell] - usual_seen[cell]) / seen_days[cell]
            unseen = usual_unseen[cell] + (all_days - seen_days[cell]) * anomaly
            if is_amount and seen[cell] >= 0 and usual_unseen[cell] >= 0:
                unseen = max(unseen, 0.0)
            means[period, cell] = (seen[cell] + unseen) / all_days if seen_days[cell] >= needed[period] else np.nan
    return means


@kernel
def _extremes(
    values: np.ndarray, offsets: np.ndarray, steps: np.ndarray, days: np.ndarray, needed: np.ndarray, sign: float
) -> np.ndarray:
    cells = values.shape[1]
    extremes = np.empty((len(needed), cells))
    for period in range(len(needed)):
        highest, seen_days = np.full(cells, -np.inf), np.zeros(cells)
        for entry in range(offsets[period], offsets[period + 1]):
            if steps[entry] < len(values):
                row, weight = values[steps[entry]], days[entry]
                for cell in range(cells):
                    value = sign * row[cell]
                    highest[cell] = value if value > highest[cell] else highest[cell]
                    seen_days[cell] += weight if value == value else 0.0
        for cell in range(cells):
            extremes[period, cell] = sign * highest[cell] if seen_days[cell] >= needed[period] else np.nan
    return extremes
