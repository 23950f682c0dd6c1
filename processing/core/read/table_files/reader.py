"""The one way in for tables: text files, spreadsheets, vector files and data frames."""

import csv
import gzip
import io
import itertools
import locale
import re
import warnings
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import shapely

from ...errors import InputError
from ...runtime import geopackage
from ...runtime.job import Job
from ..address import LAYER_MARK, Address
from . import excel_dates
from .delimited import find_separator, read_delimited
from .fixed_width import read_fixed_width
from .header import HEAD_ROWS
from .table import Table
from .workbook import read_workbook

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".prn")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
# A table has too few letters to judge its encoding by how the words look: the library then takes a Western °C for a
# Chinese character, and now and then spoils UTF-8. So it is shown one letter, and picks from these by what decodes.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "euc_kr", "latin_1", locale.getpreferredencoding(False)]


def read_table(source: Any, job: Job) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return _of_frame(source)
    if callable(source):
        job.reads([source.path])
        table = source()
        table.path = Path(source.path) if source.path else None
        return table
    file, _, layer = str(Path(source)).partition(LAYER_MARK)
    path, layer = Path(file), (source.variable or "") if isinstance(source, Address) else layer
    job.reads([path])
    try:
        if path.name.lower().removesuffix(".gz").endswith(TEXT_SUFFIXES):
            table = _read_text(path, job)
        else:
            table = _read_with_gdal(path, layer, job)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    if not len(table):
        raise InputError(f"{path.name} has no rows.")
    if table.sheet:
        job.info(f"Opened the sheet {table.sheet} of {path.name}.")
    table.path = path
    return table


def _of_frame(frame: pd.DataFrame) -> Table:
    geometry, crs = None, ""
    if hasattr(frame, "crs") and hasattr(frame, "total_bounds"):
        geometry, crs = np.asarray(frame.geometry.array, object), frame.crs.to_wkt() if frame.crs else ""
        frame = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        names = [name or "date" for name in frame.index.names]
        # A field that was copied into the index is taken once.
        frame = frame.rename_axis(names).reset_index([name for name in names if name not in frame.columns])
    return Table("the table", frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1)), geometry, crs)


def _read_text(path: Path, job: Job) -> Table:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        decoded = charset_normalizer.from_bytes(
            file.read(), steps=1, chunk_size=1, threshold=10, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
    if decoded and not decoded.encoding.startswith(("ascii", "utf")):
        job.info(f"{path.name} is read as {decoded.encoding}. If its names look wrong, save it again as CSV UTF-8.")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(str(decoded or ""), final=True)
    text = text.replace("\0", "").rstrip("\x1a")
    head = [line[0] for line in itertools.islice(re.finditer(r".*\n|.+", text), HEAD_ROWS)]
    separator = find_separator(head)
    return read_delimited(path.name, text, head, separator) if separator else read_fixed_width(path.name, text, head)


def _read_with_gdal(path: Path, layer: str, job: Job) -> Table:
    import pyogrio

    if not path.exists():
        raise OSError("it does not exist")
    path = geopackage.safe_to_read(path, job.scratch_folder)
    names = [name for name, _ in pyogrio.list_layers(path) if name != "layer_styles"]
    if path.suffix.lower() in SHEET_SUFFIXES:
        return read_workbook(path.name, names, layer, partial(_read_cells, excel_dates.prepared(path, job)))
    if not layer and len(names) > 1:
        raise InputError(f"{path.name} has several layers ({', '.join(names)}). Load the one that you mean.")
    meta, wkb, columns = _read_layer(path, layer or next(iter(names), 0))
    count = len(columns[0]) if columns else 0 if wkb is None else len(wkb)
    frame = pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)), pd.RangeIndex(1, count + 1))
    geometry = None if wkb is None else shapely.from_wkb(wkb, on_invalid="ignore")
    return Table(path.name, frame, geometry, meta["crs"] or "")


def _read_cells(book: excel_dates.Workbook, sheet: str) -> pd.DataFrame:
    meta, _, columns = _read_layer(book.path, sheet, HEADERS="DISABLE", FIELD_TYPES="STRING")
    # On every sheet but the first, GDAL takes a first row of words for the header whatever it is told.
    if any(name != f"Field{number}" for number, name in enumerate(meta["fields"], start=1)):
        names = [None if re.fullmatch(r"Field\d+", name) else name for name in meta["fields"]]
        columns = [np.array([name, *column], object) for name, column in zip(names, columns, strict=True)]
    frame = pd.DataFrame(dict(enumerate(columns)), dtype=object)
    frame.index += 1
    return frame.apply(lambda column: column.map(excel_dates.from_1904)) if book.counts_from_1904 else frame


def _read_layer(
    path: Path, layer: str | int, **options: str
) -> tuple[dict[str, Any], np.ndarray | None, list[np.ndarray]]:
    """What GDAL says of the layer, its shapes and its columns."""
    import pyogrio

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        meta, _, wkb, columns = pyogrio.raw.read(path, layer, force_2d=True, **options)
    return meta, wkb, columns
