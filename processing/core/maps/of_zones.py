"""Maps of a table whose rows are zones."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyogrio

from ..cube.colours import DIVERGING
from ..cube.legend import Legend, Panel
from ..errors import InputError, listing, quoted
from ..read.table_files.table import Table
from ..runtime import geopackage
from ..runtime.job import Job
from ..zones.polygons import dissolve, polygons_only
from .legends import season_panels
from .results import Result, ZoneMap, panel_of, shown_values, titled


class Zones(NamedTuple):
    names: np.ndarray
    shapes: np.ndarray
    crs: str
    are_named: bool
    """False if they are only numbered."""


def zones_of(table: Table, field: str | None, job: Job) -> Zones:
    field = table.field("ZONE_FIELD", field, ("zone",))
    names, shapes = dissolve(table, table.labels(field, job), job)
    return Zones(names, polygons_only(shapes), table.crs, bool(field))


def stored_legend(path: Path | None, layer: str | None, job: Job) -> Legend | None:
    if path is None or path.suffix.lower() != ".gpkg":
        return None
    info = pyogrio.read_info(geopackage.safe_to_read(path, job.scratch_folder), layer or 0)
    return Legend.from_tags(info["layer_metadata"] or {}, path.name)


def zone_result(table: Table, legend: Legend | None, fields: Sequence[str], zones: Zones | None, job: Job) -> Result:
    """The legend's panels, or else `fields`. A table without shapes takes those of `zones`, by name."""
    legend = legend or Legend(Path(table.name).stem)
    if not legend.panels and {"zone", "season", "slope", "significant"} <= set(table.fields):
        # A table of trends from a file that cannot hold a legend. Without a unit, colours must suggest none.
        slope = Panel("slope", "", "Change per decade", colours=DIVERGING["other"], significance="significant")
        legend = replace(legend, panels=season_panels(slope))
    chosen = (_panels_of(field, legend) if field in table.fields else titled(field, legend) for field in fields)
    panels = list(chain.from_iterable(chosen))
    maps = [found for panel in panels or legend.panels if (found := _zone_map(table, panel, zones, job))]
    if not maps:
        numeric = [field for field in table.fields if table.is_numeric(field)]
        advice = f"Set VARIABLE to one of: {listing(numeric, 30)}." if numeric else "To outline it, give it as ZONES."
        raise InputError(f"{table.name} does not say which values to map. {advice}")
    return Result(legend, maps, table.name)


def _panels_of(field: str, legend: Legend) -> list[Panel]:
    """One for each of the legend's sets of rows."""
    parts = {panel.rows: panel for panel in reversed(legend.panels) if panel.rows}
    if not parts:
        return [panel_of(field, legend)]
    found = [(panel_of(field, replace(legend, panels=(part,))), part) for part in reversed(parts.values())]
    return [
        replace(panel, rows=part.rows, title=f"{field}, {part.title}" if panel.title == field else panel.title)
        for panel, part in found
    ]


def _zone_map(table: Table, panel: Panel, zones: Zones | None, job: Job) -> ZoneMap | None:
    """None if the table has no such rows."""
    if not {panel.band, *(panel.rows or ())[:1]} <= set(table.fields):
        return None
    rows = np.flatnonzero(table.texts(panel.rows[0]) == panel.rows[1]) if panel.rows else np.arange(len(table))
    if not len(rows):
        return None
    field = table.find("zone", "city", "name")
    names = table.texts(field)[rows] if field else np.full(len(rows), "", object)
    if table.find("date") and len(set(names)) < len(names):
        raise InputError(
            f"{table.name} has several dates for each zone. Map the result of Trend by zone and season, "
            "or filter the layer to one date."
        )
    if table.geometry is not None:
        part = replace(table, frame=table.frame.iloc[rows], geometry=table.geometry[rows])
        shapes, crs = polygons_only(dissolve(part, (rows + 1).astype(str), job)[1]), table.crs
    else:
        shapes, crs = _shapes_by_name(table, names, zones, job)
    values = table.stored_numbers(panel.band)[rows]
    is_tested = panel.significance in table.fields
    doubtful = (table.stored_numbers(panel.significance)[rows] == 0) if is_tested else np.zeros(len(rows), bool)
    values, doubtful = shown_values(panel, values, doubtful)
    drawn = np.array([shape is not None for shape in shapes])
    return ZoneMap(panel, names[drawn], shapes[drawn], crs, values[drawn], doubtful[drawn])


def _shapes_by_name(table: Table, names: np.ndarray, zones: Zones | None, job: Job) -> tuple[np.ndarray, str]:
    if zones is None:
        raise InputError(f"{table.name} has no shapes. Give the zones' polygons as ZONES.")
    shapes = dict(zip(zones.names, zones.shapes, strict=True))
    unknown = [name for name in names if name not in shapes]
    if len(unknown) == len(names):
        raise InputError(
            f"No zone of {table.name} ({quoted(names)}) is among the polygons ({quoted(zones.names)}). "
            "Set ZONE_FIELD to the field that names them."
        )
    if len(set(names)) < len(names):
        raise InputError(f"{table.name} has several rows for a zone. Filter the layer to one row for each.")
    if unknown:
        job.warn(f"These zones have no polygon, and are not drawn: {quoted(unknown)}.")
    return np.array([shapes.get(name) for name in names], object), zones.crs
