"""Gathers the evidence on what a raster's numbers mean, and gives each of its layers an encoding."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...cube.grid import Window, middle
from ...cube.quantity import CELSIUS, Decision, Quantity
from ...cube.result_titles import band_title
from ...cube.steps import scattered
from ...cube.timeline import Timeline
from ...errors import InputError
from ...products.encoding import Encoding
from ...products.evidence import Evidence, Meaning, interpret
from ...products.units import temperature_unit
from ...runtime.job import Job
from ..raster_files.layer import Layer
from .selection import Selection

_UNDECLARED_FILL = -9999.0
_FEWEST_BANDS, _MOST_BANDS, _SAMPLED_VALUES, _SAMPLED_SIDE = 12, 300, 2**21, 1000


def resolve(
    selection: Selection, units: str | None, dates: Timeline, job: Job
) -> tuple[Quantity, dict[Layer, Encoding]]:
    """The quantity, and each layer's encoding. Layers that are stored alike are judged together."""
    alike: dict[tuple, list[Layer]] = defaultdict(list)
    for layer in selection.layers:
        tags = layer.attributes
        key = layer.dtype, str(tags.get("units")), tagged(layer).scale == 1, _declares_fill(layer), layer.is_ours
        alike[key].append(layer)
    encodings: dict[Layer, Encoding] = {}
    quantities = {}
    for layers in alike.values():
        meaning, first = _meaning(layers, selection, units, dates, job), tagged(layers[0])
        for warning in meaning.warnings:
            job.warn(warning)
        encodings |= {layer: meaning.encoding_for(_storage(meaning.storage, first, tagged(layer))) for layer in layers}
        quantities[meaning.quantity.units] = layers[0].path.name, meaning.quantity
    if len(stated := [f"{name} is in {unit}" for unit, (name, _) in quantities.items() if unit]) > 1:
        raise InputError(f"The files are in different units: {', '.join(stated)}.")
    quantity = quantities[max(quantities)][1]
    if "synthetic" in selection.layers[0].origin.lower() and not selection.layers[0].is_ours:
        quantity = replace(quantity, credit="synthetic sample data")
    # A record joined to its forecast is in part a forecast.
    origin = max(str(layer.attributes.get("origin", "")) if layer.is_ours else "" for layer in selection.layers)
    return replace(quantity, origin=origin), encodings


def _meaning(layers: Sequence[Layer], selection: Selection, units: str | None, dates: Timeline, job: Job) -> Meaning:
    first, tags = layers[0], layers[0].attributes
    evidence = Evidence(
        source=first.path.name,
        variable=selection.variable,
        sample=partial(_sample, layers, job),
        given_units=units,
        units=str(tags.get("units", "")),
        standard_name=str(tags.get("standard_name", "")),
        long_name=str(tags.get("long_name", "")),
        is_sum="time: sum" in str(tags.get("cell_methods")),
        lists_classes="flag_values" in tags,
        storage=tagged(first),
        declares_fill=_declares_fill(first),
        stored_as_integers=first.dtype.kind != "f",
        step_days=None if dates.is_undated else float(np.median(dates.days)),
        spans_seasons=dates.step != "year" and len(np.unique(dates.slots)) >= 12 and dates.year_count > 1,
        units_parameter="UNITS in Build cube",
    )
    if not first.is_ours:
        return interpret(replace(evidence, product=selection.product, entry=selection.entry))
    quantity = Quantity.from_tags({**tags, "variable": selection.variable})
    quantity = replace(quantity, title=band_title(tags, selection.variable, first.path.name))
    if temperature_unit(units or quantity.units) in (None, CELSIUS):
        reason = Decision("Unit", quantity.units_label or "none", "LandTherm wrote this file, and its tags are final.")
        return Meaning(replace(quantity, reasons=(reason,)), tagged(first), Encoding())
    converted = interpret(evidence)
    return replace(converted, quantity=replace(quantity, units=CELSIUS, reasons=converted.quantity.reasons))


def _storage(decided: Encoding, first: Encoding, this: Encoding) -> Encoding:
    """Each file keeps its own scale and fill, unless the first one's tags were overruled."""
    added = tuple(fill for fill in decided.fills if fill not in first.fills)
    storage = replace(decided, fills=(*this.fills, *added), excluded=this.excluded)
    if (decided.scale, decided.offset) != (first.scale, first.offset):
        return storage
    return replace(
        storage, scale=this.scale, offset=this.offset, valid=this.valid if decided == first else decided.valid
    )


