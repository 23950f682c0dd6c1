"""Works out how a variable's stored numbers become physical values."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..job import Job
from ..products import units as known_units
from ..products.catalogue import Variable
from .grid import Window
from .layer import Layer
from .quantity import CELSIUS, PRECIPITATION, Quantity, is_temperature
from .selection import Selection

_SOIL_WATER = "volume_fraction_of_condensed_water_in_soil"
_UNDECLARED_FILL = -9999.0
_MODIS_LST_SCALE = 0.02
_FEWEST_BANDS, _MOST_BANDS, _SAMPLED_VALUES, _SAMPLED_SIDE, _ENOUGH_VALUES = 12, 300, 2**22, 1500, 1000


@dataclass(frozen=True)
class Encoding:
    """value = stored * scale + offset, where stored is no fill and lies in `valid`, and value lies in `possible`."""

    scale: float = 1.0
    offset: float = 0.0
    fills: tuple[float, ...] = ()
    valid: tuple[float, float] | None = None
    possible: tuple[float, float] | None = None
    per: str = "step"
    """For precipitation, the period that a value is an amount of."""
    units_inferred: bool = False

    def then(self, scale: float, offset: float = 0.0) -> "Encoding":
        return replace(self, scale=self.scale * scale, offset=self.offset * scale + offset)

    def leaves_alone(self, stored: np.ndarray) -> bool:
        """A quick look that spares clean float32 values the decoding."""
        if stored.dtype != np.float32 or (self.scale, self.offset) != (1, 0) or self.valid:
            return False
        low, high = np.fmin.reduce(stored), np.fmax.reduce(stored)
        lowest, highest = self.possible or (-1e29, 1e29)
        return bool(lowest <= low and high <= min(highest, 1e29)) and not any(
            low <= fill <= high for fill in self.fills
        )

    def missing(self, stored: np.ndarray) -> np.ndarray:
        if self.valid:
            missing = ~((stored >= self.valid[0]) & (stored <= self.valid[1]))
        else:
            # NetCDF's default fill, and the extremes that GIS programs use as nodata.
            missing = ~(np.abs(stored) < 1e30) if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        for fill in self.fills:
            if not self.valid or self.valid[0] <= fill <= self.valid[1]:
                missing |= stored == fill
        return missing


def resolve(selection: Selection, units: str | None, job: Job) -> tuple[Quantity, dict[Layer, Encoding]]:
    """The quantity, and each layer's encoding. Layers that are stored alike are judged together."""
    alike: dict[tuple, list[Layer]] = defaultdict(list)
    for layer in selection.layers:
        tags = layer.attributes
        alike[layer.dtype, str(tags.get("units")), "scale_factor" in tags, _declares_fill(layer)].append(layer)
    encodings: dict[Layer, Encoding] = {}
    quantities = {}
    for layers in alike.values():
        judge = _Judge(layers, selection, units, job)
        encodings |= {layer: judge.encoding(layer) for layer in layers}
        quantities[judge.quantity.units] = layers[0].path.name, judge.quantity
    if len(stated := [f"{name} is in {unit}" for unit, (name, _) in quantities.items() if unit]) > 1:
        raise InputError(f"The files are in different units: {', '.join(stated)}.")
    # A record joined to its forecast is in part a forecast.
    origin = max(str(layer.attributes.get("origin", "")) if layer.is_ours else "" for layer in selection.layers)
    return replace(quantities[max(quantities)][1], origin=origin), encodings


