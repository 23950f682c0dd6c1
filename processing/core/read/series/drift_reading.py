"""Gathers what the orbit-drift decision needs to know about a table's series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...cube.cube import Cube
from ...cube.grid import WGS84, Grid, Window
from ...cube.projection import transform
from ...cube.quantity import Quantity
from ...cube.tally import Tally
from ...cube.timeline import Timeline
from ...drift.correction import Locate
from ...drift.satellites import opposite
from ...drift.view_times import is_view_time
from ...runtime.job import Job
from ..table_files.coordinates import find_coordinates
from ..table_files.reader import read_table
from ..table_files.table import Table
from .layout import Layout


class RowOfZones(Cube):
    """Steps by zones, as a cube with one row of cells."""

    def __init__(self, name: str, timeline: Timeline, values: np.ndarray, quantity: Quantity) -> None:
        self.name, self.timeline, self.values, self.quantity = name, timeline, values, quantity
        self.grid = Grid("", 0, 1, 1, 1, 1, values.shape[1])

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.values[bands, None, window.slices[1]].astype(np.float32)


@dataclass(frozen=True)
class TableSurroundings:
    layout: Layout
    zones: np.ndarray
    overpass: str
    read: Callable[[Table, str | None], Cube]
    """Reads a variable of a table for the same zones."""
    variables_in: Callable[[Table], list[str]]
    """Lists a table's variables and fields."""
    job: Job

    def other_overpass(self) -> Cube | None:
        table, name = self.layout.table, self.layout.variables[0].name
        if opposite(name) != name and opposite(name) in self.variables_in(table):
            return self.read(table, opposite(name))
        beside = table.path and table.path.with_name(opposite(table.path.name))
        if not (beside and beside != table.path and beside.is_file()):
            return None
        other = read_table(beside, self.job)
        return self.read(other, opposite(name) if opposite(name) in self.variables_in(other) else None)

    def view_times(self) -> Cube | None:
        table, name = self.layout.table, self.layout.variables[0].name
        # AppEEARS puts several products in one table, and leads each field's name with its product.
        product = name.partition("LST")[0]
        fields = (field for field in table.fields if field.startswith(product) and is_view_time(field, self.overpass))
        return next((self.read(table, field) for field in fields if table.frame[field].notna().any()), None)

    def locator(self) -> Locate | None:
        found = find_coordinates(self.layout.table)
        if not (found and found.crs):
            return None
        by_row = pd.DataFrame(np.column_stack(transform(found.crs, WGS84, found.x, found.y)))
        longitudes, latitudes = by_row.groupby(self.layout.zones.names).first().reindex(self.zones).to_numpy().T
        if not (np.abs(latitudes) <= 90).all():
            return None
        return lambda window: (longitudes[window.slices[1]], latitudes[window.slices[1]])
