"""Train a model: each task from layers to a result, and what a cancel or a kill leaves."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import shapely
import yaml
from qgis.core import QgsProcessingException
from scipy.signal import lfilter

import stand_ins
from helpers import Log, Result, days, files_here, run, table_of, write_cube, write_zones
from landtherm.processing.core.models.model import read_model
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.setup import pytorch
from landtherm.processing.core.train import inputs, process
from landtherm.processing.core.train.messages import as_line
from landtherm.processing.core.train.verdict import Verdict

needs_torch = pytest.mark.skipif(bool(pytorch.lacking("cpu")), reason="needs PyTorch")
MODEL = Path("model.onnx")


def weather(steps, a_year, *shape, memory=0.7):
    noise = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(steps, *shape)), axis=0)
    return (15 + 8 * np.sin(2 * np.pi * np.arange(steps) / a_year) + noise.T).T


def monthly(name="lst.tif", years=12, **options):
    return write_cube(name, weather(12 * years, 12, 6, 6, **options), days("2000", 12 * years, "MS"))


def daily_table(**fields):
    """Of three stations."""
    dates = days("2000", len(next(iter(fields.values()))), "D")
    keys = {"station": np.tile(list("abc"), len(dates)), "date": np.repeat(dates, 3)}
    pd.DataFrame(keys | {name: values.ravel() for name, values in fields.items()}).to_csv("daily.csv", index=False)
    return Path("daily.csv")


def train(log=None, **parameters):
    return run("trainmodel", log, **{"EPOCHS": 1, "OUTPUT": MODEL, "REPORT": Path("report.html")} | parameters)


def card():
    with Job("test") as job:
        return read_model(MODEL, job).card


def training_processes(parent=None):
    children = [
        child for child in psutil.process_iter(["ppid", "cmdline"]) if child.info["ppid"] == (parent or os.getpid())
    ]
    return [child for child in children if "supervised" in " ".join(child.info["cmdline"] or ())]


def kill_the_training():
    for child in training_processes():
        with suppress(psutil.NoSuchProcess):
            child.kill()


@pytest.fixture
def in_this_process(monkeypatch):
    """Saves starting Python and PyTorch again for each task."""
    pytest.importorskip("torch")
    from landtherm.training import supervised

    def exit_code(python, arguments, watch):
        monkeypatch.setattr(supervised, "print", watch, raising=False)
        return supervised.main(*arguments[2:])

    monkeypatch.setattr(supervised, "_end_with_the_tool", lambda _: None)
    monkeypatch.setenv("LANDTHERM_THREADS", "1")
    monkeypatch.setattr(process.Python, "exit_code", exit_code)


@needs_torch
def test_a_killed_training_leaves_no_model_and_goes_on_to_the_weights_of_an_unbroken_one(request, monkeypatch):
    monkeypatch.setenv("LANDTHERM_THREADS", "1")
    parameters, log = {"INPUT": [monthly()], "EPOCHS": 4}, Log()
    before = files_here()
    log.progressChanged.connect(lambda percent: percent > 35 and kill_the_training())
    with pytest.raises(QgsProcessingException, match=r"stopped before it finished.*Run the tool again"):
        train(log, **parameters)
    assert files_here() == before

    if "torch" not in stand_ins.ABSENT:  # Under Wine, only the training process has it.
        request.getfixturevalue("in_this_process")
    train(log := Log(), **parameters)
    assert "Going on with the training" in log
    resumed = MODEL.read_bytes()
    train(log := Log(), **parameters)
    assert ("Starting the training" in log, MODEL.read_bytes() == resumed) == (True, True)


@needs_torch
def test_a_cancel_ends_the_process():
    log, seen = Log(), []
    log.progressChanged.connect(lambda _: seen.extend(training_processes()) or (seen and log.cancel()))
    with pytest.raises(QgsProcessingException, match=r"Cancelled\. No model was written"):
        train(log, INPUT=[monthly()], SEED=1)
    assert (any(child.is_running() for child in seen), MODEL.exists()) == (False, False)


@needs_torch
def test_the_process_ends_with_a_killed_program_which_never_imported_pytorch():
    code = f"""
import sys, time
from landtherm import api
from landtherm.processing.core.train import process
process._Relay.__call__ = lambda *_: (print("torch" in sys.modules, flush=True), time.sleep(600))
api.train_model({str(monthly())!r}, "model.onnx", epochs=10_000)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as program:
        try:
            assert program.stdout.readline() == "False\n"
            [child] = training_processes(program.pid)
            with pytest.raises(QgsProcessingException, match="already running"):
                train(INPUT=[Path("lst.tif")], EPOCHS=10_000)
        finally:
            program.kill()
    deadline = time.monotonic() + 60
    while child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert not MODEL.exists()


