"""The trend kernel against scipy, pymannkendall, published values and simulation."""

import numpy as np
import pandas as pd
import pymannkendall
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from helpers import ar1, days
from landtherm import api
from landtherm.processing.core.cube.quantity import Quantity
from landtherm.processing.core.cube.timeline import Timeline
from landtherm.processing.core.trends.false_discovery import fdr_threshold
from landtherm.processing.core.trends.student import student_p
from landtherm.processing.core.trends.trend import TrendFitter


def fit(values, step="year", test="original", **options):
    values = np.asarray(values, float).reshape(len(values), -1)
    months = np.arange(len(values)) * {"year": 12, "month": 1}[step]
    timeline = Timeline.of(np.datetime64("1900-01") + months.astype("m8[M]"), step)
    return TrendFitter(timeline, Quantity("lst"), "series", test=test, **{"alpha": 0.05, "min_years": 3, **options})(
        values
    ).fields


def assert_equals_theilslopes(values):
    valid = ~np.isnan(values)
    expected = stats.theilslopes(values[valid], np.flatnonzero(valid))
    found = fit(values)
    assert found["slope"][0] / 10 == pytest.approx(expected.slope, rel=1e-9, abs=1e-9)
    if np.isfinite(expected.low_slope):
        interval = [found["slope_low"][0] / 10, found["slope_high"][0] / 10]
        assert interval == pytest.approx([expected.low_slope, expected.high_slope], rel=1e-9, abs=1e-9)


value = st.one_of(
    st.just(np.nan),
    st.integers(-2, 2).map(float),
    st.integers(14000, 15000).map(lambda stored: stored * 0.02),
    st.floats(-1e4, 1e4, width=32),
)


@settings(max_examples=500)
@given(st.lists(value, min_size=3, max_size=70).map(np.array).filter(lambda values: np.isfinite(values).sum() >= 3))
def test_slope_and_interval_equal_scipy_with_gaps_ties_and_outliers(values):
    assert_equals_theilslopes(values)


@pytest.mark.parametrize("steps", [12, 60, 80, 150, 900])
@pytest.mark.parametrize(
    "kind", ["noise", "two levels", "line", "line with outliers", "stairs", "cauchy", "mostly zero"]
)
def test_short_and_long_series_with_huge_ties(kind, steps):
    random, t = np.random.default_rng(steps), np.arange(steps, dtype=float)
    for _ in range(3):
        values = {
            "noise": np.round(random.normal(size=steps) + t / steps, 1),
            "two levels": (random.random(steps) < t / steps).astype(float),
            "line": 0.1 * t,
            "line with outliers": np.where(random.random(steps) < 0.2, random.normal(0, 1e4, steps), 0.25 * t),
            "stairs": t // 7,
            "cauchy": random.standard_cauchy(steps) ** 3,
            "mostly zero": np.maximum(random.normal(size=steps) - 1, 0),
        }[kind]
        assert_equals_theilslopes(np.where(random.random(steps) < 0.1, np.nan, values))


