"""What a raster's numbers mean is decided by evidence, or asked."""

import numpy as np
import pandas as pd
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pandas.tseries.offsets import MonthEnd

from helpers import Log, Result, dataset, days, run, write_cube, write_nc, write_tif
from landtherm import api
from landtherm.processing.core.products import catalogue, units

NOISE = np.random.default_rng(0).normal(size=(20, 20))
FINE, COARSE = Affine(0.1, 0, 10, 0, -0.1, 50), Affine(1, 0, 10, 0, -1, 50)


def first(source, **options):
    cube = api.build_cube(source, **options)
    return float(cube[0].mean()), cube.attrs.get("units"), str(cube.time.values[0])[:10], cube.attrs["step"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("millimeters", (1, "step")),
        ("metres", (1000, "step")),
        ("m of water equivalent", (1000, "step")),
        ("kg m**-2", (1, "step")),
        ("mm/dekad", (1, "step")),
        ("inches", (25.4, "step")),
        ("kg/(m^2 s)", (86400, "day")),
        ("kg m-2 s-1", (86400, "day")),
        ("kg/m2/s", (86400, "day")),
        ("m s-1", (86_400_000, "day")),
        ("mm/3hr", (8, "day")),
        ("mm d-1", (1, "day")),
        ("mm per month", (1, "month")),
        ("mm/m", (1, "month")),
        ("kg m-2 month-1", (1, "month")),
        ("mmHg", None),
        ("days", None),
        ("ms", None),
    ],
)
def test_spellings_of_precipitation_units(text, expected):
    assert units.precipitation_unit(text) == expected


@pytest.mark.parametrize("text", ["0.1 degC", "tenths of degC", "degC/10", "degC x 10", "[degC*0.1]", "1/10 degC"])
def test_spellings_of_a_factor(text):
    assert units.split_factor(text) == (0.1, "degC")


IMERG = "MS.MRG.3IMERG.20210401-S000000-E235959"


@pytest.mark.parametrize(
    ("name", "stored", "expected"),
    [
        (f"3B-MO-GIS.{IMERG}.04.V07B.tif", np.uint16(250), (180, "mm", "2021-04-01", "month")),
        (f"3B-MO-GIS.{IMERG}.04.V07B.total.accum.tif", np.uint16(180), (180, "mm", "2021-04-01", "month")),
        (f"3B-DAY-GIS.{IMERG}.2700.V07B.tif", np.uint16(5), (12, "mm", "2021-04-01", "day")),
        (f"3B-DAY-GIS.{IMERG}.2700.V07B.total.accum.tif", np.uint16(120), (12, "mm", "2021-04-01", "day")),
        (
            "3B-HHR-L.MS.MRG.3IMERG.20210403-S233000-E235959.1410.V07B.3day.tif",
            np.uint16(75),
            (7.5, "mm", "2021-04-01", "3-day"),
        ),
        ("CHELSA_pr_04_2015_V.2.1.tif", np.uint16(5500), (55, "mm", "2015-04-01", "month")),
        ("CHELSA_tasmax_04_2015_V.2.1.tif", np.uint16(2932), (20.05, "degC", "2015-04-01", "month")),
        ("CHELSA_prec_1999_04_V1.2.1.tif", np.uint16(55), (55, "mm", "1999-04-01", "month")),
        ("TerraClimate_tmmn_2015_04.tif", np.int16(215), (21.5, "degC", "2015-04-01", "month")),
        ("PRISM_ppt_stable_4kmM3_201504_bil.tif", np.float32(2.5), (2.5, "mm", "2015-04-01", "month")),
        ("prism_tmax_us_25m_20150403.tif", np.float32(2.5), (2.5, "degC", "2015-04-03", "day")),
        ("daymet_v4_prcp_annttl_na_2015.tif", np.float32(20), (20, "mm", "2015-01-01", "year")),
        ("wc2.1_2.5m_prec_2015-04.tif", np.int16(3), (3, "mm", "2015-04-01", "month")),
        (
            "ECOv002_L2T_LSTE_26860_001_10SGD_20230401T203733_0710_01_LST.tif",
            np.float32(300),
            (26.85, "degC", "2023-04-01", "irregular"),
        ),
        ("LST_N28E077_2015.tif", np.float32(20), (20, "degC", "2015-01-01", "year")),
        ("RootMoist_tavg_2015.tif", np.float32(280), (280, None, "2015-01-01", "year")),
        ("rain_days_2015.tif", np.float32(12), (12, None, "2015-01-01", "year")),
        ("temp_ndvi_2015.tif", np.int16(6500), (0.65, "1", "2015-01-01", "year")),
        ("tmax_2015.tif", np.float32(86), (30, "degC", "2015-01-01", "year")),
        ("lst_2015.tif", np.uint16(44000), (26.243, "degC", "2015-01-01", "year")),
    ],
)
def test_what_a_name_and_its_values_come_to(name, stored, expected):
    assert first(write_tif(name, [stored])) == (pytest.approx(expected[0], abs=1e-3), *expected[1:])


