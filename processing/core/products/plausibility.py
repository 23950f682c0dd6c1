"""Which units a sample of values could physically be in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..cube.steps import days_in
from .units import TO_CELSIUS, precipitation_unit, split_factor, temperature_unit

CODES_FOR_MISSING = (-99999, -32768, -32767, -9999.9, -9999, -999.9, -999, 999.9, 9999, 9999.9, 32767, 65535)
NEVER_CELSIUS = (-99.99, -99.9, -99, 99.9, 99.99)
MODIS_LST, LANDSAT_LST = "MODIS's stored numbers", "Landsat's stored numbers"
_STORED_LST = {MODIS_LST: (0.02, -273.15), LANDSAT_LST: (0.00341802, 149 - 273.15)}
# In degrees C: the lowest and the highest median of a record, and the highest 99th percentile.
_AIR_LIMITS, _SURFACE_LIMITS = (-75, 48, 60), (-95, 70, 90)
# Only the tropics' days and months stay within this many degrees of each other.
_LEAST_SPREAD, _TROPICAL = 10, 15
_LARGEST_OF_MODIS = 20_000
# Millimetres a day, as the 99th percentile of a day's values and of a month's, and as the mean of many.
_WETTEST_DAYS, _WETTEST_MONTHS, _WETTEST_MEAN = 250, 80, 35


@dataclass(frozen=True, eq=False)
class Sample:
    values: np.ndarray
    """Without gaps or codes for them."""
    stored_as_integers: bool = False

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.values[:: len(self.values) // 100_000 + 1]))

    @cached_property
    def is_whole(self) -> bool:
        """Scaled values are whole numbers. A handful of round ones may be so by chance."""
        return self.stored_as_integers or (self.distinct >= 8 and not (self.values % 1).any())

    @cached_property
    def percentiles(self) -> np.ndarray:
        """The 1st, 50th and 99th, without zeros, which often stand for gaps."""
        values = self.values[self.values != 0]
        return np.percentile(values, [1, 50, 99]) if len(values) else np.zeros(3)

    @property
    def is_blank(self) -> bool:
        return not self.values.any()

    def without(self, codes: Sequence[float]) -> "Sample":
        """They are compared as float32, in which many files store them."""
        return replace(self, values=self.values[~np.isin(self.values.astype("f4"), np.array(codes, "f4"))])

    def describe(self) -> str:
        low, _, high = (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}" for value in self.percentiles)
        return f"are near {low}" if low == high else f"lie mostly between {low} and {high}"


def to_celsius(units: str) -> tuple[float, float]:
    """The scale and the offset."""
    if units in _STORED_LST:
        return _STORED_LST[units]
    factor, base = split_factor(units)
    scale, offset = TO_CELSIUS[temperature_unit(base) or ""]
    return factor * scale, offset


def can_be_temperature(sample: Sample, units: str, *, is_air: bool) -> bool:
    scale, offset = to_celsius(units)
    low, median, high = sample.percentiles * scale + offset
    coldest, hottest, peak = _AIR_LIMITS if is_air else _SURFACE_LIMITS
    # Satellites see cold cloud tops, so a surface has no lowest percentile.
    return bool(coldest <= median <= hottest and high <= peak and (low >= -95 or not is_air))


def temperature_units(sample: Sample, *, is_air: bool, spans_seasons: bool) -> list[str]:
    """Each usual unit in which the values would be temperatures on Earth."""
    units = [
        "degC",
        "degF",
        "K",
        "0.1 K",
        "0.01 K",
        MODIS_LST if sample.percentiles[1] < _LARGEST_OF_MODIS else LANDSAT_LST,
    ]
    for factor in (0.1, 0.01) if sample.is_whole else ():
        low, median, high = sample.percentiles * factor
        if not (spans_seasons and median < _TROPICAL and high - low < _LEAST_SPREAD):
            units.append(f"{factor} degC")
    return [unit for unit in units if can_be_temperature(sample, unit, is_air=is_air)]


def can_be_precipitation(sample: Sample, units: str, step_days: float) -> bool:
    factor, base = split_factor(units)
    millimetres, per = precipitation_unit(base) or (np.inf, "day")
    daily = factor * millimetres / (step_days if per == "step" else days_in(per))
    if sample.is_blank:
        return True
    wettest = np.interp(step_days, [1, 30], [_WETTEST_DAYS, _WETTEST_MONTHS]) / min(step_days, 1) ** 0.7
    mean = _WETTEST_MEAN * max(30 / step_days, 1) ** 0.4
    return bool(sample.percentiles[2] * daily <= wettest and sample.values.mean() * daily <= mean)


def precipitation_units(sample: Sample, step_days: float) -> list[str]:
    """Each usual unit in which the values would be rain on Earth. Where there is no rain, the unit does not matter."""
    units = ["mm", "m", "kg m-2 s-1"]
    units += ["mm/day"] * (step_days > 1.5) + ["mm/hr"] * (step_days > 0.05)
    possible = [unit for unit in units if can_be_precipitation(sample, unit, step_days)]
    return ["mm"] if sample.is_blank else possible


def has_departures(sample: Sample) -> bool:
    """Amounts are never negative, but for a code or two and the traces that packing and resampling leave."""
    negative = sample.values[sample.values < -0.02 * abs(sample.percentiles[2])]
    return len(negative) > 0.1 * len(sample.values) and len(np.unique(negative)) > 3


def zeros_stand_out(sample: Sample) -> bool:
    """Whether exact zeros are far more common than temperatures near 0 °C would make them."""
    zeros = int(np.count_nonzero(sample.values == 0))
    near = sample.values[(sample.values != 0) & (np.abs(sample.values) <= 2)]
    # Real zeros are about as frequent as the next value, or as a tenth of a degree's worth of values.
    expected = max(float(np.unique(near, return_counts=True)[1].max(initial=0)), len(near) / 400, 0.5)
    return 10 * expected < zeros < len(sample.values)
