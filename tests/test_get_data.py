"""Get data through the Planetary Computer's stand-in. Build cube on the whole files gives the right answers."""

import json
import logging
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from rasterio.warp import transform
from stac_granules import (
    LST_LAYERS,
    SINUSOIDAL,
    add_made_up_lst,
    add_modis,
    box_of,
    cog,
    granule_layer,
    modis_place,
)
from stac_server import Fault, StandIn

from helpers import Log, Result, needs_rasterio_hdf4, run, write_zones
from landtherm import api
from landtherm.processing.core.errors import CancelledError
from landtherm.processing.core.products import catalogue
from landtherm.processing.core.runtime.job import Feedback, Job
from landtherm.processing.core.sources import cutouts, modis_tiles, retrieval, session, stac_search
from landtherm.processing.core.sources.area import Area, Box
from landtherm.processing.core.sources.blobs import Blobs
from landtherm.processing.core.sources.datasets import DATASETS
from landtherm.processing.core.sources.folder import Folder
from landtherm.processing.core.sources.service import Download, Plan, Service

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
# Boxes are west, south, east, north.
TWO_TILES, ONE_TILE = (13.9, 45.5, 14.7, 45.8), (13.5, 45.5, 13.6, 45.6)
FIJI, LONG_RECORD, TWO_ZONES = (179.7, -16.9, -179.7, -16.6), (0.2, 49.5, 0.3, 49.6), (17.97, 45.0, 18.03, 45.03)
DAYS = ("2010001", "2010009", "2010017", "2010025")
JANUARY = {"start": "2010-01", "end": "2010-01"}


def add_maps(server):
    random = np.random.default_rng(0)
    for west, south, columns in ((13, 45, 200), (179, -17, 200), (-180, -17, 200), (13, 49, 200), (13, 50, 100)):
        name = f"Copernicus_DSM_COG_30_{'NS'[south < 0]}{abs(south)}_00_{'EW'[west < 0]}{abs(west):03}_00_DEM"
        heights = (random.random((200, columns)) * 900).astype("float32")
        # The real tiles' heights are of points, the first of which lies on the corner.
        place = Affine(1 / columns, 0, west - 0.5 / columns, 0, -0.005, south + 1.0025)
        content = cog(heights, "EPSG:4326", place, block=128, predictor="YES", tags={"AREA_OR_POINT": "Point"})
        box = place.c, place.f - 1, place.c + 1, place.f
        server.add("cop-dem-glo-90", name, "2021-04-22", "2021-04-22", box, {"data": (f"{name}.tif", content)})
    for year, prefix, version in ((2015, "ESACCI", "v2.0.7cds"), (2020, "C3S", "v2.1.1")):
        name = f"{prefix}-LC-L4-LCCS-Map-300m-P1Y-{year}-{version}-N45E000"
        classes = random.choice([10, 70, 190], (200, 200)).astype("uint8")
        content = cog(classes, "EPSG:4326", Affine(0.005, 0, 13, 0, -0.005, 46), block=128, nodata=0)
        assets = {"lccs_class": (f"{name}-lccs_class.tif", content)}
        server.add("esa-cci-lc", name, f"{year}-01-01", f"{year}-12-31", (13, 45, 14, 46), assets)


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    server = StandIn()
    for seed, day in enumerate(DAYS):
        add_made_up_lst(server, "MOD11A2", day, "h18v04", (440, 1040), seed)
        add_made_up_lst(server, "MOD11A2", day, "h19v04", (440, 0), seed + 10)
    add_made_up_lst(server, "MYD11A2", DAYS[0], "h18v04", (440, 1040), 20)
    add_made_up_lst(server, "MOD11A2", DAYS[1], "h18v04", (440, 1040), 21, made="2015001000000")
    add_made_up_lst(server, "MOD11A2", "2009361", "h18v04", (440, 1040), 22)
    add_made_up_lst(server, "MOD11A2", DAYS[0], "h35v10", (730, 200), 23)
    add_made_up_lst(server, "MOD11A2", DAYS[0], "h00v10", (730, 840), 24)
    for year in range(2015, 2025):
        add_made_up_lst(server, "MOD11A2", f"{year}185", "h18v04", (0, 0), year % 3, LST_LAYERS)
    add_maps(server)
    with server.running(tmp_path_factory.mktemp("stac")):
        yield server


