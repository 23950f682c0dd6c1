"""The models on a real GPU provider: WebGPU, on Mesa's software Vulkan driver."""

import importlib.util
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import xarray as xr

from helpers import Log, ar1, days, long_frame, monthly_record, run, write_cube, write_tif
from landtherm import api
from landtherm.processing.core.cube.grid import Grid
from landtherm.processing.core.models import providers
from landtherm.processing.core.models.card import Card, Channel, Region, Sequencing
from landtherm.processing.core.models.gpu_process import GPU
from landtherm.processing.core.models.model import SHIPPED, read_model, shipped
from landtherm.processing.core.models.sessions import CPU, WEBGPU
from landtherm.processing.core.runtime.job import Job
from landtherm.training import export as exporting
from landtherm.training import networks
from landtherm.training.gpu_check import main as check_gpu
from landtherm.training.networks.dnn import ByRegion

MONTHS = days("2000", 96, "MS")
NAMES = ("lst", "second", "third", "fourth", "fifth")
KINDS = {
    "linear": ("series", {}),
    "lstm": ("series", {"units": [5, 16], "bidirectional": True, "attention": True}),
    "tcn": ("series", {"width": 8}),
    "pg_st_bilstm": ("series", {"heads": 2, "units": [4, 4], "skip": True}),
    "te_pinn": ("series", {"units": 8, "lags": 2}),
    "cnn_lstm": ("field", {"filters": [4, 4], "units": [6]}),
    "tracking": ("grid", {"width": 8, "latent": 2}),
    "dnn": ("static", {"layers": [8, 8]}),
}


@pytest.fixture(scope="module", autouse=True)
def _software_gpu(tmp_path_factory):
    if sys.platform != "linux" or sys.version_info < (3, 11):
        pytest.skip("The software driver needs Linux, and the WebGPU provider Python 3.11.")
    drivers = list(Path(sys.prefix).glob("share/vulkan/icd.d/lvp_icd*.json"))
    if not (drivers and importlib.util.find_spec("onnxruntime_ep_webgpu")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("WebGPU or its driver is missing. Run make env.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VK_ICD_FILENAMES", str(drivers[0]))
        patch.setenv("LD_LIBRARY_PATH", str(Path(sys.prefix, "lib")), prepend=os.pathsep)
        patch.setenv("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
        patch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("runtime")))
        providers.gpu_providers.cache_clear()
        GPU.stop()
        yield
    providers.gpu_providers.cache_clear()
    GPU.stop()


def assert_same_on_both(function, *arguments, **options):
    """`gpu` never falls back, so its result is the provider's. Nor may a baseline stand in for the network."""
    options |= {} if function is api.air_temperature else {"fallback": False}
    cpu, gpu = (function(*arguments, **options, device=device) for device in ("cpu", "gpu"))
    if not isinstance(cpu, xr.Dataset):
        cpu, gpu = (xr.Dataset(table.forecast.select_dtypes("number")) for table in (cpu, gpu))
    assert cpu["air_temperature" if function is api.air_temperature else "forecast"].notnull().any()
    xr.testing.assert_allclose(gpu, cpu, rtol=0, atol=1e-4)


def assert_same_as_map_and_table(series, dates, mapping=None, **options):
    """`series` maps the variables' names to steps by cells. The first is the input."""
    cubes = [write_cube(f"{name}.tif", values, dates) for name, values in series.items()]
    assert_same_on_both(api.forecast, cubes[0], drivers=cubes[1:], mapping=mapping, **options)
    (first, values), *others = series.items()
    table = long_frame(values, dates, first).assign(**{name: values.ravel() for name, values in others})
    fields = {"value_field": first, "drivers": list(series)[1:], "units": "degC"}
    assert_same_on_both(api.forecast_table, table, mapping=mapping, **fields, **options)


def by_position(card, count):
    return {channel.name: f"#{index + 1}" for index, channel in enumerate(card.inputs[:count])}


def card_of(name):
    return read_model(shipped(name), Job("test")).card


def test_every_shipped_model_and_every_network_is_tested_here():
    names = {"monthly", "monthly-drivers", "yearly", "soil-daily", "weather-iberia-winter", "air-croatia"}
    assert {path.stem for path in SHIPPED.glob("*.onnx")} == names
    assert {path.stem for path in Path(networks.__file__).parent.glob("[a-z]*.py")} == set(KINDS)


@pytest.mark.parametrize(
    ("name", "dates", "variables"),
    [
        ("monthly", MONTHS, 1),
        ("monthly-drivers", MONTHS, 4),
        ("yearly", days("1990", 30, "YS"), 1),
        ("soil-daily", days("2018", 900, "D"), 5),
    ],
)
def test_the_shipped_series_models(name, dates, variables):
    random = np.random.default_rng(0)
    series = {NAMES[index]: 15 + ar1(random, len(dates), 3, 0.6) for index in range(variables)}
    assert_same_as_map_and_table(series, dates, by_position(card_of(name), variables), model=name)


def test_the_shipped_field_model():
    card, random, dates = card_of("weather-iberia-winter"), np.random.default_rng(0), days("2000", 1106, "D")
    cubes = []
    for index, channel in enumerate(card.inputs):
        values = (channel.low + channel.high) / 2 + channel.deviation * random.normal(size=(len(dates), 4, 5))
        values[:, 1, 1] = np.nan
        cubes.append(write_cube(f"{NAMES[index]}.tif", values, dates, channel.units))
    options = {"model": card.name, "mapping": by_position(card, 5), "outside_area": True}
    assert_same_on_both(api.forecast, cubes[0], drivers=cubes[1:], **options)


