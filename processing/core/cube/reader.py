"""The one way in for dated rasters: files, folders or xarray objects become a cube."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..choices import QUALITIES, STEPS, choose
from ..errors import InputError
from ..job import Job
from ..products import catalogue
from ..products.quality import QualityRule
from . import accumulation, dating, encoding, files, steps
from .address import Address
from .cube import Cube, Subset
from .dates import parse_bound
from .decoding import Companion, DecodedLayer
from .grid import Grid
from .layer import Layer
from .mosaic import Mosaic
from .quantity import PRECIPITATION
from .selection import Selection, companions, is_quality_layer, select
from .timeline import UNDATED, Timeline

MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class Reading:
    """How to read a source. The fields are the tools' parameters of the same names."""

    variable: str | None = None
    start: Any = None
    end: Any = None
    product: str = "auto"
    quality: str = "good"
    units: str | None = None
    first_date: Any = None
    step: str = "auto"
    allow_undated: bool = False
    """Takes a single map without a date, such as elevation."""

    def __post_init__(self) -> None:
        choose("PRODUCT", self.product, ["auto", *catalogue.products()])
        choose("QUALITY", self.quality, QUALITIES)
        choose("STEP", self.step, STEPS)
        if self.first_date and self.step == "auto":
            raise InputError("FIRST_DATE needs a STEP.")


def open_cube(
    source: Any, job: Job, reading: Reading | None = None, *, onto: Grid | None = None, resampling: str = "auto"
) -> Cube:
    """Opens a path, a list of paths or an xarray object. Only headers and a small sample are read."""
    reading = reading or Reading()
    name, layers = list_source(source, job)
    selection = select(layers, name, reading.variable or picked_variable(source), reading.product)
    return cube_of(name, selection, reading, job, onto=onto, resampling=resampling)


def cube_of(
    name: str, selection: Selection, reading: Reading, job: Job, *, onto: Grid | None = None, resampling: str = "auto"
) -> Cube:
    cube = between(_assemble(name, selection, reading, job, onto, resampling), reading)
    when = "no date" if cube.timeline.is_undated else cube.timeline.describe()
    units = f" in {cube.quantity.units_label}" if cube.quantity.units_label else ""
    job.info(
        f"{name}: {cube.quantity.variable}{units}, {when}, {cube.grid.height:,} rows by {cube.grid.width:,} columns."
    )
    if not cube.grid.crs:
        job.warn(f"{name} has no coordinate reference system.")
    return cube


