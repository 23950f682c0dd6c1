"""What a quantity says about orbit drift, and how that passes on to what is made from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from .curves import scale_curves
from .satellites import possible_satellites, suggested_by_name

CORRECTED, UNCORRECTED, NO_DRIFT = "corrected", "uncorrected", "none"
RECORD_TAGS = ("overpass", "drift", "drift_from", "drifted_dates", "drift_correction", "yearly_noise", "shared_errors")


def has_drift(quantity: Quantity) -> bool:
    return quantity.drift in (CORRECTED, UNCORRECTED) and not quantity.origin


def marked(quantity: Quantity, timeline: Timeline) -> Quantity:
    """Notes whether a record that says nothing about drift reaches into it."""
    if quantity.drift or quantity.origin:
        return quantity
    possible, last_year = possible_satellites(quantity), timeline.years[-1]
    years = [satellite.drifts_from for satellite in possible if satellite.drifts_from]
    if years and last_year >= min(years):
        return replace(quantity, drift=UNCORRECTED, drift_from=str(min(years)))
    # VIIRS shares its layers' names with MODIS, and in a table the name is all that would be left of it.
    is_mistakable = possible and not years and suggested_by_name(quantity.variable)
    return replace(quantity, drift=NO_DRIFT) if is_mistakable else quantity


def drifted_steps(timeline: Timeline, quantity: Quantity) -> np.ndarray:
    """Whether each step holds values from a drifted orbit, corrected or not."""
    if not has_drift(quantity):
        return np.zeros(len(timeline), bool)
    if not quantity.drifted_dates:
        return timeline.years >= int(quantity.drift_from)
    dates = np.array(quantity.drifted_dates.split(), "M8[s]")
    return np.searchsorted(dates, timeline.ends) > np.searchsorted(dates, timeline.starts.astype("M8[D]"))


def steps_before_false_values(timeline: Timeline, quantity: Quantity) -> int:
    """How many steps come before the first with uncorrected drift: all of them, if there is none or DRIFT is keep."""
    is_false = drifted_steps(timeline, quantity) & (quantity.drift == UNCORRECTED) & (quantity.drift_rule != "keep")
    return int(np.append(is_false, True).argmax())


def inherit_drift(quantity: Quantity, sources: Sequence[Quantity]) -> Quantity:
    """A temperature that is made from several has the worst state of them, and all their errors."""
    errors = " | ".join(dict.fromkeys(filter(None, (source.shared_errors for source in sources))))
    quantity = replace(quantity, shared_errors=errors)
    if not (drifting := list(filter(has_drift, sources))):
        return quantity
    is_corrected = all(source.drift == CORRECTED for source in drifting)
    dates = [source.drifted_dates.split() for source in drifting]
    return replace(
        quantity,
        drift=CORRECTED if is_corrected else UNCORRECTED,
        drift_from=min(source.drift_from for source in drifting),
        drifted_dates=" ".join(sorted(set().union(*dates))) if all(dates) else "",
        yearly_noise=min((source.yearly_noise for source in drifting), key=float) if is_corrected else "",
        drift_rule=drifting[0].drift_rule,
    )


def rescaled(quantity: Quantity, factor: float) -> Quantity:
    """For values that were multiplied by `factor`."""
    return replace(
        quantity,
        drift_correction=scale_curves(quantity.drift_correction, factor),
        shared_errors=scale_curves(quantity.shared_errors, factor),
        yearly_noise=quantity.yearly_noise and f"{float(quantity.yearly_noise) * factor:.3g}",
    )
