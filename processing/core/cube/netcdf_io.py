"""Opens NetCDF and HDF5 files without disturbing QGIS or xarray, which may have them open too."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from .layer import unreadable

NETCDF_LOCK = NETCDF4_PYTHON_LOCK
"""The NetCDF library cannot be called from two threads at once. xarray's lazy arrays take the same lock."""

# The library frees its list of open files with the last of them, even while another thread adds to it. QGIS draws
# NetCDF layers on threads that do not take our lock, so this empty file stays open to keep the list alive.
with NETCDF_LOCK:
    _KEPT_OPEN = netCDF4.Dataset(os.devnull, "w", memory=1024, format="NETCDF3_CLASSIC")


def signature(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise unreadable(path, error) from error


@contextmanager
def opened(path: Path) -> Iterator[netCDF4.Dataset]:
    """HDF5 shares its state among all who open one path, and then crashes on string variables (its issue 5359).

    A file that is mapped into memory has a state of its own. Only the pages that are read are loaded.
    """
    is_hdf5 = signature(path).startswith(b"\x89HDF")
    try:
        with NETCDF_LOCK, path.open("rb") as raw:
            memory = mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) if is_hdf5 else None
            # Even for a file in memory, the library wants the name of one that exists.
            with netCDF4.Dataset(os.devnull if is_hdf5 else path, memory=memory) as file:
                yield file
    except (OSError, RuntimeError, UnicodeDecodeError) as error:
        raise unreadable(path, error) from error
