"""Finds the numbers that stand for a missing value in a table."""

import numpy as np

_MISSING_CODES = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -32767, -32768)
# These are real values in some fields, so they are missing only where they stand far from the rest.
_SUSPECT_CODES = (-99, -99.9, -99.99, 99.9, 999, 999.9, 9999, 9999.9, 99999, 32767, 65535)


def without_missing_codes(values: np.ndarray) -> np.ndarray:
    # A float32 -999.9 is not quite -999.9.
    coded = np.round(np.where(np.abs(values) < 1e30, values, _MISSING_CODES[0]), 3)
    values[np.isin(coded, _MISSING_CODES)] = np.nan
    suspect = np.isin(coded, _SUSPECT_CODES)
    if suspect.any() and len(rest := values[~suspect & (values == values)]) > 1:
        reach = max(np.ptp(rest), 30)
        values[suspect & ((values < rest.min() - reach) | (values > rest.max() + reach))] = np.nan
    return values
