"""Finds the row that names the fields: past titles, prose and metadata, and apart from a row of units."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...errors import InputError
from . import cells, field_names
from .date_cells import is_date, whole_date

HEAD_ROWS = 1000
"""The header is looked for in this many rows."""
COMMENT_MARK = re.compile(r"^(#+(?!\d)|%(?= ))\s*")
_ENOUGH_ROWS = 60
_ENOUGH_COLUMNS = 60
_MOST_HEADER_ROWS = 4
_LEAST_TABLE_ROWS = 5
_EMPTY, _MISSING, _TEXT, _NUMBER, _DATE = range(5)
_UNIT = (
    r"(°|º|deg(rees?)?|grad(os)?|decimal)[ _.]?\w*|[ckf]|celsius|kelvin|fahrenheit|%|percent|[mck]?m|in(ch(es)?)?|ft"
    r"|[hk]?pa|mb(ar)?|days|hours|hrs|[mk]?[wj]|kg|kt|knots|mph|oktas?|units?|unitless"
)
_UNITS = re.compile(rf"[(\[].*[)\]]|(0?\.\d+ ?)?({_UNIT})(\^?\d|[/ ][\w^/ -]{{1,8}})?", re.IGNORECASE)
_DATE_FORMAT = re.compile(r"[ymd]{2,4}([-/.][ymd]{2,4})+.*|y{2,4}(mm(dd)?)?|dd|utc", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """Rows and columns count from 0."""

    names: list[str]
    row: int
    body_row: int
    """The first row after the names and whatever belongs to them."""
    units_row: int | None = None
    value_columns: tuple[int, ...] = ()
    """Those that hold numbers or dates."""


@dataclass(frozen=True, eq=False)
class _Row:
    position: int
    texts: list[str]
    kinds: np.ndarray
    is_comment: bool

    @classmethod
    def of(cls, position: int, row: Sequence[str]) -> "_Row":
        texts = [cells.tidy(cell) for cell in row[:_ENOUGH_COLUMNS]] or [""]
        is_comment = COMMENT_MARK.match(texts[0]) is not None
        texts[0] = COMMENT_MARK.sub("", texts[0])
        texts += [""] * (_ENOUGH_COLUMNS - len(texts))
        return cls(position, texts, np.array([_kind(text) for text in texts]), is_comment)

    @property
    def has_values(self) -> bool:
        return bool((self.kinds >= _NUMBER).any())

    @property
    def width(self) -> int:
        return int(np.count_nonzero(self.kinds))


@lru_cache(maxsize=4096)
def _kind(text: str) -> int:
    if not text:
        return _EMPTY
    if cells.is_marked_number(text):
        return _NUMBER
    if cells.is_missing(text):
        return _MISSING
    return _DATE if any(map(str.isdigit, text)) and is_date(text) else _TEXT


def is_value(text: str) -> bool:
    return _kind(text) >= _NUMBER


def find_header(head: Iterable[Sequence[str]], name: str) -> Header:
    """Finds the body first, as the largest run of rows with numbers or dates, and then looks upwards from it."""
    whole, rows, body = _scan(head)
    if not rows:
        raise InputError(f"{name} is empty.")
    kinds = _usual_kinds(body)
    middle = body[len(body) // 2].position if body else -1
    found = _lowest_header_row([row for row in rows if row.position <= middle], kinds)
    if found is None:
        # A table of names, with hardly a number.
        widest = max(rows, key=lambda row: (not row.is_comment, row.width + (row.width > 1 and not row.texts[0])))
        if widest.has_values:
            raise InputError(f"{name} has no header. Its first row must name the fields.")
        return Header(_names(whole[widest.position]), widest.position, widest.position + 1)
    block = _header_block(rows, found, kinds)
    top, names = block[0], _names(whole[block[0].position])
    units = next((row for row in block[1:] if _is_units(row)), None)
    further = [row for row in block[1:] if row is not units]
    above = next((row for row in rows if row.position == top.position - 1), None)
    _require_one_table([row for row in rows if row.position < top.position], top, kinds, name)
    if _is_incomplete(top, kinds):
        for row in further:
            names = _joined(names, _names(whole[row.position]))
        if not further and above and above.width > 1 and not above.has_values and not above.is_comment:
            names = _joined(_names(whole[above.position]), names)
    # Further rows of numbers that name the columns, such as the longitudes below the latitudes.
    for row in rows[rows.index(found) + 1 :][:2] if found.has_values else ():
        if row.kinds[_first_value(kinds)] != _TEXT or not field_names.names_position(row.texts[_first_value(kinds)]):
            break
        names, found = _joined(names, _names(whole[row.position])), row
    value_columns = tuple(np.flatnonzero(kinds >= _NUMBER).tolist())
    return Header(names, top.position, found.position + 1, units.position if units else None, value_columns)


def _scan(head: Iterable[Sequence[str]]) -> tuple[list[Sequence[str]], list[_Row], list[_Row]]:
    """The rows as given, those with something in them, and the body's. Stops once the body is beyond doubt."""
    whole: list[Sequence[str]] = []
    rows: list[_Row] = []
    runs: list[list[_Row]] = [[]]
    for position, given in enumerate(head):
        whole.append(given)
        if not (row := _Row.of(position, given)).width:
            continue
        rows.append(row)
        if row.has_values and not row.is_comment:
            runs[-1].append(row)
        elif runs[-1]:
            runs.append([])
        if len(runs[-1]) == _ENOUGH_ROWS:
            break
    return whole, rows, max(runs, key=lambda run: sum(np.count_nonzero(row.kinds >= _NUMBER) for row in run))


