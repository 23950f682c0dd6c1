"""Orbit drift: the correction, the period of a trend, and what cubes and tables record of it."""

import pickle
import re
from pathlib import Path

import drift_cases as cases
import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr
from affine import Affine
from qgis.core import QgsApplication

from helpers import Log, Result, run, table_of, write_nc, write_tif, write_zones
from landtherm import api
from landtherm.processing.core.read.cubes.reader import ReadOptions, open_cube
from landtherm.processing.core.runtime.job import Job

DAY, NIGHT = "LST_Day_1km", "LST_Night_1km"
DATES = cases.dates_of("month")
STABLE = DATES.year < 2022
ZONE = {"all of it": shapely.box(-1, 31, 1, 33)}


@pytest.fixture(scope="module")
def stations(data):
    return cases.station_cycles(data)


@pytest.fixture(scope="module")
def tucson(stations):
    return stations["Tucson"]


@pytest.fixture(scope="module")
def terra(tucson):
    layers = cases.drifting_layers(tucson, "Terra", np.random.default_rng(1), 40, DATES)
    return cases.as_download(layers, DATES, tucson[0], "MOD11A2").assign_attrs(title="MOD11C3.061")[[DAY, NIGHT]]


@pytest.fixture(scope="module")
def corrected(terra):
    return api.build_cube(terra, variable=DAY)


@pytest.mark.parametrize(("satellite", "time"), cases.OVERPASSES)
def test_the_correction_removes_most_of_the_stations_error(stations, satellite, time):
    errors, left = zip(*(cases.station_errors(station, satellite, time) for station in stations.values()), strict=True)
    assert 1 - cases.rms(left) / cases.rms(errors) > (0.75 if time == "Day" else 0.5)
    before, left_out = cases.errors_when_left_out(stations, satellite, time)
    assert 1 - left_out / before > (0.75 if time == "Day" else 0.5)


def test_terra_and_aqua_agree_again_in_iran(data):
    assert cases.iran_differences(data, "keep").loc[2022:].round(2).tolist() == [-0.3, -0.82, -0.86]
    assert cases.iran_differences(data, "auto").loc[2022:].abs().max() < 0.35


def test_the_iranian_sites_agree_as_cubes_too(data):
    found = []
    for product in ("MOD21C3", "MYD21C3"):
        for time in ("Night", "Day"):
            rows = pd.read_csv(cases.iran_table(data, product, time), na_values=-999)
            sites = rows.pivot_table("mean", "date", "St_ID")
            place = Affine(0.05, 0, 50, 0, -0.05, 36.8)
            path = write_tif(f"{product}_LST_{time}.tif", sites.to_numpy("f4")[:, None], sites.index, transform=place)
        found.append(api.build_cube(path).isel(y=0).to_pandas())
    assert cases.terra_less_aqua(*found).loc[2022:].abs().max() < 0.35


@pytest.mark.parametrize(("satellite", "time"), cases.OVERPASSES)
def test_default_trends_are_true_and_keep_their_error_rates(stations, satellite, time):
    both, one, uncorrected = cases.trend_scores(stations, satellite, time, 400, "month").values()
    for scores in (both, one):
        assert abs(scores["bias"]) < 0.15 < abs(uncorrected["bias"])
        assert scores["false"] <= 0.07
        assert scores["held"] >= 0.9
    assert one["end"] == 2021
    assert both["end"] >= (2025 if time == "Night" else 2023)
    assert both["rms"] <= one["rms"] * (0.9 if time == "Night" else 1)


def test_only_the_drifted_values_change_and_no_step_is_lost(terra, corrected):
    for rule in ("keep", "exclude"):
        raw = api.build_cube(terra, variable=DAY, drift=rule)
        assert (len(raw), raw.drift, corrected.drift) == (len(DATES), "uncorrected", "corrected")
        assert raw.values[STABLE].tobytes() == corrected.values[STABLE].tobytes()
    assert np.array_equal(np.isnan(raw), np.isnan(corrected))
    assert 5 < float((corrected - raw).sel(time="2026").mean()) < 10
    assert np.array_equal(api.build_cube(terra, variable=DAY, start=2025), corrected.loc["2025":], equal_nan=True)