def test_the_shipped_air_model_in_each_of_its_regions():
    random, dates = np.random.default_rng(0), days("2006", 3, "8D")
    rasters = [write_cube(f"LST_{time}_1km.tif", random.uniform(0, 30, (3, 9, 9)), dates) for time in ("Day", "Night")]
    for name, most in (("hrgrid1km_HRdem", 1500), ("hrgrid1km_HRdsea", 250)):
        rasters.append(write_tif(f"{name}.tif", np.tile(np.linspace(0, most, 9), (9, 1))))
    assert_same_on_both(api.air_temperature, rasters, outside_area=True)


def untrained(name, card, count=1):
    torch.manual_seed(0)
    data = {"cells": np.arange(12) > 0, "used": np.ones(len(card.predictors), bool)}
    made = [networks.make_network({"name": name} | KINDS[name][1], card, **data) for _ in range(count)]
    for weights in (weights for network in made for weights in network.parameters()):
        weights.data += 0.1 * torch.randn_like(weights)
    return made


def saved(network, card):
    Path("mine.onnx").write_bytes(exporting.export(network, card).graph)
    return "mine.onnx"


def soil_card():
    depths = [Channel(NAMES[index], "soil_temperature", f"{5 + 10 * index} cm", target=True) for index in range(3)]
    return Card("mine", "series", (*depths, Channel(NAMES[3], "surface_temperature")), Sequencing("month", 4, 20))


@pytest.mark.parametrize("name", [name for name, (kind, _) in KINDS.items() if kind == "series"])
def test_each_series_network(name, caplog):
    card = Card("mine", "series", (Channel("lst", target=True),), Sequencing("month", 6, 3))
    card, random = soil_card() if name == "te_pinn" else card, np.random.default_rng(0)
    series = {channel.name: monthly_record(random, 8, 3) for channel in card.inputs}
    file = saved(*untrained(name, card), card)
    assert "cannot be simplified" not in caplog.text
    assert_same_as_map_and_table(series, MONTHS, by_position(card, 4), model_file=file)


@pytest.mark.parametrize("name", ["cnn_lstm", "tracking"])
def test_each_network_that_sees_maps(name, caplog):
    values, kind = monthly_record(np.random.default_rng(0), 8, 12).reshape(-1, 3, 4), KINDS[name][0]
    values[:, 0, 0] = np.nan
    time = Sequencing("month", 3, 1, default_steps=1 if kind == "field" else 3, most_steps=1 if kind == "field" else 3)
    card = Card("mine", kind, (Channel("lst", target=True, extras=("present",)),), time)
    (network,) = untrained(name, card)
    card = replace(card, halo=network.halo, noise=network.noise, grid=Grid("EPSG:4326", 10, 50, 1, 1, 3, 4))
    file = saved(network, card)
    assert "cannot be simplified" not in caplog.text
    assert_same_on_both(api.forecast, write_cube("lst.tif", values, MONTHS), model_file=file)


def test_the_static_network():
    regions = [
        Region(name, 20, ("lst",), ((0, 30),), rule={"lst": span}) for name, span in [("a", (-99, 15)), ("b", (15, 99))]
    ]
    inputs = (Channel("air", "air_temperature", units="degC", target=True), Channel("lst", high=30, deviation=8))
    card = Card("mine", "static", inputs, regions=tuple(regions))
    cube = write_cube("lst.tif", np.random.default_rng(0).uniform(0, 30, (3, 9, 9)), MONTHS[:3])
    assert_same_on_both(api.air_temperature, cube, model_file=saved(ByRegion(untrained("dnn", card, 2)), card))


def test_a_model_of_release_0_2_that_the_provider_cannot_run_stays_on_the_cpu(monkeypatch):
    """That release saved graphs as PyTorch exports them, with a Split that has an output for each lead."""
    monkeypatch.setattr(exporting, "make_portable", lambda graph, _: graph)
    card, random, log = soil_card(), np.random.default_rng(0), Log()
    file = saved(*untrained("te_pinn", card), card)
    assert max(len(node.output) for node in onnx.load(file).graph.node) == 20
    cubes = [write_cube(f"{NAMES[index]}.tif", monthly_record(random, 8, 3), MONTHS) for index in range(4)]
    given = {"INPUT": cubes[0], "DRIVERS": cubes[1:], "MODEL_FILE": Path(file)}
    run("forecast", log, **given, MAPPING="lst=#1, second=#2, third=#3, fourth=#4")
    assert f"runs on {CPU}: {WEBGPU} failed" in log


def test_a_saved_model_of_format_1_runs_on_the_provider():
    cube = write_cube("lst.tif", monthly_record(np.random.default_rng(0), 8), MONTHS)
    assert_same_on_both(api.forecast, cube, model_file=Path(__file__).parent / "format-1/model.onnx")


def test_the_check_command_passes_a_model(capsys):
    assert check_gpu(["--only", "models", str(shipped("yearly"))]) == 0
    assert f"passed      yearly on {WEBGPU}" in capsys.readouterr().out