@pytest.mark.parametrize(
    "name", ["MOD11A2x", "my_imerg_total", "chirps_anomaly", "SRTM_slope", "N36E069_Map", "LC08_x"]
)
def test_a_fragment_names_no_product(name):
    assert catalogue.product_in(f"{name}.tif") is None


def test_cru_passes_over_its_station_counts():
    variables = {"pre": ([3.0, 4], {"units": "mm/month"}), "stn": ([8, 8], {}), "mae": ([1.0, 1], {})}
    path = write_nc("cru_ts4.08.2011.2020.pre.dat.nc", dataset(variables, ["2011-01-16", "2011-02-15"]))
    assert first(path) == (3, "mm", "2011-01-01", "month")


@pytest.mark.parametrize(
    ("name", "stored", "readings", "answer", "value"),
    [
        ("tmax_2015.tif", np.int16(285), "K or 0.1 degC", "0.1 degC", 28.5),
        ("tmmx_2015.tif", np.float32(285.5), "0.1 degC or K", "K", 12.35),
        ("tmean_2015.tif", np.int16(2900), "0.1 K or 0.01 degC", "0.01 degC", 29),
        ("precipitation_2015_04.tif", np.float32(0.125), "mm or m or mm/day or mm/hr", "mm/hr", 90),
        ("CHELSA_pr_04_2015_V.2.1.tif", np.float32(90.5), "0.01 mm or mm", "mm", 90.5),
        ("ndvi_2015.tif", np.uint8(65), "such as 0.01", "0.01", 0.65),
    ],
)
def test_real_ambiguity_is_asked_about_and_the_answer_is_obeyed(name, stored, readings, answer, value):
    path = write_tif(name, [stored])
    with pytest.raises(api.LandThermError, match=f"UNITS.*{readings}"):
        api.build_cube(path)
    assert first(path, units=answer)[0] == pytest.approx(value, abs=1e-3)


@given(st.floats(-30, 35), st.sampled_from(["K", "degC", "0.1 degC", "0.1 K", "0.01 degC", "0.02 K"]))
def test_an_unlabelled_temperature_is_right_or_asked_about(mean, unit):
    factor, base = units.split_factor(unit)
    celsius = mean + 2 * NOISE
    stored = (celsius + 273.15 * (base == "K")) / factor
    array = dataset(
        {"lst": (stored[None] if factor == 1 else stored[None].round().astype("i4"), {})},
        ["2001"],
        range(20),
        range(20),
    )
    try:
        found = float(api.build_cube(array).mean())
    except api.LandThermError as error:
        assert unit in str(error)  # noqa: PT017
    else:
        assert found == pytest.approx(celsius.mean(), abs=0.1)


@pytest.mark.parametrize("name", ["precip_anomaly", "precip"])
def test_rain_anomalies_keep_their_sign(name):
    values = 40 * NOISE.ravel()[:48]
    cube = api.build_cube(dataset({name: (values, {"units": "mm"})}, days("2001", 48, "MS")))
    assert cube.values[:, 0, 0] == pytest.approx(values, abs=1e-4)


def test_an_anomaly_in_fahrenheit_is_only_scaled():
    assert first(dataset({"tmax_anomaly": ([1.8, 0], {"units": "degF"})}, days("2001", 2, "MS")))[0] == pytest.approx(1)


def test_undeclared_codes_in_a_temperature_are_missing():
    values = np.where(NOISE > 0, 99.9, 25 + NOISE).astype("float32")
    assert first(write_tif("tmax_2015.tif", values))[0] == pytest.approx(values[NOISE <= 0].mean())


def test_a_border_of_zeros_is_missing_whatever_the_declared_fill():
    values = np.tile(25 + NOISE, (3, 1, 1))
    values[:, :4] = 0
    cube = api.build_cube(write_cube("lst.tif", values, days("2001", 3, "MS"), nodata=9999))
    assert np.isnan(cube.values).sum() == 3 * 4 * 20


@pytest.mark.parametrize(
    "name",
    [
        "Annual_NLCD_LndCov_2019_CU_C1V0",
        "U2018_CLC2012_V2020_20u1",
        "C3S-LC-L4-LCCS-Map-300m-P1Y-2019-v2.1.1",
        "ESA_WorldCover_10m_2020_v100_S03E036_Map",
        "lulc_2019",
    ],
)
def test_land_cover_takes_the_most_common_class(name):
    path = write_tif(f"{name}.tif", np.where(NOISE > 0.8, 10, 80), dtype="uint8", transform=FINE)
    assert (api.build_cube(path, reference=write_tif("grid.tif", np.ones((2, 2)), transform=COARSE)) == 80).all()


