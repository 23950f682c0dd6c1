"""Turns precipitation rates and ECMWF's accumulations into an amount for each step."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...cube import steps
from ...cube.cube import Cube, DerivedCube
from ...cube.dates import find_date
from ...cube.grid import Window, middle
from ...cube.steps import DAY, HOUR
from ...cube.tally import Tally
from ...cube.timeline import Timeline
from ...errors import InputError
from ...products.catalogue import name_key
from ...products.plausibility import Sample, can_be_precipitation
from ..raster_files.layer import Layer
from .decoding import DecodedLayer
from .selection import Selection

_SAMPLED_SIDE, _SAMPLED_RUNS, _RUN_HOURS, _ENOUGH_HOURS = 100, 20, 48, 8
# Packing makes a total that has not changed go up or down by this much.
_ROUNDING_MM = 0.02
_RECORD_MONTH_MM_A_DAY = 300


class Amounts(NamedTuple):
    dates: Timeline
    """The steps that the amounts cover."""
    factors: np.ndarray | None = None
    """For each band, where the unit does not give them."""
    are_running_totals: bool = False
    reason: str = ""


def to_amounts(
    parts: Sequence[DecodedLayer],
    spans: Sequence[slice],
    dates: Timeline,
    selection: Selection,
    *,
    units_are_given: bool,
    step_is_known: bool,
) -> Amounts:
    """Sets the factors that make each part's values the amounts of their steps."""
    first, entry = parts[0].layer, selection.entry
    in_metres = first.attributes.get("units", "m") == "m" and parts[0].encoding.per == "step"
    is_ecmwf = bool(entry and entry.ecmwf_accumulation and in_metres and not units_are_given)
    if not step_is_known and (is_ecmwf or parts[0].encoding.per != "step") and not _names_its_day(first, dates):
        raise InputError(
            f"{parts[0].name} holds a rate for one date, which may be an hour, a day or a month. "
            "Set STEP in Build cube."
        )
    amounts = _ecmwf_amounts(parts, dates, selection) if is_ecmwf else Amounts(dates)
    for part, span in zip(parts, spans, strict=True):
        factors = dates[span].lengths_in(part.encoding.per) if amounts.factors is None else amounts.factors[span]
        part.amounts = factors.astype(np.float32)
    return amounts


def _names_its_day(layer: Layer, dates: Timeline) -> bool:
    """A name with a day but no time of day. On the first of a month, it may still stand for that month."""
    named = find_date(layer.path.stem)
    return bool(named and not named.step and named.stamp == dates.starts[0] and steps.days_into(dates.starts, "M")[0])


def _ecmwf_amounts(parts: Sequence[DecodedLayer], dates: Timeline, selection: Selection) -> Amounts:
    """What ERA5's precipitation in metres is the amount of depends on the dataset, which a file seldom names."""
    first, product, ones = parts[0].layer, selection.product.name if selection.product else "", np.ones(len(dates))
    is_from_earth_engine = selection.variable == "total_precipitation"
    if dates.step == "hour":
        are_totals, reason = _are_running_totals(parts, product)
        return Amounts(replace(dates, starts=dates.starts - HOUR, ends=dates.starts), ones, are_totals, reason)
    if dates.step == "month":
        return _monthly_amounts(parts[0], dates, is_from_earth_engine=is_from_earth_engine)
    if dates.step == "day" and (is_from_earth_engine or "daily_sum" in name_key(first.origin)):
        return Amounts(dates, ones, reason="This dataset holds each day's total.")
    at_midnight = first.stamps is not None and bool((first.stamps == steps.floor(first.stamps, "D")).all())
    if dates.step == "day" and product == "ERA5-Land" and at_midnight:
        days = replace(dates, starts=dates.starts - DAY, ends=dates.starts)
        return Amounts(days, ones, reason="At 00:00, ERA5-Land holds the total of the day before.")
    raise InputError(
        f"{parts[0].name}: ERA5 precipitation in {dates.step} steps may be an hour's amount or a total. Download "
        "hourly values or monthly means, or state which in Build cube's UNITS: m/h, m/day, or m for a total. For "
        "ERA5-Land's values at 00:00, set PRODUCT to ERA5-Land."
    )


