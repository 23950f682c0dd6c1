"""Zones and masks at the poles, against points that are spread evenly over the globe."""

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from shapely import box

from helpers import write_cube
from landtherm import api

ROTATED = "+proj=ob_tran +o_proj=longlat +o_lat_p=6 +lon_0=180 +datum=WGS84"
KM = 1000
SHAPES = {
    "around": box(-2000 * KM, -1500 * KM, 1000 * KM, 2500 * KM),
    "small": shapely.Point(20 * KM, 0).buffer(300 * KM),
    "corner on it": box(0, 0, 2000 * KM, 1500 * KM),
    "edge through it": box(-1500 * KM, -2000 * KM, 1000 * KM, 0),
    "three quarters": box(-2000 * KM, -2000 * KM, 2000 * KM, 2000 * KM) - box(0, 0, 3000 * KM, 3000 * KM),
    "just beside": box(1 * KM, -2000 * KM, 1500 * KM, 1000 * KM),
    "ring": shapely.Point(0, 0).buffer(2500 * KM) - shapely.Point(300 * KM, 0).buffer(1000 * KM),
    "with a hole": shapely.Point(0, 0).buffer(2500 * KM) - shapely.Point(0, -1500 * KM).buffer(700 * KM),
}


def field(longitude, latitude):
    """Smooth over the poles, and different on each side of them."""
    return latitude + 30 * np.cos(np.radians(latitude)) * np.sin(np.radians(longitude + 40))


def cube_on(crs, west, north, size, shape):
    place = Affine(size, 0, west, 0, -size, north)
    rows, columns = np.indices(shape) + 0.5
    x, y = place.c + place.a * columns, place.f + place.e * rows
    values = field(*pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y))
    return write_cube("cube.tif", values[None], ["2000"], "1", crs=crs, transform=place)


def expected_mean(shape, crs, sign, limit=50):
    """Over a sunflower lattice of the cap beyond the latitude `limit`."""
    index = np.arange(100_000) + 0.5
    latitude = sign * np.degrees(np.arcsin(1 - index / len(index) * (1 - np.sin(np.radians(limit)))))
    longitude = index * 180 * (3 - 5**0.5) % 360 - 180
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(longitude, latitude)
    return field(longitude, latitude)[shapely.contains_xy(shape, x, y)].mean()


def means(cube, shapes, crs):
    zones = gpd.GeoDataFrame({"zone": list(shapes)}, geometry=list(shapes.values()), crs=crs)
    return api.zonal_series(cube, zones).set_index("zone")


@pytest.mark.parametrize(("crs", "sign"), [(3031, -1), (3413, 1), (6931, 1)])
@pytest.mark.parametrize(("west", "north", "rows"), [(-180, 90, 180), (-0.5, 90.5, 181)])
def test_polar_zones_on_a_geographic_grid(crs, sign, west, north, rows):
    found = means(cube_on("EPSG:4326", west, north, 1, (rows, 360)), SHAPES, crs)
    expected = {name: expected_mean(shape, crs, sign) for name, shape in SHAPES.items()}
    assert found.cube.to_dict() == pytest.approx(expected, abs=0.06)
    assert found.cube_valid.tolist() == pytest.approx([1] * len(SHAPES), abs=1e-4)


@pytest.mark.parametrize(("crs", "sign"), [("EPSG:3031", -1), ("EPSG:6931", 1), (ROTATED, 1)])
def test_geographic_zones_on_a_polar_grid(crs, sign):
    cube = cube_on(crs, -40, 40, 0.5, (160, 160)) if crs == ROTATED else cube_on(crs, -4e6, 4e6, 5e4, (160, 160))
    spans = {"cap": (-180, 180, 65, 90), "sector": (-100, 170, 70, 90), "belt": (-180, 180, 70, 72)}
    shapes = {name: box(west, sign * low, east, sign * high) for name, (west, east, low, high) in spans.items()}
    found = means(cube, shapes | {"world": box(-180, -90, 180, 90)}, 4326).cube.to_dict()
    whole = means(
        cube, {"grid": box(-40, -40, 40, 40) if crs == ROTATED else box(-4e6, -4e6, 4e6, 4e6)}, crs
    ).cube.iloc[0]
    expected = {name: expected_mean(shape, 4326, sign) for name, shape in shapes.items()}
    assert found == pytest.approx(expected | {"world": whole}, abs=0.02)


def test_a_mask_around_the_pole_keeps_every_longitude():
    mask = gpd.GeoDataFrame(geometry=[shapely.Point(0, 0).buffer(1050 * KM, 64)], crs=3031)
    clipped = api.build_cube(cube_on("EPSG:4326", -180, 90, 1, (180, 360)), mask=mask)
    assert (clipped.shape, float(clipped.y.max()), bool(clipped.notnull().all())) == ((1, 10, 360), -80.5, True)