def test_a_driver_that_tells_the_future_gives_a_model_to_use_and_a_recipe_that_repeats_it(in_this_process):
    from landtherm.training.cli import main

    dates, rain = days("2000", 240, "MS"), np.random.default_rng(1).normal(size=(241, 6, 6))
    lst = write_cube("lst.tif", weather(240, 12, 6, 6, memory=0) + 3 * rain[:-1], dates)
    cubes = [lst, write_cube("rain.tif", 50 + rain[1:], dates, "mm")]
    train(log := Log(), INPUT=cubes, EPOCHS=12, RECIPE=Path("my $recipe.yaml"))
    assert ("Use this model." in log, "Use this model." in Path("report.html").read_text("utf-8")) == (True, True)
    assert "its error 1 to 4 months ahead" in log
    assert (card().caution, "lst.tif" in card().description, "ECMWF" in card().to_json()) == ("", True, False)
    forecast = Result(run("forecast", INPUT=lst, DRIVERS=cubes[1:], MODEL_FILE=MODEL, STEPS=1)).values
    assert np.corrcoef(forecast.ravel(), rain[-1].ravel())[0, 1] > 0.6
    assert main(["my $recipe.yaml", "--device", "cpu"]) == 0
    assert Path("runs/my-monthly/main/my-monthly.onnx").read_bytes() == MODEL.read_bytes()


@pytest.mark.parametrize(
    ("task", "frequency", "a_year", "years", "ahead"),
    [("yearly", "YS", 1, 20, 5), ("daily maps", "D", 365.25, 5, 7), ("weekly grid", "7D", 52.18, 20, 520)],
)
def test_a_model_of_cubes_forecasts(task, frequency, a_year, years, ahead, in_this_process):
    steps = round(a_year * years)
    cube = write_cube("cube.tif", weather(steps, a_year, 2, 2), days("2001", steps, frequency))
    train(TASK=task, INPUT=[cube])
    forecast = Result(run("forecast", INPUT=cube, MODEL_FILE=MODEL, MEMBERS=1)).values
    assert (forecast.shape, np.abs(forecast - 15).max() < 15) == ((ahead, 2, 2), True)
    assert not any(word in card().to_json() for word in ("India", "ECMWF"))


def test_a_model_of_daily_series_forecasts_a_table(in_this_process):
    table = daily_table(tmax=weather(1826, 365.25, 3) * 1.8 + 32, wind=weather(1826, 50, 3))
    fields = {"VALUE_FIELD": "tmax", "DRIVERS": ["wind"], "UNITS": "tmax=degF"}
    train(TASK="daily series", OBSERVATIONS=table, **fields)
    assert [(channel.name, channel.units) for channel in card().inputs] == [("tmax", "degC"), ("wind", "")]
    rows = table_of(run("forecasttable", INPUT=table, MODEL_FILE=MODEL, **fields))
    assert (len(rows), rows["forecast"].between(8, 22).all()) == (3 * 7, True)


def test_a_soil_model_finds_its_depths_and_needs_no_surface_temperature(in_this_process):
    table = daily_table(**{f"soil_temp_{depth}cm": weather(1826, 365.25, 3) + depth / 50 for depth in (50, 5, 15)})
    train(TASK="soil", OBSERVATIONS=table)
    assert ([channel.depth for channel in card().inputs], card().caution) == (["5 cm", "15 cm", "50 cm"], "")
    rows = table_of(run("forecasttable", INPUT=table, MODEL_FILE=MODEL))
    assert (len(rows), rows["forecast"].between(8, 25).all()) == (3 * 3 * 30, True)


def test_stations_give_a_map_of_air_temperature(in_this_process):
    dates, lst = days("2000", 24, "MS"), weather(24, 12, 6, 6)
    cube = write_cube("lst.tif", lst, dates)
    west, south, east, north = 10, 44, 16, 50
    x, y = np.meshgrid(np.linspace(west, east, 13)[1::2], np.linspace(north, south, 13)[1::2])
    rows = {"station": np.tile(range(36), 24), "date": np.repeat(dates, 36), "air": (0.8 * lst + 1).ravel()}
    pd.DataFrame(rows | {"lon": np.tile(x.ravel(), 24), "lat": np.tile(y.ravel(), 24)}).to_csv("air.csv", index=False)
    regions = write_zones({"all of it": shapely.box(west, south, east, north)})
    train(TASK="air temperature", INPUT=[cube], STATIONS=Path("air.csv"), VALUE_FIELD="air", REGIONS=regions, EPOCHS=8)
    assert ("Croatia" in card().to_json(), [region.name for region in card().regions]) == (False, ["all of it"])
    mapped = Result(run("airtemperature", INPUT=[cube], MODEL_FILE=MODEL)).values
    assert np.sqrt(np.mean((mapped - (0.8 * lst + 1)) ** 2)) < 1.5


