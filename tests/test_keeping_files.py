"""What was there before a run is there after it: other layers, sheets, styles and runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import processing
import pyogrio
import pytest
import rasterio
import shapely
from osgeo import gdal
from osgeo_utils.samples import validate_gpkg
from qgis.core import QgsFeature, QgsProcessingException, QgsProject, QgsRasterLayer, QgsRectangle, QgsVectorLayer

from helpers import Log, days, files_here, plain, run, write_cube, write_tif
from landtherm import api
from landtherm.processing.core.runtime import geopackage
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.write.tables import TableOutput

BOX = shapely.box(10, 49, 12, 50)
ROWS = pd.DataFrame({"value": [1.5]})


@pytest.fixture(autouse=True)
def _project_without_a_desktop(monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    yield
    QgsProject.instance().clear()


@pytest.fixture
def cube():
    return write_cube("cube.tif", np.arange(12)[:, None] * [0, 2], days("2000", 12, "YS"))


@pytest.fixture
def project():
    """A user's GeoPackage: two vector layers, a raster and a style."""
    path = Path("project.gpkg").absolute()
    gdal.Translate(str(path), str(write_tif("dem.tif", np.ones((2, 2), "f4"))), creationOptions=["RASTER_TABLE=dem"])
    for name in ("zones", "roads"):
        gpd.GeoDataFrame({"zone": [name]}, geometry=[BOX], crs=4326).to_file(path, layer=name)
    layer_of(path, "zones").saveStyleToDatabase("mine", "", True, "")
    return path


def layer_of(path, name):
    return QgsVectorLayer(f"{path}|layername={name}", name)


def loaded(path, name):
    layers = QgsProject.instance().mapLayers().values()
    return [layer for layer in layers if layer.source() == f"{path}|layername={name}"]


def saved(path, name):
    return f"ogr:dbname='{path}' table=\"{name}\" (geom)"


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        shared = ("sqlite_sequence", "gpkg_ogr_contents", "gpkg_spatial_ref_sys")
        return {line for line in database.iterdump() if not any(table in line for table in shared)}


def assert_valid(path):
    """By GDAL's own check of the standard."""
    faults = validate_gpkg.check(str(path), abort_at_first_error=False, extra_checks=True)
    # The column for WKT 2 has the default `undefined`, as in the standard's version 1.2.
    assert [fault for fault in faults if "undefined" not in fault[1]] == []


def test_a_table_joins_a_geopackage_and_then_replaces_only_itself(project, cube):
    before = dump(project)
    for end, rows in (("2011", 12), ("2004", 5)):
        result = run("zonalseries", INPUT=[cube], ZONES=f"{project}|layername=zones", END=end, OUTPUT=project)
        assert result["OUTPUT"] == f"{project}|layername=project"
        assert len(pyogrio.read_dataframe(project, layer="project")) == rows
    assert before < dump(project)
    assert pyogrio.read_info(project, layer="project")["layer_metadata"]["landtherm_tool"] == "zonalseries"
    assert_valid(project)


def test_save_to_geopackage_loads_that_layer_with_its_style_while_others_are_open(project, cube):
    zones, roads = QgsProject.instance().addMapLayers([layer_of(project, name) for name in ("zones", "roads")])
    roads.startEditing()
    roads.addFeature(QgsFeature(roads.fields()))
    assert roads.commitChanges(stopEditing=False)
    assert Path(f"{project}-wal").stat().st_size
    Path("project.qml").write_text(style := "<qgis>another's</qgis>")
    series = run("zonalseries", INPUT=[cube], ZONES=zones, OUTPUT=saved(project, "my 'series'"))["OUTPUT"]
    for _ in range(2):
        given = {"INPUT": series, "ZONES": zones, "OUTPUT": saved(project, "trends")}
        processing.runAndLoadResults("landtherm:trendtable", given)
    [trends] = loaded(project, "trends")
    assert (trends.renderer().type(), next(trends.getFeatures(QgsRectangle(*BOX.bounds)))["slope"]) == (
        "RuleRenderer",
        10,
    )
    roads.addFeature(QgsFeature(roads.fields()))
    assert roads.commitChanges()
    QgsProject.instance().clear()
    trends = layer_of(project, "trends")
    assert trends.renderer().type() == "RuleRenderer"
    assert layer_of(project, "roads").featureCount() == 3
    assert sorted(pyogrio.read_dataframe(project, layer="layer_styles").styleName) == ["LandTherm", "mine"]
    assert Path("project.qml").read_text() == style


