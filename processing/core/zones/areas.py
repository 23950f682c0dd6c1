"""Opens zones, regions or a mask, which may be polygons or a raster."""

from os import PathLike
from typing import Any

from ..cube.address import Address
from ..cube.cube import Cube
from ..cube.files import leads_to_rasters
from ..cube.several import open_map
from ..job import Job
from ..table.reader import read_table
from ..table.table import Table


def is_raster_source(source: Any) -> bool:
    return hasattr(source, "dims") or (isinstance(source, str | PathLike) and leads_to_rasters(Address.of(source).path))


def open_areas(source: Any, job: Job) -> Table | Cube:
    return open_map(source, job) if is_raster_source(source) else read_table(source, job)
