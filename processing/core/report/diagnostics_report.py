"""The report of the diagnostics."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..choices import ALL
from ..diagnostics.diagnose import Diagnosis
from ..runtime.job import Job
from .figures import DIVERGING, heat_map
from .page import Page

_MOST_ZONES = 60
_SECTIONS = {
    "descriptive": "variable n mean std skewness meaning",
    "correlations": "driver basis r p_adjusted meaning",
    "regression": "term basis coefficient p_adjusted vif meaning",
    "normality": "test basis statistic p meaning",
    "stationarity": "test basis statistic p meaning",
}


def write_diagnostics_report(found: Diagnosis, alpha: float, path: Path, job: Job) -> None:
    zones = found.descriptive.zone.unique().tolist()
    page = Page(
        f"Diagnostics of {found.target}",
        "Raw values hold the seasonal cycle, which makes almost any two series look related. "
        "Anomalies, the departures from the usual value for the time of year, show what is left.",
    )
    if len(zones) > _MOST_ZONES:
        page.paragraph(f"The first {_MOST_ZONES} zones are shown; the output tables have them all.")
    zones = zones[:_MOST_ZONES]
    for driver, rows in found.correlations.groupby("driver", sort=False):
        page.heading(f"Correlation with {driver}")
        page.figure(
            _correlations(rows, zones, alpha),
            f"Pearson's r of raw values and anomalies. * marks p below {alpha:g}, allowing for autocorrelation.",
        )
    page.paragraph("The tables below are for the whole year. The output tables also hold each season.")
    for zone in zones:
        page.heading(zone)
        for name, columns in _SECTIONS.items():
            table = getattr(found, name)
            page.frame(table[(table.zone == zone) & (table.season == ALL)][columns.split()], name.capitalize())
    page.save(path, job)


def _correlations(rows: pd.DataFrame, zones: list[str], alpha: float) -> Figure:
    texts = rows.r.map("{:+.2f}".format).replace("+nan", "n/a") + np.where(rows.p_adjusted < alpha, "*", "")
    rows = rows.assign(text=texts, column=rows.season + "\n" + rows.basis.replace("anomaly", "anom.")).sort_values(
        "basis", ascending=False, kind="stable"
    )
    columns, grid = (
        rows.column.unique().tolist(),
        rows.pivot(index="zone", columns="column", values=["r", "text"]).loc[zones],
    )
    return heat_map(
        grid["r"][columns].to_numpy(float), grid["text"][columns].to_numpy(), zones, columns, DIVERGING, (-1, 1), "r"
    )
