"""The figures of a GeoDetector analysis."""

from collections.abc import Mapping

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .figures import BLUE, GREEN, GREY, ORANGE, PINK, add_legend, chart, heat_map, panels, shortened

TYPE_MARKS = {
    "nonlinear enhancement": "++",
    "two-factor enhancement": "+",
    "independent": "=",
    "single-factor attenuation": "-",
    "nonlinear attenuation": "--",
}
_BLUES = matplotlib.colormaps["Blues"].with_extremes(bad="white")
_LINES = {
    "equal": (BLUE, "o"),
    "quantile": (ORANGE, "s"),
    "natural": (GREEN, "^"),
    "geometric": (PINK, "D"),
    "sd": ("#e69f00", "v"),
}


def bars(ranked: pd.DataFrame) -> Figure:
    figure, axes = chart(0.8 + 0.32 * len(ranked))
    drawn = axes.barh(range(len(ranked)), ranked.q, color=np.where(ranked.significant, BLUE, "#cccccc"))
    labels = ranked.q.map("{:.2f}".format) + np.where(ranked.significant, "", ", not significant")
    axes.bar_label(drawn, labels, padding=3)
    axes.set_yticks(range(len(ranked)), shortened(ranked.factor.tolist(), 36))
    axes.set(xlim=(0, 1.05), xlabel="q")
    axes.invert_yaxis()
    return figure


def pairs(factors: pd.DataFrame, interactions: pd.DataFrame, names: list[str], title: str = "") -> Figure:
    values, texts = np.full((len(names),) * 2, np.nan), np.full((len(names),) * 2, "", object)
    for index, q in enumerate(factors.set_index("factor").q[names]):
        values[index, index], texts[index, index] = q, f"{q:.2f}".replace("nan", "n/a")
    for first, second, q, kind in interactions[["factor1", "factor2", "q", "type"]].to_numpy():
        column, row = sorted([names.index(first), names.index(second)])
        values[row, column], texts[row, column] = q, f"{q:.2f}{TYPE_MARKS[kind]}"
    figure = heat_map(values, texts, names, names, _BLUES, (0, 1), "q")
    if title:
        figure.set_figheight(figure.get_figheight() + 0.25)
        figure.axes[0].set_title(shortened([title], 60)[0], size=11)
    return figure


def class_means(risk: pd.DataFrame, names: list[str]) -> Figure:
    most = int(risk.groupby("factor").size()[names].max())
    figure, axes = panels(len(names), 2, 0.8 + 0.17 * min(most, 30))
    for name, panel in zip(names, axes, strict=True):
        rows = risk[risk.factor == name]
        rows = rows.nlargest(30, "n").sort_index()
        panel.errorbar(
            rows["mean"], range(len(rows)), xerr=rows["std"].fillna(0), fmt="o", color=BLUE, ecolor=GREY, markersize=4
        )
        panel.set_yticks(range(len(rows)), shortened(rows["class"].tolist()))
        panel.set_title(shortened([name], 40)[0], size=10)
    return figure


def searches(search: pd.DataFrame, names: list[str]) -> Figure:
    figure, axes = panels(len(names), 3, 2.4)
    lines = {}
    for name, panel in zip(names, axes, strict=True):
        rows = search[search.factor == name]
        for method, tried in rows.groupby("method", sort=False):
            colour, marker = _LINES[str(method)]
            # Two cuts of one method can end with the same number of classes.
            best = tried.groupby("classes").q.max()
            [lines[str(method)]] = panel.plot(best.index, best, marker=marker, color=colour, markersize=4, linewidth=1)
        chosen = rows[rows.chosen]
        panel.plot(chosen.classes, chosen.q, "o", markersize=12, color="black", fillstyle="none", clip_on=False)
        panel.set_title(shortened([name])[0], size=10)
        panel.set(xlabel="classes", ylabel="q")
        panel.locator_params("x", integer=True)
    add_legend(figure, "lower", list(lines.values()), list(lines), ncols=5)
    return figure


def by_region(factors: pd.DataFrame, regions: Mapping[str, str], names: list[str]) -> Figure:
    """`regions` gives each one's label."""
    texts = factors.q.map("{:.2f}".format).replace("nan", "n/a") + np.where(factors.significant, "*", "")
    grid = factors.assign(text=texts).pivot(index="region", columns="factor").loc[list(regions)]
    values, labels = grid["q"][names].to_numpy(float), list(regions.values())
    return heat_map(values, grid["text"][names].to_numpy(), labels, names, _BLUES, (0, 1), "q")
