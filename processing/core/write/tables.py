"""The one way out for tables: GeoPackage, CSV or an Excel workbook."""

import codecs
import sqlite3
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..choices import require_ending
from ..cube.legend import Legend
from ..errors import InputError, listing
from ..parallel.runner import run_tasks
from ..read.table_files import cells
from ..runtime.geopackage import quoted
from ..runtime.job import File, Job, writing
from .csv_rows import Cells, join_rows, number_cells, text_cells
from .destination import Destination

ROW_EFFORT = 50
"""Writing a row takes about as long as reading this many values of a cube."""
_CELLS_AT_ONCE = 2**16
# What one statement may hold before SQLite 3.32.
_MOST_SQL_VALUES = 999
_MOST_SHEET_ROWS, _LONGEST_SHEET_NAME = 1_048_575, 31


class TableOutput:
    """Where a table goes, if anywhere. Create it before the work, to fail early."""

    def __init__(self, path: File | None, job: Job) -> None:
        self.path, self.job = None, job
        self.legend: Legend | None = None
        """Set it before writing, to name the layer and to say how its shapes are drawn. Only a GeoPackage keeps it."""
        self.has_polygons = False
        if not path:
            return
        destination = Destination.of(path)
        self.path, self.layer = destination.path, destination.layer
        suffix = self.path.suffix.lower()
        require_ending(self.path, ".gpkg", ".csv", ".xlsx")
        self.draft = job.draft(self.path, [self.layer] if suffix == ".gpkg" else [])
        if suffix == ".xlsx":
            self.layer = self.layer[:_LONGEST_SHEET_NAME]
            _protect_sheets(self.path, self.layer)

    def write(
        self, frame: pd.DataFrame, geometry: np.ndarray | None = None, crs: str = "", *, since: float = 1
    ) -> None:
        """Only a GeoPackage keeps the geometry and records how the table was made. Progress runs on from `since`."""
        if self.path is None:
            return
        suffix = self.path.suffix.lower()
        if suffix == ".xlsx" and len(frame) > _MOST_SHEET_ROWS:
            raise InputError(
                f"{self.path.name} would have {len(frame):,} rows, more than Excel opens. Write a .gpkg or .csv."
            )
        self.job.check_cancelled()
        with writing(self.path), self.job.phase(since, 1):
            if suffix == ".csv":
                _write_csv(frame, self.draft, self.job)
            elif suffix == ".xlsx":
                # GDAL would take a folder with .xlsx in its name for the workbook.
                book = self.job.scratch_folder() / "table.xlsx"
                _write_with_gdal(frame, book, driver="XLSX", layer=self.layer)
                self.draft.write_bytes(book.read_bytes())
            else:
                self._write_geopackage(frame, geometry, crs)
            self.job.progress(1)

    def _write_geopackage(self, frame: pd.DataFrame, geometry: np.ndarray | None, crs: str) -> None:
        write = partial(
            _write_with_gdal,
            frame,
            self.draft,
            driver="GPKG",
            layer=self.layer,
            dataset_options={"ADD_GPKG_OGR_CONTENTS": "NO"},
            layer_metadata=self.job.provenance | (self.legend.tags if self.legend else {}),
        )
        if geometry is None:
            write(rows=slice(0))
            _insert_rows(frame, self.draft, self.layer, self.job)
        else:
            is_points = (shapely.get_type_id(geometry) <= 0).all()
            self.has_polygons = not is_points
            kind = "Point" if is_points else "MultiPolygon"
            write(wkb=shapely.to_wkb(geometry), geometry_type=kind, crs=crs or None, promote_to_multi=not is_points)


def _protect_sheets(path: Path, sheet: str) -> None:
    """GDAL could add a sheet, but the others would lose their formulas, formats and charts."""
    if not zipfile.is_zipfile(path):
        return
    import pyogrio

    with suppress(RuntimeError):
        if others := [name for name, _ in pyogrio.list_layers(path) if name.lower() != sheet.lower()]:
            raise InputError(
                f"{path} has other sheets ({listing(others)}), which would be lost. Choose another name for the output."
            )


