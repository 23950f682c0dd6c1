"""Reads numbers, dates and names out of a table's cells, however they are spelt."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..cube.dates import find_date
from ..errors import InputError

MISSING_WORDS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "null",
    "none",
    "nodata",
    "no data",
    "missing",
    *("#n/a", "#div/0!", "#value!", "#num!"),
    "-",
    "--",
    "—",
    ".",
    "?",
}
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u066b": ".", "\u066c": None, "\u200e": None, "\u200f": None})
_GROUPED = r"[+-]?[1-9]\d{0,2}"
_AMBIGUOUS = re.compile(rf"{_GROUPED}[.,]\d{{3}}")
_NUMBER = {
    ".": re.compile(rf"(?:{_GROUPED}(?:[, '’]\d{{3}})+(?:\.\d*)?|[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"),  # noqa: RUF001
    ",": re.compile(rf"(?:{_GROUPED}(?:[. '’]\d{{3}})+(?:,\d*)?|[+-]?(?:\d+,?\d*|,\d+)(?:[eE][+-]?\d+)?)"),  # noqa: RUF001
}
_DAY_AND_MONTH = re.compile(
    r"(\d\d?)([-./]) ?(\d\d?)\2 ?(\d{4})\.?(?:[ T,]+(\d\d?):(\d\d)(?::\d\d)?(?: ?([ap])m)?)?", re.IGNORECASE
)
_ISO_DAY = re.compile(r"(19|20)\d\d-\d\d-\d\d")
_ZONE_SUFFIX = re.compile(r"(?<=\d:\d\d)(\.\d+)? ?(Z|UTC|[+-]\d\d:?(\d\d)?)?$")
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


def tidy(value: Any) -> str:
    """A cell as plain text, with digits of any script as 0 to 9."""
    text = "" if pd.isna(value) else str(value).strip()
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()
    return "".join(str(unicodedata.decimal(letter, letter)) for letter in text)


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def looks_numeric(column: pd.Series) -> bool:
    if column.dtype.kind in "iufM":
        return column.dtype.kind != "M"
    sample = [text for text in map(tidy, column.dropna().head(2000).unique()) if text.lower() not in MISSING_WORDS]
    return bool(sample) and sum(map(is_number, sample)) >= 0.8 * len(sample)


def decimal_marks(column: pd.Series) -> set[str]:
    """The marks of those cells that can be read only one way."""
    found = set()
    for text in map(tidy, column.dropna().unique()) if column.dtype.kind not in "iufMb" else ():
        if len(marks := [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]) == 1:
            found.add(marks[0])
    return found


def numbers(column: pd.Series, where: str, table_mark: Callable[[], str | None]) -> np.ndarray:
    """NaN for empty cells."""
    try:
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        sample = (
            []
            if column.dtype.kind in "iufb"
            else [text for text in map(tidy, column.dropna().head(200)) if "." in text]
        )
        if sample and all(map(_AMBIGUOUS.fullmatch, sample)):
            raise ValueError
    except (ValueError, TypeError):
        values = _spelt_numbers(column, where, table_mark)
    return values


def _spelt_numbers(column: pd.Series, where: str, table_mark: Callable[[], str | None]) -> np.ndarray:
    codes, uniques = pd.factorize(column)
    spelt = [tidy(value) for value in uniques]

    def refuse(index: int, problem: str) -> InputError:
        return InputError(f"{where}, row {column.index[np.argmax(codes == index)]}: {spelt[index]!r} {problem}")

    marks = decimal_marks(column)
    mark = (
        min(marks, key=lambda own: sum(not _NUMBER[own].fullmatch(text) for text in spelt)) if marks else table_mark()
    )
    values = np.full(len(spelt) + 1, np.nan)
    for index, text in enumerate(spelt):
        if text.lower() in MISSING_WORDS:
            continue
        if mark is None and _AMBIGUOUS.fullmatch(text):
            raise refuse(
                index,
                "may have a decimal mark or a thousands separator. Save with commas between fields and decimal points.",
            )
        if not _NUMBER[mark or "."].fullmatch(text):
            raise refuse(index, "is not a number like the field's others. Correct it or leave the cell empty.")
        values[index] = float(re.sub(rf"[^\deE+\-{mark or '.'}]", "", text).replace(",", "."))
    return values[codes]


def whole_date(text: str) -> tuple[np.datetime64, str | None] | None:
    """The date and its implied step, if the text is one unambiguous date and nothing else."""
    text = re.sub(
        r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |^'|(?<=^\d{4})\.0$|(?<=^\d{6})\.0$|(?<=^\d{8})\.0$",
        "",
        text,
        flags=re.IGNORECASE,
    )
    text = re.sub(
        r"(\d+) ?[年년] ?(\d+) ?[月월](?: ?(\d+) ?[日일])?", lambda found: "-".join(filter(None, found.groups())), text
    )
    text = re.sub(r"(?<= )(\d):", r"0\1:", _ZONE_SUFFIX.sub("", text))
    if re.fullmatch(r"-?\d{11,13}(\.0)?", text):  # Earth Engine's system:time_start
        return np.datetime64(int(float(text)) // 1000, "s"), None
    found = find_date(text)
    return (found.stamp, found.step) if found and not found.rest.strip(" .,Xx") else None


def is_date(text: str) -> bool:
    return whole_date(text) is not None or _DAY_AND_MONTH.fullmatch(text) is not None


def dates(column: pd.Series, where: str) -> tuple[np.ndarray, str | None]:
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).to_numpy().astype("datetime64[s]"), None
    codes, uniques = pd.factorize(column)
    spelt = [tidy(value) for value in uniques]
    if all(map(_ISO_DAY.fullmatch, spelt)):
        # The usual spelling, a hundred times quicker. A date such as 2001-02-30 goes on to get its message.
        with suppress(ValueError):
            return np.array([*spelt, "NaT"], "datetime64[s]")[codes], None
    rows = column.index[np.unique(codes, return_index=True)[1][int((codes < 0).any()) :]]
    day_first = _day_comes_first(spelt, rows, where)
    stamps, steps = np.full(len(spelt) + 1, "NaT", "datetime64[s]"), set()
    for index, text in enumerate(spelt):
        if text.lower() in MISSING_WORDS:
            continue
        if not (found := whole_date(_year_first(text, day_first))):
            hint = "A count of days has no certain origin. " if is_number(text) else ""
            raise InputError(f"{where}, row {rows[index]}: {text!r} is not a date. {hint}Write dates as 2003-06-21.")
        stamps[index] = found[0]
        steps.add(found[1])
    return stamps[codes], steps.pop() if len(steps) == 1 else None


def _day_comes_first(spelt: list[str], rows: pd.Index, where: str) -> bool:
    found = [(row, match) for row, match in zip(rows, map(_DAY_AND_MONTH.fullmatch, spelt), strict=True) if match]
    if any(int(match[3]) > 12 for _, match in found):
        return False
    # No country that separates with dots puts the month first.
    if any(int(match[1]) > 12 or match[2] == "." for _, match in found):
        return True
    for row, match in found:
        if int(match[1]) != int(match[3]):
            raise InputError(
                f"{where}, row {row}: {match[0]!r} may have the day or the month first. Write dates as 2003-06-21."
            )
    return True


def _year_first(text: str, day_first: bool) -> str:
    if not (match := _DAY_AND_MONTH.fullmatch(text)):
        return text
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    hour = int(match[5] or 0)
    hour = hour % 12 + 12 * (match[7].lower() == "p") if match[7] else hour
    return f"{match[4]}-{month}-{day} {hour:02}:{match[6] or '00'}"


def texts(column: pd.Series, *, from_text_file: bool) -> np.ndarray:
    """Names as they were typed, less outer spaces. A whole number reads the same whether stored as 7 or 7.0."""
    codes, uniques = pd.factorize(column)

    def name(value: Any) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        text = unicodedata.normalize("NFC", str(value)).strip()
        return _FORMULA_GUARD.sub("", text) if from_text_file else text

    return np.array([*map(name, uniques.tolist()), ""], object)[codes]
