"""The forecast of every cell of a cube."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..cube.cube import Cube, Raster
from ..cube.overview import Overview
from ..cube.titles import short_title
from ..errors import in_words
from ..models.candidates import as_candidate, beside_in_file, described
from ..models.model_area import check_area
from ..models.suitability import check_grid, check_units
from ..products.catalogue import plain
from ..read.cubes.open_many import open_cubes
from ..read.cubes.reader import ReadOptions, open_cube
from ..runtime.job import File, Job
from ..write.rasters import Output, map_series
from ..write.sink import Header
from .block_forecaster import BlockForecaster
from .even_sample import even_sample
from .examples import Example, history_steps
from .forecasts import MAIN_TARGET, SKILL_FIELDS, ForecastValues, skill_fields
from .future_input import cubes_with_future
from .map_watcher import BlockSummary, MapWatcher
from .outlook_maps import likeliest, probability_bands, probability_legend, skill_legend
from .planning import ForecastOptions, plan_forecast
from .skill_summary import SkillSummary
from .stand_in import StandIn

SKILL_BANDS = (*SKILL_FIELDS, "method", "high_until", "medium_until", "outside", "n", "network_share")
_AT_FIRST_LEAD = MAIN_TARGET, 0
# For the progress bar, in multiples of the time that reading takes: a cell's forecast, and the network's backtest.
_EFFORT, _NETWORK_EFFORT = 15, 450
_READING = 1 / (2 + _EFFORT)


@dataclass(frozen=True)
class Destinations:
    """What is None is not written."""

    forecast: Output
    lower: Output | None
    upper: Output | None
    skill: Output | None
    anomaly: Output | None
    probability: Output | None
    others: File | None = None
    """A folder for the other targets' cubes."""


@dataclass(frozen=True, eq=False)
class ForecastMap:
    verdict: SkillSummary
    others: dict[str, list[Output]]
    """The forecast, lower and upper cubes of each other target."""
    examples: list[Example]
    maps: dict[str, Overview]


def forecast_map(
    source: Any, drivers: Any, read_options: ReadOptions, options: ForecastOptions, to: Destinations, job: Job
) -> ForecastMap:
    cube = open_cube(source, job, read_options)
    cube.require_numbers()
    driver_options = replace(read_options, variable=None, units=None)
    extra = [] if drivers is None else open_cubes(drivers, job, driver_options, every_variable=True)
    given = [as_candidate(variable) for variable in (cube, *extra)]
    beside = partial(beside_in_file, source, read_options, job)
    plan = plan_forecast(options, cube.timeline, cube.name, given, beside, job)
    card = plan.model.card
    check_grid(card, cube, job)
    check_area(card, cube.grid, cube.name, job, outside_area=options.outside_area)
    cubes: list[Cube] = [candidate.read() for candidate in plan.binding.candidates]
    check_units(card, plan.binding, [variable.quantity for variable in cubes])
    forecaster = plan.forecaster([described(variable.quantity) for variable in cubes], cube.grid)
    forecaster = replace(forecaster, outlook_targets=1)
    targets = [cubes[index].quantity for index in forecaster.channel_weights.targets]

    other_names = [target.variable for target in targets[1:]]
    others = {name: _other_outputs(name, to, job) for name in other_names if to.others or to.forecast.path is None}
    cube_outputs: list[Sequence[Output | None]] = [[to.forecast, to.lower, to.upper], *others.values()]
    [origin] = plan.axis.timeline[plan.axis.known - 1 : plan.axis.known].labels
    future = forecaster.future
    outputs: list[tuple[Header, Output | None]] = []
    for quantity, destinations in zip(targets, cube_outputs, strict=False):
        header = Header.of_cube(cube.grid, future, replace(quantity, origin=origin, gaps_filled=""))
        tags = {"model": card.name, "level": f"{options.level:g}"}
        outputs += [
            (replace(header, tags={**header.tags, **tags, "limit": limit}), output)
            for limit, output in zip(ForecastValues._fields, destinations, strict=True)
        ]
    main, normal = replace(targets[0], origin=origin, gaps_filled=""), forecaster.normal.label
    anomaly = Header.of_cube(cube.grid, future, main.as_anomaly())
    tags = {"model": card.name, "baseline": normal}
    chances = {"variable": "probability", "origin": origin, **tags, **probability_legend(forecaster, main).tags}
    skill = {"variable": "skill", "model": card.name, **skill_legend(card.name).tags}
    outputs += [
        (Header(cube.grid, SKILL_BANDS, skill), to.skill),
        (replace(anomaly, tags={**anomaly.tags, **tags}), to.anomaly),
        (Header(cube.grid, probability_bands(future.labels), chances), to.probability),
    ]

    stack = cubes_with_future(cubes, plan, job)
    forecaster, watcher = _forecast_cells(forecaster, stack, outputs, len(cube_outputs), job)
    summary = SkillSummary(forecaster, watcher.totals, targets, "cells")
    summary.announce(cube.name, job)
    job.info(f"The forecast of {short_title(targets[0])} has {future.describe()}.")
    if other_names and not others:
        job.info(f"Set OTHERS to a folder to keep the forecasts of {in_words(other_names)} too.")
    return ForecastMap(summary, others, [watcher.example] if watcher.example else [], watcher.maps)


