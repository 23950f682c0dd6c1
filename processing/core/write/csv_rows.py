"""Spells the rows of a CSV file in kernels, byte for byte as Python's csv module and its %g format would."""

import csv
import math
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ..runtime.kernels import lean_kernel

_POWERS_OF_TEN = np.array([float(10**power) for power in range(16)])
# Room for -0.000123456789012 and a comma.
_NUMBER_BYTES = 19
_COMMA, _MINUS, _POINT, _ZERO, _NEWLINE = b",-.0\n"


class Cells(NamedTuple):
    """A column's cells, as spans of UTF-8 text. Each ends with a comma."""

    text: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def take(self, positions: np.ndarray) -> "Cells":
        return Cells(self.text, self.starts[positions], self.lengths[positions])


def text_cells(texts: Iterable[str]) -> Cells:
    """In quotes where that is needed."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n").writerows((text, "") for text in texts)
    cells = [line[:-1].encode() for line in lines]
    lengths = np.fromiter(map(len, cells), np.int64)
    return Cells(np.frombuffer(bytearray().join(cells), np.uint8), np.cumsum(lengths) - lengths, lengths)


def number_cells(values: np.ndarray) -> Cells:
    """Without the digits that are only rounding. NaN gives an empty cell."""
    digits = 7 if values.dtype == np.float32 else 12
    text, lengths = np.empty(_NUMBER_BYTES * len(values), np.uint8), np.empty(len(values), np.int64)
    _spell_decimals(np.array(values, float), digits, text, lengths)
    ends = np.arange(1, len(values) + 1, dtype=np.int64) * _NUMBER_BYTES
    if len(others := np.flatnonzero(lengths == 0)):
        spelt = np.frombuffer(f"%.{digits}g,".encode() * len(others) % tuple(values[others].tolist()), np.uint8)
        ends[others] = len(text) + 1 + np.flatnonzero(spelt == _COMMA)
        lengths[others] = np.diff(ends[others], prepend=len(text))
        text = np.concatenate([text, spelt])
    return Cells(text, ends - lengths, lengths)


def join_rows(columns: Sequence[Cells]) -> np.ndarray:
    """The bytes of the lines."""
    if len(columns) == 1:
        columns = [_with_quoted_gaps(columns[0])]
    lengths = sum(column.lengths for column in columns)
    places = np.cumsum(lengths) - lengths
    lines = np.empty(np.sum(lengths), np.uint8)
    for column in columns:
        _append_cells(*column, lines, places)
    lines[places - 1] = _NEWLINE
    return lines


def _with_quoted_gaps(cells: Cells) -> Cells:
    """A reader would skip an empty line."""
    is_empty, text = cells.lengths == 1, np.append(cells.text, np.frombuffer(b'"",', np.uint8))
    return Cells(text, np.where(is_empty, len(cells.text), cells.starts), np.where(is_empty, 3, cells.lengths))


@lean_kernel
def _spell_decimals(values: np.ndarray, digits: int, text: np.ndarray, lengths: np.ndarray) -> None:
    """Writes each number at the end of its share of `text`. Those that are left to Python get a length of 0."""
    ten, lowest, limit = np.uint64(10), _POWERS_OF_TEN[digits - 1], _POWERS_OF_TEN[digits]
    for row in range(len(values)):
        size, decimals, last = abs(values[row]), digits + 3, (row + 1) * _NUMBER_BYTES - 1
        text[last], lengths[row] = _COMMA, size != size
        while decimals and size * _POWERS_OF_TEN[decimals] >= limit:
            decimals -= 1
        scaled = size * _POWERS_OF_TEN[decimals]
        rounded = np.rint(scaled)
        # Other sizes need an exponent. The product's own rounding can change the digits only by making a tie.
        if not (size == 0 or lowest <= scaled < limit - 1) or abs(scaled - rounded) == 0.5:
            continue
        number, place = np.uint64(rounded), last
        while decimals and not number % ten:
            number, decimals = number // ten, decimals - 1
        while number or decimals >= 0:
            place -= 1
            text[np.uint64(place)] = _ZERO + np.int64(number % ten)
            number, decimals = number // ten, decimals - 1
            if decimals == 0:
                place -= 1
                text[place] = _POINT
        if math.copysign(1.0, values[row]) < 0:
            place -= 1
            text[place] = _MINUS
        lengths[row] = last + 1 - place


@lean_kernel
def _append_cells(
    text: np.ndarray, starts: np.ndarray, lengths: np.ndarray, lines: np.ndarray, places: np.ndarray
) -> None:
    """Copies each row's cell to its place in `lines`, and moves the place past it."""
    for row in range(len(places)):
        start, place = np.uint64(starts[row]), np.uint64(places[row])
        for offset in range(np.uint64(lengths[row])):
            lines[place + offset] = text[start + offset]
        places[row] += lengths[row]
