"""Where a raster or a table is."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

# NETCDF:"file.nc":t2m, HDF4_EOS:EOS_GRID:"file.hdf":grid:"1 km 16 days NDVI" and HDF5:"file.h5"://Grid/precipitation
SUBDATASET = re.compile(
    r'(?:NETCDF|HDF5|ZARR|HDF4_EOS:EOS_GRID):"?(?P<path>.+?\.\w+)/?"?:(?:.*[:/])?"?(?P<variable>[^":/]+)"?'
)
LAYER_MARK = "|layername="
"""QGIS writes it between a file and the name of a layer or a sheet in it."""
_IN_AN_ARCHIVE = re.compile(r"^/vsi(gzip|zip|tar)/")


@dataclass(frozen=True)
class Address:
    """A file or folder, with what the user chose or set by loading it as a layer."""

    path: Path
    variable: str | None = None
    crs: str = ""
    """Where it differs from the file's."""
    nodata: tuple[tuple[float, float], ...] = ()
    """Ranges of values that are missing, besides the file's own fill."""

    @classmethod
    def of(cls, source: str | PathLike[str]) -> "Address":
        """Reads a path, or GDAL's name for a variable of a file or for a file in an archive."""
        if isinstance(source, Address):
            return source
        found = SUBDATASET.fullmatch(str(source))
        path, variable = (found["path"], found["variable"]) if found else (str(source), None)
        return cls(Path(_IN_AN_ARCHIVE.sub("", path)), variable)

    def __fspath__(self) -> str:
        return str(self.path)


def as_list(source: Any) -> list[Any]:
    """One input or several, as a list."""
    return list(source) if isinstance(source, list | tuple) else [source]
