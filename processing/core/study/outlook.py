"""Where the area's yearly mean is heading, if its trend and its swings from year to year go on as before."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ..errors import InputError
from ..trends.area_trend import trend_line
from ..trends.caveats import YEARS_FOR_CLIMATE
from ..trends.trend_summary import AreaTrend
from .words import ALPHA

_MOST_YEARS_AHEAD = 10


@dataclass(frozen=True, eq=False)
class Outlook:
    table: pd.DataFrame
    """By year, from the last one observed: `level` on the trend line, and `low` and `high` for that single year."""

    @property
    def year(self) -> int:
        return int(self.table.index[-1])

    @property
    def interval(self) -> tuple[float, float]:
        """Of the last year, rounded outwards to tenths."""
        return np.floor(10 * self.table.low.iloc[-1]) / 10, np.ceil(10 * self.table.high.iloc[-1]) / 10


def project(yearly: pd.Series, trend: AreaTrend) -> Outlook:
    """The prediction interval adds the slope's uncertainty to the years' scatter about the line."""
    years, count = yearly.index.to_numpy(), len(yearly)
    if count < YEARS_FOR_CLIMATE:
        raise InputError(f"It needs at least {YEARS_FOR_CLIMATE} complete years, and the record has {count}.")
    if not np.isfinite(trend).all():
        raise InputError("It needs the area's trend, which is not known.")
    ahead = years[-1] + np.arange(min(count // 2, _MOST_YEARS_AHEAD) + 1)
    residuals = yearly.to_numpy() - trend_line(yearly, trend.slope, years)
    scatter = np.sqrt((residuals**2).sum() / (count - 2) * (1 + 1 / count)) * special.stdtrit(count - 2, 1 - ALPHA / 2)
    decades, level = (ahead - years.mean()) / 10, trend_line(yearly, trend.slope, ahead)
    below, above = (np.hypot(scatter, (end - trend.slope) * decades) for end in (trend.slope_low, trend.slope_high))
    return Outlook(pd.DataFrame({"level": level, "low": level - below, "high": level + above}, index=ahead))
