"""The models that see whole maps: CNN-LSTM (field) and weekly tracking (grid)."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
import yaml
from affine import Affine
from qgis.core import QgsProcessingException

from helpers import Log, Result, ar1, days, run, write_cube
from landtherm import api
from landtherm.processing.core.models.model import read_model, shipped
from landtherm.processing.core.parallel import blocks
from landtherm.processing.core.runtime.job import Job
from landtherm.training.cli import main
from landtherm.training.export import export
from landtherm.training.networks import make_network
from landtherm.training.recipe_file import read_runs, shipped_recipe
from landtherm.training.records import TRAIN
from landtherm.training.samples import Batch
from landtherm.training.sources import read_record

IBERIA = "ncep-iberia-winter-daily/ncep_iberia_djf_daily_1983_2002.nc"


def trained(folder, recipe):
    (folder / "recipe.yaml").write_text(
        yaml.safe_dump({"name": "mine", "sources": [{"name": "a", "file": "lst.tif"}]} | recipe)
    )
    assert main([str(folder / "recipe.yaml"), "--out", str(folder)]) == 0
    return {"INPUT": folder / "lst.tif", "MODEL_FILE": folder / "mine/main/mine.onnx"}


def drifting(random, count, rows, columns):
    """Weather that moves one cell east each day, so only a neighbour knows tomorrow."""
    strip = random.normal(10, 2, (rows, count + columns))
    return np.stack([strip[:, count - day : count - day + columns] for day in range(count)])


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    folder, values = tmp_path_factory.mktemp("field"), drifting(np.random.default_rng(0), 1100, 6, 10)
    values[:, :2, :3] = np.nan
    write_cube(folder / "lst.tif", values, days("2001", 1100, "D"))
    recipe = {
        "kind": "field",
        "time": {"step": "day", "window": 2, "horizon": 2, "most_steps": 2, "history": 1, "harmonics": 0},
        "inputs": [{"name": "lst", "target": True, "transform": "departure", "extras": ["present"]}],
        "network": {"name": "cnn_lstm", "filters": [6, 6, 6], "units": [6], "dropout": 0},
        "schedule": {"epochs": 4, "batch": 16, "rate": 0.02},
    }
    return trained(folder, recipe)


def test_a_field_model_sees_the_weather_coming_on_a_map_of_any_size_with_no_seams(field, monkeypatch):
    values = drifting(np.random.default_rng(1), 401, 37, 41)
    values[:, 20:30, 5:12], values[399, 3, 3] = np.nan, np.nan
    cube = write_cube("lst.tif", values, days("2001", 401, "D"))
    with pytest.raises(api.LandThermError, match="OUTSIDE_AREA"):
        api.forecast(cube, model_file=field["MODEL_FILE"], origin="2002-02-04")
    whole = api.forecast(cube, model_file=field["MODEL_FILE"], origin="2002-02-04", outside_area=True)
    assert np.nanmedian(whole.skill) > 0.7
    assert np.sqrt(np.nanmean((whole.forecast[0].values - values[400]) ** 2)) < 1.2
    assert (np.isnan(whole.forecast[0].values) == np.isnan(values[0])).all()
    monkeypatch.setattr(blocks, "series_shape", lambda raster, *_, **__: blocks.Shape(len(raster), 13, 17))
    pieces = api.forecast(cube, model_file=field["MODEL_FILE"], origin="2002-02-04", outside_area=True)
    for name in ("forecast", "lower", "upper"):
        np.testing.assert_allclose(pieces[name], whole[name], atol=1e-5, rtol=0)


def test_a_field_model_needs_maps_and_stays_within_its_horizon(field):
    with pytest.raises(QgsProcessingException, match="at most 2 days"):
        run("forecast", **field, STEPS=3)
    table = pd.DataFrame({"date": days("2001", 400, "D"), "lst": np.arange(400) % 7})
    with pytest.raises(api.LandThermError, match="needs maps, not a table"):
        api.forecast_table(table, model_file=field["MODEL_FILE"])


def test_iberian_rain_is_never_negative_and_stays_in_winter(data):
    options = {"model": "weather-iberia-winter", "variable": "pr", "fallback": False, "level": 0.95}
    found = api.forecast(data / IBERIA, origin="2002-02-24", **options)
    assert len(found.time) == 4
    assert min(found.forecast.min(), found.lower.min()) == 0
    assert found.tas.mean() == pytest.approx(10, abs=4)
    assert (found.rmse_network**2).mean() < 0.8 * (found.rmse_climatology**2).mean()
    with pytest.raises(api.LandThermError, match="0 of the next 7 days"):
        api.forecast(data / IBERIA, **options)
    with pytest.raises(api.LandThermError, match=r"needs air temperature.*sea-level pressure \(psl\)"):
        api.forecast(api.open_cube(data / IBERIA, variable="pr"), origin=2001, **options)


def test_no_window_crosses_the_jump_from_february_to_december(data, monkeypatch):
    monkeypatch.setenv("LANDTHERM_DATA", str(data))
    path = shipped_recipe("weather-iberia-winter")
    recipe = read_runs(path)["main"]
    with Job("test") as job:
        record = read_record(recipe.sources[0], recipe, recipe.time, path, job)
    origins = record.origins([TRAIN], 3)
    assert len(origins) == sum(record.parts == TRAIN) - 3 * 14
    assert np.isfinite(record.flat[:, origins[:, None] + [-2, -1, 0, 1]]).all()
    weather = [api.open_cube(data / IBERIA, variable=name).load() for name in ("tas", "pr", "psl", "hus850", "ta850")]
    options = {"model": "weather-iberia-winter", "origin": "2001-12-01", "fallback": False, "drivers": weather[1:]}
    before = api.forecast(weather[0], **options).forecast
    # Swapping two days keeps the climatology, and would change any window that held one of them.
    weather[0].loc["2001-02-27":"2001-02-28"] = weather[0].loc["2001-02-27":"2001-02-28"].values[::-1]
    np.testing.assert_allclose(api.forecast(weather[0], **options).forecast, before, atol=1e-4)


def test_the_physics_terms_and_the_exported_graph():
    card = read_model(shipped("weather-iberia-winter"), Job("test")).card
    network = make_network({"name": "cnn_lstm", "physics": 1, "filters": [4, 4, 4], "units": [4]}, card).eval()
    network.head.bias.data[:] = -3
    window, truth = torch.rand(2, 10, len(card.features), 9, 8), torch.zeros(2, 7, 5, 3, 2)
    truth[:, 1::2, 0] = 1
    losses = {
        name: loss.item() for name, loss in network.losses(Batch(window, truth, truth * 0 + 2, truth * 0 + 1)).items()
    }
    assert [losses[name] for name in ("negative rain", "rain total", "heat change")] == pytest.approx([1, 9, 1])
    network.head.weight.data.normal_()
    assert export(network, card).run(window=window.numpy()) == pytest.approx(network(window).detach().numpy(), abs=1e-4)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("grid"), np.random.default_rng(0)
    values = (
        20
        + 8 * np.sin(np.arange(4400) * 2 * np.pi / 365.25)[:, None, None]
        + 0.3 * ar1(random, 4400, 12, 0.97).reshape(-1, 3, 4)
    )
    values[:, 0, 0] = np.nan
    write_cube(folder / "lst.tif", values, days("2001", 4400, "D"))
    recipe = {
        "kind": "grid",
        "time": {"step": "week", "window": 4, "horizon": 1, "history": 2, "backtest_leads": 8, "backtest_every": 3},
        "inputs": [{"name": "lst", "target": True}],
        "sources": [{"name": "a", "file": "lst.tif", "period": "week"}],
        "network": {"name": "tracking", "width": 32, "latent": 4},
        "schedule": {"epochs": 6, "batch": 32, "rate": 0.01, "mirror": True},
        "scoring": {"leads": [[1, 50]], "every": 1000, "members": 3},
    }
    found = trained(folder, recipe)
    api.aggregate(found["INPUT"], folder / "weeks.tif", period="week")
    return found | {"INPUT": folder / "weeks.tif"}


def test_the_same_seed_gives_the_same_rollout(grid, monkeypatch):
    log = Log()
    first, other = (
        Result(run("forecast", log, **grid, STEPS=520, MEMBERS=3, SEED=seed, FALLBACK=False)) for seed in (1, 2)
    )
    monkeypatch.setenv("LANDTHERM_THREADS", "1")
    again = Result(run("forecast", **grid, STEPS=520, MEMBERS=3, SEED=1, FALLBACK=False))
    np.testing.assert_array_equal(first.values, again.values)
    assert np.nanmax(np.abs(first.values - other.values)) > 0.01
    assert np.isnan(first.values[:, 0, 0]).all()
    assert np.ptp(first.values[-52:, 1:].mean(axis=(1, 2))) == pytest.approx(16, rel=0.1)
    assert "The 3 members spread by" in log
    tested, learnt = (api.forecast(grid["INPUT"], model_file=grid["MODEL_FILE"], origin=end) for end in (None, 2009))
    assert tested.n.max() == pytest.approx(0.15 * 628 / 3, abs=2)
    assert "after the model's training is too short for a backtest" in learnt.attrs["verdict"]
    assert (learnt.upper > learnt.lower).sum() == 11
    scores = pd.read_csv(grid["MODEL_FILE"].with_name("scores.csv")).query("method == 'network' and days == 'all'")
    assert (scores[["dtw", "ensemble_spread"]] > 0).all(axis=None)


@pytest.mark.parametrize(
    ("columns", "west", "difference"),
    [
        (3, 10, "its size is 3 rows by 3 columns, not 3 rows by 4 columns"),
        (4, 11, "its north-west corner is 11, 50, not 10, 50"),
    ],
)
def test_a_grid_model_refuses_another_grid(grid, columns, west, difference):
    weeks = Result(grid["INPUT"])
    moved = write_cube("lst.tif", weeks.values[..., :columns], weeks.names, transform=Affine(1, 0, west, 0, -1, 50))
    with pytest.raises(QgsProcessingException, match=f"is on another: {difference}. "):
        run("forecast", **grid | {"INPUT": moved})


def test_berkeley_earths_daily_files_become_a_weekly_model(monkeypatch):
    Path("downloads").mkdir()
    random, grid = np.random.default_rng(0), ("latitude", "longitude")
    cycle = np.sin(np.arange(365) * 2 * np.pi / 365).repeat(4).reshape(365, 2, 2)
    for decade in (1990, 2000, 2010):
        dates = pd.date_range(f"{decade}", f"{decade + 9}-12-31")
        variables = {
            "temperature": (("time", *grid), random.normal(size=(len(dates), 2, 2)), {"units": "degree C"}),
            "climatology": (("day_number", *grid), 10 + 8 * cycle, {"units": "degree C"}),
            **{part: ("time", getattr(dates, part).astype(float)) for part in ("year", "month", "day")},
        }
        file = xr.Dataset(variables, {"latitude": [0.5, 1.5], "longitude": [0.5, 1.5]})
        file.to_netcdf(f"downloads/Complete_TAVG_Daily_LatLong1_{decade}.nc")
    monkeypatch.setenv("BERKELEY_EARTH", str(Path("downloads").absolute()))
    Path("quick.yaml").write_text("{extends: weekly-berkeley, schedule.epochs: 1, scoring.members: 1}")
    assert main(["quick.yaml"]) == 0
    scores = pd.read_csv("runs/weekly-berkeley/scores.csv").query("lead == '1-520' and days == 'all'")
    rmse = scores.set_index("method").rmse
    assert rmse["network"] < 1.3 * rmse["climatology"]
    assert rmse["climatology"] == pytest.approx(7**-0.5, rel=0.1)
