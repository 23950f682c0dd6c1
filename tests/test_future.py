"""FUTURE: a weather forecast drives the soil model, in the forms that people have one."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from test_train_model import in_this_process  # noqa: F401

from helpers import Log, Result, ar1, dataset, run, write_nc
from landtherm import api
from landtherm.processing.core.errors import InputError
from landtherm.processing.core.forecast.future import forecast_errors, likely_surprises
from landtherm.processing.core.forecast.future_days import air_variables
from landtherm.processing.core.models.card import Card
from landtherm.processing.core.models.model import read_model, shipped
from landtherm.processing.core.runtime.job import Job

KNOWN, DEPTHS = 1000, {"soil_temp_5cm": 0.45, "soil_temp_20cm": 0.75, "soil_temp_50cm": 0.92}


def station(seed, count=KNOWN + 12):
    """Each depth relaxes towards the air. The last twelve days are a heat wave."""
    day = np.arange(count)
    air = 16 - 9 * np.cos(2 * np.pi * day / 365.25) + 8 * (day >= count - 12)
    air += 2.5 * ar1(np.random.default_rng(seed), count, 1, 0.7)[:, 0]
    soil = {name: 7 + signal.lfilter([1 - kept], [1, -kept], air - 7) for name, kept in DEPTHS.items()}
    return pd.DataFrame({"date": pd.date_range("2018-01-01", periods=count), "tas": air, **soil})


WHOLE = station(0)
RECORD, COMING = WHOLE[:KNOWN], WHOLE[KNOWN : KNOWN + 7][["date", "tas"]]


def top(future=None, record=RECORD, **options):
    found = api.forecast_table(record, future=future, steps=7, **options)
    return found.forecast.query("variable == 'soil_temp_5cm'").reset_index(drop=True)


@pytest.fixture(scope="module")
def driven():
    return top(COMING)


@pytest.fixture(scope="module")
def card():
    return read_model(shipped("soil-daily"), Job("test")).card


def test_the_shipped_model_meets_its_targets_on_unseen_stations(card):
    scores = pd.DataFrame(card.scores).query("target == 'SOIL_TEMP_5_DAILY'").set_index(["method", "lead"])
    assert (scores.rmse["default with FUTURE"][["3", "7"]] <= [1.10, 1.50]).all()
    assert scores.coverage["default with FUTURE"].between(0.85, 0.95).all()


def test_the_surprises_are_those_of_a_regression_trained_with_forecast_errors(card):
    random, response, count = np.random.default_rng(0), card.future, 20_000
    surprises = 2.5 * random.standard_normal((count, 40))
    air = signal.lfilter([1], np.append(1, np.negative(response.persistence)), surprises)[:, -13:]
    errors = forecast_errors(response.errors, np.arange(count))
    assert errors.std(axis=0) == pytest.approx(response.errors, rel=0.03)
    air[:, 3:] += errors
    for known in ([3], [3, 4, 5, 6, 7, 8, 9], [5, 6, 9, 12]):
        x = air[:, [0, 1, 2, *known]]
        expected = x[:50] @ np.linalg.lstsq(x, surprises[:, -10:], rcond=None)[0]
        given = np.where(np.isin(np.arange(13), [0, 1, 2, *known]), air[:50], np.nan)
        found = likely_surprises(response, given[:, :, None], np.full((50, 1, 1), 2.5))
        assert found[:, :, 0] == pytest.approx(expected, abs=0.2)


def test_a_coming_heat_wave_reaches_the_soil_and_the_interval_narrows(driven):
    alone, truth = top(), WHOLE["soil_temp_5cm"][KNOWN : KNOWN + 7].to_numpy()
    assert np.abs(driven.forecast - truth).mean() < 0.4 * np.abs(alone.forecast - truth).mean()
    widths = [(found.upper - found.lower)[5:].mean() for found in (driven, top(COMING[:2]), alone)]
    assert widths[0] < 0.85 * widths[1]
    assert widths[1] == pytest.approx(widths[2], rel=0.1)


def hourly(step=1):
    hours = pd.date_range(COMING["date"].iloc[0], periods=7 * 24 + 9, freq="60min")
    means = np.append(COMING["tas"], 50).repeat(24)[: len(hours)]
    return pd.DataFrame({"time": hours, "temperature_2m": means - 5 * np.cos(hours.hour / 12 * np.pi)})[::step]


@pytest.mark.parametrize(
    "future",
    [
        lambda: COMING.assign(tas=COMING["tas"] + 273.15),
        lambda: COMING.assign(tas=COMING["tas"] * 1.8 + 32).rename(columns={"tas": "outlook"}),
        lambda: COMING.assign(tmax=COMING["tas"] + 4, tmin=COMING["tas"] - 4, rain=1.0).drop(columns="tas"),
        hourly,
        lambda: pd.concat([hourly(3)[:24], hourly(6)[12:]]),
        lambda: WHOLE[: KNOWN + 7],
    ],
    ids=["kelvin", "fahrenheit", "extremes", "hourly", "three-then-six-hourly", "with-the-record"],
)
def test_each_form_gives_the_same_forecast(future, driven):
    pd.testing.assert_frame_equal(top(future()), driven, atol=2e-3)


def test_days_that_overlap_the_record_remove_a_bias(driven):
    biased = WHOLE[KNOWN - 30 : KNOWN + 7].eval("tas = tas + 3")
    assert top(biased).forecast.to_numpy() == pytest.approx(driven.forecast, abs=0.1)
    assert (top(biased[30:]).forecast - driven.forecast)[2] > 1


def test_a_past_origin_sees_no_later_soil_and_no_air_beyond_future(driven):
    pd.testing.assert_frame_equal(top(COMING, WHOLE, origin="2020-09-26"), driven)


def test_the_weather_forecast_may_be_further_rows_of_the_record(driven):
    table = pd.concat([RECORD, COMING])
    pd.testing.assert_frame_equal(top(table, table), driven)


def test_a_zone_without_a_weather_forecast_is_forecast_as_before(driven, caplog):
    record = pd.concat([RECORD.assign(zone="a"), station(1)[:KNOWN].assign(zone="b")])
    alone, both, some = (top(future, record) for future in (None, COMING, COMING.assign(zone="a")))
    assert "zone b uses the record alone" in caplog.text.replace('"', "")
    pd.testing.assert_frame_equal(some[7:], alone[7:], atol=1e-4)
    assert (both.forecast - alone.forecast)[9] > 2
    for found in (both, some, top(COMING.rename(columns={"tas": "a"}), record)):
        assert found.upper[:7].to_numpy() == pytest.approx(driven.upper, abs=1e-4)
    with pytest.raises(api.LandThermError, match="Use the same names"):
        top(COMING.assign(zone="c"), record)


def later(count):
    return COMING.assign(date=COMING["date"] + pd.Timedelta(days=count))


@pytest.mark.parametrize(
    ("future", "options", "message"),
    [
        (COMING, {"model": "baseline"}, "baseline takes no weather forecast"),
        (COMING, {"record": RECORD.drop(columns="tas")}, "Add the past air temperatures"),
        (later(-7), {}, "whole days in the week from 2020-09-27.*newer weather forecast"),
        (later(7), {}, "Bring the record up to date"),
        (COMING.assign(date=pd.date_range("2020-09-28", periods=7, freq="7D")), {}, "daily or shorter steps"),
        (COMING.rename(columns={"tas": "tmax"}), {}, "mean air temperature, or its maximum and minimum"),
        (COMING.assign(tas=""), {}, "has no field with numbers"),
        (COMING[["date"]], {}, "has no field with numbers"),
        (COMING, {"mapping": "future=other"}, "MAPPING names other"),
        (COMING.assign(tas=COMING["tas"] - 60), {}, "Check its values and its unit"),
    ],
)
def test_what_cannot_be_used_is_refused(future, options, message):
    with pytest.raises(api.LandThermError, match=message):
        top(future, **options)


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        ("temperature_2m dew_point_2m apparent_temperature soil_temperature_0cm", "temperature_2m"),
        ("temperature_2m_max temperature_2m_min precipitation_sum", "temperature_2m_max temperature_2m_min"),
        ("temperature_2m_max temperature_2m_min temperature_2m_mean", "temperature_2m_mean"),
        ("tp skt t2m d2m stl1", "t2m"),
        ("tempmax tempmin temp feelslike humidity", "temp"),
    ],
)
def test_the_air_temperature_is_found_among_a_providers_variables(names, chosen):
    assert air_variables(names.split(), "T_DAILY_AVG", None, "file") == chosen.split()


def test_a_cube_takes_an_hourly_raster_on_another_grid_or_one_series(driven):
    def cube(frame, **grid):
        variables = {name: (frame[name] + 273.15, {"units": "K"}) for name in frame.columns[1:]}
        return dataset(variables, frame.iloc[:, 0].to_numpy(), **grid)

    record, coarse = cube(RECORD, lon=(10.0, 11.0, 12.0)), cube(hourly(), lat=(2.2, -1.8), lon=(8.5, 13.5))
    given, log = {"INPUT": write_nc("soil.nc", record), "VARIABLE": "soil_temp_5cm", "STEPS": 7}, Log()
    COMING.to_csv("point.csv", index=False)
    for future in (write_nc("weather.nc", coarse), Path("point.csv")):
        found = Result(run("forecast", log, **given, FUTURE=future, REPORT=Path("report.html")))
        assert found.values[:, 1, 2] == pytest.approx(driven.forecast, abs=2e-3)
    assert "typical forecast error added" in log
    assert "typical forecast error added" in Path("report.html").read_text(encoding="utf-8")
    with pytest.raises(api.LandThermError, match=r"has no values where soil\.nc has"):
        api.forecast("soil.nc", variable="soil_temp_5cm", future=coarse.assign_coords(lon=coarse.lon + 40))


@pytest.mark.usefixtures("in_this_process")
def test_a_model_that_a_user_trains_takes_a_weather_forecast():
    whole = station(2, 1840)
    whole[:-12].to_csv("soil.csv", index=False)
    run("trainmodel", TASK="soil", OBSERVATIONS=Path("soil.csv"), DRIVERS=["tas"], EPOCHS=1, OUTPUT=Path("mine.onnx"))
    alone, driven = (top(future, "soil.csv", model_file="mine.onnx") for future in (None, whole[-12:]))
    truth = whole["soil_temp_5cm"][-12:-5].to_numpy()
    assert np.abs(driven.forecast - truth).mean() < 0.4 * np.abs(alone.forecast - truth).mean()


def test_a_card_from_before_future_opens_and_a_damaged_one_is_refused(card):
    data = json.loads(card.to_json())
    data["future"]["weights"].pop()
    with pytest.raises(InputError, match="weights of `future`"):
        Card.from_json(json.dumps(data), "model")
    del data["future"]
    assert Card.from_json(json.dumps(data), "model") == replace(card, future=None)
