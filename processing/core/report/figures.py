"""Figures that several reports draw."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..cube.colours import DIVERGING as DIVERGING_RAMPS

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#777777"
SEASON_KEY = "DJF is December to February, MAM March to May, JJA June to August, and SON September to November."


def literal(text: object) -> str:
    """Users' text for a figure, where matplotlib would read dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def ramp(colours: Sequence[str]) -> Colormap:
    return LinearSegmentedColormap.from_list("", list(colours)).with_extremes(bad="#d9d9d9")


DIVERGING = ramp(DIVERGING_RAMPS["heat"])


def place_names(kind: str, names: Sequence[object]) -> list[str]:
    """A zone that is called 12 becomes "zone 12", so that it cannot be read as a count or a value."""
    return [f"{kind} {name}" if re.fullmatch(r"[-+\d.,]+", str(name)) else str(name) for name in names]


def chart(height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    return figure, open_frame(figure.subplots())


def open_frame(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def small_chart(axes: Axes) -> Axes:
    axes.tick_params(labelsize=8)
    return open_frame(axes)


def add_legend(figure: Figure, side: Literal["upper", "lower"], *entries: Any, **options: Any) -> None:
    """In a strip of its own, above or below the charts. matplotlib's "outside" places need its version 3.7."""
    legend = figure.legend(
        *entries, loc="upper center" if side == "upper" else "lower center", frameon=False, **options
    )
    strip = (legend.get_window_extent().height + 0.1 * figure.dpi) / figure.bbox.height
    figure.set_layout_engine("constrained", rect=(0, strip if side == "lower" else 0, 1, 1 - strip))


def label_whole_numbers(axis: Axis) -> None:
    """For years, leads and counts."""
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def label_dates(axes: Axes) -> None:
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def panels(count: int, columns: int, height: float) -> tuple[Figure, Iterator[Axes]]:
    """Small charts in rows, each `height` inches tall."""
    rows = -(-count // columns)
    figure = Figure(figsize=(8, rows * height), layout="constrained")
    return figure, (small_chart(figure.add_subplot(rows, columns, index + 1)) for index in range(count))


def shortened(names: Sequence[object], most: int = 28) -> list[str]:
    """Labels that leave room for the chart. The middle goes, because names often differ at either end."""
    return [
        literal(text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}") for text in map(str, names)
    ]


def heat_map(
    values: np.ndarray,
    texts: np.ndarray,
    rows: Sequence[object],
    columns: Sequence[object],
    colours: Colormap,
    colour_range: tuple[float, float],
    label: str,
) -> Figure:
    """Every cell carries its number, so the colours are never the only guide."""
    slanted = max(len(line) for name in shortened(columns) for line in name.split("\n")) * len(columns) > 72
    figure = Figure(figsize=(8, 0.9 + 0.32 * max(len(rows), 3) + slanted), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(values, cmap=colours, vmin=colour_range[0], vmax=colour_range[1], aspect="auto")
    for (row, column), text in np.ndenumerate(texts):
        is_dark = np.dot(image.to_rgba(np.array([values[row, column]]))[0, :3], [0.3, 0.59, 0.11]) < 0.5
        size = min(9, 90 / len(columns))
        axes.text(
            column,
            row,
            text,
            ha="center",
            va="center",
            color="white" if is_dark and text else "black",
            size=size,
            in_layout=False,
        )
    axes.set_yticks(range(len(rows)), shortened(rows), size=9)
    axes.set_xticks(
        range(len(columns)), shortened(columns), size=9, rotation=35 * slanted, ha="right" if slanted else "center"
    )
    axes.spines[:].set_visible(False)
    # A long chart is read from its top.
    axes.tick_params(length=0, labeltop=len(rows) > 12 and not slanted and list(rows) != list(columns))
    figure.colorbar(image, label=literal(label), shrink=min(1, 12 / len(rows)), aspect=12)
    return figure
