"""The one way in for dated rasters: files, folders or xarray objects become a cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...align.mosaic import Mosaic
from ...cube import steps
from ...cube.cube import Cube, Subset
from ...cube.dates import parse_bound
from ...cube.grid import Grid
from ...cube.quantity import PRECIPITATION, Decision
from ...cube.timeline import UNDATED
from ...drift.decision import with_drift_handled
from ...drift.state import drifted_steps
from ...errors import InputError
from ...runtime.job import Job
from ..address import Address, as_list
from ..raster_files import files
from ..raster_files.layer import Layer
from . import accumulation, encoding, infer_time
from .companions import attach_climatology, attach_quality
from .decoding import DecodedLayer
from .drift_reading import RasterSurroundings, marked_quantity
from .one_grid import grid_of_scenes, join_onto
from .selection import Selection, is_quality_layer, select

MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class ReadOptions:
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
    drift: str = "auto"

    def __post_init__(self) -> None:
        if self.first_date and self.step == "auto":
            raise InputError("FIRST_DATE needs a STEP.")


def open_cube(
    source: Any, job: Job, options: ReadOptions | None = None, *, onto: Grid | None = None, resampling: str = "auto"
) -> Cube:
    """Opens a path, a list of paths or an xarray object. Only headers and a small sample are read."""
    options = options or ReadOptions()
    name, layers = list_source(source, job)
    selection = select(layers, name, options.variable or picked_variable(source), options.product)
    return cube_of(name, selection, options, job, onto=onto, resampling=resampling)


def cube_of(
    name: str,
    selection: Selection,
    options: ReadOptions,
    job: Job,
    *,
    onto: Grid | None = None,
    resampling: str = "auto",
) -> Cube:
    whole = _assemble(name, selection, options, job, onto, resampling)
    cube = between(_with_drift_handled(whole, selection, options, job), options)
    when = "no date" if cube.timeline.is_undated else cube.timeline.describe()
    units = f" in {cube.quantity.units_label}" if cube.quantity.units_label else ""
    what = cube.quantity.title or f"{cube.quantity.variable}{units}, {when}"
    job.info(f"{name}: {what}, {cube.grid.height:,} rows by {cube.grid.width:,} columns.")
    if not cube.grid.crs:
        job.warn(f"{name} has no coordinate reference system.")
    return cube


def _with_drift_handled(cube: Cube, selection: Selection, options: ReadOptions, job: Job) -> Cube:
    """It comes before START and END, because the correction learns from the stable years."""

    def assemble(companion: Selection, resampling: str) -> Cube:
        is_temperature = companion.entry is not None or companion.layers[0].is_ours
        part_options = options if is_temperature else replace(options, units=None)
        found = _assemble(companion.layers[0].path.name, companion, part_options, job, None, resampling)
        if found.grid.matches(cube.grid):
            return found
        return _assemble(found.name, companion, part_options, job, cube.grid, resampling)

    wanted = between(cube, options).timeline
    cube.quantity = replace(marked_quantity(cube, selection, wanted), drift_rule=options.drift)
    if not drifted_steps(wanted, cube.quantity).any():
        return cube
    return with_drift_handled(cube, RasterSurroundings(cube, selection, assemble, job), job)


def picked_variable(source: Any) -> str | None:
    """The variable of the loaded layers, leaving aside quality flags. Several leave the choice open."""
    names = {name for item in as_list(source) if not hasattr(item, "dims") and (name := Address.of(item).variable)}
    names = {name for name in names if not is_quality_layer(name)} or names
    return names.pop() if len(names) == 1 else None


def list_source(source: Any, job: Job) -> tuple[str, list[Layer]]:
    if len(sources := as_list(source)) == 1 and hasattr(sources[0], "dims"):
        from ..raster_files.cf_layers import array_layers

        return "the array", array_layers(sources[0])
    paths = [Address.of(item) for item in sources]
    if not paths:
        raise InputError("No input was given. Choose files, layers or a folder.")
    name = paths[0].path.name + (f" (and {len(paths) - 1:,} more)" if len(paths) > 1 else "")
    return name, files.list_layers(paths, job)


def _assemble(
    name: str, selection: Selection, options: ReadOptions, job: Job, onto: Grid | None, resampling: str
) -> Cube:
    layers, product, entry = selection.layers, selection.product, selection.entry
    if (count := sum(layer.count for layer in layers)) > MOST_STEPS or count == 0:
        raise InputError(f"{name} has {count:,} bands; a cube needs from 1 to {MOST_STEPS:,}.")
    _supply_dates(layers, selection, options)
    dates, step = infer_time.date_bands(layers, product, None if options.step == "auto" else options.step)
    quantity, encodings = encoding.resolve(selection, options.units, dates, job)
    parts = [DecodedLayer(layer, encodings[layer]) for layer in layers]
    spans = [slice(end - len(part), end) for part, end in zip(parts, np.cumsum(list(map(len, parts))), strict=True)]

    reasons, amounts = [step, *quantity.reasons], accumulation.Amounts(dates)
    if not layers[0].is_ours:
        supply_dates = partial(_supply_dates, selection=selection, options=options)
        reasons += attach_quality(parts, selection, options.quality, supply_dates, job)
        if entry and entry.climatology:
            attach_climatology(parts, selection, entry.climatology)
        if quantity.standard_name.startswith(PRECIPITATION):
            is_known = step.reason != infer_time.LONE_DATE or dates.is_undated
            amounts = accumulation.to_amounts(
                parts, spans, dates, selection, units_are_given=bool(options.units), step_is_known=is_known
            )
    if amounts.reason:
        reasons.append(Decision("Accumulation", "the amount in each step", amounts.reason))
    quantity, dates = replace(quantity, reasons=tuple(reasons)), amounts.dates
    are_scenes = bool(product and product.scenes_overlap)
    onto = onto or (grid_of_scenes(parts) if are_scenes else None)
    join = partial(Mosaic, name, quantity=quantity, overlaps_may_differ=are_scenes)
    cube = join_onto(onto, resampling, join, parts, [dates[span] for span in spans]) if onto else join(parts, dates)
    return accumulation.HourlyAmounts(cube) if amounts.are_running_totals else cube


def _supply_dates(layers: Sequence[Layer], selection: Selection, options: ReadOptions) -> None:
    if (first := parse_bound("FIRST_DATE", options.first_date)) is not None:
        infer_time.number_bands(layers, first, options.step)
    elif selection.product and selection.product.date:
        for layer in layers:
            layer.stamps, layer.step = steps.seconds([selection.product.date] * layer.count), None
            layer.dated_by = f"what is known of {selection.product.name}"
    elif options.allow_undated and all(layer.stamps is None and layer.count == 1 for layer in layers):
        for layer in layers:
            layer.stamps, layer.step = steps.seconds([UNDATED]), "day"


def between(cube: Cube, options: ReadOptions) -> Cube:
    if cube.timeline.is_undated:
        return cube
    kept = cube.timeline.in_period(options.start, options.end, cube.name)
    return cube if len(kept) == len(cube) else Subset(cube, kept)
