"""Opens NetCDF and HDF5 files without disturbing QGIS or xarray, which may have them open too."""

import ctypes
import mmap
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from ..errors import unreadable

NETCDF_LOCK = NETCDF4_PYTHON_LOCK
"""The NetCDF library cannot be called from two threads at once. xarray's lazy arrays take the same lock."""
_SMALL_BYTES = 2**20

# The library frees its list of open files with the last of them, even while another thread adds to it. QGIS draws
# NetCDF layers on threads that do not take our lock, so this empty file stays open to keep the list alive.
# Its name is its own, because version 4.10 takes two open files of one name to have one format.
# Where no file has that name, a thread-safe HDF5 prints twenty lines of errors. Nothing is written under the name.
_KEPT_NAME = "landtherm-kept-open" if sys.platform == "win32" else "/dev/zero"
with NETCDF_LOCK:
    _KEPT_OPEN = netCDF4.Dataset(_KEPT_NAME, "w", memory=1024, format="NETCDF3_CLASSIC")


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
    in_memory = signature(path).startswith(b"\x89HDF") or not _is_nameable(path)
    try:
        # Even for a file in memory, the library wants the name of one that exists.
        with (
            NETCDF_LOCK,
            _mapped(path) if in_memory else nullcontext() as memory,
            netCDF4.Dataset(os.devnull if in_memory else path, memory=memory) as file,
        ):
            yield file
    except (OSError, RuntimeError, UnicodeDecodeError) as error:
        raise unreadable(path, error) from error


@contextmanager
def _mapped(path: Path) -> Iterator[Any]:
    with path.open("rb") as raw:
        size = os.fstat(raw.fileno()).st_size
        if size < _SMALL_BYTES and not signature(path).startswith(b"\x89HDF"):
            # The library reads a NetCDF 3 header in pieces, which may reach past the end of a small file.
            yield raw.read() + bytes(_SMALL_BYTES)
            return
        with mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as memory:
            # By address: the library never lets go of a map that it fails to open, and Windows would lock the file.
            yield (ctypes.c_char * size).from_address(np.frombuffer(memory, np.uint8).ctypes.data)


class Store(xr.backends.NetCDF4DataStore):
    """Shows xarray a group of an `opened` file, without asking how its variables are compressed.

    On Windows, that question has HDF5 try to load each of its plug-ins, three times for every variable.
    """

    def open_store_variable(self, name: str, var: netCDF4.Variable) -> xr.Variable:
        return super().open_store_variable(name, _WithoutFilters(var))


class _WithoutFilters:
    def __init__(self, variable: netCDF4.Variable) -> None:
        self._variable = variable

    def __getattr__(self, name: str) -> Any:
        return getattr(self._variable, name)

    def filters(self) -> None:
        return None


@contextmanager
def created(path: Path) -> Iterator[netCDF4.Dataset]:
    """A new file. Hold NETCDF_LOCK while entering, using and leaving it."""
    with _nameable(path) as name, netCDF4.Dataset(name, "w") as file:
        yield file


def _is_nameable(path: Path) -> bool:
    """On Windows, the library cannot open a path with letters such as é (netcdf4-python's issue 941)."""
    return sys.platform != "win32" or str(path.absolute()).isascii()


@contextmanager
def _nameable(path: Path) -> Iterator[Path]:
    """A path that the library can write, and whose file ends up at `path`."""
    if _is_nameable(path):
        yield path
    elif _is_nameable(alias := _short_name(path.parent) / path.name):
        yield alias
    else:
        # The temporary folder has the user's name in it.
        shared = None if _is_nameable(Path(tempfile.gettempdir())) else os.environ.get("PROGRAMDATA")
        with tempfile.TemporaryDirectory(prefix="landtherm-", dir=shared, ignore_cleanup_errors=True) as folder:
            yield (staged := Path(folder, "draft.nc"))
            shutil.copyfile(staged, path)


def _short_name(folder: Path) -> Path:
    """Windows's second name for a folder, such as JOS~1. Not every disk keeps one."""
    name = ctypes.create_unicode_buffer(2**15)
    found = ctypes.windll.kernel32.GetShortPathNameW(str(folder.absolute()), name, len(name))  # type: ignore[attr-defined]
    return Path(name.value) if found else folder