def in_use(server, monkeypatch):
    monkeypatch.setenv("LANDTHERM_STAC_URL", server.url)
    monkeypatch.setenv("LANDTHERM_DOWNLOADS", str(Path("downloads").absolute()))
    monkeypatch.setattr(session, "FIRST_WAIT_SECONDS", 0.001)
    # The files are small, and their headers would otherwise bring their blocks along.
    monkeypatch.setattr(cutouts, "HEADER_BYTES", 2**11)
    monkeypatch.setattr(retrieval, "SERVICES", {"planetary-computer": retrieval.PlanetaryComputer})
    server.reset()
    yield server
    server.released.set()


@pytest.fixture
def server(made_up, monkeypatch):
    yield from in_use(made_up, monkeypatch)


def polygons(box):
    west, south, east, north = box
    return write_zones({"area": shapely.box(west, south, east + 360 * (east < west), north)})


def built(server, pattern, box, **parameters):
    return Result(run("buildcube", FOLDER=server.save(pattern, "whole"), MASK=polygons(box), **parameters))


def got(box, log=None, **parameters):
    return Result(run("getdata", log, AREA=polygons(box), OUTPUT=Path("got.tif"), **parameters))


def assert_same(cube, expected):
    assert cube.names == expected.names
    assert cube.transform.almost_equals(expected.transform, 1e-4)
    assert np.isfinite(expected.values).any()
    np.testing.assert_array_equal(cube.values, expected.values)
    for tag in ("product", "platform", "units", "standard_name", "step", "drift", "drift_correction"):
        assert cube.tags.get(tag) == expected.tags.get(tag)


NEWEST_OF_TERRA = r"MOD11A2.A2010.*v04.061.2025"


@pytest.fixture(scope="module")
def january(made_up, tmp_path_factory):
    folder = tmp_path_factory.mktemp("january")
    mask = write_zones({"area": shapely.box(*TWO_TILES)}, name=folder / "area.gpkg")
    return api.build_cube(made_up.save(NEWEST_OF_TERRA, folder / "whole"), mask=mask).values


def fetched(**changes):
    return api.get_data(**{"extent": TWO_TILES, **JANUARY, **changes}).values


def test_two_tiles_over_several_pages_give_the_newest_of_terra_alone(server, monkeypatch):
    monkeypatch.setattr(stac_search, "PAGE_ITEMS", 3)
    log = Log()
    assert_same(got(TWO_TILES, log, START="2010-01", END="2010-01"), built(server, NEWEST_OF_TERRA, TWO_TILES))
    assert sum(path.endswith("/search") for path, *_ in server.requests) >= 4
    assert "about 32 requests" in log
    assert not log.warnings


def test_a_tile_is_found_though_its_footprint_has_only_four_corners(monkeypatch, tmp_path):
    """Ljubljana lies in h19v04, but older items' straight sides put it in h18v04."""
    server, ljubljana = StandIn(), (14.46, 46.02, 14.52, 46.07)
    for tile, column in (("h18v04", 1040), ("h19v04", 0)):
        add_made_up_lst(server, "MOD11A2", DAYS[0], tile, (440, column), column)
        west, corners = int(tile[1:3]) * 10 - 180, ((0, 40), (10, 40), (10, 50), (0, 50))
        outline = shapely.Polygon([((west + x) / np.cos(np.radians(y)), y) for x, y in corners])
        server.items[-1] |= {"geometry": shapely.geometry.mapping(outline), "bbox": outline.bounds}
    with server.running(tmp_path):
        for _ in in_use(server, monkeypatch):
            cube = got(ljubljana, START="2010-01-01", END="2010-01-01")
    assert all("h19v04" in path for path, _, _ in server.reads())
    assert_same(cube, built(server, "h19v04", ljubljana))


