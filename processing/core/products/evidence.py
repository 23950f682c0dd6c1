"""Decides what a variable's numbers mean, for rasters and tables alike.

Each question is answered by the first of these that speaks:

1. the user's parameter;
2. the file's own tags, unless its product is known to tag wrongly;
3. the catalogue's entry for a recognised product or layer;
4. the values, where exactly one reading is physically possible.

Otherwise an error names the possible readings. Each decision keeps its reason, in `Quantity.reasons`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..cube.quantity import CELSIUS, DEGREES, PRECIPITATION, Decision, Quantity, is_precipitation, is_temperature
from ..errors import InputError
from . import plausibility
from .catalogue import Product, Variable
from .encoding import Encoding
from .plausibility import Sample
from .units import is_temperature_unit, is_water_mass, precipitation_unit, split_factor, temperature_unit

_SOIL_WATER = "volume_fraction_of_condensed_water_in_soil"
_ANOMALY = re.compile(r"(?<![a-z])(anom(aly|alies)?|departures?|difference)(?![a-z])", re.IGNORECASE)
_NO_UNIT = ("", "unknown", "none", "n/a", "-")
_MOST_CLASSES = 64


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that is known of one variable."""

    source: str
    """The file's name, for messages."""
    variable: str
    sample: Callable[[], np.ndarray]
    """Gives stored numbers from all over the record, without the declared fill. It is called only if it is needed."""
    product: Product | None = None
    entry: Variable | None = None
    given_units: str | None = None
    """The user's UNITS. Any unit may have a factor, as in `0.1 degC`."""
    units: str = ""
    """This and the next six are the file's tags."""
    standard_name: str = ""
    long_name: str = ""
    is_sum: bool = False
    lists_classes: bool = False
    storage: Encoding = field(default_factory=Encoding)
    """The declared scale, offset, fill and valid range."""
    declares_fill: bool = False
    stored_as_integers: bool = False
    step_days: float | None = None
    """The usual length of a step, if there are dates."""
    spans_seasons: bool = False
    """The sample has days or months from all over the year."""
    may_be_fahrenheit: bool = False
    """For tables, which weather services publish in either system and seldom label.

    A temperature that may be in °C or in °F then keeps its values, in `degrees`. Precipitation of unknown unit keeps
    them too, with no unit.
    """
    units_parameter: str = "UNITS"
    """Where the user can state the units, for messages."""


@dataclass(frozen=True)
class Meaning:
    quantity: Quantity
    storage: Encoding
    """From stored numbers to the provider's unit."""
    conversion: Encoding
    """From the provider's unit to the quantity's."""
    warnings: tuple[str, ...] = ()

    @property
    def encoding(self) -> Encoding:
        return self.encoding_for(self.storage)

    def encoding_for(self, storage: Encoding) -> Encoding:
        """For a file of the same variable that is packed with another scale."""
        converted = storage.then(self.conversion.scale, self.conversion.offset)
        return replace(
            self.conversion,
            scale=converted.scale,
            offset=converted.offset,
            fills=(*storage.fills, *self.conversion.fills),
            valid=storage.valid,
            excluded=storage.excluded,
        )


def interpret(evidence: Evidence) -> Meaning:
    """Temperatures become °C, and precipitation millimetres per `conversion.per`."""
    return _Interpreter(evidence).meaning()


