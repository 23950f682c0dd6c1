"""The report of a hot-spot map."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..cube.legend import Panel
from ..cube.numbers import decimals_for, fine_percent, percent, with_unit
from ..heat.distances import position_text
from ..heat.hot_places import GETTING_HOTTER, HOT_PART
from ..heat.hot_spot_result import REFERENCE_CLASSES, HotSpotMap
from ..runtime.job import Job
from ..trends.trend_summary import signed
from .page import Page
from .panel_maps import panel_maps

_MOST_ZONES = 60
_MARKS = {HOT_PART: "12345678", GETTING_HOTTER: "ABCDEFGH"}
_MEANINGS = {
    4: "Hot from the start, and getting hotter",
    3: "Not hot at first, but warming faster, and now above the reference",
    2: "Hot, with no clear change",
    1: "Hot at first, and losing its excess",
    0: "Neither hot nor cold",
    -1: "Cold at first, and catching up",
    -2: "Cold, with no clear change",
    -3: "Not cold at first, but falling behind, and now below the reference",
    -4: "Cold from the start, and getting colder",
}


def write_hot_spots_report(found: HotSpotMap, path: Path, job: Job) -> None:
    legend = found.legend
    page = Page(legend.title, found.headline)
    page.paragraph(" ".join(found.findings))
    caption = "Numbers mark the peaks of the hot areas, and letters the areas that are getting hotter."
    caption = caption if len(found.patches) else "No cell is a hot spot."
    page.figure(class_map(found), caption + " Water is left blank." * found.reference.has_land_cover)
    for kind, title in ((HOT_PART, "The hottest parts"), (GETTING_HOTTER, "The main areas that are getting hotter")):
        page.frame(patch_table(found, kind), title)
    if not found.timeline.months and found.timeline.step != "year":
        page.paragraph("These are means over the whole year. For the hot spots of summer alone, set MONTHS.")
    if found.zones is not None:
        page.heading("The zones")
        page.frame(zone_table(found), "The hottest first")
        if len(found.zones) > _MOST_ZONES:
            page.paragraph(f"These are the hottest and the fastest warming of {len(found.zones):,} zones.")

    page.heading("The excess and its trend")
    _, excess, slope = legend.panels
    page.figure(
        panel_maps([replace(excess, title="Excess"), replace(slope, significance="", note="")], found.maps, found.grid),
        f"The trend is shown for every cell, whether or not it is significant: {found.significance_line}.",
    )
    page.frame(class_table(found), "The classes")
    least, half = (f"{size:g} {found.units}".strip() for size in (found.threshold, found.threshold / 2))
    page.paragraph(
        f"A cell is hot if its excess is at least {least}, and more than chance would give. It counts as changing if "
        f"its trend is significant and adds up to at least {half} over the record. Every trend here is relative: a "
        "cell that warms just as fast as the reference has none. Warming trend shows the warming itself, and "
        "Abrupt shifts finds a single sudden change, such as new building, which often makes no significant trend."
    )
    page.heading("What the cells are compared with")
    page.paragraph(reference_text(found))
    counted = Panel("reference", "", scale="classes", classes=REFERENCE_CLASSES)
    page.figure(panel_maps([counted], found.maps, found.grid), legend.note)
    page.explain_drift(found.drift)
    page.save(path, job)


def reference_text(found: HotSpotMap) -> str:
    reference = found.reference
    if reference.polygons:
        text = f"The reference is the mean of the polygons of {reference.polygons}."
    else:
        text = (
            f"The reference is the mean of {reference.name}. It leaves out cells whose temperatures are unlike those "
            "around them, such as lakes, peaks and the strongest hot spots. Those cells still get a result."
        )
    if reference.has_land_cover:
        text += " Water is known from the land cover, and has no result."
    else:
        text += (
            " No land cover was given, so water may be shown as a cold spot, or by night as a hot one. On cells wider "
            "than 10 km, the sea then counts as land."
        )
    if reference.lapse_rate:
        rate = f"{signed(reference.lapse_rate)} {found.units}".strip()
        text += (
            f" On this map the values change by {rate} for each kilometre of height, and the excess allows for that."
        )
    elif reference.lapse_rate is None:
        text += " Height was not allowed for, so hills may be shown as cold spots and valleys as hot ones."
    return text


def class_map(found: HotSpotMap) -> Figure:
    place = ["longitude", "latitude"] if found.grid.crs else ["x", "y"]
    marks = [
        (mark, x, y)
        for kind, names in _MARKS.items()
        for mark, (x, y) in zip(names, found.patches.loc[found.patches.kind == kind, place].to_numpy(), strict=False)
    ]
    return panel_maps(found.legend.panels[:1], found.maps, found.grid, marks)


def patch_table(found: HotSpotMap, kind: str) -> pd.DataFrame:
    patches = found.patches[found.patches.kind == kind]
    places = zip(patches.longitude, patches.latitude, strict=True)
    columns = {
        "Mark": list(_MARKS[kind][: len(patches)]),
        "Peak": [
            position_text(*place, found.grid).replace(" ", "\N{NO-BREAK SPACE}") if np.isfinite(place[0]) else ""
            for place in places
        ],
        "Where": patches["where"],
        "Area, km²": patches.area_km2,
    }
    peak = {with_unit("Highest", found.units): _signed(found, patches.peak_excess)} if kind == HOT_PART else {}
    return pd.DataFrame(columns | _means(found, patches) | peak)


def zone_table(found: HotSpotMap) -> pd.DataFrame:
    assert found.zones is not None  # nosec B101: it is called only for a map with zones
    zones = found.zones
    if len(zones) > _MOST_ZONES:
        zones = zones.loc[zones.index[: _MOST_ZONES // 2].union(zones.slope.nlargest(_MOST_ZONES // 2).index)]
    shares = {"Hot spots": zones.hot.map(percent), "Getting hotter": zones.getting_hotter.map(percent)}
    return pd.DataFrame({"Zone": zones.zone} | _means(found, zones) | shares)


def class_table(found: HotSpotMap) -> pd.DataFrame:
    classes = found.classes[found.classes.cells > 0]
    meanings = classes.index.map(_MEANINGS)
    columns = {
        "Class": classes["class"],
        "Meaning": meanings,
        "Cells": classes.cells,
        "Area": classes.share.map(fine_percent),
    }
    return pd.DataFrame(columns | _means(found, classes))


def _means(found: HotSpotMap, rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        with_unit("Excess", found.units): _signed(found, rows.excess),
        with_unit("Trend", found.rate_label): _signed(found, rows.slope),
    }


def _signed(found: HotSpotMap, values: pd.Series) -> pd.Series:
    """To a hundredth of the threshold."""
    decimals = decimals_for(found.threshold)
    return values.map(lambda value: f"{round(value, decimals) + 0:+,.{decimals}f}")