@given(st.floats(-180, 179), st.floats(-80, 79), st.floats(0.01, 20), st.floats(0, 1), st.floats(0, 1))
def test_a_modis_search_meets_both_kinds_of_footprint(west, south, side, across, up):
    box = Box(west, south, min(west + side, 180), min(south + side, 80))
    longitude, latitude = np.interp(across, [-0.1, 1.1], box[::2]), np.interp(up, [-0.1, 1.1], box[1::2])
    x, bottom = longitude * np.cos(np.radians(latitude)), latitude // 10 * 10
    assert f"h{x // 10 + 18:02.0f}v{8 - bottom / 10:02.0f}" in modis_tiles.touched_by(box)
    straight = np.interp(latitude, [bottom, bottom + 10], x / np.cos(np.radians([bottom, bottom + 10])))
    wide = modis_tiles.search_box(box)
    assert all(wide.west <= place <= wide.east for place in (longitude, np.clip(straight, -180, 180)))


def test_one_folder_serves_several_areas_and_satellites(server, january):
    small = fetched(extent=ONE_TILE)
    aqua = got(ONE_TILE, DATASET="aqua-day", START="2010-01-01", END="2010-01-01")
    np.testing.assert_array_equal(fetched(), january)
    np.testing.assert_array_equal(fetched(extent=ONE_TILE), small)
    assert_same(aqua, built(server, "MYD11A2", ONE_TILE))
    assert aqua.tags["platform"] == "Aqua"


@pytest.mark.parametrize(("dataset", "pattern"), [("terra-day", "v10"), ("elevation", "_S17_")])
def test_an_area_across_180_degrees_gives_a_small_cube_with_the_files_values(server, dataset, pattern):
    cube = got(FIJI, log := Log(), DATASET=dataset, START="2010-01-01", END="2010-01-01")
    assert not log.warnings
    assert cube.values.shape[2] < 130
    assert dataset != "elevation" or np.isfinite(cube.values).all()
    expected = built(server, pattern, FIJI, REFERENCE=Path("got.tif"), RESAMPLING="nearest")
    assert_same(cube, expected)
    for longitude, name in ((179.85, "h35v10.*LST|E179"), (-179.85, "h00v10.*LST|W180")):
        [file] = (path for path in Path("whole").iterdir() if re.search(name, path.name))
        with rasterio.open("got.tif") as ours, rasterio.open(file) as whole:
            x, y = transform("EPSG:4326", ours.crs, [longitude % 360] * 9, np.linspace(-16.85, -16.65, 9) + 0.001)
            x, y = ours.xy(*rasterio.transform.rowcol(ours.transform, x, y))
            values = np.ravel(list(ours.sample(zip(x, y, strict=True))))
            x, y = transform(ours.crs, whole.crs, x - 360 * (ours.crs.is_geographic and longitude < 0), y)
            stored = np.ravel(list(whole.sample(zip(x, y, strict=True))))
        seen = np.isfinite(values)
        assert seen.any()
        np.testing.assert_allclose(
            values[seen], stored[seen] * (0.02 if "LST" in file.name else 1) - 273.15 * ("LST" in file.name), atol=1e-3
        )


def test_drift_is_corrected_as_with_every_layer_of_every_date(server):
    cube, expected = got(LONG_RECORD), built(server, r"A20\d\d185", LONG_RECORD, VARIABLE="LST_Day_1km", STEP="8-day")
    assert cube.tags["drift"] == "corrected"
    # A cell that was never clear by both day and night takes the map's mean daily cycle, and the maps differ in size.
    values = np.array([cube[date] for date in expected.names])
    np.testing.assert_allclose(values, expected.values, atol=0.03)
    assert np.isclose(values, expected.values, 0, 0, equal_nan=True).mean() > 0.95
    assert (cube.names[0], cube.names[-1]) == (expected.names[0], expected.names[-1])
    assert len({path for path, *_ in server.reads() if "Night" in path}) == 5 * 2
    assert got(LONG_RECORD, DRIFT="keep").tags["drift"] == "uncorrected"


def test_maps_come_from_the_period_or_else_the_nearest_year(server):
    assert_same(got(ONE_TILE, DATASET="landcover"), built(server, "LCCS", ONE_TILE))
    latest = got(ONE_TILE, DATASET="landcover", START="2023")
    assert (latest.names, latest.tags["product"], latest.tags["kind"]) == (["2020-01-01"], "CCI-land-cover", "class")
    heights = got((13.5, 49.9, 13.6, 50.1), DATASET="elevation", START="2003", END="2004")
    assert heights.values.shape == (1, 41, 21)
    assert np.isfinite(heights.values).all()
    assert (heights.tags["standard_name"], heights.tags["units"]) == ("surface_altitude", "m")


