"""The report of a correlation map."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..correlation.result import Correlations
from ..cube.legend import Panel
from ..runtime.job import Job
from .page import Page
from .panel_maps import panel_maps

_SIGNS = "Significant and positive", "Significant and negative"
_EXPLAINED = Panel("explained", "Share of the variance explained", scale="sequential", limits=(0.0, 1.0))


def write_correlation_report(found: Correlations, path: Path, job: Job) -> None:
    legend = found.legend
    page = Page(legend.title, found.headline)
    page.frame(driver_table(found))
    if len(found.drivers) > 1:
        page.figure(
            panel_maps([found.dominant_panel, _EXPLAINED], found.maps, found.grid),
            "The significant driver with the strongest correlation, and how much all the drivers explain together.",
        )
    for link in found.drivers:
        job.check_cancelled()
        page.heading(link.heading)
        page.paragraph(found.driver_line(link))
        if link.significant_cells:
            panels = [replace(found.r_panel(link), only_significant=True), *[found.lag_panel(link)] * (found.lags > 1)]
            page.figure(panel_maps(panels, found.maps, found.grid), "r runs from -1 to 1, and 0 means no link.")
    if not (seasons := season_table(found)).empty:
        page.heading("By season")
        page.frame(seasons)
        page.paragraph(
            "Links of opposite sign cancel over the year, so each season is also tested alone, in up to 2,000 cells "
            "from all over the map. To map one season, run the tool again with its MONTHS."
        )
    page.heading("Method")
    page.paragraph(legend.note)
    page.paragraph(
        "The seasonal cycle and the trend are taken out first, so this says what goes with an unusual "
        f"{found.timeline.step}, and not what causes long-term change. A correlation does not prove a cause: warmth "
        "can make plants grow, and the weather can move both."
    )
    page.save(path, job)


def driver_table(found: Correlations) -> pd.DataFrame:
    rows = [
        (link.heading, f"{link.mean_r:+.2f}", link.cells, link.positive, link.negative, link.dominant)
        for link in found.drivers
    ]
    columns = ["Driver", "Mean r", "Cells tested", *_SIGNS, "Dominant in"]
    table = pd.DataFrame(rows, columns=columns)
    return table if len(rows) > 1 else table.iloc[:, :-1]


def season_table(found: Correlations) -> pd.DataFrame:
    """Empty unless the steps cover several seasons."""
    rows = [
        (
            link.heading,
            found.months_of(season.season),
            f"{season.mean_r:+.2f}",
            f"{season.positive:.0%}",
            f"{season.negative:.0%}",
        )
        for link in found.drivers
        for season in link.seasons
    ]
    return pd.DataFrame(rows, columns=["Driver", "Season", "Mean r", *_SIGNS])