def _sample(layers: Sequence[Layer], job: Job) -> np.ndarray:
    """Stored values from bands spread over the record, without the declared fill, on the first layer's scale."""
    first, packing = layers[0], tagged(layers[0])
    starts = np.cumsum([0, *(layer.count for layer in layers)])
    # Where many dates are stored together, reading one costs as much as reading them all.
    side = min(_SAMPLED_SIDE, max(int((4 * _SAMPLED_VALUES / first.chunk[0]) ** 0.5), 16))
    count = int(np.clip(_SAMPLED_VALUES // min(first.grid.whole.cells, side**2), _FEWEST_BANDS, _MOST_BANDS))
    spread = scattered(_MOST_BANDS, starts[-1])
    order = np.arange(starts[-1]) if starts[-1] <= _FEWEST_BANDS else spread[np.sort(np.unique(spread, True)[1])]
    # With a declared fill a few bands do. Without one, zeros may stand for it in the cloudy bands alone.
    count = min(count, 4 if first.grid.whole.cells > 10_000 else _FEWEST_BANDS) if _declares_fill(first) else count
    values = []
    for picks in np.split(order, range(count, len(order), count)):
        owners = np.searchsorted(starts, picks, "right") - 1
        for owner in np.unique(owners):
            job.check_cancelled()
            layer, encoding = layers[owner], tagged(layers[owner])
            for window in _sampled_windows(layer.grid.whole, side):
                stored = layer.read(window, np.sort(picks[owners == owner]) - starts[owner])
                stored = stored[~encoding.missing(stored)].astype(np.float64)
                if (encoding.scale, encoding.offset) != (packing.scale, packing.offset):
                    stored = (stored * encoding.scale + encoding.offset - packing.offset) / packing.scale
                values.append(stored[:: len(stored) // 200_000 + 1])
        if any(map(np.any, values)):
            break
    return np.concatenate(values)


def _sampled_windows(whole: Window, side: int) -> list[Window]:
    """The middle of a large map, and two of its corners, where a clipped one has its fill."""
    if (centre := middle(whole, side)) == whole:
        return [whole]
    height, width = -(-centre.height // 4), -(-centre.width // 4)
    return [centre, Window(0, 0, height, width), Window(whole.height - height, whole.width - width, height, width)]


def _declares_fill(layer: Layer) -> bool:
    # xarray's arrays mark their gaps with NaN and need no declaration.
    return "_FillValue" in layer.attributes or "missing_value" in layer.attributes or not layer.path.is_absolute()


def _numbers(layer: Layer, key: str) -> list[float]:
    """A numeric attribute, by way of its text: GDAL gives text, and a float32 0.02 should stay 0.02."""
    if key not in layer.attributes:
        return []
    text = " ".join(map(str, np.atleast_1d(layer.attributes[key])))
    return [float(number) for number in re.findall(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", text)]


def tagged(layer: Layer) -> Encoding:
    """The encoding that the file itself declares, and the nodata that the user set on its QGIS layer."""
    fills = _numbers(layer, "_FillValue") + _numbers(layer, "missing_value")
    valid_range = _numbers(layer, "valid_range") or _numbers(layer, "valid_min") + _numbers(layer, "valid_max")
    # The limits apply to packed integers. Beside floats, or as floats, they may be in either form.
    in_stored_form = layer.dtype.kind != "f" and np.asarray(layer.attributes.get("valid_range", 0)).dtype.kind != "f"
    scale, offset = (_numbers(layer, "scale_factor") or [1.0])[0] or 1.0, (_numbers(layer, "add_offset") or [0.0])[0]
    # QGIS compares its nodata with the scaled values, and allows for rounding.
    ranges = [sorted((bound - offset) / scale for bound in bounds) for bounds in layer.nodata]
    return Encoding(
        scale=scale,
        offset=offset,
        fills=tuple(dict.fromkeys(fills if _declares_fill(layer) else [_UNDECLARED_FILL])),
        valid=(valid_range[0], valid_range[1]) if len(valid_range) == 2 and in_stored_form else None,
        excluded=tuple((low - 1e-6 * abs(low), high + 1e-6 * abs(high)) for low, high in ranges),
    )
