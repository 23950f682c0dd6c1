"""Where an output is written until it is whole: a hidden folder beside it, which its run keeps locked."""

import glob
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

# GDAL's files of further tags, overviews and masks. Left beside a new file, they would describe the old one.
_SIDECARS = (".aux.xml", ".ovr", ".msk")
_JOURNALS = ("-wal", "-shm", "-journal")
_LOCK, _STARTED = ".lock", ".started"


@contextmanager
def draft_of(final: Path) -> Iterator[Path]:
    """A free path with the output's ending, from which GDAL and QGIS pick the format."""
    words = final.name[:60].split(".")
    final.parent.mkdir(parents=True, exist_ok=True)
    for earlier in final.parent.glob(f".{'[.-]'.join(map(glob.escape, words))}.{'[0-9a-f]' * 8}.part*"):
        _remove_if_abandoned(earlier)
    # GDAL would take a folder with .xlsx in its name for the workbook.
    folder = final.with_name(f".{'-'.join(words)}.{secrets.token_hex(4)}.part")
    folder.mkdir()
    try:
        with ExitStack() as held:
            # Where the file system has no locks, no other run can take one either.
            with suppress(sqlite3.Error):
                held.enter_context(_locked(folder))
            (folder / _STARTED).touch()
            yield folder / f".draft{final.suffix.lower()}"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def publish(draft: Path, final: Path) -> None:
    draft.replace(final)
    for suffix in _SIDECARS + _JOURNALS:
        written, beside = (path.with_name(path.name + suffix) for path in (draft, final))
        if written.exists():
            written.replace(beside)
        else:
            beside.unlink(missing_ok=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system and between threads, and ends with its process however that dies."""
    with closing(sqlite3.connect(folder / _LOCK, timeout=0, isolation_level=None, check_same_thread=False)) as lock:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        yield


def _remove_if_abandoned(part: Path) -> None:
    with suppress(OSError, sqlite3.Error):
        # Earlier releases wrote a file instead of a folder.
        if part.is_file():
            part.unlink()
        # Without this mark, the folder's run may be just about to take its lock.
        elif (part / _STARTED).exists():
            with _locked(part):
                pass
            shutil.rmtree(part)