@pytest.mark.parametrize("suffix", ["tif", "nc"])
def test_nothing_is_corrected_twice(terra, corrected, suffix):
    for time in ("Night", "Day"):
        api.build_cube(terra, f"{time}.{suffix}", variable=f"LST_{time}_1km")
    assert np.array_equal(api.build_cube(f"Day.{suffix}"), corrected, equal_nan=True)
    xr.testing.assert_equal(api.trend(f"Day.{suffix}").p, api.trend(terra, variable=DAY).p)


def test_derived_cubes_keep_the_period_and_the_error(terra, corrected):
    direct = api.trend(corrected)
    assert direct.period == "2003 to 2023, corrected for orbit drift"
    assert api.project_trend(corrected).period == direct.period
    years = api.aggregate(api.fill_gaps(corrected), period="year")
    for cube in (years, api.anomalies(corrected), api.anomalies(corrected, method="standardised")):
        assert api.trend(cube).period == direct.period
    assert api.trend(corrected, drift="exclude").period == "2003 to 2021, before orbit drift"
    assert api.trend(corrected, drift="keep").period == "2003 to 2026, corrected for orbit drift"
    assert api.trend(terra, variable=DAY, drift="keep").period == "2003 to 2026, with orbit drift"
    assert api.trend(terra, variable=DAY, end=2020).period == "2003 to 2020"


@pytest.mark.parametrize("test", ["autocorrelated", "seasonal"])
def test_a_shared_error_widens_the_confidence_interval_by_its_slope(corrected, test):
    exact = corrected.assign_attrs(drift="none", shared_errors="")
    plain = api.trend(exact, test=test)
    # An error that grows by 0.2 a decade.
    wide = api.trend(exact.assign_attrs(shared_errors="2000:0 2030:0.6"), test=test)
    assert np.array_equal(wide.slope, plain.slope)
    assert np.allclose(wide.slope_high - wide.slope, np.hypot(plain.slope_high - plain.slope, 1.96 * 0.2), atol=1e-3)
    assert np.allclose(wide.z, plain.slope / np.hypot(plain.slope / plain.z, 0.2), atol=0.02)
    assert (wide.p >= plain.p).all()


@pytest.mark.parametrize("name", ["series.csv", "series.xlsx", "series.gpkg", None])
def test_series_tables_carry_what_was_done(corrected, name):
    rows = api.zonal_series(corrected, write_zones(ZONE), name)
    table = name or rows
    assert np.allclose(api.read_series(table)[DAY], rows[DAY])
    for test in ("autocorrelated", "yue-wang"):
        found = api.trend_table(table, test=test).iloc[0]
        exact = api.trend_table(rows.drop(columns=f"{DAY}_record"), test=test, end=2023, drift="keep").iloc[0]
        assert (found.n, found.slope) == (21 * 12, pytest.approx(exact.slope))
        assert found.slope_high > exact.slope_high
        assert abs(found.z) < abs(exact.z)
        assert found.change_p > exact.change_p or exact.change_p == 1


def test_uncorrected_years_do_not_leak_into_the_stable_ones(terra):
    for tool in (api.fill_gaps, api.anomalies):
        assert np.array_equal(tool(terra[[DAY]])[STABLE], tool(terra[[DAY]], end=2021), equal_nan=True)
    described = api.diagnostics(api.zonal_series(terra[[DAY]], write_zones(ZONE))).descriptive
    assert described.n.max() == STABLE.sum()


def test_files_of_the_last_release_keep_to_the_stable_years(terra):
    raw = api.build_cube(terra, variable=DAY, drift="keep")
    raw.attrs = {name: value for name, value in raw.attrs.items() if "drift" not in name and name != "overpass"}
    assert api.trend(raw).period == "2003 to 2021, before orbit drift"
    rows = api.zonal_series(raw, write_zones(ZONE))[["zone", "date", DAY, f"{DAY}_valid"]]
    assert api.trend_table(rows).n[0] == STABLE.sum()
    assert api.trend_table(rows[["date", DAY]].assign(**{NIGHT: rows[DAY]})).n[0] == STABLE.sum()
    viirs = api.zonal_series(raw.assign_attrs(platform="NOAA-20"), "zones.gpkg")
    assert api.trend_table(viirs).n[0] == len(DATES)


