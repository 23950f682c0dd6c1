"""Opens the inputs of tools that take several rasters, or a single map."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...align.mosaic import centre_on_greenwich
from ...choices import comma_separated
from ...cube.cube import Cube, Subset
from ...cube.grid import Grid
from ...errors import InputError, in_words, listing
from ...runtime.job import Job
from ..address import as_list
from .reader import ReadOptions, cube_of, list_source, picked_variable
from .selection import likely, list_selections, named, select


def open_cubes(sources: Any, job: Job, options: ReadOptions, *, every_variable: bool = False) -> list[Cube]:
    """A cube from each source. `options.variable` may list several names, each taken wherever it is found."""
    names = comma_separated(options.variable)
    cubes, unused, seen = [], set(names), []
    for source in as_list(sources):
        label, layers = list_source(source, job)
        available = list_selections(layers, label, options.product)
        seen += [option.variable for option in available]
        wanted: list[str | None] = [name for name in names if named(available, name)]
        unused -= set(wanted)
        if not wanted and every_variable and not picked_variable(source):
            wanted = [option.variable for option in likely(available)]
        selections = [select(layers, label, name, options.product) for name in wanted or [picked_variable(source)]]
        cubes += [cube_of(label, selection, options, job) for selection in selections]
    if unused:
        raise InputError(
            f"No input has the variable {in_words(sorted(unused), conjunction='or')}. They have: {listing(seen, 40)}."
        )
    return cubes


def open_preferring(source: Any, job: Job, options: ReadOptions, usual: str) -> Cube:
    """Opens the variable that was asked for or, failing that, the `usual` one if the source has it."""
    label, layers = list_source(source, job)
    variable = (
        options.variable or picked_variable(source) or (usual if named(list_selections(layers, label), usual) else None)
    )
    return cube_of(label, select(layers, label, variable, options.product), options, job)


def open_map(source: Any, job: Job, options: ReadOptions | None = None) -> Cube:
    """A raster that needs no date. Of several dates, the last is used."""
    [cube, *_] = open_cubes([source], job, replace(options or ReadOptions(), allow_undated=True))
    if len(cube) > 1:
        job.info(f"{cube.name} has {len(cube)} dates; the last, {cube.timeline.labels[-1]}, is used.")
    return Subset(cube, cube.bands[-1:])


def grid_of(source: Any, job: Job) -> Grid:
    """Any raster's grid, with longitudes as a cube of it would have them."""
    return centre_on_greenwich(list_source(source, job)[1][0].grid)[0]


def column_names(cubes: Sequence[Cube], taken: Sequence[str] = ()) -> list[str]:
    """Each cube's variable, with its file's name or a number where that would clash."""
    variables = [cube.quantity.variable + "_forecast" * bool(cube.quantity.origin) for cube in cubes]
    names = list(taken)
    for cube, variable in zip(cubes, variables, strict=True):
        name = variable if variables.count(variable) == 1 else f"{variable}_{Path(cube.name).stem}"
        while name.lower() in map(str.lower, names):
            name = f"{name}_{len(names) - len(taken) + 1}"
        names.append(name)
    return names[len(taken) :]
