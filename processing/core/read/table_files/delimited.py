"""Reads a table out of text whose fields are separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter

import pandas as pd

from ...errors import InputError
from . import cells
from .body import data_rows, named_table
from .field_names import month_number
from .header import COMMENT_MARK, find_header, is_value
from .table import Table

_SEPARATORS = ("\t", ";", "|", ",")
_PADDING = re.compile(r"(?<=[,;])\t+|\t+(?=[,;])")
_COMMENT = re.compile(r"^#(?:[ #].*)?$", re.MULTILINE)
_TAIL_LETTERS = 5000


def find_separator(head: list[str]) -> str | None:
    """The one that splits the most rows alike, or None for spaces. Commas come last, because they may be decimal."""
    lines = [line for line in head if line.strip() and not COMMENT_MARK.match(line)]
    lines = [line for line in lines if any(map(str.isdigit, line))] or lines
    lines = [_PADDING.sub("", line) for line in lines[:: len(lines) // 100 + 1]]

    def split(separator: str) -> list[list[str]]:
        return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]

    def rows_alike(separator: str) -> int:
        widths = Counter(len(row) for row in split(separator) if any(row[1:]) and any(row[:-1]))
        return max(widths.values(), default=0)

    def rows_of_values(rows: list[list[str]]) -> int:
        return sum(len(row) > 1 and all(is_value(cell.strip()) for cell in row[:20] if cell.strip()) for row in rows)

    counts = {separator: rows_alike(separator) for separator in _SEPARATORS}
    words = [line.split() for line in lines]
    if (most := max(counts.values())) > len(lines) / 3:
        separator = next(separator for separator, count in counts.items() if count >= 0.8 * most)
        spaces_split_values = rows_of_values(words) > len(lines) / 2
        return (
            None
            if spaces_split_values and _is_aligned_by_spaces(head, lines[len(lines) // 2], separator)
            else separator
        )
    if sum(len(row) > 1 and any(map(is_value, row)) for row in words) > len(lines) / 2:
        is_delimited = [separator for separator in _SEPARATORS if all(separator in line for line in lines)]
        return is_delimited[0] if is_delimited else None
    return max(_SEPARATORS[::-1], key=lambda separator: sum(separator in line for line in head))


def _is_aligned_by_spaces(head: list[str], row: str, separator: str) -> bool:
    """Whether the separator is only a decimal comma, or a tab that lines the columns up."""
    titles = [line for line in head[: len(head) // 2 + 1] if line.strip() and not any(map(is_value, line.split()))]
    header = COMMENT_MARK.sub("", titles[-1]) if titles else ""
    names, values = header.rstrip().split(separator), row.rstrip().split(separator)
    if all(is_value(cell.strip()) for cell in values[:20] if cell.strip()):
        return (
            separator == "\t"
            and len(names) != len(values)
            and len(header.split()) == len(row.split())
            and "" in (names[1:] if len(names) > len(values) else values)
        )
    return len(header.split()) == len(row.split()) or len(names) != len(values)


def read_delimited(name: str, text: str, head: list[str], separator: str) -> Table:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True) if head else ((), ())
    header = find_header(rows, name)
    first_line = ends[header.body_row - 1]
    text = text[sum(map(len, head[:first_line])) :]
    text = _COMMENT.sub("", text) if "#" in text else text
    tail = list(csv.reader(text[-_TAIL_LETTERS:].split("\n"), delimiter=separator, quoting=csv.QUOTE_NONE))
    body = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        header=None,
        names=range(max(map(len, (*rows[header.row :], *(row for row in tail if '"' not in "".join(row)))))),
        dtype=object,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,
    )
    body.index = pd.RangeIndex(first_line + 1, first_line + 1 + len(body))
    last_row, body = body.index[-1:], data_rows(body, header)
    # A row for each year may well stop at the last month so far.
    if len(body) > 2 and body.index[-1] in last_row and not any(map(month_number, header.names)):
        last = next(csv.reader([text[text.rfind("\n") + 1 :]], delimiter=separator, skipinitialspace=True))
        is_short = all(1 < len(last) < len(row) for row in rows[header.body_row : -1] if row)
        if is_short and any(map(cells.is_number, last)):
            raise InputError(f"{name} stops in the middle of row {body.index[-1]}. It may be cut short: get it again.")
    beyond = body.iloc[:, len(header.names) :].notna().any(axis=1)
    if beyond.any():
        raise InputError(
            f"{name}, row {beyond.idxmax()}: it has more fields than the header. "
            f"A value with {separator!r} in it needs quotes."
        )
    units = [] if header.units_row is None else rows[header.units_row]
    notes = "".join(head[: ends[header.row - 1]]) if header.row else ""
    return named_table(name, body, header, units, notes, separator=separator)