@pytest.mark.parametrize("satellite", ["Terra", "Aqua"])
def test_an_export_that_names_no_satellite_is_corrected_only_with_view_times(tucson, satellite):
    layers = cases.drifting_layers(tucson, satellite, np.random.default_rng(2), 10, DATES)
    download = cases.as_download(layers, DATES, tucson[0], "unnamed")

    def export(names):
        bands = [f"{date:%Y_%m_%d}_{name}" for name in names for date in DATES]
        place = Affine(0.01, 0, 0, 0, -0.01, tucson[0])
        return write_tif("export.tif", np.concatenate([download[name] for name in names]), bands, transform=place)

    log = Log()
    trend = Result(run("trend", log, INPUT=export([DAY, NIGHT]), VARIABLE=DAY))
    assert trend.tags["period"] == "2003 to 2021, before orbit drift"
    assert "Terra's or Aqua's" in log
    cube = api.build_cube(export([DAY, NIGHT, "Day_view_time"]), variable=DAY)
    assert (cube.drift, cube.platform) == ("corrected", satellite)


@pytest.mark.parametrize("product", ["MOD11A2", "MOD11C3"])
def test_view_times_give_the_real_time(tucson, product):
    layers = cases.drifting_layers(tucson, "Terra", np.random.default_rng(3), 60, DATES, swath=0.8, noise=0)
    trend = cases.planted(DATES, 60)[1]
    download = cases.as_download(layers, DATES, tucson[0], product)
    if product == "MOD11C3":
        # At 105 degrees west, in fifths of an hour of UTC.
        utc = download.Day_view_time.copy(data=np.rint((download.Day_view_time.values / 10 + 7) * 5).astype("uint8"))
        download = download.assign(Day_view_time=utc.assign_attrs(scale_factor=0.2)).assign_coords(
            lon=download.lon - 105
        )
    truth = tucson[1][DATES.month - 1, 105][:, None] + trend

    def error(source):
        values = api.build_cube(source, variable=DAY, step="month").values.reshape(len(DATES), -1)
        return cases.rms((values - truth)[~STABLE])

    assert error(download) < 0.65 * error(download[[DAY, NIGHT]])


def test_the_night_is_found_in_files_beside_the_days(terra):
    recent = terra.sel(time=slice("2019", "2023"))
    place = Affine(0.01, 0, -0.005, 0, -0.01, float(terra.lat[0]) + 0.005)
    for name in (DAY, NIGHT):
        for date, values in zip(recent.time.to_index(), recent[name].values, strict=True):
            write_tif(f"d/MOD11C3.061_{name}_doy{date:%Y%j}_aid0001.tif", values, transform=place, nodata=0)
    found = api.build_cube(sorted(Path("d").glob("*Day*")))
    assert np.array_equal(found, api.build_cube(recent, variable=DAY), equal_nan=True)
    assert found.drift == "corrected"


@pytest.mark.parametrize("latitude", [-45.0, 0.0, 80.0])
def test_the_correction_follows_the_sun_on_a_projected_grid(latitude):
    place = {"crs": "+proj=sinu +R=6371007.181", "transform": Affine(926.6, 0, 0, 0, -926.6, latitude * 111195)}
    dates = cases.dates_of("month", 2019)
    for product, value in (("MOD21A1N", 14000), ("MOD21A1D", 14500)):
        bands = [f"{date:%Y_%m_%d}_LST_1KM" for date in dates]
        path = write_tif(f"{product}.tif", np.full((len(dates), 1, 2), value, "uint16"), bands, **place)
    added = (api.build_cube(path, step="month") - (290 - 273.15)).sel(time="2026").values[:, 0, 0]
    assert (added > -0.5).all()
    assert added.max() < 10
    # Mornings warm most steeply in winter, for the same difference between day and night, but not in the polar night.
    assert {-45: added[5] > added[11] + 1, 0: np.ptp(added) < 1.5, 80: abs(added[11]) < 0.01}[latitude]


def test_a_point_sample_is_corrected_like_the_cube(terra, corrected):
    columns = {f"MOD11C3_061_{name}": terra[name].values[:, 0, 0] * 0.02 for name in (DAY, NIGHT)}
    rows = pd.DataFrame({"ID": "a", "Latitude": float(terra.lat[0]), "Longitude": 0.0, "Date": DATES, **columns})
    field = f"MOD11C3_061_{DAY}"
    assert np.allclose(api.read_series(rows, value_field=field)[field], corrected[:, 0, 0], atol=1e-3, equal_nan=True)
    no_place = api.describe(rows.drop(columns=["Latitude", "Longitude"]), variable=field).set_index("topic")
    assert "latitude" in no_place.reason["Orbit drift"]


