"""Export map as the toolbox runs it: in a task, with only the page made on QGIS's main thread."""

import threading
from pathlib import Path

import numpy as np
import pytest
import shapely
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop

from helpers import Log, days, files_here, write_cube, write_zones
from landtherm.processing.core.maps import sheet


@pytest.fixture
def roads():
    roads = QgsVectorLayer(str(write_zones({"road": shapely.LineString([(10, 49), (13, 48)])})), "Roads")
    yield QgsProject.instance().addMapLayer(roads)
    QgsProject.instance().clear()


def export(log, layers, meanwhile=lambda: None):
    """`meanwhile` is called on the main thread before that handles any event. Returns whether the tool succeeded."""
    cube = write_cube("lst.tif", np.arange(108).reshape(12, 3, 3) / 4, days("2001", 12, "MS"))
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("landtherm:exportmap")
    assert not algorithm.flags() & Qgis.ProcessingAlgorithmFlag.NoThreading
    parameters = {"INPUT": [str(cube)], "LAYERS": layers, "LAYOUT": True, "OUTPUT": str(Path("map.png").absolute())}
    context, loop = QgsProcessingContext(), QEventLoop()
    context.setProject(QgsProject.instance())
    task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, log)
    task.executed.connect(lambda is_done, _: loop.exit(is_done))
    QgsApplication.taskManager().addTask(task)
    meanwhile()
    return bool(loop.exec())


def test_the_cube_is_read_in_the_background_and_the_layout_belongs_to_the_main_thread(roads, monkeypatch):
    readers, read_results = [], sheet.read_results
    monkeypatch.setattr(
        sheet, "read_results", lambda *given: readers.append(threading.current_thread()) or read_results(*given)
    )
    assert export(log := Log(), [roads.id(), roads.source() + "|layername=zones"]), log.textLog()
    assert [reader is threading.main_thread() for reader in readers] == [False]
    [layout] = QgsProject.instance().layoutManager().layouts()
    drawn = layout.itemById("Map 1").layers()
    assert "Roads" in [layer.name() for layer in drawn]
    assert {item.thread() for item in (layout, *drawn)} == {QgsApplication.instance().thread()}
    assert "map.png" in files_here()


def test_a_layer_that_is_removed_meanwhile_is_an_error_that_leaves_no_map(roads):
    assert not export(log := Log(), [roads.id()], lambda: QgsProject.instance().removeMapLayer(roads.id()))
    assert "was removed from the project" in log.textLog()
    assert "map.png" not in files_here()
