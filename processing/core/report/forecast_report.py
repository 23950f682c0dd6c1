"""The report of a forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..choices import ALL
from ..cube.overview import Overview
from ..cube.result_titles import distinct_titles
from ..cube.titles import long_title
from ..forecast.examples import Example
from ..forecast.future import backtest_note
from ..forecast.model_choice import what_training_adds
from ..forecast.outlook_maps import SKILL_PANEL
from ..forecast.skill_summary import SkillSummary
from ..models.card import Card
from ..runtime.job import Job
from .figures import (
    BLUE,
    GREY,
    ORANGE,
    add_legend,
    chart,
    label_dates,
    label_whole_numbers,
    literal,
    panels,
    place_names,
    shortened,
)
from .outlook_section import add_map, add_outlook
from .page import Page

_LINES = {
    "climatology": ("Climatology", GREY, "-"),
    "trend": ("Climatology plus trend", GREY, "--"),
    "damped": ("Damped persistence", ORANGE, ":"),
    "network": ("Network", BLUE, "--"),
    "forecast": ("Forecast", BLUE, "-"),
}
_COLUMNS = {
    "lead": "Lead",
    **{name: label for name, (label, _, _) in _LINES.items()},
    "persistence": "Persistence",
    "departure": "Departure",
}
_MOST_LEADS = 15


def write_forecast_report(
    summary: SkillSummary, examples: Sequence[Example], maps: Mapping[str, Overview], path: Path, job: Job
) -> None:
    """A table's forecast has no `maps`."""
    forecaster, quantity = summary.forecaster, summary.quantities[0]
    axis, card = forecaster.axis, forecaster.card
    page = Page(f"Forecast of {long_title(quantity)}, {summary.period}", summary.outlook_line)
    page.paragraph(f"{summary.headline} {summary.reach_line}")
    add_outlook(page, summary, maps, examples)
    page.heading("The forecast values")
    page.figure(_series(summary, examples), _series_caption(summary, examples))
    page.heading("Backtest on this record")
    page.paragraph(
        f"The forecast was repeated from {len(forecaster.origins) - 1} earlier dates. "
        f"Each time, it used only the data up to that date. {summary.sample_line} {summary.blend_line} "
        f"{summary.ensemble_line}"
    )
    if forecaster.has_future:
        page.paragraph(backtest_note(card))
    titles = distinct_titles({quantity.variable: quantity for quantity in summary.quantities})
    for target, quantity in enumerate(summary.quantities):
        if len(table := summary.table(target).dropna(axis=1)):
            if not target:
                page.figure(_errors(table, quantity.units_label, axis.step_noun), "The error by lead. Lower is better.")
            if len(table) > _MOST_LEADS:
                table = table.iloc[np.unique(np.geomspace(1, len(table), _MOST_LEADS).round() - 1)]
            units = quantity.units_label and f", in {quantity.units_label}"
            caption = f"RMSE of {titles[quantity.variable]} over all {summary.places}{units}"
            page.frame(table.filter(list(_COLUMNS)).rename(columns=_COLUMNS), caption)
    page.paragraph(
        "RMSE is the typical error. The climatology is the usual value for the time of year. Persistence repeats the "
        "last value, and damped persistence lets it fade to the usual one. A blend is scored with weights that were "
        "chosen on other dates."
        + " The departure is how far the network lies from the usual value."
        * forecaster.model.has_network
    )
    caption = f"The skill one {axis.step_noun} ahead, beyond the trend. Blue is better than the usual value."
    add_map(page, maps, replace(SKILL_PANEL, limits=None), caption)
    page.heading(f"The model: {card.name}")
    if forecaster.model.has_network:
        _describe_network(page, card)
    else:
        page.paragraph(f"{card.description} {what_training_adds(axis.step)}")
    page.save(path, job)


def _series(summary: SkillSummary, examples: Sequence[Example]) -> Figure:
    forecaster, axis = summary.forecaster, summary.forecaster.axis
    starts, first = axis.timeline.starts, max(axis.known - len(examples[0].history), 0)
    future, tested = starts[axis.known - 1 + forecaster.leads], forecaster.origins[:-1] + 1
    drawn, style = tested >= first, ".-" if (np.diff(tested) == 1).all() else "."
    figure, charts = panels(len(examples), 1, 3.4 if len(examples) == 1 else 1.7)
    names = shortened(place_names("zone", [example.name for example in examples]), 60)
    for axes, example, name in zip(charts, examples, names, strict=True):
        values = example.values
        axes.plot(starts[first : axis.known], example.history, ".-", color=GREY, linewidth=1, markersize=2)
        axes.plot(starts[tested[drawn]], example.backtest[drawn], style, color=ORANGE, linewidth=0.8, markersize=4)
        if len(future) > 1:
            axes.fill_between(future, values.lower, values.upper, color=BLUE, alpha=0.2, linewidth=0)
        else:
            axes.vlines(future, values.lower, values.upper, color=BLUE, alpha=0.4, linewidth=3)
        axes.plot(future, values.forecast, color=BLUE, linewidth=1.2, marker="." if len(future) < 40 else None)
        axes.set_title(name * (name != ALL), size=9, loc="left")
        axes.set_ylabel(literal(summary.quantities[0].units_label), size=8)
        label_dates(axes)
    labels = ["Observed", f"Backtest, one {axis.step_noun} ahead", "Forecast"]
    keys = [(line, label) for line, label in zip(axes.lines, labels, strict=True) if np.size(line.get_xdata())]
    add_legend(figure, "upper", *zip(*keys, strict=True), ncols=3, fontsize=9)
    return figure


def _series_caption(summary: SkillSummary, examples: Sequence[Example]) -> str:
    text = f"The band is the forecast's {summary.forecaster.level:.0%} prediction interval."
    if len(summary.forecaster.origins) > 1:
        text += " Each point of the backtest was forecast from the data before it."
    if summary.places == "cells":
        return f"{text} This is a cell near the middle of the map."
    return text + f" These are the first {len(examples)} of {summary.count:,} zones." * (len(examples) < summary.count)


def _errors(table: pd.DataFrame, units: str, step: str) -> Figure:
    figure, axes = chart(2.8)
    marker = "." if len(table) < 32 else None
    drawn = [name for name in _LINES if name in table]
    for name in drawn:
        label, colour, line = _LINES[name]
        axes.plot(table["lead"], table[name], line, color=colour, label=label, marker=marker)
    # From 0, so that a small gain looks small.
    top = 1.1 * table[drawn].max(axis=None) or 1
    axes.set(xlabel=f"Lead: {step}s ahead", ylabel=literal(f"RMSE {units}".strip()), ylim=(0, top))
    label_whole_numbers(axes.xaxis)
    add_legend(figure, "upper", ncols=5, fontsize=9)
    return figure


def _describe_network(page: Page, card: Card) -> None:
    page.paragraph(f"{card.description} It has {card.parameters:,} parameters. Trained on: {card.trained_on}.")
    scores = pd.DataFrame(card.scores)
    if {"source", "target", "lead", "method", "rmse"} <= set(scores):
        first = scores[scores["lead"] == scores["lead"].iloc[0]]
        first = first.assign(rmse=pd.to_numeric(first["rmse"], "coerce"))
        table = first.pivot_table("rmse", ["source", "target"], "method", sort=False).reset_index()
        page.frame(
            table, f"Its RMSE at lead {first['lead'].iloc[0]} on data held out of its training, beside the baselines."
        )
