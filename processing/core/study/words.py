"""Numbers and names as they stand in a study's sentences."""

import math

from ..cube.quantity import Quantity
from ..trends.trend_summary import signed

ALPHA = 0.05
"""A study calls a result clear only if it is significant at this level."""
CONFIDENCE = f"{1 - ALPHA:.0%}"


def degrees(value: float, quantity: Quantity) -> str:
    """Such as "12.4 °C"."""
    return f"{level(value)} {quantity.units_label}".strip()


def level(value: float) -> str:
    return "" if math.isnan(value) else f"{round(value, 1) + 0.0:.1f}"


def change(value: float) -> str:
    """Such as "+0.31"."""
    return "" if math.isnan(value) else f"{round(value, 2) + 0.0:+.2f}"


def rate(slope: float, quantity: Quantity) -> str:
    """Such as "+0.31 °C per decade"."""
    return f"{signed(slope)} {quantity.units_label} per decade"
