"""Warnings about records whose trend needs care."""

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..runtime.job import Job
from .all_year import DEFAULT_TEST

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