class _Interpreter:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.entry = evidence, evidence.entry or Variable("")
        self.reasons: list[Decision] = []
        self.warnings: list[str] = []
        self.tagged_units = "" if evidence.units.strip().lower() in _NO_UNIT else evidence.units.strip()
        self.stated_units = (evidence.given_units or "").strip() or self.tagged_units
        self.provider = evidence.product.name if evidence.product else f"a layer called {evidence.variable}"
        self.is_anomaly = bool(_ANOMALY.search(f"{evidence.variable} {evidence.standard_name} {evidence.long_name}"))
        self.quantity = self._named_quantity()
        self.storage = self._storage()

    def meaning(self) -> Meaning:
        name, base = self.quantity.standard_name, split_factor(self.stated_units)[1]
        if temperature_unit(base) or (is_temperature(name) and base.lower() in ("", DEGREES)):
            conversion = self._temperature()
        elif is_precipitation(name) and (not base or precipitation_unit(base)):
            conversion = self._precipitation()
        elif name == _SOIL_WATER and self.entry.depth:
            conversion = self._soil_water()
        else:
            conversion = self._other()
        return Meaning(replace(self.quantity, reasons=tuple(self.reasons)), self.storage, conversion, (*self.warnings,))

    def _decide(self, topic: str, answer: str, reason: str, **changes: Any) -> None:
        self.reasons.append(Decision(topic, answer, reason))
        self.quantity = replace(self.quantity, **changes)

    def _named_quantity(self) -> Quantity:
        evidence, entry, product = self.evidence, self.entry, self.evidence.product
        # A word in a name says less than the file's own tag.
        names = (evidence.standard_name, entry.standard_name)
        is_hint = entry.loose and not (product and entry in product.variables)
        return Quantity(
            variable=evidence.variable,
            standard_name=next(filter(None, names if is_hint else names[::-1]), ""),
            cell_method="sum" if evidence.is_sum else "mean",
            depth=entry.depth,
            product=product.name if product else "",
            platform=product.platform if product else entry.platform,
            credit=product.credit if product else "",
        )

    @cached_property
    def _stored(self) -> Sample:
        codes = [*plausibility.CODES_FOR_MISSING, *filter(None, [self.entry.fill])]
        return Sample(self.evidence.sample(), self.evidence.stored_as_integers).without(codes)

    @cached_property
    def _sample(self) -> Sample:
        """In the provider's unit."""
        stored, storage = self._stored, self.storage
        if (storage.scale, storage.offset) == (1, 0):
            return stored
        return Sample(stored.values[~storage.missing(stored.values)] * storage.scale + storage.offset)

    def _storage(self) -> Encoding:
        # The product's scale, fill and valid range are those of its own unit.
        tagged, entry = self.evidence.storage, Variable("") if self._was_converted() else self.entry
        fills = (*tagged.fills, *([] if entry.fill is None else [entry.fill]))
        storage = replace(tagged, fills=fills, valid=entry.valid or tagged.valid)
        reason = "The file's tags give it."
        if entry.scale is not None:
            # MOD13's HDF files give a scale of 10000, meaning divide.
            is_usual = np.isclose(tagged.scale, entry.scale) or np.isclose(tagged.scale * entry.scale, 1)
            if not is_usual and (tagged.scale, tagged.offset) != (1, 0):
                storage = tagged
            elif (is_usual and self.evidence.stored_as_integers) or self._is_still_packed():
                storage = replace(storage, scale=entry.scale, offset=entry.offset)
                reason = f"It is the scale of {self.provider}, and the values are still in their stored form."
            else:
                storage = replace(tagged, scale=1.0, offset=0.0, valid=None)
                self._decide("Scale", "none", f"The values {self._stored.describe()}, so they are already scaled.")
        if (storage.scale, storage.offset) != (1, 0):
            self._decide(
                "Scale", f"times {storage.scale:g}" + f", plus {storage.offset:g}" * bool(storage.offset), reason
            )
        if codes := ", ".join(f"{fill:g}" for fill in dict.fromkeys(storage.fills)):
            if entry.fill is not None and entry.fill not in tagged.fills and entry.fill in storage.fills:
                reason = f"{entry.fill:g} is the fill value of {self.provider}."
            else:
                reason = "The file declares it." if self.evidence.declares_fill else "It is never a measured value."
            self._decide("Missing values", codes, reason)
        return storage

    def _was_converted(self) -> bool:
        """Such as MODIS's kelvin, saved again in °C or in tenths under the layer's name."""
        both = self.stated_units, self.entry.units
        is_packed_temperature = self.entry.scale is not None and all(map(is_temperature_unit, both))
        return is_packed_temperature and len(set(map(plausibility.to_celsius, both))) > 1

    def _is_still_packed(self) -> bool:
        if split_factor(self.evidence.given_units or "")[0] != 1:
            return False
        if self._stored.is_blank:
            return self.evidence.stored_as_integers
        large = np.percentile(np.abs(self._stored.values[self._stored.values != 0]), 90)
        if self.evidence.product is None and self.entry.largest < large <= 255 and self.entry.units == "1":
            raise InputError(
                f"{self.evidence.source}: the values of {self.evidence.variable} {self._stored.describe()}, so they "
                f"were scaled, but nothing says how. Set {self.evidence.units_parameter} to the factor, such as 0.01."
            )
        return bool(large > self.entry.largest)

    def _known_units(self) -> tuple[str, str]:
        """What the user, the tags or the catalogue say, and why. A provider's factor is gone once values are scaled."""
        if self.evidence.given_units:
            return self.stated_units, "It was given as UNITS."
        factor, base = split_factor(self.entry.units)
        is_unscaled = factor != 1 and (self.storage.scale, self.storage.offset) == (1, 0)
        if is_unscaled and self._sample.is_whole and split_factor(self.tagged_units)[0] == 1:
            return self.entry.units, f"It is how {self.provider} is stored, and the values are whole numbers."
        if self.tagged_units:
            return self.tagged_units, "The file states it."
        return "" if is_unscaled else base, f"It is the unit of {self.provider}."

    def _question(self, problem: str, candidates: list[str]) -> InputError:
        evidence = self.evidence
        return InputError(
            f"{evidence.source}: the values of {evidence.variable} {self._sample.describe()}, {problem}. "
            f"Set {evidence.units_parameter} to the unit that they are in, such as {' or '.join(candidates)}."
        )

    def _ask_among(self, candidates: list[str], what: str, usual: list[str]) -> InputError:
        if not candidates:
            return self._question(f"which cannot be {what} in any usual unit. A scale factor may be missing", usual)
        candidates = [{plausibility.MODIS_LST: "0.02 K"}.get(unit, unit) for unit in candidates]
        return self._question("and nothing says which of several possible units is meant", candidates)

    def _temperature(self) -> Encoding:
        units, reason = self._known_units()
        is_air = self.quantity.standard_name.startswith("air")
        is_stated = bool(self.stated_units) and units.lower() != DEGREES
        sample = self._sample.without(plausibility.NEVER_CELSIUS)
        is_known = is_temperature_unit(units)
        if sample.is_blank or (is_known and self._fits(sample, units, is_stated=is_stated)):
            units = units if is_known else CELSIUS
        else:
            units = self._temperature_by_values(sample, units, is_air=is_air, is_stated=is_stated)
            reason = f"The values {sample.describe()}, and no other usual unit makes them temperatures on Earth."
            if units in (CELSIUS, DEGREES):
                reason = f"The values {sample.describe()}, so they are not in kelvin."
                reason += " Set UNITS to say whether they are in °C or in °F." * (units == DEGREES)
        if units == DEGREES:
            self._decide("Unit", "degrees, left as they are", reason, units=DEGREES)
            return Encoding(possible=(-150, 200))
        scale, offset = plausibility.to_celsius(units)
        is_absolute = offset < -100
        if not is_absolute and self.is_anomaly:
            offset = 0
        self._decide("Unit", "°C" if units == CELSIUS else f"{units}, converted to °C", reason, units=CELSIUS)
        inferred = not self.stated_units and self.storage.scale == scale == 1
        fills = self._temperature_fills(sample, is_absolute=is_absolute, is_celsius=(scale, offset) == (1, 0))
        return Encoding(scale, offset, fills, possible=(-150, 150), units_inferred=inferred)

    def _fits(self, sample: Sample, units: str, *, is_stated: bool) -> bool:
        """A stated unit is believed for cloud tops and the stratosphere too, and a product's where it was scaled."""
        if not (is_stated or self.storage.scale != 1):
            return plausibility.can_be_temperature(sample, units, is_air=False)
        scale, offset = plausibility.to_celsius(units)
        return bool(-135 < sample.percentiles[1] * scale + offset < 100)

    def _temperature_by_values(self, sample: Sample, known: str, *, is_air: bool, is_stated: bool) -> str:
        evidence = self.evidence
        candidates = plausibility.temperature_units(sample, is_air=is_air, spans_seasons=evidence.spans_seasons)
        if not self.quantity.standard_name.startswith("surface"):
            candidates = [unit for unit in candidates if not unit.endswith("stored numbers")]
        if is_stated:
            # Kelvin near zero are differences, or were converted without changing the label.
            allowed = [CELSIUS, plausibility.MODIS_LST] if temperature_unit(known) == "K" else []
            if not (candidates := [unit for unit in candidates if unit in allowed]):
                raise self._question(f"which cannot be a temperature in {known}", ["K", "0.1 degC"])
            return candidates[0]
        if not known and self.entry.units and plausibility.can_be_temperature(sample, self.entry.units, is_air=is_air):
            candidates = list(dict.fromkeys([self.entry.units, *candidates]))
        if CELSIUS in candidates and "degF" in candidates:
            candidates.remove("degF")
            # Grids, and what comes from a satellite or a model, are not in Fahrenheit without saying so.
            if candidates == [CELSIUS] and evidence.may_be_fahrenheit and not self.entry.units:
                return DEGREES
        if len(candidates) != 1:
            raise self._ask_among(candidates, "a temperature", ["K", "0.1 degC"])
        return candidates[0]

    def _temperature_fills(self, sample: Sample, *, is_absolute: bool, is_celsius: bool) -> tuple[float, ...]:
        if self.storage.offset:
            return ()
        if is_absolute:
            return (0,)
        fills = plausibility.NEVER_CELSIUS if is_celsius and self.storage.scale == 1 else ()
        # Earth Engine writes zeros outside a region even where it declares another fill. Stations have no such zeros.
        is_varied = sample.distinct > 20 or not self.evidence.declares_fill
        if (
            self.is_anomaly
            or self.evidence.may_be_fahrenheit
            or not (is_varied and plausibility.zeros_stand_out(sample))
        ):
            return fills
        reason = f"In {self.evidence.variable}, exact zeros far outnumber the values near them."
        self._decide("Zeros", "missing", reason)
        self.warnings.append(f"{reason} They are read as missing, not as 0 °C.")
        return (*fills, 0)

    def _precipitation(self) -> Encoding:
        units, reason = self._known_units()
        is_departure = self.is_anomaly or plausibility.has_departures(self._sample)
        name = PRECIPITATION + "_anomaly" * is_departure
        if not units and not is_departure:
            units = self._precipitation_by_values()
            reason = f"The values {self._sample.describe()}, which is too much for a rate or for metres."
        if not units:
            reason = "Nothing states it, and the values do not show it."
            self._decide("Unit", "unknown", reason, standard_name=name, cell_method="sum")
            return Encoding()
        factor, base = split_factor(units)
        millimetres, per = precipitation_unit(base) or (1.0, "step")
        answer = (
            f"{units}, converted to mm in each step"
            if (factor * millimetres, per) != (1, "step")
            else "mm in each step"
        )
        self._decide("Unit", answer, reason, standard_name=name, units="mm", cell_method="sum")
        if is_departure:
            self._decide("Negative values", "kept", "The name or the values show that these are anomalies.")
            return Encoding(factor * millimetres, per=per)
        # Packing leaves small negative amounts; larger ones are fill values.
        return Encoding(factor * millimetres, per=per, possible=(-0.9, np.inf), never_negative=True)

    def _precipitation_by_values(self) -> str:
        if (days := self.evidence.step_days) is None:
            return ""
        candidates = plausibility.precipitation_units(self._sample, days)
        if self.entry.units and plausibility.can_be_precipitation(self._sample, self.entry.units, days):
            candidates.insert(0, self.entry.units)
        if len(candidates) == 1:
            return candidates[0]
        if self.evidence.may_be_fahrenheit:
            return ""
        raise self._ask_among(candidates, "precipitation", ["0.1 mm", "mm"])

    def _soil_water(self) -> Encoding:
        units, reason = self._known_units()
        self._decide("Unit", f"{units}, given as m³/m³", reason, units="m3 m-3")
        if not is_water_mass(units):
            return Encoding()
        top, bottom = map(int, re.findall(r"\d+", self.entry.depth))
        return Encoding(scale=1 / (10 * (bottom - top)))

    def _other(self) -> Encoding:
        evidence, entry = self.evidence, self.entry
        units, reason = ("1", "It is a ratio.") if entry.units == "1" else self._known_units()
        if entry.loose and entry.kind == "continuous" and entry.units != "1":
            # The unit contradicts what the name suggested.
            self.quantity = replace(self.quantity, standard_name=evidence.standard_name)
        factor, units = split_factor(units)
        factor *= split_factor(evidence.given_units or "")[0] if entry.units == "1" else 1
        self._decide("Unit", units or "unknown", reason if units else "Nothing states it.", units=units)
        if entry.kind != "continuous":
            answer = "class codes" if entry.kind == "class" else "a count in each cell"
            self._decide("Kind", answer, f"That is what {self.provider} holds.", kind=entry.kind)
        elif evidence.lists_classes and not units:
            self._decide("Kind", "class codes", "The file lists classes or their colours.", kind="class")
        elif evidence.stored_as_integers and not (units or evidence.entry) and self.storage.scale == 1:
            is_few = 1 < self._stored.distinct <= min(_MOST_CLASSES, len(self._stored.values) / 10)
            self.quantity = replace(self.quantity, may_be_classes=is_few)
        return Encoding(factor)
