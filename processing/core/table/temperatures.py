"""Converts a table's temperatures, whose unit only the user knows."""

from dataclasses import replace

import numpy as np

from ..choices import TEMPERATURE_UNITS, choose
from ..errors import InputError
from ..products.units import TO_CELSIUS
from .series import Series

# Wider than any surface on Earth stays for long.
_PLAUSIBLE_CELSIUS = (-95, 75)


def in_celsius(series: Series, units: str, *, faulty: float = 0.01) -> Series:
    """A share of `faulty` values at either end may be ones that no temperature can be."""
    factor, offset = TO_CELSIUS[choose("UNITS", units, TEMPERATURE_UNITS)]
    values = series.values * factor + offset
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [faulty, 1 - faulty]) if len(known) else (0, 0)
    if low < _PLAUSIBLE_CELSIUS[0] or high > _PLAUSIBLE_CELSIUS[1]:
        raise InputError(
            f"{series.name}: {series.variable} would run from {low:,.0f} to {high:,.0f} °C, and a temperature is "
            f"needed. If it is not in {units}, set UNITS ({', '.join(TEMPERATURE_UNITS)}); "
            "if it is, remove the faulty values."
        )
    return replace(series, values=values)
