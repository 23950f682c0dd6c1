"""Finds the table within a sheet of cells: past title rows, and without empty rows, unit rows and notes."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from . import cells

HEAD_ROWS = 60
_UNITS = re.compile(
    r"[(\[].*[)\]]|°.*|%|(deg ?[cfk]?|[ck]|mm|m|km|hpa)(/\w+)?|[ymd]{2,4}([-/.][ymd]{2,4})+|", re.IGNORECASE
)


def find_header(rows: Sequence[Sequence[str]], name: str) -> int:
    """The position of the row that names the fields."""
    rows = [[cells.tidy(cell) for cell in row] for row in rows]
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        raise InputError(f"{name} is empty.")
    # The index column that pandas and R write has no name.
    needed = max(max(widths) - 1, min(max(widths), 2))
    candidates = [
        index for index, width in enumerate(widths) if width >= needed and not rows[index][0].startswith("# ")
    ]
    names: list[int] = []
    for index in candidates:
        if _is_wide_header(rows[index]):
            return index
        if not any(map(_is_value, rows[index])):
            names.append(index)
        elif names:
            break
    else:
        # A table of nothing but text.
        names = [index for index in names if widths[index] == max(widths)][:1] or names[:1]
    names = [index for index in names if not _is_units(rows[index])] or names
    if not names or names[-1] > _first_of_the_body(rows, candidates):
        raise InputError(f"{name} has no header. Its first row must name the fields.")
    # Of several rows of text, those after the header may be data with nothing but missing values.
    return next((index for index in reversed(names) if not _has_missing_word(rows[index])), names[0])


def _first_of_the_body(rows: Sequence[Sequence[str]], candidates: list[int]) -> int:
    """The third full row with values: a title above the header may hold a number or a date."""
    valued = [index for index in candidates if any(map(_is_value, rows[index]))]
    return valued[min(5, len(valued) - 1)] if valued else len(rows)


def _is_value(text: str) -> bool:
    return cells.is_number(text) or cells.is_date(text)


def _has_missing_word(row: Sequence[str]) -> bool:
    return any(cell and cell.lower() in cells.MISSING_WORDS for cell in row)


def _is_wide_header(row: Sequence[str]) -> bool:
    """A column for each date: every value in the row is a date, and no two are the same."""
    values = [cell for cell in row if _is_value(cell)]
    return len(set(values)) == len(values) >= 3 and all(map(cells.is_date, values))


def _is_units(row: Sequence[str]) -> bool:
    return any(row) and sum(bool(_UNITS.fullmatch(cell)) for cell in row[1:]) == len(row) - 1 > 0 and any(row[1:])


def trim(body: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Names the fields of the rows below the header, and drops the rows that hold no data."""
    names = [str(cell).strip().lstrip("# ") for cell in header]
    names += [""] * (body.shape[1] - len(names))
    filled = body.notna().to_numpy()
    counts = filled.sum(axis=1)
    keep = counts > 0
    for position in np.flatnonzero(keep)[:1]:
        keep[position] = not _is_units([cells.tidy(cell) for cell in body.iloc[position]])
    # Joined files repeat their header.
    last = max(index for index, name in enumerate(names) if name)
    keep &= (body.iloc[:, last] != header[last]).to_numpy() | (body.iloc[:, 0].fillna("") != header[0]).to_numpy()
    if sum(map(bool, names)) > 1:
        for position in np.flatnonzero(keep & (counts == 1)):
            text = cells.tidy(body.iloc[position, filled[position].argmax()])
            keep[position] = (
                bool(text) and not text.startswith("#") and (_is_value(text) or (counts[position:] > 1).any())
            )
    columns = [index for index, name in enumerate(names) if name or filled[keep, index].any()]
    frame = body.iloc[:, columns] if keep.all() else body.iloc[keep, columns]
    seen: Counter[str] = Counter()
    unique = []
    for index in columns:
        name = names[index] or f"field_{index + 1}"
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return frame.set_axis(unique, axis=1)
