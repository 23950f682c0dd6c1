"""How the chances of the three thirds, and the skill, are stored in rasters and shown."""

from collections.abc import Sequence

import numpy as np

from ..cube.colours import DIVERGING, NOTHING_FOUND, change_colours
from ..cube.legend import Category, Legend, Panel
from ..cube.quantity import Quantity
from .block_forecaster import BlockForecaster
from .thirds import CHANCES

LIKELIEST = "likeliest"
# The likeliest third is shown from the first of these chances, and darker from each of the others.
_SHADES = 0.4, 0.5, 0.6, 0.7
_SHADE_WORDS = "40-50%", "50-60%", "60-70%", "over 70%"
_MIDDLE, _MIDDLE_COLOUR = 5, "#8c8c8c"
_MOST_PANELS = 12
_SKILL_UNITS = "Share of the usual value's squared error that is removed"
SKILL_PANEL = Panel("skill", "Skill", _SKILL_UNITS, colours=DIVERGING["heat"][::-1], limits=(-0.5, 0.5))


def probability_bands(dates: Sequence[str]) -> list[str]:
    return [f"{name} {date}" for name in (LIKELIEST, *CHANCES) for date in dates]


def likeliest(below: np.ndarray, near: np.ndarray, above: np.ndarray) -> np.ndarray:
    """The codes of `likeliest_classes`."""
    highest = np.maximum(np.maximum(below, above), near)
    shade = np.searchsorted(_SHADES, highest, "right")
    code = np.where(highest == near, _MIDDLE * (shade > 0), np.where(above > below, shade, -shade))
    return np.where(np.isnan(highest), np.nan, code).astype(np.float32)


def likeliest_classes(quantity: Quantity) -> tuple[Category, ...]:
    colours = change_colours(quantity)

    def side(sign: int, third: str) -> list[Category]:
        shades = enumerate(_SHADE_WORDS, 1)
        return [Category(sign * n, f"{third} third, {words}", colours[4 + sign * n]) for n, words in shades]

    middle = Category(0, "No third reaches 40%", NOTHING_FOUND), Category(_MIDDLE, "Middle third", _MIDDLE_COLOUR)
    return *side(1, "Upper")[::-1], *middle, *side(-1, "Lower")


def probability_legend(forecaster: BlockForecaster, quantity: Quantity) -> Legend:
    future, classes = forecaster.future, likeliest_classes(quantity)
    names = forecaster.axis.step_names(future[:_MOST_PANELS])
    panels = (
        Panel(f"{LIKELIEST} {date}", name, scale="classes", classes=classes)
        for date, name in zip(future.labels, names, strict=False)
    )
    lead = f"The likeliest third of the values of {forecaster.normal.label}, and its chance."
    note = "With nothing known, each third has a chance of 33%."
    return Legend.of("Outlook", quantity, f"from {names[0]}", *panels, lead=lead, note=note)


def skill_legend(model: str) -> Legend:
    lead = "Blue is where the forecast does better than the usual value with its trend, one step ahead."
    return Legend("Skill of the forecast", (SKILL_PANEL,), lead=lead, note=f"Backtest of the model {model}.")
