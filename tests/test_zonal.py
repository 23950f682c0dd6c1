from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from shapely import box

from helpers import Log, Result, dataset, days, run, table_of, write_cube, write_tif, write_zones
from landtherm import api

ALL = "mean,sum,min,max,std,median"
EQUAL_AREA = 6933


def zonal(values, shapes, crs=4326, **parameters):
    cube = write_cube("v.tif", values, days("2000", len(values), "MS"))
    return table_of(run("zonalseries", INPUT=[cube], ZONES=write_zones(shapes, crs), **parameters))


def by_shapely(values, transform, shape, areas):
    """Every statistic from each cell's intersection with the zone."""
    rows, columns = np.indices(values.shape)
    west, north = transform.c + columns * transform.a, transform.f + rows * transform.e
    cells = shapely.box(west, north + transform.e, west + transform.a, north)
    shapely.prepare(shape)
    fractions = shapely.contains(shape, cells).astype(float)
    edge = shapely.intersects(shape, cells) & (fractions == 0)
    fractions[edge] = shapely.area(shapely.intersection(cells[edge], shape)) / abs(transform.a * transform.e)
    used = (fractions > 1e-9) & np.isfinite(values)
    if not used.any():
        return [np.nan] * 6
    inside, weights = values[used].astype(float), (fractions * areas)[used]
    mean, order = np.average(inside, weights=weights), np.argsort(inside)
    share = np.cumsum(weights[order]) / weights.sum()
    median = (inside[order][np.argmax(share >= 0.5 - 5e-8)] + inside[order][np.argmax(share > 0.5 + 5e-8)]) / 2
    return [
        mean,
        inside @ fractions[used],
        inside.min(),
        inside.max(),
        np.average((inside - mean) ** 2, weights=weights) ** 0.5,
        median,
    ]


corner = st.one_of(st.integers(-2, 8).map(float), st.integers(-20, 80).map(lambda tenths: tenths / 10 + 0.013))


@settings(max_examples=150)
@given(st.lists(st.tuples(corner, corner), min_size=3, max_size=9), st.integers(0, 99))
def test_any_polygon_equals_shapely(points, seed):
    random, drawn = np.random.default_rng(seed), shapely.Polygon(points)
    values = np.where(random.random((6, 6)) < 0.2, np.nan, random.integers(0, 9, (6, 6)))
    axis = np.arange(6) + 0.5
    crs = ((), 0, {"crs_wkt": pyproj.CRS(EQUAL_AREA).to_wkt()})
    cube = dataset({"v": (values[None], {})}, ["2000-01-01"], axis[::-1], axis, ("time", "y", "x"), crs=crs)
    zones = gpd.GeoDataFrame(geometry=[drawn, box(0, 0, 6, 6)], crs=EQUAL_AREA)
    row = api.zonal_series(cube, zones, statistics=ALL).iloc[0]
    expected = by_shapely(values, Affine(1, 0, 0, 0, -1, 6), shapely.make_valid(drawn), 1)
    found = row[["v", "v_sum", "v_min", "v_max", "v_std", "v_median"]].to_numpy(float)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_sliver_that_misses_the_centre_gets_its_cell():
    assert zonal([[10, 20]], {"sliver": box(11.05, 49.1, 11.25, 49.9)}).v[0] == 20


def test_cells_count_by_the_fraction_covered():
    row = zonal([[10, 20]], {"a": box(10, 49, 11.6, 50)}, STATISTICS=["mean", "sum"]).iloc[0]
    assert (row.v, row.v_sum, row.v_valid) == pytest.approx((13.75, 22, 1))


