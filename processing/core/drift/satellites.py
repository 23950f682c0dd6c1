"""Which satellite may have measured a quantity, and at what time of day."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ..cube.quantity import CELSIUS, Quantity
from ..products import catalogue

DAY, NIGHT = "day", "night"
# Not the "day" of "8-day" or of "days".
_TIME_OF_DAY = re.compile(r"night|(?<!(?<!\d)8)(?<!(?<!\d)8[-_ ])day(?!s)|(?<=21A1)[DN]", re.IGNORECASE)
# No drifting satellite lasts longer than this beyond its last known shift.
_YEARS_AHEAD = 1.5
_OPPOSITES = {"day": "night", "night": "day", "d": "n", "n": "d"}


@dataclass(frozen=True, eq=False)
class Satellite:
    """An entry of overpasses.yaml."""

    name: str
    day: float
    has_night: bool = True
    drifts_from: int = 0
    """0 for an orbit that is kept stable."""
    shifts: Mapping[float, float] = field(default_factory=dict)
    layers: str = "(?!)"

    def stable_hour(self, overpass: str) -> float:
        return (self.day + 12 * (overpass == NIGHT)) % 24

    def clock_time(self, overpass: str = DAY) -> str:
        return "{:02}:{:02}".format(*divmod(round(self.stable_hour(overpass) * 60), 60))

    def shift(self, decimal_years: np.ndarray) -> np.ndarray:
        """How many hours later than in the stable years it passes."""
        years, hours = list(self.shifts), list(self.shifts.values())
        last_rate = (hours[-1] - hours[-2]) / (years[-1] - years[-2])
        return np.interp(decimal_years, years, hours) + last_rate * np.clip(decimal_years - years[-1], 0, _YEARS_AHEAD)


@cache
def satellites() -> dict[str, Satellite]:
    return {name: Satellite(name, **entry) for name, entry in catalogue.section("overpasses").items()}


def suggested_by_name(variable: str) -> list[Satellite]:
    return [satellite for satellite in satellites().values() if catalogue.matches(satellite.layers, variable)]


def possible_satellites(quantity: Quantity) -> list[Satellite]:
    """Those that may have measured this surface temperature: the stated ones, or else those that its name suggests."""
    is_unnamed = quantity.standard_name in ("", "temperature") and quantity.units == CELSIUS
    if not (is_unnamed or quantity.standard_name.startswith("surface_temperature")):
        return []
    if quantity.platform:
        return [satellites()[name] for name in re.split(", | or ", quantity.platform) if name in satellites()]
    return suggested_by_name(quantity.variable)


def drifting_satellites(quantity: Quantity) -> list[Satellite]:
    return [satellite for satellite in possible_satellites(quantity) if satellite.drifts_from]


def overpass_in(*names: str) -> str:
    """`day` or `night`, from the first name that says one of them and not both."""
    for name in names:
        if len(found := {word[0].lower() for word in _TIME_OF_DAY.findall(name)}) == 1:
            return DAY if found == {"d"} else NIGHT
    return ""


def opposite(name: str) -> str:
    """The name with day for night and night for day, in the same case."""

    def swap(match: re.Match[str]) -> str:
        word = _OPPOSITES[match[0].lower()]
        return word.upper() if match[0].isupper() else word.title() if match[0].istitle() else word

    return _TIME_OF_DAY.sub(swap, name)
