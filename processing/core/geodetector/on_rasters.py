"""GeoDetector on rasters of any size: classes come from a sample of cells, and every q from all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..choices import month_numbers
from ..cube import blocks
from ..cube.blocks import Block
from ..cube.cube import Cube, Raster
from ..cube.grid import Grid, Window
from ..cube.reader import Reading, between
from ..cube.regrid import regrid
from ..cube.runner import map_blocks, run_tasks
from ..cube.scratch import Scratch
from ..cube.several import column_names, open_cubes
from ..cube.tally import Tally
from ..errors import InputError
from ..job import Job
from ..prepare.time_mean import time_mean
from ..zones.areas import open_areas
from ..zones.classes import NotClassesError, class_codes
from ..zones.polygons import PolygonZones, dissolve
from .detectors import Detection, detect, region_names
from .sampling import Samples, by_region
from .strata import Factor, Search, Strata, check_factors

# A raster of this many whole numbers or fewer is taken for class codes.
_FEW_VALUES = 32


def detect_in_rasters(
    target_source: Any,
    reading: Reading,
    search: Search,
    job: Job,
    *,
    factors: Any,
    categorical: Any,
    regions: Any,
    region_field: str | None,
    months: str | Iterable[str] | None,
) -> Detection:
    reading = replace(reading, allow_undated=True)
    target, *others = open_cubes([target_source], job, reading)
    if others:
        raise InputError("VARIABLE must name one variable of the target.")
    target.require_numbers()
    # A single map, such as one year's land cover, serves whatever the target's dates.
    given, declared = (
        [] if sources is None else open_cubes(sources, job, Reading(allow_undated=True), every_variable=True)
        for sources in (factors, categorical)
    )
    cubes = given + declared
    check_factors([Factor("")] * len(cubes), 0)
    with job.phase(0, 0):
        target, *maps = (_one_map(cube, reading, month_numbers(months), job) for cube in (target, *cubes))
        codes = [_codes(cube, job, is_declared=index >= len(given)) for index, cube in enumerate(maps)]
        areas = _regions(open_areas(regions, job), region_field, target.grid, job) if regions is not None else None
    layers = [
        _Layer(target, None),
        *(_Layer.onto(cube, own, target.grid) for cube, own in zip(maps, codes, strict=True)),
    ]
    described = [
        Factor(name, None if layer.codes is None else layer.names)
        for name, layer in zip(column_names(cubes), layers[1:], strict=True)
    ]
    names = region_names(areas.names if areas else [])
    check_factors(described, len(names) - 1)
    stack = _Stack([*layers, areas] if areas else layers, target.grid)

    aligned, samples = Scratch(stack.grid, len(stack), job), Samples(len(layers), len(names), stack.grid)
    shape = blocks.series_shape(stack, job.settings, bytes_per_cell=8 * len(stack) + 64)

    def keep(block: Block, values: np.ndarray) -> None:
        aligned.write(block, values)
        samples.add(block.window, values)

    with job.phase(0, 0.5):
        map_blocks(job, stack, shape, None, keep)
    samples.explain(target.name, [factor.name for factor in described], job)
    chosen: dict[int, Strata] = {}
    with job.phase(0.5, 0.7):
        run_tasks(job, partial(samples.strata, described, search), range(len(names)), chosen.__setitem__)

    def add(_: Block, sums: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        for region, own in sums.items():
            chosen[region].add(own)

    with job.phase(0.7, 1):
        map_blocks(job, aligned, shape, partial(_sums, chosen, len(layers)), add)
    strata = {name: chosen[index] for index, name in enumerate(names)}
    return detect(target.quantity.variable, described, strata, search.alpha, job, is_spatial=True)


def _one_map(cube: Cube, reading: Reading, months: tuple[int, ...], job: Job) -> Cube:
    if len(cube) > 1 and cube.quantity.kind != "class":
        cube = between(cube, reading).in_months(months)
    return time_mean(cube, job)


def _codes(cube: Cube, job: Job, *, is_declared: bool) -> np.ndarray | None:
    if is_declared or cube.quantity.kind == "class":
        return class_codes(cube, job)
    try:
        codes = class_codes(cube, job, _FEW_VALUES)
    except NotClassesError:
        return None
    job.info(f"{cube.name} holds only {len(codes)} different whole numbers, which are taken as classes.")
    return codes


@dataclass(frozen=True, eq=False)
class _Layer:
    """A map on the target's grid. Class codes are read as their positions in `codes`."""

    cube: Cube
    codes: np.ndarray | None

    @classmethod
    def onto(cls, cube: Cube, codes: np.ndarray | None, grid: Grid) -> "_Layer":
        return cls(regrid(cube, grid, "auto" if codes is None else "mode"), codes)

    @property
    def names(self) -> list[str]:
        return [] if self.codes is None else self.codes.astype(str).tolist()

    def read(self, window: Window, tally: Tally) -> np.ndarray:
        values = self.cube.read(window, self.cube.bands, tally)[0]
        return values if self.codes is None else np.where(np.isnan(values), values, np.searchsorted(self.codes, values))


@dataclass(frozen=True, eq=False)
class _PolygonLayer:
    """Each cell belongs to the polygon that covers most of it, if polygons cover half."""

    zones: PolygonZones

    @property
    def names(self) -> list[str]:
        return self.zones.names.tolist()

    def read(self, window: Window, tally: Tally) -> np.ndarray:
        zones, weights = self.zones.weights(window)
        order, regions = np.argsort(weights.weights, kind="stable"), np.full(window.cells, np.nan)
        regions[weights.cells[order]] = zones[weights.targets[order]]
        regions[np.bincount(weights.cells, weights.weights, window.cells) < 0.5] = np.nan
        return regions.reshape(window.shape)


def _regions(areas: Any, field: str | None, grid: Grid, job: Job) -> _Layer | _PolygonLayer:
    if isinstance(areas, Cube):
        return _Layer.onto(areas, class_codes(areas, job), grid)
    labels = areas.labels(field, job, "REGION_FIELD", ("region", "zone"))
    return _PolygonLayer(PolygonZones(*dissolve(areas, labels, job), areas.crs, grid))


class _Stack(Raster):
    def __init__(self, layers: Sequence[_Layer | _PolygonLayer], grid: Grid) -> None:
        self.name, self.layers, self.grid = "the rasters", layers, grid
        _, rows, columns = np.max([layer.cube.chunk for layer in layers if isinstance(layer, _Layer)], axis=0).tolist()
        self.chunk = 1, rows, columns

    def __len__(self) -> int:
        return len(self.layers)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return np.stack([self.layers[band].read(window, tally) for band in bands], dtype=np.float32)


def _sums(
    strata: dict[int, Strata], variables: int, _: Block, values: np.ndarray
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    values = values.reshape(len(values), -1)
    rows = {region: values[:variables].take(cells, axis=1) for region, cells in by_region(values, variables).items()}
    return {region: strata[region].sums(own[0], list(own[1:])) for region, own in rows.items()}
