"""How stored numbers become physical values."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Encoding:
    """value = stored * scale + offset, where stored is no fill and lies in `valid`, and value lies in `possible`."""

    scale: float = 1.0
    offset: float = 0.0
    fills: tuple[float, ...] = ()
    valid: tuple[float, float] | None = None
    possible: tuple[float, float] | None = None
    per: str = "step"
    """For precipitation, the period that a value is an amount of."""
    units_inferred: bool = False
    excluded: tuple[tuple[float, float], ...] = ()
    """Further ranges of stored numbers that are missing."""
    never_negative: bool = False
    """Packing leaves small negative amounts, which become 0."""

    def then(self, scale: float, offset: float = 0.0) -> "Encoding":
        return replace(self, scale=self.scale * scale, offset=self.offset * scale + offset)

    def leaves_alone(self, stored: np.ndarray) -> bool:
        """A quick look that spares clean float32 values the decoding."""
        if stored.dtype != np.float32 or (self.scale, self.offset) != (1, 0) or self.valid or self.excluded:
            return False
        low, high = np.fmin.reduce(stored), np.fmax.reduce(stored)
        lowest, highest = self.possible or (-1e29, 1e29)
        return bool(lowest <= low and high <= min(highest, 1e29)) and not any(
            low <= fill <= high for fill in self.fills
        )

    def missing(self, stored: np.ndarray) -> np.ndarray:
        if self.valid:
            missing = ~((stored >= self.valid[0]) & (stored <= self.valid[1]))
        else:
            # NetCDF's default fill, and the extremes that GIS programs use as nodata.
            missing = ~(np.abs(stored) < 1e30) if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        for fill in self.fills:
            if not self.valid or self.valid[0] <= fill <= self.valid[1]:
                missing |= stored == fill
        for low, high in self.excluded:
            missing |= (stored >= low) & (stored <= high)
        return missing

    def decode(self, stored: np.ndarray) -> np.ndarray:
        """Physical values, with NaN for those that are missing or impossible."""
        values = np.where(self.missing(stored), np.nan, stored * self.scale + self.offset)
        if self.possible:
            values[(values < self.possible[0]) | (values > self.possible[1])] = np.nan
        return np.maximum(values, 0) if self.never_negative else values
