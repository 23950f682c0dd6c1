"""The report of an evaluation."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..choices import ALL
from ..evaluation.tallies import KEYS, headline, whole_rows
from ..runtime.job import Job
from .figures import BLUE, GREY, ORANGE, add_legend, chart
from .page import Page

_MOST_ROWS = 60
_TITLES = {"lead": "By lead", "season": "By season", "days": "On extreme days", "zone": "By zone"}


def write_evaluation_report(table: pd.DataFrame, path: Path, job: Job) -> None:
    whole = whole_rows(table)
    page = Page("Predictions against observations", " ".join(map(headline, whole.itertuples())))
    page.frame(
        whole.drop(columns=list(KEYS[1:])),
        "Skill is the share of the climatology's squared error that is removed. It says more than R², which the "
        "seasonal cycle alone brings near 1.",
    )
    for key, title in _TITLES.items():
        rows = (
            table[table[key] != ALL]
            .drop(columns=[other for other in KEYS[1:] if other != key])
            .dropna(axis=1, how="all")
        )
        if len(rows):
            page.heading(title)
            if key == "lead" and len(first := rows[rows["variable"] == rows["variable"].iloc[0]]) > 1:
                page.figure(_by_lead(first), f"The error of {first['variable'].iloc[0]} by lead.")
            page.frame(
                rows.head(_MOST_ROWS), f"The first {_MOST_ROWS} of {len(rows):,} rows." * (len(rows) > _MOST_ROWS)
            )
    page.save(path, job)


def _by_lead(rows: pd.DataFrame) -> Figure:
    figure, axes = chart(2.6)
    leads, marker = rows["lead"].astype(int), "." if len(rows) < 40 else None
    axes.plot(leads, rows["rmse"], color=BLUE, marker=marker, label="RMSE")
    axes.plot(leads, rows["bias"], color=ORANGE, marker=marker, label="Bias")
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel("Lead")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(figure, "upper", ncols=2)
    return figure