def test_a_second_run_fetches_only_the_new_dates(server, january):
    fetched(end="2010-01-20")
    server.reset()
    np.testing.assert_array_equal(fetched(), january)
    assert {path.split(".")[1] for path, *_ in server.reads()} == {"A2010025"}


def test_holes_are_listed_and_are_gaps(server, january):
    server.hidden, log = r"A2010009|A2010017\.h19", Log()
    cube = got(TWO_TILES, log, START="2010", END="2010-02-10")
    absent, partial = log.warnings
    assert "3 of the 6 dates" in absent
    assert "2010-01-09, 2010-02-02 to 2010-02-10" in absent
    assert "a part of the area, and are gaps in the cube: 2010-01-17." in partial
    assert np.isfinite(cube.values).any(axis=(1, 2)).tolist() == [True, False, True, True, False, False]
    np.testing.assert_array_equal(cube.values[[0, 3]], january[[0, 3]])


def test_a_tile_that_is_missing_on_every_date_is_noticed(server):
    server.hidden, log = "h19v04", Log()
    got(TWO_TILES, log, START="2010-01-01", END="2010-01-01")
    assert "cover only a part of the area" in log.warnings[0]


@pytest.mark.parametrize("outcome", ["fills", "has no account", "fails"])
def test_auto_asks_the_second_service_for_the_holes_alone(server, january, outcome, caplog):
    asked = []

    class Filler(Service):
        name = title = "appeears"

        def has_account(self):
            return outcome != "has no account"

        def plan(self):
            return Plan(1, 1)

        def fetch(self):
            asked.extend(map(str, self.query.dates.astype("M8[D]")))
            if outcome == "fails":
                raise session.ServiceError("Its order failed.")
            # Like AppEEARS, it also gives a date that was not asked for; here, in a version that would clash.
            folder = server.save(r"MOD11A2.A20100(09|17).*061.2025|A2010025.*LST", "ordered")
            return [Download(list(folder.iterdir()), "LST_Day_1km")]

    retrieval.SERVICES["appeears"], server.hidden = Filler, r"A2010009|A2010017\.h19"
    values = fetched()
    assert asked == ["2010-01-09", "2010-01-17"] * (outcome != "has no account")
    if outcome == "fills":
        np.testing.assert_array_equal(values, january)
    else:
        assert np.isnan(values[1]).all()
        assert ("Its order failed" if outcome == "fails" else "With an Earthdata account") in caplog.text


