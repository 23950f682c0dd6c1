"""Turns a field's stored numbers into physical values, as products/evidence.py decides."""

from dataclasses import dataclass, replace

import numpy as np

from ...cube.quantity import CELSIUS, DEGREES, PRECIPITATION, Decision, Quantity, is_precipitation, is_temperature
from ...cube.steps import IRREGULAR, days_in
from ...cube.timeline import Timeline
from ...errors import InputError
from ...products import catalogue
from ...products.catalogue import Product, Variable
from ...products.encoding import Encoding
from ...products.evidence import Evidence, interpret
from ...products.plausibility import Sample, can_be_precipitation
from ...products.units import TO_CELSIUS, is_temperature_unit
from ...runtime.job import Job
from ..table_files.missing_codes import without_missing_codes

_SAMPLED_VALUES = 200_000
_DIFFERENCE = r"(?i)(.*_)?(anom\w*|range|dtr|diff\w*|std|stdev|sd|err(or)?|unc\w*|bias)(_.*)?"
_RATES = {"day": "mm day-1", "month": "mm month-1", "year": "mm year-1"}
_ABSOLUTE_ZERO = TO_CELSIUS["K"][1], -459.67
# More impossible values than this are a second unit, not slips.
_MOST_IMPOSSIBLE = 0.01


@dataclass(frozen=True)
class FieldFacts:
    """What is known of a field before its values are looked at."""

    source: str
    label: str
    given_units: str | None = None
    stated_units: str = ""
    product: Product | None = None
    entry: Variable | None = None
    spans_seasons: bool = True
    step_days: float | None = None


def decode(stored: np.ndarray, facts: FieldFacts, job: Job) -> tuple[np.ndarray, Quantity]:
    """Physical values, and what they measure. The codes in `stored` become NaN."""
    entry = facts.entry or Variable("")
    units = facts.given_units or facts.stated_units or entry.units
    is_rain = is_precipitation(entry.standard_name)
    in_degrees = is_temperature(entry.standard_name) or is_temperature_unit(units)
    gaps = np.count_nonzero(np.isnan(stored))
    if fills := _fills(entry, facts.product, in_degrees=in_degrees):
        stored[np.isin(stored.round(3), np.round(fills, 3))] = np.nan
    # 99.9 may be a day's rain in millimetres, but not in inches.
    without_missing_codes(stored, is_amount=is_rain and not units.startswith("in"), is_temperature=in_degrees)
    sample = stored[stored == stored]
    sample = sample[:: len(sample) // _SAMPLED_VALUES + 1]
    # Exports often keep a layer's name after its metres or its rate were turned into millimetres.
    is_convertible = is_rain and entry.units and not entry.units.endswith(("mm", "in"))
    if is_convertible and not can_be_precipitation(Sample(sample), entry.units, facts.step_days or days_in("month")):
        entry = replace(entry, units="")
    # Only from days to months does too much rain for a rate rule out inches too. Whole numbers may be tenths.
    shows_rain_unit = is_rain and 1 <= (facts.step_days or 0) <= 31 and not Sample(sample).is_whole
    meaning = interpret(
        Evidence(
            source=facts.source,
            variable=facts.label,
            sample=lambda: sample,
            product=facts.product,
            entry=entry,
            given_units=facts.given_units,
            units=facts.stated_units,
            long_name="difference" * (in_degrees and catalogue.matches(_DIFFERENCE, facts.label)),
            declares_fill=True,
            step_days=facts.step_days if shows_rain_unit else None,
            spans_seasons=facts.spans_seasons,
            # What a satellite or a model gives is not in Fahrenheit without saying so.
            may_be_fahrenheit=is_rain or facts.product not in catalogue.products().values(),
        )
    )
    values = meaning.encoding.decode(stored)
    _check_impossible(stored, values, meaning.encoding, facts, job)
    quantity = _completed(meaning.quantity, meaning.encoding.per, int(np.isnan(values).sum() - gaps))
    for warning in meaning.warnings:
        job.warn(warning)
    if told := [f"{topic}: {answer}. {reason}" for topic, answer, reason in quantity.reasons if answer != "unknown"]:
        job.info(f"{facts.source}, {facts.label}. {' '.join(told)}")
    return values, quantity


def as_amounts(values: np.ndarray, quantity: Quantity, timeline: Timeline) -> tuple[np.ndarray, Quantity]:
    """Precipitation rates, as steps by zones, become the amount in each step."""
    per = next((per for per, units in _RATES.items() if units == quantity.units), None)
    if not per or not quantity.standard_name.startswith(PRECIPITATION) or timeline.step == IRREGULAR:
        return values, quantity
    return values * timeline.lengths_in(per)[:, None], replace(quantity, units="mm", cell_method="sum")


def _fills(entry: Variable, product: Product | None, *, in_degrees: bool) -> list[float]:
    """An export may leave the product's fill as it is, or scale and convert it with the values."""
    fills = [*_ABSOLUTE_ZERO * in_degrees, *filter(None, [entry.fill])]
    if product and entry.scale and entry.fill is not None and (scaled := entry.fill * entry.scale + entry.offset):
        fills += [scaled, scaled + _ABSOLUTE_ZERO[0]] if in_degrees else [scaled]
    return fills


def _check_impossible(stored: np.ndarray, values: np.ndarray, encoding: Encoding, facts: FieldFacts, job: Job) -> None:
    if not encoding.possible or not len(impossible := stored[np.isnan(values) & ~encoding.missing(stored)]):
        return
    found = f"{facts.source}: {len(impossible):,} values of {facts.label}, such as {impossible[0]:g},"
    if len(impossible) > _MOST_IMPOSSIBLE * len(stored) and len(np.unique(impossible)) > 3:
        raise InputError(f"{found} cannot be in the same unit as the others. Convert them to one unit.")
    job.warn(f"{found} are physically impossible, and are read as missing.")


def _completed(quantity: Quantity, per: str, missing: int) -> Quantity:
    """The unit says more than the name of whether this is a temperature. A rate stays one until its step is known."""
    if quantity.units in (CELSIUS, DEGREES):
        quantity = replace(quantity, standard_name=quantity.standard_name or "temperature")
    elif is_temperature(quantity.standard_name):
        quantity = replace(quantity, standard_name="")
    if per != "step":
        quantity = replace(quantity, units=_RATES[per], cell_method="mean")
    decision = Decision("Values left out", f"{missing:,}", "They are codes for a missing value, or are impossible.")
    return replace(quantity, reasons=(*quantity.reasons, decision)) if missing else quantity
