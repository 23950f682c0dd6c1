"""What the plugin adds to the window, the exported map's extras, and the zip."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import processing
import pytest
import shapely
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsDateTimeRange,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QDateTime, QEvent, QEventLoop, QObject, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QDockWidget, QMainWindow, QMenu

from helpers import Result, days, monthly_record, run, write_cube, write_zones
from landtherm import api
from landtherm.plugin.desktop import Desktop
from landtherm.processing.core.setup import packages

ROOT = Path(__file__).parents[1]
MONTHS = days("1990", 360, "MS")


class Window(QObject):
    """As much of QGIS's interface as the plugin uses, on real widgets."""

    currentLayerChanged = pyqtSignal(object)  # noqa: N815

    def __init__(self):
        super().__init__()
        window = QMainWindow()
        canvas, bar, menu, toolbar = QgsMapCanvas(window), QgsMessageBar(window), QMenu(window), window.addToolBar("")
        canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
        self.__dict__.update(
            mainWindow=lambda: window,
            mapCanvas=lambda: canvas,
            messageBar=lambda: bar,
            rasterMenu=lambda: menu,
            activeLayer=lambda: None,
            setActiveLayer=lambda _: True,
            addToolBarIcon=toolbar.addAction,
            removeToolBarIcon=toolbar.removeAction,
            addDockWidget=window.addDockWidget,
            toolbar=toolbar,
        )


@pytest.fixture
def desktop(plugin, monkeypatch):
    monkeypatch.setattr("qgis.utils.iface", Window())
    window = Desktop(plugin.provider)
    window.warm_up_timer.stop()
    yield window
    if window.iface.rasterMenu().actions():
        window.remove()
    QgsProject.instance().clear()


@pytest.fixture
def cube():
    api.build_cube(write_cube("raw/lst.tif", monthly_record(np.random.default_rng(0)), MONTHS), "lst.tif")
    return Path("lst.tif").absolute()


def load(path):
    return QgsProject.instance().addMapLayer(QgsRasterLayer(str(path), Path(path).stem))


def click(inspector, longitude, latitude=49.5):
    loop = QEventLoop()
    inspector.shown.connect(loop.quit)
    x, y = np.radians(longitude), np.log(np.tan(np.radians(45 + latitude / 2)))
    inspector.tool.canvasClicked.emit(QgsPointXY(6378137 * x, 6378137 * y), Qt.MouseButton.LeftButton)
    loop.exec()


def test_the_inspector_plots_and_saves_the_clicked_cell(desktop, cube):
    ahead = run("forecast", INPUT=cube, LOWER="TEMPORARY_OUTPUT", UPPER="TEMPORARY_OUTPUT")
    other = run("forecast", INPUT=cube, LEVEL=0.5, UPPER="TEMPORARY_OUTPUT")
    for path in (cube, ahead["OUTPUT"], ahead["LOWER"], ahead["UPPER"], other["UPPER"]):
        load(path)
    desktop.open_inspector()
    inspector = desktop.inspector
    click(inspector, 12.5)
    inspector.save(Path("cell.csv"))
    inspector.save(Path("cell.png"))
    saved, trend = pd.read_csv("cell.csv"), api.trend(cube)
    assert saved.value[:360].to_numpy() == pytest.approx(Result(cube).values[:, 0, 2], abs=1e-5)
    for column, name in (("forecast", "OUTPUT"), ("lower", "LOWER"), ("upper", "UPPER")):
        assert saved[column][360:].to_numpy() == pytest.approx(Result(ahead[name]).values[:, 0, 2], abs=1e-5)
    for limit in ("", "_low", "_high"):
        assert saved[f"trend{limit}"][120] - saved[f"trend{limit}"][0] == pytest.approx(
            float(trend[f"slope{limit}"][0, 2]), abs=1e-5
        )
    assert QImage("cell.png").width() > 500
    click(inspector, 40)
    assert inspector.message.text() == "lst.tif has no values there."


def test_an_opened_cube_follows_the_temporal_controller(desktop, cube):
    layer = load(cube)

    def brightness(month):
        settings = QgsMapSettings()
        settings.setLayers([layer])
        settings.setExtent(layer.extent())
        settings.setOutputSize(QSize(60, 10))
        settings.setIsTemporal(True)
        settings.setTemporalRange(
            QgsDateTimeRange(
                *(QDateTime.fromString(f"2005-{month}-{day}T00:00Z", Qt.DateFormat.ISODate) for day in (10, 20))
            )
        )
        job = QgsMapRendererSequentialJob(settings)
        job.start()
        job.waitForFinished()
        return job.renderedImage().pixelColor(5, 5).green()

    assert brightness("01") > brightness("04") + 30 > brightness("07") + 60


