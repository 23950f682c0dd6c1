"""Finds the layers that go with a variable, such as its quality flags, and pairs them with it band by band."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...cube import steps
from ...cube.dates import find_date
from ...cube.quantity import Decision
from ...cube.timeline import Timeline
from ...errors import InputError
from ...products import catalogue
from ...products.quality import QualityRule
from ...runtime.job import Job
from ..address import Address
from ..raster_files import files
from ..raster_files.band_labels import file_variable
from ..raster_files.gdal_layers import GdalLayer
from ..raster_files.layer import Layer
from .decoding import Companion, DecodedLayer
from .selection import Selection


def attach_quality(
    parts: Sequence[DecodedLayer],
    selection: Selection,
    level: str,
    supply_dates: Callable[[Sequence[Layer]], None],
    job: Job,
) -> list[Decision]:
    decisions, entry = [], selection.entry
    for kind, rules in (("quality", entry.quality), ("cloud", entry.clouds)) if entry and level != "any" else ():
        for pattern, terms in rules.items():
            if flags := _companions(selection, pattern, job):
                supply_dates(flags)
                _pair(parts, flags, rule := QualityRule(terms, level))
                decisions.append(Decision(f"{kind.title()} mask", rule.text, f"{flags[0].variable} came with it."))
                break
        else:
            if rules:
                reason = f"{selection.variable} came without its {kind} layer"
                job.warn(f"{reason}, so QUALITY={level} masks {'nothing' if kind == 'quality' else 'no clouds'}.")
                decisions.append(Decision(f"{kind.title()} mask", "none", f"{reason}."))
    return decisions


def _companions(selection: Selection, pattern: str, job: Job) -> list[Layer]:
    """The layers named like `pattern`: among those given or, failing that, in files beside them."""
    if given := [layer for layer in selection.others if catalogue.matches(pattern, layer.variable)]:
        return given
    return layers_beside(selection, partial(catalogue.matches, pattern), job)


def layers_beside(selection: Selection, is_wanted: Callable[[str], bool], job: Job) -> list[Layer]:
    """Where each date is a file: the same product's files of the wanted variable, for the same dates."""
    single = [layer for layer in selection.layers if isinstance(layer, GdalLayer) and layer.count == 1]
    stamps = {layer.stamps[0] for layer in single if layer.stamps is not None}
    beside = [
        file
        for folder in {layer.path.parent for layer in single}
        for file in filter(files.is_raster, folder.iterdir())
        if is_wanted(file_variable(file.stem))
        and catalogue.product_in(file.name) in (selection.product, None)
        and (date := find_date(file.stem))
        and date.stamp in stamps
    ]
    return layers_in(beside, selection, job)


def layers_in(paths: Iterable[Path], selection: Selection, job: Job) -> list[Layer]:
    """A coordinate system that the user set on the selection's layer holds for these files too."""
    first = selection.layers[0]
    return files.list_layers([Address(path, crs=first.grid.crs * first.crs_is_set) for path in paths], job)


def _pair(parts: Sequence[DecodedLayer], flags: Sequence[Layer], rule: QualityRule) -> None:
    by_date: dict[int, list[tuple[Layer, int]]] = defaultdict(list)
    for layer in flags:
        for band, stamp in enumerate(_stamps(layer)):
            by_date[stamp].append((layer, band))
    for part in parts:
        bands = []
        for stamp in _stamps(part.layer):
            fitting = [pair for pair in by_date[stamp] if pair[0].grid == part.grid or pair[0].grid.matches(part.grid)]
            if not fitting:
                raise InputError(
                    f"{part.name} has no {flags[0].variable} layer for {np.datetime64(stamp, 's').item():%Y-%m-%d}, "
                    "though other dates do. Download it, or set QUALITY=any in Build cube."
                )
            bands.append(next((pair for pair in fitting if pair[0].path == part.layer.path), fitting[0]))
        part.quality.append((Companion(bands), rule))


def _stamps(layer: Layer) -> list[int]:
    return [] if layer.stamps is None else layer.stamps.astype(np.int64).tolist()


def attach_climatology(parts: Sequence[DecodedLayer], selection: Selection, variable: str) -> None:
    """Berkeley Earth's climatology has 365 days; 29 February takes the day before's."""
    layers = {layer.path: layer for layer in selection.others if layer.variable == variable and layer.count == 365}
    for part in parts:
        if part.layer.path not in layers:
            raise InputError(f"{part.name} holds anomalies but not the {variable} to add them to.")
        leap_year_days = Timeline.of(steps.seconds(part.layer.stamps), "day").slots // 24
        part.climatology = Companion([(layers[part.layer.path], day - (day >= 59)) for day in leap_year_days.tolist()])