def test_a_large_cube_is_thinned_to_real_cells(monkeypatch, tmp_path):
    monkeypatch.setattr(inputs, "_MOST_SERIES", 4)
    with Job("test") as job:
        data = inputs.copy_layers(inputs.Layers("monthly", [monthly()]), tmp_path, job)
        [copy] = inputs.open_cubes(list(data.files.values()), job, inputs.ReadOptions())
        np.testing.assert_allclose(copy.load(), weather(144, 12, 6, 6)[:, 1::3, 1::3], rtol=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (dict, "Give either cubes as INPUT or a table"),
        (lambda: {"INPUT": [monthly(years=5)]}, "needs 8 years, and lst.tif has 60"),
        (lambda: {"INPUT": [monthly()], "TASK": "weekly grid"}, "needs week steps.*Aggregate"),
        (lambda: {"INPUT": [monthly()], "TASK": "soil"}, "3 or more depths, and found none"),
        (lambda: {"INPUT": [monthly()], "TASK": "air temperature"}, "and STATIONS"),
        (lambda: {"OBSERVATIONS": daily_table(t=np.ones((9, 3))), "TASK": "daily maps"}, "needs a cube"),
        (lambda: {"INPUT": [monthly()]}, r"needs these Python packages: torch\. .*INSTALL"),
    ],
)
def test_refusals_come_before_any_download(parameters, message, monkeypatch):
    monkeypatch.setattr(pytorch, "lacking", lambda _: [pytorch.packages.TORCH])
    with pytest.raises(QgsProcessingException, match=message):
        train(**parameters())
    assert not MODEL.exists()


@pytest.mark.parametrize(
    ("network", "words"),
    [
        ([3.24] * 8, "Use this model. On data that it never saw, its error (1.80) is 10% lower"),
        ([3.98] * 8, "You do not need this model. On data that it never saw, its error (1.99) is about the same"),
        ([4.84] * 8, "Do not use this model. On data that it never saw, its error (2.20) is 10% higher"),
        (
            [0, 6.48] * 4,
            "10% lower than that of the best simple method, which is damped persistence (2.00).",
        ),
    ],
)
def test_the_verdict(network, words):
    verdict = Verdict.of(pd.DataFrame({"n": 1, "network": network, "climatology": 9.0, "damped": 4.0}))
    assert (words in verdict.headline, verdict.is_worth_using) == (True, words.startswith("Use"))


def test_a_model_that_is_only_as_good_is_seldom_recommended():
    random = np.random.default_rng(0)
    squares = lfilter([1], [1, -0.7], random.normal(size=(300, 2, 80))) ** 2
    verdicts = [Verdict.of(pd.DataFrame({"n": 1, "network": ours, "trend": theirs})) for ours, theirs in squares]
    assert np.mean([verdict.is_worth_using for verdict in verdicts]) < 0.09


def test_the_log_says_how_long_it_will_take(monkeypatch):
    said, clock = [], iter([100, 104, 110, 120])
    with Job("test") as job, monkeypatch.context() as patch:
        patch.setattr(job, "info", said.append)
        patch.setattr(process.time, "monotonic", lambda: next(clock))
        relay = process._Relay(job)
        for fraction in (0.01, 0.38, 0.39, 0.40, 0.5):
            relay(as_line("progress", fraction))
    assert [line.partition(".")[0] for line in said] == ["The training will take about 5 minutes"]


def test_a_recipe_inherits_no_words_or_area():
    pytest.importorskip("torch")
    from landtherm.training.recipe_file import read_runs

    Path("base.yaml").write_text(yaml.safe_dump({"extends": "air-croatia", "area": [[0, 0, 1, 1]], "caution": "Mind"}))
    Path("mine.yaml").write_text("extends: base.yaml")
    recipe = read_runs(Path("mine.yaml"))["main"]
    assert (recipe.description, recipe.trained_on, recipe.caution, recipe.area) == ("", "", "", ())
