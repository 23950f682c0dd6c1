"""Each analysis for one cell, with the usual libraries. A series is monthly, starts in January and has NaN for gaps."""

from functools import partial

import numpy as np
import pandas as pd
import pingouin
import pymannkendall
from scipy import stats
from statsmodels.api import OLS

_SEASONS = ((0, 1, 11), (2, 3, 4), (5, 6, 7), (8, 9, 10))


def _anomalies(series: np.ndarray) -> np.ndarray:
    by_year = series.reshape(-1, 12)
    return by_year - np.nanmean(by_year, axis=0)


def _slope_and_test(values: np.ndarray) -> object:
    seen = np.flatnonzero(np.isfinite(values))
    return stats.theilslopes(values[seen], seen), pymannkendall.original_test(values[seen])


def _by_parts(parts: tuple, series: np.ndarray) -> list:
    anomalies = _anomalies(series)
    return [_slope_and_test(anomalies[:, months].ravel()) for months in (range(12), *parts)]


def _against_a_reference(series: np.ndarray) -> tuple[float, float, float]:
    """One cell with scipy. The reference's own series is taken as given, which favours the loop."""
    months, difference = np.arange(len(series)), series - np.cos(np.arange(len(series)))
    anomalies = difference - np.nanmean(difference.reshape(-1, 12), axis=0)[months % 12]
    seen = np.isfinite(anomalies)
    slope = stats.theilslopes(anomalies[seen], months[seen]).slope
    return float(np.nanmean(difference)), slope, stats.kendalltau(months[seen], anomalies[seen]).pvalue


def _search_with_statsmodels(series: np.ndarray) -> float:
    """Only the cell's own values, and at one autocorrelation: a tenth of the fits that the tool makes."""
    means = np.nanmean(_anomalies(series), axis=1)
    years = np.arange(len(means))
    fits = (OLS(means, np.c_[years**0, years, years >= first]).fit() for first in range(3, len(means) - 2))
    return max(abs(fit.tvalues[2]) for fit in fits)


def _correlate_with_pingouin(series: np.ndarray) -> list[pd.DataFrame]:
    frame = pd.DataFrame({"lst": series, "ndvi": np.roll(series, 50), "rain": np.roll(series, 100)})
    frame = (frame - frame.groupby(frame.index % 12).transform("mean")).assign(time=frame.index)
    return [
        pingouin.partial_corr(frame, x, "lst", [other, "time"]) for x, other in (("ndvi", "rain"), ("rain", "ndvi"))
    ]


LOOPS = {
    "seasonaltrends": partial(_by_parts, _SEASONS),
    # The usual way to a profile is to fit every cell, and then to average the slopes by band.
    "trendprofile": partial(_by_parts, ()),
    "hotspots": _against_a_reference,
    "heatisland": _against_a_reference,
    "changepoints": _search_with_statsmodels,
    "correlation": _correlate_with_pingouin,
}
