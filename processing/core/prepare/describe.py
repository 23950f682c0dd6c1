"""What LandTherm sees in a download or a table, and why."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..cube import steps
from ..cube.cube import Cube
from ..cube.grid import WGS84, Grid, middle, parse_crs
from ..cube.quantity import Decision, Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError, listing, quoted
from ..read.address import Address, as_list
from ..read.cubes.reader import ReadOptions, cube_of, list_source, picked_variable
from ..read.cubes.selection import Selection, list_selections, meant
from ..read.series.series import SeriesOptions, read_series, value_fields
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..summaries.periods import absent_steps
from ..zones.areas import is_raster_source

MOST_VARIABLES = 30
_SAMPLED_STEPS, _SAMPLED_SIDE = 24, 500


@dataclass(frozen=True)
class Description:
    """Of one variable of one input."""

    source: str
    variable: str
    decisions: tuple[Decision, ...] = ()
    question: str = ""
    """What a tool would stop and ask, if anything."""


@dataclass(frozen=True)
class Contents:
    descriptions: list[Description]
    passed_over: list[str]
    """Quality flags, side layers, and variables past the limit. Each can be described by naming it."""


def describe(sources: Any, options: ReadOptions, job: Job) -> Contents:
    """The rasters among `sources` are one download. Each table is described alone."""
    sources = as_list(sources)
    if not sources:
        raise InputError("No input was given. Choose files, layers or a folder.")
    rasters = [source for source in sources if is_raster_source(source) or _is_folder(source)]
    tables = [source for source in sources if not any(source is raster for raster in rasters)]
    available = [_raster_variables(rasters, options, job)] if rasters else []
    available += [_table_variables(read_table(source, job), options, job) for source in tables]
    wanted = [variable for variables, _ in available for variable in variables]
    passed_over = [name for _, names in available for name in names]
    passed_over += [variable.name for variable in wanted[MOST_VARIABLES:]]
    wanted = wanted[:MOST_VARIABLES]
    return Contents([_described(variable, job) for variable in job.each(wanted)], passed_over)


@dataclass(frozen=True)
class _Variable:
    source: str
    name: str
    examine: Callable[[], list[Decision]]


def _is_folder(source: Any) -> bool:
    return isinstance(source, str | Path | Address) and Path(source).is_dir()


def _described(variable: _Variable, job: Job) -> Description:
    try:
        decisions = variable.examine()
    except InputError as error:
        job.info(str(error))
        return Description(variable.source, variable.name, question=str(error))
    for topic, answer, reason in decisions:
        job.info(f"    {topic}: {answer}. {reason}")
    return Description(variable.source, variable.name, tuple(decisions))


def _raster_variables(sources: list[Any], options: ReadOptions, job: Job) -> tuple[list[_Variable], list[str]]:
    name, layers = list_source(sources[0] if len(sources) == 1 else sources, job)
    available = list_selections(layers, name, options.product)
    wanted = meant(available, options.variable or picked_variable(sources), name)
    options = replace(options, allow_undated=True)
    variables = [_Variable(name, item.variable, partial(_examine_raster, name, item, options, job)) for item in wanted]
    return variables, [option.variable for option in available if option not in wanted]


def _table_variables(table: Table, options: ReadOptions, job: Job) -> tuple[list[_Variable], list[str]]:
    def examine(field: str | None) -> list[Decision]:
        series = read_series(table, SeriesOptions(field, units=options.units, drift=options.drift), job)
        zones = Decision("Series", f"{len(series.zones):,}, named {quoted(series.zones, 6)}", "")
        reasons = [reason for reason in series.reasons if reason.topic != "Variable"]
        period = Decision("Period", series.timeline.describe(), "")
        in_range = _range(series.values, series.quantity, "every zone and date")
        return [*reasons, zones, period, _holes(series.timeline), in_range]

    try:
        fields: list[str | None] = [options.variable] if options.variable else [*value_fields(table, SeriesOptions())]
    except InputError:
        fields = []  # Reading it gives the same question, which belongs on the page.
    return [_Variable(table.name, field or "values", partial(examine, field)) for field in fields or [None]], []


def _examine_raster(name: str, selection: Selection, options: ReadOptions, job: Job) -> list[Decision]:
    cube, first = cube_of(name, selection, options, job), selection.layers[0]
    files = len({layer.path for layer in selection.layers})
    decisions = [
        Decision("Files", f"{first.path.name}" + f" and {files - 1:,} more" * (files > 1), ""),
        _product(selection, cube, options),
        _grid(cube.grid, is_set=first.crs_is_set),
    ]
    reasons = cube.quantity.reasons
    if cube.timeline.is_undated:
        decisions.append(Decision("Dates", "none", "No band, tag or name has one. The map holds for every date."))
        reasons = tuple(reason for reason in reasons if reason.topic != "Step")
    else:
        decisions += [Decision("Dates", cube.timeline.describe(), f"They come from {first.dated_by}.")]
        decisions += [_holes(cube.timeline)]
    if first.nodata:
        ranges = (f"{low:g}" if low == high else f"{low:g} to {high:g}" for low, high in first.nodata)
        decisions.append(Decision("Further missing values", listing(ranges), "They are set on the QGIS layer."))
    bands = cube.bands if len(cube) <= _SAMPLED_STEPS else np.unique(steps.scattered(_SAMPLED_STEPS, len(cube)))
    window = middle(cube.grid.whole, _SAMPLED_SIDE)
    where = "the whole map" if window == cube.grid.whole else "the middle of the map"
    when = "" if len(cube) == 1 else " on every date" if len(bands) == len(cube) else f" on {len(bands)} dates"
    return [*decisions, *reasons, _range(cube.read(window, bands, Tally()), cube.quantity, where + when)]


def _product(selection: Selection, cube: Cube, options: ReadOptions) -> Decision:
    if selection.layers[0].is_ours:
        return Decision("Product", cube.quantity.product or "none", "LandTherm wrote this file.")
    if not selection.product:
        return Decision("Product", "not recognised", "The file's name and title match no product in the catalogue.")
    reason = (
        "The file's name or title follows its pattern." if options.product == "auto" else "It was given as PRODUCT."
    )
    return Decision("Product", selection.product.name, reason)


def _grid(grid: Grid, *, is_set: bool) -> Decision:
    size = f"{grid.height:,} rows by {grid.width:,} columns of {grid.cell_width:.6g}"
    if not grid.crs:
        return Decision("Grid", size, "The file has no coordinate system. You can set one on its layer in QGIS.")
    crs = parse_crs(grid.crs)
    system = ":".join(crs.to_authority() or ()) or f"the projection {crs.to_dict().get('proj', 'of the file')}"
    answer = f"{size} {'degrees' if crs.is_geographic else crs.linear_units.replace('metre', 'metres')}, in {system}"
    if is_set:
        return Decision("Grid", answer, "The coordinate system is set on the QGIS layer.")
    return Decision("Grid", answer, "The coordinates are in degrees." if grid.crs == WGS84 else "The file states it.")


def _holes(timeline: Timeline) -> Decision:
    if timeline.step == steps.IRREGULAR:
        return Decision("Missing dates", "not known", "The steps are irregular.")
    absent = absent_steps(timeline, timeline.starts[0], timeline.ends[-1])
    if timeline.months and timeline.step != "year" and len(absent):
        absent = absent[absent.in_months(timeline.months)]
    elif timeline.step == "year":
        absent = absent[~np.isin(absent.years, timeline.years) & (absent.years > timeline.years[0])]
    if not len(absent):
        return Decision("Missing dates", "none", "Every step from the first to the last is there.")
    reason = "The steps before and after them are there. Tools treat them as gaps."
    return Decision("Missing dates", f"{len(absent):,}: {listing(absent.labels, 8)}", reason)


def _range(values: np.ndarray, quantity: Quantity, where: str) -> Decision:
    known = values[np.isfinite(values)]
    if not len(known):
        return Decision("Range", "no values", f"Nothing is left in {where}.")
    low, median, high = (
        f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}" for value in np.percentile(known, [0, 50, 100])
    )
    answer = f"{low} to {high} {quantity.units_label}".rstrip() + f", median {median}"
    return Decision("Range", answer, f"It is taken from {where}, where {len(known) / values.size:.0%} have a value.")
