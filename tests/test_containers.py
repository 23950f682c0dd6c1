"""Every file format, given by path, loaded as a QGIS layer, or held open by another library."""

import gzip
import http.server
import shutil
import tarfile
import threading
import zipfile
from contextlib import ExitStack
from pathlib import Path

import netCDF4
import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
import shapely
import xarray as xr
from affine import Affine
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingException, QgsRasterLayer, QgsRasterRange

from helpers import Log, Result, dataset, days, run, write_nc, write_tif, write_zones
from landtherm import api

CELSIUS = np.array([[10.5, 11.5, 12.5], [13.5, 14.5, 15.5]], "float32")
DAY = "2020-05-04"


def cds(dates=(DAY,)):
    """The Climate Data Store's layout, whose strings crash HDF5 in a file that is open twice."""
    values = np.tile(CELSIUS + 273.15, (len(dates), 1, 1))
    names = "valid_time", "latitude", "longitude"
    era5 = dataset({"t2m": (values, {"units": "K"})}, list(dates), (49.5, 48.5), (10.5, 11.5, 12.5), names)
    era5.latitude.attrs["units"], era5.longitude.attrs["units"] = "degrees_north", "degrees_east"
    return era5.assign_coords(number=0, expver=("valid_time", np.array(["0001"] * len(dates), object)))


def converted(name, driver, **options):
    rasterio.shutil.copy(write_tif("source/one.tif", CELSIUS, nodata=-9999), name, driver, **options)
    return Path(name).absolute()


def grib(name="t2m.grib2"):
    terms = {"PDS_PDTN": 0, "PDS_TEMPLATE_ASSEMBLED_VALUES": "0 0 0 0 0 0 0 1 0 103 0 2 255 0 0"}
    return converted(name, "GRIB", DISCIPLINE=0, IDS=f"CENTER=98 REF_TIME={DAY}T00:00:00Z", **terms)


def viirs():
    path = Path("VNP21A1D.A2020125.h18v04.002.2020127000000.h5").absolute()
    with netCDF4.Dataset(path, "w") as file:
        text = (
            'GROUP=GRID_1\nGridName="VIIRS_Grid_Daily_1km_LST21"\nXDim=3\nYDim=2\n'
            "UpperLeftPointMtrs=(0.000000,5559752.598333)\nLowerRightMtrs=(3000.000000,5557752.598333)\n"
            "Projection=HE5_GCTP_SNSOID\nProjParams=(6371007.181000,0,0,0)\nEND_GROUP=GRID_1\n"
        )
        file.createGroup("HDFEOS INFORMATION").createVariable("StructMetadata.0", str)[...] = np.array(text, object)
        fields = file.createGroup("HDFEOS/GRIDS/VIIRS_Grid_Daily_1km_LST21/Data Fields")
        axes = fields.createDimension("rows", 2), fields.createDimension("columns", 3)
        fields.createVariable("QC", "u2", axes)[:] = 3 << 14
        fields.createVariable("LST_1KM", "u2", axes, fill_value=0)[:] = np.rint((CELSIUS + 273.15) / 0.02)
        fields["LST_1KM"].setncatts({"scale_factor": 0.02, "units": "K"})
    return path


def zarr(version):
    pytest.importorskip("zarr", minversion=str(version))
    cds().drop_vars("expver").to_zarr("era5.zarr", zarr_format=version, consolidated=False)
    return Path("era5.zarr").absolute()


def zipped(name, make):
    made = make()
    with zipfile.ZipFile(name, "w") as archive:
        for file in made.parent.glob(f"{made.stem}.*"):
            archive.write(file, file.name)
    return Path(name).absolute()


def tarred():
    with tarfile.open("scene.tar", "w") as archive:
        archive.add(write_tif(f"source/lst_{DAY}.tif", CELSIUS), f"lst_{DAY}.tif")
    return Path("scene.tar").absolute()


def gzipped():
    Path("era5.nc.gz").write_bytes(gzip.compress(write_nc("plain.nc", cds()).read_bytes()))
    return Path("era5.nc.gz").absolute()


def bil():
    return converted("PRISM_tmean_stable_4kmD2_20200504_bil.bil", "EHdr")


def stacked(*files):
    gdal.BuildVRT("stack.vrt", list(map(str, files)), separate=True)
    return Path("stack.vrt").absolute()


