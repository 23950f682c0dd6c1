"""Correlation with drivers: against independent calculations, on unrelated series, and on planted links."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from affine import Affine

from helpers import PLACE, Log, Result, ar1, days, eight_days, monthly_record, run, write_cube, write_tif
from landtherm import api
from landtherm.processing.core.parallel import blocks

MONTHS = days("2000", 288, "MS")


def driver(name, values, dates=MONTHS, tags=None, **profile):
    values = np.asarray(values, "float32")
    values = values if values.ndim == 3 else values[:, None]
    return write_tif(f"{name}.tif", values, dates, tags={"variable": name, **(tags or {})}, nodata=np.nan, **profile)


def correlate(target, dates=MONTHS, options=None, **drivers):
    files = [driver(name, values, dates) for name, values in drivers.items()]
    found = api.correlation(write_cube("lst.tif", target, dates), files, **(options or {}))
    return found.squeeze("y") if np.ndim(target) < 3 else found


def cloudy(random, values, share=0.2):
    return np.where(random.random(values.shape) < share, np.nan, values)


def test_r_equals_pingouins_and_p_is_never_lower():
    import pingouin

    random = np.random.default_rng(0)
    a, b, noise = (monthly_record(random, 24, 4, 0) for _ in range(3))
    series = {"y": cloudy(random, noise + 0.2 * a), "a": cloudy(random, a + 0.5 * b), "b": cloudy(random, b)}
    found = correlate(series["y"], a=series["a"], b=series["b"])
    months = np.eye(12)[np.arange(288) % 12]
    held = pd.DataFrame(np.c_[months[:, 1:], months * (np.arange(288)[:, None] // 12)]).add_prefix("month")
    for cell in range(4):
        frame = held.assign(**{name: values[:, cell] for name, values in series.items()})
        for name, other in ("ab", "ba"):
            expected = pingouin.partial_corr(frame, name, "y", [other, *held]).iloc[0]
            assert found[f"{name}_r"][cell] == pytest.approx(expected.r, abs=1e-5)
            assert found[f"{name}_p"][cell] >= 0.999 * expected.filter(regex="^p.val").item()


def test_the_effect_and_the_explained_share_are_those_planted():
    x, noise = np.random.default_rng(1).normal(size=(2, 288, 300))
    found = correlate(noise - 0.5 * x, a=7 * x)
    assert [found.a_effect.mean(), found.explained.mean()] == pytest.approx([-0.5, 0.2], abs=0.015)


@pytest.mark.parametrize(("phi", "max_lag"), [(0, 0), (0.6, 0), (0, 5), (0.6, 5)])
def test_a_driver_that_shares_only_the_season_the_trend_and_the_cloud_is_not_linked(phi, max_lag):
    random = np.random.default_rng(2)
    common = cloudy(random, np.zeros((288, 1500))) + (np.arange(288) // 12 * (np.arange(288) % 12 == 6))[:, None]
    y, x = (common + monthly_record(random, 24, 1500, phi, 0.2) for _ in range(2))
    found = correlate(y, options={"max_lag": max_lag}, a=x)
    assert 0.02 < (found.a_p < 0.05).mean() <= 0.07
    assert found.dominant.sum() <= 2


def test_autocorrelated_years_are_not_linked():
    random = np.random.default_rng(3)
    assert (correlate(ar1(random, 24, 2000, 0.6), MONTHS[::12], a=ar1(random, 24, 2000, 0.6)).a_p < 0.05).mean() <= 0.07


def test_gaps_that_were_filled_on_the_same_dates_are_not_a_link():
    random = np.random.default_rng(4)
    gaps = cloudy(random, np.zeros((288, 30, 30)), 0.4)
    for name in "ab":
        values = gaps + monthly_record(random, 24, 900, 0.3).reshape(gaps.shape)
        api.fill_gaps(driver(name, values), f"filled_{name}.tif")
    assert (api.correlation("filled_a.tif", "filled_b.tif").b_p < 0.05).mean() <= 0.07


def test_an_offset_that_two_joins_share_is_not_a_link():
    y, x = np.random.default_rng(5).normal(size=(2, 288, 300)) + 3 * (np.arange(288)[:, None] >= 144)
    tags = {"landtherm_format": "1", "step": "month", "shared_errors": "2011.999:0 2012:1"}
    found = api.correlation(write_cube("lst.tif", y, MONTHS), driver("a", x, tags=tags))
    assert abs(found.a_r.mean()) < 0.02


def test_the_right_one_of_two_correlated_drivers_is_found():
    random = np.random.default_rng(6)
    cause, other, noise = (monthly_record(random, 24, 600, 0.5) for _ in range(3))
    bystander, is_left = 0.8 * cause + 0.6 * other, np.arange(600) < 300
    a, b = (cloudy(random, np.where(side, cause, bystander)) for side in (is_left, ~is_left))
    found = correlate(cloudy(random, noise - cause), a=a, b=b)
    assert (found.dominant == np.where(is_left, 1, 2)).mean() > 0.95
    assert (np.where(is_left, found.b_p, found.a_p) < 0.05).mean() <= 0.07
    assert found.attrs["dominant"] == "0=none, 1=a, 2=b"


def test_a_lag_is_found_and_may_reach_back_past_the_chosen_months():
    x, noise = np.random.default_rng(7).normal(size=(2, 288, 50))
    found = correlate(0.5 * noise + np.roll(x, 2, axis=0), options={"max_lag": 3, "months": "dec,jan"}, a=x)
    assert (found.a_lag == 2).all()
    assert found.a_significant.all()


def test_drivers_on_other_grids_steps_and_years():
    """8-day LST, with 16-day NDVI on a finer grid and monthly rain on a coarser one, each for other years."""
    random = np.random.default_rng(8)
    dates = eight_days(2000, 2015)
    month = np.asarray((pd.to_datetime(dates) + pd.Timedelta(days=4)).to_period("M").astype(int)) - 360
    green, wet = random.normal(size=(193, 4, 4)), random.normal(size=(288, 1, 1))
    lst = np.where(np.arange(4) < 2, -green[month], -wet[month]) + random.normal(size=(len(dates), 4, 4))
    ndvi = cloudy(random, 0.5 + 0.05 * green[month].repeat(2, axis=1).repeat(2, axis=2))
    drivers = [
        driver("ndvi", ndvi[92::2], dates[92::2], transform=Affine(0.5, 0, 10, 0, -0.5, 50)),
        driver("rain", 80 + 10 * wet[:132], MONTHS[:132], {"units": "mm"}, transform=Affine(4, 0, 10, 0, -4, 50)),
    ]
    log, cube = Log(), write_cube("lst.tif", cloudy(random, lst), dates)
    results = run("correlation", log, INPUT=cube, DRIVERS=drivers, REPORT="TEMPORARY_OUTPUT")
    np.testing.assert_array_equal(Result(results)["dominant"], [[1, 1, 2, 2]] * 4)
    assert "from 2002-01-01 to 2010-12-31 that all the inputs share: only 9 of the 16 years" in log.warnings[0]
    assert "is cooler in" in Path(results["REPORT"]).read_text("utf-8")


@pytest.mark.parametrize("months", ["jun,jul,aug", "dec,jan,feb"])
def test_a_yearly_driver_meets_the_chosen_months_of_its_own_year(months):
    random = np.random.default_rng(9)
    x = random.normal(size=(25, 5))
    y = random.normal(0, 0.1, (288, 5)) + x[(np.arange(288) + 1) // 12]
    found = api.correlation(write_cube("lst.tif", y, MONTHS), driver("a", x[:24], MONTHS[::12]), months=months)
    assert (found.a_r > 0.99).all()


def test_a_link_that_the_year_hides_is_named_with_its_season():
    x, noise = np.random.default_rng(10).normal(size=(2, 288, 100))
    month = np.arange(288)[:, None] % 12
    sign = np.isin(month, [0, 1, 2, 3, 4, 11]) * 0.5 - np.isin(month, [5, 6, 7])
    log = Log()
    run("correlation", log, INPUT=write_cube("lst.tif", noise + sign * x, MONTHS), DRIVERS=[driver("ndvi", x)])
    assert "little link with NDVI, but in June to August it is cooler in about 100% of the cells" in log


def test_a_cell_that_lacks_one_driver_keeps_the_other():
    a, b, noise = np.random.default_rng(11).normal(size=(3, 288, 4))
    y = noise + b
    a[:, 0], a[:, 1], y[:, 2] = np.nan, 3, np.nan
    found = correlate(y, a=a, b=b)
    np.testing.assert_array_equal(np.isnan(found.a_r), [True, True, True, False])
    np.testing.assert_array_equal(found.dominant, [2, 2, np.nan, 2])


def test_the_result_does_not_depend_on_the_blocks(monkeypatch):
    random = np.random.default_rng(12)
    x, noise = cloudy(random, random.normal(size=(2, 72, 12, 140)))
    whole = correlate(noise + 0.4 * x, MONTHS[:72], {"max_lag": 1}, a=x)
    monkeypatch.setattr(blocks, "series_shape", lambda raster, *_, **__: blocks.Shape(len(raster), 5, 33))
    cut = correlate(noise + 0.4 * x, MONTHS[:72], {"max_lag": 1}, a=x)
    np.testing.assert_array_equal(cut.to_array(), whole.to_array())
    assert cut.attrs["landtherm_legend"] == whole.attrs["landtherm_legend"]


def test_greener_summers_are_cooler_in_buffalo(buffalo, data):
    found = api.correlation(buffalo, data / "buffalo-appeears-2000-2017/MOD13A2.006_aid0001.nc", months="jun,jul,aug")
    assert found.evi_r.median() < -0.25
    assert ((found.evi_significant == 1) & (found.evi_r < 0)).sum() > 500


@pytest.mark.parametrize(
    ("dates", "place", "message"),
    [
        (MONTHS[:1], PLACE, "single map"),
        (days("2021", 96, "MS"), PLACE, "5 years that all the inputs share"),
        (days("1980", 96, "MS"), PLACE, "5 years that all the inputs share"),
        (MONTHS, Affine(1, 0, 100, 0, -1, 0), "must cover the same place"),
    ],
)
def test_a_driver_that_cannot_be_compared_is_refused(dates, place, message):
    y, x = np.random.default_rng(13).normal(size=(2, 288, 3))
    with pytest.raises(api.LandThermError, match=message):
        api.correlation(write_cube("lst.tif", y, MONTHS), driver("a", x[: len(dates)], dates, transform=place))
