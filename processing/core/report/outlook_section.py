"""The opening of a forecast's report: what is unusual, where, and how likely."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..cube.colours import change_colours
from ..cube.legend import Panel
from ..cube.numbers import with_unit
from ..cube.overview import Overview
from ..cube.quantity import Quantity
from ..forecast.examples import Example
from ..forecast.outlook_maps import likeliest_classes
from ..forecast.skill_summary import SkillSummary
from ..forecast.thirds import CHANCES
from .figures import GREY, add_legend, literal, panels, place_names
from .page import Page
from .panel_maps import panel_maps

_THIRDS = ("Lower third", "Middle third", "Upper third")
_MOST_STEPS = 36


def add_outlook(page: Page, summary: SkillSummary, maps: Mapping[str, Overview], examples: Sequence[Example]) -> None:
    forecaster, quantity, outlook = summary.forecaster, summary.quantities[0], summary.outlook
    [first], normal = forecaster.axis.step_names(forecaster.future[:1]), forecaster.normal.label
    label = with_unit("Anomaly", quantity.units_label)
    page.heading(f"Against the normal of {normal}")
    add_map(
        page,
        maps,
        Panel("anomaly", f"Anomaly for {first}", quantity.units_label, colours=change_colours(quantity)),
        f"The forecast for {first}, less the mean of {normal} for that time of year.",
    )
    add_map(
        page,
        maps,
        Panel("likeliest", f"Outlook for {first}", scale="classes", classes=likeliest_classes(quantity)),
        f"The likeliest third for {first}, and its chance.",
    )
    if not maps and len(examples) > 1:
        names = place_names("zone", [example.name for example in examples])
        firsts = ([array[0] for array in example.outlook] for example in examples)
        rows = [
            [name, _text(anomaly, "+.2f"), *(_text(chance, ".0%") for chance in chances)]
            for name, (anomaly, *chances) in zip(names, firsts, strict=True)
        ]
        some = f", in the first {len(examples)} of {summary.count:,} zones" * (len(examples) < summary.count)
        page.table(["Zone", label, *_THIRDS], rows, f"The anomaly, and the chance of each third, for {first}{some}")
    if len(outlook) > 1:
        which = f"each of the first {_MOST_STEPS} steps" if len(outlook) > _MOST_STEPS else "each step"
        mean = f", on average over the {summary.places}" * (summary.count > 1)
        page.figure(_by_step(outlook[:_MOST_STEPS], quantity, label), f"The outlook for {which}{mean}.")
    page.paragraph(
        f"The values of {normal} are split into a lower, a middle and an upper third, for each place and time of year. "
        "With nothing known, each third has a chance of 33%. The anomaly and the chances include the long-term trend, "
        "so a warming place leans to the upper third even far ahead."
    )


def add_map(page: Page, maps: Mapping[str, Overview], panel: Panel, caption: str) -> None:
    if (found := maps.get(panel.band)) and np.isfinite(found.values).any():
        page.figure(panel_maps([panel], {panel.band: found.values}, found.grid), caption)


def _text(value: float, style: str) -> str:
    return "" if np.isnan(value) else format(value, style)


def _by_step(outlook: pd.DataFrame, quantity: Quantity, label: str) -> Figure:
    colours, places, chances = (
        change_colours(quantity),
        np.arange(len(outlook)),
        outlook[list(CHANCES)].dropna(how="all"),
    )
    figure, (top, *others) = panels(1 + bool(len(chances)), 1, 2.1)
    top.bar(places, outlook["anomaly"], color=np.where(outlook["anomaly"] < 0, colours[1], colours[-2]))
    top.axhline(0, color=GREY, linewidth=0.6)
    top.set_ylabel(literal(label), size=9)
    for axes in others:
        floor = np.zeros(len(outlook))
        for name, third, colour in zip(CHANCES, _THIRDS, (colours[2], "#dddddd", colours[-3]), strict=True):
            axes.bar(places, outlook[name], bottom=floor, color=colour, label=third)
            floor += outlook[name]
        axes.set(ylim=(0, 1), yticks=np.linspace(0, 1, 4))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(axis="y", color=GREY, linewidth=0.6, linestyle=":")
        axes.set_ylabel("Chance", size=9)
        add_legend(figure, "lower", ncols=3, fontsize=9)
    named = places[:: -(-len(places) // (80 // (len(outlook.index[0]) + 3)))]
    for axes in (top, *others):
        axes.set_xticks(named, outlook.index[named])
    return figure