def test_too_few_stable_years_are_refused_with_a_way_out(terra):
    short = terra.sel(time=slice("2020", None))
    with pytest.raises(api.LandThermError, match=r"2 years that are free of orbit drift.*DRIFT=keep"):
        api.trend(short, variable=DAY)
    assert api.trend(short, variable=DAY, drift="keep").period == "2020 to 2026, with orbit drift"


def test_landsat_7_loses_its_drifted_scenes_and_landsat_8_none():
    def scenes(sensor, band, years, day, value):
        name = "{0}/{0}_L2SP_047027_{1}07{2}_20250101_02_T1_ST_{3}.TIF"
        return [write_tif(name.format(sensor, y, day, band), np.full((2, 2), value(y), "uint16")) for y in years]

    seven = scenes("LE07", "B6", range(2008, 2024), 10, lambda year: 45000 - 900 * max(year - 2017, 0))
    eight = scenes("LC08", "B10", range(2014, 2026), 18, lambda year: 45000)
    assert api.trend(seven).period.startswith("2008 to 2017")
    mixed = api.trend(api.build_cube(seven + eight))
    assert (mixed.period[:12], int(mixed.n[0, 0]), float(mixed.slope[0, 0])) == ("2008 to 2025", 10 + 12, 0)
    assert "drift" not in api.trend(eight).period


def test_the_forecasts_trend_line_leaves_the_drift_out(terra, corrected):
    def warming(source, **options):
        years = api.forecast(source, steps=120, **options).forecast.groupby("time.year").mean(...)
        return float(years.sel(year=2036) - years.sel(year=2031)) * 2

    assert warming(terra[[DAY]], drift="keep") < -1
    assert warming(terra[[DAY]]) == pytest.approx(cases.PLANTED / 2, abs=0.2)
    assert warming(corrected) == pytest.approx(cases.PLANTED / 2, abs=0.2)
    reach = [
        api.forecast(corrected[:, :1, :2].assign_attrs(shared_errors=errors), steps=120, drift="keep").upper[-1]
        for errors in ("", corrected.shared_errors)
    ]
    assert (reach[1] > reach[0]).all()


def test_blocks_and_other_processes_give_the_same_values(terra, corrected):
    with Job("read") as job:
        cube = pickle.loads(pickle.dumps(open_cube(write_nc("MOD11C3.nc", terra), job, ReadOptions(DAY))))
    window = cube.grid.whole._replace(column=3, width=5)
    assert np.array_equal(cube.read(window, cube.bands[-7:], None), corrected[-7:, :, 3:8], equal_nan=True)


def test_the_sample_shows_its_planted_trend_through_the_chain():
    sample = run("sampledata", DRIFT=True)
    planted = Result(sample["PLANTED_TREND"]).values[0]
    outputs = {"trend": "trend.tif", "report": "report.html", "map": "map.png"}
    outputs = {name: Path(file) for name, file in outputs.items()}
    run("chaintrendmap", INPUT=[sample["LST"]], VARIABLE=DAY, **outputs)
    found = Result("trend.tif")
    assert "corrected for orbit drift" in found.tags["period"]
    assert abs(np.nanmean(found["slope"] - planted)) < 0.1
    page = Path("report.html").read_text()
    raw, *sound = map(float, re.findall(r">([+-]\d\.\d\d)<", page.partition("Orbit drift</h2>")[2])[:3])
    assert raw < np.nanmean(planted) - 0.5
    assert np.allclose(sound, np.nanmean(planted), atol=0.12)


def test_every_tool_that_reads_dated_temperatures_has_the_parameter(terra):
    tools = QgsApplication.processingRegistry().providerById("landtherm").algorithms()
    dated = {tool.name() for tool in tools if tool.parameterDefinition("START") or tool.name().startswith("chain")}
    assert {tool.name() for tool in tools if tool.parameterDefinition("DRIFT")} >= dated - {"albedo", "vegetationindex"}
    series = run("zonalseries", INPUT=[write_nc("a.nc", terra)], VARIABLE=DAY, ZONES=write_zones(ZONE), DRIFT="keep")
    assert table_of(run("trendtable", INPUT=series["OUTPUT"])).n[0] == STABLE.sum()