def test_a_loaded_result_shows_the_next_runs_rows(project, cube):
    given = {"INPUT": [str(cube)], "ZONES": f"{project}|layername=zones", "OUTPUT": saved(project, "series")}
    processing.runAndLoadResults("landtherm:zonalseries", given)
    processing.runAndLoadResults("landtherm:zonalseries", given | {"END": "2004", "STATISTICS": "mean,max"})
    layer = loaded(project, "series")[-1]
    assert [feature["cube_max"] for feature in layer.getFeatures()] == [0, 2, 4, 6, 8]


@pytest.mark.parametrize("form", ["layer", "id", "text"])
def test_an_input_layer_is_never_replaced(project, cube, form):
    layer = QgsProject.instance().addMapLayer(layer_of(project, "zones"))
    zones, before = {"layer": layer, "id": layer.id(), "text": layer.source()}[form], dump(project)
    with pytest.raises(QgsProcessingException, match=r"The layer zones of .* is an input"):
        run("zonalseries", INPUT=[cube], ZONES=zones, OUTPUT=saved(project, "ZONES"))
    assert dump(project) == before
    run("zonalseries", INPUT=[cube], ZONES=zones, OUTPUT=saved(project, "roads"))
    assert layer_of(project, "roads").featureCount() == 12
    assert_valid(project)


def test_the_api_reads_one_layer_and_writes_another(project, cube):
    zones = f"{project}|layername=zones"
    api.zonal_series(cube, zones, f"{project}|layername=roads")
    assert len(pyogrio.read_dataframe(project, layer="roads")) == 12
    with pytest.raises(api.LandThermError, match=r"The layer zones of .* is an input"):
        api.zonal_series(cube, zones, zones)


