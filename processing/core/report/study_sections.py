"""The sections of a study on how warm the area is, and how that is changing."""

import numpy as np
import pandas as pd

from ..choices import ALL
from ..cube.legend import Category
from ..cube.numbers import percent
from ..cube.quantity import Quantity
from ..errors import in_words, naming
from ..maps.of_cubes import cube_result
from ..maps.results import Map, ZoneMap
from ..products.land_cover import ROLES, land_classes
from ..study.findings import extreme_years
from ..study.words import ALPHA, change, level
from ..trends.trend_words import month_words
from .document import Number
from .figures import literal
from .study_figures import yearly_chart
from .study_page import BARS, StudyPage, restyled, trend_cells

_MOST_ZONES, _MOST_NAMED_ON_A_MAP = 40, 8
_HATCHED = "Hatched cells have no significant trend."


def add_cover(study: StudyPage) -> None:
    maps: list[Map] = [study.files.maps_of("mean")["mean"]]
    trend, spots = study.found.trend, study.found.hot_spots
    if spots and spots.hot_share and not (trend and trend.summary.significant_cells):
        maps.append(restyled(study.files.maps_of("hot_spots")["class"], title="Hot and cold spots"))
    elif trend:
        maps.append(restyled(study.files.maps_of("trend")["slope"], title="Trend", limits=None))
    study.page.cover_figure(study.atlas.figure(maps), f"Maps: {in_words(item.panel.title for item in maps).lower()}.")


def add_mean(study: StudyPage) -> None:
    maps: list[Map] = [study.files.maps_of("mean")["mean"]]
    alike = "Every time of year counts alike, however often it was observed."
    caption = f"The mean of each cell. {alike * (not study.found.record.is_under_a_year)}"
    if ground := study.found.inputs.land_cover or study.found.inputs.elevation:
        result = cube_result(ground, study.job)
        classes = _broad_classes(result.maps[0].panel.classes, ground.quantity)
        maps.append(restyled(result.maps[0], title=result.legend.name, classes=classes))
    study.draw("mean", maps, caption)


def _broad_classes(classes: tuple[Category, ...], quantity: Quantity) -> tuple[Category, ...]:
    """A product's many kinds of forest become one, so that the key stays short."""
    known = land_classes(quantity)
    return tuple(
        Category(item.value, *ROLES[known[item.value].role]) if item.value in known else item for item in classes
    )


def add_trend(study: StudyPage) -> None:
    if not (trend := study.found.trend):
        return
    summary, slopes = trend.summary, study.files.maps_of("trend")["slope"]
    if len(study.found.record.yearly):
        caption = f"The area's mean in each year that is complete, or nearly so. {extreme_years(study.found.record)}"
        study.page.figure(yearly_chart(study.found.record, summary.area), caption)
    caption = f"The trend of each cell. {_HATCHED * bool(slopes.doubtful.any())}"
    study.draw("trend", [restyled(slopes, title="Trend", limits=None)], caption)
    low, high = np.nanpercentile(slopes.values, [5, 95])
    study.page.paragraph(
        summary.area_line,
        f"In nine cells of ten, the estimate is between {change(low)} and {change(high)}." * (summary.cells >= 10),
        "A trend that is not significant may still be real: the record is too short or too variable to tell."
        if summary.area.p > ALPHA
        else "The hatched cells may be changing too, but not by enough to tell it from the weather."
        * bool(slopes.doubtful.any()),
    )


def add_seasons(study: StudyPage) -> None:
    if not (seasons := study.found.seasons):
        return
    rows = [
        (
            month_words(seasons.seasons[row.season].means.timeline.months) if row.season != ALL else "All seasons",
            Number(level(row.level)),
            *trend_cells(row.slope, row.slope_low, row.slope_high, row.significant),
            Number(percent(row.significant_cells, row.cells) if row.cells else ""),
        )
        for row in seasons.table.itertuples()
    ]
    header = ["Season", f"Mean, {study.units}", *study.trend_header, "Significant cells"]
    study.page.table(header, rows, f"The trend of the whole area in each season. {BARS}")
    maps = [item for band, item in study.files.maps_of("trend").items() if band != "slope"]
    study.draw("seasons", maps, f"The trend of each cell in each season, on one colour scale. {_HATCHED}")


def add_zones(study: StudyPage) -> None:
    if not (zones := study.found.zones):
        return
    table = zones.table.assign(rank=np.arange(1, len(zones.table) + 1))
    names = table.zone.to_numpy()
    # Figures have a font for the European alphabets only. Other names are found by their number in the table.
    by_name = len(table) <= _MOST_NAMED_ON_A_MAP and all(len(name) < 16 and max(name) < "\u0530" for name in names)
    labels = tuple(map(literal, names if by_name else table["rank"])) if len(table) <= _MOST_ZONES else ()
    is_doubtful = (table.significant.fillna(1) == 0).to_numpy(bool)
    maps: list[Map] = [
        ZoneMap(
            panel,
            names,
            zones.geometry,
            zones.polygons.table.crs,
            table[panel.band].to_numpy(float),
            is_doubtful & bool(panel.significance),
        )
        for panel in reversed(zones.legend.panels)
    ]
    key = "The numbers are those of the table below." * bool(labels and not by_name)
    study.draw("zones", maps, f"Each zone as a whole. {key}", labels)
    _zone_table(study, table)
    if len(missing := zones.without_data):
        study.page.paragraph(f"There are no data for the {naming('zone', missing)}.")


def _zone_table(study: StudyPage, table: pd.DataFrame) -> None:
    shown = table if len(table) <= _MOST_ZONES else table.iloc[np.r_[: _MOST_ZONES // 2, -_MOST_ZONES // 2 : 0]]
    has_trends, has_parts = bool(table.p.count()), bool((shown.covered < 0.9).any())
    rows = [
        (
            Number(row.rank),
            row.zone,
            Number(level(row.mean)),
            *trend_cells(row.slope, row.slope_low, row.slope_high, row.significant) * has_trends,
            *[Number(percent(min(row.covered, 1)))] * has_parts,
        )
        for row in shown.itertuples()
    ]
    header = ["", "Zone", f"Mean, {study.units}", *study.trend_header * has_trends, *["Share with data"] * has_parts]
    cut = f"Only the {_MOST_ZONES // 2} at each end are listed; the GeoPackage has them all. " * (shown is not table)
    study.page.table(header, rows, f"The zones, from the warmest down. {cut}{BARS * has_trends}")


def add_outlook(study: StudyPage) -> None:
    if study.found.outlook and study.found.trend:
        caption = (
            "The interval allows for the uncertainty of the trend and for the swings from year to year. It "
            "continues the past, and is no climate model: it knows nothing of future emissions or land use."
        )
        study.page.figure(
            yearly_chart(study.found.record, study.found.trend.summary.area, study.found.outlook), caption
        )
