"""The sections of a study on where heat gathers, and why."""

import numpy as np

from ..cube.numbers import fine_percent, percent
from ..errors import in_words
from ..study.findings import ranked_factors
from ..study.words import change, level
from ..trends.profile_result import Profile
from .change_point_report import area_chart
from .document import Number
from .heat_island_report import profile_chart
from .study_page import BARS, StudyPage, restyled, trend_cells

_MOST_CLASSES = 12
_LEAST_SHARE_TO_MAP = 0.05
"""Of the cells, that a driver must have a significant link in."""


def add_hot_spots(study: StudyPage) -> None:
    if not (spots := study.found.hot_spots):
        return
    maps, height = study.files.maps_of("hot_spots"), ", allowing for height" * bool(spots.reference.lapse_rate)
    caption = (
        f"A persistent hot spot is at least {spots.threshold:g} {study.units} warmer than {spots.reference.name}"
        f"{height}. An intensifying one is also warming significantly faster, and a fading one more slowly. An "
        "emerging one was not hot at first, but is warming faster. Cold spots are the reverse."
    )
    if np.nan_to_num(maps["class"].values).any():
        study.draw("hot_spots", [restyled(maps["class"], title="Hot and cold spots")], caption)
    study.page.paragraph(*spots.findings)
    caption = (
        "How much warmer each cell is than the land that it is compared with, and how that is changing. The "
        "comparison takes out the weather that they share, so it can find local changes that the trend map cannot."
    )
    pair = [restyled(maps["excess"], title="Excess"), maps["slope"]]
    study.draw("hot_spot_excess", pair, caption)


def add_heat_island(study: StudyPage) -> None:
    if not (islands := study.found.heat_islands):
        return
    role, excess = study.files.maps_of("heat_island").values()
    study.draw("heat_island", [role, excess], "Which cells are compared, and how far each is above the countryside.")
    study.page.paragraph(*islands.findings)
    rows = [
        (
            islands.months_of(row.season),
            Number(change(row.intensity)),
            *trend_cells(row.slope, row.slope_low, row.slope_high, row.significant),
        )
        for row in islands.trends_of(islands.main_city).itertuples()
    ]
    which = f"{islands.title_of(islands.main_city)}. " * (len(islands.cities) > 1)
    caption = f"{which}The intensity is how much warmer the city is than its countryside. {BARS}"
    study.page.table(["Season", f"Intensity, {study.units}", *study.trend_header], rows, caption)
    caption = "The excess by distance from the city. The green band is the rural reference."
    study.page.figure(profile_chart(islands, islands.main_city), caption)


def add_breaks(study: StudyPage) -> None:
    if not (breaks := study.found.breaks):
        return
    lines = (breaks.own_line, breaks.own), (breaks.local_line, breaks.local)
    study.page.paragraph(breaks.area_line, *(line for line, shifts in lines if shifts.significant_cells))
    if breaks.area.significant:
        study.page.figure(area_chart(breaks), "The area's yearly means, as differences from the usual value.")
    if breaks.own.significant_cells or breaks.local.significant_cells:
        year, shift, *_ = study.files.maps_of("abrupt_shifts").values()
        maps = [year, restyled(shift, only_significant=True)]
        study.draw("abrupt_shifts", maps, "When each cell shifted, and by how much.")


def add_drivers(study: StudyPage) -> None:
    if pattern := study.found.pattern:
        study.page.heading("Why are some places warmer than others?")
        rows = [
            (
                _capitalised(pattern.titles[row.factor]),
                Number(percent(row.q)),
                Number("yes" if row.significant else "no"),
            )
            for row in ranked_factors(pattern).itertuples()
        ]
        caption = (
            "How much of the variance of the mean map each factor explains alone. A smooth map can match another by "
            "chance, so even a large share may not be significant. A match does not prove a cause."
        )
        study.page.table(["Factor", "Share explained", "Significant"], rows, caption)
    if correlations := study.found.correlations:
        study.page.heading("What goes with a warm spell?")
        links = [link for link in correlations.drivers if link.significant_cells]
        study.page.paragraph(*correlations.findings, "A link does not show which is the cause." * bool(links))
        if links := [link for link in links if link.significant_cells >= _LEAST_SHARE_TO_MAP * link.cells]:
            maps = study.files.maps_of("drivers")
            caption = (
                f"Each cell's correlation with {in_words(link.title for link in links)}, without the seasons and the "
                "trends. Above 0, more of it goes with a warmer spell. Below 0, it goes with a cooler one."
            )
            study.draw("drivers", [maps[f"{link.name}_r"] for link in links], caption)
    for found in study.found.profiles:
        study.page.heading(f"Does the trend depend on {found.profiles[0].grouping.title}?")
        study.page.paragraph(*(sentence for profile in found.profiles for sentence in found.sentences(profile)))
        if len(found.profiles[0].rows) > 1:
            _profile_table(study, found.profiles[0])


def _profile_table(study: StudyPage, profile: Profile) -> None:
    largest = profile.largest(_MOST_CLASSES)
    rows = [
        (
            str(row["class"]),
            Number(fine_percent(row.share)),
            Number(level(row.level)),
            Number(change(row.slope)),
            *trend_cells(row.difference, row.difference_low, row.difference_high, row.difference_significant),
        )
        for _, row in largest.iterrows()
    ]
    header = [_capitalised(profile.grouping.title), "Share", f"Mean, {study.units}", "Trend", "Against the area", ""]
    cut = f"The {_MOST_CLASSES} largest are listed. " * (len(largest) < len(profile.rows))
    caption = f"{cut}Trends are in {study.units} per decade. The comparison with the area is made on each date."
    study.page.table(header, rows, f"{caption} {BARS}")


def _capitalised(title: str) -> str:
    """A name such as t2m or kNDVI keeps its spelling."""
    return title[0].upper() + title[1:] if (word := title.split()[0]).isalpha() and word.islower() else title
