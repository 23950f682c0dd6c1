import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from helpers import Log, Result, dataset, days, eight_days, run, write_cube
from landtherm import api


def aggregate(values, dates, **parameters):
    return Result(run("aggregate", INPUT=write_cube("cube.tif", values, dates), **parameters))


@settings(max_examples=40)
@given(
    st.integers(0, 400),
    st.integers(800, 1200),
    st.sampled_from([("week", "W-SUN"), ("month", "M"), ("season", "Q-NOV"), ("year", "Y")]),
    st.sampled_from(["mean", "sum", "min", "max"]),
)
def test_whole_periods_equal_pandas(offset, length, period, statistic):
    index = pd.date_range(pd.Timestamp("2003") + pd.Timedelta(days=offset), periods=length)
    series = pd.Series(np.random.default_rng(length).normal(size=length).astype("float32"), index)
    groups = series.groupby(index.to_period(period[1]))
    expected = groups.agg(statistic)
    expected = expected[(expected.index.start_time >= index[0]) & (expected.index.end_time.normalize() <= index[-1])]
    result = api.aggregate(dataset({"v": (series.values, {})}, index), period=period[0], statistic=statistic)
    assert (result.time.values == expected.index.start_time.values).all()
    assert result.values[:, 0, 0] == pytest.approx(expected.values, abs=1e-4)


def test_a_composite_counts_by_the_days_that_it_overlaps():
    result = aggregate(np.arange(46), eight_days(2001, 2001))
    assert result["2001-01-01"] == pytest.approx((8 * (0 + 1 + 2) + 7 * 3) / 31)
    assert result["2001-12-01"] == pytest.approx((2 * 41 + 8 * (42 + 43 + 44) + 5 * 45) / 31)
    assert (result.tags["step"], result.ends[-1]) == ("month", "2002-01-01")


def test_cloudier_winters_do_not_make_the_years_warmer():
    month, year = np.arange(240) % 12, np.arange(240) // 12
    values = 10 - 12 * np.cos(month * np.pi / 6)
    cloudy = np.where((year >= 10) & np.isin(month, [0, 1, 11]), np.nan, values)
    dates = days("2000", 240, "MS")
    truth = aggregate(values, dates, PERIOD="year").flat
    assert aggregate(cloudy, dates, PERIOD="year").flat == pytest.approx(truth, abs=0.01)
    assert aggregate(cloudy, dates, PERIOD="year", GAPS="plain").flat[-1] > truth[-1] + 3


def test_absent_bands_are_gaps_too():
    values, dates = 10 - 12 * np.cos(np.arange(60) * np.pi / 6), np.array(days("2001", 60, "MS"))
    kept = ~np.isin(np.arange(60), [24, 25, 35])
    assert aggregate(values[kept], dates[kept], PERIOD="year").flat == pytest.approx(10, abs=0.07)


def test_a_season_that_is_never_seen_is_bridged():
    values = np.tile([0, 2, 4, 6, 8, np.nan, np.nan, 8, 6, 4, 2, 0], 4)
    assert aggregate(values, days("2001", 48, "MS"), PERIOD="year").flat == pytest.approx(56 / 12, abs=0.03)


def test_sparse_daily_values_keep_the_difference_between_years():
    random, index = np.random.default_rng(0), pd.date_range("2001", "2004-12-31")
    values = np.tile((10 * np.cos(index.dayofyear * 2 * np.pi / 365.25) + index.year - 2001).values[:, None], 50)
    values[random.random(values.shape) < 0.7] = np.nan
    result = aggregate(values, index.strftime("%Y-%m-%d"), PERIOD="year", MIN_COVERAGE=0.1)
    assert result.values.mean(axis=(1, 2)) == pytest.approx([0, 1, 2, 3], abs=0.06)


def test_partial_years_at_the_ends_are_dropped():
    assert aggregate(np.ones(45), days("2000-02", 45, "MS"), PERIOD="year").names == ["2001-01-01", "2002-01-01"]


def test_december_belongs_to_the_next_winter():
    values, dates = np.arange(36) // 12 + (np.arange(36) % 12 == 11), days("2001", 36, "MS")
    winters = aggregate(values, dates, PERIOD="year", MONTHS="dec,jan,feb")
    assert (winters.names, winters.ends) == (["2001-12-01", "2002-12-01"], ["2002-03-01", "2003-03-01"])
    assert winters.flat.tolist() == [1, 2]
    assert aggregate(values, dates, PERIOD="season")["2001-12-01"] == 1


def test_a_download_of_winters_gives_winter_means():
    dates = [date for date in days("2000-12", 39, "MS") if date[5:7] in ("12", "01", "02")]
    result = aggregate(np.arange(12) // 3, dates, PERIOD="year")
    assert (result.flat.tolist(), result.names[0], result.ends[0]) == ([0, 1, 2, 3], "2000-12-01", "2001-03-01")


def test_too_little_coverage_is_nodata_and_a_short_record_gets_the_plain_mean():
    values, log = np.tile(np.arange(12.0)[:, None], 2), Log()
    values[:7, 0], values[:2, 1] = np.nan, np.nan
    result = aggregate(values, days("2001", 12, "MS"), PERIOD="year", log=log)
    assert np.isnan(result.flat[0])
    assert result.flat[1] == pytest.approx(6.5, abs=0.02)
    assert "plain mean" in log


def test_amounts_are_summed_and_their_mean_is_a_daily_rate():
    rain = dataset({"precip": ([310.0, 28, 31], {"units": "mm"})}, days("2001", 3, "MS"))
    assert api.aggregate(rain, period="year", months="jan,feb,mar").values[0, 0, 0] == pytest.approx(369)
    rate = api.aggregate(rain, statistic="mean")
    assert (rate.values[0, 0, 0], rate.attrs["units"]) == (10, "mm day-1")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"PERIOD": "week"}, "longer than a week"),
        ({"PERIOD": "year"}, "too short to hold a whole year"),
        ({"PERIOD": "decade"}, "Choose from: week, month"),
        ({"MONTHS": [6, 7, 8]}, "Choose from: jan"),
        ({"MIN_COVERAGE": 50}, "between 0 and 1, not 50"),
        ({"MONTHS": "dec"}, "no steps in dec"),
    ],
)
def test_impossible_requests_say_why(parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        aggregate(np.ones(6), days("2001", 6, "MS"), **parameters)


def test_buffalo_plain_yearly_means_are_too_warm(buffalo):
    right, plain = (Result(run("aggregate", INPUT=buffalo, PERIOD="year", GAPS=rule)) for rule in ("anomaly", "plain"))
    assert right.names == [f"{year}-01-01" for year in range(2001, 2017)]
    assert np.nanmean(plain.values - right.values) == pytest.approx(1.7, abs=0.25)
