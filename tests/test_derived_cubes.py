"""fillgaps, anomalies, vegetationindex and albedo."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from affine import Affine
from qgis.core import QgsProcessingException

from helpers import Result, dataset, days, needs_rasterio_hdf4, run, write_cube, write_tif
from landtherm import api

MONTHS = days("2000", 120, "MS")
CYCLE = 10 * np.cos(np.arange(120) * np.pi / 6)


def fill(values, dates=MONTHS, **parameters):
    outputs = run("fillgaps", INPUT=write_cube("cube.tif", values, dates), FILLED="TEMPORARY_OUTPUT", **parameters)
    return Result(outputs), Result(outputs["FILLED"])


def test_linear_filling_equals_pandas_in_real_time():
    random = np.random.default_rng(0)
    dates = pd.date_range("2001", periods=90)[np.sort(random.choice(90, 60, replace=False))]
    values = np.where(random.random((60, 20)) < 0.4, np.nan, random.normal(size=(60, 20)))
    filled, flags = fill(values, dates.strftime("%Y-%m-%d"), METHOD="linear")
    expected = pd.DataFrame(values, dates).interpolate("time", limit_area="inside").to_numpy()
    np.testing.assert_allclose(filled.values[:, 0], expected, atol=1e-6)
    np.testing.assert_array_equal(flags.values[:, 0], np.where(np.isnan(expected), np.nan, np.isnan(values)))


def test_a_long_gap_can_be_left():
    values = [1, np.nan, 3, np.nan, np.nan, 6]
    np.testing.assert_array_equal(
        fill(values, MONTHS[:6], METHOD="linear", MAX_GAP=1)[0].flat, [1, 2, 3, np.nan, np.nan, 6]
    )


def test_seasonal_filling_keeps_the_cycle_and_the_trend():
    truth = CYCLE + np.arange(120) / 30
    values = np.stack([truth, truth * np.nan], axis=1)
    values[95:99, 0] = np.nan
    filled, _ = fill(values)
    np.testing.assert_allclose(filled.values[:, 0, 0], truth, atol=1e-4)
    assert np.isnan(filled.values[:, 0, 1]).all()


def test_neighbours_lend_their_anomaly_not_their_level(monkeypatch):
    random = np.random.default_rng(1)
    truth = random.normal(0, 8, (140, 150)) + (CYCLE + random.normal(0, 2, 120))[:, None, None]
    values = np.where(random.random(truth.shape) < 0.1, np.nan, truth)
    filled, flags = fill(values, METHOD="nearest")
    assert (filled.values - truth)[np.isnan(values)].std() < 0.4
    assert (flags.values == np.isnan(values)).all()
    monkeypatch.setenv("LANDTHERM_MEMORY_MB", "32")
    np.testing.assert_array_equal(fill(values, METHOD="nearest")[0].values, filled.values)


@pytest.mark.parametrize("rule", ["zscore", "iqr"])
def test_an_outlier_is_judged_against_its_season(rule):
    values = CYCLE + np.random.default_rng(2).uniform(-1, 1, 120)
    values[60] = 2
    filled, flags = fill(values, OUTLIERS=rule)
    assert np.flatnonzero(flags.flat).tolist() == [60]
    assert (flags.flat[60], filled.flat[60]) == (2, pytest.approx(10, abs=0.7))


@pytest.mark.parametrize("method", ["difference", "standardised"])
def test_anomalies_equal_xarrays(method):
    random = np.random.default_rng(3)
    values = np.where(random.random((120, 2, 2)) < 0.1, np.nan, CYCLE[:, None, None] + random.normal(size=(120, 2, 2)))
    cube = dataset({"v": (values, {})}, MONTHS).v
    baseline = cube.sel(time=slice("2001", "2007")).groupby("time.month")
    expected = cube.groupby("time.month") - baseline.mean()
    expected = expected.groupby("time.month") / baseline.std(ddof=1) if method == "standardised" else expected
    np.testing.assert_allclose(
        api.anomalies(cube, method=method, baseline_start=2001, baseline_end=2007), expected, atol=1e-4
    )
    with pytest.raises(api.LandThermError, match="at least two of the years"):
        api.anomalies(cube, baseline_start=1961, baseline_end=1990)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ("ndvi", 2 / 3),
        ("kndvi", np.tanh((0.4 / (2 * 0.3)) ** 2)),
        ("dvi", 0.4),
        ("evi", 1 / 1.725),
        ("msavi", 1 - 0.8**0.5 / 2),
    ],
)
def test_vegetation_indices(index, expected):
    bands = {
        name: write_cube(f"{name}.tif", [value], ["2020"], "1")
        for name, value in (("RED", 0.1), ("NIR", 0.5), ("BLUE", 0.05))
    }
    assert Result(run("vegetationindex", INDEX=index, **bands)).flat[0] == pytest.approx(expected, abs=1e-6)


def test_unscaled_reflectances_serve_only_for_ratios():
    bands = {
        name: write_tif(f"{name}_2020.tif", [value], dtype="uint16") for name, value in (("RED", 1000), ("NIR", 5000))
    }
    assert Result(run("vegetationindex", **bands)).flat[0] == pytest.approx(2 / 3)
    with pytest.raises(QgsProcessingException, match="scale factor is missing"):
        run("vegetationindex", INDEX="msavi", **bands)
    with pytest.raises(QgsProcessingException, match="needs the BLUE"):
        run("vegetationindex", INDEX="evi", **bands)


@pytest.mark.parametrize("index", ["ndvi", "evi"])
@needs_rasterio_hdf4
def test_indices_from_modis_reflectances_equal_nasas(data, index):
    [path] = data.glob("modis-hdf-granules/MOD13A2*")
    difference = api.vegetation_index(path, path, blue=path, index=index) - api.build_cube(path, variable=index.upper())
    assert difference.count() > 1000
    assert np.abs(difference).median() < 2e-4


def test_albedo_follows_the_noon_sun():
    place = {"transform": Affine(1, 0, 0, 0, -1, 30.5)}
    black, white = (
        write_cube(f"{name}.tif", [value], ["2021-03-22"], "1", **place) for name, value in (("b", 0.1), ("w", 0.3))
    )
    diffuse = 0.122 + 0.85 * np.exp(-4.8 * np.cos(np.radians(30)))
    assert Result(run("albedo", BLACK_SKY=black, WHITE_SKY=white)).flat[0] == pytest.approx(
        0.1 + 0.2 * diffuse, abs=1e-5
    )
    assert api.albedo(black, white, diffuse_fraction=0.5).item() == pytest.approx(0.2)


@needs_rasterio_hdf4
def test_albedo_from_one_mcd43_granule(data):
    [path] = data.glob("modis-hdf-granules/MCD43A3*")
    black, white = (api.build_cube(path, variable=f"Albedo_{kind}_shortwave") for kind in ("BSA", "WSA"))
    xr.testing.assert_allclose(api.albedo(path, path), black + 0.129 * (white - black), atol=1e-4)
