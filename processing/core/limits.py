"""The limits of every numeric parameter, for the API. A test holds them equal to the toolbox's."""

from typing import Any

from .choices import require_between
from .errors import InputError

LIMITS: dict[str, tuple[float, float]] = {
    "ALPHA": (1e-6, 0.5),
    "BASELINE_END": (1800, 2200),
    "BASELINE_START": (1800, 2200),
    "BLEND": (0, 100),
    "DIFFUSE_FRACTION": (0, 1),
    "LEVEL": (0.5, 0.99),
    "MAX_CLASSES": (2, 30),
    "MAX_GAP": (1, 10**6),
    "MEMBERS": (1, 1000),
    "MIN_CLASSES": (2, 30),
    "MIN_COVERAGE": (0, 1),
    "MIN_YEARS": (3, 1000),
    "RADIUS": (1, 50),
    "RANGE": (1e-6, 1e9),
    "SEED": (0, 10**9),
    "STEPS": (1, 5000),
    "THRESHOLD": (0.1, 100),
    "YEAR": (1, 2500),
}


def require_number(name: str, value: Any, low: float, high: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {value!r}.") from None
    require_between(name, number, low, high)
    return number
