"""A product's layer of view times, as hours from the stable overpass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cube.cube import Cube
from ..cube.grid import Window
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..parallel.sampled_cells import sample_cells, sample_windows
from ..products import catalogue
from ..runtime.job import Job
from .satellites import Satellite

_SAMPLED_STEPS = 8
# The swath's edges and high latitudes move a view by this many hours at most. Terra and Aqua are three hours apart.
MOST_HOURS_OFF, _MOST_HOURS_OFF_ON_AVERAGE = 3.0, 1.3


def is_view_time(name: str, overpass: str) -> bool:
    entry = catalogue.section("view_times")
    return catalogue.matches(entry["names"][overpass], name) or catalogue.matches(entry["either"], name)


def hours_apart(hours: np.ndarray, reference: np.ndarray | float) -> np.ndarray:
    difference = hours - reference
    return difference - 24 * np.rint(difference / 24)


@dataclass(frozen=True, eq=False)
class ViewTimes:
    cube: Cube
    hours_per_value: float
    is_utc: bool
    sample: np.ndarray
    """The last steps by a few cells."""

    @classmethod
    def of(cls, cube: Cube, temperature: Quantity, job: Job) -> "ViewTimes":
        entry = catalogue.section("view_times")
        is_utc = any(
            catalogue.matches(entry["utc"]["products"], n) for n in (temperature.product, temperature.variable)
        )
        bands = cube.bands[-_SAMPLED_STEPS:]
        sample = sample_cells(cube, sample_windows(cube, bands), bands, job)
        is_in_counts = not (sample % 1 > 0).any() and not any(item.topic == "Scale" for item in cube.quantity.reasons)
        return cls(cube, (entry["utc"] if is_utc else entry)["hours_per_count"] if is_in_counts else 1, is_utc, sample)

    def read(self, window: Window, bands: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
        """Local mean time, as bands by cells."""
        hours = self._hours(self.cube.read(window, bands, Tally()).reshape(len(bands), -1))
        return hours + (longitudes / 15).astype(np.float32) if self.is_utc else hours

    def _hours(self, values: np.ndarray) -> np.ndarray:
        """Earth Engine writes 0 for no value, and the products 255."""
        hours = values * np.float32(self.hours_per_value)
        return np.where((hours > 0) & (hours <= 24), hours, np.nan)

    def fitting(self, possible: Sequence[Satellite], overpass: str) -> list[Satellite]:
        """Those that pass over at these times."""
        hours, years = self._hours(self.sample), self.cube.timeline.decimal_years[-len(self.sample) :, None]
        if self.is_utc or np.isnan(hours).all():
            return list(possible)
        apart = (hours_apart(hours, option.stable_hour(overpass) + option.shift(years)) for option in possible)
        fits = (abs(np.nanmedian(difference)) < _MOST_HOURS_OFF_ON_AVERAGE for difference in apart)
        return [option for option, does_fit in zip(possible, fits, strict=True) if does_fit]
