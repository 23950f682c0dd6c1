"""Files that LandTherm 0.2.0 wrote from the formula below. Every later release must open them, so never remake them."""

from pathlib import Path

import numpy as np
import pytest

from helpers import Result, days, run
from landtherm import api

KEPT = Path(__file__).with_name("format-1")
TIME = np.arange(144)[:, None]
VALUES = 10 - 8 * np.cos(TIME * np.pi / 6) + TIME / 120 + np.sin(TIME**2 / 7) + np.arange(4)
VALUES[5, 0] = np.nan


@pytest.mark.parametrize("name", ["cube.tif", "cube.nc"])
def test_cubes(name):
    cube = api.open_cube(KEPT / name)
    np.testing.assert_allclose(cube.values.reshape(144, 4), VALUES, atol=1e-5)
    assert cube.time.dt.strftime("%Y-%m-%d").values.tolist() == days("2001", 144, "MS")
    assert (cube.name, cube.units, cube.step, cube.x.values.tolist()) == ("lst", "degC", "month", [10.5, 11.5])


@pytest.mark.parametrize("name", ["series.csv", "series.gpkg", "series.xlsx"])
def test_tables(name):
    table = api.read_series(KEPT / name)
    assert table.query("zone == '=south'").lst.to_numpy() == pytest.approx(VALUES[:, 2:].mean(axis=1), abs=1e-4)


def test_the_trend():
    assert Path(run("exportmap", INPUT=KEPT / "trend.tif")["OUTPUT"]).stat().st_size
    np.testing.assert_allclose(api.trend(KEPT / "cube.tif").slope, Result(KEPT / "trend.tif")["slope"], atol=1e-5)


def test_the_model_forecasts_what_it_did():
    options = {"model_file": KEPT / "model.onnx", "steps": 5, "fallback": False}
    found = api.forecast(KEPT / "cube.tif", **options)
    np.testing.assert_allclose(found.forecast, api.open_cube(KEPT / "forecast.tif"), atol=1e-4)
    assert found.departure.min() > 0.01
    again = api.forecast_table(KEPT / "series.gpkg", **options).forecast
    scores = api.evaluate(KEPT / "forecast.csv", again[["zone", "date", "forecast"]], value_field="forecast")
    assert (scores.n[0], scores.rmse[0]) == (10, pytest.approx(0, abs=1e-4))