FORMATS = {
    "geotiff": lambda: write_tif(f"lst_{DAY}.tif", CELSIUS),
    "vrt": lambda: stacked(write_tif(f"lst_{DAY}.tif", CELSIUS)),
    "netcdf4": lambda: write_nc("era5.nc", cds()),
    "netcdf3": lambda: write_nc("era5.nc", cds().drop_vars("expver"), format="NETCDF3_CLASSIC"),
    "grib": grib,
    "grib called nc": lambda: grib("download.nc"),
    "bil": bil,
    "ascii grid": lambda: converted(f"tmean_{DAY}.asc", "AAIGrid"),
    "viirs": viirs,
    "zarr 2": lambda: zarr(2),
    "zarr 3": lambda: zarr(3),
    "zip": lambda: zipped("download.zip", bil),
    "zip called nc": lambda: zipped("download.nc", lambda: write_nc("data_0.nc", cds())),
    "tar": tarred,
    "gzip": gzipped,
}


def check(cube):
    assert (cube.names, cube.tags["units"]) == ([DAY], "degC")
    np.testing.assert_allclose(cube.values[0], CELSIUS, atol=0.011)


@pytest.mark.parametrize("kind", FORMATS)
def test_by_path_as_a_layer_and_held_open(kind):
    path = FORMATS[kind]()
    check(Result(run("buildcube", INPUT=[path])))
    inside = {"zip": f"/vsizip/{path}/{bil().name}", "tar": f"/vsitar/{path}/lst_{DAY}.tif"}
    source = f'HDF5:"{path}"://HDFEOS/GRIDS/VIIRS_Grid_Daily_1km_LST21/Data_Fields/LST_1KM' if kind == "viirs" else path
    layer = QgsRasterLayer(inside.get(kind, str(source)), kind)
    with ExitStack() as held:
        if kind.startswith(("netcdf", "zarr", "viirs")):
            kept = held.enter_context(xr.open_dataset(path, **({"consolidated": False} if path.is_dir() else {})))
            if kind != "viirs":
                np.testing.assert_allclose(api.build_cube(kept).values[0], CELSIUS, atol=1e-3)
        for _ in range(2):
            check(Result(run("buildcube", INPUT=[layer])))
        if kind.startswith("netcdf"):
            assert kept.load().t2m.size == 6


def test_a_real_hdf4_granule_as_a_layer(data):
    [original] = data.glob("modis-hdf-granules/MOD11B2*.hdf")
    # A copy, because QGIS leaves its statistics beside the file.
    path = Path(shutil.copyfile(original, original.name)).absolute()
    [name] = [name for name, _ in gdal.Open(str(path)).GetSubDatasets() if name.endswith("LST_Night_6km")]
    found = Result(run("buildcube", INPUT=[QgsRasterLayer(name, "night")]))
    np.testing.assert_array_equal(found.values, api.build_cube(path, variable="LST_Night_6km"))


@pytest.mark.parametrize("kind", ["bil", "grib", "zarr 3", "viirs"])
def test_a_file_that_was_cut_short_is_named(kind):
    path = FORMATS[kind]()
    cut = path / "t2m/c/0/0/0" if path.is_dir() else path
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    with pytest.raises(api.LandThermError, match=f"Cannot read .*{path.name}"):
        api.build_cube(path)


def test_a_viirs_granule_lies_on_the_sinusoidal_grid():
    cube = Result(run("buildcube", INPUT=[viirs()]))
    assert cube.transform[:6] == pytest.approx((1000, 0, 0, 0, -1000, 5559752.598333))
    assert cube.crs.to_dict().items() >= {"proj": "sinu", "R": 6371007.181}.items()


def test_a_folder_of_archives_with_a_shapefile_among_them():
    Path("in").mkdir()
    for day in (1, 2):
        zipped(f"in/{day}.zip", lambda day=day: converted(f"tmean_2020050{day}.bil", "EHdr"))
    zipped("in/area.zip", lambda: write_zones({"a": shapely.box(10, 48, 11, 50)}, name="area.shp"))
    assert api.open_cube("in").shape == (2, 2, 3)
    assert api.zonal_series("in", "in/area.zip").tmean.tolist() == pytest.approx([12, 12], abs=0.02)


def test_an_archive_writes_nothing_outside_its_folder_and_a_broken_one_is_named(tmp_path):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(path := write_tif(f"lst_{DAY}.tif", CELSIUS), path.name)
        archive.writestr(f"../../../../../../../..{tmp_path}/escaped.txt", "text")
    assert (api.open_cube("a.zip").shape, Path("escaped.txt").exists()) == ((1, 2, 3), False)
    Path("b.zip").write_bytes(Path("a.zip").read_bytes()[:100])
    with pytest.raises(api.LandThermError, match=r"Cannot read .*b\.zip"):
        api.open_cube("b.zip")


def test_each_band_of_a_vrt_has_a_separate_scale_and_fill():
    files = [
        write_tif("t2m_2001.tif", [2900, -1], dtype="int16", scale=0.1, nodata=-1),
        write_tif("t2m_2002.tif", [5, 29100], dtype="int16", scale=0.01, nodata=5),
    ]
    np.testing.assert_allclose(
        api.build_cube(stacked(*files)).values.ravel(), [16.85, np.nan, np.nan, 17.85], atol=1e-4
    )