def test_a_failure_half_way_or_a_cancel_leaves_the_geopackage_as_it_was(project, cube):
    before, kept = project.read_bytes(), ["other-new.csv", "project-new.gpkg"]
    with pytest.raises(api.LandThermError, match="has a raster called dem"), Job("test") as job:  # noqa: PT012
        for name in ("roads", "dem"):
            TableOutput(f"{project}|layername={name}", job).write(ROWS)
        TableOutput("other.csv", job).write(ROWS)
    log = Log()
    log.progressChanged.connect(lambda percent: percent == 100 and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("zonalseries", log, INPUT=[cube], ZONES=f"{project}|layername=zones", OUTPUT=saved(project, "roads"))
    assert (project.read_bytes(), files_here()) == (before, ["cube.tif", "dem.tif", *kept, "project.gpkg"])


def test_a_geopackage_that_another_program_is_writing(project, monkeypatch):
    monkeypatch.setattr(geopackage, "_SECONDS_TO_WAIT", 0)
    with closing(sqlite3.connect(project)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(api.LandThermError, match="it is in use"), Job("test") as job:
            TableOutput(project, job).write(ROWS)


def test_layers_keep_their_unregistered_coordinate_systems():
    systems = {f"at{lon}": f"+proj=laea +lon_0={lon} +lat_0=40 +datum=WGS84" for lon in (11, 22)}
    systems |= {"rotated": "+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18 +datum=WGS84", "utm": "EPSG:32633"}
    for name, crs in systems.items():
        with Job("test") as job:
            TableOutput(f"all.gpkg|layername={name}", job).write(ROWS, np.array([BOX]), crs)
    for name, crs in systems.items():
        found = gpd.read_file("all.gpkg", layer=name, bbox=BOX.bounds)
        assert (found.crs.equals(crs, ignore_axis_order=True), found.geometry[0].equals(BOX)) == (True, True)
    assert_valid("all.gpkg")


@pytest.mark.parametrize("has_rasters", [True, False])
def test_an_exported_map_joins_a_geopackage_and_spares_a_layer_of_the_same_name(project, cube, has_rasters):
    if not has_rasters:
        pyogrio.read_dataframe(project, layer="zones").to_file(project := project.with_stem("plain"), layer="zones")
    trend, before = run("trend", INPUT=cube)["OUTPUT"], dump(project)
    for limit in (1, 3):
        zones = f"{project}|layername=zones"
        run("exportmap", INPUT=trend, ZONES=zones, RANGE=limit, OUTPUT=Path("map.svg"), GEOPACKAGE=project)
    assert before < dump(project)
    assert {"zones", "zones_2", "not_significant"} < set(names := pyogrio.list_layers(project)[:, 0])
    assert "zones_3" not in names
    slope = QgsRasterLayer(f"GPKG:{project}:slope")
    assert slope.renderer().classificationMax() == 3
    assert gdal.Open(slope.source()).ReadAsArray().tolist() == [[0, 20]]
    assert_valid(project)


@pytest.mark.parametrize(
    "place", ["postgres://dbname='gis' password='secret' table=\"a\" (geom)", "spatialite://a", saved("a.sqlite", "a")]
)
def test_a_database_is_refused_by_name(place, examples):
    with pytest.raises(QgsProcessingException, match="OUTPUT cannot be saved to a database") as error:
        run("zonalseries", **examples["zonalseries"], OUTPUT=place)
    assert ("secret" in str(error.value), files_here()) == (False, [])


def test_a_workbook_in_a_folder_that_is_named_like_one():
    Path("from data.xlsx").mkdir()
    with Job("test") as job:
        TableOutput("from data.xlsx/rows.xlsx", job).write(ROWS)
    assert pd.read_excel("from data.xlsx/rows.xlsx").equals(ROWS)


def test_a_workbook_with_other_sheets_is_not_replaced(examples):
    for _ in range(2):
        run("zonalseries", **examples["zonalseries"], OUTPUT=Path("ours.xlsx"))
    pyogrio.write_dataframe(ROWS, "ours.xlsx", layer="notes", append=True)
    before = Path("ours.xlsx").read_bytes()
    with pytest.raises(QgsProcessingException, match=r"other sheets \(notes\), which would be lost"):
        run("zonalseries", **examples["zonalseries"], OUTPUT=Path("ours.xlsx"))
    assert Path("ours.xlsx").read_bytes() == before


def test_only_our_style_of_the_same_raster_is_replaced(cube):
    def trend(name, source=cube):
        return run("trend", INPUT=source, OUTPUT=Path(name))["OUTPUT"]

    def top_of_scale(path):
        layer = QgsRasterLayer(path)
        return layer.renderer().classificationMax()

    first = top_of_scale(trend("peru.tif"))
    steeper = write_cube("steeper.tif", np.arange(12)[:, None] * [10, 20], days("2000", 12, "YS"))
    assert top_of_scale(trend("peru.tif", steeper)) > 5 * first
    ours = Path("peru.qml").read_text()
    trend("peru.tiff")
    assert Path("peru.qml").read_text() == ours
    QgsRasterLayer(str(cube)).saveNamedStyle(plain(Path("peru.qml")))
    theirs, layer = Path("peru.qml").read_text(), QgsRasterLayer(trend("peru.tif"))
    layer.loadNamedStyle(plain(Path("peru.tif.qml")))
    assert (Path("peru.qml").read_text(), layer.renderer().classificationMax()) == (theirs, first)


def test_a_crs_that_needs_a_sidecar_is_published_and_later_withdrawn(cube):
    crs = rasterio.CRS.from_proj4("+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18 +datum=WGS84")
    for source, expected in ((write_cube("rotated.tif", [1], ["2000"], crs=crs), crs), (cube, "EPSG:4326")):
        api.build_cube(source, "out.tif")
        with rasterio.open("out.tif") as file:
            assert file.crs == expected
    assert [name for name in files_here() if "out" in name] == ["out.tif"]


def test_a_run_that_is_still_going_keeps_its_draft():
    Path(".table.csv.0123abcd.part").write_text("left by a killed run")
    with Job("slow") as slow:
        slow.draft("table.csv").write_text("slow")
        with Job("quick") as quick:
            quick.draft("table.csv").write_text("quick")
    assert (Path("table.csv").read_text(), files_here()) == ("slow", ["table.csv"])