class _Judge:
    """Weighs a file's tags, the catalogue and a sample of the values, because each alone can mislead."""

    def __init__(self, layers: Sequence[Layer], selection: Selection, units: str | None, job: Job) -> None:
        self.layers, self.job, self.first = layers, job, layers[0]
        self.entry = Variable("") if self.first.is_ours else selection.entry or Variable("")
        self.declared_units = units or str(self.first.attributes.get("units", "")).strip()
        self.conversion = Encoding()
        self.zero_is_fill = False
        product = selection.product
        credit = product.credit if product else ""
        self.quantity = Quantity(
            variable=selection.variable,
            standard_name=self.entry.standard_name or str(self.first.attributes.get("standard_name", "")),
            units=self.declared_units or self.entry.units,
            cell_method="sum" if "time: sum" in str(self.first.attributes.get("cell_methods")) else "mean",
            kind=self.entry.kind,
            depth=self.entry.depth,
            product=product.name if product else "",
            platform=product.platform if product else self.entry.platform,
            credit="synthetic sample data" if "synthetic" in self.first.origin.lower() else credit,
        )
        if self.first.is_ours:
            self.quantity = Quantity.from_tags({**self.first.attributes, "variable": selection.variable})
            if known_units.temperature_unit(self.declared_units) in (None, CELSIUS):
                return
        name = self.quantity.standard_name
        if known_units.temperature_unit(self.declared_units) or (is_temperature(name) and not self.declared_units):
            self._as_temperature()
        elif "precipitation" in name or name == "rainfall_flux":
            self._as_precipitation()
        elif name == _SOIL_WATER:
            self._as_soil_water()
        elif self.entry.units == "1":
            self.quantity = replace(self.quantity, units="1")
        elif self.entry.loose and self.entry.kind == "continuous":
            self.quantity = replace(self.quantity, standard_name=str(self.first.attributes.get("standard_name", "")))

    def encoding(self, layer: Layer) -> Encoding:
        stored, conversion = self._storage(layer), self.conversion
        stored = replace(stored, fills=(*stored.fills, 0)) if self.zero_is_fill else stored
        converted = stored.then(conversion.scale, conversion.offset)
        return replace(
            conversion, scale=converted.scale, offset=converted.offset, fills=stored.fills, valid=stored.valid
        )

    def _storage(self, layer: Layer) -> Encoding:
        """From stored numbers to the provider's units."""
        tagged, entry = _tagged(layer), self.entry
        fills = (*tagged.fills, *([] if entry.fill is None else [entry.fill]))
        if entry.scale is None:
            return replace(tagged, fills=fills, valid=entry.valid or tagged.valid)
        # MOD13's HDF files give a scale of 10000, meaning divide.
        inverted = np.isclose(tagged.scale * entry.scale, 1)
        if tagged.scale != 1 and not inverted and layer.dtype.kind != "f":
            usual = np.isclose(tagged.scale, entry.scale)
            return replace(tagged, fills=fills, valid=entry.valid) if usual else tagged
        if self._still_packed:
            return Encoding(entry.scale, entry.offset, fills, entry.valid)
        return Encoding(fills=tagged.fills)

    @cached_property
    def _still_packed(self) -> bool:
        values = self._sample[(self._sample != 0) & (self._sample != self.entry.fill)]
        return bool(
            np.percentile(np.abs(values), 90) > self.entry.largest if len(values) else self.first.dtype.kind != "f"
        )

    @cached_property
    def _sample(self) -> np.ndarray:
        """Stored values from bands spread over the record, without the declared fill."""
        bands = [(layer, band) for layer in self.layers for band in range(layer.count)]
        # Without a declared fill, zeros may stand for it in the cloudy bands alone.
        enough = _ENOUGH_VALUES if _declares_fill(self.first) or self.entry.scale else np.inf
        count = int(np.clip(_SAMPLED_VALUES // self.first.grid.whole.cells, _FEWEST_BANDS, _MOST_BANDS))
        picks = np.unique(np.linspace(0, len(bands) - 1, count).astype(int)).tolist()
        spare = [index for index in range(0, len(bands), len(bands) // 200 + 1) if index not in picks]
        values, informative = [], 0
        for turn, index in enumerate(picks + spare):
            if informative >= enough or (turn >= len(picks) and informative):
                break
            self.job.check_cancelled()
            layer, band = bands[index]
            stored = layer.read(_middle(layer.grid.whole), np.array([band]))
            values.append(stored[~_tagged(layer).missing(stored)].astype(np.float64))
            informative += int(np.count_nonzero(values[-1]))
        return np.concatenate(values)

    def _as_temperature(self) -> None:
        storage, declared = self._storage(self.first), known_units.temperature_unit(self.declared_units)
        values = self._sample[(self._sample != 0) & ~storage.missing(self._sample)] * storage.scale + storage.offset
        typical = float(np.median(values)) if len(values) else 273 * ((declared or self.entry.units) == "K")
        if 7500 <= typical <= 20000 and self.quantity.standard_name == "surface_temperature":
            self.job.info(f"{self.first.variable} holds MODIS's stored numbers; multiplied by {_MODIS_LST_SCALE}.")
            self.conversion, typical = Encoding(_MODIS_LST_SCALE), typical * _MODIS_LST_SCALE
        # Kelvin near zero are anomalies, or were converted without changing the label.
        unit = "degF" if declared == "degF" else "K" if 150 < typical < 400 else CELSIUS
        if (unit == CELSIUS and abs(typical) > 100) or (unit, declared) == ("K", CELSIUS):
            raise InputError(
                f"{self.first.path.name}: {self.first.variable} is around {typical:,.0f}, which cannot be a "
                f"temperature in {declared or 'kelvin or degrees C'}. Its scale factor may be missing; "
                "otherwise give its UNITS in Build cube."
            )
        inferred = not declared and (storage.scale == 1 and self.conversion.scale == 1)
        if inferred:
            self.job.info(f"{self.first.variable} has no units; its values show it to be in {unit}.")
        converted = self.conversion.then(*known_units.TO_CELSIUS[unit])
        self.conversion = replace(converted, possible=(-150, 150), units_inferred=inferred)
        self.quantity = replace(self.quantity, units=CELSIUS)
        if unit == "K":
            self.zero_is_fill = storage.offset == 0
        elif not _declares_fill(self.first) and self._zeros_stand_out(storage):
            self.job.warn(
                f"{self.first.variable} declares no nodata, and exact zeros far outnumber the values near them. "
                "They are read as missing, not as 0 °C."
            )
            self.zero_is_fill = True

    def _zeros_stand_out(self, storage: Encoding) -> bool:
        zeros = int(np.count_nonzero(self._sample == 0))
        near = self._sample[(self._sample != 0) & (np.abs(self._sample * storage.scale) <= 2)]
        # Real zeros are about as frequent as the next value, or as a tenth of a degree's worth of values.
        expected = max(float(np.unique(near, return_counts=True)[1].max(initial=0)), len(near) / 400, 0.5)
        return 10 * expected < zeros < len(self._sample)

    def _as_precipitation(self) -> None:
        if not self.quantity.units:
            self.job.warn(
                f"{self.first.variable} has no units and is read as millimetres in each step. "
                "If it is a rate, set PRODUCT or UNITS in Build cube."
            )
        if unit := known_units.precipitation_unit(self.quantity.units or "mm"):
            # Packing leaves small negative amounts; large ones are fill values.
            self.conversion = Encoding(scale=unit[0], per=unit[1], possible=(-50, np.inf))
            self.quantity = replace(self.quantity, standard_name=PRECIPITATION, units="mm", cell_method="sum")
        else:
            self.quantity = replace(self.quantity, standard_name="")

    def _as_soil_water(self) -> None:
        if known_units.is_water_mass(self.quantity.units):
            top, bottom = map(int, re.findall(r"\d+", self.entry.depth))
            self.conversion = Encoding(scale=1 / (10 * (bottom - top)))
        self.quantity = replace(self.quantity, units="m3 m-3")


def _declares_fill(layer: Layer) -> bool:
    # xarray's arrays mark their gaps with NaN and need no declaration.
    return "_FillValue" in layer.attributes or "missing_value" in layer.attributes or not layer.path.is_absolute()


def _numbers(layer: Layer, key: str) -> list[float]:
    """A numeric attribute, by way of its text: GDAL gives text, and a float32 0.02 should stay 0.02."""
    text = " ".join(map(str, np.atleast_1d(layer.attributes.get(key, ""))))
    return [float(number) for number in re.findall(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", text)]


def _tagged(layer: Layer) -> Encoding:
    """The encoding that the file itself declares."""
    fills = _numbers(layer, "_FillValue") + _numbers(layer, "missing_value")
    limits = _numbers(layer, "valid_range") or _numbers(layer, "valid_min") + _numbers(layer, "valid_max")
    # The limits apply to packed integers. Beside floats, or as floats, they may be in either form.
    in_stored_form = layer.dtype.kind != "f" and np.asarray(layer.attributes.get("valid_range", 0)).dtype.kind != "f"
    return Encoding(
        scale=(_numbers(layer, "scale_factor") or [1.0])[0],
        offset=(_numbers(layer, "add_offset") or [0.0])[0],
        fills=tuple(dict.fromkeys(fills if _declares_fill(layer) else [_UNDECLARED_FILL])),
        valid=(limits[0], limits[1]) if len(limits) == 2 and in_stored_form else None,
    )


def _middle(window: Window) -> Window:
    height, width = min(window.height, _SAMPLED_SIDE), min(window.width, _SAMPLED_SIDE)
    return Window((window.height - height) // 2, (window.width - width) // 2, height, width)
