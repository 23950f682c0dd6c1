"""The report of trends by season or month."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..cube.numbers import with_unit
from ..runtime.job import Job
from ..trends.seasonal_trends import SeasonalTrends
from ..trends.trend_summary import UNTESTED
from ..trends.trend_units import level_label
from . import trend_figures as figures
from .drift_section import add_drift_section
from .figures import add_legend, chart, literal, panels
from .page import Page
from .panel_maps import panel_maps
from .trend_report import NOT_SIGNIFICANT, YEARLY_MEANS


def write_seasons_report(found: SeasonalTrends, path: Path, job: Job) -> None:
    summary, legend = found.summary, found.legend
    page = Page(legend.title, found.headline)
    page.paragraph(" ".join(found.findings))
    page.heading("The area as a whole")
    page.figure(
        season_chart(found), f"The trend of the area's mean, with its {1 - summary.alpha:.0%} confidence interval."
    )
    page.frame(season_table(found), f"Slopes are in {summary.rate_label}")
    if found.seasons:
        page.figure(season_series(found), YEARLY_MEANS)
        page.heading(f"Each {found.by}'s map")
        bands = {name: band for season in found.seasons.values() for name, band in season.map().items()}
        page.figure(panel_maps(legend.panels[1:], bands, found.year.grid), "All the maps share one colour scale.")
    page.heading(_titles(found)[0])
    whole = found.year.panel("Trend", summary.colour_limit)
    page.figure(panel_maps([whole], found.year.map(), found.year.grid), summary.headline)
    add_drift_section(page, summary, found.year.compare_drift())
    page.heading("Method")
    page.paragraph(summary.method_line)
    if summary.test != UNTESTED:
        page.paragraph(f"{found.method_line} {NOT_SIGNIFICANT}")
    page.save(path, job)


def _titles(found: SeasonalTrends) -> list[str]:
    return [panel.title for panel in found.legend.panels]


def season_chart(found: SeasonalTrends) -> Figure:
    """The area's trend over the year and in each season, with its confidence interval."""
    table = found.table
    figure, axes = chart(1.1 + 0.28 * len(table))
    estimates = table[["slope", "slope_low", "slope_high"]].to_numpy()
    figures.draw_intervals(axes, estimates, table.significant.fillna(0).to_numpy(bool), _titles(found))
    axes.set_xlabel(literal(found.summary.rate_label))
    add_legend(figure, "lower", handles=figures.interval_keys(), ncols=2)
    return figure


def season_series(found: SeasonalTrends) -> Figure:
    """The area's mean in each season of each year."""
    figure, charts = panels(len(found.seasons), 2 if len(found.seasons) <= 4 else 3, 1.8)
    significant = found.significant
    for (name, season), title, axes in zip(found.seasons.items(), _titles(found)[1:], charts, strict=True):
        figures.draw_yearly_means(axes, season, is_significant=name in significant)
        axes.set_title(title, size=10)
        axes.yaxis.label.set_fontsize(8)
        axes.locator_params("x", nbins=4)
    return figure


def season_table(found: SeasonalTrends) -> pd.DataFrame:
    table, means = found.table, found.year.means
    units = level_label(means.quantity, means.timeline.step)
    columns = {
        found.by.title(): _titles(found),
        with_unit("Usual value", units): table.level,
        "Slope": table.slope,
    }
    if found.summary.test != UNTESTED:
        columns |= {
            "Low": table.slope_low,
            "High": table.slope_high,
            "p": table.p,
            "Significant": np.where(table.significant.fillna(0), "yes", "no"),
            "Significant cells": [f"{row.significant_cells:,} of {row.cells:,}" for row in table.itertuples()],
        }
    return pd.DataFrame(columns)
