"""The forecast of every cell of a cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..cube.cube import Cube
from ..cube.overview import Overview
from ..errors import listing
from ..models.candidates import beside_in_file, cube_offer, described
from ..models.model_area import check_area
from ..models.suitability import check_grid, check_units
from ..products.catalogue import plain
from ..read.cubes.open_many import open_cubes
from ..read.cubes.reader import ReadOptions, open_cube
from ..runtime.job import File, Job
from ..write.rasters import Output, map_series
from ..write.sink import Header
from .block_forecaster import FACTS, SKILL_FIELDS, BlockForecaster, skill_fields
from .examples import Example
from .map_watcher import MapWatcher
from .planning import ForecastOptions, plan_forecast
from .skill_summary import SkillSummary
from .stack import stack_cubes

LIMITS = ("forecast", "lower", "upper")
SKILL_BANDS = (*SKILL_FIELDS, *FACTS, "n")
# A backtest dwarfs the reading.
_EFFORT = 200


@dataclass(frozen=True)
class Destinations:
    """What is None is not written."""

    forecast: Output
    lower: Output | None
    upper: Output | None
    skill: Output | None
    others: File | None = None
    """A folder for the other targets' cubes."""


@dataclass(frozen=True, eq=False)
class ForecastMap:
    verdict: SkillSummary
    others: dict[str, list[Output]]
    """The forecast, lower and upper cubes of each other target."""
    examples: list[Example]
    skill: Overview


def forecast_map(
    source: Any, drivers: Any, reading: ReadOptions, request: ForecastOptions, to: Destinations, job: Job
) -> ForecastMap:
    cube = open_cube(source, job, reading)
    cube.require_numbers()
    extra = (
        open_cubes(drivers, job, replace(reading, variable=None, units=None), every_variable=True)
        if drivers is not None
        else []
    )
    given = [cube_offer(own) for own in (cube, *extra)]
    plan = plan_forecast(request, cube.timeline, cube.name, given, partial(beside_in_file, source, reading, job), job)
    card = plan.model.card
    check_grid(card, cube, job)
    check_area(card, cube.grid, cube.name, job, outside_area=request.outside_area)
    cubes: list[Cube] = [offer.read() for offer in plan.binding.offers]
    check_units(card, plan.binding, [own.quantity for own in cubes])
    outlook = plan.outlook([described(own.quantity) for own in cubes], cube.grid)
    targets = [cubes[index].quantity for index in outlook.forecaster.wiring.targets]

    others = {
        own.variable: _other_outputs(own.variable, to, job)
        for own in targets[1:]
        if to.others or to.forecast.path is None
    }
    cube_outputs: list[Sequence[Output | None]] = [[to.forecast, to.lower, to.upper], *others.values()]
    [origin] = plan.axis.timeline[plan.axis.known - 1 : plan.axis.known].labels
    outputs: list[tuple[Header, Output | None]] = []
    for quantity, own in zip(targets, cube_outputs, strict=False):
        header = Header.of_cube(cube.grid, plan.future, replace(quantity, origin=origin, gaps_filled=""))
        facts = {"model": card.name, "level": f"{request.level:g}"}
        outputs += [
            (replace(header, tags={**header.tags, **facts, "limit": limit}), output)
            for limit, output in zip(LIMITS, own, strict=True)
        ]
    outputs.append((Header(cube.grid, SKILL_BANDS, {"variable": "skill", "model": card.name}), to.skill))

    watcher = MapWatcher(outlook, cube.grid)
    compute = partial(_forecast_block, outlook, len(cube_outputs))
    map_series(
        job,
        stack_cubes(cubes, plan.axis),
        compute,
        outputs,
        watcher,
        card.halo,
        effort=_EFFORT,
        whole=card.kind == "grid",
    )
    verdict = SkillSummary(outlook, watcher.totals, targets, "cells")
    verdict.announce(cube.name, job)
    job.info(f"Forecast {plan.future.describe()}.")
    if len(targets) > 1 and not others:
        job.info(f"Set OTHERS to a folder to keep the forecasts of {listing(own.variable for own in targets[1:])} too.")
    return ForecastMap(verdict, others, [watcher.example] if watcher.example else [], watcher.skill)


def _other_outputs(variable: str, to: Destinations, job: Job) -> list[Output]:
    names = [plain(variable), *(f"{plain(variable)}_{limit}" for limit in LIMITS[1:])]
    return [Output(Path(to.others, f"{name}.tif") if to.others else None, job) for name in names]


def _forecast_block(outlook: BlockForecaster, written: int, values: np.ndarray) -> list[Any]:
    """An array for each output, then what the watcher needs."""
    halo = outlook.forecaster.model.card.halo
    variables = values.reshape(-1, outlook.forecaster.axis.known, *values.shape[1:])
    found = outlook(variables)
    bands = [*skill_fields(found.rmse[:, 0, 0]).values(), *found.facts[:, 0], found.counts[0, 0]]
    inside = variables[0, :, halo : values.shape[1] - halo, halo : values.shape[2] - halo]
    cubes = [found.values[limit, target] for target in range(written) for limit in range(len(LIMITS))]
    return [*cubes, np.stack(bands), inside[-Example.history_steps(outlook) :].copy(), found]