def _write_with_gdal(
    frame: pd.DataFrame, path: Path, *, driver: str, rows: slice = slice(None), wkb: Any = None, **options: Any
) -> None:
    import pyogrio

    columns = [_plain_array(frame[name])[rows] for name in frame]
    gaps = [frame[name].iloc[rows].isna().to_numpy() for name in frame]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            pyogrio.raw.write(path, wkb, columns, list(frame.columns), field_mask=gaps, driver=driver, **options)
    except RuntimeError as error:
        raise OSError(str(error)) from error


def _plain_array(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        stamps = column.to_numpy().astype("datetime64[s]")
        days = stamps.astype("datetime64[D]")
        return days if ((days == stamps) | np.isnat(days)).all() else stamps.astype("datetime64[ms]")
    if column.dtype.kind in "iub":
        return column.to_numpy(np.int64, na_value=0)
    return column.to_numpy(float if column.dtype.kind == "f" else object)


def _insert_rows(frame: pd.DataFrame, path: Path, layer: str, job: Job) -> None:
    """Fills a GeoPackage's empty table, several times quicker than GDAL does row by row. SQLite stores NaN as NULL."""
    columns = [_column(frame[name], np.asarray, lambda texts: np.array([*texts, None], object)) for name in frame]
    fields, together = frame.shape[1], max(_MOST_SQL_VALUES // frame.shape[1], 1)
    try:
        with closing(sqlite3.connect(path)) as database, database:
            for rows in _parts(frame):
                job.advance(rows.start / len(frame))
                values = np.empty((rows.stop - rows.start, fields), object)
                for field, column in enumerate(columns):
                    values[:, field] = column(rows)
                for start in range(0, len(values), together):
                    batch = values[start : start + together]
                    database.execute(_insert_statement(layer, *batch.shape), batch.ravel().tolist())
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


@lru_cache(maxsize=4)
def _insert_statement(layer: str, rows: int, fields: int) -> str:
    return f"INSERT INTO {quoted(layer)} VALUES " + ", ".join([f"(NULL{', ?' * fields})"] * rows)  # nosec B608


def _write_csv(frame: pd.DataFrame, path: Path, job: Job) -> None:
    columns = [_column(frame[name], number_cells, lambda texts: _guarded_cells([*texts, ""])) for name in frame]
    header, parts = join_rows([_guarded_cells([name]) for name in frame]), _parts(frame)
    waiting: dict[int, np.ndarray] = {}
    written = 0

    def spell(part: int) -> np.ndarray:
        return join_rows([column(parts[part]) for column in columns])

    def write_in_order(part: int, lines: np.ndarray) -> None:
        nonlocal written
        waiting[part] = lines
        while written in waiting:
            file.write(waiting.pop(written).data)
            written += 1

    with path.open("wb") as file:
        # Without the byte-order mark, Excel garbles other scripts.
        if any((text > 127).any() for text in [header, *(column(slice(0)).text for column in columns)]):
            file.write(codecs.BOM_UTF8)
        file.write(header.data)
        run_tasks(job, spell, range(len(parts)), write_in_order)


def _parts(frame: pd.DataFrame) -> list[slice]:
    rows = max(_CELLS_AT_ONCE // frame.shape[1], 1000)
    return [slice(start, min(start + rows, len(frame))) for start in range(0, len(frame), rows)]


def _column(
    column: pd.Series, numbers: Callable[[np.ndarray], Any], words: Callable[[Iterable[str]], Any]
) -> Callable[[slice], Any]:
    """What gives a run of the column's rows in a format's own form. Each distinct name or date is spelt only once.

    `words` must put an empty cell after those that it is given.
    """
    if column.dtype.kind == "f":
        dtype = np.float32 if column.dtype.itemsize == 4 else float
        return lambda rows: numbers(column.array[rows].to_numpy(dtype, na_value=np.nan))
    codes, distinct = pd.factorize(column)
    spelt = words(map(str, _plain_array(pd.Series(distinct))))
    return lambda rows: spelt.take(codes[rows])


def _guarded_cells(texts: Iterable[str]) -> Cells:
    return text_cells(map(_as_text, texts))


def _as_text(text: str) -> str:
    """An apostrophe stops a spreadsheet from running a name as a formula. The table reader takes it off again."""
    is_formula = text.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r")) and not cells.is_number(text)
    return f"'{text}" if is_formula else text
