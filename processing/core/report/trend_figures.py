"""The charts of trends, for several reports."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..trends.area_trend import trends_by_end_year
from ..trends.trend import FEWEST_YEARS
from ..trends.trend_map import MappedTrend
from ..trends.trend_units import level_label
from .figures import BLUE, GREY, ORANGE, chart, label_whole_numbers, literal

_MOST_END_YEARS = 30


def yearly_means(found: MappedTrend) -> Figure:
    """The area's yearly means, with Sen's line."""
    figure, axes = chart(2.6)
    draw_yearly_means(axes, found, is_significant=found.summary.area.p <= found.summary.alpha)
    return figure


def draw_yearly_means(axes: Axes, found: MappedTrend, *, is_significant: bool) -> None:
    years, means = found.means.yearly
    axes.plot(years, means[:, 0], "o-", color=BLUE, markersize=3, linewidth=0.8)
    if np.isfinite(rise := found.summary.area.slope / 10 * (years - years.mean())).all():
        axes.plot(years, np.nanmedian(means[:, 0] - rise) + rise, "-" if is_significant else "--", color=ORANGE)
    axes.set_ylabel(literal(level_label(found.means.quantity, found.means.timeline.step)))
    label_whole_numbers(axes.xaxis)


def end_years(found: MappedTrend) -> Figure:
    """The area's slope, had the record ended in each year."""
    known, summary = np.unique(found.means.timeline.years), found.summary
    ends = known[max(len(known) // 2, FEWEST_YEARS, len(known) - _MOST_END_YEARS) - 1 :]
    slopes, lows, highs, _ = np.array(trends_by_end_year(found.means, ends, test=summary.test, alpha=summary.alpha)).T
    figure, axes = chart(2.8)
    axes.fill_between(ends, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(ends, slopes, "o-", color=BLUE, markersize=4)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel="Last year of the record", ylabel=literal(summary.rate_label))
    label_whole_numbers(axes.xaxis)
    return figure


def draw_intervals(axes: Axes, estimates: np.ndarray, is_significant: np.ndarray, labels: Sequence[str]) -> None:
    """A row for each label, from the top. `estimates` has the columns slope, low and high."""
    rows, colours = np.arange(len(labels)), np.where(is_significant, BLUE, GREY).tolist()
    axes.axvline(0, color="black", linewidth=0.6)
    axes.hlines(rows, estimates[:, 1], estimates[:, 2], colours, linewidth=1.5)
    axes.scatter(estimates[:, 0], rows, 36, np.where(is_significant, BLUE, "white"), edgecolors=colours, zorder=3)
    axes.set_yticks(rows, labels, size=9)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def interval_keys() -> list[Line2D]:
    return [
        Line2D([], [], color=BLUE, marker="o", label="Significant"),
        Line2D([], [], color=GREY, marker="o", markerfacecolor="white", label="Not significant"),
    ]
