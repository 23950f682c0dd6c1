"""One place's recent record and forecast, for a report to draw."""

from dataclasses import dataclass

import numpy as np

from .block_forecaster import ForecastValues

HISTORY_STEPS = {"day": 60, "week": 156, "month": 48, "year": 40}


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    history: np.ndarray
    """The last steps of the record."""
    values: ForecastValues
