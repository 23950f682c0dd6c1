"""The one way in for tables: text files, spreadsheets, vector files and data frames."""

import csv
import gzip
import io
import itertools
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..cube.address import Address
from ..errors import InputError
from ..job import Job
from .cells import is_number
from .header import HEAD_ROWS, find_header, trim
from .table import Table

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".csv.gz")
SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ("\t", ";", "|", ",")


def read_table(source: Any, job: Job) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return _of_frame(source)
    if callable(source):
        job.reads([source.path])
        return source()
    path, layer = Path(source), source.variable if isinstance(source, Address) else None
    job.reads([path])
    try:
        table = _read_text(path) if path.name.lower().endswith(TEXT_SUFFIXES) else _read_with_gdal(path, layer)
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not in UTF-8. Save it again as CSV UTF-8.") from error
    except (OSError, EOFError, RuntimeError, csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    if not len(table):
        raise InputError(f"{path.name} has no rows.")
    return table


def _of_frame(frame: pd.DataFrame) -> Table:
    geometry, crs = None, ""
    if hasattr(frame, "crs") and hasattr(frame, "total_bounds"):
        geometry, crs = np.asarray(frame.geometry.array, object), frame.crs.to_wkt() if frame.crs else ""
        frame = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.rename_axis([name or "date" for name in frame.index.names]).reset_index()
    return Table("the table", frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1)), geometry, crs)


def _read_text(path: Path) -> Table:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        text = file.read()
    lines = list(itertools.islice(io.StringIO(text), HEAD_ROWS))
    separator = _separator(lines)
    head = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*((row, head.line_num) for row in head), strict=True) if lines else ((), ())
    header = find_header([row or [""] for row in rows], path.name)
    width = max(map(len, rows[header:]))
    body = pd.read_csv(
        io.StringIO(text[sum(map(len, lines[: ends[header]])) :]),
        sep=separator,
        header=None,
        names=range(width),
        dtype=object,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,
    )
    body.index = pd.RangeIndex(ends[header] + 1, ends[header] + 1 + len(body))
    last = next(csv.reader([text[text.rfind("\n") + 1 :]], delimiter=separator, skipinitialspace=True))
    # A last line of one field is a footnote.
    if len(body) > 2 and all(1 < len(last) < len(row) for row in rows[header:-1] if row) and any(map(is_number, last)):
        raise InputError(f"{path.name} stops in the middle of row {body.index[-1]}. It may be cut short: get it again.")
    beyond = body.iloc[:, len(rows[header]) :].notna().any(axis=1)
    if beyond.any():
        raise InputError(
            f"{path.name}, row {beyond.idxmax()}: it has more fields than the header. "
            f"A value with {separator!r} in it needs quotes."
        )
    return Table(path.name, trim(body, rows[header]), separator=separator)


def _separator(lines: list[str]) -> str:
    """The one that splits the most rows alike. Commas come last, because they may be decimal."""

    def rows_alike(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))
        return max((count for width, count in widths.items() if width > 1), default=0)

    counts = {separator: rows_alike(separator) for separator in _SEPARATORS}
    if (most := max(counts.values())) > sum(bool(line.strip()) for line in lines) / 3:
        return next(separator for separator, count in counts.items() if count >= 0.8 * most)
    return " " if rows_alike(" ") > len(lines) / 2 else ","


def _read_with_gdal(path: Path, layer: str | None) -> Table:
    import pyogrio

    is_sheet = path.suffix.lower() in SHEET_SUFFIXES
    if not path.exists():
        raise OSError("it does not exist")
    if layer is None and not is_sheet and len(layers := pyogrio.list_layers(path)) > 1:
        names = [name for name, _ in layers if name != "layer_styles"]
        if len(names) > 1:
            raise InputError(f"{path.name} has several layers ({', '.join(names)}). Load the one that you mean.")
        layer = names[0]
    options = {"HEADERS": "DISABLE", "FIELD_TYPES": "STRING"} if is_sheet else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        meta, _, wkb, columns = pyogrio.raw.read(path, layer or 0, force_2d=True, **options)
    count = len(columns[0]) if columns else 0 if wkb is None else len(wkb)
    frame = pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)), pd.RangeIndex(1, count + 1))
    if not is_sheet:
        return Table(
            path.name, frame, None if wkb is None else shapely.from_wkb(wkb, on_invalid="ignore"), meta["crs"] or ""
        )
    frame = frame.astype(object).where(frame.notna() & (frame != ""), None)
    rows = frame.head(HEAD_ROWS).fillna("").to_numpy().tolist()
    header = find_header(rows, path.name)
    return Table(path.name, trim(frame.iloc[header + 1 :], rows[header]))
