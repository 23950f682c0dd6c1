"""Reference grids and masks."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from affine import Affine
from qgis.core import QgsProcessingException
from rasterio.warp import Resampling, reproject

from helpers import Result, dataset, run, write_cube, write_tif, write_zones
from landtherm import api

SINUSOIDAL = "+proj=sinu +lon_0=0 +R=6371007.181 +units=m"


def grid(transform, shape, crs="EPSG:4326"):
    return write_tif("grid.tif", np.zeros(shape, "uint8"), transform=transform, crs=crs)


@pytest.mark.parametrize(
    ("transform", "shape", "method"),
    [
        (Affine(2.5, 0, 10.3, 0, -1.7, 49.6), (15, 11), "average"),
        (Affine(0.3, 0, 11, 0, -0.4, 49), (60, 90), "bilinear"),
    ],
)
def test_coarser_averages_and_finer_interpolates_as_gdal_does(transform, shape, method):
    values = np.random.default_rng(0).normal(size=(2, 30, 30)).astype("float32")
    cube = write_cube("cube.tif", values, ["2000", "2001"])
    result = Result(run("buildcube", INPUT=[cube], REFERENCE=grid(transform, shape)))
    expected = np.empty((2, *shape), "float32")
    places = {"src_transform": Result(cube).transform, "dst_transform": transform, "src_crs": 4326, "dst_crs": 4326}
    reproject(values, expected, resampling=Resampling[method], **places)
    np.testing.assert_allclose(result.values, expected, atol=1e-5)
    assert result.transform == transform


def test_gaps_are_left_out_of_an_average_and_do_not_grow_or_shrink():
    cube = write_cube("cube.tif", [[[1, 3], [np.nan, 8]]], ["2000"])
    assert api.build_cube(cube, reference=grid(Affine(2, 0, 10, 0, -2, 50), (1, 1))).item() == 4
    fine = api.build_cube(cube, reference=grid(Affine(0.5, 0, 10, 0, -0.5, 50), (4, 4))).values[0]
    assert np.argwhere(np.isnan(fine)).tolist() == [[2, 0], [2, 1], [3, 0], [3, 1]]


@pytest.mark.parametrize("size", [0.004, 0.05])
def test_a_plane_survives_the_shear_of_the_sinusoidal_grid(size):
    x, y = np.meshgrid(5.9e6 + (np.arange(300) + 0.5) * 1000, 3.9e6 - (np.arange(200) + 0.5) * 1000)
    longitude = np.degrees(x / 6371007.181 / np.cos(y / 6371007.181))
    cube = write_cube(
        "cube.tif", longitude[None], ["2000"], crs=SINUSOIDAL, transform=Affine(1000, 0, 5.9e6, 0, -1000, 3.9e6)
    )
    result = api.build_cube(cube, reference=grid(Affine(size, 0, 65.5, 0, -size, 34.5), (10, 10)))
    assert np.abs(result - result.x).max() < 3e-4


def test_counts_keep_their_total_and_classes_their_codes():
    random, finer = np.random.default_rng(1), Affine(0.7, 0, 9, 0, -0.7, 51)
    people = write_tif("afg_ppp_2020.tif", random.random((10, 10)).astype("float32"))
    assert api.build_cube(people, reference=grid(finer, (20, 20))).sum() == pytest.approx(Result(people).flat.sum())
    classes = write_tif("landcover_2020.tif", [[1, 9, 9, 4], [1, 1, 9, 9]], dtype="uint8")
    assert api.build_cube(classes, reference=grid(Affine(2, 0, 10, 0, -2, 50), (1, 2))).values.tolist() == [[[1, 9]]]


@pytest.mark.parametrize("size", [5, 20])
def test_a_global_grid_has_no_seam_at_the_date_line(size):
    lon = np.arange(0, 360, 10.0)
    cube = dataset({"v": (np.tile(np.sin(np.radians(lon)), (1, 4, 1)), {})}, ["2000-01-01"], [15, 5, -5, -15], lon)
    result = api.build_cube(cube, reference=grid(Affine(size, 0, 140, 0, -size, 10), (1, 80 // size)))
    assert np.abs(result - np.sin(np.radians(result.x))).max() < 0.01


def test_files_on_different_grids_need_a_reference():
    files = [
        write_cube("a.tif", [[[1, 1]]], ["2000"]),
        write_cube("b.tif", [[[2]]], ["2001"], transform=Affine(2, 0, 10, 0, -2, 50)),
    ]
    files = [path.rename(path.with_name(f"t_{index}.tif")) for index, path in enumerate(files)]
    with pytest.raises(QgsProcessingException, match=r"t_0.tif and t_1.tif are on different grids"):
        run("buildcube", INPUT=files)
    assert Result(run("buildcube", INPUT=files, REFERENCE=files[0])).flat.tolist() == [1, 1, 2, 2]


def test_polygons_crop_and_mask():
    cube = write_cube("cube.tif", np.arange(25).reshape(1, 5, 5), ["2000"])
    triangle = gpd.GeoSeries([shapely.Polygon([(11.1, 48.9), (12.8, 48.9), (11.1, 47.3)])], crs=4326).to_crs(3857)
    result = Result(run("buildcube", INPUT=[cube], MASK=write_zones({"a": triangle[0]}, 3857)))
    np.testing.assert_array_equal(result.values[0], [[6, 7], [11, np.nan]])
    assert result.transform[:6] == (1, 0, 11, 0, -1, 49)
    with pytest.raises(QgsProcessingException, match="do not overlap"):
        run("buildcube", INPUT=[cube], MASK=write_zones({"a": shapely.box(0, 0, 1, 1)}))


def test_a_finer_land_mask_keeps_cells_that_are_at_least_half_land():
    land = write_tif(
        "land.tif", [[1, 1, 1, 0, 0, 0], [1, 0, 1, 0, 0, 1]], dtype="uint8", transform=Affine(0.5, 0, 10, 0, -0.5, 50)
    )
    result = Result(run("buildcube", INPUT=[write_cube("cube.tif", [[1, 2, 3]], ["2000"])], MASK=land))
    np.testing.assert_array_equal(result.flat, [1, 2, np.nan])