@pytest.mark.parametrize(
    "fault",
    [
        Fault("search", 429, 2, retry_after="0"),
        Fault("token", 503, 2),
        Fault("tif", 500, 5, after=3),
        Fault("tif", 429, 3, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"),
        Fault("tif", "cut", 4, after=9),
        Fault("search", "cut"),
        Fault("tif", "hang"),
    ],
    ids=lambda fault: f"{fault.path}-{fault.kind}",
)
def test_passing_faults_end_in_the_right_cube(server, january, fault, monkeypatch):
    if fault.kind == "hang":
        monkeypatch.setattr(session, "TIMEOUT_SECONDS", (5, 1))
    server.faults = [fault]
    np.testing.assert_array_equal(fetched(), january)
    assert not fault.times


def test_an_expired_token_is_renewed_and_no_token_is_recorded(server, january, caplog, monkeypatch):
    monkeypatch.setattr("landtherm.processing.core.sources.planetary_computer.CONNECTIONS", 2)
    server.token_uses = 10
    with caplog.at_level(logging.DEBUG):
        np.testing.assert_array_equal(fetched(output="cube.tif"), january)
    assert sum("/token/modiseuwest/modis-061-cogs" in path for path, *_ in server.requests) > 2
    assert "sig=" not in caplog.text
    assert not any(b"sig=" in path.read_bytes() for path in Path().rglob("*.*"))


def test_a_server_that_ignores_ranges_gives_the_same_cube(server, january):
    server.obeys_ranges = False
    np.testing.assert_array_equal(fetched(), january)
    assert set(Counter(path for path, *_ in server.reads()).values()) == {1}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault("search", 503, 99), r"after 6 tries: it answered 503 \(Service Unavailable\)"),
        (Fault("search", 404, 99), "refused the search.*404"),
        (Fault("search", "html", 99), "did not answer as a STAC catalogue"),
        (Fault("token", "html", 99), "asked for a token"),
        (Fault("A2010017.h18.*QC", 429, 99, retry_after="7200"), "asks to wait 120 minutes"),
        (Fault("A2010017.h18.*QC", 403, 99), "did not give MOD11A2.A2010017.*403"),
        (Fault("A2010017.h18.*QC", "cut", 99), "cut short"),
        (Fault("A2010017.h18.*QC", "hang", 99), "timed out"),
    ],
    ids=lambda value: f"{value.path}-{value.kind}" if isinstance(value, Fault) else "",
)
def test_lasting_faults_are_named_after_a_few_tries(server, fault, message, monkeypatch):
    if fault.kind == "hang":
        monkeypatch.setattr(session, "TIMEOUT_SECONDS", (5, 0.2))
        monkeypatch.setattr(session, "TRIES", 2)
    server.faults = [fault]
    with pytest.raises(api.LandThermError, match=message) as caught:
        fetched(start="2010-01-17", end="2010-01-17", output="cube.tif")
    assert 99 - fault.times <= 6
    assert "sig=" not in str(caught.value)
    assert not Path("cube.tif").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda _: None, "is missing"),
        (lambda content: content[:-9000], "is cut short"),
        (lambda content: content[:-30000] + bytes(30000), "is damaged"),
        (lambda _: b"<VRTDataset/>", "is damaged"),
    ],
)
def test_a_file_that_is_broken_on_the_server_is_a_named_gap(server, january, damage, message, monkeypatch, caplog):
    [path] = (path for path in server.files if "MOD11A2.A2010017.h18" in path and "LST" in path)
    with monkeypatch.context() as patch:
        patch.setitem(server.files, path, damage(server.files[path]))
        assert np.isfinite(fetched()[2]).sum() < np.isfinite(january[2]).sum()
    assert f"LST_Day_1km.tif {message}" in caplog.text
    np.testing.assert_array_equal(fetched(), january)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extent": (-40, 0, -39, 1)}, "has no Terra MODIS day temperature for this area"),
        ({"extent": (0, 0, 60, 60), "start": None, "end": None}, "the limit is 10 billion"),
        ({"extent": None}, "either AREA"),
        ({"extent": "1,2,3"}, "EXTENT must be"),
        ({"extent": "5e5,6e5,5e6,6e6"}, "does not lie on the Earth"),
        ({"extent": "1,2,3,4 [EPSG:99999]"}, "unknown coordinate"),
        ({"start": 2011}, "START is after END"),
        ({"start": 1990, "end": 1995}, "runs from 2000-02-18"),
        ({"source": "cds"}, "Set SOURCE to auto or planetary-computer or appeears"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_download(server, changes, message):
    with pytest.raises(api.LandThermError, match=message):
        fetched(**changes)
    assert len(server.requests) == ("has no Terra" in message)


def test_cancel_does_not_wait_for_a_hanging_server(server):
    server.faults = [hang := Fault("search", "hang")]

    class Cancelling(Feedback):
        def cancelled(self):
            return not hang.times

    with pytest.raises(CancelledError):
        session.Session("It", Job("getdata", feedback=Cancelling())).get(f"{server.url}/search")
    assert not server.requests


def test_after_a_kill_the_next_run_fetches_nothing_twice(server, january):
    server.faults = [Fault("A2010025", "hang", 4)]
    code = f"from landtherm import api; api.get_data(extent={TWO_TILES}, **{JANUARY})"
    with subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(Path(api.__file__).parents[2])}
    ) as process:
        while process.poll() is None and (len(list(Path("downloads").rglob("*.tif"))) < 12 or server.faults[0].times):
            time.sleep(0.05)
        process.kill()
    server.released.set()
    server.reset()
    np.testing.assert_array_equal(fetched(), january)
    assert {path.split(".")[1] for path, *_ in server.reads()} == {"A2010025"}


