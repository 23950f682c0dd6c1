"""Turns precipitation rates and ECMWF's accumulations into an amount for each step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from . import steps
from .cube import Cube, DerivedCube
from .decoding import DecodedLayer
from .grid import Window
from .selection import Selection
from .steps import DAY, HOUR
from .tally import Tally
from .timeline import Timeline


def to_amounts(
    parts: Sequence[DecodedLayer],
    spans: Sequence[slice],
    dates: Timeline,
    selection: Selection,
    units: str | None,
    step: str,
) -> tuple[Timeline, bool]:
    """Sets each part's factors. Returns the steps that the amounts cover, and whether they are running totals."""
    first, entry, product = parts[0].layer, selection.entry, selection.product
    is_ecmwf = bool(entry and entry.ecmwf_accumulation and not units and first.attributes.get("units", "m") == "m")
    is_guessed = step == "auto" and not first.step and first.ends is None and not (product and product.step)
    lone_first_of_month = (dates.starts == steps.floor(dates.starts[:1], "M")).all() and dates.step == "day"
    if is_guessed and lone_first_of_month and (is_ecmwf or parts[0].encoding.per != "step"):
        raise InputError(
            f"{parts[0].name} holds a rate for one date, which may be a day or a month. Set STEP in Build cube."
        )
    factors, is_land = None, bool(product and product.name == "ERA5-Land") or abs(first.grid.cell_width - 0.1) < 1e-4
    if is_ecmwf:
        at_midnight = first.stamps is not None and bool((first.stamps == steps.floor(first.stamps, "D")).all())
        dates, factors = _ecmwf_steps(dates, parts[0].name, is_land=is_land, at_midnight=at_midnight)
    for part, span in zip(parts, spans, strict=True):
        own = _periods_in(dates[span], part.encoding.per) if factors is None else factors[span]
        part.amounts = own.astype(np.float32)
    return dates, is_ecmwf and is_land and dates.step == "hour"


def _periods_in(dates: Timeline, per: str) -> np.ndarray:
    """How many days, months or years each step lasts."""
    if per in ("step", dates.step):
        return np.ones(len(dates))
    return dates.days * 24 / steps.hours_in(per)


def _ecmwf_steps(dates: Timeline, name: str, *, is_land: bool, at_midnight: bool) -> tuple[Timeline, np.ndarray]:
    """The steps that ERA5's `tp` in metres really covers, and the factor that makes it their total."""
    if dates.step == "month":
        return dates, dates.days
    if dates.step == "hour" or (is_land and dates.step == "day" and at_midnight):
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