@pytest.mark.parametrize(
    ("name", "total"),
    [
        ("GHS_POP_E2015_GLOBE_R2023A_54009_1000_V1_0", 400),
        ("gpw_v4_population_count_rev11_2015_30_sec", 400),
        ("landscan-global-2015", 400),
        ("population_2015", 400),
        ("population_density_2015", 4),
    ],
)
def test_people_are_summed_and_their_density_is_averaged(name, total):
    path = write_tif(f"{name}.tif", np.ones((20, 20)), transform=FINE)
    assert api.build_cube(path, reference=write_tif("grid.tif", np.ones((2, 2)))).sum() == pytest.approx(total)


def test_unknown_codes_are_not_averaged_unasked():
    path = write_tif("soils_2015.tif", np.where(NOISE > 0.8, 10, 80), dtype="uint8", transform=FINE)
    grid = write_tif("grid.tif", np.ones((2, 2)))
    with pytest.raises(api.LandThermError, match=r"may be class codes.*RESAMPLING"):
        api.build_cube(path, reference=grid)
    assert (api.build_cube(path, reference=grid, resampling="mode") == 80).all()


@pytest.mark.parametrize("cell", [0.1, 0.25])
@pytest.mark.parametrize("is_running", [False, True])
def test_era5s_hours_are_told_by_their_values_not_their_grid(cell, is_running):
    hourly = np.abs(NOISE.ravel()[:48]) / 1000
    stored = hourly.reshape(2, 24).cumsum(axis=1).ravel() if is_running else hourly
    time = pd.date_range("2020-01-01 01:00", periods=48, freq="h")
    cube = api.build_cube(dataset({"tp": (stored, {"units": "m"})}, time, lon=(10, 10 + cell)))
    assert cube.values[:, 0, 0] == pytest.approx(hourly * 1000, abs=1e-4)


def test_monthly_era5_rain_as_daily_means_totals_or_unclear():
    def rain(metres, frequency):
        return dataset({"tp": ([metres] * 2, {"units": "m"})}, days("2021-04", 2, frequency))

    assert first(rain(0.003, "MS"))[0] == pytest.approx(90)
    assert first(rain(0.09, MonthEnd()))[0] == pytest.approx(90)
    with pytest.raises(api.LandThermError, match="total, the mean of its days"):
        api.build_cube(rain(0.003, MonthEnd()))
    monsoon = rain(0.045, "MS")
    monsoon["tp"].attrs["GRIB_stepType"] = "avgad"
    with pytest.raises(api.LandThermError, match="total, the mean of its days"):
        api.build_cube(monsoon)
    assert first(monsoon, units="m/day")[0] == pytest.approx(1350)


def test_a_band_that_differs_between_landsats_is_not_mixed():
    for scene in ("LE07_L2SP_047027_20020704_20200822", "LC09_L2SP_047027_20220704_20220822"):
        write_tif(f"in/{scene}_02_T1_SR_B3.TIF", [9000], dtype="uint16")
    with pytest.raises(api.LandThermError, match="not the same part of the spectrum"):
        api.build_cube("in", variable="SR_B3")


def test_ecostress_scenes_keep_their_times_and_lose_their_clouds():
    for time, shift in (("2022150101500", 0), ("2022150221045", 0.3)):
        place = {"transform": Affine(1, 0, 10 + shift / 10, 0, -1, 50)}
        for layer, values in (("LST", [15000] * 4), ("QC", [0, 1, 3, 0]), ("cloud_mask", [0, 0, 0, 1])):
            write_tif(f"in/ECO_L2_LSTE.002_{layer}_doy{time}_aid0001.tif", values, dtype="uint16", **place)
    cube = Result(run("buildcube", Log(), INPUT=["in"]))
    assert cube.names == ["2022-05-30T10:15:00", "2022-05-30T22:10:00"]
    np.testing.assert_allclose(cube.flat, [26.85, 26.85, np.nan, np.nan] * 2, atol=1e-4)


def test_viirs_ranks_its_reliability_differently():
    write_tif("in/VNP13A1.002__500_m_16_days_pixel_reliability_doy2020001_aid0001.tif", [0, 3, 4], dtype="int16")
    write_tif("in/VNP13A1.002__500_m_16_days_NDVI_doy2020001_aid0001.tif", [5000, -4000, 5000], dtype="int16")
    np.testing.assert_allclose(api.build_cube("in").values.ravel(), [0.5, -0.4, np.nan])


@pytest.mark.parametrize(
    ("per_degree", "zero", "tags"),
    [
        (50, 0, {"units": "degC", "scale_factor": 0.02}),
        (100, 0, {"units": "0.01 degC"}),
        (10, 273.15, {"units": "0.1 K"}),
    ],
)
def test_a_modis_layer_that_was_packed_again_keeps_every_value(per_degree, zero, tags):
    celsius = np.array([-12.5, 0, 8.5, 31])
    stored = np.rint((celsius + zero) * per_degree).astype("int16")
    data = dataset({"LST_Day_1km": (stored, tags | {"_FillValue": np.int16(-32768)})}, days("2020", 4, "MS"))
    cube = api.build_cube(write_nc("packed.nc", data))
    np.testing.assert_allclose(cube[:, 0, 0], celsius, atol=0.051)
