"""Every product: a real file against an independent reading, or else one built from its specification."""

import gzip
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from osgeo import gdal
from qgis.core import QgsProcessingException

from helpers import Log, Result, dataset, days, needs_rasterio_hdf4, run, write_nc, write_tif
from landtherm import api
from landtherm.processing.core.read.raster_files import gdal_layers

MONTHLY_DAYS = "days in month"


@pytest.mark.parametrize(
    ("path", "variable", "units", "step", "scale", "offset"),
    [
        ("erai-global-monthly/*.nc", "t2m", "degC", "month", 1, 0),
        ("era5-peru-monthly/*.nc", "t2m", "degC", "month", 1, 0),
        ("era5-peru-monthly/*.nc", "tp", "mm", "month", (1, MONTHLY_DAYS), 0),
        ("era5-dhaka-skin-daily/*.nc", "skt_max", "degC", "day", 1, 0),
        ("imd-india-daily/*.nc", "tmin", "degC", "day", 1, 0),
        ("ncep-iberia-winter-daily/*.nc", "pr", "mm", "day", 1, 0),
        ("ncep-iberia-winter-daily/*.nc", "psl", "hPa", "day", 1, 0),
        ("texas-monthly-2001-2022/*.nc", "lst_day_z", "1", "month", 1, 0),
        ("gldas-chirps-era5land/chirps*", "precip", "mm", "day", 1, 0),
        ("gldas-chirps-era5land/*t2m*", "t2m", "degC", "month", 1, -273.15),
        ("gldas-chirps-era5land/*prcp*", "tp", "mm", "month", (1000, MONTHLY_DAYS), 0),
        ("gldas-chirps-era5land/GLDAS*", "SoilMoi10_40cm_inst", "m3 m-3", "3-hour", 1 / 300, 0),
        ("buffalo-appeears-2000-2017/MOD13A2*", "_1_km_16_days_EVI", "1", "16-day", 1, 0),
        ("buffalo-appeears-2000-2017/MCD12Q1*", "Land_Cover_Type_1", "class number", "year", 1, 0),
    ],
)
def test_real_netcdf_files_equal_xarrays_reading(data, path, variable, units, step, scale, offset):
    [path] = data.glob(path)
    cube = api.build_cube(path, variable=variable, quality="any")
    with xr.open_dataset(path) as file:
        expected = file[variable].sortby(file[variable].dims[1], ascending=False).load()
    factor = scale[0] * expected.time.dt.days_in_month.values[:, None, None] if isinstance(scale, tuple) else scale
    values = expected.values * factor + offset
    np.testing.assert_allclose(cube.values, np.maximum(values, 0) if units == "mm" else values, atol=1e-4, rtol=1e-6)
    assert (cube.attrs["units"], cube.attrs["step"]) == (units, step)
    assert list(cube.time.dt.strftime("%Y-%m-%d").values) == list(expected.time.dt.strftime("%Y-%m-%d").values)
    np.testing.assert_allclose(cube.x, expected[expected.dims[2]], atol=1e-4)
    np.testing.assert_allclose(cube.y, expected[expected.dims[1]], atol=2e-3)


def hdf_layer(path, ending):
    [name] = [name for name, _ in gdal.Open(str(path)).GetSubDatasets() if name.strip('"').endswith(ending)]
    return gdal.Open(name).ReadAsArray().astype(float)


def good_lst(codes):
    return (codes % 4 <= 1) & (codes < 128)


@pytest.mark.parametrize(
    ("product", "variable", "layer", "flags", "good", "fill", "scale", "offset", "span"),
    [
        (
            "MOD11A1",
            "LST_Night_1km",
            "LST_Night_1km",
            "QC_Night",
            good_lst,
            0,
            0.02,
            -273.15,
            ("2021-08-15", "2021-08-16"),
        ),
        ("MOD11B2", "LST_Day_6km", "LST_Day_6km", "QC_Day", good_lst, 0, 0.02, -273.15, ("2017-01-01", "2017-01-09")),
        ("MOD13A2", "NDVI", "NDVI", "reliability", lambda q: q <= 1, -3000, 1e-4, 0, ("2025-01-01", "2025-01-17")),
        (
            "MYD13A2",
            "1 km 16 days EVI",
            "EVI",
            "reliability",
            lambda q: q <= 1,
            -3000,
            1e-4,
            0,
            ("2025-01-09", "2025-01-25"),
        ),
        (
            "MCD43A3",
            "Albedo_WSA_shortwave",
            "WSA_shortwave",
            "Quality_shortwave",
            lambda q: q <= 1,
            32767,
            1e-3,
            0,
            ("2017-07-18", "2017-07-19"),
        ),
    ],
)
def test_real_hdf_granules_equal_gdals_reading(data, product, variable, layer, flags, good, fill, scale, offset, span):
    folder = data / "modis-hdf-granules"
    [path] = folder.glob(f"{product}.*")
    cube = Result(run("buildcube", FOLDER=folder, PRODUCT=product, VARIABLE=variable))
    stored = hdf_layer(path, layer)
    expected = np.where((stored != fill) & good(hdf_layer(path, flags)), stored * scale + offset, np.nan)
    assert np.isfinite(expected).sum() > 500
    np.testing.assert_allclose(cube.values[0], expected, atol=1e-5)
    assert (cube.names[0], cube.ends[0], cube.crs.to_dict()["proj"]) == (*span, "sinu")


@pytest.mark.skipif(not (gdal_layers.has_driver("HDF4") or gdal_layers.reads_hdf4()), reason="needs HDF4")
def test_an_open_choice_lists_the_variables(data):
    with pytest.raises(QgsProcessingException, match=r"one of: LST_Day_1km, LST_Night_1km\."):
        run("buildcube", INPUT=list((data / "modis-hdf-granules").glob("MOD11A1*")))
    with pytest.raises(QgsProcessingException, match=r"one of: LST_Day_1km, LST_Night_1km\."):
        run("buildcube", FOLDER=data / "croatia-2006")


def test_hdf4_without_its_driver_says_what_to_do(monkeypatch):
    monkeypatch.setattr(gdal_layers, "has_driver", lambda name: False)
    monkeypatch.setattr(gdal_layers, "reads_hdf4", lambda: False)
    Path("MOD11A2.A2020001.hdf").write_bytes(b"\x0e\x03\x13\x01")
    with pytest.raises(api.LandThermError, match=r"no HDF4 driver.*AppEEARS"):
        api.open_cube("MOD11A2.A2020001.hdf")


@needs_rasterio_hdf4
def test_qgiss_gdal_reads_the_granules_that_rasterios_cannot(data, monkeypatch):
    def read(path):
        return api.open_cube(path, variable=gdal_layers.gdal_layers(path)[0].variable).load()

    paths = sorted(data.glob("modis-hdf-granules/**/*.hdf"))[:3]
    expected = list(map(read, paths))
    monkeypatch.setattr(gdal_layers, "has_driver", lambda name: False)
    for path, cube in zip(paths, expected, strict=True):
        xr.testing.assert_equal(read(path), cube)
    assert expected


def stack(paths):
    return np.concatenate([Result(path).values for path in sorted(paths)]).astype(float)


def test_croatian_files_without_scale_or_nodata(data):
    cube = Result(run("buildcube", FOLDER=data / "croatia-2006/LST2006HR", VARIABLE="LST_Night_1km"))
    stored = stack(data.glob("croatia-2006/LST2006HR/*Night*"))
    np.testing.assert_allclose(cube.values, np.where(stored > 0, stored * 0.02 - 273.15, np.nan), atol=1e-5)
    assert (cube.names, cube.tags["step"], cube.crs.to_epsg()) == (days("2006", 46, "8D"), "8-day", 32633)