def _monthly_amounts(part: DecodedLayer, dates: Timeline, *, is_from_earth_engine: bool) -> Amounts:
    layer = part.layer
    values = part.read(middle(part.grid.whole, _SAMPLED_SIDE), part.bands[:12], Tally())
    sample, step_type = Sample(values[values == values]), str(layer.attributes.get("GRIB_stepType"))
    is_usual = can_be_precipitation(sample, "mm/day", 30)
    # A monsoon month in the wettest places has as much in a day as other places have in a month.
    may_be_a_monsoon = step_type.startswith("avg") and sample.percentiles[2] <= _RECORD_MONTH_MM_A_DAY
    if not is_usual and not may_be_a_monsoon:
        return Amounts(dates, np.ones(len(dates)), reason="They are too large for a day, so they are monthly totals.")
    # Hours that someone has resampled keep ECMWF's tag for them, or get a date at the month's end.
    is_resampled = step_type == "accum"
    is_resampled = is_resampled or (layer.stamps is not None and steps.days_into(layer.stamps, "M").min() >= 27)
    if is_resampled or is_from_earth_engine or not is_usual:
        raise InputError(
            f"{part.name}: this monthly ERA5 precipitation may be the month's total, the mean of its days or the mean "
            "of its hours. Set UNITS in Build cube to m, m/day or m/h."
        )
    return Amounts(dates, dates.days, reason="ECMWF's monthly means are in metres a day.")


def _are_running_totals(parts: Sequence[DecodedLayer], product: str) -> tuple[bool, str]:
    """ERA5-Land's totals since midnight rise and never fall. ERA5's hourly amounts do both."""
    hours = [
        (stamp, part, band)
        for part in parts
        for band, stamp in enumerate(() if part.layer.stamps is None else part.layer.stamps)
    ]
    hours = sorted((hour for hour in hours if hour[1].grid == parts[0].grid), key=lambda hour: hour[0])
    window, rises, wet = middle(parts[0].grid.whole, _SAMPLED_SIDE), 0, 0
    for start in range(0, len(hours), max(len(hours) // _SAMPLED_RUNS, _RUN_HOURS)):
        run = hours[start : start + _RUN_HOURS]
        stamps = np.array([stamp for stamp, _, _ in run])
        pieces = groupby(run, lambda hour: hour[1])
        values = np.concatenate(
            [part.read(window, np.array([hour[2] for hour in group]), Tally()) for part, group in pieces]
        )
        within_a_day = (np.diff(stamps) == HOUR) & (stamps[:-1] != steps.floor(stamps[:-1], "D"))
        changes = np.diff(values, axis=0)[within_a_day]
        if (changes < -_ROUNDING_MM).any():
            return False, "The values rise and fall within a day, so each is the amount of the hour before its time."
        rises += int(np.count_nonzero((changes > _ROUNDING_MM).any(axis=(1, 2))))
        wet += int(np.count_nonzero((values[1:][within_a_day] > _ROUNDING_MM).any(axis=(1, 2))))
        if rises >= _ENOUGH_HOURS:
            return True, "The values never fall within a day, so they are totals since midnight, and are differenced."
    if product:
        return product == "ERA5-Land", f"That is how {product} stores its hours."
    if wet >= _ENOUGH_HOURS and not rises:
        return False, "The values do not add up during a day, so each is the amount of the hour before its time."
    raise InputError(
        f"{parts[0].name} has too little rain to show whether it holds hourly amounts or totals since midnight. "
        "Set PRODUCT in Build cube to ERA5 or ERA5-Land."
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