def test_a_token_goes_only_to_its_own_storage_account():
    blobs = Blobs(None, "https://planetarycomputer.microsoft.com/api/stac/v1")
    assert blobs._container_of("https://modiseuwest.blob.core.windows.net/cogs/a/b.tif") == "modiseuwest/cogs"
    assert blobs._container_of("https://modiseuwest.blob.core.windows.net.example/cogs/a/b.tif") == ""


@given(st.text() | st.sampled_from(["../../x.tif", "..", "C:\\x", "a/..", "NUL.tif", "x:stream", "/etc/x", ".part"]))
def test_no_name_leads_out_of_the_folder(name):
    folder = Folder("kept")
    assert folder.path(name).parent == folder.within(name).root.parent == folder.root
    assert re.fullmatch(r"(?!(?i:nul|con)(\.|$))\w[\w.-]*(?<!\.)|-[\w.-]*", folder.path(name).name, re.ASCII)


@given(st.floats(-180, 179), st.floats(0.01, 170), st.floats(-80, 70))
def test_the_boxes_hold_the_area_and_little_more(west, width, south):
    boxes = Area.of(None, (west, south, west + width, south + 1), Job("getdata")).boxes
    assert all(-180 <= box.west <= box.east <= 180 for box in boxes)
    assert width - 1e-6 <= sum(box.east - box.west for box in boxes) <= width + 0.021
    assert (west - boxes[0].west + 1e-6) % 360 < 0.011


def test_qgis_extents_and_selected_features(server, january):
    period = {"START": "2010-01", "END": "2010-01"}
    layer = QgsVectorLayer(str(write_zones({"near": shapely.box(*TWO_TILES), "far": shapely.box(0, 0, 1, 1)})))
    QgsProject.instance().addMapLayer(layer)
    layer.selectByIds([1])
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    np.testing.assert_array_equal(Result(run("getdata", AREA=selected, **period)).values, january)
    QgsProject.instance().removeMapLayer(layer)
    layer = QgsVectorLayer(str(write_zones({"near": shapely.box(*TWO_TILES)}, name="one.gpkg")))
    for extent in (layer, "13.9,14.7,45.5,45.8 [EPSG:4326]"):
        np.testing.assert_array_equal(Result(run("getdata", EXTENT=extent, **period)).values, january)
    assert Result(run("getdata", EXTENT="1502000,1514000,5700000,5716000 [EPSG:3857]", **period)).values.size > 200
    assert Result(run("getdata", EXTENT="179.7,-179.7,-16.9,-16.6 [EPSG:4326]", **period)).values.shape[2] < 130
    # A layer that outlives QGIS crashes Python at its exit, and the error below would keep this one alive.
    del layer
    with pytest.raises(QgsProcessingException, match="either AREA"):
        run("getdata")


def test_recorded_items_are_understood(data):
    folder, dataset = data / "stac-recordings", "planetary-computer"
    scenes = json.loads((folder / "items-landsat-c2-l2.json").read_text())["features"]
    found = filter(None, (stac_search._granule(item, DATASETS["landsat"].offers[dataset]) for item in scenes))
    assert [(scene.tile, scene.version[:6]) for scene in found] == [
        (f"LC09_L2SP_0840{row}", "202507") for row in (69, 68)
    ]
    for name, item, day, layers in (
        ("terra-night", "MOD11A2*", "2022-02-02", 5),
        ("ndvi", "MOD13A1*", "2022-01-17", 2),
    ):
        [path] = folder.glob(f"stactools-{item}")
        granule = stac_search._granule(json.loads(path.read_text()), DATASETS[name].offers[dataset])
        assert (granule.date, len(granule.hrefs), len(granule.version)) == (np.datetime64(day), layers, 17)
        assert granule.tile in path.name
        assert all(
            catalogue.variable_in(href.rpartition("/")[2]) == key
            for key, href in granule.hrefs.items()
            if "time" not in key
        )


