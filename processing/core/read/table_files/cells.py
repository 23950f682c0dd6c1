"""Reads numbers and names out of a table's cells, however they are spelt."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError

MISSING_WORDS = {
    *("", "na", "n/a", "n.a.", "nan", "null", "none", "nodata", "no data", "missing"),
    *("#n/a", "#div/0!", "#value!", "#num!", "-", "--", "—", ".", "?"),
}
# Taken out first, so that R's NA does not send a long field the slow way, cell by cell.
_WORDS_FOR_GAPS = [spell(word) for word in MISSING_WORDS for spell in (str.lower, str.title, str.upper)]
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u066b": ".", "\u066c": None, "\u200e": None, "\u200f": None})
_GROUPED = r"[+-]?[1-9]\d{0,2}"
_AMBIGUOUS = re.compile(rf"{_GROUPED}[.,]\d{{3}}")
_NUMBER = {
    ".": re.compile(rf"(?:{_GROUPED}(?:[, '’]\d{{3}})+(?:\.\d*)?|[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"),  # noqa: RUF001
    ",": re.compile(rf"(?:{_GROUPED}(?:[. '’]\d{{3}})+(?:,\d*)?|[+-]?(?:\d+,?\d*|,\d+)(?:[eE][+-]?\d+)?)"),  # noqa: RUF001
}
# Weather services fill a gap with a row of signs or a letter, and mark an estimated value with a sign after it.
_NO_NUMBER = re.compile(r"[-*./_x#]+|m|n\.?d\.?|s/?d", re.IGNORECASE)
_FOOTNOTE_MARK = re.compile(r"(?<=\d) ?[*#$]+$")
_TRACE_WORDS = ("t", "tr", "trace")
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


def is_marked_number(text: str) -> bool:
    """Such as 12.3 or 12.3*."""
    return is_number(_unmarked(text))


def _unmarked(value: Any) -> str:
    return _FOOTNOTE_MARK.sub("", tidy(value))


def is_missing(text: str) -> bool:
    """Among numbers or dates."""
    return text.lower() in MISSING_WORDS or _NO_NUMBER.fullmatch(text) is not None


def first_cells(column: pd.Series, count: int) -> list[str]:
    """The first distinct cells that hold something."""
    filled = (head := column.iloc[:count].to_numpy())[pd.notna(head)]
    if len(filled) < count < len(column):
        filled = column.dropna().iloc[:count].to_numpy()
    return [text for text in map(tidy, pd.unique(filled)) if not is_missing(text)]


def filled_down(column: pd.Series) -> pd.Series:
    """A spreadsheet's merged cell has its text only in the first of its rows."""
    is_empty = column.head(2000).isna()
    return column.ffill() if is_empty.mean() > 0.5 and not is_empty.iloc[0] else column


def looks_numeric(column: pd.Series) -> bool:
    if column.dtype.kind in "iufM":
        return column.dtype.kind != "M"
    with suppress(ValueError, TypeError):
        if column.dtype.kind == "O" and np.isfinite(column.iloc[:2000].to_numpy(float, na_value=np.nan)).any():
            return True
    sample = [text for text in first_cells(column, 2000) if text.lower() not in _TRACE_WORDS]
    return bool(sample) and sum(map(is_marked_number, sample)) >= 0.8 * len(sample)


def decimal_marks(column: pd.Series) -> set[str]:
    """The marks of those cells that can be read only one way."""
    found = set()
    for text in map(_unmarked, column.dropna().unique()) if column.dtype.kind not in "iufMb" else ():
        if len(marks := [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]) == 1:
            found.add(marks[0])
    return found


def numbers(column: pd.Series, where: str, table_mark: Callable[[], str | None]) -> np.ndarray:
    """NaN for empty cells."""
    if column.dtype.kind in "iufb":
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    with_points = [text for text in first_cells(column, 200) if "." in text]
    # Python would read a German 1.234 as a fraction.
    if not (with_points and all(map(_AMBIGUOUS.fullmatch, with_points))):
        with suppress(ValueError, TypeError):
            return column.mask(column.isin(_WORDS_FOR_GAPS)).to_numpy(dtype=float, na_value=np.nan, copy=True)
    return _spelt_numbers(column, where, table_mark)


def _spelt_numbers(column: pd.Series, where: str, table_mark: Callable[[], str | None]) -> np.ndarray:
    codes, uniques = pd.factorize(column)
    spelt = [_unmarked(value) for value in uniques]

    def refuse(index: int, problem: str) -> InputError:
        return InputError(f"{where}, row {column.index[np.argmax(codes == index)]}: {spelt[index]!r} {problem}")

    marks = decimal_marks(column)
    mark = (
        min(marks, key=lambda mark: sum(not _NUMBER[mark].fullmatch(text) for text in spelt)) if marks else table_mark()
    )
    values = np.full(len(spelt) + 1, np.nan)
    for index, text in enumerate(spelt):
        if is_missing(text):
            continue
        if text.lower() in _TRACE_WORDS:
            values[index] = 0
            continue
        if mark is None and _AMBIGUOUS.fullmatch(text):
            raise refuse(
                index,
                "may have a decimal mark or a thousands separator. Save the table with commas between fields, decimal "
                "points and no thousands separators.",
            )
        if not _NUMBER[mark or "."].fullmatch(text):
            raise refuse(index, "is not a number like the field's others. Correct it or leave the cell empty.")
        values[index] = float(re.sub(rf"[^\deE+\-{mark or '.'}]", "", text).replace(",", "."))
    return values[codes]


def texts(column: pd.Series, *, from_text_file: bool) -> np.ndarray:
    """Names as they were typed, less outer spaces. A whole number reads the same whether stored as 7 or 7.0."""
    codes, uniques = pd.factorize(column)

    def name(value: Any) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        text = unicodedata.normalize("NFC", str(value)).strip()
        return _FORMULA_GUARD.sub("", text) if from_text_file else text

    return np.array([*map(name, uniques.tolist()), ""], object)[codes]
