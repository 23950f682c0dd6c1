"""Opens zones, regions or a mask, which may be polygons or a raster."""

from os import PathLike
from typing import Any

from ..cube.cube import Cube
from ..read.address import Address
from ..read.cubes.open_many import open_map
from ..read.raster_files.files import leads_to_rasters
from ..read.table_files.reader import read_table
from ..read.table_files.table import Table
from ..runtime.job import Job


def is_raster_source(source: Any) -> bool:
    return hasattr(source, "dims") or (isinstance(source, str | PathLike) and leads_to_rasters(Address.of(source).path))


def open_areas(source: Any, job: Job) -> Table | Cube:
    return open_map(source, job) if is_raster_source(source) else read_table(source, job)
