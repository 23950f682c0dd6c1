"""The report of a study: a front page of findings, and a section for each."""

import re
from datetime import date
from pathlib import Path

from ....version import __version__
from ..cube.cube import Cube
from ..cube.numbers import degrees_text, percent
from ..cube.titles import short_title, variable_title
from ..errors import counted, in_words
from ..maps.of_cubes import span_name
from ..maps.world import CREDIT
from ..runtime.job import Job
from ..study.analyses import Analyses
from ..study.files import StudyFiles
from ..study.findings import LABELS, SYNTHETIC, Finding
from ..study.words import ALPHA, CONFIDENCE, change, degrees, level
from .document import Document
from .result_maps import Atlas
from .study_causes import add_breaks, add_drivers, add_heat_island, add_hot_spots
from .study_methods import add_methods, add_quality, cell_size
from .study_page import StudyPage
from .study_sections import add_cover, add_mean, add_outlook, add_seasons, add_trend, add_zones

_SECTIONS = {
    "mean": ("How warm is the area?", add_mean),
    "trend": ("Is it getting warmer?", add_trend),
    "seasons": ("In which season?", add_seasons),
    "zones": ("How do the zones compare?", add_zones),
    "hot_spots": ("Where are the hot spots?", add_hot_spots),
    "heat_island": ("How strong is the heat island?", add_heat_island),
    "breaks": ("Did anything change abruptly?", add_breaks),
    "drivers": ("What lies behind it?", add_drivers),
    "outlook": ("What lies ahead?", add_outlook),
}
_TERMS = {
    "LST": "LST is the land surface temperature.",
    "NDVI": "NDVI measures how green the land is.",
    "EVI": "EVI measures how green the land is.",
}


def study_document(
    found: Analyses,
    findings: list[Finding],
    files: StudyFiles,
    job: Job,
    *,
    title: str | None,
    given: list[Cube],
    world_map: Path | None,
) -> Document:
    """`given` are the inputs as they were opened."""
    mean = files.maps_of("mean")["mean"]
    polygons = (found.zones.polygons.geometry, found.zones.polygons.table.crs) if found.zones else (None, "")
    atlas = Atlas(mean, world_map, *polygons)
    page = _front_page(found, title, atlas)
    # What could not be worked out gets one line in front, and one section at the back.
    left_out = [section for section, text in findings if text in found.problems.get(section, ())]
    findings = [finding for finding in findings if finding.section not in left_out]
    for section, text in findings:
        page.finding(section, LABELS[section], text)
    if left_out:
        topics = in_words(LABELS[section].lower() for section in left_out)
        page.finding("left_out", "Left out", f"What could not be worked out: {topics}.")
    page.key = _key(findings)

    study, leads = StudyPage(page, found, files, atlas, job), dict(findings)
    with job.accessory("front page's figure"):
        add_cover(study)
    names = [name for name in _SECTIONS if name in leads]
    for name in job.each(names):
        heading, add = _SECTIONS[name]
        page.section(name, heading, leads[name])
        with job.accessory(f'section "{LABELS[name]}"'):
            add(study)
        for problem in found.problems.get(name, ()):
            page.note(problem)
    page.section("quality", "How good are the data?", leads["quality"])
    add_quality(page, found, given, job.warnings)
    if left_out:
        page.section("left_out", "What is left out, and why?")
        for section in left_out:
            page.paragraph(*found.problems[section])
    page.section("methods", "Methods")
    add_methods(page, found, CREDIT * bool(atlas.world))
    return page


def _key(findings: list[Finding]) -> str:
    words = set(re.findall(r"\w+", " ".join(text for _, text in findings)))
    terms = [sentence for term, sentence in _TERMS.items() if term in words]
    clear = '"Clear" means unlikely to be chance (statistically significant).'
    return " ".join([clear, "A cell is one square of the map.", *terms])


def _front_page(found: Analyses, title: str | None, atlas: Atlas) -> Document:
    record, cube = found.record, found.inputs.temperature
    quantity, timeline = cube.quantity, record.means.timeline
    first, last = timeline.years[[0, -1]]
    is_named = short_title(quantity) != quantity.variable
    subject = variable_title(quantity) if is_named else f"Temperature ({quantity.variable})"
    period = span_name(timeline) if record.is_under_a_year or last == first else found.drift.label(timeline)
    subject += f", {period}"
    size = f"{counted(record.cells, 'cell')} of {cell_size(cube)}"
    if cube.grid.crs:
        place = f" around {degrees_text(*atlas.frame.centre, 1)}"
        area = float(f"{record.means.sums.area[0] / 1e6:.3g}")
        size += f", covering {area:,.10g} km²{place * (not atlas.frame.is_world)}"
    subtitle = [*[subject] * bool(title), size, *[SYNTHETIC] * record.is_synthetic]
    page = Document(
        title or subject, subtitle, f"{title or subject} · Made with LandTherm {__version__} on {date.today()}"
    )

    page.key_figure(degrees(record.level, quantity), "Mean", "of the area and period")
    if found.trend and (area_trend := found.trend.summary.area).p <= ALPHA:
        interval = f"{change(area_trend.slope_low)} to {change(area_trend.slope_high)} ({CONFIDENCE})"
        label = f"{'Warming' if area_trend.slope > 0 else 'Cooling'} per decade"
        page.key_figure(f"{change(area_trend.slope)} {quantity.units_label}", label, interval)
    elif found.trend and area_trend.p > ALPHA:
        estimate = f"best estimate {change(area_trend.slope)} {quantity.units_label}"
        page.key_figure("Not clear", "Trend per decade", estimate)
    if spots := found.hot_spots:
        whole = "Land" if spots.reference.has_land_cover else "Area"
        page.key_figure(percent(spots.hot_share), f"{whole} in hot spots", "hotter, or warming faster")
    if islands := found.heat_islands:
        city = islands.overall.iloc[0]
        is_clear = not city.intensity_low <= 0 <= city.intensity_high
        size = f"{city.intensity:+.1f} {quantity.units_label}" if is_clear else "Not clear"
        page.key_figure(size, "Heat island", "against the countryside")
    elif found.outlook and found.trend and found.trend.summary.area.p <= ALPHA:
        span = " to ".join(map(level, found.outlook.interval))
        page.key_figure(
            span, f"Outlook for {found.outlook.year}, {quantity.units_label}", f"{CONFIDENCE} prediction interval"
        )
    return page