def test_missing_packages_are_named_and_unloading_leaves_nothing(plugin, cube, monkeypatch):
    monkeypatch.setattr("qgis.utils.iface", window := Window())
    with monkeypatch.context() as patch:
        patch.setattr(packages, "NEEDED", (*packages.NEEDED, packages.Package("absent-package", "absent_package")))
        desktop = Desktop(plugin.provider)
        assert "absent-package" in window.messageBar().currentItem().text()
        assert run("checkenvironment")["MISSING"] == "absent-package"
        with pytest.raises(Exception, match="needs these Python packages: absent-package"):
            run("trend", INPUT=cube)
    desktop.open_inspector()
    desktop.remove()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert (
        window.mainWindow().findChildren(QDockWidget) == window.rasterMenu().actions() == window.toolbar.actions() == []
    )
    assert (window.messageBar().items(), window.mapCanvas().mapTool()) == ([], None)
    assert load(cube).renderer().type() == "multibandcolor"
    QgsProject.instance().clear()


def test_the_geopackage_opens_styled_with_a_fixed_range(cube):
    trend = run("trend", INPUT=cube)["OUTPUT"]
    zones = write_zones({"کابل": shapely.box(10, 49, 12, 50), "[% 1+1 %] <b>x</b>": shapely.box(12, 49, 16, 50)})
    run("exportmap", INPUT=trend, ZONES=zones, RANGE=2.5, OUTPUT=Path("map.svg"), GEOPACKAGE=Path("map.gpkg"))
    slope, outlines, hatching = (
        QgsRasterLayer("GPKG:map.gpkg:slope"),
        *(QgsVectorLayer(f"map.gpkg|layername={name}") for name in ("zones", "not_significant")),
    )
    assert (slope.renderer().type(), slope.renderer().classificationMin()) == ("singlebandpseudocolor", -2.5)
    assert slope.dataProvider().sample(QgsPointXY(11.5, 49.5), 1)[0] == pytest.approx(Result(trend)["slope"][0, 1])
    assert [feature["zone"] for feature in outlines.getFeatures()] == ["کابل", "[% 1+1 %] <b>x</b>"]
    labels = outlines.labeling().settings()
    assert (labels.fieldName, labels.isExpression, labels.format().allowHtmlFormatting()) == ("zone", False, False)
    assert hatching.renderer().symbol().symbolLayer(0).layerType() == "LinePatternFill"
    assert next(hatching.getFeatures()).geometry().area() == pytest.approx((Result(trend)["significant"] == 0).sum())


def test_html_in_a_title_is_not_applied(cube):
    trend = run("trend", INPUT=cube)["OUTPUT"]
    pictures = [QImage(run("exportmap", INPUT=trend, TITLE=title)["OUTPUT"]) for title in ("x", "<span>x</span>")]
    assert pictures[0] != pictures[1]


def test_the_zip_keeps_the_repositorys_rules():
    pytest.importorskip("bandit")
    subprocess.run([sys.executable, ROOT / "scripts/make_zip.py", "plugin.zip"], check=True)
    with zipfile.ZipFile("plugin.zip") as archive:
        names = archive.namelist()
        archive.extractall("unpacked")
    assert {name.partition("/")[0] for name in names} == {"landtherm"}
    assert {
        "landtherm/LICENSE",
        "landtherm/training/recipes/monthly.yaml",
        "landtherm/models_onnx/monthly.onnx",
        "landtherm/processing/chains/chaintrendmap.model3",
    } <= set(names)
    assert [name for name in names if re.search(r"/(tests|__pycache__|\.\w+)/", name)] == []
    for command in (["bandit", "--quiet", "--recursive"], ["flake8", "--isolated", "--select=QGS"]):
        found = subprocess.run([*command, "unpacked"], capture_output=True, text=True)
        assert found.returncode == 0, found.stdout


def test_a_layer_added_above_a_selected_trend_is_not_greyed(desktop, cube, qgis_app, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    processing.runAndLoadResults("landtherm:trend", {"INPUT": str(cube), "OUTPUT": "TEMPORARY_OUTPUT"})
    qgis_app.processEvents()
    project, later = QgsProject.instance(), QgsRasterLayer(str(cube), "later")
    veil, trend = project.layerTreeRoot().layerOrder()
    project.layerTreeRoot().insertLayer(1, project.addMapLayer(later, False))
    for _ in range(2):
        qgis_app.processEvents()
    assert project.layerTreeRoot().layerOrder() == [later, veil, trend]
    assert project.count() == 3