def test_a_mask_band():
    with rasterio.open(path := write_tif("green_2001.tif", [6, 0, 0], dtype="int16"), "r+") as file:
        file.write_mask(np.array([[255, 0, 255]], "uint8"))
    np.testing.assert_array_equal(api.build_cube(path).values.ravel(), [6, np.nan, 0])


def test_a_geotiff_that_gdal_made_from_netcdf_keeps_its_dates():
    gdal.Translate("out.tif", f'NETCDF:"{write_nc("era5.nc", cds(days("2020", 3, "MS")))}":t2m')
    cube = Result(run("buildcube", INPUT=[Path("out.tif")]))
    assert (cube.names, cube.values[2]) == (days("2020", 3, "MS"), pytest.approx(CELSIUS, abs=1e-3))


def test_the_sources_of_a_vrt_are_never_replaced():
    files = [write_tif(f"lst_{year}.tif", [20.5]) for year in range(2001, 2006)]
    gdal.Translate("outer.vrt", str(stacked(*files)), format="VRT")
    with pytest.raises(api.LandThermError, match="is an input"):
        api.build_cube("outer.vrt", files[0], first_date="2001", step="year")


def test_the_log_names_the_hosts_of_a_vrt():
    served = write_tif(f"lst_{DAY}.tif", CELSIUS)
    text = stacked(served).read_text().replace('relativeToVRT="1"', 'relativeToVRT="0"')
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"/vsicurl/http://127.0.0.1:{server.server_port}/{served.name}"
        Path("web.vrt").write_text(text.replace(str(served), served.name).replace(served.name, address))
        with pytest.raises(QgsProcessingException):
            run("buildcube", log := Log(), INPUT=[Path("web.vrt")])
        server.shutdown()
    assert "contacts 127.0.0.1" in log


def test_the_nodata_and_crs_set_on_a_layer():
    path = write_tif(
        "lst_2001.tif", [2000, 1, 2500], dtype="int16", scale=0.01, transform=Affine(30, 0, 5e5, 0, -30, 4e6)
    )
    layer = QgsRasterLayer(str(path), "lst")
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0.01, 0.01), QgsRasterRange(24, float("nan"))])
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    cube = Result(run("buildcube", INPUT=[layer]))
    np.testing.assert_allclose(cube.flat, [20, np.nan, np.nan])
    assert cube.crs.to_epsg() == 32633


def projected(mapping, y, x, attributes):
    variables = {"tas": (np.full(2, 280.0), {"units": "K", "grid_mapping": "crs"})}
    found = dataset(variables, days("2001", 2, "MS"), (0.0, 1.0), (3.0, 4.0), ("time", y, x), crs=((), 0, mapping))
    for axis in (y, x):
        found[axis].attrs |= attributes
    return write_nc("run.nc", found)


def corner(cube):
    move = pyproj.Transformer.from_crs(cube.spatial_ref.attrs["crs_wkt"], 4326, always_xy=True)
    return move.transform(float(cube.x[0]), float(cube.y[-1]))


def test_axes_in_kilometres():
    mapping = pyproj.CRS(32631).to_cf()
    cube = api.open_cube(projected(mapping, "y", "x", {"units": "km"}))
    assert corner(cube) == pytest.approx(pyproj.Transformer.from_crs(32631, 4326, always_xy=True).transform(3000, 0))


def test_a_rotated_pole():
    mapping = {"grid_north_pole_latitude": 40.0, "grid_north_pole_longitude": -170.0}
    path = projected(mapping | {"grid_mapping_name": "rotated_latitude_longitude"}, "rlat", "rlon", {})
    # Three degrees east along the great circle that crosses 10 E at 50 N.
    expected = pyproj.Geod(a=1, b=1).fwd(10, 50, 90, np.radians(3))[:2]
    assert corner(api.build_cube(path, "cube.tif")) == pytest.approx(expected, abs=1e-3)


def test_rows_and_columns_of_a_curved_grid_are_not_taken_for_degrees():
    curved = dataset({"v": ([1.0], {})}, [DAY], (0, 1), (0, 1), ("time", "y", "x"))
    curved = curved.assign_coords(lat=(("y", "x"), [[50, 50.1], [51, 51.1]]))
    assert "crs_wkt" not in api.open_cube(write_nc("curved.nc", curved)).spatial_ref.attrs


@pytest.mark.parametrize("name", ["zones.gpkg", "zones.shp", "zones.geojson"])
def test_a_vector_file_is_not_called_damaged(name):
    with pytest.raises(QgsProcessingException, match="is a vector file, but this input needs a raster"):
        run("trend", INPUT=write_zones({"a": shapely.box(0, 0, 1, 1)}, name=name))
