"""The report of the trends by zone."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..choices import ALL
from ..runtime.job import Job
from ..trends.trend_table import ZoneTrends
from .drift_section import add_drift_section
from .figures import BLUE, DIVERGING, ORANGE, heat_map, panels, shortened
from .page import Page

_MOST_ZONES, _ZONES_IN_A_FIGURE = 60, 12


def write_trend_table_report(found: ZoneTrends, path: Path, job: Job) -> None:
    summary = found.summary
    page = Page(summary.title, summary.headline)
    zones = found.series.zones[:_MOST_ZONES].tolist()
    if len(found.series.zones) > _MOST_ZONES:
        page.paragraph(f"The first {_MOST_ZONES} zones are shown; the output table has them all.")
    table = found.table[found.table.zone.isin(zones)]
    page.figure(_by_season(table, zones, summary.rate_label), f"* marks a significant slope. {summary.method_line}")
    whole = table[table.season == ALL].set_index("zone").loc[zones]
    add_drift_section(page, summary, found.compared)
    page.heading("Each series")
    for start in range(0, len(zones), _ZONES_IN_A_FIGURE):
        job.check_cancelled()
        page.figure(
            _series(found, whole, range(len(zones))[start : start + _ZONES_IN_A_FIGURE]),
            f"Values without their seasonal cycle, and Sen's slope with its {1 - summary.alpha:.0%} "
            "confidence interval.",
        )
    page.heading("The whole year in figures")
    columns = ["slope", "slope_low", "slope_high", "p", "significant", "level", "n", "change_year", "change_p", "note"]
    figures = whole[columns].astype({"significant": "boolean", "change_year": "string"})
    page.frame(figures.rename(columns={"slope_low": "low", "slope_high": "high"}).reset_index())
    page.paragraph(
        "change_year is the last year before Pettitt's change point in the yearly means. "
        "A steady trend gives a change point too, near the middle of the record."
    )
    page.save(path, job)


def _by_season(table: pd.DataFrame, zones: list[str], units: str) -> Figure:
    seasons = table.season.unique().tolist()
    texts = table.slope.map("{:+.3g}".format).replace("+nan", "n/a") + np.where(table.significant.fillna(0), "*", "")
    grid = table.assign(text=texts).pivot(index="zone", columns="season", values=["slope", "text"]).loc[zones]
    slopes = grid["slope"][seasons].to_numpy(float)
    limit = float(np.abs(np.nan_to_num(slopes)).max()) or 1.0
    return heat_map(
        slopes, grid["text"][seasons].fillna("").to_numpy(), zones, seasons, DIVERGING, (-limit, limit), units
    )


def _series(found: ZoneTrends, whole: pd.DataFrame, positions: range) -> Figure:
    years = found.series.timeline.decimal_years
    ends = np.array([years[0], (years[0] + years[-1]) / 2, years[-1]])
    decades = (ends - ends[1]) / 10
    figure, axes = panels(len(positions), 3 if len(whole) > 4 else min(len(whole), 2), 1.9 if len(whole) > 4 else 2.6)
    for position, panel in zip(positions, axes, strict=True):
        row = whole.iloc[position]
        panel.plot(years, found.series.values[:, position], ".-" if len(years) < 80 else "-", color=BLUE, linewidth=0.5)
        panel.fill_between(
            ends,
            *(row.level + slope * decades for slope in (row.slope_low, row.slope_high)),
            color=ORANGE,
            alpha=0.3,
            linewidth=0,
            zorder=3,
        )
        panel.plot(ends, row.level + row.slope * decades, color=ORANGE)
        panel.set_title(shortened([row.name])[0], size=10)
        panel.locator_params("x", integer=True, nbins=4)
    return figure