def _as_list(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def picked_variable(source: Any) -> str | None:
    """The variable of the loaded layers, leaving aside quality flags. Several leave the choice open."""
    names = {item.variable for item in _as_list(source) if isinstance(item, Address) and item.variable}
    names = {name for name in names if not is_quality_layer(name)} or names
    return names.pop() if len(names) == 1 else None


def list_source(source: Any, job: Job) -> tuple[str, list[Layer]]:
    if hasattr(source, "dims"):
        from .cf_layers import array_layers

        return "the array", array_layers(source)
    paths = [Path(path) for path in _as_list(source)]
    if not paths:
        raise InputError("No input was given. Choose files, layers or a folder.")
    name = paths[0].name + (f" (and {len(paths) - 1:,} more)" if len(paths) > 1 else "")
    return name, files.list_layers(paths, job)


def _assemble(name: str, selection: Selection, reading: Reading, job: Job, onto: Grid | None, resampling: str) -> Cube:
    layers, product, entry = selection.layers, selection.product, selection.entry
    if (count := sum(layer.count for layer in layers)) > MOST_STEPS or count == 0:
        raise InputError(f"{name} has {count:,} bands; a cube needs from 1 to {MOST_STEPS:,}.")
    _supply_dates(layers, selection, reading)
    dates, step = dating.date_bands(layers, product, None if reading.step == "auto" else reading.step)
    quantity, encodings = encoding.resolve(selection, reading.units, dates, job)
    parts = [DecodedLayer(layer, encodings[layer]) for layer in layers]
    spans = [slice(end - len(part), end) for part, end in zip(parts, np.cumsum(list(map(len, parts))), strict=True)]

    running_totals = False
    if not layers[0].is_ours:
        _attach_quality(parts, selection, reading, job)
        if entry and entry.climatology:
            _attach_climatology(parts, selection, entry.climatology)
        if quantity.standard_name.startswith(PRECIPITATION):
            dates, running_totals = accumulation.to_amounts(parts, spans, dates, selection, reading.units, reading.step)
    join = partial(Mosaic, name, quantity=quantity, overlaps_may_differ=bool(product and product.scenes_overlap))
    cube = _join_onto(onto, resampling, join, parts, [dates[span] for span in spans]) if onto else join(parts, dates)
    return accumulation.HourlyAmounts(cube) if running_totals else cube


def _join_onto(
    grid: Grid, resampling: str, join: Callable[..., Cube], parts: Sequence[DecodedLayer], dates: Sequence[Timeline]
) -> Cube:
    """Tiles that line up are joined first, so that regridding leaves no seams between them."""
    from .regrid import regrid  # numba takes a third of a second to import

    lattices: dict[Grid, list[int]] = defaultdict(list)
    for index, part in enumerate(parts):
        lattices[next((known for known in lattices if known.locate(part.grid)), part.grid)].append(index)
    cubes = [
        regrid(
            join([parts[index] for index in own], Timeline.joined([dates[index] for index in own])), grid, resampling
        )
        for own in lattices.values()
    ]
    if len(cubes) == 1:
        return cubes[0]
    return join(cubes, Timeline.joined([cube.timeline for cube in cubes]), overlaps_may_differ=True)


def _supply_dates(layers: Sequence[Layer], selection: Selection, reading: Reading) -> None:
    if (first := parse_bound("FIRST_DATE", reading.first_date)) is not None:
        dating.number_bands(layers, first, reading.step)
    elif selection.product and selection.product.date:
        for layer in layers:
            layer.stamps, layer.step = steps.seconds([selection.product.date] * layer.count), None
    elif reading.allow_undated and all(layer.stamps is None and layer.count == 1 for layer in layers):
        for layer in layers:
            layer.stamps, layer.step = steps.seconds([UNDATED]), "day"


def _attach_quality(parts: Sequence[DecodedLayer], selection: Selection, reading: Reading, job: Job) -> None:
    if reading.quality == "any" or not (selection.entry and selection.entry.quality):
        return
    for pattern, rule in selection.entry.quality.items():
        if flags := companions(selection, pattern, job):
            _supply_dates(flags, selection, reading)
            _pair(parts, flags, QualityRule(rule, reading.quality))
            return
    job.warn(f"{selection.variable} came without its quality layer, so QUALITY={reading.quality} masks nothing.")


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
        part.quality = Companion(bands), rule


def _stamps(layer: Layer) -> list[int]:
    return [] if layer.stamps is None else layer.stamps.astype(np.int64).tolist()


def _attach_climatology(parts: Sequence[DecodedLayer], selection: Selection, variable: str) -> None:
    """Berkeley Earth's climatology has 365 days; 29 February takes the day before's."""
    layers = {layer.path: layer for layer in selection.others if layer.variable == variable and layer.count == 365}
    for part in parts:
        if part.layer.path not in layers:
            raise InputError(f"{part.name} holds anomalies but not the {variable} to add them to.")
        leap_year_days = Timeline.of(steps.seconds(part.layer.stamps), "day").slots // 24
        part.climatology = Companion([(layers[part.layer.path], day - (day >= 59)) for day in leap_year_days.tolist()])


def between(cube: Cube, reading: Reading) -> Cube:
    if cube.timeline.is_undated:
        return cube
    kept = cube.timeline.between(parse_bound("START", reading.start), parse_bound("END", reading.end, is_end=True))
    if not len(kept):
        raise InputError(f"{cube.name} has no steps between START and END. It has {cube.timeline.describe()}.")
    return cube if len(kept) == len(cube) else Subset(cube, kept)
