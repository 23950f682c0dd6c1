"""Names the columns below a header, and drops the rows that hold no data: blanks, repeated headers, totals, notes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from . import cells
from .field_names import SUMMARIES, key
from .header import Header, is_units, is_value
from .table import Table


def data_rows(body: pd.DataFrame, header: Header) -> pd.DataFrame:
    filled = body.notna().to_numpy()
    counts = filled.sum(axis=1)
    keep = counts > 0
    if sum(map(bool, header.names)) > 1:
        last_full = np.flatnonzero(counts > 1).max(initial=-1)
        for position in np.flatnonzero(counts == 1):
            text = cells.tidy(body.iat[position, filled[position].argmax()])
            keep[position] = bool(text) and not text.startswith("#") and (is_value(text) or position < last_full)
    if columns := [column for column in header.value_columns if column < body.shape[1]]:
        keep &= ~_holds_words(body, header, columns[0])
        for position in reversed(np.flatnonzero(keep)):
            if not _is_footnote([cells.tidy(cell) for cell in body.iloc[position]], columns):
                break
            keep[position] = False
    return body if keep.all() else body[keep]


def _holds_words(body: pd.DataFrame, header: Header, column: int) -> np.ndarray:
    """The rows that repeat the header, as in joined files, or that sum up the others."""
    found = np.zeros(len(body), bool)
    words = [spell(word) for word in SUMMARIES for spell in (str.lower, str.title, str.upper)]
    names = [name for name in header.names[column : column + 1] if name]
    first_value = body.iloc[:, column]
    for position in np.flatnonzero(first_value.isin([*words, *names]) | first_value.isna()):
        texts = [text for text in map(cells.tidy, body.iloc[position, : column + 1]) if text]
        found[position] = bool(texts) and (key(texts[0]) in SUMMARIES or key(texts[-1]) in SUMMARIES)
        found[position] |= first_value.iat[position] in names
    # In a table with a column for each date, the name in that column is a date, and may be a value too.
    if names and is_value(names[0]):
        found &= (body.iloc[:, 0] == header.names[0]).to_numpy() | first_value.isna().to_numpy()
    return found


def _is_footnote(texts: list[str], value_columns: list[int]) -> bool:
    first = next(filter(None, texts), "")
    if is_value(first) or not any(map(str.isalpha, first)):
        return False
    if ":" in first and not is_value(texts[value_columns[0]]):
        return True
    is_prose = any(not cells.is_missing(texts[column]) for column in value_columns)
    return is_prose and not any(map(is_value, texts))


def _belongs_to_header(texts: list[str], header: Header) -> bool:
    """Units, or a logger's words such as Avg, with nothing in the first field of values."""
    below_values = [texts[column] for column in header.value_columns if column < len(texts)]
    has_words = not all(map(cells.is_missing, below_values)) and not any(map(is_value, texts))
    return is_units(texts) or (has_words and not below_values[0])


def named_table(
    name: str,
    body: pd.DataFrame,
    header: Header,
    units: Sequence[str],
    notes: str,
    *,
    separator: str = "",
    sheet: str = "",
) -> Table:
    """`body` has only data rows, but may begin with rows of the header that are too sparse to be seen as such."""
    while len(body) and _belongs_to_header(first := [cells.tidy(cell) for cell in body.iloc[0]], header):
        units, body = units or (first if is_units(first) else []), body.iloc[1:]
    names = header.names + [""] * (body.shape[1] - len(header.names))
    columns = [index for index in range(body.shape[1]) if names[index] or body.iloc[:, index].notna().any()]
    seen: Counter[str] = Counter()
    fields = {}
    for index in columns:
        field = names[index] or f"field_{index + 1}"
        seen[field] += 1
        fields[index] = field if seen[field] == 1 else f"{field}_{seen[field]}"
    return Table(
        name,
        body.iloc[:, columns].set_axis(list(fields.values()), axis=1),
        units={fields[index]: unit.strip() for index, unit in enumerate(units) if index in fields and unit.strip()},
        notes=notes.strip(),
        separator=separator,
        sheet=sheet,
    )
