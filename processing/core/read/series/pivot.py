"""Arranges a table's values as steps by zones."""

import numpy as np
import pandas as pd

from ...choices import ALL
from ...cube import steps
from ...cube.timeline import Timeline
from ...errors import InputError, listing, quoted
from ...runtime.job import Job
from ..table_files import cells
from ..table_files.table import Table
from .records import Records

MOST_VALUES = 200_000_000


def pivot(
    table: Table, variable: str, records: Records, step: str | None, job: Job
) -> tuple[np.ndarray, Timeline, np.ndarray]:
    """The zones, the steps and the values. Repeated rows count once, and rows that disagree are refused."""
    zones, stamps, values, rows = records
    codes, names = pd.factorize(zones)
    unplaced = np.isnat(stamps) | (names == "")[codes]
    if (lost := unplaced & (values == values)).any():
        raise InputError(
            f"{table.name}, row {rows[lost.argmax()]}: it has a value but no zone or no date, or a day that the "
            "calendar lacks. Correct that row."
        )
    if unplaced.all() or np.isnan(values).all():
        raise InputError(f"{table.name} has no values of {variable}.")
    if unplaced.any():
        codes, stamps, values, rows = (part[~unplaced] for part in (codes, stamps, values, rows))
    columns, names = _number_zones(codes, names, stamps, table.name, job)
    positions, distinct = pd.factorize(stamps, sort=True)
    dated = Timeline.of(distinct, step or (steps.infer_step(distinct) if len(distinct) > 1 else "day"))
    timeline, step_of = dated.distinct()
    if len(timeline) * len(names) > MOST_VALUES:
        raise InputError(
            f"{table.name} has {len(names):,} zones by {len(timeline):,} dates; the limit is {MOST_VALUES:,} values."
        )
    valid = np.flatnonzero(values == values)
    places, observed = (step_of[positions] * len(names) + columns)[valid], values[valid]
    grid = np.full((len(timeline), len(names)), np.nan)
    grid.put(places, observed)
    repeats = len(valid) - np.count_nonzero(grid == grid)
    if repeats and len(conflicts := valid[~np.isclose(grid.take(places), observed, rtol=1e-9, atol=0)]):
        row = conflicts[0]
        zone, date = names[columns[row]], dated.labels[positions[row]]
        subject = "there are" if zone == ALL else f"{zone} has"
        raise InputError(
            f"{table.name}, row {rows[row]}: {subject} several different values of {variable} for {date}. "
            f"Remove the wrong rows, or set ZONE_FIELD to what tells them apart ({listing(table.fields, 30)})."
        )
    if repeats:
        job.info(f"{table.name}: {repeats:,} repeated values count once.")
    return names, timeline, grid


def _number_zones(
    codes: np.ndarray, names: np.ndarray, stamps: np.ndarray, name: str, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """Kabul and KABUL are one zone, unless both have a row for the same date."""
    spellings: dict[str, list[int]] = {}
    for code in pd.unique(codes).tolist():
        spellings.setdefault(" ".join(cells.tidy(names[code]).casefold().rstrip(".").split()), []).append(code)
    for alike in (alike for alike in spellings.values() if len(alike) > 1):
        dates = np.concatenate([np.unique(stamps[codes == code]) for code in alike])
        if len(np.unique(dates)) == len(dates):
            usual = max(alike, key=lambda code: np.count_nonzero(codes == code))
            job.warn(f'{name}: {quoted(names[alike])} are read as one zone, "{names[usual]}".')
            codes[np.isin(codes, alike)] = usual
    codes, kept = pd.factorize(codes)
    return codes, np.asarray(names, object)[kept]
