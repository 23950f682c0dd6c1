"""Reads a table out of text whose columns are set apart by spaces. A blank cell is placed by where the others stand."""

import re
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from . import cells
from .body import data_rows, named_table
from .date_cells import TIME_OF_DAY
from .field_names import PARTS, SUMMARIES, key
from .header import COMMENT_MARK, find_header, is_units, is_value
from .table import Table

# A negative number may fill its column and touch the one before.
_WORD = re.compile(r'"[^"]*"|-?[\d.]+(?=-\d+\.\d|-999)|\S+')
_NAME = re.compile(r'"[^"]*"|[^\s#%,][^\s,]*(?: [(\[][^)\]]*[)\]])?')
_DIGIT = re.compile(r"\d")
_DIGIT_FIRST = re.compile(r"\s*\S*\d")
_LETTERS = re.compile(r"[^\W\d]{2}")
Span = tuple[int, int]


def read_fixed_width(name: str, text: str, head: list[str]) -> Table:
    header = find_header(map(_head_words, head), name)
    lines = text.expandtabs().split("\n")
    below = dict(enumerate(lines[header.body_row :], start=header.body_row + 1))
    data = _data_lines(below, lines[header.row])
    titles = list(_NAME.finditer(lines[header.row]))
    first_data = next(iter(data), len(lines) + 1) - 1
    units_line = next((line for line in lines[header.row + 1 : first_data] if is_units(_head_words(line))), "")
    names, rows = _split(name, titles, data)
    body = pd.DataFrame(rows, pd.Index(list(data)), range(len(names)), dtype=object)
    header = replace(header, names=names, value_columns=())
    notes = "\n".join(lines[: header.row])
    return named_table(name, data_rows(body, header), header, _units(units_line, titles, names), notes, separator=" ")


def _head_words(line: str) -> list[str]:
    words = [word.strip('"') for word in (_NAME if _LETTERS.search(line) else _WORD).findall(line)]
    return ["# " + words[0], *words[1:]] if words and COMMENT_MARK.match(line.lstrip()) else words


def _data_lines(lines: dict[int, str], header: str) -> dict[int, str]:
    """Without rules, comments, repeated headers and the prose below the table."""
    data = {
        number: line
        for number, line in lines.items()
        if _DIGIT.search(line) and line != header and not COMMENT_MARK.match(line.lstrip())
    }
    sample = [line.split() for line in list(data.values())[:200]]
    usual = median_low([sum(map(is_value, words)) for words in sample] or [0])
    width = median_low([len(words) for words in sample] or [0])

    def has_a_name_for_a_number(words: list[str]) -> bool:
        return len(words) == width and sum(map(is_value, words)) >= usual - 1 and key(words[0]) not in SUMMARIES

    if sum(is_value(words[0]) for words in sample) > len(sample) / 2:
        return {
            number: line
            for number, line in data.items()
            if _DIGIT_FIRST.match(line) or has_a_name_for_a_number(line.split())
        }
    for number in reversed(list(data)):
        values = sum(map(is_value, words := data[number].split()))
        if values and (values >= usual or len(words) - values <= width - usual + 2):
            break
        del data[number]
    return data


def _split(name: str, titles: list[re.Match[str]], data: dict[int, str]) -> tuple[list[str], Any]:
    names = [title[0].strip('"') for title in titles]
    if all(len(line.split()) == len(names) and '"' not in line for line in data.values()):
        return names, np.array(" ".join(data.values()).split(), object).reshape(-1, len(names))
    has_hours = any(key(field) in PARTS["hour"] for field in names[1:])
    rows = [_words(line, join_times=not has_hours) for line in data.values()]
    if all(len(row) == len(names) for row in rows):
        return names, rows
    # R writes the number of each row, with no name above it.
    if all(len(row) == len(names) + 1 and row[0] == str(number) for number, row in enumerate(rows, start=1)):
        return ["", *names], rows
    if aligned := _split_by_position(titles, list(data.values())):
        return aligned
    # The last row may stop early, as the current year does.
    for number, row in zip(data, rows, strict=True):
        if len(row) > len(names) or (len(row) < len(names) and row is not rows[-1]):
            raise InputError(
                f"{name}, row {number}: it has {len(row)} values for {len(names)} fields, and the columns do not line "
                "up to show which is which. Write NA in the empty cells, or save the table with commas between fields."
            )
    return names, [[*row, *[None] * (len(names) - len(row))] for row in rows]


def _words(line: str, *, join_times: bool) -> list[str]:
    words: list[str] = []
    for word in _WORD.findall(line):
        if join_times and words and TIME_OF_DAY.fullmatch(word):
            words[-1] += f" {word}"
        else:
            words.append(word.strip('"'))
    return words


def _split_by_position(
    titles: list[re.Match[str]], lines: list[str]
) -> tuple[list[str], list[list[str | None]]] | None:
    """None unless the values stand in columns, each under a name of its own."""
    spans = _merged({word.span() for line in lines for word in _WORD.finditer(line)})
    columns: list[tuple[str, Span]] = []
    was_empty = False
    for start, end in _merged({*spans, *(title.span() for title in titles)}):
        above = [title for title in titles if start <= title.start() < end]
        title = " ".join(word[0].strip('"') for word in above)
        is_empty = not any(start <= span[0] < end for span in spans)
        if columns and start - columns[-1][1][1] <= 1 and (is_empty or was_empty or not above):
            # One space leads to the next word of a name, either in the header or in the cells.
            before, (start, _) = columns.pop()
            title, is_empty = f"{before} {title}".strip(), is_empty and was_empty
        was_empty = is_empty
        columns.append((title, (start, end)))
    if len(spans) == len(titles) != sum(bool(title) for title, _ in columns):
        # The names stand to one side of their columns.
        columns = [(title[0], span) for title, span in zip(titles, spans, strict=True)]
    rows = [[line[start:end].strip(' "') or None for _, (start, end) in columns] for line in lines]
    for index, column in enumerate(zip(*rows, strict=True)):
        texts = [text for text in set(column) if text]
        is_unnamed = index > 0 and not columns[index][0] and any(map(is_value, texts))
        if is_unnamed or any(" " in text and _holds_two_cells(text) for text in texts):
            return None
    return [title for title, _ in columns], rows


def _holds_two_cells(text: str) -> bool:
    """Unlike a name such as Site 12, or a date with its time."""
    values = [word for word in text.split() if is_value(word) or cells.is_missing(word)]
    return len(values) > 1 and not (_LETTERS.search(text) and is_value(text))


def _merged(spans: set[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _units(line: str, titles: list[re.Match[str]], names: list[str]) -> list[str]:
    """Each unit belongs to the name that is nearest above it."""
    words = list(_NAME.finditer(line))
    if len(words) == len(names):
        return [word[0] for word in words]
    units = [""] * len(names)
    for word in words:
        title = titles[np.argmin([abs(sum(title.span()) - sum(word.span())) for title in titles])][0]
        if title in names:
            units[names.index(title)] = f"{units[names.index(title)]} {word[0]}".strip()
    return units if words else []
