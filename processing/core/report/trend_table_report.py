"""The report of the trends by zone."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..choices import ALL
from ..cube.colours import change_colours
from ..cube.numbers import decimals_for
from ..runtime.job import Job
from ..trends.false_discovery import discoveries
from ..trends.table_result import ZoneTrends
from ..trends.trend_summary import UNTESTED
from .drift_section import add_drift_section
from .figures import BLUE, ORANGE, SEASON_KEY, heat_map, literal, panels, place_names, ramp, shortened
from .page import Page

_MOST_ZONES, _ZONES_IN_A_FIGURE = 60, 12
_COLUMNS = {
    "name": "Zone",
    "slope": "Slope",
    "slope_low": "Low",
    "slope_high": "High",
    "p": "p",
    "significant": "Significant",
    "level": "Middle level",
    "n": "Values",
    "shift": "Shift after",
    "note": "Note",
}
_TESTED_COLUMNS = ("slope_low", "slope_high", "p", "significant", "shift")


def write_trend_table_report(found: ZoneTrends, path: Path, job: Job) -> None:
    summary = found.summary
    page = Page(found.legend.title, found.headline)
    zones = found.series.zones[:_MOST_ZONES].tolist()
    if len(found.series.zones) > _MOST_ZONES:
        page.paragraph(f"The first {_MOST_ZONES} zones are shown; the output table has them all.")
    table = found.table[found.table.zone.isin(zones)]
    is_tested = summary.test != UNTESTED
    caption = f"{'* marks a significant slope. The others could be chance. ' * is_tested}{summary.method_line} "
    page.figure(_by_season(found, table, zones), caption + SEASON_KEY * (table.season.nunique() > 1))
    whole = found.table[found.table.season == ALL].set_index("zone")
    has_shifted = discoveries(whole.change_p.to_numpy(float), summary.alpha)
    whole = whole.assign(shift=whole.change_year.astype(str).where(has_shifted, "none found")).loc[zones]
    add_drift_section(page, summary, found.compared)
    page.heading("Each series")
    for start in range(0, len(zones), _ZONES_IN_A_FIGURE):
        job.check_cancelled()
        page.figure(
            _series(found, whole, range(len(zones))[start : start + _ZONES_IN_A_FIGURE]),
            "Values without their seasonal cycle, and Sen's slope"
            + f" with its {1 - summary.alpha:.0%} confidence interval. A dashed line is not significant" * is_tested
            + ".",
        )
    page.heading(f"In figures: {found.season_label(ALL)}")
    figures = whole.astype({"significant": "boolean"}).assign(name=place_names("zone", zones))
    columns = {key: label for key, label in _COLUMNS.items() if is_tested or key not in _TESTED_COLUMNS}
    page.frame(figures[list(columns)].rename(columns=columns), f"Slopes are in {summary.rate_label}")
    if is_tested:
        page.paragraph(
            f"Low and High are the ends of the slope's {1 - summary.alpha:.0%} confidence interval. A shift is named "
            "if the yearly means have a step that a steady trend cannot explain. That test needs ten years."
        )
    page.save(path, job)


def _by_season(found: ZoneTrends, table: pd.DataFrame, zones: list[str]) -> Figure:
    seasons = table.season.unique().tolist()
    limit = float(np.abs(np.nan_to_num(table.slope)).max()) or 1.0
    decimals = decimals_for(limit)
    texts = table.slope.map(f"{{:+.{decimals}f}}".format).replace("+nan", "n/a")
    texts += np.where(table.significant.fillna(0), "*", "")
    grid = table.assign(text=texts).pivot(index="zone", columns="season", values=["slope", "text"]).loc[zones]
    slopes = grid["slope"][seasons].to_numpy(float)
    labels = place_names("zone", zones), [found.season_label(season) for season in seasons]
    colours, cells = ramp(change_colours(found.series.quantity)), grid["text"][seasons].fillna("").to_numpy()
    return heat_map(slopes, cells, *labels, colours, (-limit, limit), found.summary.rate_label)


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
        is_doubtful = pd.notna(row.significant) and not row.significant
        panel.plot(ends, row.level + row.slope * decades, "--" if is_doubtful else "-", color=ORANGE)
        panel.set_title(shortened(place_names("zone", [row.name]))[0], size=10)
        panel.set_ylabel(literal(found.series.quantity.units_label), size=8)
        panel.locator_params("x", integer=True, nbins=4)
    return figure
