"""Records whose trend needs care: the warnings about them, and what a forecast's trend may not claim."""

import numpy as np

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..runtime.job import Job
from .all_year import DEFAULT_TEST
from .trend_summary import TEST_BANDS

YEARS_FOR_CLIMATE = 10


def warn_about_record(timeline: Timeline, quantity: Quantity, test: str, job: Job) -> None:
    if (count := timeline.year_count) < YEARS_FOR_CLIMATE:
        job.warn(
            f"The record has only {count} years. Over less than {YEARS_FOR_CLIMATE}, a slope mostly reflects weather."
        )
    if quantity.origin:
        job.warn(
            "These values are a forecast, so their trend comes from the model. "
            "The result has a slope, but no p-value and no confidence interval."
        )
    if quantity.gaps_filled and test != DEFAULT_TEST:
        job.warn(f"The {test} test counts filled values as observed. Only TEST=autocorrelated allows for them.")


def without_tests_of_a_forecast(fields: dict[str, np.ndarray], quantity: Quantity) -> dict[str, np.ndarray]:
    return fields | dict.fromkeys(TEST_BANDS, np.full(len(fields["slope"]), np.nan)) if quantity.origin else fields
