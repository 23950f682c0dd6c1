"""Settles the unit of a series that a tool needs as a temperature."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...cube.quantity import CELSIUS, DEGREES, Decision, Quantity, is_temperature
from ...errors import InputError
from ...products.units import TO_CELSIUS
from ...runtime.job import Job
from .decoding import FieldFacts, decode
from .given_units import units_for
from .series import Series

# Wider than any surface on Earth stays for long.
_PLAUSIBLE_CELSIUS = (-95, 75)
_NEVER_CELSIUS, _NEVER_FAHRENHEIT = 100, 180
# A unit is shown when every other one misses by this many times as much, and by this many degrees more.
_CLEAR_RATIO, _CLEAR_GAP = 3, 5


def as_temperature(series: Series, units: str | None, job: Job) -> Series:
    """For a series that a model or the user takes for a temperature, whatever its name. z-scores pass as they are."""
    quantity = series.quantity
    if quantity.units in (CELSIUS, DEGREES, "1"):
        return series
    if quantity.units:
        raise InputError(f"{series.name}: a temperature is needed, and {series.variable} is in {quantity.units}.")
    if given := units_for(units, series.variable, "temperature"):
        values, quantity = decode(series.values.flatten(), FieldFacts(series.name, series.label, given), job)
        return replace(series, values=values.reshape(series.values.shape), quantity=quantity)
    known = series.values[np.isfinite(series.values)]
    low, high = np.quantile(known, [0.01, 0.99]) if len(known) else (0, 0)
    if low < _PLAUSIBLE_CELSIUS[0] or high > _PLAUSIBLE_CELSIUS[1]:
        raise InputError(
            f"{series.name}: {series.variable} runs from {low:,.0f} to {high:,.0f}, and a temperature is needed. "
            "If it is one, set UNITS to K, degF or 0.1 degC."
        )
    return series


def refuse_faulty(series: Series) -> None:
    """The odd impossible value does a network no harm, but a spline would spread it over the map."""
    limit = _NEVER_CELSIUS if series.quantity.units == CELSIUS else _NEVER_FAHRENHEIT
    if len(faulty := np.argwhere(np.abs(series.values) > limit)):
        step, zone = faulty[0]
        value = f"{series.values[step, zone]:,.0f} {series.quantity.units_label}".rstrip()
        raise InputError(
            f"{series.name}: {series.zones[zone]} has {value} on {series.timeline.labels[step]}. "
            "Correct that value, or leave its cell empty."
        )


def lacks_unit(series: Series) -> bool:
    """It may be a temperature, but nothing has shown in which unit."""
    quantity = series.quantity
    return quantity.units == DEGREES or not (quantity.units or quantity.standard_name)


def errors_by_unit(values: np.ndarray, celsius: np.ndarray) -> dict[str, float]:
    """How far `values`, read in each unit, lie from temperatures of the same places and dates."""
    paired = np.isfinite(values) & np.isfinite(celsius)
    return {
        unit: float(np.median(np.abs(values[paired] * scale + offset - celsius[paired]))) if paired.any() else np.inf
        for unit, (scale, offset) in TO_CELSIUS.items()
    }


def unit_shown_by(values: np.ndarray, celsius: np.ndarray) -> str | None:
    """The only unit in which `values` agree with `celsius`."""
    errors = errors_by_unit(values, celsius)
    best, second, _ = sorted(errors, key=errors.__getitem__)
    return best if errors[second] > max(_CLEAR_RATIO * errors[best], errors[best] + _CLEAR_GAP) else None


def converted(series: Series, unit: str, reference: str, job: Job) -> Series:
    """In °C, from the `unit` that a comparison with `reference` has shown."""
    scale, offset = TO_CELSIUS[unit]
    decision = Decision("Unit", unit, f"Only in that unit do the values agree with {reference}.")
    job.info(f"{series.name}, {series.label}. Unit: {unit}. {decision.reason}")
    name = series.quantity.standard_name if is_temperature(series.quantity.standard_name) else "temperature"
    quantity = replace(series.quantity, standard_name=name, units=CELSIUS, reasons=(*series.quantity.reasons, decision))
    return replace(series, values=series.values * scale + offset, quantity=quantity)


def can_show_unit(reference: Quantity) -> bool:
    return reference.units == CELSIUS and "anomaly" not in reference.variable.lower()


def settled(series: Series, comparisons: Iterable[tuple[np.ndarray, np.ndarray, str]], job: Job) -> Series:
    """Temperatures that state no unit come in °C if one of the `comparisons` shows it, and otherwise as they are.

    Each has the series' values, temperatures in °C of the same places and dates, and the name of those.
    """
    for values, celsius, reference in comparisons if series.quantity.units == DEGREES else ():
        if unit := unit_shown_by(values, celsius):
            return converted(series, unit, reference, job)
    return series


def in_celsius_like(
    series: Series, values: np.ndarray, celsius: np.ndarray, reference: str, job: Job, hint: str = "degC or degF"
) -> Series:
    """A series that must be mixed with `celsius`. `values` are its own, at the same places and dates."""
    if not lacks_unit(series) or not (np.isfinite(values) & np.isfinite(celsius)).any():
        return series
    if unit := unit_shown_by(values, celsius):
        return converted(series, unit, reference, job)
    raise InputError(
        f"{series.name} does not say whether {series.variable} is in °C or in °F, and a comparison with {reference} "
        f"does not show it. Set UNITS to {hint}."
    )
