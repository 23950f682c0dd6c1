"""The report of a forecast."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..cube.overview import Overview
from ..forecast.examples import Example
from ..forecast.skill_summary import SkillSummary
from ..models.card import Card
from ..runtime.job import Job
from .figures import (
    BLUE,
    DIVERGING,
    GREY,
    ORANGE,
    add_legend,
    chart,
    label_dates,
    literal,
    map_figure,
    panels,
    shortened,
)
from .page import Page

_LINES = {
    "climatology": ("Climatology", GREY, "-"),
    "trend": ("Climatology plus trend", GREY, "--"),
    "damped": ("Damped persistence", ORANGE, ":"),
    "network": ("Network", BLUE, "-"),
}
_COLUMNS = ["lead", "network", "climatology", "trend", "damped", "persistence", "forecast", "departure"]
_MOST_LEADS = 15


def write_forecast_report(
    summary: SkillSummary, examples: Sequence[Example], skill: Overview | None, path: Path, job: Job
) -> None:
    forecaster, quantity = summary.forecaster, summary.quantities[0]
    axis, card = forecaster.axis, forecaster.card
    future = axis.timeline[axis.known - 1 + forecaster.leads]
    page = Page(f"Forecast of {quantity.variable}, {future.labels[0]} to {future.labels[-1]}", summary.headline)
    caption = f"The end of the record (grey), and the forecast with its {forecaster.level:.0%} prediction interval."
    page.figure(_series(summary, examples), caption)
    page.heading("Backtest on this record")
    page.paragraph(
        f"The forecast was repeated from {len(forecaster.origins) - 1} earlier dates. "
        f"Each time, it used only the data up to that date. {summary.fallback_line} {summary.ensemble_line}"
    )
    for target, quantity in enumerate(summary.quantities):
        if len(table := summary.table(target)):
            if not target:
                page.figure(_errors(table, quantity.units_label, axis.step), "The error by lead. Lower is better.")
            if len(table) > _MOST_LEADS:
                table = table.iloc[np.unique(np.geomspace(1, len(table), _MOST_LEADS).round() - 1)]
            page.frame(table[_COLUMNS], f"RMSE of {quantity.variable} over all {summary.places}")
    page.paragraph(
        "The climatology is the usual value for the time of year. The forecast column includes the fallback, which was "
        "chosen on these same errors. The departure is how far the network's forecast lies from the normal. If it is "
        "small, the network only repeats the normal."
    )
    if skill and np.isfinite(skill.values).any():
        limit = max(float(np.nanpercentile(np.abs(skill.values), 98)), 0.05)
        figure, _ = map_figure(skill.values, skill.grid, DIVERGING.reversed(), limit, "Skill at lead 1")
        page.figure(figure, "The share of the climatology's squared error that the network removes. Blue is better.")
    _describe_model(page, card)
    page.save(path, job)


def _series(summary: SkillSummary, examples: Sequence[Example]) -> Figure:
    axis = summary.forecaster.axis
    dates = axis.timeline.starts[axis.known - 1 + summary.forecaster.leads]
    figure, charts = panels(len(examples), min(len(examples), 2), 3.2 if len(examples) == 1 else 1.9)
    names = shortened([example.name for example in examples], 44)
    for axes, example, name in zip(charts, examples, names, strict=True):
        past, values = axis.timeline.starts[axis.known - len(example.history) : axis.known], example.values
        axes.plot(past, example.history, color=GREY, linewidth=1)
        if len(dates) > 1:
            axes.fill_between(dates, values.lower, values.upper, color=BLUE, alpha=0.2, linewidth=0)
        else:
            axes.vlines(dates, values.lower, values.upper, color=BLUE, alpha=0.4, linewidth=3)
        axes.plot(dates, values.forecast, color=BLUE, linewidth=1.2, marker="." if len(dates) < 40 else None)
        axes.set_title(name, size=9, loc="left")
        axes.set_ylabel(literal(summary.quantities[0].units_label), size=8)
        label_dates(axes)
    return figure


def _errors(table: pd.DataFrame, units: str, step: str) -> Figure:
    figure, axes = chart(2.8)
    marker = "." if len(table) < 32 else None
    for name, (label, colour, line) in _LINES.items():
        axes.plot(table["lead"], table[name], line, color=colour, label=label, marker=marker)
    axes.set(xlabel=f"Lead, {step}s", ylabel=literal(f"RMSE {units}".strip()))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(figure, "upper", ncols=4, fontsize=9)
    return figure


def _describe_model(page: Page, card: Card) -> None:
    page.heading(f"The model: {card.name}")
    page.paragraph(f"{card.description} It has {card.parameters:,} parameters. Trained on: {card.trained_on}.")
    scores = pd.DataFrame(card.scores)
    if {"source", "target", "lead", "method", "rmse"} <= set(scores):
        first = scores[scores["lead"] == scores["lead"].iloc[0]]
        first = first.assign(rmse=pd.to_numeric(first["rmse"], "coerce"))
        table = first.pivot_table("rmse", ["source", "target"], "method", sort=False).reset_index()
        page.frame(
            table, f"Its RMSE at lead {first['lead'].iloc[0]} on data held out of its training, beside the baselines."
        )
