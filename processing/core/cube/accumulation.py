"""Turns precipitation rates and ECMWF's accumulations into an amount for each step."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from . import steps
from .cube import Cube, DerivedCube
from .grid import Window
from .steps import DAY, HOUR
from .tally import Tally
from .timeline import Timeline


def periods_in(dates: Timeline, per: str) -> np.ndarray:
    """How many days, months or years each step lasts."""
    if per == "step":
        return np.ones(len(dates))
    if per == "day":
        return dates.days
    return (
        dates.days / Timeline.of(dates.starts, per).days if per == dates.step else dates.days * 24 / steps.hours_in(per)
    )


def ecmwf_steps(dates: Timeline, name: str, *, is_land: bool) -> tuple[Timeline, np.ndarray]:
    """The steps that ERA5's `tp` in metres really covers, and the factor that makes it their total."""
    if dates.step == "month":
        return dates, dates.days
    if dates.step == "hour" or (is_land and dates.step == "day"):
        length = HOUR if dates.step == "hour" else DAY
        return replace(dates, starts=dates.starts - length, ends=dates.starts), np.ones(len(dates))
    raise InputError(
        f"{name}: ERA5 precipitation in {dates.step} steps may be an hour's amount or a total. Download hourly "
        "values or monthly means, or state which in Build cube's UNITS: m/h, m/day, or m for a total."
    )


class HourlyAmounts(DerivedCube):
    """ERA5-Land stores the total since midnight."""

    def __init__(self, source: Cube) -> None:
        super().__init__(source)
        self.weight += 2

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        starts, before = self.timeline.starts, np.maximum(bands - 1, 0)
        needed = np.union1d(bands, before)
        totals = self.source.read(window, needed, tally)
        previous = totals[np.searchsorted(needed, before)]
        previous[starts[bands] - starts[before] != HOUR] = np.nan
        previous[starts[bands] == steps.floor(starts[bands], "D")] = 0
        return np.maximum(totals[np.searchsorted(needed, bands)] - previous, 0)
