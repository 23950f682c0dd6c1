"""A table's numbers get their unit, scale and missing values from evidence, and keep their unit through the tools."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shapely import box

from helpers import days, run, table_of, write_cube, write_zones
from landtherm import api
from landtherm.processing.core.read.series.values import read_values
from landtherm.processing.core.read.table_files.table import Table
from landtherm.processing.core.runtime.job import Job

RANDOM = np.random.default_rng(0)
DAYS = np.arange(730)
CELSIUS = (12 - 14 * np.cos(DAYS * 2 * np.pi / 365) + RANDOM.normal(0, 3, 730)).round(1)
FAHRENHEIT, KELVIN = CELSIUS * 1.8 + 32, CELSIUS + 273.15
RAIN = (RANDOM.gamma(0.6, 8, 730) * (RANDOM.random(730) < 0.5)).round(1)
GAPS = RANDOM.random(730) < 0.2
MONTHS = days("2001", 144, "MS")
MONTHLY = 12 - 10 * np.cos(np.arange(144) * np.pi / 6) + np.arange(144) / 120 + RANDOM.normal(0, 0.3, 144)


def read(field, values, units=None, *, name="table.csv", beside=None, **stated):
    table = Table(name, pd.DataFrame((beside or {}) | {field: values}), **stated)
    return read_values(table, field, Path(name).stem if field == "value" else field, units, Job("test"))


def fields(header):
    return dict.fromkeys(header.split(","), 0)


@pytest.mark.parametrize(
    ("field", "stored", "more"),
    [
        ("Tmax (°F)", FAHRENHEIT, {}),
        ("tmax (deg c)", CELSIUS, {}),
        ("temp_F", FAHRENHEIT, {}),
        ("Max TemperatureF", FAHRENHEIT, {}),
        ("平均気温(℃)", CELSIUS, {}),
        ("probe [°C*10]", CELSIUS * 10, {}),
        ("tmean", KELVIN, {}),
        ("t2m", CELSIUS, {}),
        ("probe", FAHRENHEIT, {"units": "degF"}),
        ("tmax", CELSIUS * 10, {"units": "rain=in, tmax=0.1 degC"}),
        ("TG", CELSIUS * 10, {"notes": "# TX = Maximum (K)\n# TG = Daily mean temperature in (0.1 degrees Celsius)"}),
        ("T2M", CELSIUS, {"notes": "T2M_MAX   Maximum (F)\nT2M       MERRA-2 Temperature at 2 Meters (C)"}),
        ("tavg", FAHRENHEIT, {"notes": "Boston\nUnits: Degrees Fahrenheit"}),
        ("value", KELVIN, {"sheet": "Max Temperature"}),
        ("value", FAHRENHEIT, {"sheet": "Boston (°F)"}),
        ("value", CELSIUS, {"notes": "MONTHLY MEAN TEMPERATURE (DEGREES C)"}),
        ("value", np.where(GAPS, KELVIN, FAHRENHEIT), {"beside": {"unit": np.where(GAPS, "K", "°F")}}),
        ("TX", (CELSIUS * 10).round(), {"beside": fields("SOUID,DATE,TX,Q_TX")}),
        ("TMAX", (CELSIUS * 10).round(), {"name": "USW00094728.csv"}),
        ("MAX", FAHRENHEIT, {"beside": fields("DATE,TEMP,DEWP,SLP,MXSPD,GUST,MAX,MIN,PRCP")}),
        ("TMK", CELSIUS, {"beside": fields("STATIONS_ID,MESS_DATUM")}),
    ],
)
def test_a_temperature_whose_unit_is_shown_comes_in_celsius(field, stored, more):
    values, quantity = read(field, stored.copy(), **more)
    np.testing.assert_allclose(values, CELSIUS, atol=1e-9)
    assert (quantity.units, "temperature" in quantity.standard_name) == ("degC", True)
    assert "Unit" in [decision.topic for decision in quantity.reasons]


def test_a_row_of_units_states_the_unit_and_the_user_overrules_it():
    table = Table("table.csv", pd.DataFrame({"probe": FAHRENHEIT / 2}), units={"probe": "[°F]"})
    stated, given = (read_values(table, "probe", "probe", units, Job("test"))[0] for units in (None, "degC"))
    np.testing.assert_allclose([stated, given], [(FAHRENHEIT / 2 - 32) / 1.8, FAHRENHEIT / 2])


@pytest.mark.parametrize(
    ("field", "stored", "units"),
    [
        ("TMAX", CELSIUS, "degrees"),
        ("lst_z", CELSIUS / 10, ""),
        ("TA_F", CELSIUS, ""),
        ("rain_days", RAIN.round(), ""),
        ("Heat Deg Days (°C)", RAIN * 30, ""),
        ("precip", RAIN, ""),
        ("total_precipitation_sum", RAIN * 30, ""),
        ("Pressure (hPa)", 1000 + CELSIUS, "hPa"),
    ],
)
def test_values_stay_as_they_are_where_nothing_calls_for_a_change(field, stored, units):
    values, quantity = read(field, stored.copy())
    np.testing.assert_array_equal(values, stored)
    assert quantity.units == units


def test_the_dates_tell_which_readings_are_possible():
    def units_of(field, values, frequency):
        stamps = pd.date_range("1950", periods=len(values), freq=frequency).to_numpy()
        table = Table("table.csv", pd.DataFrame({field: values}))
        return read_values(table, field, field, None, Job("test"), stamps)[1].units

    assert [units_of("precip", rain, "D") for rain in (RAIN, RAIN / 25.4, RAIN * 10 // 1)] == ["mm", "", ""]
    with pytest.raises(api.LandThermError, match=r"degF or 0\.1 degC"):
        units_of("tmean", 90.0 + DAYS[:60] % 12, "YS")


def test_a_difference_in_fahrenheit_is_only_scaled():
    np.testing.assert_allclose(read("Temperature range (°F)", np.array([18.0, 9, 27]))[0], [10, 5, 15])


def test_climate_data_online_is_in_fahrenheit_and_inches_only_where_its_temperatures_show_it():
    for temperatures, expected in ((FAHRENHEIT.round(), RAIN * 25.4), (CELSIUS.round(), RAIN)):
        values, _ = read("PRCP", RAIN.copy(), beside=fields("STATION,NAME,DATE") | {"TMAX": temperatures})
        np.testing.assert_allclose(values, expected)


@pytest.mark.parametrize(
    ("field", "stored", "more"),
    [
        ("Precipitation (in)", RAIN / 25.4, {}),
        ("rain_mm", RAIN, {"units": "degC"}),
        ("total_precipitation_sum", RAIN / 1000, {}),
        ("RH", np.where(RAIN == 0, -1, (RAIN * 10).round()), {"beside": fields("STN,YYYYMMDD")}),
        ("RR", RAIN, {"notes": "RR: Curah hujan (mm)"}),
    ],
)
def test_rain_is_an_amount_in_millimetres(field, stored, more):
    values, quantity = read(field, stored.copy(), **more)
    np.testing.assert_allclose(values, RAIN, atol=1e-9)
    assert (quantity.units, quantity.cell_method) == ("mm", "sum")


@pytest.mark.parametrize(
    ("stored", "units", "message"),
    [
        ((CELSIUS * 4 + 30).round().clip(max=130), None, "Set UNITS.*0.1 degC"),
        (np.where(GAPS, KELVIN, CELSIUS), "degC", "cannot be in the same unit"),
        (CELSIUS, "Farenhite", "because tmin is a temperature"),
        (CELSIUS, "degC, K", "must be one unit"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_asked(stored, units, message):
    with pytest.raises(api.LandThermError, match=message):
        read("tmin", stored.copy(), units)


@pytest.mark.parametrize(
    ("field", "stored", "fill", "quality", "bad"),
    [
        ("MOD11A2_061_LST_Day_1km", KELVIN, 0, "MOD11A2_061_QC_Day", 193),
        ("VNP21A1D_002_LST_1KM", KELVIN, 0, "VNP21A1D_002_QC", 2),
        ("L08_002_ST_B10", KELVIN, 149, "L08_002_QA_PIXEL", 8),
        ("ECO_L2T_LSTE_002_LST", KELVIN, np.nan, "ECO_L2T_LSTE_002_cloud", 1),
        ("LST_Day_1km", (KELVIN * 50).round(), 0, "QC_Day", 193),
        ("LST_Day_1km", CELSIUS, -273.15, "QC_Day", 193),
        ("ST_B10", ((KELVIN - 149) / 0.00341802).round(), 0, "QA_PIXEL", 8),
    ],
)
def test_a_satellite_field_gets_its_fill_scale_and_quality_mask(field, stored, fill, quality, bad):
    rejected, good = DAYS % 7 == 0, 0xC000 * field.startswith("VNP")
    beside = {"MYD11A2_061_QC_Day": 193, quality: np.where(rejected, bad, good)}
    values, quantity = read(field, np.where(GAPS, fill, stored), beside=beside)
    np.testing.assert_allclose(values, np.where(GAPS | rejected, np.nan, CELSIUS), atol=0.011)
    assert (quantity.units, quantity.reasons[-1].topic) == ("degC", "Quality")


def test_scaled_ndvi_loses_its_unscaled_fill_and_averaged_quality_codes_mask_nothing():
    ndvi = read("MOD13Q1_061__250m_16_days_NDVI", np.where(GAPS, -3000, CELSIUS / 100 + 0.3))[0]
    np.testing.assert_allclose(ndvi, np.where(GAPS, np.nan, CELSIUS / 100 + 0.3))
    np.testing.assert_allclose(read("LST_Day_1km", KELVIN.copy(), beside={"QC_Day": 193.4})[0], CELSIUS, atol=1e-9)


@pytest.mark.parametrize("code", [-99, -99.9, -99.99, 99.9, 999.9, 9999])
@pytest.mark.parametrize("field", ["tmean", "probe"])
def test_codes_stand_out_of_a_wide_daily_record(field, code):
    siberia = CELSIUS * 2 - 35
    np.testing.assert_array_equal(read(field, np.where(GAPS, code, siberia))[0], np.where(GAPS, np.nan, siberia))


@pytest.mark.parametrize(
    ("field", "others", "count", "stays"),
    [
        ("rain_mm", RAIN, 1, True),
        ("rain_mm", RAIN, 100, False),
        ("rain_in", RAIN / 25.4, 1, False),
        ("tmax_f", (FAHRENHEIT + 12).round(1), 2, True),
        ("tmax_f", (FAHRENHEIT + 12).round(1), 100, False),
        ("humidity", (70 + CELSIUS).clip(max=99.8), 100, True),
    ],
)
def test_99_9_stays_where_it_is_real(field, others, count, stays):
    values = read(field, np.append(others, [99.9] * count))[0]
    assert np.isnan(values).sum() == (0 if stays else count)


def test_the_notes_may_name_the_code():
    values = read("index", np.array([-88.0, -70, -95, 3]), notes="Missing values are -88. Since 1999.")[0]
    np.testing.assert_array_equal(values, [np.nan, -70, -95, 3])


@pytest.mark.parametrize("ending", ["csv", "xlsx", "gpkg"])
def test_a_series_table_carries_its_units(ending):
    cubes = [write_cube("probe.tif", MONTHLY, MONTHS), write_cube("tp.tif", MONTHLY / 100, MONTHS, "mm")]
    frame = api.zonal_series(cubes, write_zones({"a": box(10, 49, 11, 50)}), f"series.{ending}")
    for source in (frame, f"series.{ending}"):
        rain = api.read_series(source, value_field="tp")
        assert (rain.tp_units[0], rain.tp.to_numpy()) == ("mm", pytest.approx(MONTHLY / 100, abs=1e-5))
        assert api.read_series(source, value_field="probe").probe_units[0] == "degC"


def test_a_series_table_of_format_1_is_in_celsius():
    assert api.read_series(Path(__file__).with_name("format-1") / "series.csv").lst_units[0] == "degC"


def test_the_tools_can_be_told_the_unit():
    pd.DataFrame({"date": MONTHS, "air": MONTHLY * 1.8 + 32}).to_csv("f.csv", index=False)
    given = {"INPUT": Path("f.csv"), "UNITS": "degF"}
    assert table_of(run("trendtable", **given)).slope[0] == pytest.approx(1, abs=0.15)
    assert table_of(run("diagnostics", **given))["mean"][0] == pytest.approx(MONTHLY.mean())
    forecast = run("forecasttable", **given)["OUTPUT"]
    again = api.read_series(forecast, value_field="forecast")
    assert (again.forecast_units[0], again.forecast.mean()) == ("degC", pytest.approx(13.2, abs=0.4))


def test_a_lone_unit_is_not_that_of_a_driver_of_another_kind():
    table = pd.DataFrame({"date": MONTHS, "air": MONTHLY * 1.8 + 32, "tmin": MONTHLY * 0.9 + 32, "wind": RAIN[:144]})
    found = api.diagnostics(table, value_field="air", drivers=["tmin", "wind"], units="degF").descriptive
    means = found.query("season == 'all'")["mean"].tolist()
    assert means == pytest.approx([MONTHLY.mean(), MONTHLY.mean() / 2, RAIN[:144].mean()])


def test_a_rate_of_rain_becomes_the_amount_in_each_step():
    found = api.read_series(pd.DataFrame({"date": MONTHS, "prcp (mm/day)": 2.0}))
    assert (found.iloc[:2, 2].tolist(), found.iloc[0, 3]) == ([62, 56], "mm")


def test_a_cube_shows_the_unit_of_stations_or_the_tool_asks():
    cold = MONTHLY - 12
    cube = write_cube("t2m.tif", cold, MONTHS)
    stations = pd.DataFrame({"station": "a", "lon": 10.5, "lat": 49.5, "date": MONTHS, "tmean": cold * 1.8 + 32})
    assert api.read_series(stations).tmean_units[0] == "degrees"
    assert api.evaluate(cube, stations).rmse[0] == pytest.approx(0, abs=1e-4)
    sampled = api.sample_stations(cube, stations, observations=stations)
    assert (sampled.tmean_units[0], sampled.tmean.to_numpy()) == ("degC", pytest.approx(cold))
    with pytest.raises(api.LandThermError, match="Set UNITS to degC or degF"):
        api.evaluate(cube, stations.assign(tmean=cold + 11))


def test_rain_in_inches_is_not_scored_against_millimetres():
    observed = pd.DataFrame({"date": days("2001", 730, "D"), "PRCP (in)": RAIN / 25.4})
    predicted = observed.rename(columns={"PRCP (in)": "predicted"})
    with pytest.raises(api.LandThermError, match="predicted=in"):
        api.evaluate(predicted, observed)
    assert api.evaluate(predicted, observed, units="predicted=in").rmse[0] == pytest.approx(0, abs=1e-6)
