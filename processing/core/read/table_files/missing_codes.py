"""Finds the numbers that stand for a missing value in a table."""

import numpy as np

_MISSING_CODES = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -99999.9, -999999, -32767, -32768)
# These are real values in some fields, so they are missing only where they stand out.
_SUSPECT_CODES = (
    *(-99, -99.9, -99.99, -777, -888, -7777, -8888),
    *(99.9, 99.99, 999, 999.9, 999.99, 8888, 9999, 9999.9, 9999.99, 32744, 32766, 32767, 65535, 99999, 99999.9, 999999),
)
# These are so often real that only their frequency gives them away.
_EVERYDAY_CODES = (-88.8, -77.7, -9.99, -9.9, -9, 99)
_SMALLEST_REACH, _FEWEST_REPEATS, _NEIGHBOURS = 30, 3, 10
# One storm can bring several times the rain of any other day.
_STORM_REACH = 4


def without_missing_codes(values: np.ndarray, *, is_amount: bool = False, is_temperature: bool = False) -> np.ndarray:
    """Puts NaN for the codes, in place. What the values measure says how far a real one can lie from the rest."""
    # A float32 -999.9 is not quite -999.9.
    coded = np.round(np.where(np.abs(values) < 1e30, values, _MISSING_CODES[0]), 3)
    values[np.isin(coded, _MISSING_CODES)] = np.nan
    suspect = np.isin(coded, _SUSPECT_CODES + _EVERYDAY_CODES)
    if not suspect.any() or len(rest := coded[~suspect & (values == values)]) < 2:
        return values
    distinct, counts = np.unique(rest, return_counts=True)
    spread = distinct[-1] - distinct[0]
    for code, repeats in zip(*np.unique(coded[suspect], return_counts=True), strict=True):
        distances = np.abs(distinct - code)
        gap = max(distinct[0] - code, code - distinct[-1], 0)
        usual_repeats = counts[np.argsort(distances)[:_NEIGHBOURS]]
        if (is_amount and code < 0 <= distinct[0]) or gap > _reach(code, spread, is_amount):
            is_missing = True
        elif gap > spread / 20:
            # Alone out there, and yet again and again the very same number.
            is_missing = repeats >= max(_FEWEST_REPEATS, 3 * np.median(usual_repeats))
        else:
            # A percentage may pile up at its upper limit, but a temperature has none.
            is_missing = is_temperature and repeats > 10 * usual_repeats.max() + 20
        if is_missing:
            values[coded == code] = np.nan
    return values


def _reach(code: float, spread: float, is_amount: bool) -> float:
    """How far beyond the other values a single real one may lie."""
    if code in _EVERYDAY_CODES or (is_amount and 0 < code < 100):
        return np.inf
    return max(spread * (_STORM_REACH if is_amount and code > 0 else 1), _SMALLEST_REACH)
