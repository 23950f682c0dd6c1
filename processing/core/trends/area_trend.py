"""The trend of an area's mean, with a confidence interval and a test of its own."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .all_year import DEFAULT_TEST, AllYearFitter
from .area_means import AreaMeans
from .caveats import without_tests_of_a_forecast
from .trend import FEWEST_YEARS
from .trend_summary import AreaTrend

if TYPE_CHECKING:
    import pandas as pd

# Inputs have 7 digits. Beyond these, sums differ with the order of the blocks.
_DIGITS = 9


def area_trends(
    means: AreaMeans, *, test: str = DEFAULT_TEST, alpha: float = 0.05, min_years: int | None = None
) -> list[AreaTrend]:
    """One for each zone."""
    return series_trends(means.values, means, test=test, alpha=alpha, min_years=min_years)


def series_trends(
    values: np.ndarray, like: AreaMeans, *, test: str = DEFAULT_TEST, alpha: float, min_years: int | None
) -> list[AreaTrend]:
    """Of steps by series that were made from `like`, such as the differences between its zones."""
    # A mean no longer shows the zeros that made its cells count as amounts.
    mostly_amounts = like.sums.area_of_amounts.sum() > like.sums.area.sum() / 2
    quantity = replace(like.quantity, cell_method="sum") if mostly_amounts else like.quantity
    fitter = AllYearFitter(like.timeline, quantity, "The record", test=test, alpha=alpha, min_years=min_years)
    size = np.abs(np.nan_to_num(like.values)).max() or 1.0
    fields = fitter(np.round(values, _DIGITS - int(np.ceil(np.log10(size))))).fields
    if (inflation := _splicing_inflation(like)) > 1:
        fitter.inflate(fields, inflation)
    fields = without_tests_of_a_forecast(fields, like.quantity)
    rows = zip(*(fields[name] for name in AreaTrend._fields), strict=True)
    return [AreaTrend(*(float(f"{value:.6g}") for value in row)) for row in rows]


def _splicing_inflation(means: AreaMeans) -> float:
    """Of a slope's variance, where cells that cover different years make a longer series than any of them has.

    It is 4 if half of the area has only the first half of the years, and the rest the second. The curve down to 1 fits
    the variances of such cases when all cells share their weather.
    """
    seen = means.sums.seen > 0
    spans = seen.shape[1] - 1 - seen.argmax(axis=1) - seen[:, ::-1].argmax(axis=1)
    ratio = (means.sums.area * spans**2).sum() / (means.sums.spans.sum() or np.inf)
    return float(1.125 * ratio - 0.5)


def trends_by_end_year(means: AreaMeans, ends: np.ndarray, *, test: str, alpha: float) -> list[AreaTrend]:
    """The first zone's trend, had the record ended in each of these years."""
    shortened = np.where(means.timeline.years[:, None] <= ends, means.values[:, :1], np.nan)
    return series_trends(shortened, means, test=test, alpha=alpha, min_years=FEWEST_YEARS)


def trend_line(yearly: "pd.Series", slope: float, years: np.ndarray) -> np.ndarray:
    """At these years, the line that passes through the middle of some yearly means."""
    return yearly.mean() + slope / 10 * (years - yearly.index.to_numpy().mean())
