"""A weather forecast as daily mean air temperatures, whatever its variables and its step."""

import re
from collections.abc import Sequence

import numpy as np

from ..align.regrid import regrid
from ..cube import steps
from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError, listing
from ..models.candidates import described
from ..products.catalogue import name_key
from ..summaries.means import mean_of_known

AIR_TEMPERATURE = "air_temperature"
MAPPING_KEY = "future"
_LIKE_AIR = r"(?i)temp|^tmp|^t(_daily)?_?(max|min|mean|avg)|^m[xn]2t"
_NOT_AIR = r"(?i)soil|dew|tdmean|apparent|feel|sur(face)?_|skin|bulb|water|sea_|hpa"
_HIGHEST, _LOWEST = r"(?i)max|tm?mx|mx2t|high", r"(?i)min|tm?mn|mn2t|low"
# A day's mean needs a value in each part of it, or the daily cycle would bias it.
_PART_HOURS = 6


def is_daily_extreme(name: str) -> bool:
    return bool(re.search(_HIGHEST, name) or re.search(_LOWEST, name))


def air_variables(names: Sequence[str], recorded: str, mapped: str | None, source: str) -> list[str]:
    """Which of `names` hold the air temperature: one, or a maximum and a minimum. `recorded` is the record's name."""
    if not names:
        raise InputError(f"FUTURE ({source}) has no field with numbers. It needs the air temperature of each date.")
    if same := [name for name in names if name_key(name) == name_key(mapped or recorded)]:
        return same[:1]
    if mapped:
        raise InputError(f"MAPPING names {mapped}, and FUTURE ({source}) has: {listing(names, 30)}.")
    kinds = {name: described(Quantity(name)).standard_name for name in names}
    air = [name for name in names if kinds[name] == AIR_TEMPERATURE or re.search(_LIKE_AIR, name)]
    air = [name for name in air if not re.search(_NOT_AIR, name)]
    means = [name for name in air if not is_daily_extreme(name)]
    if len(means := [name for name in means if kinds[name] == AIR_TEMPERATURE] or means) == 1:
        return means
    highest, lowest = ([name for name in air if re.search(pattern, name)] for pattern in (_HIGHEST, _LOWEST))
    if not means and len(highest) == len(lowest) == 1:
        return highest + lowest
    if len(names) == 1 and not (air or kinds[names[0]] or re.search(_NOT_AIR, names[0])):
        return list(names)
    raise InputError(
        f"FUTURE needs the mean air temperature, or its maximum and minimum, and {source} has: {listing(names, 30)}. "
        f"If one of them is the mean, name it in MAPPING: {MAPPING_KEY}=yours."
    )


class DailyMeans(DerivedCube):
    """The mean of the `sources` on each of the `days`. A day that they do not cover whole is empty."""

    def __init__(self, sources: Sequence[Cube], days: Timeline) -> None:
        super().__init__(sources[0])
        self.sources, self.timeline = [regrid(source, self.grid) for source in sources], days
        self.parts = [_parts_of_days(source.timeline, days, self.name) for source in sources]
        self.scale, self.offset = 1.0, 0.0
        self.weight += _PART_HOURS

    @property
    def is_covered(self) -> np.ndarray:
        """For each day."""
        return np.all([[all(map(len, day)) for day in parts] for parts in self.parts], axis=0)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        for index in np.flatnonzero(self.is_covered[bands]):
            means = [
                np.mean([mean_of_known(source.read(window, part, tally)) for part in parts[bands[index]]], axis=0)
                for source, parts in zip(self.sources, self.parts, strict=True)
            ]
            values[index] = np.mean(means, axis=0) * self.scale + self.offset
        return values


def _parts_of_days(timeline: Timeline, days: Timeline, name: str) -> list[list[np.ndarray]]:
    """For each day, the steps in each of its parts."""
    hours = steps.hours_in(timeline.step)
    if timeline.step == steps.IRREGULAR and (timeline.days < 1).all():
        hours = 1
    if hours > 24:
        raise InputError(f"FUTURE needs daily or shorter steps, and {name} has {timeline.describe()}.")
    count = int(24 // max(hours, _PART_HOURS))
    length = steps.DAY // count
    return [
        [timeline.between(start + part * length, start + (part + 1) * length) for part in range(count)]
        for start in days.starts
    ]
