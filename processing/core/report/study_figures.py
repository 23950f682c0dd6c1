"""The charts of a study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..choices import MONTHS
from ..study.outlook import Outlook
from ..study.record import Record
from ..study.words import ALPHA, CONFIDENCE
from ..trends.area_trend import trend_line
from ..trends.trend_summary import AreaTrend
from .figures import BLUE, GREY, ORANGE, add_legend, chart, label_whole_numbers, literal, panels, small_chart


def yearly_chart(record: Record, trend: AreaTrend, outlook: Outlook | None = None) -> Figure:
    """The area's yearly means and its trend, continued if there is an `outlook`."""
    yearly, is_clear = record.yearly, trend.p <= ALPHA
    years = np.arange(yearly.index[0], yearly.index[-1] + 1)
    figure, axes = chart(2.7)
    axes.plot(years, yearly.reindex(years), "o-", color=BLUE, markersize=3.5, linewidth=0.9, label="Yearly mean")
    colour, label = (ORANGE, "Trend") if is_clear else (GREY, "Trend (not significant)")
    axes.plot(years, trend_line(yearly, trend.slope, years), "-" if is_clear else "--", color=colour, label=label)
    if outlook:
        ahead = outlook.table
        label = f"{CONFIDENCE} prediction interval"
        axes.fill_between(ahead.index, ahead.low, ahead.high, color=colour, alpha=0.18, linewidth=0, label=label)
        if is_clear:
            axes.plot(ahead.index, ahead.level, ":", color=colour, label="Trend continued")
    axes.set_ylabel(literal(record.means.quantity.units_label), size=9)
    label_whole_numbers(small_chart(axes).xaxis)
    add_legend(figure, "upper", ncols=4, fontsize=9)
    return figure


def coverage_chart(record: Record) -> Figure:
    """The share of the area that has a value, by year and by month."""
    by_month = len(record.monthly) > 1
    years = record.in_view.groupby(record.means.timeline.years).mean()
    by_year = len(years) > 1 or not by_month
    figure, charts = panels(by_year + by_month, by_year + by_month, 2.0)
    if by_year:
        label_whole_numbers(_shares(next(charts), years, "By year").xaxis)
    if by_month:
        axes = _shares(next(charts), record.in_view.groupby(record.means.timeline.calendar_months).mean(), "By month")
        axes.set_xticks(range(12), [name[0].upper() for name in MONTHS])
    return figure


def _shares(axes: Axes, shares: pd.Series, title: str) -> Axes:
    axes.bar(shares.index, shares, color=BLUE, alpha=0.75)
    axes.set_title(title, size=9.5, weight="bold", loc="left")
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes
