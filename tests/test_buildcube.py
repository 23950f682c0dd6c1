"""MODIS as AppEEARS delivers it, CF NetCDF, and the cube format."""

import json
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from affine import Affine
from osgeo import gdal
from qgis.core import QgsProcessingException

from helpers import Log, Result, dataset, days, files_here, run, write_cube, write_nc, write_tif
from landtherm import api

KELVIN = {"units": "K"}


def build(*files, **parameters):
    return Result(run("buildcube", INPUT=list(files), **parameters))


def appeears(stored, codes=None, day="2020001", layer="Day", product="MOD11A2", **profile):
    if codes is not None:
        write_tif(f"in/{product}.061_QC_{layer}_doy{day}_aid0001.tif", codes, dtype="uint8", nodata=0, **profile)
    return write_tif(
        f"in/{product}.061_LST_{layer}_1km_doy{day}_aid0001.tif", stored, dtype="uint16", nodata=0, **profile
    )


@pytest.mark.parametrize(("quality", "count"), [("any", 1_056_749), ("good", 1_027_077), ("best", 554_256)])
def test_buffalo_quality_levels(buffalo, quality, count):
    outputs = run("buildcube", INPUT=[buffalo], QUALITY=quality, RETAINED=Path("retained.tif"))
    cube = Result(outputs)
    assert np.isfinite(cube.values).sum() == count
    assert Result(outputs["RETAINED"])["retained"] == pytest.approx(np.isfinite(cube.values).mean(axis=0))
    if quality == "any":
        assert np.nanmean(cube.values, dtype=float) == pytest.approx(16.131, abs=0.0005)
        assert (cube.names[0], cube.names[-1], cube.tags["step"]) == ("2000-02-18", "2017-10-16", "8-day")
        assert cube.ends[cube.names.index("2003-12-27")] == "2004-01-01"
        assert cube.crs.to_dict().items() >= {"proj": "aea", "lat_1": 29.5, "lon_0": -96, "datum": "WGS84"}.items()


def test_the_cube_format():
    cube = build(appeears([15000], [0]), QUALITY="good")
    profile = {"dtype": "float32", "interleave": "band", "blockxsize": 128, "blockysize": 128, "compress": "zstd"}
    assert cube.profile.items() >= profile.items()
    assert np.isnan(cube.profile["nodata"])
    assert (cube.names, cube.ends) == (["2020-01-01"], ["2020-01-09"])
    tags = {"variable": "LST_Day_1km", "standard_name": "surface_temperature", "units": "degC", "step": "8-day"}
    assert cube.tags.items() >= (tags | {"cell_method": "mean", "landtherm_format": "1"}).items()
    assert json.loads(cube.tags["landtherm_parameters"])["QUALITY"] == "good"
    assert str(Path().absolute()) not in str(cube.tags)


def test_quality_zero_survives_a_nodata_of_zero_and_a_large_error_is_masked():
    log = Log()
    cube = build(appeears([15000] * 5, [0, 1, 2, 65, 193]), log=log)
    assert np.isfinite(cube.flat).tolist() == [True, True, False, True, False]
    assert "masked 2 of 5 values" in log


def test_a_rule_that_leaves_almost_nothing_is_named():
    log = Log()
    build(appeears([15000] * 20, [0] + [65] * 19), QUALITY="best", log=log)
    assert "QUALITY=best" in log.warnings[0]
    assert "kept 1 (5.0%)" in log.warnings[0]


def test_quality_rules_agree_with_appeears_decoding(data):
    table = pd.concat(map(pd.read_csv, (data / "appeears-geotiff-qc").glob("*-lookup.csv"))).drop_duplicates("Value")
    produced = table["MODLAND"].str.startswith("LST produced")
    path = appeears([15000] * len(table), table["Value"])
    for quality, errors in (("good", "<= [12]"), ("best", "<= 1")):
        expected = produced & table["LST Error Flag"].str.contains(errors)
        assert np.isfinite(build(path, QUALITY=quality).flat).tolist() == expected.tolist()


def test_a_missing_quality_file_is_named():
    appeears([15000], [0])
    appeears([15000], day="2020009")
    with pytest.raises(QgsProcessingException, match=r"doy2020009.* has no QC_Day layer"):
        run("buildcube", FOLDER=Path("in"))
    assert len(Result(run("buildcube", FOLDER=Path("in"), QUALITY="any")).names) == 2


@pytest.mark.parametrize(
    ("name", "value", "options"),
    [
        ("lst_2020-01-01.tif", np.uint16(15000), {"scale": 0.02}),
        ("MOD11A2.061_LST_Day_1km_doy2020001_aid0001.tif", np.uint16(15000), {"scale": 0.02}),
        ("MOD11A2.061_LST_Day_1km_doy2020001_aid0001.tif", np.uint16(15000), {}),
        ("MOD11A2.A2020001.tif", np.uint16(15000), {}),
        ("MOD11A2.061_LST_Day_1km_doy2020001_aid0001.tif", np.float32(300), {}),
        ("MOD11A2.061_LST_Day_1km_doy2020001_aid0001.tif", np.float32(300), {"scale": 0.02}),
        ("MOD11A2.061_LST_Day_1km_doy2020001_aid0001.tif", np.float32(26.85), {}),
        ("lst_2020-01-01.tif", np.float64(15000), {}),
        ("lst_2020-01-01.tif", np.float32(300), {}),
        ("a_2020-01-01.tif", np.float32(300), {"tags": {"units": "Kelvin"}}),
        ("a_2020-01-01.tif", np.float32(80.33), {"tags": {"units": "degF"}}),
    ],
)
def test_every_form_of_300_kelvin(name, value, options):
    cube = build(write_tif(name, [value], **options))
    assert (cube.flat[0], cube.tags["units"]) == (pytest.approx(26.85, abs=1e-4), "degC")


def test_anomalies_in_kelvin_are_not_shifted():
    assert api.build_cube(dataset({"anomaly": ([0.5, -1], KELVIN)}, days("2000", 2, "MS")))[0, 0, 0] == 0.5


def test_files_in_different_units_are_refused():
    files = [write_tif(f"lst_{year}.tif", [value]) for year, value in ((2001, 300.0), (2002, 301.0), (2003, 27.0))]
    with pytest.raises(QgsProcessingException, match=r"lst_200.\.tif is not in the same unit"):
        build(*files)


def test_day_is_never_taken_for_night():
    appeears([15000], [0])
    appeears([14000], [193], layer="Night")
    with pytest.raises(QgsProcessingException, match="one of: LST_Day_1km, LST_Night_1km"):
        run("buildcube", FOLDER=Path("in"))
    assert np.isnan(Result(run("buildcube", FOLDER=Path("in"), VARIABLE="LST_Night_1km")).flat[0])
    assert Result(run("buildcube", FOLDER=Path("in"), VARIABLE="lst_day_1km")).flat[0] == pytest.approx(26.85)


def test_terra_and_aqua_are_not_mixed():
    appeears([15000], [0])
    appeears([15100], [0], day="2020009", product="MYD11A2")
    with pytest.raises(QgsProcessingException, match="mixes MOD11A2 and MYD11A2"):
        run("buildcube", FOLDER=Path("in"))
    assert Result(run("buildcube", FOLDER=Path("in"), PRODUCT="MYD11A2")).names == ["2020-01-09"]


def test_an_earlier_result_in_the_folder_is_not_read_as_a_download():
    appeears([15000], [0])
    run("buildcube", FOLDER=Path("in"), OUTPUT=Path("in/cube.tif"))
    appeears([15050], [0], day="2020009")
    assert Result(run("buildcube", FOLDER=Path("in"), OUTPUT=Path("in/cube.tif"))).flat == pytest.approx([26.85, 27.85])


def test_numbered_files_are_ordered_by_date_or_by_number():
    dated = [write_tif(f"a/t{number}.tif", [float(number)], [f"{2020 - number}-01-01"]) for number in (1, 2, 10)]
    assert build(*dated).flat.tolist() == [10, 2, 1]
    undated = [write_tif(f"b/t{number}.tif", [float(number)]) for number in (1, 10, 2)]
    with pytest.raises(QgsProcessingException, match=r"t1\.tif.*no dates.*FIRST_DATE and STEP"):
        build(*undated)
    cube = build(*undated, FIRST_DATE="2001-11", STEP="month")
    assert (cube.flat.tolist(), cube.names) == ([1, 2, 10], ["2001-11-01", "2001-12-01", "2002-01-01"])


def test_a_vrt_gets_its_dates_from_its_sources():
    files = [write_tif(f"MOD11A2.A2020{day:03}.tif", [15000 + day], dtype="uint16") for day in (9, 1)]
    gdal.BuildVRT("stack.vrt", list(map(str, files)), separate=True)
    cube = build(Path("stack.vrt"))
    assert (cube.names, cube.flat.tolist()) == (["2020-01-01", "2020-01-09"], pytest.approx([26.87, 27.03]))


def test_the_same_date_twice():
    west = write_tif("a/lst_2020-01-01.tif", [1.0, 2.0])
    east = write_tif("b/lst_2020-01-01.tif", [3.0, 4.0], transform=Affine(1, 0, 12, 0, -1, 50))
    repeat = write_tif("a/lst_2020-01-01 (1).tif", [1.0, 2.0])
    assert build(west, east, repeat).flat.tolist() == [1, 2, 3, 4]
    with pytest.raises(QgsProcessingException, match=r"lst_2020-01-01.tif and lst_20200101.tif give different values"):
        build(west, write_tif("c/lst_20200101.tif", [1.0, 9.0]))


def test_longitudes_from_0_to_360_and_latitudes_from_the_south():
    lon, lat = np.arange(0, 360, 30.0), [-10.0, 20.0]
    values = (np.where(lon >= 180, lon - 360, lon) + np.array(lat)[:, None] / 100)[None]
    cube = build(write_nc("world.nc", dataset({"v": (values, {})}, ["2000-01-01"], lat, lon)))
    assert (cube.crs.to_epsg(), cube.transform[:6]) == (4326, (30, 0, -195, 0, -30, 35))
    assert cube.values[0] == pytest.approx(np.arange(-180, 180, 30) + np.array([[0.2], [-0.1]]))


@pytest.mark.parametrize("calendar", ["julian", "noleap", "360_day", "proleptic_gregorian"])
def test_calendars_keep_their_labels(calendar):
    time = xr.date_range("2004-01-01", periods=26, freq="MS", calendar=calendar, use_cftime=True)
    assert build(write_nc("c.nc", dataset({"v": (np.arange(26.0), {})}, time))).names == days("2004", 26, "MS")


def test_half_hourly_rates_are_refused_rather_than_doubled():
    with pytest.raises(api.LandThermError, match="30 minutes long"):
        api.open_cube(
            dataset({"precip": (np.ones(4), {"units": "mm/hr"})}, pd.date_range("2020", periods=4, freq="30min"))
        )


def test_mid_month_stamps_are_months():
    cube = build(write_nc("c.nc", dataset({"v": ([1.0, 2, 3], {})}, ["2001-01-16", "2001-02-15", "2001-03-16"])))
    assert (cube.names, cube.tags["step"]) == (days("2001", 3, "MS"), "month")


def test_era5_with_valid_time():
    names = ("valid_time", "latitude", "longitude")
    era5 = dataset({"t2m": ([280.0, 281], KELVIN)}, days("2024", 2, "MS"), dims=names, number=0)
    cube = build(write_nc("data_stream-moda.nc", era5.assign_coords(expver=("valid_time", ["0001", "0005"]))))
    assert (cube.values[:, 0, 0], cube.tags["standard_name"]) == (pytest.approx([6.85, 7.85]), "air_temperature")


def test_era5_with_two_expver_slices():
    slices = [
        dataset({"t2m": (values, KELVIN)}, days("2023", 3, "MS"))
        for values in ([280, 281, np.nan], [np.nan, np.nan, 282])
    ]
    era5 = xr.concat(slices, pd.Index([1, 5], name="expver")).transpose("time", "expver", ...)
    packing = {"t2m": {"dtype": "int16", "scale_factor": 0.001, "add_offset": 281, "_FillValue": -32767}}
    assert build(write_nc("era5.nc", era5, encoding=packing)).values[:, 0, 0] == pytest.approx([6.85, 7.85, 8.85])


def test_start_and_end_include_the_whole_of_what_they_name():
    cube = write_cube("c.tif", np.arange(36), days("2000", 36, "MS"))
    assert build(cube, START="2000-11", END="2001").names == days("2000-11", 14, "MS")
    with pytest.raises(QgsProcessingException, match="END must be a date"):
        build(cube, END="03/04/2001")


@pytest.mark.parametrize("name", ["cube.tif", "cube.nc"])
def test_a_cube_reads_back_unchanged(buffalo, name):
    winters = api.aggregate(buffalo, period="year", months="dec,jan,feb")
    stored = api.aggregate(buffalo, name, period="year", months="dec,jan,feb")
    xr.testing.assert_allclose(api.build_cube(name), winters, rtol=0, atol=1e-6)
    assert stored.attrs.items() >= {"months": "jan,feb,dec", "units": "degC", "product": "MOD11A2"}.items()


def test_netcdf_output_is_cf():
    run("buildcube", INPUT=[appeears([[15000, 0], [15050, 15100]], [[0, 0], [0, 0]])], OUTPUT=Path("cube.nc"))
    with xr.open_dataset("cube.nc") as cube:
        assert cube.LST_Day_1km.sel(x=11.5, y=48.5, time="2020-01-01") == pytest.approx(28.85)
        assert str(cube.time_bounds.values[0, 1]).startswith("2020-01-09")
    assert Result("cube.nc").transform[:6] == (1, 0, 10, 0, -1, 50)


def test_a_newer_format_is_refused():
    with pytest.raises(QgsProcessingException, match="format 2"):
        build(write_tif("c.tif", [1.0], ["2000-01-01"], tags={"landtherm_format": "2"}))


@pytest.mark.parametrize("form", ["tif", "NETCDF4", "NETCDF3_CLASSIC"])
def test_a_truncated_file_is_named_and_leaves_nothing(form):
    whole = dataset(
        {"v": (np.random.default_rng(0).random((24, 60, 60)), {})}, days("2000", 24, "MS"), range(60), range(60)
    )
    path = Path("cut.tif" if form == "tif" else "cut.nc")
    api.build_cube(whole, path) if form == "tif" else write_nc(path, whole, format=form)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(QgsProcessingException, match=f"Cannot read .*{path.name}"):
        build(path, OUTPUT=Path("cube.tif"))
    assert files_here() == [path.name]


def test_an_xarray_dataset_that_masked_quality_zero_gives_the_same_cube(buffalo):
    with netCDF4.Dataset(buffalo) as file:
        assert file["QC_Day"]._FillValue == 0
    with xr.open_dataset(buffalo) as decoded:
        xr.testing.assert_allclose(api.build_cube(decoded), api.build_cube(buffalo), atol=1e-4)
