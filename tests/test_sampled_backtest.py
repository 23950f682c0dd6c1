"""On a large raster, the network is backtested on a sample of the cells."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import Log, Result, days, monthly_record, run, write_cube
from landtherm.processing.core.forecast import even_sample
from landtherm.processing.core.forecast.squared_errors import from_the_top
from landtherm.processing.core.read.cubes.reader import open_cube
from landtherm.processing.core.runtime.job import Job

MONTHS = days("2000", 180, "MS")
OUTPUTS = dict.fromkeys(("OUTPUT", "LOWER", "UPPER", "SKILL"), "TEMPORARY_OUTPUT")


@pytest.fixture
def uneven():
    """Neighbours differ a hundredfold in noise. One cell never varies until it jumps, and cloud hides one date."""
    random = np.random.default_rng(0)
    noisy, quiet = monthly_record(random, 15, 2100, phi=0.6), monthly_record(random, 15, 2100, phi=0.1) / 100
    values = np.where(random.random(2100) < 0.5, noisy, quiet)
    values[random.random(values.shape) < 0.1] = np.nan
    values[:, 0], values[170:, 0], values[160, 3:] = 5, 25, np.nan
    return write_cube("a.tif", values.reshape(180, 14, 150), MONTHS)


def forecast(cube, **parameters):
    results = run("forecast", log := Log(), INPUT=cube, STEPS=4, **OUTPUTS, **parameters)
    return {name: Result(results[name]) for name in OUTPUTS}, log


def test_the_sample_gives_what_the_full_backtest_gives(uneven, monkeypatch):
    sampled, log = forecast(uneven, REPORT="TEMPORARY_OUTPUT")
    assert "The network was backtested on 500 evenly spread cells" in log
    monkeypatch.setattr(even_sample, "MOST_EXACT", 2100)
    full, full_log = forecast(uneven)
    assert "evenly spread" not in full_log
    width, full_width = (found["UPPER"].flat - found["LOWER"].flat for found in (sampled, full))
    assert np.percentile(np.abs(width / full_width - 1), 95) < 0.05
    assert np.abs((sampled["OUTPUT"].flat - full["OUTPUT"].flat) / full_width).mean() < 0.003
    for band in ("rmse", "rmse_network"):
        assert np.mean(sampled["SKILL"][band] / full["SKILL"][band]) == pytest.approx(1, abs=0.005)
    assert sampled["SKILL"]["rmse_damped"] == pytest.approx(full["SKILL"]["rmse_damped"], rel=1e-5)


def test_neither_the_blocks_nor_the_workers_change_the_result(uneven, monkeypatch):
    first, _ = forecast(uneven)
    monkeypatch.setenv("LANDTHERM_MEMORY_MB", "32")
    monkeypatch.setenv("LANDTHERM_THREADS", "5")
    for name, found in forecast(uneven)[0].items():
        assert found.flat == pytest.approx(first[name].flat, abs=1e-4)


def test_the_sample_finds_out_a_bad_network(uneven, bad_model):
    found, _ = forecast(uneven, MODEL_FILE=bad_model)
    assert np.percentile(found["SKILL"]["network_share"], 99) < 0.01
    assert "is worse than the best simple method 1 to 4" in forecast(uneven, MODEL_FILE=bad_model, FALLBACK=False)[1]


@pytest.mark.parametrize(
    ("kept", "parameters"),
    [(slice(None), {"LEVEL": 0.99}), (slice(48), {}), (slice(6, None, 12), {}), (np.arange(180) % 12 // 3 == 2, {})],
    ids=["a high level", "four years", "one month a year", "summers"],
)
def test_other_records_get_the_full_backtests_intervals(kept, parameters, monkeypatch):
    values = monthly_record(np.random.default_rng(1), 15, 600)[kept]
    cube = write_cube("a.tif", values, np.array(MONTHS)[kept])
    full, _ = forecast(cube, **parameters)
    monkeypatch.setattr(even_sample, "MOST_EXACT", 500)
    sampled, _ = forecast(cube, REPORT="TEMPORARY_OUTPUT", **parameters)
    width, full_width = (found["UPPER"].flat - found["LOWER"].flat for found in (sampled, full))
    assert np.mean(width / full_width) == pytest.approx(1, abs=0.01)


def test_a_model_that_learnt_the_whole_record_has_no_backtest_to_sample(uneven):
    from landtherm.processing.core.models.card import Card, Channel, Sequencing
    from landtherm.training.export import export
    from landtherm.training.networks import make_network

    inputs, time = (Channel("lst", "temperature", target=True),), Sequencing("month", 12, 4)
    card = Card("mine", "series", inputs, time, trained_until="2014-12-31")
    Path("mine.onnx").write_bytes(export(make_network({"name": "linear"}, card), card).graph)
    found, log = forecast(uneven, MODEL_FILE=Path("mine.onnx"))
    assert np.isfinite(found["UPPER"].flat).all()
    assert "too short for a backtest" in log
    assert "evenly spread" not in log


def test_the_sample_is_even_over_the_cells_that_have_a_record():
    values = np.ones((3, 300, 300), "f4") * np.arange(300)
    values[1:, :200], values[:, :, 100:200] = np.nan, np.nan
    with Job("test") as job:
        sample = even_sample.even_sample(open_cube(write_cube("a.tif", values / 10, MONTHS[:3]), job), 3, 2, job)
    counts = np.histogram2d(sample.rows, sample.columns, (2, 6), [(200, 300), (0, 300)])[0]
    assert counts[:, [0, 1, 4, 5]] == pytest.approx(500 / 8, abs=6)
    assert counts.sum() == counts[:, [0, 1, 4, 5]].sum() == 500
    assert sample.values == pytest.approx(np.tile(sample.columns / 10, (3, 1)))


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_squares_are_ranked_as_sorting_ranks_them(seed, origins):
    random = np.random.default_rng(seed)
    squares, places = random.integers(0, 20, (2, origins, 3, 19)).astype("f4"), random.integers(0, origins, (2, 3, 19))
    expected = np.take_along_axis(-np.sort(-squares, axis=1), places[:, None], axis=1)[:, 0]
    assert (from_the_top(squares, places) == expected).all()
