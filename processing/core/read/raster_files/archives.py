"""Unpacks downloads that come as archives."""

import gzip
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ...errors import InputError, unreadable
from ...runtime.job import Job

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz")
# A lazy cube outlives its job, so the folders stay until the program ends or their archive changes.
_unpacked: dict[Path, tuple[tuple[int, int], tempfile.TemporaryDirectory]] = {}
_SPARE_BYTES = 2**28
_FORBIDDEN_ON_WINDOWS = re.compile(r'[<>:"|?*]')


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | gzip.GzipFile | None]


def is_archive(path: Path) -> bool:
    """GDAL reads a gzipped GeoTIFF as it is. The Climate Data Store gives some zip files a name that ends in .nc."""
    name = path.name.lower()
    if name.endswith((".nc", ".grib")) and path.is_file():
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    return name.endswith(ARCHIVE_SUFFIXES) and not name.endswith(".tif.gz") and path.is_file()


def holds(archive: Path, is_wanted: Callable[[Path], bool]) -> bool:
    with _members(archive) as members:
        return any(is_wanted(Path(member.name)) for member in members)


def unpacked(archive: Path, job: Job) -> Path:
    """A temporary folder with the archive's files."""
    status = archive.stat()
    version = status.st_mtime_ns, status.st_size
    if archive not in _unpacked or _unpacked[archive][0] != version:
        with _members(archive) as members:
            folder = tempfile.TemporaryDirectory(prefix="landtherm-", ignore_cleanup_errors=True)
            _extract(archive, members, Path(folder.name), job)
        _unpacked[archive] = version, folder
    return Path(_unpacked[archive][1].name)


@contextmanager
def _members(archive: Path) -> Iterator[list[_Member]]:
    try:
        if archive.name.lower().endswith((".tar", ".tar.gz", ".tgz")):
            with tarfile.open(archive) as tar:
                yield [_Member(item.name, item.size, partial(tar.extractfile, item)) for item in tar if item.isfile()]
        elif archive.suffix.lower() == ".gz":
            yield [_Member(archive.stem, archive.stat().st_size, partial(gzip.GzipFile, archive))]
        else:
            with zipfile.ZipFile(archive) as zipped:
                files = [item for item in zipped.infolist() if not item.is_dir()]
                yield [_Member(item.filename, item.file_size, partial(zipped.open, item)) for item in files]
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error) as error:
        raise unreadable(archive, error) from error


def _extract(archive: Path, members: list[_Member], folder: Path, job: Job) -> None:
    room = shutil.disk_usage(folder).free - _SPARE_BYTES
    too_large = InputError(
        f"{archive.name} does not fit into the temporary folder. Unpack it on a larger disk, and give that folder."
    )
    if sum(member.size for member in members) > room:
        raise too_large
    for member in members:
        target = (folder / _FORBIDDEN_ON_WINDOWS.sub("_", member.name)).resolve()
        if not target.is_relative_to(folder.resolve()) or (source := member.open()) is None:
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        with source, target.open("wb") as file:
            while piece := source.read(2**22):
                job.check_cancelled()
                if (room := room - file.write(piece)) < 0:
                    raise too_large
