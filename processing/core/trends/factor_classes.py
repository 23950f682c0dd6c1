"""Sorts a cube's cells by a factor: into bands of height, classes of land cover, and changes of land cover."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..align.coverage import Weights
from ..align.regrid import regrid
from ..cube.cube import Cube, Subset
from ..cube.grid import Window
from ..cube.numbers import round_up
from ..cube.overview import Overview
from ..cube.tally import Tally
from ..cube.titles import short_title
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..parallel.scratch import Scratch
from ..products.land_cover import ROLES, class_names, land_classes
from ..runtime.job import Job
from ..summaries.time_mean import time_mean
from ..zones.classes import class_codes, codes_if_few

MOST_CLASSES = 250
NO_CHANGE = "No change"
_USUAL_BANDS = 10


@dataclass(frozen=True, eq=False)
class Grouping:
    """One way to divide the map."""

    title: str
    kind: str
    """`bands`, `classes` or `changes`."""
    names: list[str]
    keys: np.ndarray
    """Ascending: each class's code, or the value at which each band begins."""
    note: str = ""

    def labels(self, values: np.ndarray) -> np.ndarray:
        """Each value's class, or -1."""
        found = np.searchsorted(self.keys, values, "right") - 1
        return np.where((values == values) if self.kind == "bands" else self.keys[found] == values, found, -1)


class FactorZones:
    """The whole map, then each grouping's classes, for `area_means`.

    Bands are there twice. The second time each cell's area is multiplied by the factor, which gives the factor's mean
    over just the cells that count.
    """

    def __init__(self, maps: Scratch, groupings: list[Grouping]) -> None:
        self.maps, self.groupings = maps, groupings
        self.has_bands = groupings[0].kind == "bands"
        names = [name for grouping in groupings for name in grouping.names]
        self.names = np.array(["all", *names, *names * self.has_bands], object)

    def touches(self, window: Window) -> bool:
        return True

    def weights(self, window: Window) -> tuple[np.ndarray, Weights]:
        maps = self.maps.read(window, self.maps.bands, Tally()).reshape(len(self.maps), -1)
        entries, first = [(np.zeros(window.cells, int), np.arange(window.cells), np.ones(window.cells))], 1
        for grouping, values in zip(self.groupings, maps, strict=True):
            labels = grouping.labels(values)
            cells = np.flatnonzero(labels >= 0)
            for weights in [np.ones(len(cells)), values[cells]][: 1 + self.has_bands]:
                entries.append((first + labels[cells], cells, weights))
                first += len(grouping.names)
        zones, cells, weights = map(np.concatenate, zip(*entries, strict=True))
        order = np.argsort(zones.astype(np.int16), kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(zones, minlength=first)))
        return np.arange(first), Weights(starts, cells[order], weights[order])


def factor_zones(factor: Cube, cube: Cube, job: Job, *, kind: str, band_width: float | None) -> FactorZones:
    """`kind` is `auto`, `classes` or `continuous`."""
    factor = _during(factor, cube)
    if (codes := _codes(factor, kind, band_width, job)) is None:
        return _bands(factor, cube, band_width, job)
    return _classes(factor, codes, cube, job)


def _during(factor: Cube, cube: Cube) -> Cube:
    """A factor's maps from the cube's years. Failing those, the nearest map of classes, or all of another factor."""
    years, (first, last) = factor.timeline.years, cube.timeline.years[[0, -1]]
    inside = np.flatnonzero((years >= first) & (years <= last))
    nearest = np.array([np.argmin(np.abs(2 * years - first - last))])
    return Subset(factor, inside if len(inside) else nearest if factor.quantity.kind == "class" else factor.bands)


def _codes(factor: Cube, kind: str, band_width: float | None, job: Job) -> np.ndarray | None:
    if kind == "classes" or factor.quantity.kind == "class":
        if kind == "continuous":
            factor.require_numbers()
        return class_codes(factor, job, MOST_CLASSES)
    if kind == "continuous" or band_width or factor.quantity.units:
        return None
    return codes_if_few(factor, job, "FACTOR_KIND")


def _no_overlap(factor: Cube, cube: Cube) -> InputError:
    return InputError(f"{factor.name} has no values within {cube.name}. Check their extents and coordinate systems.")


