"""Keeps a trend to the steps that orbit drift leaves usable, and shows what difference that makes."""

from typing import NamedTuple

import numpy as np

from ..cube.cube import Cube, Subset
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..drift.curves import parse_curves
from ..drift.period import TrendPeriod, trend_period
from ..drift.state import CORRECTED, drifted_steps
from ..runtime.job import Job
from ..summaries.means import mean_of_known
from .trend import FEWEST_YEARS, TrendFitter


class ComparedSlope(NamedTuple):
    label: str
    period: str
    slope: float
    """The mean over the places."""
    is_used: bool


def usable_period(timeline: Timeline, quantity: Quantity, name: str, job: Job) -> TrendPeriod:
    period = trend_period(timeline, quantity)
    period.require_years(timeline, FEWEST_YEARS, name)
    period.announce(job)
    return period


def usable_part(cube: Cube, job: Job) -> tuple[Cube, TrendPeriod]:
    period = usable_period(cube.timeline, cube.quantity, cube.name, job)
    return (cube if len(period.kept) == len(cube) else Subset(cube, period.kept)), period


def compare_slopes(
    values: np.ndarray, timeline: Timeline, quantity: Quantity, period: TrendPeriod
) -> list[ComparedSlope]:
    """The raw, the corrected and the stable years' slope, from steps by places over the whole record."""
    every, stable = np.arange(len(timeline)), np.flatnonzero(~drifted_steps(timeline, quantity))
    is_corrected, uses_drifted = quantity.drift == CORRECTED, len(period.kept) > len(stable)
    added = sum(curve.at(timeline.decimal_years)[:, None] for curve in parse_curves(quantity.drift_correction))
    variants = []
    if quantity.drift_correction or not is_corrected:
        variants.append(("Raw, with the drift in it", values - added, every, uses_drifted and not is_corrected))
    if is_corrected:
        variants.append(("Corrected", values, period.kept if uses_drifted else every, uses_drifted))
    variants.append(("Stable years only", values, stable, not uses_drifted))
    rows = []
    for label, series, steps, is_used in variants:
        if timeline[steps].year_count >= FEWEST_YEARS:
            fitter = TrendFitter(timeline[steps], quantity, "", test="original", alpha=0.05)
            slopes = fitter(series[steps]).fields["slope"]
            mean = float(mean_of_known(slopes))
            rows.append(ComparedSlope(label, timeline[steps].period_label, mean, is_used))
    return rows
