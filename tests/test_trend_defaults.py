"""The default trend's error rates and slopes on simulated records: under cloud, for rain, and after filling."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import Log, Result, ar1, days, long_frame, run, write_tif
from landtherm import api
from landtherm.processing.core.cube.quantity import PRECIPITATION, Quantity
from landtherm.processing.core.cube.timeline import Timeline
from landtherm.processing.core.runtime.job import Job, Silence
from landtherm.processing.core.trends.cell import inspect_cell
from landtherm.processing.core.trends.trend import TrendFitter
from landtherm.processing.core.trends.trend_units import rate_label
from stand_ins import needs_qgis

LST, RAIN = Quantity("lst", units="degC"), Quantity("rain", PRECIPITATION, "mm", "sum")
FREQUENCIES = {"6-hour": "6h", "month": "MS", "year": "YS"}


def timeline_of(years, step, months=range(1, 13)):
    dates = pd.date_range(str(2021 - years), "2020-12-31 23:00", freq=FREQUENCIES.get(step, "D"))
    kept = {
        "8-day": dates.dayofyear % 8 == 1,
        "dekad": dates.day.isin([1, 11, 21]),
        "irregular": np.random.default_rng(0).random(len(dates)) < 0.1,
    }
    return Timeline.of(dates[dates.month.isin(months) & kept.get(step, True)].values, step).with_inferred_months()


def decades(timeline):
    return (timeline.decimal_years - timeline.decimal_years.mean())[:, None] / 10


def temperatures(timeline, cloud, phi=0.0, seasonality=0.0, cells=1000):
    """No trend. With `seasonality`, winters are noisier and cloudier."""
    random, winter = np.random.default_rng(1), np.cos(2 * np.pi * timeline.decimal_years)[:, None]
    values = 15 - 15 * winter + 3 * (1 + seasonality * winter) * ar1(random, len(timeline), cells, phi)
    values -= 8 * np.cos(timeline.starts.astype(np.int64) / 86400 * 2 * np.pi)[:, None]
    values[random.random(values.shape) > (1 - cloud) * (1 - seasonality * winter)] = np.nan
    return values


def rain(timeline, growth, gaps=0.0, cells=1000):
    """A mean of 10 a step, all of it from May to October, which grows by the share `growth` in a decade."""
    random, wet = np.random.default_rng(2), np.isin(pd.DatetimeIndex(timeline.starts).month, range(5, 11))[:, None]
    shape = timeline.days[:, None] / 4
    values = random.gamma(shape, 10 / wet.mean() / shape, (len(timeline), cells)).round(1)
    return np.where(random.random(values.shape) < gaps, np.nan, values * wet * (1 + growth * decades(timeline)))


def fit(timeline, values, quantity=LST):
    return TrendFitter(timeline, quantity, "", test="autocorrelated", alpha=0.05)(values).fields


def cube_of(timeline, values, quantity=LST):
    values = values.reshape(len(values), 10 if values.shape[1] % 10 == 0 else 1, -1)
    return write_tif("cube.tif", values, timeline.labels, dtype="float32", tags=quantity.tags, nodata=np.nan)


def held(found, truth):
    return float(np.mean((found["slope_low"] <= truth) & (truth <= found["slope_high"])))


@pytest.mark.parametrize(
    ("years", "step", "months", "cloud", "phi", "seasonality"),
    [
        (5, "day", range(1, 13), 0.7, 0, 0),
        (5, "day", range(1, 13), 0.95, 0.8, 0.6),
        (10, "day", range(1, 13), 0.9, 0, 0),
        (20, "day", [12, 1, 2], 0.95, 0.7, 0),
        (10, "8-day", range(1, 13), 0.8, 0.3, 0.6),
        (5, "6-hour", [6, 7, 8], 0.9, 0.8, 0),
        (10, "irregular", range(1, 13), 0.6, 0, 0.6),
        (10, "month", range(1, 13), 0.7, 0.3, 0),
    ],
)
def test_default_test_holds_its_size_under_cloud(years, step, months, cloud, phi, seasonality, record_property):
    timeline = timeline_of(years, step, months)
    values, planted = temperatures(timeline, cloud, phi, seasonality), 200 / years
    record_property("share", share := np.mean(fit(timeline, values)["p"] < 0.05))
    assert 0.015 <= share <= 0.07
    found = fit(timeline, values + planted * decades(timeline))
    assert held(found, planted) >= 0.92
    assert found["slope"].mean() == pytest.approx(planted, rel=0.02)
    assert np.mean(found["p"] < 0.05) > 0.8
    assert (found["n"] == np.isfinite(values).sum(axis=0)).all()


@pytest.mark.parametrize("quantity", [LST, RAIN])
@pytest.mark.parametrize("constant", [0, 0.1, 273.15])
def test_rounding_makes_no_trend_in_a_cloudy_constant(quantity, constant):
    timeline = timeline_of(8, "day")
    found = fit(timeline, temperatures(timeline, 0.8, cells=20) * 0 + constant, quantity)
    assert (found["slope"] == 0).all()
    assert (found["p"] == 1).all()


def test_anomalies_of_a_cloudy_record_keep_its_scatter_and_trend():
    timeline = timeline_of(5, "8-day")
    values = temperatures(timeline, 0.7, cells=300)
    anomalies = api.anomalies(cube_of(timeline, values))
    assert float(anomalies.std()) == pytest.approx(3, rel=0.15)
    warming = api.anomalies(cube_of(timeline, values + 50 * decades(timeline))).values.reshape(values.shape)
    assert np.nansum(warming * decades(timeline)) / (np.isfinite(warming) * decades(timeline) ** 2).sum() == (
        pytest.approx(50, rel=0.03)
    )


@pytest.mark.parametrize("years", [3, 4])
def test_confidence_intervals_hold_on_very_few_years(years):
    assert held(fit(timeline_of(years, "year"), np.random.default_rng(3).normal(size=(years, 2000))), 0) >= 0.93


def test_the_slope_of_rain_is_that_of_its_yearly_totals():
    timeline = timeline_of(20, "month")
    values = rain(timeline, 0.3, cells=10)
    totals = values.reshape(20, 12, -1).sum(axis=1)
    found = fit(timeline, values, RAIN)
    assert found["slope"] == pytest.approx([10 * stats.theilslopes(cell).slope / 12 for cell in totals.T])
    assert found["p"] == pytest.approx(fit(timeline_of(20, "year"), totals)["p"])
    assert found["level"].mean() == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("quantity", [RAIN, Quantity("unlabelled")])
@pytest.mark.parametrize(("step", "gaps"), [("month", 0), ("month", 0.4), ("dekad", 0.2)])
def test_default_test_holds_its_size_on_rain_with_gaps_and_partial_years(quantity, step, gaps, record_property):
    whole = timeline_of(20, step)
    timeline = whole[len(whole) // 30 : -len(whole) // 35]
    record_property("share", share := np.mean(fit(timeline, rain(timeline, 0, gaps), quantity)["p"] < 0.05))
    assert share <= 0.07
    found = fit(timeline, rain(timeline, 0.3, gaps), quantity)
    assert found["slope"].mean() == pytest.approx(3, rel=0.06)
    assert held(found, 3) >= 0.92


@pytest.mark.parametrize(
    ("step", "label"),
    [("day", "mm a day"), ("hour", "mm an hour"), ("8-day", "mm in 8 days"), ("half-month", "mm a half-month")],
)
def test_the_label_of_a_total_gives_its_period(step, label):
    assert rate_label(RAIN, step) == f"{label} per decade"
    assert rate_label(LST, step) == "°C per decade"


@needs_qgis
def test_every_tool_gives_the_trend_of_rain_with_its_period():
    timeline, log, label = timeline_of(20, "month"), Log(), "mm a month per decade"
    values = rain(timeline, 0.3, cells=3)
    slopes, cube = fit(timeline, values, RAIN)["slope"], cube_of(timeline, values, RAIN)
    result = Result(run("trend", log, INPUT=cube, OUTPUT=Path("trend.tif"), REPORT=Path("trend.html")))
    assert result["slope"][0] == pytest.approx(slopes, rel=1e-4)
    assert result.tags["rate_label"] == label
    assert all(label in text for text in (log, Path("trend.qml").read_text(), Path("trend.html").read_text()))
    assert api.project_trend(cube, year=2021).change.values[0] == pytest.approx(slopes * 1.05, rel=1e-4)
    with Job("inspect", feedback=Silence()) as job:
        assert f"{slopes[0]:+.2g} {label}" in inspect_cell(cube, ("EPSG:4326", 10.5, 49.5), [], job).trend_label
    frame = long_frame(values, days("2001", 240, "MS"), "precipitation")
    for test in ("yue-wang", "autocorrelated"):
        table = api.trend_table(frame, test=test, units="mm", report="zones.html")
        assert table.groupby("zone").slope.first().to_numpy() == pytest.approx(slopes)
    assert label in Path("zones.html").read_text()


@pytest.mark.parametrize("method", ["seasonal", "linear", "nearest"])
@pytest.mark.parametrize(("years", "gaps"), [(5, 0.5), (10, 0.6), (24, 0.3)])
def test_default_test_holds_its_size_on_filled_gaps(method, years, gaps, record_property):
    timeline, planted = timeline_of(years, "month"), 200 / years
    values = temperatures(timeline, gaps, 0.3)
    trendless = api.trend(api.fill_gaps(cube_of(timeline, values), method=method))
    record_property("share", share := float((trendless.p < 0.05).mean()))
    assert share <= 0.07
    found = api.trend(api.fill_gaps(cube_of(timeline, values + planted * decades(timeline)), method=method))
    assert held(found, planted) >= 0.92
    assert float(found.slope.mean()) == pytest.approx(planted, rel=0.07)


def test_filled_rain_keeps_its_dry_season_and_its_trend():
    timeline = timeline_of(20, "month")
    filled = api.fill_gaps(cube_of(timeline, rain(timeline, 0.3, 0.4), RAIN))
    assert float(filled.sel(time=filled.time.dt.month == 1).max()) == 0
    assert float(api.trend(filled).slope.mean()) == pytest.approx(3, rel=0.06)