def _bands(factor: Cube, cube: Cube, width: float | None, job: Job) -> FactorZones:
    factor = Subset(factor, factor.bands)
    factor.quantity = replace(factor.quantity, may_be_classes=False)
    with job.phase(0, 0.8):
        aligned = regrid(time_mean(factor, job), cube.grid, "auto")
    maps, overview = Scratch(cube.grid, 1, job), Overview(cube.grid)

    def take(block: Block, values: np.ndarray) -> None:
        maps.write(block, values)
        overview.add(block.window, values[0])

    with job.phase(0.8, 1):
        map_blocks(job, aligned, blocks.band_shape(aligned, job.settings), None, take)
    if not len(sample := overview.values[np.isfinite(overview.values)]):
        raise _no_overlap(factor, cube)
    # A few peaks should not get bands of their own, unless the user chose the width.
    low, high = np.percentile(sample, [0, 100] if width else [1, 99]).tolist()
    width = width or round_up((high - low) / _USUAL_BANDS)
    if (high - low) / width > MOST_CLASSES:
        raise InputError(
            f"{factor.name} runs from {low:g} to {high:g}, so BAND_WIDTH={width:g} would give more than "
            f"{MOST_CLASSES} bands. Choose a larger width."
        )
    # Sea level is seldom exactly 0, and what lies just below it is no band.
    edges = np.arange(math.floor(low / width + 0.1) + 1, math.ceil(high / width)) * width
    units = f" {factor.quantity.units_label}".rstrip()
    texts = [f"{edge:,.10g}" for edge in edges]
    names = [f"{start} to {end}{units}" for start, end in pairwise(texts)]
    names = [f"Below {texts[0]}{units}", *names, f"{texts[-1]}{units} and above"] if texts else ["Any value"]
    keys = np.append(-np.inf, edges).astype(np.float32)
    return FactorZones(maps, [Grouping(short_title(factor.quantity), "bands", names, keys)])


def _classes(factor: Cube, codes: np.ndarray, cube: Cube, job: Job) -> FactorZones:
    names, known = class_names(factor.quantity, codes), land_classes(factor.quantity)
    # A product's finer classes flicker from year to year, so a change is one between broad kinds of cover.
    broad = [ROLES[known[code].role][0] if code in known else str(code) for code in codes.tolist()]
    kinds, kind_of_code = np.unique(broad, return_inverse=True)
    aligned, years = regrid(factor, cube.grid, "mode"), factor.timeline.years
    third = max(len(factor) // 3, 1) if years[-1] > years[0] else 0
    maps, counts = Scratch(cube.grid, 1 + bool(third), job), (Counter[float](), Counter[float]())

    def take(block: Block, found: np.ndarray) -> None:
        maps.write(Block(block.window, maps.bands), found)
        for counter, values in zip(counts, found, strict=False):
            counter.update(dict(zip(*np.unique(values[values == values], return_counts=True), strict=True)))

    if len(codes):
        shape = blocks.series_shape(aligned, job.settings, bytes_per_cell=16 * len(factor) + 32)
        map_blocks(job, aligned, shape, partial(_classify, codes, kind_of_code, third), take)
    if not counts[0]:
        raise _no_overlap(factor, cube)
    title = short_title(factor.quantity)
    note = f"Each cell has the class that it had most often from {_span(years)}." * bool(third)
    groupings = [Grouping(title, "classes", names, codes, note)]
    if third:
        keys = np.array(sorted({0, *(int(key) for key, _ in counts[1].most_common(MOST_CLASSES))}))
        pairs = (divmod(key - 1, len(kinds)) for key in keys[1:])
        changes = [NO_CHANGE, *(f"{kinds[early]} to {kinds[late].lower()}" for early, late in pairs)]
        note = (
            f"Each cell's usual cover in {_span(years[:third])} is compared with that in {_span(years[-third:])}. "
            "Cells whose cover wavers within either period are left out. Some changes are errors of the land-cover map."
        )
        groupings.append(Grouping(f"change of {title}", "changes", changes, keys, note))
    return FactorZones(maps, groupings)


def _span(years: np.ndarray) -> str:
    return f"{years[0]} to {years[-1]}" if years[-1] > years[0] else str(years[0])


def _classify(codes: np.ndarray, kind_of_code: np.ndarray, third: int, _: Block, values: np.ndarray) -> np.ndarray:
    """Each cell's usual class and, with several years, its change: 0 for none, or a number for the pair of kinds."""
    found = [_commonest(values)[0]]
    if third:
        kinds = np.append(kind_of_code, np.nan).astype(np.float32)[np.searchsorted(codes, values)]
        early, late = (
            np.where(votes > third / 2, kind, np.nan)
            for kind, votes in map(_commonest, (kinds[:third], kinds[-third:]))
        )
        found.append(np.where(early == late, 0, 1 + early * (kind_of_code.max() + 1) + late))
    return np.array(found, np.float32)


def _commonest(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value that most maps have, the latest of equals, and how many have it."""
    votes = np.array([(maps == one).sum(axis=0, dtype=np.int16) for one in maps[::-1]])
    return np.take_along_axis(maps[::-1], votes.argmax(axis=0)[None], axis=0)[0], votes.max(axis=0)
