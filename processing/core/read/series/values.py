"""Decides what the numbers in a table's field mean: it gathers the evidence that products/evidence.py weighs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...cube.quantity import CELSIUS, DEGREES, Decision, Quantity, is_precipitation, is_temperature
from ...cube.steps import DAY, calendar_month
from ...errors import InputError, listing
from ...products import catalogue
from ...products.quality import QualityRule
from ...products.units import is_temperature_unit, is_water_unit
from ...runtime.job import Job
from ..table_files.table import Table
from . import stated_units
from .decoding import FieldFacts, decode
from .given_units import units_for
from .recognition import Recognised, recognise
from .unit_columns import units_field, with_record

_DEGREE_DAYS = r"(?i)(.*_)?(deg(ree)?_?days?|[ghc]dd\d*)(_.*)?"


def read_values(
    table: Table, field: str, label: str, units: str | None, job: Job, stamps: np.ndarray | None = None
) -> tuple[np.ndarray, Quantity]:
    """A value for each row, and what they measure. `label` is the field's name or, if that says nothing, the file's.

    Temperatures come in °C and precipitation in mm, where their unit is known. `stamps` are the rows' dates.
    """
    found = recognise(table, field, label)
    stored = table.stored_numbers(field)
    stored[np.isin(stored, stated_units.missing_codes_in(table.notes))] = np.nan
    given = units_for(units, field, found.standard_name)
    timing = () if stamps is None else _timing(stamps)
    values, quantities = np.full(len(stored), np.nan), []
    for stated, rows in _rows_by_unit(table, field, label, found, stored).items():
        if given and stated not in ("", DEGREES) and stated_units.unit_of_cell(given) != stated:
            job.warn(f"{table.name} says that {label} is in {stated}. It is read in {given}, as UNITS says.")
        facts = FieldFacts(table.name, label, given, stated, found.product, found.entry, *timing)
        values[rows], quantity = decode(stored[rows], facts, job)
        quantities.append(quantity)
    if len(distinct := {quantity.units or "an unknown unit" for quantity in quantities}) > 1:
        raise InputError(
            f"{table.name}: the rows of {field} are in different units: {listing(sorted(distinct))}. "
            "Keep the rows of one variable, or correct their units."
        )
    quantity = with_record(_masked_by_quality(values, quantities[0], table, found, job), table, field)
    is_forecast = catalogue.matches(r"(?i)(.*_)?forecast(_.*)?", field)
    return values, replace(quantity, origin="unknown" * is_forecast)


def _timing(stamps: np.ndarray) -> tuple[bool, float | None]:
    """Whether the dates cover most of the year, and the usual number of days between them."""
    dates = np.sort(pd.unique(stamps.ravel()))
    dates = dates[~np.isnat(dates)]
    step_days = float(np.median(np.diff(dates) / DAY)) if len(dates) > 1 else None
    return len(np.unique(calendar_month(dates))) > 6, step_days


def _rows_by_unit(
    table: Table, field: str, label: str, found: Recognised, stored: np.ndarray
) -> dict[str, np.ndarray | slice]:
    if column := units_field(table, field):
        cells = table.frame[column]
        spellings = cells[stored == stored].dropna().unique()
        units = {spelling: stated_units.unit_of_cell(str(spelling)) for spelling in spellings}
        if len(distinct := dict.fromkeys(units.values())) == 1:
            return {next(iter(distinct)): slice(None)}
        if distinct:
            by_row = cells.astype(object).map(units).fillna("").to_numpy()
            return {unit: by_row == unit for unit in dict.fromkeys(by_row[stored == stored])}
    if found.is_ours:
        # Tables of format 1 have no column of units. Their temperatures are in °C, and their anomalies may be z-scores.
        is_celsius = is_temperature(found.standard_name) and not column and "anomaly" not in label
        return {CELSIUS * is_celsius: slice(None)}
    return {_unit_stated_for(table, field, label, found.standard_name): slice(None)}


def _unit_stated_for(table: Table, field: str, label: str, standard_name: str) -> str:
    """From the row of units, the name or the notes, in that order."""
    if catalogue.matches(_DEGREE_DAYS, label):
        return ""
    if stated := stated_units.unit_of_cell(table.units.get(field, "")) or stated_units.unit_in(label):
        return stated
    if stated := stated_units.other_unit_in(label) or stated_units.unit_in(
        stated_units.description_of(field, table.notes)
    ):
        return stated
    if label != field and (stated := stated_units.unit_in(table.sheet)):
        return stated
    if not (is_temperature(standard_name) or is_precipitation(standard_name)):
        return ""
    fits = is_temperature_unit if is_temperature(standard_name) else is_water_unit
    if fits(stated := stated_units.unit_at_end(label)):
        return stated
    # Notes that name one unit of its kind, outside the descriptions of other fields, speak for every such field.
    general = table.notes
    for description in filter(
        None, (stated_units.description_of(other, table.notes) for other in table.fields if table.notes)
    ):
        general = general.replace(description, "")
    fitting = list(filter(fits, stated_units.units_in_notes(general)))
    return fitting[0] if len(fitting) == 1 else ""


def _masked_by_quality(values: np.ndarray, quantity: Quantity, table: Table, found: Recognised, job: Job) -> Quantity:
    """Puts NaN, in place, where the product's quality or cloud field rejects a value."""
    for rules in (found.entry.quality, found.entry.clouds) if found.entry else ():
        if not (match := found.quality_field(table, list(rules))) or not table.is_numeric(field := match[1]):
            continue
        codes = table.stored_numbers(field)
        if (codes % 1 > 0).any():
            job.info(f"{table.name}: {field} holds averages, not quality codes, so it masks nothing.")
            continue
        rule, observed = QualityRule(rules[match[0]], "good"), values == values
        rejected = rule.rejects(codes) & observed
        values[rejected] = np.nan
        count = f"{np.count_nonzero(rejected):,} of {np.count_nonzero(observed):,} values masked"
        decision = Decision("Quality", count, f"The field {field} must show {rule.condition}.")
        is_most = np.count_nonzero(rejected) > 0.5 * np.count_nonzero(observed)
        (job.warn if is_most else job.info)(f"{table.name}, {quantity.variable}: {count}. {decision.reason}")
        quantity = replace(quantity, reasons=(*quantity.reasons, decision))
    return quantity
