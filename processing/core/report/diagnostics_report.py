"""The report of the diagnostics."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from ..choices import ALL
from ..cube.numbers import zones_by_sign
from ..cube.result_titles import distinct_titles
from ..cube.titles import long_title
from ..diagnostics.diagnose import Diagnosis
from ..runtime.job import Job
from .figures import DIVERGING, SEASON_KEY, heat_map, place_names, ramp
from .page import Page

_MOST_ZONES = 60
_SECTIONS = {
    "descriptive": "variable n mean std skewness meaning",
    "correlations": "driver basis r p_adjusted meaning",
    "regression": "term basis coefficient p_adjusted vif meaning",
    "normality": "test basis statistic p meaning",
    "stationarity": "test basis statistic p meaning",
}
_HEADERS = {"n": "Values", "std": "Standard deviation", "r": "r", "p": "p", "p_adjusted": "p", "vif": "VIF"}
_BASES = "Raw values hold the seasonal cycle, which makes almost any two series look related. Rely on the anomalies."


def write_diagnostics_report(found: Diagnosis, alpha: float, path: Path, job: Job) -> None:
    zones, titles = found.descriptive.zone.unique().tolist(), distinct_titles(found.quantities)
    title = f"Diagnostics of {long_title(found.quantities[found.target])}, {found.period}"
    page = Page(title, _headline(found, titles, alpha))
    page.paragraph(f"Anomalies are the departures from the usual value for the time of year. {SEASON_KEY}")
    if len(zones) > _MOST_ZONES:
        page.paragraph(f"The first {_MOST_ZONES} zones are shown; the output tables have them all.")
    zones = zones[:_MOST_ZONES]
    for driver, rows in found.correlations.groupby("driver", sort=False):
        page.heading(f"Correlation with {titles[str(driver)]}")
        texts = rows.r.map("{:+.2f}".format).replace("+nan", "n/a") + np.where(rows.p_adjusted < alpha, "*", "")
        page.figure(
            _by_zone_and_season(rows.assign(value=rows.r, text=texts), zones, DIVERGING, (-1, 1), "r"),
            f"Pearson's r. * marks p below {alpha:g}, allowing for autocorrelation. {_BASES}",
        )
    _add_tests(page, found, zones, alpha)
    page.paragraph("The tables below cover all seasons together. The output tables also hold each season.")
    for zone, heading in zip(zones, place_names("Zone", zones), strict=True):
        page.heading(heading)
        for name, columns in _SECTIONS.items():
            table = getattr(found, name)
            rows = table[(table.zone == zone) & (table.season == ALL)][columns.split()]
            rows = rows.replace(dict.fromkeys(("variable", "driver", "term"), titles))
            page.frame(rows.rename(columns=lambda column: _HEADERS.get(column, column.title())), name.capitalize())
    page.save(path, job)


def _headline(found: Diagnosis, titles: dict[str, str], alpha: float) -> str:
    """From the anomalies of all seasons together, because the raw values share their cycle."""
    rows = found.correlations[found.correlations.season == ALL].dropna(subset="r")
    if rows.empty:
        return "This page describes each zone's series, and tests whether it is normal and whether it is stationary."
    has_anomalies = (rows.basis == "anomaly").any()
    sentences = []
    for driver, tested in rows[(rows.basis == "anomaly") == has_anomalies].groupby("driver", sort=False):
        where = zones_by_sign(tested.r[tested.p_adjusted < alpha], len(tested), "positive", "negative")
        sentences.append(f"with {titles[str(driver)]} in {where}")
    basis = "Without the seasonal cycle" if has_anomalies else "In the raw values"
    return (
        f"{basis}, and over all seasons together, {titles[found.target]} is significantly correlated "
        f"{'; '.join(sentences)}. Chance alone would give {alpha * 100:g}% of the zones."
    )


def _add_tests(page: Page, found: Diagnosis, zones: list[str], alpha: float) -> None:
    normality, stationarity = found.normality, found.stationarity
    # KPSS starts from a stationary series, and the other two from one that is not.
    unsteady = (stationarity.p < alpha) == (stationarity.test == "KPSS")
    charts = (
        ("Normality", normality, normality.p < alpha, "find that the values are not normal"),
        ("Stationarity", stationarity, unsteady, "do not support a steady level"),
    )
    for heading, tests, is_against, verdict in charts:
        if (tests := tests.assign(value=is_against).dropna(subset="p")).empty:
            continue
        groups = tests.groupby(["zone", "season", "basis"], sort=False).value
        rows = groups.agg(value="sum", tested="size").reset_index()
        rows["text"] = rows.value.astype(str) + " of " + rows.tested.astype(str)
        page.heading(heading)
        figure = _by_zone_and_season(rows, zones, ramp(("#f7f7f7", "#e69f00")), (0, 3), "tests")
        page.figure(figure, f"How many of the tests ({', '.join(tests.test.unique())}) {verdict}.")


def _by_zone_and_season(
    rows: pd.DataFrame, zones: list[str], colours: Colormap, limits: tuple[float, float], label: str
) -> Figure:
    """The anomalies come first."""
    rows = rows.assign(column=rows.season + "\n" + rows.basis.replace("anomaly", "anom."))
    columns = rows.sort_values("basis", kind="stable").column.unique().tolist()
    grid = rows.pivot(index="zone", columns="column", values=["value", "text"]).reindex(zones)
    values, texts = grid["value"][columns].to_numpy(float), grid["text"][columns].fillna("").to_numpy()
    return heat_map(values, texts, place_names("zone", zones), columns, colours, limits, label)
