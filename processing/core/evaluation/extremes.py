"""Heatwave and heavy-rain days, each against its own place's record."""

import numpy as np

from ..cube.quantity import PRECIPITATION, is_temperature
from ..summaries.quantiles import quantiles

HEATWAVE, HEAVY_RAIN = "heatwave", "heavy rain"
_WET_MM = 1.0


def extreme_kind(step: str, standard_name: str) -> str | None:
    is_hot = is_temperature(standard_name) and "soil" not in standard_name
    return None if step != "day" else HEAVY_RAIN if standard_name == PRECIPITATION else HEATWAVE if is_hot else None


def extreme_days(values: np.ndarray, days: np.ndarray, kind: str) -> np.ndarray:
    """Marks steps by places. `days` numbers the steps, so that a run cannot bridge missing dates.

    A heatwave is three or more days in a row above the 90th percentile. Heavy rain is above the 95th percentile of
    the wet days.
    """
    if kind == HEAVY_RAIN:
        return values > quantiles(np.where(values >= _WET_MM, values, np.nan), [0.95])[0]
    hot = values > quantiles(values, [0.9])[0]
    opens_a_run = hot[:-2] & hot[1:-1] & hot[2:] & (days[2:] - days[:-2] == 2)[:, None]
    marked = np.zeros_like(hot)
    for shift in range(3):
        marked[shift : shift + len(opens_a_run)] |= opens_a_run
    return marked