def test_hanoi_zeros_are_gaps(data):
    log = Log()
    cube = Result(run("buildcube", log, FOLDER=data / "hanoi-gee-monthly"))
    stored = stack(data.glob("hanoi-gee-monthly/*/*.tif"))
    np.testing.assert_allclose(cube.values, np.where(stored == 0, np.nan, stored), atol=1e-5)
    assert (cube.names[14:16], cube.tags["step"], cube.tags["units"]) == (["2023-03-01", "2023-05-01"], "month", "degC")
    assert "read as missing" in log


def test_real_zeros_stay():
    winter = np.round(np.random.default_rng(0).normal(0, 3, (60, 60)), 1)
    assert (api.build_cube(write_tif("lst_2020-01.tif", winter)).values[0] == winter.astype("float32")).all()
    mostly_zero = np.where(winter > 0, 25.0, 0)
    assert not api.build_cube(write_tif("lst_2020-02.tif", mostly_zero, nodata=-9999)).isnull().any()
    assert not api.build_cube(write_tif("rain_2020-02.tif", mostly_zero), units="mm").isnull().any()


def test_appeears_geotiff_pair(data):
    cube = Result(run("buildcube", FOLDER=data / "appeears-geotiff-qc", QUALITY="best"))
    stored, codes = stack(data.glob("appeears-geotiff-qc/*.tif"))
    np.testing.assert_allclose(
        cube.values[0], np.where((stored > 0) & (codes < 64) & (codes >= 0), stored * 0.02 - 273.15, np.nan), atol=1e-5
    )
    assert cube.names == ["2020-05-12"]


def test_the_chirps_year(data):
    cube = Result(run("buildcube", FOLDER=data / "afghanistan-zones"))
    np.testing.assert_array_equal(cube.values, stack(data.glob("afghanistan-zones/*.tif")))
    assert (cube.names, cube.ends, cube.tags["cell_method"]) == (["2023-01-01"], ["2024-01-01"], "sum")


def test_chirps_without_a_nodata_tag_and_gzipped():
    path = write_tif("chirps-v2.0.2020.01.6.tif", [10, 20, -9999], dtype="float32")
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    cube = api.build_cube(f"{path}.gz")
    assert (cube.mean(), cube.attrs["step"], str(cube.end_time.values[0])[:10]) == (15, "pentad", "2020-02-01")


def test_a_rate_and_a_total_come_out_alike():
    rate = api.build_cube(dataset({"pr": ([10.0, 10], {"units": "mm/day"})}, days("2001", 2, "MS")))
    flux = api.build_cube(dataset({"pr": ([10 / 86400] * 2, {"units": "kg m-2 s-1"})}, days("2001", 2, "MS")))
    assert rate.values[:, 0, 0] == pytest.approx(flux.values[:, 0, 0]) == [310, 280]


@pytest.mark.parametrize(
    ("product", "layer", "flags", "codes", "good", "best"),
    [
        ("MOD21A2", "LST_Day_1KM", "QC_Day", [0, 64, 192, 194], [1, 2], [2]),
        ("VNP21A2", "LST_Night_1KM", "QC_Night", [0, 64, 192, 194], [1, 2], [2]),
        ("MYD21A1D", "LST_1KM", "QC", [192, 1 << 14, 3 << 14, 2], [1, 2], [2]),
        ("MYD11C3", "LST_Night_CMG", "QC_Night", [0, 64, 192, 2], [0, 1], [0]),
    ],
)
def test_error_classes_of_each_lst_family(product, layer, flags, codes, good, best):
    write_tif(f"{product}.061_{flags}_doy2020001_aid0001.tif", codes, dtype="uint16")
    path = write_tif(f"{product}.061_{layer}_doy2020001_aid0001.tif", [15000] * 4, dtype="uint16")
    for quality, kept in (("good", good), ("best", best)):
        values = api.build_cube(path, quality=quality).values.ravel()
        assert np.flatnonzero(values == np.float32(26.85)).tolist() == kept


def test_landsat_scenes():
    for scene, stored in (
        ("047027_20201204_20210313", 44000),
        ("047028_20201204_20210314", 44010),
        ("047027_20210121_20210307", 45000),
    ):
        stem = f"scenes/LC08_L2SP_{scene}_02_T1"
        write_tif(f"{stem}_ST_B10.TIF", [stored, stored, stored, 0], dtype="uint16")
        write_tif(f"{stem}_SR_B4.TIF", [10000] * 4, dtype="uint16")
        write_tif(f"{stem}_QA_PIXEL.TIF", [64, 64 + 16, 8, 1], dtype="uint16")
    cube = Result(run("buildcube", FOLDER=Path("scenes")))
    assert (cube.names, cube.tags["step"]) == (["2020-12-04", "2021-01-21"], "irregular")
    np.testing.assert_allclose(
        cube.values[0, 0], [44000 * 0.00341802 + 149 - 273.15, np.nan, np.nan, np.nan], atol=1e-4
    )
    assert api.build_cube("scenes", variable="SR_B4")[0, 0, 0] == pytest.approx(0.075)


def test_an_earth_engine_stack_with_its_quality_bands():
    names = [
        f"{index}_2020_01_{day}_{layer}"
        for index, day in enumerate(("01", "09"))
        for layer in ("LST_Day_1km", "QC_Day")
    ]
    values = np.array([[15000, 0], [0, 0], [15050, 15050], [65, 193]], "uint16")[:, None]
    cube = Result(run("buildcube", INPUT=[write_tif("export.tif", values, names)]))
    np.testing.assert_allclose(cube.flat, [26.85, np.nan, 27.85, np.nan], atol=1e-5)
    assert cube.names == ["2020-01-01", "2020-01-09"]


def test_earth_engines_era5_land():
    names = [
        f"{month}_{layer}"
        for month in ("202001", "202002")
        for layer in ("soil_temperature_level_2", "total_precipitation_sum")
    ]
    path = write_tif("export.tif", np.array([280, 0.05, 281, 0.06], "float32").reshape(4, 1, 1), names)
    soil = api.build_cube(path, variable="stl2")
    assert (soil.values.ravel(), soil.attrs["depth"]) == (pytest.approx([6.85, 7.85]), "7-28 cm")
    assert api.build_cube(path, variable="total_precipitation_sum").values.ravel() == pytest.approx([50, 60])


def test_imerg_is_transposed_and_becomes_a_monthly_total():
    path = Path("3B-MO.MS.MRG.3IMERG.20010201-S000000-E235959.02.V07B.HDF5")
    with netCDF4.Dataset(path, "w") as file:
        grid = file.createGroup("Grid")
        for name, values in (("time", [665020800]), ("lon", [0.05, 0.15, 0.25]), ("lat", [10.05, 10.15])):
            grid.createDimension(name, len(values))
            grid.createVariable(name, "f8", name)[:] = values
        grid["time"].setncatts({"units": "seconds since 1980-01-06 00:00:00 UTC", "calendar": "julian"})
        for name in ("precipitation", "randomError"):
            variable = grid.createVariable(name, "f4", ("time", "lon", "lat"), fill_value=-9999.9)
            variable[:], variable.units = [[[1, 2], [3, 4], [5, -9999.9]]], "mm/hr"
    cube = Result(run("buildcube", INPUT=[path]))
    np.testing.assert_allclose(cube.values[0] / (28 * 24), [[2, 4, np.nan], [1, 3, 5]])
    assert (cube.names, cube.ends) == (["2001-02-01"], ["2001-03-01"])


def test_fldas():
    variables = {
        "SoilMoi00_10cm_tavg": ([0.3], {"units": "m^3 m-3"}),
        "Rainf_f_tavg": ([1 / 86400], {"units": "kg m-2 s-1"}),
    }
    path = write_nc("FLDAS_NOAH01_C_GL_M.A200102.001.nc", dataset(variables, ["2001-02-01"], dims=("time", "Y", "X")))
    assert api.build_cube(path, variable="SoilMoi00_10cm_tavg")[0, 0, 0] == pytest.approx(0.3)
    assert api.build_cube(path, variable="Rainf_f_tavg")[0, 0, 0] == pytest.approx(28)


