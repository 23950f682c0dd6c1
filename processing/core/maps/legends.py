"""The legends of results that store none, derived from their other tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..choices import ALL, SEASONS
from ..cube.colours import DIVERGING, MOST_CATEGORIES, NOTHING_FOUND, change_colours, level_colours
from ..cube.legend import Category, Legend, Panel
from ..cube.quantity import Quantity
from ..cube.titles import as_heading, is_anomaly, long_title, period_name, short_period, short_title
from ..errors import InputError
from ..products.land_cover import class_names, land_classes
from ..trends.trend_summary import UNTESTED, TrendSummary
from ..trends.trend_units import level_label

if TYPE_CHECKING:
    from ..cube.timeline import Timeline

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_FLAGS = {
    "filled": ("Filled gaps", (("Observed", NOTHING_FOUND), ("Filled", _BLUE), ("Outlier", _ORANGE))),
    "applicability": (
        "Where the model applies",
        (("Outside the training data", _ORANGE), ("Within it", NOTHING_FOUND)),
    ),
}
_BOUNDS = {"lower": "Lower bound of forecast", "upper": "Upper bound of forecast"}
_STEP_WORDS = {"hour": "hourly", "day": "daily", "week": "weekly", "month": "monthly", "season": "seasonal"}
_STEP_WORDS |= {"year": "yearly", "irregular": "scenes"}
_HOW_MADE = {"interpolatestations": "from stations", "joinrecords": "joined", "airtemperature": "estimated"}


def result_legend(tags: Mapping[str, str], name: str) -> Legend | None:
    """For a raster whose bands are not dates. None for a cube, or for a raster that LandTherm did not make."""
    if stored := Legend.from_tags(tags, name):
        return stored if stored.panels else None
    if "rate_label" in tags:
        return _trend(TrendSummary.from_tags(tags, name), Quantity.from_tags(tags))
    if tags.get("landtherm_tool") == "projecttrend":
        return _projection(tags)
    if tags.get("variable") == "skill" and "model" in tags:
        units = "Share of the climatology's squared error that is removed"
        panel = Panel("skill", "Skill", units, colours=DIVERGING["heat"][::-1], limits=(-0.5, 0.5))
        lead = "Blue is where the network does better than the usual value, one step ahead."
        return Legend("Skill of the forecast", (panel,), lead=lead, note=f"Backtest of the model {tags['model']}.")
    if tags.get("variable") == "retained" and "step" not in tags:
        panel = Panel("retained", "Values kept", "Share of the values", "sequential", limits=(0, 1))
        return Legend("Share of values kept by the quality filter", (panel,))
    if tags.get("variable") == "planted_slope" and "step" not in tags:
        return Legend("Planted trend", (Panel("slope", "Trend", "°C per decade", colours=DIVERGING["heat"]),))
    return None


def _trend(summary: TrendSummary, quantity: Quantity) -> Legend:
    quantity = replace(quantity, product=quantity.product or _product_in(summary.source))
    if summary.rate_label.startswith("°"):
        quantity = replace(quantity, units="degC")
    limits = -summary.colour_limit, summary.colour_limit
    panel = Panel("slope", "Trend", summary.rate_label, colours=change_colours(quantity), limits=limits)
    panel = replace(panel, significance="significant" * (summary.test != UNTESTED), note=summary.significance_line)
    what = "Trend of the forecast" if summary.test == UNTESTED else "Trend"
    lead = f"Median {summary.median_slope:+.2g} {summary.rate_label}; {summary.significance_line}"
    legend = Legend.of(what, quantity, short_period(summary.period), panel, lead=lead)
    return replace(legend, note=summary.method_line)


def _product_in(source: str) -> str:
    product, comma, _ = source.partition(",")
    return product if comma else ""


def _projection(tags: Mapping[str, str]) -> Legend:
    quantity, period = Quantity.from_tags(tags), short_period(tags["period"])
    level = value_panel(quantity, tags.get("step", "irregular"), f"Value in {tags['year']}", "level")
    change = Panel("change", "Change since the middle of the record", level.units, colours=change_colours(quantity))
    note = f"Sen's slope of {period}, continued as a straight line."
    return Legend.of("Projection", quantity, tags["year"], level, change, note=note)


def value_panel(quantity: Quantity, step: str, title: str, band: str = "") -> Panel:
    """For the values of a cube."""
    band = band or quantity.variable
    if flags := _flags(quantity):
        return Panel(band, title, scale="classes", classes=tuple(Category(n, *flag) for n, flag in enumerate(flags[1])))
    if known := land_classes(quantity):
        return replace(class_panel(quantity, sorted(known)), title=title)
    units = level_label(quantity, step)
    if is_anomaly(quantity):
        units = "standard deviations" if quantity.units == "1" else units
        return Panel(band, title, units, colours=change_colours(quantity))
    return Panel(band, title, units, "sequential", level_colours(quantity))


def class_panel(quantity: Quantity, codes: Sequence[int]) -> Panel:
    """With the product's own names and colours, if it is a known one."""
    known = land_classes(quantity)
    if len(set(codes) - known.keys()) > MOST_CATEGORIES:
        raise InputError(
            f"{quantity.variable} has {len(codes):,} classes, and a map can tell at most {MOST_CATEGORIES} apart."
        )
    classes = (
        Category(code, name, known[code].colour) if code in known else Category(code, f"Class {code}")
        for code, name in zip(codes, class_names(quantity, codes), strict=True)
    )
    return Panel(quantity.variable, "", scale="classes", classes=tuple(classes))


def _flags(quantity: Quantity) -> tuple[str, Sequence[tuple[str, str]]] | None:
    return _FLAGS.get(quantity.variable) if quantity.units == "1" else None


def cube_subject(quantity: Quantity, tags: Mapping[str, str], *, short: bool) -> str:
    """Such as "Night LST" or "Forecast of night LST"."""
    if flags := _flags(quantity):
        return flags[0]
    words = (short_title if short else long_title)(quantity)
    # What sets a forecast's layers apart comes first, because the Layers panel cuts long names short.
    if quantity.origin and is_anomaly(quantity):
        return f"Anomaly of forecast {words.replace(' anomaly', '', 1)}"
    if quantity.origin:
        return f"{_BOUNDS.get(tags.get('limit', ''), 'Forecast of')} {words}"
    return as_heading(words, quantity)


def cube_name(quantity: Quantity, timeline: "Timeline", tags: Mapping[str, str]) -> str:
    """It tells a cube from the others that were made of the same record."""
    how = "gaps filled" if quantity.gaps_filled else _HOW_MADE.get(tags.get("landtherm_tool", ""), "")
    step = "" if len(timeline) == 1 else _STEP_WORDS.get(timeline.step, timeline.step)
    return ", ".join(filter(None, [cube_subject(quantity, tags, short=True), period_name(timeline), step, how]))


def zone_trends_legend(summary: TrendSummary) -> Legend:
    """For the table of Trend by zone and season."""
    legend = _trend(summary, Quantity(summary.variable))
    panels = season_panels(replace(legend.panels[0], limits=None))
    return replace(legend, name=legend.name.replace("Trend", "Zone trends", 1), panels=panels, lead="")


def season_panels(slope: Panel) -> tuple[Panel, ...]:
    return tuple(
        replace(slope, title="Whole year" if season == ALL else season, rows=("season", season), note="")
        for season in SEASONS
    )
