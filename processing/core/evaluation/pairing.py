"""Pairs predicted series with observed ones, and brings them to one unit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..cube.quantity import CELSIUS, DEGREES
from ..errors import InputError
from ..products.units import precipitation_unit
from ..read.series.series import Series
from ..read.series.temperatures import in_celsius_like, lacks_unit, unit_shown_by
from ..runtime.job import Job

# The usual units of precipitation differ by a factor of 10 or more.
_MOST_RAIN_RATIO = 5


class Prediction(NamedTuple):
    series: Series
    leads: np.ndarray | None = None
    """Of each step, if it is a forecast."""


def zone_columns(predicted: Series, observed: Series) -> np.ndarray:
    """For each observed zone, the predicted one, or -1. Two single series are a pair whatever their names."""
    if len(predicted.zones) == len(observed.zones) == 1:
        return np.zeros(1, int)
    return pd.Index(predicted.zones).get_indexer(pd.Index(observed.zones))


def in_one_unit(predictions: Sequence[Prediction], observed: Series, job: Job) -> tuple[list[Prediction], Series]:
    """Where one side is in °C and the other states no unit, their values show it."""
    predictions = [Prediction(_in_millimetres(series), leads) for series, leads in predictions]
    observed = _in_millimetres(observed)
    in_celsius = [series for series, _ in predictions if series.quantity.units == CELSIUS]
    if in_celsius and lacks_unit(observed):
        predicted_values, observed_values = np.hstack([_paired(series, observed) for series in in_celsius])
        observed = in_celsius_like(observed, observed_values, predicted_values, in_celsius[0].name, job)
    return [Prediction(_like(series, observed, job), leads) for series, leads in predictions], observed


def _in_millimetres(series: Series) -> Series:
    """A field in inches may be rain without a name that says so."""
    factor, per = precipitation_unit(series.quantity.units) or (1, "")
    if per != "step":
        return series
    return replace(series, values=series.values * factor, quantity=replace(series.quantity, units="mm"))


def _like(predicted: Series, observed: Series, job: Job) -> Series:
    units = predicted.quantity.units, observed.quantity.units
    if units[0] == units[1] != DEGREES:
        return predicted
    values, observed_values = _paired(predicted, observed)
    if DEGREES in units and lacks_unit(predicted) and lacks_unit(observed):
        if {unit_shown_by(values, observed_values), unit_shown_by(observed_values, values)} & {"degF", "K"}:
            raise InputError(
                f"{predicted.name} and {observed.name} state no units, and differ as two temperature scales do. "
                "Set UNITS, such as degF, predicted=degC."
            )
        return predicted
    if units[1] == CELSIUS and lacks_unit(predicted):
        hint = "predicted=degC or predicted=degF"
        return in_celsius_like(predicted, values, observed_values, observed.name, job, hint)
    if all(units) and set(units) != {CELSIUS, DEGREES}:
        raise InputError(f"{predicted.name} and {observed.name} are in different units: {' and '.join(units)}.")
    totals = values.sum(), observed_values.sum()
    if "mm" in units and min(totals) > 0 and max(totals) > _MOST_RAIN_RATIO * min(totals):
        unknown, prefix = (observed, "") if units[0] else (predicted, "predicted=")
        raise InputError(
            f"{unknown.name} does not state the unit of {unknown.variable}, and the predictions are "
            f"{totals[0] / totals[1]:.2g} times the observations. "
            f"Set UNITS to {prefix}mm, {prefix}in or {prefix}0.1 mm."
        )
    return predicted


def _paired(predicted: Series, observed: Series) -> np.ndarray:
    """The predicted values and the observed ones, where both exist."""
    columns = zone_columns(predicted, observed)
    _, rows, observed_rows = np.intersect1d(predicted.timeline.starts, observed.timeline.starts, return_indices=True)
    pairs = np.stack(
        [predicted.values[rows][:, columns[columns >= 0]], observed.values[observed_rows][:, columns >= 0]]
    )
    return pairs[:, np.isfinite(pairs).all(axis=0)]
