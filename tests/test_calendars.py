"""Uneven steps, other calendars and dates far from today."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from helpers import dataset, days, write_nc, write_tif
from landtherm import api


def series(cube):
    return cube.values[:, 0, 0]


def starts_of(days_of_month):
    return pd.DatetimeIndex([f"{y}-{m}-{d}" for y in (2003, 2004, 2005) for m in range(1, 13) for d in days_of_month])


WEEKS_FROM_EACH_JANUARY = pd.DatetimeIndex([day for year in (2003, 2004, 2005) for day in days(str(year), 52, "7D")])


@pytest.mark.parametrize(
    ("starts", "stamp_at", "step"),
    [
        (starts_of([1, 11, 21]), "start", "dekad"),
        (starts_of([1, 11, 21]), "end", "dekad"),
        (starts_of([1, 16]), "start", "half-month"),
        (WEEKS_FROM_EACH_JANUARY, "start", "week"),
    ],
)
def test_uneven_steps_last_until_the_next(starts, stamp_at, step):
    ends = starts[1:].append(pd.DatetimeIndex(["2006"]))
    stamps = starts if stamp_at == "start" else ends - pd.Timedelta(days=1)
    rain = dataset({"precip": (2.0 * (ends - starts).days.values, {"units": "mm"})}, stamps)
    assert api.open_cube(rain).attrs["step"] == step
    assert series(api.aggregate(rain, period="year"))[:2] == pytest.approx([730, 732])


def test_chirps_dekads_and_pentads_are_told_apart_or_asked_about():
    files = [write_tif(f"in/chirps-v2.0.2021.{m:02}.{part}.tif", [10.0]) for m in (2, 3) for part in (1, 2, 3)]
    assert series(api.aggregate(files)) == pytest.approx([30, 30])
    with pytest.raises(api.LandThermError, match=r"pentad .* or a dekad"):
        api.open_cube(files[:2])
    assert str(api.open_cube(files[:2], step="dekad").time.values[1]).startswith("2021-02-11")
    assert api.open_cube([*files, write_tif("in/chirps-v2.0.2021.02.4.tif", [1.0])]).attrs["step"] == "pentad"


@pytest.mark.parametrize("decoded", [False, True])
def test_a_daily_360_day_run_gives_the_models_months(decoded):
    time = xr.date_range("2003-01-01 12:00", periods=720, calendar="360_day", use_cftime=True)
    values = np.random.default_rng(0).gamma(2, 2, 720)
    run = dataset({"tas": (280 + values, {"units": "K"}), "pr": (values / 86400, {"units": "kg m-2 s-1"})}, time)
    source = run if decoded else write_nc("run.nc", run)
    by_month = values.reshape(24, 30)
    assert series(api.aggregate(source, variable="tas")) == pytest.approx(by_month.mean(axis=1) + 6.85, abs=1e-3)
    assert series(api.aggregate(source, variable="pr")) == pytest.approx(by_month.sum(axis=1), rel=1e-4)


@pytest.mark.parametrize("year", ["0001", "2290"])
def test_years_far_from_today_survive_a_round_trip(year):
    time = xr.date_range(f"{year}-01-01", periods=240, freq="MS", calendar="noleap", use_cftime=True)
    path = write_nc("run.nc", dataset({"tas": (280 + np.arange(240) / 120, {"units": "K"})}, time))
    assert str(api.build_cube(path, "cube.tif").time.values[0]).startswith(f"{year}-01-01")
    assert api.trend("cube.tif").slope[0, 0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("axis", "second", "step"),
    [
        (1990 + (np.arange(30) + 0.5) / 12, "1990-02-01", "month"),
        (np.round(1990 + np.arange(30) / 12, 3), "1990-02-01", "month"),
        (1990.5 + np.arange(30), "1991-01-01", "year"),
        (1990 + (np.arange(30) + 0.5) / 365, "1990-01-02", "day"),
        (199001 + np.arange(12), "1990-02-01", "month"),
    ],
)
def test_years_and_months_as_plain_numbers(axis, second, step):
    cube = api.open_cube(write_nc("c.nc", dataset({"v": (np.ones(len(axis)), {})}, axis)))
    assert (str(cube.time.values[1])[:10], cube.attrs["step"]) == (second, step)


@pytest.mark.parametrize(("first", "count", "months"), [("05-25", 13, "jun,jul,aug"), ("11-25", 12, "jan,feb,dec")])
def test_composites_that_reach_into_a_month_do_not_claim_it(first, count, months):
    dates = [day for year in range(2001, 2011) for day in days(f"{year}-{first}", count + 1, "8D")][: 10 * (count + 1)]
    dates = [day for index, day in enumerate(dates) if index % (count + 1) < 13]
    yearly = api.aggregate(dataset({"lst": (np.full(len(dates), 20.5), {"units": "degC"})}, dates), period="year")
    assert (yearly.attrs["months"], len(yearly)) == (months, 10)


def test_numbering_that_runs_past_the_years_in_the_name_is_refused():
    path = write_tif("lst_day_night_2001_2005.tif", np.full((120, 1, 1), 20.5))
    with pytest.raises(api.LandThermError, match="run to 2010, but its name says 2001 to 2005"):
        api.open_cube(path, first_date="2001", step="month")


def test_a_single_scene_keeps_its_time_of_day():
    cube = api.open_cube(write_tif("lst_20200504T0730.tif", [20.5]))
    assert str(cube.time.values[0]).startswith("2020-05-04T07:30")


def test_a_years_twelve_bands_are_its_months():
    cube = api.open_cube(write_tif("daymet_v4_tmax_monavg_na_2015.tif", np.full((12, 1, 1), 20.5)))
    assert list(cube.time.dt.month) == list(range(1, 13))


@pytest.mark.parametrize(
    "names",
    [
        ["a_LT05_L1TP_013032_19850901_20161004_01_T1_B6", "a_LT05_L1TP_013032_19851003_20161002_01_T1_B6"],
        ["green_1985-09-01_1985-09-30_mean", "green_1985-10-03_1985-10-31_mean"],
    ],
)
def test_a_second_date_in_a_name_makes_no_new_variable(names):
    assert api.open_cube([write_tif(f"{name}.tif", [1.5]) for name in names]).time.dt.month.values.tolist() == [9, 10]


def test_terras_local_midnights():
    stamps = pd.date_range("1995", periods=9, freq="MS", tz="CET").tz_convert(None)
    made = dataset({"v": (np.ones(9), {})}, stamps).assign_attrs(created_by="R packages ncdf4 and terra")
    assert api.open_cube(made).time.dt.month.values.tolist() == list(range(1, 10))


def test_years_with_a_thousands_separator():
    Path("ee-chart.csv").write_text('year,area\n"1,999",6.5\n"2,000",7.5\n"2,001",8.5\n')
    assert api.read_series("ee-chart.csv").date.dt.year.tolist() == [1999, 2000, 2001]
