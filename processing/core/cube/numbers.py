"""How numbers are rounded and written in sentences, tables and legends. Light to import."""

import math
from collections.abc import Iterable, Sequence
from typing import SupportsFloat

from ..errors import counted


def round_up(value: float, steps: Sequence[float] = (1, 2, 5, 10)) -> float:
    """The next of these steps, times a power of ten. It is 1 for nothing."""
    if value <= 0:
        return 1.0
    power = 10.0 ** math.floor(math.log10(value))
    return next(float(f"{step * power:.3g}") for step in steps if step * power >= value * (1 - 1e-6))


def decimals_for(size: float) -> int:
    """How many decimals show about a hundredth of this size."""
    return max(2 - math.floor(math.log10(size) + 0.5), 0)


def amount(value: float, units: str) -> str:
    """Such as "3.3 °C" or "0.046": without a sign, and with two or three digits."""
    size = float(f"{abs(value):.3g}") if abs(value) >= 1000 else abs(value)
    return f"{size:,.0f} {units}".strip() if size >= 9.95 else f"{size:#.2g} {units}".strip()


def percent(part: SupportsFloat, whole: SupportsFloat = 1) -> str:
    """Such as "43%". Only nothing is 0%, and only everything is 100%."""
    share = float(part) / float(whole)
    text = f"{share:.0%}"
    return "under 1%" if text == "0%" and share else "over 99%" if text == "100%" and share < 1 - 1e-9 else text


def fine_percent(share: float) -> str:
    """With a decimal below 10%, for the many small classes of a table."""
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def zones_by_sign(values: Iterable[float], tested: int, above: str, below: str) -> str:
    """Such as "5 of 13 zones (4 rising, 1 falling)", from the values of the five."""
    values = list(values)
    counts = {above: sum(value > 0 for value in values), below: sum(value < 0 for value in values)}
    ways = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"{len(values):,} of {counted(tested, 'zone')}" + (f" ({ways})" if ways else "")


def with_unit(label: str, units: str) -> str:
    return f"{label}, {units}" if units else label


def length_text(metres: float) -> str:
    """Such as "927 m" or "5.6 km"."""
    rounded = float(f"{metres:.3g}")
    return f"{rounded / 1000:,g} km" if rounded >= 1000 else f"{rounded:g} m"


def degrees_text(longitude: float, latitude: float, decimals: int | None = None) -> str:
    """Such as "42.9°N 78.9°W". By default it has up to four decimals."""
    north, east = (f"{abs(x):.{decimals}f}" if decimals else f"{round(abs(x), 4):g}" for x in (latitude, longitude))
    return f"{north}°{'NS'[int(latitude < 0)]} {east}°{'EW'[int(longitude < 0)]}"
