"""The text columns in which a table carries the units of its values, and what was done about orbit drift."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd

from ...choices import ZONE_STATISTICS
from ...cube.quantity import Quantity
from ...drift.state import CORRECTED, RECORD_TAGS, UNCORRECTED, inherit_drift
from ...errors import InputError
from ..table_files.table import Table

SUFFIX, RECORD_SUFFIX = "_units", "_record"
_CARRIED = ("platform", *RECORD_TAGS)
# These have no name of their own, so a plain `units` column is theirs.
_NAMELESS = ("value", "mean", "forecast", "lower", "upper")


def with_units(rows: pd.DataFrame, quantities: Mapping[str, Quantity]) -> pd.DataFrame:
    """Adds `<variable>_units` where the unit is known, and `<variable>_record` where drift or a join matters."""
    for variable, quantity in quantities.items():
        # Spelled like a web query, it has no character that could be taken for a text file's separator.
        record = urlencode({name: value for name, value in quantity.tags.items() if name in _CARRIED}, safe=":")
        for suffix, text in ((SUFFIX, quantity.units), (RECORD_SUFFIX, record)):
            if text and (suffix == SUFFIX or quantity.drift or quantity.shared_errors):
                rows[variable + suffix] = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), pd.Index([text]))
    return rows


def with_record(quantity: Quantity, table: Table, field: str) -> Quantity:
    """Takes over what the table's record column says. Rows from several runs get the errors of them all."""
    variable, _, statistic = field.rpartition("_")
    names = [field, *[variable] * (statistic in set(ZONE_STATISTICS) - {"valid", "std"})]
    if not (column := table.find(*(name + RECORD_SUFFIX for name in names))):
        return quantity
    tags = (dict(parse_qsl(str(text))) for text in table.frame[column].dropna().unique())
    records = [quantity.with_tags(stated, _CARRIED) for stated in tags if stated]
    if len({record.drift for record in records} & {CORRECTED, UNCORRECTED}) > 1:
        raise InputError(
            f"{table.name}: some rows of {field} are corrected for orbit drift and some are not, as {column} shows. "
            "Make them again in the same way, or keep one kind."
        )
    return inherit_drift(records[0], records) if records else quantity


def units_field(table: Table, field: str) -> str | None:
    """The column that gives the unit of a field's values, row by row."""
    variable, _, statistic = field.rpartition("_")
    names = [field + SUFFIX, f"{field}_unit"]
    if statistic in set(ZONE_STATISTICS) - {"valid", "sum"}:
        names.append(variable + SUFFIX)
    if field.lower() in _NAMELESS:
        names += ["units", "unit"]
    return table.find(*names)
