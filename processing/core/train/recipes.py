"""Writes the recipe for a task: a shipped recipe's network, with the inputs and a schedule that suit the data."""

import math
from typing import Any

import yaml

from ..choices import MONTHS
from ..cube.quantity import Quantity
from ..cube.titles import short_title
from .inputs import REGION, TrainingData, is_soil_layer
from .tasks import AIR, DAILY_MAPS, SOIL, TASKS, WEEKLY_GRID

_TRAINED, _TESTED = 0.7, 0.15
_MOST_EPOCHS, _FEWEST_BATCHES = 100, 10
_FEWEST_ORIGINS, _MOST_ORIGINS, _MOST_SCORED = 30, 200, 3_000_000
# A model of daily maps learns from pieces of at most this many cells, and its samples were counted on 324.
_PIECE, _USUAL_CELLS = 32 * 32, 324
# As in Forecast.
_MEMBERS = 10
_LEADS: dict[str, list[Any]] = {SOIL: [1, 2, 3, 4, 7, 15, 30], WEEKLY_GRID: [1, 2, 3, 4, [5, 52]]}
_EXTRAS = {
    "monthly": ["present", "cycle", "spread", "memory"],
    "yearly": ["present", "memory"],
    "daily series": ["present", "normal", "spread", "memory"],
    DAILY_MAPS: ["present", "normal", "mean", "memory"],
    SOIL: ["present", "normal", "memory"],
}


def recipe_for(task_name: str, data: TrainingData, *, epochs: int | None, seed: int, folder: str = "") -> str:
    """As YAML. `folder` is where the data lie, seen from the recipe."""
    task, target = TASKS[task_name], data.target
    files = {name: f"{folder}/{path.name}" if folder else path.name for name, path in data.files.items()}
    recipe: dict[str, Any] = {
        "extends": task.recipe,
        "name": f"my-{task_name.replace(' ', '-')}",
        "description": f"{task.description.format(short_title(target))} Trained on {data.origin}.",
        "trained_on": data.origin,
        "seed": seed,
        "inputs": [_channel(task_name, *named, is_first=not at) for at, named in enumerate(data.quantities.items())],
    }
    if task_name == AIR:
        recipe["stations"] = {"file": next(iter(files.values()))} | (
            {"region_field": REGION} if data.has_regions else {}
        )
    else:
        places = {
            name: {"file": file} | ({"variable": name} if file.endswith(".csv") else {}) for name, file in files.items()
        }
        # The copies are already corrected for drift, or are not meant to be.
        recipe["sources"] = [{"name": "your data", "inputs": places, "drift": "keep"}]
        recipe |= _time(task_name, data) | {"scoring": _scoring(task_name, data)}
    if task_name == SOIL and all(item.standard_name != "surface_temperature" for item in data.quantities.values()):
        # The physical terms need the temperature at the top of the soil.
        recipe["network.weights"] = [0, 0, 0]
    if task_name == WEEKLY_GRID:
        # Without them, its first week is worse than damped persistence.
        recipe["network.own_steps"] = 4
    recipe |= _schedule(task_name, data, epochs)
    return yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True, default_flow_style=None, width=116)


def _channel(task_name: str, name: str, quantity: Quantity, *, is_first: bool) -> dict[str, Any]:
    is_target = is_soil_layer(quantity) if task_name == SOIL else is_first
    channel: dict[str, Any] = {"name": name, "standard_name": quantity.standard_name, "depth": quantity.depth}
    channel |= {"target": is_target, "units": quantity.units * (task_name == AIR)}
    if task_name != AIR:
        channel["extras"] = list(_EXTRAS.get(task_name, ())) if is_target else ["present"] * (task_name == SOIL)
        channel["transform"] = "departure" * (TASKS[task_name].step == "day")
        channel["optional"] = task_name == SOIL and not is_target
    return {key: value for key, value in channel.items() if value}


def _time(task_name: str, data: TrainingData) -> dict[str, Any]:
    step, settings = TASKS[task_name].step, dict[str, Any]()
    if step == "day" and task_name != SOIL:
        # A short record fixes only a simple seasonal cycle.
        history = min(max(int(data.years / 3), 2), 10)
        settings |= {"time.history": history, "time.harmonics": 6 if history == 10 else 3, "time.trend": True}
    if step != "year" and data.timeline and data.timeline.months:
        settings |= {"time.months": [MONTHS[month] for month in data.timeline.months], "time.harmonics": 0}
    return settings


def _scoring(task_name: str, data: TrainingData) -> dict[str, Any]:
    """Only some origins of a large record are scored, which bounds the time and the memory."""
    targets = sum(map(is_soil_layer, data.quantities.values())) if task_name == SOIL else 1
    leads = {SOIL: 30, WEEKLY_GRID: 52 * _MEMBERS}.get(task_name, 7)
    origins = min(max(_MOST_SCORED / (data.places * targets * leads), _FEWEST_ORIGINS), _MOST_ORIGINS)
    every = math.ceil(data.steps * _TESTED / origins)
    # The origins then fall in all seasons.
    while math.gcd(every, {"month": 12, "week": 52, "day": 365}.get(TASKS[task_name].step, 1)) > 1:
        every += 1
    scoring = {"every": every, "leads": _LEADS.get(task_name), "members": _MEMBERS * (task_name == WEEKLY_GRID)}
    return {key: value for key, value in scoring.items() if value}


def _schedule(task_name: str, data: TrainingData, epochs: int | None) -> dict[str, int]:
    """A small record is shown more often and in smaller batches, so that the network takes enough steps."""
    task = TASKS[task_name]
    scale = min(_USUAL_CELLS / min(data.places, _PIECE), 1) if task_name == DAILY_MAPS else 1
    available = data.steps * (1 if task.needs_maps else data.places) * (1 if task_name == AIR else _TRAINED)
    samples = math.ceil(min(available, task.epoch * scale))
    epochs = epochs or min(max(round(task.samples * scale / samples), 4), _MOST_EPOCHS)
    settings = {"epochs": epochs, "batch": min(task.batch, max(samples // _FEWEST_BATCHES, 4))}
    if task_name != AIR:
        settings |= {"samples": samples, "patience": max(epochs // 5, 3)}
    return {f"schedule.{name}": value for name, value in settings.items()}
