"""Reads a table out of a sheet of an Excel or LibreOffice workbook."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from ...errors import InputError, listing
from .body import data_rows, named_table
from .header import HEAD_ROWS, find_header
from .table import Table

SheetReader = Callable[[str], pd.DataFrame]


def read_workbook(name: str, sheets: Sequence[str], chosen: str | None, read: SheetReader) -> Table:
    """The chosen sheet, or else the first that holds a table of numbers."""
    if chosen:
        if not (found := next((sheet for sheet in sheets if sheet.casefold() == chosen.casefold()), None)):
            raise InputError(f"{name} has no sheet called {chosen!r}. Its sheets are: {listing(sheets, 30)}.")
        return _read_sheet(name, chosen if chosen in sheets else found, read, len(sheets) > 1)
    if not sheets:
        raise InputError(f"{name} is empty.")
    table = _first_with_numbers(name, sheets, read) if len(sheets) > 1 else None
    return table or _read_sheet(name, sheets[0], read, len(sheets) > 1)


def _first_with_numbers(name: str, sheets: Sequence[str], read: SheetReader) -> Table | None:
    for position, sheet in enumerate(sheets):
        try:
            table = _read_sheet(name, sheet, read, True)
        except InputError:
            continue
        if any(map(table.is_numeric, table.fields)):
            table.next_sheet = partial(_first_with_numbers, name, sheets[position + 1 :], read)
            return table
    return None


def _read_sheet(name: str, sheet: str, read: SheetReader, is_one_of_several: bool) -> Table:
    frame = read(sheet)
    frame = frame.astype(object).where(frame.notna() & (frame != ""), None)
    rows = frame.head(HEAD_ROWS).fillna("").astype(str).to_numpy().tolist()
    header = find_header(rows, f"{name}, sheet {sheet}," if is_one_of_several else name)
    units = [] if header.units_row is None else rows[header.units_row]
    notes = "\n".join(" ".join(filter(None, row)) for row in rows[: header.row])
    body = data_rows(frame.iloc[header.body_row :], header)
    return named_table(name, body, header, units, notes, sheet=sheet if is_one_of_several else "")
