"""The logarithm of a map such as distance from the sea, whose effect fades inland."""

from dataclasses import dataclass

import numpy as np

from ..cube.quantity import CELSIUS

_OFFSET_IN_MEANS = 0.01


@dataclass(frozen=True)
class Logarithm:
    """It is held within the stations' range, from `low` to `high`."""

    low: float
    high: float
    offset: float

    @classmethod
    def fit(cls, at_stations: np.ndarray, units: str) -> "Logarithm | None":
        """None for a temperature, or for a map that can be negative."""
        low, high = float(np.nanmin(at_stations)), float(np.nanmax(at_stations))
        if low < 0 or units == CELSIUS:
            return None
        return cls(low, high, _OFFSET_IN_MEANS * float(np.nanmean(at_stations)))

    def of(self, values: np.ndarray) -> np.ndarray:
        return np.log(np.clip(values, self.low, self.high) + self.offset)