@pytest.mark.parametrize("crs", [4326, 3857])
def test_cells_count_by_their_true_area(crs):
    edges = np.array([70.0, 40, 10]) if crs == 4326 else np.array([9e6, 5e6, 1e6])
    rows = 200
    transform = Affine(abs(edges[1] - edges[0]) / 100, 0, 0, 0, (edges[2] - edges[0]) / rows, edges[0])
    cube = write_cube(
        "v.tif", np.repeat([1.0, 0], rows // 2).reshape(1, rows, 1), ["2000"], transform=transform, crs=f"EPSG:{crs}"
    )
    halves = gpd.GeoSeries([box(0, edges[1], transform.a, edges[0]), box(0, edges[2], transform.a, edges[1])], crs=crs)
    areas = halves.to_crs(EQUAL_AREA).area
    found = api.zonal_series(cube, write_zones({"both": halves.union_all()}, crs)).v[0]
    assert found == pytest.approx(areas[0] / areas.sum(), rel=1e-6 if crs == 4326 else 5e-3)


def test_awkward_zones():
    bowtie = shapely.Polygon([(10, 49), (12, 50), (12, 49), (10, 50)])
    shapes = [
        ("bowtie", bowtie),
        ("overlapping", box(10, 49, 12, 50)),
        ("empty", shapely.Polygon()),
        ("none", None),
        ("far", box(50, 0, 51, 1)),
        ("half off", box(11, 49, 13, 50)),
        ("twice", box(10, 49, 11, 50)),
        ("twice", box(10.5, 49, 12, 50)),
    ]
    log = Log()
    table = zonal([[10, 20]], shapes, log=log).set_index("zone")
    np.testing.assert_allclose(table.v, [15, 15, np.nan, np.nan, np.nan, 20, 15])
    np.testing.assert_allclose(table.v_valid, [1, 1, 0, 0, 0, 0.5, 1], atol=1e-6)
    assert 'invalid geometry of zone "bowtie"' in log
    assert 'no cells in zones "empty", "none" and "far"' in log
    with pytest.raises(QgsProcessingException, match=r"No zone of zones\.gpkg overlaps v\.tif"):
        zonal([[10, 20]], {"far": box(50, 0, 51, 1)})


def test_zones_in_another_crs():
    shape = gpd.GeoSeries([box(10, 49, 11.6, 50).segmentize(0.01)], crs=4326).to_crs(32632)[0]
    assert zonal([[10, 20]], {"a": shape}, 32632).v[0] == pytest.approx(13.75, abs=1e-3)


def test_longitudes_from_0_to_360_give_the_same_values():
    lon, lat = np.arange(0, 360, 0.25), np.arange(2, -2.1, -0.25)
    values = np.random.default_rng(0).normal(size=(1, len(lat), len(lon)))
    split = shapely.MultiPolygon([box(178, 0, 180, 1), box(-180, 0, -178, 1)])
    pacific = gpd.GeoSeries([box(178, 0, 182, 1)], crs=4326).to_crs(3832)[0]
    zones = write_zones(
        {"west": box(-76, 0, -74, 1), "greenwich": box(-2, 0, 2, 1), "split": split, "past": box(178, 0, 182, 1)}
    )
    eastward = dataset({"v": (values, {})}, ["2000-01-01"], lat, lon)
    found = api.zonal_series(eastward, zones)
    centred = dataset({"v": (np.roll(values, 720, axis=2), {})}, ["2000-01-01"], lat, lon - 180)
    pd.testing.assert_frame_equal(found, api.zonal_series(centred, zones))
    weights = np.outer([0.5, 1, 1, 1, 0.5], [0.5, *[1] * 15, 0.5])
    assert found.v[2:].tolist() == pytest.approx([np.average(values[0, 4:9, 712:729], weights=weights)] * 2, abs=1e-4)
    assert api.zonal_series(eastward, write_zones({"a": pacific}, 3832)).v[0] == pytest.approx(found.v[2], abs=1e-5)
    assert found.v_valid.tolist() == pytest.approx([1] * 4)


def test_a_cloud_over_the_mountain_is_not_a_warm_month():
    values = np.tile([20.0, 0], (48, 1)) + 5 * np.cos(np.arange(48) * np.pi / 6)[:, None]
    truth = values.mean(axis=1)
    values[30, 1] = np.nan
    table = zonal(values, {"a": box(10, 49, 12, 50)})
    assert table.v.tolist() == pytest.approx(truth, abs=1e-5)
    assert table.v_valid[30] == 0.5
    assert zonal(values, {"a": box(10, 49, 12, 50)}, GAPS="plain").v[30] == pytest.approx(truth[30] + 10)


def test_a_finer_class_raster_shares_out_each_cell():
    classes = write_tif(
        "cover.tif", [[1, 1, 1, 7], [1, 0, 7, 7]], dtype="uint8", nodata=0, transform=Affine(0.5, 0, 10, 0, -0.5, 50)
    )
    table = table_of(run("zonalseries", INPUT=[write_cube("v.tif", [[10, 20]], ["2000"])], CLASSES=classes))
    assert (table.zone.tolist(), table.v.tolist()) == (["1", "7"], pytest.approx([12.5, 20]))
    with pytest.raises(QgsProcessingException, match="not a class raster"):
        run("zonalseries", INPUT=[Path("v.tif")], CLASSES=write_tif("dem.tif", [0.5, 1.5]))


def test_results_do_not_depend_on_the_blocks(monkeypatch):
    random = np.random.default_rng(2)
    values = np.where(random.random((40, 200, 300)) < 0.2, np.nan, random.normal(size=(40, 200, 300)))
    cube = write_cube("v.tif", values, days("2000", 40, "MS"), transform=Affine(0.01, 0, 10, 0, -0.01, 50))
    zones = write_zones(
        {str(size): shapely.Point(11.4, 48.9).buffer(size) - box(11.3, 48.8, 11.35, 48.85) for size in (0.2, 1.3)}
    )
    expected = api.zonal_series(cube, zones, statistics=ALL)
    monkeypatch.setenv("LANDTHERM_MEMORY_MB", "32")
    monkeypatch.setenv("LANDTHERM_THREADS", "4")
    pd.testing.assert_frame_equal(api.zonal_series(cube, zones, statistics=ALL), expected, atol=1e-7)


def test_only_the_selected_features_of_a_layer():
    layer = QgsVectorLayer(str(write_zones({"a": box(10, 49, 11, 50), "b": box(11, 49, 12, 50)})), "zones")
    QgsProject.instance().addMapLayer(layer)
    layer.selectByExpression("zone = 'b'")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    cube = write_cube("v.tif", [[10, 20]], ["2000"])
    assert table_of(run("zonalseries", INPUT=[cube], ZONES=selected)).v.tolist() == [20]
    assert table_of(run("zonalseries", INPUT=[cube], ZONES=layer)).v.tolist() == [10, 20]
    QgsProject.instance().clear()


@pytest.mark.parametrize(
    ("file", "field", "count"),
    [
        ("AFG_water_basin.json", "NAME", 5),
        ("AFG_watershed.json", "NAME", 41),
        ("geoBoundaries-AFG-ADM1-extended.json", "admin1Name_da", 34),
    ],
)
def test_afghan_rain_by_zone(data, file, field, count):
    folder = data / "afghanistan-zones"
    rain = Result(folder / "clipped_chirps-v2.0.2023.tif")
    table = table_of(
        run("zonalseries", INPUT=list(folder.glob("*.tif")), ZONES=folder / file, ZONE_FIELD=field, STATISTICS=ALL)
    )
    zones = gpd.read_file(folder / file)
    assert (table.zone.tolist(), len(table)) == (zones[field].str.strip().tolist(), count)
    norths = rain.transform.f + np.arange(rain.values.shape[1] + 1) * rain.transform.e
    areas = -np.diff(pyproj.Transformer.from_crs(4326, EQUAL_AREA).transform(norths, norths * 0)[1])[:, None]
    for index in (0, count - 1):
        expected = by_shapely(rain.values[0], rain.transform, shapely.make_valid(zones.geometry[index]), areas)
        found = table.drop(columns=["zone", "date", "precipitation_valid", "precipitation_units"]).iloc[index]
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_the_night_lst_papers_preparation_on_sample_data():
    sample = run("sampledata", DRIVERS=True)
    lst = run("aggregate", INPUT=run("buildcube", INPUT=[sample["LST"]], MASK=sample["ZONES"])["OUTPUT"])["OUTPUT"]
    drivers = [
        run("aggregate", INPUT=run("buildcube", INPUT=[sample[name]], REFERENCE=lst)["OUTPUT"])["OUTPUT"]
        for name in ("NDVI", "RAIN")
    ]
    table = table_of(run("zonalseries", INPUT=[lst, *drivers], ZONES=sample["ZONES"]))
    assert list(table)[:4] == ["zone", "date", "LST_Day_1km", "LST_Day_1km_valid"]
    assert (len(table), table.isna().sum().sum()) == (3 * 240, 0)
    means = table.groupby("zone").mean(numeric_only=True)
    assert means.LST_Day_1km["city"] > means.LST_Day_1km["countryside"] + 2
    assert means._1_km_16_days_NDVI["irrigated plain"] == pytest.approx(0.6, abs=0.03)
    assert means.precip["countryside"] == pytest.approx(77, rel=0.1)


def test_buffalo_lst_and_evi_by_land_cover(data):
    folder = data / "buffalo-appeears-2000-2017"
    cubes = [api.aggregate(path) for path in sorted(folder.glob("MOD*.nc"))]
    table = api.zonal_series(cubes, folder / "MCD12Q1.051_aid0001.nc")
    july = table[table.date.dt.month == 7].groupby("zone").mean(numeric_only=True)
    assert july.LST_Day_1km["Urban and built-up (13)"] > july.LST_Day_1km["Deciduous broadleaf forest (4)"] + 3
    assert (
        july._1_km_16_days_EVI["Urban and built-up (13)"]
        < july._1_km_16_days_EVI["Deciduous broadleaf forest (4)"] - 0.1
    )
