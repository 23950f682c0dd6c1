"""What goes on one page: the maps of one or several results, with their titles and colour scales."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, cast

import numpy as np

from ..choices import ALL, MONTHS, SEASONS, comma_separated
from ..errors import InputError, in_words, listing
from ..read.address import Address
from ..read.cubes.open_many import open_cubes
from ..read.cubes.reader import ReadOptions, list_source
from ..read.cubes.selection import list_selections, named
from ..read.raster_files.files import leads_to_rasters
from ..read.table_files.reader import read_table
from ..runtime.job import Job
from .frame import Frame
from .of_cubes import Periods, cube_result, require_room
from .of_zones import Zones, stored_legend, zone_result
from .results import Map, RasterMap, Result, frame_of, read_result
from .scales import FixedRange, Scale, fit_scales

_MOST_SUBJECTS = 4
_SMALLEST_SHARE = 0.3
"""Of a frame around all results. One that would fill less gets a frame of its own."""
_MONTHS = re.compile("|".join([*SEASONS, *map(str.title, MONTHS)]))


@dataclass(frozen=True)
class Sheet:
    title: str
    lead: str
    note: str
    maps: Sequence[Map]
    scales: Sequence[Scale]
    """One for each map."""
    frames: Sequence[Frame]
    """One for each map, all of one shape. They are the same one, unless the results lie far apart."""

    @property
    def frame(self) -> Frame:
        return self.frames[0]

    @classmethod
    def of(cls, results: Sequence[Result], fixed: FixedRange | None = None) -> "Sheet":
        title, labels = _headings(results)
        maps = [
            replace(item, panel=replace(item.panel, title=_panel_title(label, item, result)))
            for label, result in zip(labels, results, strict=True)
            for item in result.maps
        ]
        require_room(len(maps))
        if not any(np.isfinite(item.values).any() or item.doubtful.any() for item in maps):
            raise InputError(f"There is nothing to draw: {results[0].source} has no values for {title}.")
        first = results[0].legend
        if len(maps) == 1 and maps[0].panel.title.casefold() not in title.casefold():
            title = f"{title}: {maps[0].panel.title}"
        lead = (first.lead or maps[0].panel.note * (len(maps) == 1)) if len(results) == 1 else ""
        sentences = (sentence.rstrip(".") for result in results for sentence in result.legend.note.split(". "))
        note = " ".join(f"{sentence}." for sentence in dict.fromkeys(sentences) if sentence)
        scales = fit_scales([item.panel for item in maps], [item.values for item in maps], fixed)
        return cls(title, lead, note, maps, scales, _frames(results))


def read_results(
    sources: Sequence[Any], options: ReadOptions, periods: Periods, zones: Zones | None, job: Job
) -> list[Result]:
    """Of rasters, cubes and tables. `options.variable` lists bands, variables or fields, each taken where it is."""
    require_room(len(sources))
    names = comma_separated(options.variable)
    results: list[Result] = []
    found = _Inventory(names)
    for source in job.each(sources):
        if callable(source) or not (Path(source).is_dir() or leads_to_rasters(Path(source))):
            table = read_table(source, job)
            layer = source.layer if callable(source) else Address.of(source).variable
            results.append(zone_result(table, stored_legend(table.path, layer, job), names, zones, job))
            found.note(table.fields, results[-1])
        else:
            results += _of_raster(source, found, options, periods, job)
    if periods != Periods() and not found.has_dates:
        job.warn("BY, DATES and MONTHS were not used, because no input is a cube with dates.")
    if found.unused:
        choices = listing(list(dict.fromkeys(found.available)), 40)
        raise InputError(f"No input has {listing(found.unused)}. Set VARIABLE to one of: {choices}.")
    return results


class _Inventory:
    """The names that were asked for, and what the inputs turn out to have."""

    def __init__(self, asked: Sequence[str]) -> None:
        self.asked, self.unused = asked, list(asked)
        self.available: list[str] = []
        self.has_dates = False

    def note(self, available: Iterable[str], result: Result | None = None, used: Sequence[str] = ()) -> None:
        self.available += available
        panels = [item.panel for item in result.maps] if result else []
        drawn = {*used, *(panel.band for panel in panels), *(panel.title.casefold() for panel in panels)}
        self.unused = [name for name in self.unused if not {name, name.casefold()} & drawn]


def _of_raster(source: Any, names: _Inventory, options: ReadOptions, periods: Periods, job: Job) -> list[Result]:
    label, layers = list_source(source, job)
    first = layers[0]
    if first.is_ours and first.path.suffix.lower() != ".nc" and (result := read_result(first.path, names.asked)):
        names.note([layer.variable for layer in layers], result)
        # This grid has the coordinate system that the user set on the layer.
        return [result._replace(maps=[replace(cast(RasterMap, item), grid=first.grid) for item in result.maps])]
    selections = list_selections(layers, label, options.product)
    wanted = [name for name in names.asked if named(selections, name)]
    names.note([selection.variable for selection in selections], used=wanted)
    cubes = open_cubes([source], job, replace(options, variable=",".join(wanted), allow_undated=True))
    names.has_dates |= not cubes[0].timeline.is_undated
    tags = {key: str(value) for key, value in first.attributes.items()} if first.is_ours else {}
    return [cube_result(cube, job, periods, tags) for cube in job.each(cubes)]


def _frames(results: Sequence[Result]) -> list[Frame]:
    whole = frame_of([item for result in results for item in result.maps])
    frames = [frame_of(result.maps) for result in results] if len(results) > 1 else [whole]
    if min(frame.size for frame in frames) > _SMALLEST_SHARE * whole.size:
        frames = [whole] * len(frames)
    else:
        frames = [frame.reshaped(median(other.width / other.height for other in frames)) for frame in frames]
    return [frame for frame, result in zip(frames, results, strict=True) for _ in result.maps]


def _headings(results: Sequence[Result]) -> tuple[str, list[str]]:
    """The page's title has what the results' titles share, and each result's label has the rest."""
    titles = [(result.legend.title or result.legend.name).split(", ") for result in results]
    if len(results) == 1:
        return ", ".join(titles[0]), [""]
    shared = [part for part in titles[0] if all(part in title for title in titles)]
    labels = [", ".join(part for part in title if part not in shared) for title in titles]
    if titles[0][0] not in shared:
        names = [result.legend.name.split(", ") for result in results]
        subjects = list(dict.fromkeys(name[0] for name in names))
        if len(subjects) == len({title[0] for title in titles}):
            labels = [", ".join(part for part in name if part not in shared) for name in names]
        shared = [_enumerated(subjects), *shared]
    elif any(labels):
        are_months = all(_MONTHS.match(label) for label in labels if label)
        plain = "Whole year" if are_months else shared[0].partition(" of ")[0]
        labels = [label[:1].upper() + label[1:] or plain for label in labels]
    if len(set(labels)) < len(labels):
        stems = (Path(result.source).stem for result in results)
        labels = [f"{label} ({stem})" if label else stem for label, stem in zip(labels, stems, strict=True)]
    return ", ".join(shared), labels


def _enumerated(subjects: Sequence[str]) -> str:
    """Such as "Trend of day LST and night LST", or "Day LST and EVI" for their means and their trends."""
    whats = {subject.rpartition(" of ")[0] for subject in subjects}
    variables = {subject.rpartition(" of ")[2].casefold(): subject.rpartition(" of ")[2] for subject in subjects}
    words = [text[0].lower() + text[1:] if text[1:2].islower() else text for text in variables.values()]
    if len(words) > _MOST_SUBJECTS:
        words = [f"{len(words)} variables"]
    text = in_words(words)
    return f"{what} of {text}" if len(whats) == 1 and (what := whats.pop()) else text[0].upper() + text[1:]


def _stands_for_the_whole(result: Result) -> bool:
    """Whether its one map needs no title but the result's."""
    return [item.panel.band for item in result.maps] == [panel.band for panel in result.legend.panels[:1]] and (
        result.maps[0].panel.rows in (None, ("season", ALL))
    )


def _panel_title(label: str, item: Map, result: Result) -> str:
    return label if label and _stands_for_the_whole(result) else ": ".join(filter(None, [label, item.panel.title]))
