"""The one way out for tables: GeoPackage, CSV or an Excel workbook."""

import csv
import warnings
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ..errors import InputError
from ..job import Job, writing
from . import cells

_DRIVERS = {".gpkg": "GPKG", ".csv": "CSV", ".xlsx": "XLSX"}
_ROWS_AT_ONCE = 50_000
_MOST_SHEET_ROWS = 1_048_575


class TableOutput:
    """Where a table goes, if anywhere. Create it before the work, to fail early."""

    def __init__(self, path: str | PathLike[str] | None, job: Job) -> None:
        self.path, self.job = Path(path) if path else None, job
        if self.path:
            if self.path.suffix.lower() not in _DRIVERS:
                raise InputError(f"Cannot write {self.path.name}: its name must end in .gpkg, .csv or .xlsx.")
            self.draft = job.draft(self.path)

    def write(self, frame: pd.DataFrame, geometry: np.ndarray | None = None, crs: str = "") -> None:
        """Only a GeoPackage keeps the geometry and records how the table was made."""
        if self.path is None:
            return
        driver = _DRIVERS[self.path.suffix.lower()]
        if driver == "XLSX" and len(frame) > _MOST_SHEET_ROWS:
            raise InputError(
                f"{self.path.name} would have {len(frame):,} rows, more than Excel opens. Write a .gpkg or .csv."
            )
        self.job.check_cancelled()
        with writing(self.path):
            if driver == "CSV":
                _write_csv(frame, self.draft, self.job)
            else:
                self._write_with_gdal(frame, driver, geometry if driver == "GPKG" else None, crs, self.path.stem)

    def _write_with_gdal(
        self, frame: pd.DataFrame, driver: str, geometry: np.ndarray | None, crs: str, layer: str
    ) -> None:
        import pyogrio

        # GDAL wants the right ending on the name, and only there.
        target = self.draft.with_name(f".{self.draft.name.replace('.', '-')}.{driver.lower()}")
        columns = [_plain_array(frame[name]) for name in frame]
        is_points = geometry is not None and (shapely.get_type_id(geometry) <= 0).all()
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "'crs' was not provided")
                pyogrio.raw.write(
                    target,
                    None if geometry is None else shapely.to_wkb(geometry),
                    columns,
                    list(frame.columns),
                    field_mask=[frame[name].isna().to_numpy() for name in frame],
                    layer=layer[:31] if driver == "XLSX" else layer,
                    driver=driver,
                    geometry_type=None if geometry is None else "Point" if is_points else "MultiPolygon",
                    crs=crs or None if geometry is not None else None,
                    promote_to_multi=not is_points,
                    layer_metadata=self.job.provenance if driver == "GPKG" else None,
                )
            target.replace(self.draft)
        except RuntimeError as error:
            raise OSError(str(error)) from error
        finally:
            target.unlink(missing_ok=True)


def _plain_array(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        stamps = column.to_numpy().astype("datetime64[s]")
        days = stamps.astype("datetime64[D]")
        return days if ((days == stamps) | np.isnat(days)).all() else stamps.astype("datetime64[ms]")
    if column.dtype.kind in "iub":
        return column.to_numpy(np.int64, na_value=0)
    return column.to_numpy(float if column.dtype.kind == "f" else object)


def _write_csv(frame: pd.DataFrame, path: Path, job: Job) -> None:
    """Each distinct name or date is spelt once, which makes this several times quicker than pandas."""
    header = [_as_text(name) for name in frame.columns]
    words = {name: _spell(frame[name]) for name in frame if frame[name].dtype.kind != "f"}
    # Without the byte-order mark, Excel garbles other scripts.
    is_ascii = "".join([*header, *(text for spelt, _ in words.values() for text in spelt)]).isascii()
    with path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            job.check_cancelled()
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = [
                words[name][0][words[name][1][rows]].tolist()
                if name in words
                else _spell_numbers(frame[name].to_numpy()[rows])
                for name in frame
            ]
            writer.writerows(zip(*columns, strict=True))


def _spell(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The distinct texts, ending with an empty one, and each row's index into them."""
    codes, uniques = pd.factorize(column)
    texts = [_as_text(str(value)) for value in _plain_array(pd.Series(uniques))]
    return np.array([*texts, ""], object), codes


def _spell_numbers(values: np.ndarray) -> list[str]:
    """Without the digits that are only rounding."""
    pattern = "%.7g\n" if values.dtype == np.float32 else "%.12g\n"
    return (pattern * len(values) % tuple(values.tolist())).replace("nan", "").split("\n")[:-1]


def _as_text(text: str) -> str:
    """An apostrophe stops a spreadsheet from running a name as a formula. The table reader takes it off again."""
    is_formula = text.lstrip("'").startswith(("=", "+", "-", "@", "\t", "\r")) and not cells.is_number(text)
    return f"'{text}" if is_formula else text
