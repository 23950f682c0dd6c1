"""The networks through ONNX Runtime, beside eager PyTorch doing the same forecasts and backtests."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from harness import PLACE, make_cube, print_table, run_command, run_tool, seconds, write_plainly

from landtherm import api
from landtherm.processing.core.cube.grid import Grid
from landtherm.processing.core.models import model as models
from landtherm.processing.core.models.card import Card
from landtherm.processing.core.runtime.job import Job
from landtherm.training.export import export
from landtherm.training.networks import make_network
from landtherm.training.networks.dnn import ByRegion
from landtherm.training.recipe_file import read_runs, shipped_recipe

# The quickest for the monthly network on two cores, of 256 to 4,096 samples and with the threads shared either way.
_EAGER_BATCH = 256


def _network(name: str, **data: Any) -> tuple[Any, Card]:
    """Untrained, which takes as long to run."""
    recipe = read_runs(shipped_recipe(name))["main"]
    if models.shipped(name).exists():
        card = models.read_model(models.shipped(name), Job("bench")).card
    else:
        card = Card(
            name, recipe.kind, tuple(replace(channel, low=-50.0, high=50.0) for channel in recipe.channels), recipe.time
        )
    network = make_network(recipe.network, card, **data).eval()
    return network, replace(card, halo=network.halo, noise=network.noise)


@contextmanager
def _eagerly(network: Any, threads: int = 1) -> Iterator[None]:
    """Everything stays as it is but the call to ONNX Runtime."""

    def run(_: object, **inputs: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return network(*map(torch.from_numpy, inputs.values())).numpy()

    torch.set_num_threads(threads)
    with patch.object(models.Model, "run", run), patch.object(models, "CPU_BATCH", _EAGER_BATCH):
        yield


def _soil(folder: Path, side: int) -> dict[str, Any]:
    layers = [
        make_cube(folder / f"stl{level}.tif", 1500, "day", side, 0, variable=f"stl{level}") for level in (1, 2, 3, 4)
    ]
    return {"INPUT": layers[0], "DRIVERS": layers[1:], "OTHERS": folder / "others"}


def networks(folder: Path) -> None:
    output, rows = folder / "out.tif", []

    def compare(label: str, network: Any, tool: str, threads: int = 1, **parameters: Any) -> None:
        ours = seconds(run_tool, tool, OUTPUT=output, repeats=1, **parameters)
        peak = run_command(tool, OUTPUT=output, **parameters) if tool == "airtemperature" or "soil" in label else ""
        with _eagerly(network, threads):
            eager = seconds(run_tool, tool, OUTPUT=output, repeats=1, **parameters)
        rows.append([label, ours, eager, eager / ours, peak])

    def predictors(side: int) -> list[Path]:
        paths = [
            make_cube(folder / f"LST_{time}_1km.tif", 4, "8-day", side, 0.05, variable=f"LST_{time}_1km")
            for time in ("Day", "Night")
        ]
        for name, most in (("hrgrid1km_HRdem", 1500), ("hrgrid1km_HRdsea", 250)):
            paths.append(folder / f"{name}.tif")
            write_plainly(paths[-1], np.tile(np.linspace(0, most, side, dtype="f4"), (1, side, 1)))
        return paths

    run_tool("airtemperature", INPUT=predictors(20), OUTSIDE_AREA=True, OUTPUT=output)
    run_tool("forecast", **_soil(folder, 2), OUTPUT=output)
    air = ByRegion([_network("air-croatia", used=np.ones(13, bool))[0]] * 3)
    compare(
        "air temperature, 4 dates of a million cells", air, "airtemperature", INPUT=predictors(1000), OUTSIDE_AREA=True
    )
    months = make_cube(folder / "cube.tif", 288, "month", 255, 0.15)
    compare("monthly, 12 months for 65,025 cells", _network("monthly")[0], "forecast", INPUT=months)
    compare("soil, 30 days for 10,000 cells", _network("soil-daily")[0], "forecast", **_soil(folder, 100))

    network, card = _network("weather-india")
    (folder / "field.onnx").write_bytes(export(network, card).graph)
    days = make_cube(folder / "days.tif", 3700, "day", 64, 0.02)
    compare("CNN-LSTM, 7 days for 4,096 cells", network, "forecast", INPUT=days, MODEL_FILE=folder / "field.onnx")

    api.aggregate(make_cube(days, 7400, "day", 18, 0), folder / "weeks.tif", period="week")
    network, card = _network("weekly-india", cells=np.ones(18 * 18, bool))
    place = PLACE["transform"]
    card = replace(card, grid=Grid("EPSG:4326", place.c, place.f, place.a, -place.e, 18, 18))
    (folder / "grid.onnx").write_bytes(export(network, card).graph)
    weekly = {"INPUT": folder / "weeks.tif", "MODEL_FILE": folder / "grid.onnx"}
    compare("tracking, 10 rollouts of 520 weeks for 324 cells", network, "forecast", os.cpu_count() or 1, **weekly)
    print_table("Networks, seconds", ["job", "LandTherm", "eager PyTorch", "ratio", "peak MB"], rows)
