"""Decides whether a record can be corrected for orbit drift, and keeps the reason. Cubes and tables share it."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..cube.cube import Cube
from ..cube.quantity import CELSIUS, Decision
from ..errors import InputError
from ..runtime.job import Job
from .correction import FEWEST_STABLE_YEARS, DriftCorrected, Locate, reference_steps
from .satellites import Satellite, drifting_satellites, opposite, possible_satellites
from .state import CORRECTED
from .view_times import ViewTimes

_TOPIC = "Orbit drift"
_LONGEST_STEP_DAYS = 31


class Surroundings(Protocol):
    """What was downloaded with a record, on the record's grid. Each is looked for only when it is needed."""

    def other_overpass(self) -> Cube | None: ...

    def view_times(self) -> Cube | None: ...

    def locator(self) -> Locate | None: ...


class _NotCorrectedError(Exception):
    """Its text is the reason."""


def with_drift_handled(cube: Cube, surroundings: Surroundings, job: Job) -> Cube:
    """A cube with drifted steps, corrected if its quantity's rule and its surroundings allow."""
    quantity = cube.quantity
    if quantity.drift == CORRECTED:
        return _decided(cube, "corrected", "LandTherm has corrected these values already.", job)
    try:
        corrected = _corrected(cube, surroundings, job)
    except _NotCorrectedError as reason:
        return _decided(cube, "not corrected", str(reason), job)
    except InputError as error:
        return _decided(cube, "not corrected", f"A layer that goes with it cannot be used. {error}", job)
    hour, source = corrected.satellite.clock_time(quantity.overpass), corrected.view_times
    times = (
        source.cube.quantity.variable if source else f"the catalogue's overpass times for {corrected.satellite.name}"
    )
    reason_text = (
        f"The values from {quantity.drift_from} on are brought back to the stable overpass, at about "
        f"{hour}, with {corrected.other.quantity.variable} and {times}."
    )
    return _decided(corrected, "corrected", reason_text, job)


def _decided(cube: Cube, answer: str, reason: str, job: Job) -> Cube:
    job.info(f"{cube.name}: {answer} for orbit drift. {reason}")
    cube.quantity = replace(cube.quantity, reasons=(*cube.quantity.reasons, Decision(_TOPIC, answer, reason)))
    return cube


def _corrected(cube: Cube, surroundings: Surroundings, job: Job) -> DriftCorrected:
    quantity, possible = cube.quantity, drifting_satellites(cube.quantity)
    if quantity.drift_rule != "auto":
        raise _NotCorrectedError(f"DRIFT is {quantity.drift_rule}.")
    if not possible or not _is_as_measured(cube):
        raise _NotCorrectedError("Only surface temperatures in steps of a month or less can be corrected.")
    if not possible[0].has_night:
        raise _NotCorrectedError(f"{possible[0].name} has no night scenes to show the size of the daily cycle.")
    if not quantity.overpass:
        raise _NotCorrectedError("No name says whether these are day or night values.")
    _require_stable_years(cube, possible[0])
    if not (other := surroundings.other_overpass()):
        raise _NotCorrectedError(f"The {opposite(quantity.overpass)} layer is neither in the file nor beside it.")
    found = surroundings.view_times()
    view_times = ViewTimes.of(found, quantity, job) if found else None
    if len(possible) > 1 and view_times:
        possible = view_times.fitting(possible, quantity.overpass)
    if len(possible) != 1:
        raise _NotCorrectedError("Nothing says whether it is Terra's or Aqua's, and they drift in opposite directions.")
    [satellite] = possible
    if satellite not in possible_satellites(other.quantity) or not _is_as_measured(other):
        raise _NotCorrectedError(f"{other.name} does not hold {satellite.name}'s surface temperatures.")
    _require_stable_years(other, satellite)
    if not (locate := surroundings.locator()):
        raise _NotCorrectedError("It does not give the latitude of its places, on which the daily cycle depends.")
    cube.quantity = replace(quantity, platform=satellite.name)
    corrected = DriftCorrected(cube, other, view_times, satellite, locate, job)
    if np.isnan(corrected.usual_amplitude):
        raise _NotCorrectedError("The day and night layers have no stable values for the same places and months.")
    return corrected


def _is_as_measured(cube: Cube) -> bool:
    quantity = cube.quantity
    is_derived = "anomaly" in f"{quantity.standard_name} {quantity.variable}".lower() or ", " in quantity.platform
    return quantity.units == CELSIUS and not is_derived and cube.timeline.days.max() <= _LONGEST_STEP_DAYS


def _require_stable_years(cube: Cube, satellite: Satellite) -> None:
    count = cube.timeline[reference_steps(cube.timeline, satellite)].year_count
    if count < FEWEST_STABLE_YEARS:
        raise _NotCorrectedError(
            f"The correction needs {FEWEST_STABLE_YEARS} years before {satellite.drifts_from}, "
            f"and {cube.quantity.variable} has {count}."
        )
