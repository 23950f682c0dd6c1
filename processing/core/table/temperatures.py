"""Converts a table's temperatures, whose unit only the user knows."""

from dataclasses import replace

import numpy as np

from ..choices import TEMPERATURE_UNITS, choose
from ..errors import InputError
from ..products.units import TO_CELSIUS
from .series import Series

# Wider than any surface on Earth stays for long.
_PLAUSIBLE_CELSIUS = (-95, 75)
_NEVER_CELSIUS = 100


def in_celsius(series: Series, units: str, *, allow_faulty: bool = True) -> Series:
    """The odd impossible value does a network no harm, but a spline would spread it over the map."""
    factor, offset = TO_CELSIUS[choose("UNITS", units, TEMPERATURE_UNITS)]
    values = series.values * factor + offset
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.01, 0.99]) if len(known) else (0, 0)
    if low < _PLAUSIBLE_CELSIUS[0] or high > _PLAUSIBLE_CELSIUS[1]:
        raise InputError(
            f"{series.name}: {series.variable} would run from {low:,.0f} to {high:,.0f} °C, and a temperature is "
            f"needed. If it is one but not in {units}, set UNITS ({', '.join(TEMPERATURE_UNITS)})."
        )
    if not allow_faulty and len(faulty := np.argwhere(np.abs(values) > _NEVER_CELSIUS)):
        step, zone = faulty[0]
        raise InputError(
            f"{series.name}: {series.zones[zone]} has {values[step, zone]:,.0f} °C on {series.timeline.labels[step]}. "
            "Correct that value, or leave its cell empty."
        )
    return replace(series, values=values)
