"""Finds where the rows of a table lie."""

from typing import NamedTuple

import numpy as np
import shapely

from ...cube.grid import WGS84
from .field_names import EASTINGS, LATITUDES, LONGITUDES, NORTHINGS
from .table import Table


class Coordinates(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    """NaN for a row that has none."""
    crs: str
    source: str
    """Where they were found, for a message."""

    @property
    def could_be_degrees(self) -> bool:
        return not ((np.abs(self.x) > 360) | (np.abs(self.y) > 90)).any()


def find_coordinates(table: Table, ignoring: str = "") -> Coordinates | None:
    """From the features' centres, a pair of fields that is not named in `ignoring`, or Earth Engine's `.geo`."""
    if table.geometry is not None:
        return Coordinates(*_centres(table.geometry), table.crs, "their geometry")
    for eastings, northings, crs in ((LONGITUDES, LATITUDES, WGS84), (EASTINGS, NORTHINGS, "")):
        east, north = table.find(*eastings), table.find(*northings)
        if east and north and ignoring not in (east, north) and table.is_numeric(east) and table.is_numeric(north):
            return Coordinates(_axis(table, east), _axis(table, north), crs, f"the fields {east} and {north}")
    if ".geo" in table.fields:
        shapes = shapely.from_geojson(table.frame[".geo"].to_numpy(object, na_value=None), on_invalid="ignore")
        return Coordinates(*_centres(shapes), WGS84, "the field .geo")
    return None


def _axis(table: Table, field: str) -> np.ndarray:
    """A station at 99.9 degrees is no code for a missing value, however many rows it has."""
    stored = table.stored_numbers(field)
    return np.where(np.abs(stored) <= 360, stored, table.numbers(field))


def _centres(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = np.where(shapely.is_empty(shapes), None, shapely.centroid(shapes))
    return shapely.get_x(points), shapely.get_y(points)
