"""The all-year trend where one season changes far faster than the others."""

import heat_scenes as scenes
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import ar1, days
from landtherm import api
from landtherm.processing.core.cube.quantity import Quantity
from landtherm.processing.core.cube.timeline import Timeline
from landtherm.processing.core.trends.all_year import AllYearFitter
from landtherm.processing.core.trends.trend import TrendFitter

YEARS = 20
DATES = days("2001", 12 * YEARS, "MS")
SUMMER_ALONE = 4 * scenes.decades(YEARS) * np.isin(np.arange(12 * YEARS) % 12, (5, 6, 7))[:, None, None]
"""It is 1 a decade over the whole year."""
CITY = scenes.distances((24, 24), 12, 12) <= 3


@pytest.fixture
def random():
    return np.random.default_rng(22)


@pytest.fixture
def cube(random):
    values = scenes.weather(random, YEARS, CITY.shape, regional=0.2, own=0.3) + CITY * (2 + SUMMER_ALONE)
    return scenes.cube(scenes.clouded(random, values))


def fit(values, fitter=AllYearFitter, test="autocorrelated", dates=DATES, step="month"):
    timeline = Timeline.of(np.array(dates, "datetime64[s]"), step)
    return pd.DataFrame(fitter(timeline, Quantity("lst"), "", test=test, alpha=0.05)(values).fields)


def test_a_heat_island_that_grows_in_summer_alone(cube):
    found = api.heat_island(cube, "series.csv", landcover=scenes.land_cover(np.where(CITY, scenes.BUILT, scenes.CROPS)))
    slopes = found.trends.set_index("season").slope
    np.testing.assert_allclose(slopes[["all", "JJA", "DJF"]], [1, 4, 0], atol=0.1)
    assert api.trend_table("series.csv", value_field="intensity").slope[0] == pytest.approx(slopes["all"], abs=1e-4)


def test_a_hot_spot_that_grows_in_summer_alone(cube):
    spots = api.hot_spots(cube).sortby("y")
    inside = CITY[::-1]
    assert spots.slope.values[inside].mean() == pytest.approx(1, abs=0.05)
    assert spots.significant.values[inside].all()


def test_a_class_that_warms_in_summer_alone(cube):
    table = api.trend_profile(cube, scenes.land_cover(np.where(CITY, scenes.BUILT, scenes.CROPS)))
    assert table.difference.max() == pytest.approx(1 - CITY.mean(), abs=0.05)


def test_a_complete_record_gets_the_slope_of_its_yearly_means(random):
    values = SUMMER_ALONE[:, 0] + random.normal(0, 0.3, (12 * YEARS, 5))
    expected = [10 * stats.theilslopes(means).slope for means in values.reshape(YEARS, 12, -1).mean(axis=1).T]
    np.testing.assert_allclose(fit(values).slope, expected)
    assert (fit(values, test="original").slope < 0.7).all()


def test_the_interval_holds_the_truth_when_cloud_hides_the_later_summers(random):
    dates = pd.date_range("2001", "2020-12-31", freq="8D")
    decades, is_summer = np.linspace(0, 2, len(dates))[:, None], dates.month.isin([6, 7, 8])[:, None]
    values = 4 * decades * is_summer + 0.5 * ar1(random, len(dates), 300, 0.3)
    values[random.random(values.shape) < 0.3 + 0.3 * decades * is_summer] = np.nan
    found = fit(values, dates=dates, step="irregular")
    assert found.slope.mean() == pytest.approx(1, abs=0.04)
    assert ((found.slope_low < found.slope.mean()) & (found.slope_high > found.slope.mean())).mean() > 0.88


def test_seasons_that_cancel_are_seldom_called_a_trend(random):
    values = (SUMMER_ALONE - scenes.decades(YEARS))[:, 0] + 0.3 * ar1(random, 12 * YEARS, 1000, 0.3)
    assert (fit(values).p < 0.05).mean() < 0.07


def test_months_that_change_alike_keep_sens_slope_despite_gaps_and_an_outlier(random):
    values = 0.5 * scenes.decades(YEARS)[:, 0] + ar1(random, 12 * YEARS, 1000, 0.5)
    values[random.random(values.shape) < 0.3] = np.nan
    values[-3, :500] = 40
    assert (fit(values).slope != fit(values, TrendFitter).slope).mean() < 0.01
