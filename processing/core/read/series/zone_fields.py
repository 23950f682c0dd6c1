"""Finds what tells the zones of a table apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...choices import ALL
from ...errors import in_words
from ..table_files import cells, field_names
from ..table_files.table import Table

ZONE_FIELDS = ("zone", "station", "site")
# Smaller numbers may be hours, days or depths.
_LEAST_STATION_NUMBER = 100
_FEW = 0.1


@dataclass(frozen=True, eq=False)
class Zones:
    names: np.ndarray
    """One for each row."""
    fields: tuple[str, ...]
    reason: str


def in_field(table: Table, field: str, reason: str) -> Zones:
    names = cells.texts(cells.filled_down(table.frame[field]), from_text_file=bool(table.separator))
    return Zones(names, (field,), reason)


def repeats(*keys: np.ndarray) -> int:
    """How many rows have the same keys as an earlier one."""
    return int(pd.DataFrame(dict(enumerate(keys))).duplicated().sum())


def find_zones(table: Table, free: list[str], stamps: list[np.ndarray], keys: list[np.ndarray]) -> Zones:
    """`free` fields have no other role. `stamps` are the dates, then any with times. `keys` tell rows apart too."""
    one_zone = Zones(np.full(len(table), ALL, object), (), "No field names zones, and the dates tell the rows apart.")
    free = [field for field in free if not field_names.names_remark(field) and not field_names.names_bookkeeping(field)]
    counts = [repeats(dates, *keys) for dates in stamps]
    # Where the times of day leave hardly a repeat, only a field that does their whole work can be a zone.
    finest = int(np.argmin(counts)) if min(counts) >= _FEW * len(table) else 0
    keys, repeated = [stamps[finest], *keys], counts[finest]

    def splitting(fields: list[str], reason: str) -> list[Zones]:
        found = [in_field(table, field, reason) for field in fields if pd.notna(table.frame[field].iloc[0])]
        # A field with a name for nearly each row only numbers the rows, unless all have one date.
        most = len(table) * (1 if repeated == len(table) - 1 else 0.75)
        return [zones for zones in found if 1 < len(pd.unique(zones.names)) <= most and _is_filled(zones.names)]

    stations = sorted(filter(field_names.names_station, free), key=table.is_numeric)
    reason = "Its name says that it holds stations or places."
    if not repeated:
        # Stations that follow each other in time. One that was only renamed keeps its number.
        found = splitting(stations, reason)
        return found[0] if found and len(found) == len(stations) else one_zone
    stations += [field for field in free if field_names.key(field) in ("id", "name")]
    places = [field for field in free if field_names.names_place(field) and field not in stations]
    words = [field for field in free if not table.is_numeric(field) and not field_names.names_position(field)]
    numbers = [field for field in free if is_station_number(table, field)]
    # A flag or the wind's direction differs between some of the rows of a date. Zones leave next to none alike.
    enough = (1 - _FEW) * repeated if min(counts) < _FEW * len(table) else min(repeated, len(table) - repeated) / 2
    enough = max(enough, _FEW * len(table))
    for found, least, is_named in (
        (splitting(stations, reason), 1, True),
        (splitting(places, reason), enough, True),
        (splitting(words, "It is the text that tells the rows of one date apart."), enough, False),
        (_by_position(table), enough, True),
        (splitting(numbers, "Its whole numbers tell the rows of one date apart."), enough, False),
    ):
        gains = [repeated - repeats(zones.names, *keys) for zones in found]
        best = [
            zones
            for zones, gain in zip(found, gains, strict=True)
            if gain == max(gains) and (gain >= least or (gain == repeated and _overlap_briefly(zones.names, gain)))
        ]
        if best and (is_named or len({pd.factorize(zones.names)[0].tobytes() for zones in best}) == 1):
            return best[0]
    return one_zone


def _overlap_briefly(names: np.ndarray, shared_dates: int) -> bool:
    """Whether these are records that follow each other, or short ones beside a long one."""
    codes = pd.factorize(names)[0]
    return bool((np.diff(codes) >= 0).all() or shared_dates >= (len(codes) - np.bincount(codes).max()) / 2)


def _is_filled(names: np.ndarray) -> bool:
    return bool(np.mean(names == "") < 0.1)


def is_station_number(table: Table, field: str) -> bool:
    """Whole numbers that may name stations, because each fills many rows."""
    sample = cells.first_cells(table.frame[field], 2000)
    return (
        0 < len(sample) <= min(len(table), 2000) / 2
        and all(text.isdecimal() and int(text) >= _LEAST_STATION_NUMBER for text in sample)
        and any(int(text) % 100 for text in sample)
        and not field_names.names_position(field)
    )


def _by_position(table: Table) -> list[Zones]:
    fields = [
        next((field for field in table.fields if field_names.key(field) in names), "")
        for names in (field_names.LONGITUDES + field_names.EASTINGS, field_names.LATITUDES + field_names.NORTHINGS)
    ]
    return [_joined(table, fields, "The positions tell the rows of one date apart.")] if all(fields) else []


def _joined(table: Table, fields: list[str], reason: str) -> Zones:
    return Zones(
        np.array(list(map(" ".join, zip(*map(table.texts, fields), strict=True))), object), tuple(fields), reason
    )


def zone_of_each_row(table: Table, free: list[str]) -> Zones:
    """In a table with a column for each date."""
    free = [field for field in free if field not in ("system:index", ".geo", "fid")]
    free = [field for field in free if not field_names.names_remark(field)]
    unique = [field for field in free if table.frame[field].is_unique]
    unique = [field for field in unique if not table.is_numeric(field)] or list(filter(field_names.names_place, unique))
    if unique:
        return in_field(table, unique[0], "It has a different name in each row.")
    if free:
        return _joined(table, free, f"No one field names the rows, so {in_words(free)} are joined.")
    return Zones(table.row_numbers, (), "No field names the rows, so they are numbered from 1.")