@pytest.mark.parametrize("is_land", [False, True])
def test_hourly_era5_rain_adds_up_to_days(is_land):
    time = pd.date_range("2020-01-01 01:00", periods=48, freq="h")
    hourly = np.repeat([0.001, 0.002], 24)
    stored = hourly.reshape(2, 24).cumsum(axis=1).ravel() if is_land else hourly
    cube = api.build_cube(dataset({"tp": (stored, {"units": "m"})}, time, lon=(10, 10.1 if is_land else 10.25)))
    assert cube.values[:, 0, 0] == pytest.approx(hourly * 1000, abs=1e-4)
    assert str(cube.time.values[0]).startswith("2020-01-01T00")


def test_daily_era5_rain_is_ambiguous_until_its_units_are_given():
    rain = dataset({"tp": ([0.001, 0.002], {"units": "m"})}, days("2020", 2, "D"))
    with pytest.raises(api.LandThermError, match="an hour's amount or a total"):
        api.build_cube(rain)
    assert api.build_cube(rain, units="m/h")[0, 0, 0] == pytest.approx(24)


def test_berkeley_anomalies_get_their_climatology():
    dates, grid = pd.date_range("2012-02-28", periods=3), ("latitude", "longitude")
    file = xr.Dataset(
        {
            "temperature": (("time", *grid), np.full((3, 2, 2), 0.5), {"units": "degree C"}),
            "climatology": (
                ("day_number", *grid),
                np.arange(365.0).repeat(4).reshape(365, 2, 2),
                {"units": "degree C"},
            ),
            "land_mask": (grid, np.ones((2, 2))),
            **{part: ("time", getattr(dates, part).astype(float)) for part in ("year", "month", "day")},
        },
        {"latitude": [0.5, 1.5], "longitude": [0.5, 1.5]},
    )
    cube = Result(run("buildcube", INPUT=[write_nc("Complete_TAVG_Daily_LatLong1_2010.nc", file)]))
    assert (cube.values[:, 0, 0].tolist(), cube.names) == ([58.5, 58.5, 59.5], days("2012-02-28", 3, "D"))


def test_worldpop_is_summed_and_srtm_has_its_date():
    coarse = write_tif("grid.tif", [[0]], transform=rasterio.Affine(2, 0, 10, 0, -2, 50))
    people = write_tif("phl_ppp_2020_constrained.tif", [[1, 2], [4, -99999]], dtype="float32")
    assert api.build_cube(people, reference=coarse).values.ravel().tolist() == [7]
    heights = Result(run("buildcube", INPUT=[write_tif("SRTMGL1_DEM.tif", [100, -32768], dtype="int16")]))
    np.testing.assert_array_equal(heights.flat, [100, np.nan])
    assert (heights.names, heights.tags["units"]) == (["2000-02-11"], "m")


@pytest.mark.parametrize(
    ("name", "last_year", "warns"),
    [
        ("MOD11A2", 2022, True),
        ("MYD11A2", 2024, True),
        ("MOD11A2", 2021, False),
        ("VNP21A2", 2024, False),
        ("export", 2024, True),
    ],
)
def test_orbit_drift_is_warned_of_after_every_step_of_a_chain(name, last_year, warns):
    layer = "LST_Day_1KM" if name == "VNP21A2" else "LST_Day_1km"
    dates = days(str(last_year - 11), 144, "MS")
    cube = write_tif(f"{name}.tif", np.full((144, 1, 1), 15000, "uint16"), [f"{date}_{layer}" for date in dates])
    log = Log()
    run("trend", log, INPUT=run("anomalies", INPUT=run("aggregate", INPUT=cube, PERIOD="year")["OUTPUT"])["OUTPUT"])
    assert ("orbit has drifted" in log) == warns
