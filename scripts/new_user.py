"""A new user's first hour, clicked through inside QGIS. try_stock_qgis.py starts it."""

import faulthandler
import os
import sys
import time
import traceback

import processing
import pyplugin_installer
from clicking import PICTURES, WORK, cancel, finish, log, picture, require, run, show, until, wait
from own_region import croatia, india
from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialog, QMessageBox, QPushButton

BUFFALO = WORK / "buffalo-appeears-2000-2017"
DOWNLOAD = str(BUFFALO / "MOD11A2.006_aid0001.nc")
_SECONDS_AFTER_INSTALLING = 60


def install() -> None:
    pyplugin_installer.instance().installFromZipFile(str(WORK / "landtherm.zip"))
    bar = utils.iface.messageBar()
    while "missing" not in bar.currentItem().text():
        bar.popWidget()
    log(bar.currentItem().text())

    def agree() -> None:
        picture("install")
        QApplication.activeModalWidget().button(QMessageBox.StandardButton.Yes).click()

    QTimer.singleShot(500, agree)
    bar.currentItem().findChild(QPushButton).click()
    [dialog] = [
        widget for widget in QApplication.topLevelWidgets() if isinstance(widget, QDialog) and widget.isVisible()
    ]
    log(finish(dialog, "installdependencies").results["INSTALLED"])
    QgsSettings().sync()


def first_trend() -> None:
    wait(_SECONDS_AFTER_INSTALLING)
    first, second = (run("trend", f"{which}-trend", INPUT=DOWNLOAD).seconds for which in ("first", "second"))
    log(f"A minute after installing, the first trend took {first - second:.1f} s longer than the second.")


def inspect(name: str) -> None:
    canvas = utils.iface.mapCanvas()
    desktop = utils.plugins["landtherm"].desktop
    desktop.inspect_action.trigger()
    wait(1)
    canvas.zoomToFullExtent()
    answers: list[float] = []
    desktop.inspector.shown.connect(lambda: answers.append(time.monotonic()))
    for shift in range(3):
        wait(1)
        answers.clear()
        start = time.monotonic()
        QTest.mouseClick(
            canvas.viewport(), Qt.MouseButton.LeftButton, pos=canvas.rect().center() + QPoint(25 * shift, 0)
        )
        until(lambda: answers)
        log(f"A click on {len(desktop.inspector.cell.rows):,} dates: {answers[0] - start:.2f} s.")
    picture(name)


def tutorial() -> None:
    study = {"INPUT": list(map(str, BUFFALO.glob("*.nc"))), "TITLE": "Buffalo, New York"}
    cancel("study", "starting", **study, OUTPUT=str(WORK / "buffalo.html"))
    run("study", **study, OUTPUT=str(WORK / "buffalo.html"))
    picture("study-layers")
    QgsProject.instance().clear()
    # This one is only shown: it would contact a download service.
    show("chainareatrend").close()
    made = run("chaintrendmap", INPUT=[DOWNLOAD], map=str(PICTURES / "map.png")).results
    utils.iface.layerTreeView().expandAllNodes()
    picture("trend")
    for layer in list(QgsProject.instance().mapLayers().values()):
        QgsProject.instance().layerTreeRoot().findLayer(layer).setExpanded(False)
    months = run("aggregate", INPUT=DOWNLOAD).results["OUTPUT"]
    run("forecast", INPUT=months, STEPS=36)
    inspect("inspector")
    run("exportmap", INPUT=made["trend"], OUTPUT=str(WORK / "map.pdf"), GEOPACKAGE=str(WORK / "map.gpkg"))
    log(processing.run("landtherm:checkenvironment", {})["PROVIDER"])
    plugin = utils.plugins["landtherm"]
    modeller = plugin.desktop.edit_copy(plugin.provider.algorithm("chaintrendmap").path)
    modeller.resize(1500, 900)
    picture("modeller")
    modeller.hide()
    plugin.desktop.inspector.setUserVisible(False)


def unload() -> None:
    utils.unloadPlugin("landtherm")
    wait(0.5)
    left = [entry for entry in sys.path if "landtherm-packages" in entry] + utils.iface.mainWindow().findChildren(
        type(utils.iface.rasterMenu()), "LandThermMenu"
    )
    require(not (left or QgsApplication.processingRegistry().providerById("landtherm")), f"Unloading left {left}.")
    log("The zip installs, runs and unloads.")


def main() -> None:
    faulthandler.enable(2)
    try:
        utils.iface.mainWindow().setGeometry(0, 0, 1438, 862)
        utils.iface.newProject()
        parts = {part.__name__: part for part in (tutorial, croatia, india)}
        first = [] if "landtherm" in utils.plugins else [install, first_trend]
        for part in (*first, *map(parts.__getitem__, os.environ["LANDTHERM_PARTS"].split()), unload):
            part()
            QgsProject.instance().clear()
    except Exception:
        log(traceback.format_exc())
        picture("failure")
        os._exit(1)
    os._exit(0)


QTimer.singleShot(3000, main)
