"""Reads dated series by zone out of a table, whatever its layout."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...choices import ALL, SEASONS
from ...cube.cube import Cube
from ...cube.quantity import Decision, Quantity
from ...cube.steps import SHOWN_BY_GAPS
from ...cube.timeline import Timeline
from ...drift.decision import with_drift_handled
from ...drift.satellites import overpass_in, possible_satellites
from ...drift.state import drifted_steps, marked
from ...drift.view_times import is_view_time
from ...errors import InputError, listing
from ...runtime.job import Job
from ..table_files.table import Table
from .decoding import as_amounts
from .drift_reading import RowOfZones, TableSurroundings
from .layout import NAMELESS, Layout, find_layout
from .pivot import pivot
from .records import read_as_zones, read_variable
from .zone_fields import repeats


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    """The table's name."""
    variable: str
    zones: np.ndarray
    timeline: Timeline
    values: np.ndarray
    """Steps by zones."""
    quantity: Quantity
    zone_field: str | None = None
    reasons: tuple[Decision, ...] = ()
    """How the dates, the step, the zones and the variable were found, and then what the values mean."""

    @property
    def label(self) -> str:
        return self.quantity.variable

    def keep_steps(self, kept: np.ndarray) -> "Series":
        return replace(self, timeline=self.timeline[kept], values=self.values[kept])

    def seasons(self) -> dict[str, "Series"]:
        """The whole record, then the steps in each season that it has."""
        found = {ALL: self}
        for name, months in SEASONS.items() if self.timeline.step != "year" else ():
            if months and len(kept := self.timeline.in_months(months)):
                found[name] = replace(self, timeline=self.timeline[kept].only(months), values=self.values[kept])
        return found


@dataclass(frozen=True)
class SeriesOptions:
    """The tools' parameters of the same names."""

    value_field: str | None = None
    zone_field: str | None = None
    date_field: str | None = None
    start: Any = None
    end: Any = None
    units: str | None = None
    drift: str = "auto"

    def found_in(self, table: Table) -> "SeriesOptions":
        """A further table may call its zones and dates by the usual names instead of the main table's."""
        zone_field, date_field = (name and table.find(name) for name in (self.zone_field, self.date_field))
        return replace(self, zone_field=zone_field, date_field=date_field)


def read_series(table: Table, options: SeriesOptions, job: Job) -> Series:
    return _series_of(_layout(table, options), options, job)


def value_fields(table: Table, options: SeriesOptions) -> list[str]:
    """The variables that the table offers: what VALUE_FIELD may be set to."""
    return [variable.name for variable in _layout(table, replace(options, value_field=None)).variables]


def read_every_series(table: Table, options: SeriesOptions, job: Job) -> list[Series]:
    """One for each variable of a table that has a field for zones; otherwise the one that it holds."""
    layout = _layout(table, replace(options, value_field=None))
    if not layout.zones.fields or not layout.variables:
        return [_series_of(layout, options, job)]
    return [_series_of(replace(layout, variables=[variable]), options, job) for variable in layout.variables]


def _layout(table: Table, options: SeriesOptions) -> Layout:
    return find_layout(table, options.value_field, options.zone_field, options.date_field)


def _series_of(layout: Layout, options: SeriesOptions, job: Job) -> Series:
    table, series = layout.table, _whole_series(layout, options, job)
    timeline, quantity = series.timeline, series.quantity
    kept = timeline.in_period(options.start, options.end, table.name)
    if possible_satellites(quantity) and not quantity.overpass:
        quantity = replace(quantity, overpass=overpass_in(quantity.variable, quantity.product, table.name))
    series = replace(series, quantity=replace(marked(quantity, timeline[kept]), drift_rule=options.drift))
    if len(layout.variables) == 1 and drifted_steps(timeline[kept], series.quantity).any():
        series = _with_drift_handled(series, layout, options, job)
    series = series.keep_steps(kept)
    if table.next_sheet:
        job.warn(
            f"{table.name} has several sheets, and only the sheet {table.sheet} is read. To read another, load it as "
            "a layer, or write |layername= and the sheet's name after the file's path."
        )
    source = f"{table.name}, sheet {table.sheet}" if table.sheet else table.name
    job.info(f"{source}: {series.variable}, {len(series.zones):,} series, {series.timeline.describe()}.")
    return series


def _with_drift_handled(series: Series, layout: Layout, options: SeriesOptions, job: Job) -> Series:
    def read(table: Table, variable: str | None) -> Cube:
        units = None if is_view_time(variable or "", series.quantity.overpass) else options.units
        chosen = replace(options.found_in(table), value_field=variable, units=units)
        found = _whole_series(_layout(table, chosen), chosen, job)
        values = pd.DataFrame(found.values, columns=found.zones).reindex(columns=series.zones).to_numpy()
        return RowOfZones(found.name, found.timeline, values, found.quantity)

    def variables_in(table: Table) -> list[str]:
        return [*table.fields, *value_fields(table, options.found_in(table))]

    given = RowOfZones(series.name, series.timeline, series.values, series.quantity)
    surroundings = TableSurroundings(layout, series.zones, series.quantity.overpass, read, variables_in, job)
    cube = with_drift_handled(given, surroundings, job)
    values = series.values if cube is given else series.values + np.nan_to_num(cube.load() - given.load())[:, 0]
    return replace(series, values=values, quantity=cube.quantity, reasons=(*series.reasons, cube.quantity.reasons[-1]))


def _whole_series(layout: Layout, options: SeriesOptions, job: Job) -> Series:
    table, zones = layout.table, layout.zones
    if len(layout.variables) == 1:
        variable = layout.variables[0].name
        records, step, quantity = read_variable(layout, layout.variables[0], options.units, job)
        zone_choice = Decision("Zones", listing(zones.fields) or "none", zones.reason)
    else:
        _require_one_place(layout)
        variable = NAMELESS[0]
        records, step, quantity = read_as_zones(layout, options.units, job)
        columns = listing(item.name for item in layout.variables)
        zone_choice = Decision("Zones", columns, "No field names zones, so each of these is a series of its own.")
    names, timeline, values = pivot(table, variable, records, step, job)
    values, quantity = as_amounts(values, quantity, timeline)
    reasons = (
        Decision("Dates", listing(layout.dates.fields) or "the header", layout.dates.reason),
        Decision("Step", timeline.step, f"The dates name only the {step}." if step else SHOWN_BY_GAPS),
        zone_choice,
        Decision("Variable", variable, layout.reason),
        *quantity.reasons,
    )
    zone_field = zones.fields[0] if len(zones.fields) == 1 else None
    return Series(table.name, variable, names, timeline, values, quantity, zone_field, reasons)


def _require_one_place(layout: Layout) -> None:
    """Several columns are series side by side only where each date has one row."""
    table, variables = layout.table, layout.variables
    if not variables:
        raise InputError(
            f"{table.name} has no field of values. Set VALUE_FIELD to one of: {listing(table.fields, 30)}."
        )
    is_by_rows = variables[0].rows is not None
    if layout.zones.fields or (not is_by_rows and repeats(layout.dates.stamps) > len(table) * 0.6):
        names = listing((variable.name for variable in variables), 30)
        raise InputError(f"{table.name} holds several variables. Set VALUE_FIELD to one of them: {names}.")
