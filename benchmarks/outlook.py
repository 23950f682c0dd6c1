"""How often the interval of the study's outlook holds the truth."""

from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from scipy.signal import lfilter

from landtherm.processing.core.cube.quantity import Quantity
from landtherm.processing.core.cube.timeline import Timeline
from landtherm.processing.core.study.outlook import project
from landtherm.processing.core.trends.trend import TrendFitter
from landtherm.processing.core.trends.trend_summary import AreaTrend

_SERIES = 1000


def outlook_rates(_: Path) -> None:
    header = ["years", "autocorrelation of the months", "within the 95% interval"]
    cover_rows = ([years, phi, _outlook_cover(years, phi)] for years in (12, 20, 40) for phi in (0.0, 0.6))
    print_table(f"The outlook's last year, in {_SERIES:,} simulated records", header, cover_rows)


def _outlook_cover(years: int, phi: float) -> str:
    """Monthly values with a trend of 0.3 °C a decade, and noise that is autocorrelated."""
    months = np.arange(12 * (years + 10))
    noise = lfilter([1], [1, -phi], np.random.default_rng(years).normal(size=(len(months), _SERIES)), axis=0)
    values = 0.03 * months[:, None] / 12 + noise
    timeline = Timeline.of(np.datetime64("2001-01") + months[: 12 * years], "month")
    fields = TrendFitter(timeline, Quantity("lst"), "", test="autocorrelated", alpha=0.05)(values[: 12 * years]).fields
    yearly, inside = pd.DataFrame(values).groupby(2001 + months // 12).mean(), 0
    for series, trend in enumerate(zip(*(fields[name] for name in AreaTrend._fields), strict=True)):
        outlook = project(yearly[series].iloc[:years], AreaTrend(*trend))
        inside += outlook.table.low.iloc[-1] <= yearly[series][outlook.year] <= outlook.table.high.iloc[-1]
    return f"{inside / _SERIES:.1%}"