def _forecast_cells(
    forecaster: BlockForecaster, stack: Raster, outputs: list[tuple[Header, Output | None]], written: int, job: Job
) -> tuple[BlockForecaster, MapWatcher]:
    """Writes the outputs. The forecaster that is returned says how the network was backtested."""
    card, sample, done = forecaster.card, None, 0.0
    effort = _NETWORK_EFFORT * forecaster.model.has_network + _EFFORT
    if forecaster.model.has_network and card.kind == "series" and len(forecaster.origins) > 1:
        with job.phase(0, _READING):
            sample = even_sample(stack, forecaster.axis.known, forecaster.design.fewest, job)
    if sample:
        variables, effort = sample.values.reshape(-1, forecaster.axis.known, len(sample.rows)), _EFFORT
        fitting = len(sample.rows) * _NETWORK_EFFORT
        done = _READING + (1 - _READING) * fitting / (fitting + stack.grid.whole.cells * _EFFORT)
        with job.phase(_READING, done):
            stand_in = StandIn.fit(forecaster, variables, forecaster.origins[:-1], forecaster.tested_leads, job)
        forecaster = replace(forecaster, stand_in=stand_in)
    watcher, compute = MapWatcher(forecaster, stack.grid), partial(_forecast_block, forecaster, written)
    with job.phase(done, 1):
        map_series(job, stack, compute, outputs, watcher, card.halo, effort=effort, whole=card.kind == "grid")
    if sample:
        watcher.take_example_from(sample, forecaster)
    return forecaster, watcher


def _other_outputs(variable: str, to: Destinations, job: Job) -> list[Output]:
    names = [f"{plain(variable)}{suffix}" for suffix in ("", "_lower", "_upper")]
    return [Output(Path(to.others, f"{name}.tif") if to.others else None, job) for name in names]


def _forecast_block(forecaster: BlockForecaster, written: int, values: np.ndarray) -> list[Any]:
    """An array for each output, then what the watcher needs."""
    halo = forecaster.card.halo
    variables = values.reshape(-1, forecaster.axis.known, *values.shape[1:])
    found = forecaster(variables)
    bands = skill_fields({name: rmse[_AT_FIRST_LEAD] for name, rmse in found.rmse.items()})
    bands |= {name: array[MAIN_TARGET] for name, array in found.diagnostics._asdict().items()}
    bands["n"] = found.counts[_AT_FIRST_LEAD]
    inside = variables[MAIN_TARGET, :, halo : values.shape[1] - halo, halo : values.shape[2] - halo]
    cubes = [array[target] for target in range(written) for array in found.values]
    anomaly, *chances = (array[MAIN_TARGET] for array in found.outlook)
    codes = likeliest(*chances)
    maps = {"skill": bands["skill"], "anomaly": anomaly[0], "likeliest": codes[0]}
    summary = BlockSummary(found, maps, inside[-history_steps(forecaster) :].copy())
    return [
        *cubes,
        np.stack([bands[name] for name in SKILL_BANDS]),
        anomaly,
        np.concatenate([codes, *chances]),
        summary,
    ]
