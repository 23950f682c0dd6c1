"""The report of a trend map."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..runtime.job import Job
from ..trends.trend import FEWEST_YEARS, TrendFitter
from ..trends.trend_map import TrendMap
from ..trends.trend_summary import UNTESTED
from .drift_section import add_drift_section
from .figures import BLUE, DIVERGING, GREY, ORANGE, add_legend, chart, literal, map_figure
from .page import Page

_MOST_END_YEARS = 30


def write_trend_report(result: TrendMap, path: Path, job: Job) -> None:
    summary = result.summary
    page = Page(summary.title, summary.headline)
    page.figure(_map(result), summary.method_line)
    slopes = result.slopes[np.isfinite(result.slopes)]
    if len(slopes):
        page.table(
            [f"Slope, {summary.rate_label}", "5%", "25%", "Median", "75%", "95%", "Rising"],
            [["Across cells", *np.percentile(slopes, [5, 25, 50, 75, 95]).tolist(), f"{np.mean(slopes > 0):.0%}"]],
        )
    if summary.test == UNTESTED:
        page.save(path, job)
        return
    page.paragraph(
        "A cell that is not significant may still be changing: its record is too short or too noisy to tell. "
        "Natural climate variations that last decades can look like a significant trend."
    )
    add_drift_section(page, summary, result.compared)
    page.heading("The area as a whole")
    page.figure(_yearly_means(result), "Each year's area-weighted mean anomaly, against the whole period.")
    page.heading("How the slope moves with the end year")
    page.figure(
        _end_years(result),
        f"Sen's slope of the area's mean, if the record had ended in each year, with its {1 - summary.alpha:.0%} "
        "confidence interval. A slope that is still changing depends on the years chosen.",
    )
    page.save(path, job)


def _map(result: TrendMap) -> Figure:
    west, south, east, north = result.grid.bounds
    figure, axes = map_figure(
        result.slopes, result.grid, DIVERGING, result.summary.colour_limit, result.summary.rate_label
    )
    doubtful = np.pad(np.isfinite(result.slopes) & ~result.significant & (result.summary.test != UNTESTED), 1)
    if doubtful.any():
        rows, columns = result.slopes.shape
        x = west + (np.arange(columns + 2) - 0.5) * (east - west) / columns
        y = north - (np.arange(rows + 2) - 0.5) * (north - south) / rows
        axes.contourf(x, y, doubtful, levels=[0.5, 1.5], colors="none", hatches=["///"])
        for hatching in axes.collections:
            hatching.set(edgecolor="#00000060", linewidth=0)
    keys = [Patch(fc="white", ec=GREY, hatch="///", label="Not significant"), Patch(fc="#d9d9d9", label="No data")]
    add_legend(figure, "lower", handles=keys, ncols=2)
    axes.set(xlim=(west, east), ylim=(south, north))
    return figure


def _yearly_means(result: TrendMap) -> Figure:
    valid = np.isfinite(result.mean_departures)
    years, index = np.unique(result.timeline.years[valid], return_inverse=True)
    means = np.bincount(index, result.mean_departures[valid]) / np.bincount(index)
    means -= means.mean()
    figure, axes = chart(2.6)
    axes.bar(years, means, color=np.where(means > 0, ORANGE, BLUE))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_ylabel(literal(result.summary.rate_label.removesuffix(" per decade")))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _end_years(result: TrendMap) -> Figure:
    years, summary = result.timeline.years, result.summary
    known = np.unique(years)
    ends = known[max(len(known) // 2, FEWEST_YEARS, len(known) - _MOST_END_YEARS) - 1 :]
    shortened = np.where(years[:, None] <= ends, result.mean_departures[:, None], np.nan)
    # The departures no longer show the zeros that made their cells count as amounts.
    mostly_amounts = summary.by_year > summary.cells / 2
    quantity = replace(result.quantity, cell_method="sum") if mostly_amounts else result.quantity
    fitter = TrendFitter(result.timeline, quantity, "", test=summary.test, alpha=summary.alpha, min_years=FEWEST_YEARS)
    fields = fitter(shortened).fields
    figure, axes = chart(2.8)
    axes.fill_between(ends, fields["slope_low"], fields["slope_high"], color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(ends, fields["slope"], "o-", color=BLUE, markersize=4)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel="Last year of the record", ylabel=literal(summary.rate_label))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