@pytest.mark.parametrize(("steps", "count"), [(9, 70), (36, 70), (37, 70), (64, 35), (129, 35), (1100, 6)])
def test_unlike_series_that_are_fitted_together_each_get_their_own_answer(steps, count):
    random, t = np.random.default_rng(steps), np.arange(steps)[:, None]
    values = ar1(random, steps, count, 0.9) ** random.choice([1, 3], count) + t * random.standard_cauchy(count) / steps
    grain = 10.0 ** random.integers(-6, 1, count)
    values = (np.round(values / grain) * grain + random.choice([0, 300], count)) * 10.0 ** random.integers(-9, 9, count)
    values[(random.random(values.shape) < random.choice([0, 0.1, 0.6], count)) & (t % (steps // 5) > 0)] = np.nan
    values[:, 2] = np.nan
    found = fit(values, test="autocorrelated")
    assert np.isnan([field[2] for field in found.values()]).all()
    for cell in set(range(count)) - {2}:
        times = np.flatnonzero(np.isfinite(values[:, cell]))
        y, (first, second) = values[times, cell], np.triu_indices(len(times), 1)
        y = y - y.mean()
        slopes, size = (y[second] - y[first]) / (times[second] - times[first]), np.abs(values[times, cell]).max()
        level = values[times, cell].mean() + np.median(y - np.median(slopes) * (times - (steps - 1) / 2))
        ours = [found["slope"][cell] / 10, found["level"][cell]]
        assert ours == pytest.approx([np.median(slopes), level], rel=0, abs=1e-12 * size)
        assert found["tau"][cell] == pytest.approx(np.sign(slopes).mean(), abs=1e-12)
        alone = fit(values[:, cell], test="autocorrelated")
        assert all(found[name][cell] == alone[name][0] for name in found)


@pytest.mark.parametrize("steps", [20, 200])
def test_the_largest_float_is_a_gap(steps):
    values = np.arange(steps, dtype=float)
    values[[0, 7]] = np.finfo(float).min, np.finfo(float).max
    assert fit(values)["slope"][0] == 10


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("test", "step", "steps", "oracle"),
    [
        ("original", "year", 25, pymannkendall.original_test),
        ("hamed-rao", "year", 25, pymannkendall.hamed_rao_modification_test),
        ("hamed-rao", "year", 60, pymannkendall.hamed_rao_modification_test),
        ("seasonal", "year", 25, lambda values: pymannkendall.seasonal_test(values, period=1)),
        ("seasonal", "month", 175, pymannkendall.seasonal_test),
    ],
)
def test_tests_equal_pymannkendall(test, step, steps, oracle):
    random = np.random.default_rng(1)
    values = np.round(ar1(random, steps, 150, 0.4) + np.arange(steps)[:, None] * random.normal(0, 0.03, 150), 1)
    found = fit(values, step, test)
    for cell in range(values.shape[1]):
        expected = oracle(values[:, cell])
        if expected.var_s > 0:
            ours = [found[name][cell] for name in ("z", "p", "tau")] + [found["slope"][cell] / 10]
            assert ours == pytest.approx([expected.z, expected.p, expected.Tau, expected.slope], abs=1e-9)


def test_students_p_equals_scipy_far_into_the_tail():
    t, freedom = np.reshape(np.meshgrid([0, np.nan, *np.linspace(-40, 9, 500)], [np.nan, *range(1, 150)]), (2, -1))
    np.testing.assert_allclose(student_p(t, freedom), 2 * stats.t.sf(np.abs(t), freedom), rtol=1e-9)


def test_minus_zero_ties_with_zero():
    assert_equals_theilslopes(np.array([1, 0, -1, 2, -0.0]))


def test_infinities_are_gaps():
    assert fit([0, 1, np.inf, 3, -np.inf, 5])["slope"][0] == 10


def test_negative_hamed_rao_variance_falls_back_to_the_original_test():
    values = np.random.default_rng(2).normal(size=(24, 1000)) + 0.3 * np.arange(24)[:, None]
    corrected, original = fit(values, test="hamed-rao"), fit(values)
    failed = corrected["uncorrected"] == 1
    with pytest.warns(RuntimeWarning):
        assert pymannkendall.hamed_rao_modification_test(values[:, failed.argmax()]).trend == "no trend"
    assert (corrected["p"][failed] == original["p"][failed]).all()
    assert corrected["p"][failed].max() < 0.001


def test_published_values(data):
    folder = data / "mann-kendall-reference"
    table = pd.read_csv(folder / "expected.csv")
    published = table[table.option.isna() | (table.option == "period=12")].set_index(["series", "test", "quantity"])
    published = published.value.to_dict()
    series, maxau = pd.read_csv(folder / "series_360.csv").value, pd.read_csv(folder / "maxau.csv")
    for found, name, test, slope_test in [
        (fit(series), "series_360", "original_test", "sens_slope"),
        (fit(series, "month", "seasonal"), "series_360", "seasonal_test", "seasonal_sens_slope"),
        (fit(maxau.Q), "maxau Q", "mk.test", None),
    ]:
        precision = 1e-9 if slope_test else 5e-5
        for ours, theirs in (("z", "z"), ("p", "p"), ("tau", "Tau")):
            assert found[ours][0] == pytest.approx(published[name, test, theirs], abs=precision)
        if slope_test:
            assert found["slope"][0] / 10 == pytest.approx(published[name, slope_test, "slope"])
    found = fit(maxau.s)
    for ours, theirs in (("slope", "slope"), ("slope_low", "ci95_low"), ("slope_high", "ci95_high")):
        assert found[ours][0] / 10 == pytest.approx(published["maxau s", "sens.slope", theirs], abs=1e-7)


def default_test_by_the_book(values):
    """The default test for whole years of months, written the slow and obvious way."""
    anomalies = (values.reshape(-1, 12) - values.reshape(-1, 12).mean(axis=0)).ravel()
    t, k = np.arange(len(values)) / 12, len(values) // 12
    original = pymannkendall.original_test(anomalies)
    ranks = stats.rankdata(anomalies - np.polyval(np.polyfit(t, anomalies, 1), t)) - (len(values) + 1) / 2
    sums = ranks.reshape(k, 12).sum(axis=1)
    r = np.clip(sums[1:] @ sums[:-1] / (sums @ sums), 0, 0.8)
    variance = original.var_s * (sums @ sums) / (ranks @ ranks) * k / (k - 2) * (1 + r) / (1 - r)
    z = (original.s - np.sign(original.s)) / np.sqrt(variance)
    first, second = np.triu_indices(len(t), 1)
    slopes = np.sort((anomalies[second] - anomalies[first]) / (t[second] - t[first])) * 10
    reach = stats.t.ppf(0.975, k - 2) * np.sqrt(variance)
    low, high = slopes[round((len(slopes) - reach) / 2) - 1], slopes[round((len(slopes) + reach) / 2)]
    return [np.median(slopes), low, high, z, 2 * stats.t.sf(abs(z), k - 2)]


def test_default_test_follows_its_definition():
    values = ar1(np.random.default_rng(3), 240, 25, 0.7) + (8 * np.cos(np.arange(240) * np.pi / 6))[:, None]
    found = fit(values, "month", "autocorrelated")
    for cell in range(25):
        ours = [found[name][cell] for name in ("slope", "slope_low", "slope_high", "z", "p")]
        assert ours == pytest.approx(default_test_by_the_book(values[:, cell]), abs=1e-8)


@pytest.mark.parametrize("phi", [0, 0.3, 0.6])
def test_default_test_holds_its_size_on_monthly_noise(phi, record_property):
    random = np.random.default_rng(4)
    values = ar1(random, 288, 10_000, phi) + (10 * np.cos(np.arange(288) * np.pi / 6))[:, None]
    values[random.random(values.shape) < 0.15] = np.nan
    share = np.mean(fit(values, "month", "autocorrelated")["p"] < 0.05)
    record_property("share", share)
    assert 0.03 <= share <= 0.07


@pytest.mark.parametrize(("phi", "expected"), [(0, 0.03), (0.3, 0.07), (0.5, 0.08)])
def test_default_test_on_24_trendless_years(phi, expected):
    found = fit(ar1(np.random.default_rng(5), 24, 20_000, phi), test="autocorrelated")
    assert np.mean(found["p"] < 0.05) == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize(
    ("path", "variable", "years"),
    [
        ("erai-global-monthly/erai_t2m_monthly_1deg_land_1981_2019.nc", "t2m", ("1981", "2018")),
        ("era5-peru-monthly/era5_peru_monthly_1960_2020.nc", "t2m", ("1960", "2020")),
        ("buffalo-appeears-2000-2017/MOD11A2.006_aid0001.nc", "LST_Day_1km", ("2002", "2016")),
    ],
)
def test_default_test_holds_its_size_on_real_anomalies_with_shuffled_years(
    data, path, variable, years, record_property
):
    cube = api.build_cube(data / path, variable=variable, start=years[0], end=years[1])
    values = cube.values.reshape(len(cube), -1).astype(float)
    values = values[:, np.isfinite(values).mean(axis=0) > 0.5]
    random, count = np.random.default_rng(6), int(years[1]) - int(years[0]) + 1
    values = values[:, random.integers(values.shape[1], size=6000)].reshape(count, -1, 6000)
    anomalies = (values - np.nanmean(values, axis=0)).reshape(len(cube), -1)
    t = np.where(np.isnan(anomalies), np.nan, np.arange(len(cube))[:, None])
    t -= np.nanmean(t, axis=0)
    anomalies -= t * np.nansum(t * anomalies, axis=0) / np.nansum(t * t, axis=0)
    order = random.random((count, 1, 6000)).argsort(axis=0)
    shuffled = np.take_along_axis(anomalies.reshape(values.shape), order, axis=0).reshape(len(cube), -1)
    timeline = Timeline.of(cube.time.values, cube.attrs["step"])
    share = np.mean(
        TrendFitter(timeline, Quantity("lst"), "", test="autocorrelated", alpha=0.05)(shuffled).fields["p"] < 0.05
    )
    record_property("share", share)
    assert 0.02 <= share <= 0.07


def test_gaps_do_not_flatten_the_slope_of_sparse_daily_data():
    random, t = np.random.default_rng(7), np.arange(3653) / 365.25
    values = (10 * np.cos(2 * np.pi * t) + 0.2 * t)[:, None] + random.normal(0, 0.3, (len(t), 100))
    values[random.random(values.shape) < 0.7] = np.nan
    timeline = Timeline.of(np.array(days("2000", len(t), "D"), "M8[s]"), "day")
    found = TrendFitter(timeline, Quantity("lst"), "", test="autocorrelated", alpha=0.05)(values).fields
    assert found["slope"].mean() == pytest.approx(2, rel=0.02)
    assert found["level"].mean() == pytest.approx(1, abs=0.02)


@given(
    st.lists(st.one_of(st.floats(0, 1), st.floats(0, 0.06), st.just(0.01), st.just(np.nan)), min_size=1, max_size=80)
)
def test_false_discovery_rate_equals_scipy(p):
    p = np.array(p)
    threshold = fdr_threshold(lambda: np.array_split(p, 3), 0.05)
    tested = p[~np.isnan(p)]
    adjusted = stats.false_discovery_control(tested) if len(tested) else tested
    clear = np.abs(adjusted - 0.05) > 1e-12
    assert ((tested <= threshold) == (adjusted <= 0.05))[clear].all()
