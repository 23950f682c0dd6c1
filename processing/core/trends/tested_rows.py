"""The column that says which rows of a table are significant."""

import pandas as pd

from .false_discovery import discoveries


def significance(p: pd.Series, alpha: float) -> pd.Series:
    """1 or 0, with the false discovery rate held over these rows. It is empty where nothing was tested."""
    return pd.Series(discoveries(p.to_numpy(), alpha), p.index, "Int64").where(p.notna())
