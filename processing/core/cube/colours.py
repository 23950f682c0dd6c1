"""The colours of every layer, map and report. They follow the variable, and suit colour-blind readers.

A ramp holds evenly spaced colours, from the lowest value to the highest. Most are Cynthia Brewer's (ColorBrewer).
"""

from .quantity import Quantity
from .titles import Theme, theme

Ramp = tuple[str, ...]

_BROWNS, _NEUTRAL = ("#8c510a", "#bf812d", "#dfc27d", "#f6e8c3"), "#f7f7f7"
_BLUES = ("#d1e5f0", "#92c5de", "#4393c3", "#2166ac")
DIVERGING: dict[Theme, Ramp] = {
    "heat": (*_BLUES[::-1], _NEUTRAL, "#fddbc7", "#f4a582", "#d6604d", "#b2182b"),
    # The green leans to blue, because a yellow green looks like brown to those who are blind to red or green.
    "vegetation": (*_BROWNS, _NEUTRAL, "#c2e8dd", "#80cdb4", "#2f9778", "#00664b"),
    "water": (*_BROWNS, _NEUTRAL, *_BLUES),
    "other": ("#542788", "#8073ac", "#b2abd2", "#d8daeb", _NEUTRAL, "#fee0b6", "#fdb863", "#e08214", "#b35806"),
}
VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
SEQUENTIAL: dict[Theme, Ramp] = {
    "heat": ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026"),
    "vegetation": ("#ffffe5", "#d9f0a3", "#78c679", "#238443", "#004529"),
    "water": ("#ffffd9", "#c7e9b4", "#41b6c4", "#225ea8", "#081d58"),
    "other": VIRIDIS,
}
CATEGORIES = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#f0e442", "#332288")
"""For classes that have no order: Okabe and Ito's colours, and an indigo."""
_SHADES = 0, 0.55, -0.45, 0.8, -0.7
MOST_CATEGORIES = len(CATEGORIES) * len(_SHADES)
NOTHING_FOUND = "#f2f2f2"
"""For the class in which nothing stands out."""
NO_DATA, SEA = "#cdcdcd", "#e3e3e3"
"""Both are grey, because any blue or white could be read as a value."""


def category_colour(index: int) -> str:
    """After the first eight, they come again paler and darker."""
    turn, place = divmod(index, len(CATEGORIES))
    return shaded(CATEGORIES[place], _SHADES[turn % len(_SHADES)])


def shaded(colour: str, share: float) -> str:
    """This share of the way to white or, if the share is negative, to black."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(value + abs(share) * (255 * (share > 0) - value)) for value in channels).hex()


def change_colours(quantity: Quantity) -> Ramp:
    """For trends, anomalies and differences: warmer is red, greener is green and wetter is blue."""
    return DIVERGING[theme(quantity)]


def level_colours(quantity: Quantity) -> Ramp:
    """For the values themselves."""
    return SEQUENTIAL[theme(quantity)]
