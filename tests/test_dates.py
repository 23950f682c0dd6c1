import datetime as dt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.tseries.offsets import MonthEnd, YearBegin, YearEnd

from helpers import days, eight_days
from landtherm.processing.core.cube import steps
from landtherm.processing.core.cube.dates import find_date


@pytest.mark.parametrize(
    ("name", "date", "step"),
    [
        ("MOD13A2.A2018001.h09v05.061.2021313023538", "2018-01-01", None),
        ("MOD11A2.061_LST_Day_1km_doy2017177_aid0001", "2017-06-26", None),
        ("MOD11A2.061_LST_Day_1km_doy2023361000000_aid0001", "2023-12-27", None),
        ("MOD11A1.061_LST_Day_1km_20240525T000000_aid0001", "2024-05-25", None),
        ("0_2020_01_01_NDVI", "2020-01-01", None),
        ("LC08_L2SP_047027_20201204_20210313_02_T1_ST_B10", "2020-12-04", None),
        ("LC08_201012_20201204_ST_B10", "2020-12-04", None),
        ("GLDAS_NOAH025_3H.A20160101.0300.021", "2016-01-01T03", None),
        ("20200101T05_temperature_2m", "2020-01-01T05", None),
        ("FLDAS_NOAH01_C_GL_M.A200102.001", "2001-02", "month"),
        ("chirps-v2.0.2005.03.02", "2005-03-02", None),
        ("chirps-v2.0.2005.03.2", "2005-03-06", "pentad or dekad"),
        ("rfe2020_01-dk3.v3.1", "2020-01-21", "dekad"),
        ("ECO_L2_LSTE.002_LST_doy2022150221045_aid0001", "2022-05-30T22:10", None),
        ("t2m_2020050106", "2020-05-01T06", None),
        ("U2018_CLC2012_V2020_20u1", "2012", "year"),
        ("GHS_POP_E1990_GLOBE_R2023A_4326_30ss_V1_0", "1990", "year"),
        ("chirps-v2.0.2005.03", "2005-03", "month"),
        ("clipped_chirps-v2.0.2023", "2023", "year"),
        ("LST_2001_1", "2001-01", "month"),
        ("LST_March_2001", "2001-03", "month"),
        ("LST_07_2001", "2001-07", "month"),
        ("mys_pop_2026_CN_100m_R2025A_v1", "2026", "year"),
        ("LST_2001_1km", "2001", "year"),
        ("export_2001-0000002048-0000000000", "2001", "year"),
    ],
)
def test_dates_in_names(name, date, step):
    found = find_date(name)
    assert (found.stamp, found.step) == (np.datetime64(date), step)


@pytest.mark.parametrize(
    "name", ["t10", "lst_2001_2020", "lst_03-04-2001", "dem_2000m", "MOD11A2.006_aid2001", "lst_2001-02-30"]
)
def test_names_without_one_clear_date(name):
    assert find_date(name) is None


@given(
    st.dates(dt.date(1850, 1, 1), dt.date(2150, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y_%m_%d", "%Y.%m.%d", "%Y%m%d", "A%Y%j", "doy%Y%j", "%d%b%Y"]),
    st.sampled_from(["", "lst_", "MOD11A2.061_", "درجة_"]),
    st.sampled_from(["", "_aid0001", ".h21v05", "_LST_Day_1km"]),
)
def test_any_date_in_any_spelling(date, spelling, before, after):
    assert find_date(before + date.strftime(spelling) + after).stamp == np.datetime64(date)


@given(st.text("0123456789-_.ATdoy ", max_size=30))
def test_no_name_breaks_the_parser(name):
    found = find_date(name)
    assert found is None or len(found.rest) < len(name)


@pytest.mark.parametrize(
    ("dates", "step"),
    [
        (days("2001", 9, "D"), "day"),
        (days("2001-01-03", 9, "7D"), "week"),
        (eight_days(2003, 2004), "8-day"),
        (eight_days(2003, 2004)[1::2], "16-day"),
        (days("2001", 9, MonthEnd()), "month"),
        (days("2000-12", 9, "3MS"), "season"),
        (days("2001", 9, YearEnd()), "year"),
        (days("2001", 9, YearBegin(month=7)), "month"),
        ([f"2001-{month:02}-{day:02}" for month in (1, 2, 3) for day in range(1, 27, 5)], "pentad"),
        (["2001-01-03", "2001-01-20", "2001-03-01", "2001-03-10"], "irregular"),
    ],
)
def test_steps_are_inferred(dates, step):
    assert steps.infer_step(steps.seconds(dates)) == step


@pytest.mark.parametrize("decimals", [2, 3, 6])
@pytest.mark.parametrize("into_the_month", [0, 0.5])
def test_rounded_decimal_years_give_their_months(decimals, into_the_month):
    months = np.delete(np.arange(40), [3, 17, 18])
    found, step = steps.from_decimal_years(np.round(2001 + (months + into_the_month) / 12, decimals))
    assert (found.tolist(), step) == (steps.seconds(np.datetime64("2001-01") + months).tolist(), "month")


def test_decimal_years_of_years_and_of_days():
    found, step = steps.from_decimal_years(np.array([2001.5, 2002.5, 2004.5]))
    assert (found.astype("M8[D]").astype(str).tolist(), step) == (["2001-01-01", "2002-01-01", "2004-01-01"], "year")
    found, step = steps.from_decimal_years(2004 + np.arange(366) / 366)
    assert (found.tolist(), step) == (steps.seconds(np.arange("2004", "2005", dtype="M8[D]")).tolist(), None)
