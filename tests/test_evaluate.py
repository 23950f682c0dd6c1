from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from helpers import days, long_frame, monthly_record, run, table_of, write_cube, write_zones
from landtherm import api
from landtherm.processing.core.evaluation import scores
from landtherm.processing.core.evaluation.dtw import warped_distances
from landtherm.processing.core.evaluation.extremes import HEATWAVE, extreme_days
from landtherm.processing.core.summaries.quantiles import quantiles

MONTHS = days("1990", 360, "MS")


def row(table, **keys):
    wanted = dict.fromkeys(("zone", "season", "lead", "days"), "all") | keys
    [found] = table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)].itertuples()
    return found


@given(st.integers(0, 10**6), st.integers(5, 200))
def test_scores_equal_scikit_learns(seed, count):
    observed, error, usual = np.random.default_rng(seed).normal([[20], [1], [20]], [[5], [2], [1]], (3, count))
    predicted = observed + error
    found = scores.scores(scores.sums(np.append(predicted, np.nan), np.append(observed, 0), np.append(usual, 0)))
    assert {name: value.item() for name, value in found.items()} == pytest.approx(
        {
            "n": count,
            "rmse": metrics.root_mean_squared_error(observed, predicted),
            "mae": metrics.mean_absolute_error(observed, predicted),
            "bias": error.mean(),
            "ubrmse": error.std(),
            "r": np.corrcoef(observed, predicted)[0, 1],
            "r2": metrics.r2_score(observed, predicted),
            "nse": metrics.r2_score(observed, predicted),
            "skill": 1 - np.mean(error**2) / np.mean((usual - observed) ** 2),
        }
    )


def whole_table_distance(first, second):
    paired = np.isfinite(first - second)
    first, second, count = first[paired], second[paired], paired.sum()
    table = np.full((count + 1, count + 1), np.inf)
    table[0, 0] = 0
    for one in range(count):
        reach = min(max(count // 10, 1), 30)
        for other in range(max(one - reach, 0), min(one + reach + 1, count)):
            table[one + 1, other + 1] = abs(first[one] - second[other]) + table[one : one + 2, other : other + 2].min()
    return table[-1, -1] / count if count else np.nan


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([(1, 3), (12, 70), (45, 66), (340, 2)]), st.sampled_from(["f4", "f8"]))
def test_warping_equals_the_whole_table_whatever_each_series_gaps(seed, shape, kind):
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(2, *shape)).astype(kind)
    first[random.random(shape) < random.random(shape[1]) ** 2] = np.nan
    expected = list(map(whole_table_distance, first.T, second.T))
    assert warped_distances(first, second) == pytest.approx(expected, rel=1e-5, nan_ok=True)


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_quantiles_equal_numpys(seed, count):
    random = np.random.default_rng(seed)
    values = np.where(random.random((count, 6)) < 0.3, np.nan, random.normal(size=(count, 6)))
    values[0] = 1
    assert quantiles(values, [0.25, 0.9]) == pytest.approx(np.nanquantile(values, [0.25, 0.9], axis=0))


def test_a_heatwave_is_three_hot_days_in_a_row():
    values = np.zeros((100, 1))
    values[[10, 11, 20, 21, 22, 49, 50, 51], 0] = 9
    dates = np.arange(100) + 200 * (np.arange(100) >= 50)
    assert np.flatnonzero(extreme_days(values, dates, HEATWAVE)).tolist() == [20, 21, 22]


def test_forecast_cubes_by_lead_season_and_zone():
    record = monthly_record(np.random.default_rng(0))
    cube = write_cube("lst.tif", record, MONTHS)
    files = [run("forecast", INPUT=cube, ORIGIN=year)["OUTPUT"] for year in ("2016", "2018")]
    errors = np.stack([api.open_cube(file).values[:, 0] for file in files]) - record.reshape(30, 12, 6)[[27, 29]]
    zones = write_zones({"west": shapely.box(10, 49, 12, 50), "away": shapely.box(0, 0, 1, 1)})
    table = table_of(run("evaluate", PREDICTED=files, OBSERVED=cube, ZONES=zones, REPORT=Path("report.html")))
    parts = [
        ({}, errors),
        ({"lead": "3"}, errors[:, 2]),
        ({"season": "JJA"}, errors[:, 5:8]),
        ({"zone": "west"}, errors[..., :2]),
    ]
    for keys, part_errors in parts:
        assert (row(table, **keys).n, row(table, **keys).rmse) == (
            part_errors.size,
            pytest.approx(np.sqrt(np.mean(part_errors**2)), 1e-5),
        )
    years = record.reshape(30, 12, 6)
    usual = np.stack([years[:year].mean(axis=0) - years[year] for year in (27, 29)])
    assert row(table).skill == pytest.approx(1 - np.sum(errors**2) / np.sum(usual**2), abs=1e-5)
    assert row(table, zone="away").n == 0


def test_tables_and_stations_give_what_cubes_give():
    record = monthly_record(np.random.default_rng(1))
    cube, table = write_cube("lst.tif", record, MONTHS), long_frame(record, MONTHS)
    api.forecast(cube, "ahead.tif", origin=2017)
    api.forecast_table(table, "ahead.csv", origin=2017)
    pd.read_csv("ahead.csv").rename(columns=str.upper).to_csv("ahead.csv", index=False)
    expected = api.evaluate("ahead.tif", cube).select_dtypes("number")
    stations = table.assign(lon=10.5 + np.tile(np.arange(6), 360), lat=49.5)
    for found in (api.evaluate("ahead.csv", table), api.evaluate("ahead.tif", stations)):
        pd.testing.assert_frame_equal(found[found.zone == "all"].select_dtypes("number"), expected, atol=1e-4)
        assert len(found) == 1 + 12 + 4 + 6


def test_two_fields_of_one_table_and_heavy_rain():
    random, dates = np.random.default_rng(2), days("2000", 2000, "D")
    rain = random.gamma(0.4, 8, 2000)
    table = pd.DataFrame({"zone": "a", "date": dates, "rain": rain, "predicted": rain / 2})
    found = api.evaluate(table, table, value_field="rain")
    heavy = rain[rain > np.quantile(rain[rain >= 1], 0.95)]
    assert (row(found, days="heavy rain").n, row(found, days="heavy rain").bias) == (
        len(heavy),
        pytest.approx(-heavy.mean() / 2),
    )
    assert row(found).r == pytest.approx(1)


def test_what_cannot_be_compared_is_refused():
    record = monthly_record(np.random.default_rng(3))
    cube, table = write_cube("lst.tif", record, MONTHS), long_frame(record, MONTHS)
    cases = [
        (cube, write_cube("days.tif", record, days("1990", 360, "D")), "Aggregate them"),
        (cube, write_cube("later.tif", record, days("2030", 360, "MS")), "No predicted value has an observed one"),
        (table, table.rename(columns={"lst": "value"}).assign(value=table.lst + 273.15), "two temperature scales"),
        (unnamed := table.rename(columns={"lst": "x1"}), unnamed.assign(x1=table.lst + 273.15), "as kelvin and Cel"),
        (table, table.assign(zone=table.zone + "x"), "share no zone"),
        (table, cube, "needs an observed table"),
    ]
    for predicted, observed, message in cases:
        with pytest.raises(api.LandThermError, match=message):
            api.evaluate(predicted, observed)
