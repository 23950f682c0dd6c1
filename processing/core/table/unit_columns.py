"""The text columns in which a table carries the units of its values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..choices import ZONE_STATISTICS
from ..cube.quantity import Quantity
from .table import Table

SUFFIX = "_units"
# These have no name of their own, so a plain `units` column is theirs.
_NAMELESS = ("value", "mean", "forecast", "lower", "upper")


def with_units(rows: pd.DataFrame, quantities: Mapping[str, Quantity]) -> pd.DataFrame:
    """Adds `<variable>_units` after the other columns, for each variable whose unit is known."""
    for variable, quantity in quantities.items():
        if quantity.units:
            rows[variable + SUFFIX] = pd.Categorical.from_codes(
                np.zeros(len(rows), np.int8), pd.Index([quantity.units])
            )
    return rows


def units_field(table: Table, field: str) -> str | None:
    """The column that gives the unit of a field's values, row by row."""
    variable, _, statistic = field.rpartition("_")
    names = [field + SUFFIX, f"{field}_unit"]
    if statistic in set(ZONE_STATISTICS) - {"valid", "sum"}:
        names.append(variable + SUFFIX)
    if field.lower() in _NAMELESS:
        names += ["units", "unit"]
    return table.find(*names)