def _usual_kinds(body: list[_Row]) -> np.ndarray:
    """What each column holds in the lower half of the body, which is clear of any title."""
    lower = np.array([row.kinds for row in body[len(body) // 2 :]]).reshape(-1, _ENOUGH_COLUMNS)
    counts = np.array([(lower == kind).sum(axis=0) for kind in (_TEXT, _NUMBER, _DATE)])
    is_used = (lower != _EMPTY).sum(axis=0) > len(lower) / 4
    return np.where(is_used & counts.any(axis=0), _DATE - counts[::-1].argmax(axis=0), _EMPTY)


def _coverage(row: _Row, kinds: np.ndarray) -> float:
    """The share of the body's columns that the row has a cell for. The index that pandas and R write has no name."""
    named = row.kinds[kinds != _EMPTY] != _EMPTY
    return float(named[int(len(named) > 1 and not named[0]) :].mean()) if len(named) else 0


def _first_value(kinds: np.ndarray) -> int:
    return int(np.argmax(kinds >= _NUMBER))


def _is_like_the_body(row: _Row, kinds: np.ndarray) -> bool:
    return not row.is_comment and bool((row.kinds == kinds).all())


def _require_one_table(above: list[_Row], header: _Row, kinds: np.ndarray, name: str) -> None:
    alike = [row for row in above if _is_like_the_body(row, kinds)]
    if len(alike) >= _LEAST_TABLE_ROWS and is_date(alike[0].texts[_first_value(kinds)]):
        raise InputError(
            f"{name} holds one table below another: a new header stands in row {header.position + 1}. "
            "Save each table in a file or a sheet of its own."
        )


def _names_time(row: _Row, kinds: np.ndarray) -> bool:
    return any(field_names.names_time(row.texts[column]) for column in np.flatnonzero(kinds >= _NUMBER))


def _lowest_header_row(rows: list[_Row], kinds: np.ndarray) -> _Row | None:
    over_values = kinds >= _NUMBER

    def is_header(row: _Row) -> bool:
        if _coverage(row, kinds) <= 0.5:
            return False
        if _names_time(row, kinds) or _has_dates_for_names(row, kinds):
            return True
        return not row.has_values and (row.kinds[over_values] == _TEXT).any()

    found = None
    for index in reversed(range(len(rows))):
        if is_header(rows[index]):
            found = next(row for row in rows if row.texts == rows[index].texts)
            # Words in the middle of the body are a note or a faulty row, if there is a header further up.
            follows_data = any(_is_like_the_body(row, kinds) for row in rows[max(index - 2, 0) : index])
            if _names_time(found, kinds) or not follows_data:
                break
    if found and not _names_time(found, kinds):
        # Ids such as A1 may come before those that are numbers.
        ids = (row for row in rows[: rows.index(found)] if field_names.names_place(row.texts[_first_value(kinds)]))
        is_id = not found.has_values and any(map(str.isdigit, found.texts[_first_value(kinds)]))
        return next((row for row in ids if is_id and is_header(row) and not _names_time(row, kinds)), found)
    if found:
        return found
    # Names that are numbers, such as those of stations, beside a name that is none.
    first = next((row for row in rows if _coverage(row, kinds) == 1 and not row.is_comment), None)
    is_unlike = first and ((first.kinds != kinds) & (first.kinds > _MISSING) & over_values).any()
    return first if first and (is_unlike or _has_dates_for_names(first, kinds, is_first=True)) else None


def _has_dates_for_names(row: _Row, kinds: np.ndarray, *, is_first: bool = False) -> bool:
    """A column for each date. Values such as 1991, 2100 and 1950 can pass for years, but do not run evenly."""
    columns = np.flatnonzero((row.kinds >= _NUMBER) & (kinds != _DATE))
    texts = [row.texts[column] for column in columns]
    if len(set(texts)) < max(len(texts), 2 if is_first else 3) or not all(map(is_date, texts)):
        return False
    if (row.kinds[columns] == _DATE).all():
        return True
    found = [whole_date(text) for text in texts]
    if len({date and date[1] for date in found}) > 1 or not all(found):
        return False
    gaps = np.diff([float(text.replace(",", ".")) for text in texts if cells.is_number(text)])
    is_ordered = (gaps > 0).all() or (gaps < 0).all()
    return bool(is_ordered and (is_first or len(set(gaps)) == 1 or len(gaps) > 5))


def _header_block(rows: list[_Row], lowest: _Row, kinds: np.ndarray) -> list[_Row]:
    """From the row of names down to the lowest row before the body."""
    end = rows.index(lowest)
    start = end
    for index in reversed(range(max(end - _MOST_HEADER_ROWS + 1, 0), end)):
        row, top = rows[index], rows[start]
        if _names_time(top, kinds) and not _is_units(top):
            break
        if (row.kinds == _TEXT).any() and _coverage(row, kinds) > 0.5:
            is_alike = not row.has_values and row.position == top.position - 1 and row.width >= top.width
            names_more = not top.has_values and _names_time(row, kinds) and row.width >= top.width - 1
            fills_a_gap = (
                row.kinds[_first_value(kinds)] == _TEXT
                and not top.texts[_first_value(kinds)]
                and (top.kinds[kinds != _EMPTY] == _EMPTY).sum() > 1
            )
            if names_more or fills_a_gap or (_is_units(top) and (is_alike or _has_dates_for_names(row, kinds))):
                start = index
    return rows[start : end + 1]


def _is_units(row: _Row) -> bool:
    return is_units(row.texts)


def is_units(row: Sequence[str]) -> bool:
    texts = [text for text in map(cells.tidy, row) if text]
    if any(is_value(text) and text != "1" for text in texts):
        return False
    # In `yyyy mm`, mm is the month.
    rest = [
        text
        for before, text in zip(["", *texts], texts, strict=False)
        if not (text.lower() == "mm" and field_names.key(before) in field_names.PARTS["year"])
        and (_UNITS.fullmatch(text) or not (_DATE_FORMAT.fullmatch(text) or field_names.names_time(text)))
        and _kind(text) != _MISSING
    ]
    count = sum(_UNITS.fullmatch(text) is not None for text in rest)
    return count >= max(len(rest) / 2, 1) or (len(texts) == 1 and _DATE_FORMAT.fullmatch(texts[0]) is not None)


def _names(row: Sequence[str]) -> list[str]:
    return [COMMENT_MARK.sub("", " ".join(str(cell).split())) for cell in row]


def _is_incomplete(row: _Row, kinds: np.ndarray) -> bool:
    names = Counter(text for text, kind in zip(row.texts[1:], kinds[1:], strict=True) if kind != _EMPTY)
    return "" in names or max(names.values(), default=0) > 1 or (not row.texts[0] and kinds[0] != _EMPTY)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """The names of a header of two rows. A merged cell of the upper row stands over those to its right too."""
    width = max(len(upper), len(lower))
    upper, lower = (row + [""] * (width - len(row)) for row in (upper, lower))
    names, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = above or group
        names.append(above if not below else f"{group} {below}".strip() if lower.count(below) > 1 else below)
    return names
