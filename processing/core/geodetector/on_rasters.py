"""GeoDetector on rasters of any size: classes come from a sample of cells, and every q from all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..choices import month_numbers
from ..cube.cube import Cube
from ..cube.result_titles import covered_period, distinct_titles
from ..cube.titles import short_title
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks, run_tasks
from ..parallel.scratch import Scratch
from ..read.cubes.open_many import column_names, open_cubes
from ..read.cubes.reader import ReadOptions, between
from ..runtime.job import Job
from ..summaries.time_mean import time_mean
from ..zones.areas import open_areas
from ..zones.classes import class_codes, codes_if_few
from .detection import Detection
from .detectors import detect, region_names
from .maps import PolygonMap, RasterMap, Stack, region_map
from .sampling import Samples, by_region
from .strata import DiscretizationOptions, Factor, Strata, check_factor_count, check_factors

# Analysing a map takes about as long as averaging this many.
_EFFORT = 10


def detect_in_rasters(
    target_source: Any,
    read_options: ReadOptions,
    discretization: DiscretizationOptions,
    job: Job,
    *,
    factors: Any,
    categorical: Any,
    factor_variables: str | Sequence[str] | None,
    categorical_variables: str | Sequence[str] | None,
    regions: Any,
    region_field: str | None,
    months: str | Iterable[str] | None,
) -> Detection:
    read_options = replace(read_options, allow_undated=True)
    target, *others = open_cubes([target_source], job, read_options)
    if others:
        raise InputError("VARIABLE must name one variable of the target. FACTOR_VARIABLES names those of the factors.")
    target.require_numbers()
    # A single map, such as one year's land cover, serves whatever the target's dates.
    given, declared = (
        _open_factors(sources, variables, read_options, job)
        for sources, variables in ((factors, factor_variables), (categorical, categorical_variables))
    )
    cubes, chosen_months = [target, *given, *declared], month_numbers(months)
    check_factor_count(len(cubes) - 1)
    cubes = [between(cube, read_options).in_months(chosen_months) if _is_averaged(cube) else cube for cube in cubes]
    title = ", ".join(filter(None, [short_title(target.quantity), covered_period(cubes[0].timeline)]))
    title = f"mean {title}" if _is_averaged(cubes[0]) else title
    sizes = [cube.size if _is_averaged(cube) else 1 for cube in cubes]
    averaging = sum(sizes) / (sum(sizes) + _EFFORT * len(cubes) * target.grid.whole.cells)
    with job.phase(0, 0):
        areas = region_map(open_areas(regions, job), region_field, target.grid, job) if regions is not None else None
    with job.phase(0, averaging):
        target, *maps = (time_mean(cube, job) for cube in job.each(cubes, sizes))
    with job.phase(averaging, 1):
        return detect_in_cubes(target, maps, discretization, job, title=title, areas=areas, declared=len(declared))


def _open_factors(sources: Any, variables: str | Sequence[str] | None, of_target: ReadOptions, job: Job) -> list[Cube]:
    names = variables if variables is None or isinstance(variables, str) else ",".join(variables)
    read_options = ReadOptions(variable=names, quality=of_target.quality, allow_undated=True, drift=of_target.drift)
    return [] if sources is None else open_cubes(sources, job, read_options, every_variable=True)


def detect_in_cubes(
    target: Cube,
    maps: Sequence[Cube],
    discretization: DiscretizationOptions,
    job: Job,
    *,
    title: str = "",
    areas: RasterMap | PolygonMap | None = None,
    declared: int = 0,
) -> Detection:
    """Each cube is a single map. The last `declared` of them hold classes, however many.

    `title` is what the target is called in a sentence, such as "the trend of day LST, 2000-2017".
    """
    codes = [_codes(cube, job, is_declared=index >= len(maps) - declared) for index, cube in enumerate(maps)]
    layers = [
        RasterMap(target, None),
        *(RasterMap.onto(cube, is_codes, target.grid) for cube, is_codes in zip(maps, codes, strict=True)),
    ]
    titles = distinct_titles({name: cube.quantity for name, cube in zip(column_names(maps), maps, strict=True)})
    described = [
        Factor(name, None if layer.codes is None else layer.names, titles[name], layer.titles)
        for name, layer in zip(titles, layers[1:], strict=True)
    ]
    names = region_names(areas.names if areas else [])
    check_factors(described, len(names) - 1, discretization)
    stack = Stack([*layers, areas] if areas else layers, target.grid)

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
        run_tasks(job, partial(samples.strata, described, discretization), range(len(names)), chosen.__setitem__)

    def add(_: Block, sums: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        for region, region_sums in sums.items():
            chosen[region].add(region_sums)

    with job.phase(0.7, 1):
        map_blocks(job, aligned, shape, partial(_sums, chosen, len(layers)), add)
    strata = {name: chosen[index] for index, name in enumerate(names)}
    name, title = target.quantity.variable, title or short_title(target.quantity)
    found = detect(name, described, strata, discretization.alpha, job, unit="cells", is_spatial=True, title=title)
    return replace(found, region_titles=areas.titles) if isinstance(areas, RasterMap) else found


def _is_averaged(cube: Cube) -> bool:
    return len(cube) > 1 and cube.quantity.kind != "class"


def _codes(cube: Cube, job: Job, *, is_declared: bool) -> np.ndarray | None:
    if is_declared or cube.quantity.kind == "class":
        return class_codes(cube, job)
    return codes_if_few(cube, job)


def _sums(
    strata: dict[int, Strata], variables: int, _: Block, values: np.ndarray
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    values = values.reshape(len(values), -1)
    rows = {region: values[:variables].take(cells, axis=1) for region, cells in by_region(values, variables).items()}
    return {region: strata[region].sums(columns[0], list(columns[1:])) for region, columns in rows.items()}
