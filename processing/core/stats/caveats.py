"""Warnings about records whose trend needs care."""

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..job import Job

_YEARS_FOR_CLIMATE = 10
_LAST_YEAR_OF_STABLE_ORBIT = 2021


def warn_about_record(timeline: Timeline, quantity: Quantity, test: str, job: Job) -> None:
    if (count := len(set(timeline.years))) < _YEARS_FOR_CLIMATE:
        job.warn(
            f"The record has only {count} years. Over less than {_YEARS_FOR_CLIMATE}, a slope mostly reflects weather."
        )
    if quantity.origin:
        job.warn("These values are a forecast, whose trend the model put in. It gets a slope, but no p and no limits.")
    if quantity.gaps_filled and test != "autocorrelated":
        job.warn(f"The {test} test counts filled values as observed. Only TEST=autocorrelated allows for them.")
    drifts = quantity.platform in ("Terra", "Aqua", "Terra or Aqua") and quantity.standard_name.startswith(
        "surface_temperature"
    )
    if drifts and timeline.starts[-1].item().year > _LAST_YEAR_OF_STABLE_ORBIT:
        job.warn(
            f"{quantity.platform}'s orbit has drifted since {_LAST_YEAR_OF_STABLE_ORBIT + 1}, so it passes over at "
            "another time of day, which shows as false cooling or warming. "
            f"Compare with a run that has END={_LAST_YEAR_OF_STABLE_ORBIT}."
        )
