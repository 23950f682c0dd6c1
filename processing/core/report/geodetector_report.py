"""The report of a GeoDetector analysis."""

from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..choices import ALL
from ..geodetector.detectors import STRONG_Q, Detection
from ..runtime.job import Job
from .figures import BLUE, GREY, add_legend, chart, heat_map, panels, shortened
from .page import Page

_MOST_REGIONS, _MOST_PANELS = 60, 16
_TYPE_MARKS = {
    "nonlinear enhancement": "++",
    "two-factor enhancement": "+",
    "independent": "=",
    "single-factor attenuation": "-",
    "nonlinear attenuation": "--",
}
_BLUES = matplotlib.colormaps["Blues"].with_extremes(bad="white")
# Okabe and Ito's colours, each with a marker of its own.
_LINES = dict(
    zip(
        ("equal", "quantile", "natural", "geometric", "sd"),
        zip(("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"), "os^Dv", strict=True),
        strict=True,
    )
)


def write_geodetector_report(found: Detection, path: Path, job: Job) -> None:
    factors, interactions, risk, ecological, search = (
        table[table.region == ALL].drop(columns="region")
        for table in (found.factors, found.interactions, found.risk, found.ecological, found.search)
    )
    factors = factors.sort_values("q", ascending=False)
    ranked = factors.dropna(subset="q")
    lead = "No factor could be tested over the whole area."
    if len(ranked):
        best = ranked.iloc[0]
        lead = f"{best.factor} explains most: {best.q:.0%} of the variance among {best.n:,} {found.unit}."
    page = Page(f"What explains {found.target}", lead)
    page.heading("Each factor alone")
    if len(ranked):
        page.figure(
            _bars(ranked),
            f"q is the share of the variance that lies between a factor's classes. "
            f"Dark bars are selected: q above {STRONG_Q}, or part of the strongest interaction.",
        )
    page.frame(factors.drop(columns="n"))
    chance = "random maps as smooth as the target, so p is at least 0.005" if found.is_spatial else "independent rows"
    page.paragraph(
        f"p allows for the search among classes, and compares with {chance}. p_noncentral is the published test, "
        "which changes with the target's units: use it only to compare with other software. "
        "A high q shows association, not cause."
    )
    if len(interactions):
        page.heading("Pairs of factors")
        page.figure(
            _pairs(ranked, interactions),
            "q of two factors' classes combined; the diagonal shows each factor alone. "
            + "; ".join(f"{mark} {name}" for name, mark in _TYPE_MARKS.items() if name in set(interactions.type))
            + ".",
        )
        page.paragraph("The strongest pairs, and whether one of the two explains significantly more than the other:")
        differences = ecological.rename(columns={"p": "p of the difference"}).drop(columns=["f", "significant"])
        page.frame(interactions.merge(differences).nlargest(15, "q").drop(columns=["q1", "q2"]))
    shown = ranked.factor.head(_MOST_PANELS).tolist()
    if shown:
        page.heading("The mean in each class")
        page.figure(_class_means(risk, shown), f"The mean of {found.target}, with one standard deviation either side.")
    if searched := [name for name in shown if name in set(search.factor)]:
        page.heading("The search for classes")
        page.figure(
            _searches(search, searched), "q by method and number of classes. The ring marks the cut that was used."
        )
    if found.factors.region.nunique() > 1:
        page.heading("By region")
        page.figure(
            _by_region(found.factors, factors.factor.tolist()),
            f"q in each region (the first {_MOST_REGIONS} at most), with its own classes. * marks a selected factor.",
        )
    page.save(path, job)


def _bars(ranked: pd.DataFrame) -> Figure:
    figure, axes = chart(0.8 + 0.32 * len(ranked))
    bars = axes.barh(range(len(ranked)), ranked.q, color=np.where(ranked.selected, BLUE, "#b8cfdd"))
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set_yticks(range(len(ranked)), shortened(ranked.factor.tolist()))
    axes.set(xlim=(0, 1.05), xlabel="q")
    axes.invert_yaxis()
    return figure


def _pairs(ranked: pd.DataFrame, interactions: pd.DataFrame) -> Figure:
    names = ranked.factor.tolist()
    values, texts = np.full((len(names),) * 2, np.nan), np.full((len(names),) * 2, "", object)
    for index, q in enumerate(ranked.q):
        values[index, index], texts[index, index] = q, f"{q:.2f}"
    for first, second, q, kind in interactions[["factor1", "factor2", "q", "type"]].to_numpy():
        column, row = sorted([names.index(first), names.index(second)])
        values[row, column], texts[row, column] = q, f"{q:.2f}{_TYPE_MARKS[kind]}"
    return heat_map(values, texts, names, names, _BLUES, (0, 1), "q")


def _class_means(risk: pd.DataFrame, names: list[str]) -> Figure:
    most = int(risk.groupby("factor").size()[names].max())
    figure, axes = panels(len(names), 2, 0.8 + 0.17 * min(most, 30))
    for name, panel in zip(names, axes, strict=True):
        rows = risk[risk.factor == name]
        rows = rows.nlargest(30, "n").sort_index()
        panel.errorbar(
            rows["mean"], range(len(rows)), xerr=rows["std"].fillna(0), fmt="o", color=BLUE, ecolor=GREY, markersize=4
        )
        panel.set_yticks(range(len(rows)), shortened(rows["class"].tolist(), 22))
        panel.set_title(shortened([name], 40)[0], size=10)
    return figure


def _searches(search: pd.DataFrame, names: list[str]) -> Figure:
    figure, axes = panels(len(names), 3, 2.4)
    lines = {}
    for name, panel in zip(names, axes, strict=True):
        rows = search[search.factor == name]
        for method, tried in rows.groupby("method", sort=False):
            colour, marker = _LINES[str(method)]
            [lines[str(method)]] = panel.plot(
                tried.classes, tried.q, marker=marker, color=colour, markersize=4, linewidth=1
            )
        panel.plot(
            rows.classes[rows.chosen],
            rows.q[rows.chosen],
            "o",
            markersize=12,
            color="black",
            fillstyle="none",
            clip_on=False,
        )
        panel.set_title(shortened([name])[0], size=10)
        panel.set(xlabel="classes", ylabel="q")
        panel.locator_params("x", integer=True)
    add_legend(figure, "lower", list(lines.values()), list(lines), ncols=5)
    return figure


def _by_region(factors: pd.DataFrame, names: list[str]) -> Figure:
    regions = factors.region.unique()[: _MOST_REGIONS + 1].tolist()
    texts = factors.q.map("{:.2f}".format).replace("nan", "n/a") + np.where(factors.selected, "*", "")
    grid = factors.assign(text=texts).pivot(index="region", columns="factor").loc[regions]
    return heat_map(
        grid["q"][names].to_numpy(float), grid["text"][names].to_numpy(), regions, names, _BLUES, (0, 1), "q"
    )
