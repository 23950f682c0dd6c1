"""The user's zones, each as one shape with a name."""

from dataclasses import dataclass

import numpy as np

from ..cube.cube import Cube
from ..errors import InputError
from ..read.table_files.table import Table
from ..runtime.job import Job
from .polygons import PolygonZones, dissolve, polygons_only


@dataclass(frozen=True, eq=False)
class NamedPolygons:
    table: Table
    names: np.ndarray
    geometry: np.ndarray

    @classmethod
    def of(cls, table: Table, field: str | None, job: Job) -> "NamedPolygons":
        names, geometry = dissolve(table, table.labels(field, job, usual=("zone", "name")), job)
        return cls(table, names, polygons_only(geometry))

    @classmethod
    def as_one(cls, table: Table, job: Job) -> "NamedPolygons":
        return cls(table, *dissolve(table, np.full(len(table), "the area", object), job))

    def on(self, cube: Cube) -> PolygonZones:
        zones = PolygonZones(self.names, self.geometry, self.table.crs, cube.grid)
        if zones.extent is None:
            raise InputError(f"No polygon of {self.table.name} overlaps {cube.name}. Check their coordinate systems.")
        return zones
