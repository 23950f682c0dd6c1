"""GeoDetector on the rows of a table."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..cube.grid import parse_crs
from ..cube.projection import on_sphere
from ..errors import InputError, listing
from ..read.table_files import cells
from ..read.table_files.coordinates import find_coordinates
from ..read.table_files.table import Table
from ..runtime.job import Job
from .detection import Detection
from .detectors import detect, region_names
from .nulls import PointNull, maps_needed
from .strata import FEWEST_ROWS, DiscretizationOptions, Factor, Strata, check_factors

# Small whole numbers serve as their own codes, which spares hashing them.
_HIGHEST_OWN_CODE = 2**16


def detect_in_table(
    table: Table,
    options: DiscretizationOptions,
    job: Job,
    *,
    value_field: str | None,
    categorical: Sequence[str] | None,
    continuous: Sequence[str] | None,
    region_field: str | None,
    independent: bool = False,
) -> Detection:
    name = table.require("VALUE_FIELD", value_field)
    target, factors, columns = table.numbers(name), [], []
    missing = {name: np.isnan(target)}
    for field in table.several("CATEGORICAL", categorical):
        codes, labels = _categories(table, field)
        factors.append(Factor(field, labels))
        columns.append(codes)
        missing[field] = codes < 0
    for field in table.several("CONTINUOUS", continuous):
        factors.append(Factor(field))
        columns.append(table.numbers(field))
        missing[field] = np.isnan(columns[-1])
    if len(missing) <= len(factors):
        raise InputError("Each field can be only one of the target, a categorical factor and a continuous one.")
    found = table.field("REGION_FIELD", region_field)
    region_of, regions = _categories(table, found) if found else (np.zeros(0), [])
    check_factors(factors, len(regions), options)

    complete = ~np.logical_or.reduce(list(missing.values()))
    if not complete.all():
        counts = (f"{field} (missing in {gaps.sum():,})" for field, gaps in missing.items() if gaps.any())
        job.warn(f"Left out {(~complete).sum():,} of {len(table):,} rows that lack a value: {listing(counts)}.")
    positions = None if independent else _positions(table, name, job)
    strata = {}
    for index, region in enumerate(job.each(region_names(regions))):
        kept = complete & (region_of == index - 1) if index else complete
        sample, *values = (column if kept.all() else column[kept] for column in (target, *columns))
        null = None
        if positions is not None and _is_map(positions[kept]):
            null = partial(PointNull, positions=positions[kept], maps=maps_needed(len(factors), options.alpha))
        strata[region] = Strata(factors, sample, values, options, null, job.advance)
        strata[region].add(strata[region].sums(sample, values))
    return detect(name, factors, strata, options.alpha, job, unit="rows", is_spatial=positions is not None)


def _positions(table: Table, target: str, job: Job) -> np.ndarray | None:
    """Rows by axes, such that distances between them are true also across the date line."""
    # A target called y, with a factor called x, is no map.
    if found := find_coordinates(table, ignoring=target):
        in_degrees = parse_crs(found.crs).is_geographic if found.crs else found.could_be_degrees
        positions = on_sphere("", found.x, found.y) if in_degrees else np.stack([found.x, found.y], axis=1)
        if _is_map(positions):
            job.info(f"p allows for spatial autocorrelation. The rows are placed by {found.source}.")
            return positions
    job.info(f"{table.name} has no coordinates that set its rows apart, so p takes the rows as independent.")
    return None


def _is_map(positions: np.ndarray) -> bool:
    placed = positions[~np.isnan(positions).any(axis=1)]
    return len(placed) >= FEWEST_ROWS and bool(np.ptp(placed, axis=0).any())


def _categories(table: Table, field: str) -> tuple[np.ndarray, list[str]]:
    """Each row's class, or -1 if it is missing, and the classes' names, with numbers in numerical order."""
    column = table.frame[field]
    codes, used_codes, uniques = _coded(column)
    names = cells.texts(pd.Series(uniques), from_text_file=bool(table.separator)).tolist()
    if is_numeric := cells.looks_numeric(column):
        # 1 and 1.0 are one class.
        names = [name.removesuffix(".0") for name in names]
    absent = cells.MISSING_WORDS | {"-999", "-9999"} if is_numeric else {""}
    labels = sorted(
        {name for name in names if name.lower() not in absent},
        key=lambda name: (float(name) if name.lstrip("-").isdecimal() else np.inf, name),
    )
    positions = {label: position for position, label in enumerate(labels)}
    class_of_code = np.full(used_codes.max(initial=0) + 2, -1, np.int32)
    class_of_code[used_codes] = [positions.get(name, -1) for name in names]
    return class_of_code.take(codes), labels


def _coded(column: pd.Series) -> tuple[np.ndarray, np.ndarray, Any]:
    """Each row's code or -1, the codes that occur, and the values that they stand for."""
    is_whole = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu" and len(column)
    if is_whole and (values := column.to_numpy()).min() >= 0 and values.max() <= _HIGHEST_OWN_CODE:
        codes, is_used = values.astype(np.intp, copy=False), np.zeros(_HIGHEST_OWN_CODE + 1, bool)
        is_used[codes] = True
        used = np.flatnonzero(is_used)
        return codes, used, used
    codes, uniques = pd.factorize(column)
    return codes, np.arange(len(uniques)), uniques