def add_real_landsat(server, data):
    """Two real scenes, moved to either side of 18°E."""
    scenes = (
        ("008059_20191201_20200825_02_T1", "187029_20191201", 32633),
        ("005009_20150710_20200908_02_T2", "186029_20191210", 32634),
    )
    for real, moved, zone in scenes:
        [x], [y] = transform("EPSG:4326", zone, [18], [45.015])
        place = Affine(30, 0, x // 30 * 30 - 7665, 0, -30, y // 30 * 30 + 7695)
        for made in ("20200825", "20191220"):
            name, assets = f"LC08_L2SP_{moved}_{made}_02_T1", {}
            for key, layer in (("lwir11", "ST_B10"), ("qa_pixel", "QA_PIXEL")):
                with rasterio.open(data / f"landsat-c2-l2-scenes/LC08_L2SP_{real}_{layer}.TIF") as file:
                    values = file.read(1)[:: 1 if made > "2020" else -1]
                    assets[key] = (
                        f"{name}_{layer}.TIF",
                        cog(values, f"EPSG:{zone}", place, block=256, nodata=file.nodata),
                    )
            day, box = f"2019-12-{moved[-2:]}", box_of(f"EPSG:{zone}", place, (512, 512))
            server.add("landsat-c2-l2", name, day, day, box, assets, "landsateuwest/landsat-c2")
    misplaced = {key: (file.replace("LC08", "LT05").replace("T1", "T2"), b"") for key, (file, _) in assets.items()}
    server.add("landsat-c2-l2", "LT05_L2SP_186029_20191210_02_T2", day, day, box, misplaced)
    no_temperature = {"qa_pixel": ("LC08_L2SR_186029_20191226_20200825_02_T1_QA_PIXEL.TIF", b"")}
    server.add("landsat-c2-l2", "LC08_L2SR_186029_20191226_02_T1", "2019-12-26", "2019-12-26", box, no_temperature)


def test_real_landsat_scenes_in_two_utm_zones(data, monkeypatch, tmp_path):
    add_real_landsat(server := StandIn(), data)
    with server.running(tmp_path):
        for _ in in_use(server, monkeypatch):
            cube = got(TWO_ZONES, DATASET="landsat", START="2019", END="2019")
    assert not [path for path, _, _ in server.requests if "LT05" in path]
    assert (cube.crs, cube.transform.a, cube.names) == ("EPSG:32633", 30, ["2019-12-01", "2019-12-10"])
    assert np.isfinite(cube.values).any(axis=(1, 2)).all()
    assert_same(cube, built(server, "LC08_L2SP.*20200825", TWO_ZONES, REFERENCE=Path("got.tif"), RESAMPLING="nearest"))


@needs_rasterio_hdf4
@pytest.mark.parametrize(
    ("dataset", "product", "granule", "layers"),
    [
        ("terra-day", "MOD11A2", "MOD11A1*", {name: name for name in LST_LAYERS[:2]}),
        (
            "ndvi",
            "MOD13A1",
            "MOD13A2*",
            {f"500m_16_days_{end.replace(' ', '_')}": end for end in ("NDVI", "pixel reliability")},
        ),
    ],
)
def test_real_modis_granules_across_two_tiles(data, monkeypatch, tmp_path, dataset, product, granule, layers):
    [granule], server = (data / "modis-hdf-granules").glob(granule), StandIn()
    real = {key: granule_layer(granule, name) for key, name in layers.items()}
    values, stored = next(iter(real.values()))
    # The clearest patch is moved to where the area meets both tiles.
    clear = (values != stored["nodata"]).reshape(24, 50, 24, 50).sum(axis=(1, 3))
    row, column = np.array(np.unravel_index(clear.argmax(), clear.shape)) * 50 + 25
    for tile in ("h18v04", "h19v04"):
        place = modis_place(tile)
        files = {
            key: cog(np.roll(values, (522 - row, -column), (0, 1)), SINUSOIDAL, place, **stored)
            for key, (values, stored) in real.items()
        }
        add_modis(server, product, "2010001", tile, files, place, (1200, 1200))
    with server.running(tmp_path):
        for _ in in_use(server, monkeypatch):
            cube = got(TWO_TILES, DATASET=dataset, START="2010-01-01", END="2010-01-01")
    assert_same(cube, built(server, "", TWO_TILES))
    assert np.nanmax(np.abs(cube.values)) < (1 if dataset == "ndvi" else 50)
