"""What to call a result that becomes an input, inputs that would share a name, and the period that a record covers."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import listing
from .cube import Cube
from .legend import Legend
from .quantity import Quantity
from .timeline import Timeline
from .titles import period_name, season_name, short_period, short_title

_SHORT_STEPS = ("day", "pentad", "week", "7-day", "8-day", "dekad", "16-day", "month")


def band_title(tags: Mapping[str, Any], band: str, file: str) -> str:
    """Such as "the trend of day LST, 2000-2017" for the band slope. It is empty if the band's name says enough."""
    legend = Legend.from_tags(tags, file)
    if legend and legend.panels and "step" not in tags:
        name = f"the {legend.name[:1].lower()}{legend.name[1:]}"
        panel = next((panel for panel in legend.panels if panel.band == band), None)
        if panel and (len(legend.panels) == 1 or band == "slope" == legend.panels[0].band):
            return name
        return f"{name} ({panel.title if panel else band})"
    if "rate_label" in tags and "variable" in tags:
        period = short_period(str(tags.get("period", "")))
        name = f"the trend of {short_title(Quantity.from_tags(tags))}, {period}".rstrip(", ")
        return name if band == "slope" else f"{name} ({band})"
    return ""


def covered_season(timeline: Timeline) -> str:
    """Such as "JJA" for a record that holds only summers, even if it does not say so. The whole year has no name."""
    if timeline.months or timeline.step not in _SHORT_STEPS:
        return season_name(timeline.months)
    return season_name(tuple(set(timeline.calendar_months.tolist())))


def covered_period(timeline: Timeline) -> str:
    """Such as "2003-2026" or "2006, JJA"."""
    if timeline.is_undated or timeline.months:
        return period_name(timeline)
    return ", ".join(filter(None, [period_name(timeline), covered_season(timeline)]))


def series_legend(what: str, cubes: Sequence[Cube]) -> Legend:
    """Names a table of these cubes' values, such as "Zone series of day LST, NDVI, 2003-2026"."""
    subjects = listing(dict.fromkeys(short_title(cube.quantity) for cube in cubes), 3)
    return Legend(", ".join(filter(None, [f"{what} of {subjects}", covered_period(max(cubes, key=len).timeline)])))


def distinct_titles(quantities: Mapping[str, Quantity]) -> dict[str, str]:
    """A plain title for each name. Names that would get the same title keep themselves."""
    titles = [short_title(quantity) for quantity in quantities.values()]
    return {name: title if titles.count(title) == 1 else name for name, title in zip(quantities, titles, strict=True)}
