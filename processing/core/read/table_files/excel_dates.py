"""Makes up for two gaps in GDAL's reading of the dates in an .xlsx file."""

import re
import zipfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...runtime.job import Job

_STYLES = "xl/styles.xml"
_FORMAT = re.compile(rb'formatCode="([^"]*)"')
_LITERALS = re.compile(rb"&quot;.*?&quot;|\[.*?\]|\\.")
_EAST_ASIAN_DATES = re.compile(rb'(<xf [^>]*numFmtId=")(?:2[7-9]|3[016]|5[0-478])"')
_DATE = re.compile(r"(\d{4}/\d\d/\d\d)( [\d:.]+)?")
_DAYS_FROM_1900_TO_1904 = 1462


class Workbook(NamedTuple):
    path: Path
    """What GDAL is to read."""
    counts_from_1904: bool = False
    """As on old Macs. GDAL takes every workbook to count its days from 1900."""


def prepared(path: Path, job: Job) -> Workbook:
    """GDAL gives a date whose format has no year, such as 21-Jun, as a count of days. It gets a copy without those."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return Workbook(path)
    with zipfile.ZipFile(path) as book:
        if not {_STYLES, "xl/workbook.xml"} <= set(book.namelist()):
            return Workbook(path)
        counts_from_1904 = re.search(rb'date1904="(1|true)"', book.read("xl/workbook.xml")) is not None
        styles = book.read(_STYLES)
        plain_styles = _EAST_ASIAN_DATES.sub(rb'\g<1>14"', _FORMAT.sub(_with_a_year, styles))
        if plain_styles == styles:
            return Workbook(path, counts_from_1904)
        with zipfile.ZipFile(copy := job.scratch_folder() / path.name, "w") as target:
            for name in book.namelist():
                target.writestr(name, plain_styles if name == _STYLES else book.read(name))
    return Workbook(copy, counts_from_1904)


def _with_a_year(format_code: re.Match[bytes]) -> bytes:
    letters = _LITERALS.sub(b"", format_code[1]).lower()
    lacks_year = b"yy" not in letters and (b"d" in letters or b"mmm" in letters) and b"standard" not in letters
    return b'formatCode="yyyy-mm-dd hh:mm"' if lacks_year else format_code[0]


def from_1904(cell: str | None) -> str | None:
    if not (isinstance(cell, str) and (date := _DATE.fullmatch(cell))):
        return cell
    return f"{pd.Timestamp(date[1]) + pd.Timedelta(days=_DAYS_FROM_1900_TO_1904):%Y/%m/%d}{date[2] or ''}"
