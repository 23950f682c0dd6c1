"""Variables are picked from the chosen file's list, in QGIS's own dialogs."""

import threading
from pathlib import Path

import numpy as np
import pytest
from processing.gui.AlgorithmDialog import AlgorithmDialog
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.modeler.ModelerParametersDialog import ModelerParametersDialog
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)
from qgis.PyQt import sip
from qgis.PyQt.QtTest import QTest

from helpers import dataset, days, write_nc
from landtherm.processing.algorithms import name_list
from landtherm.processing.algorithms.name_list import NameList
from landtherm.processing.provider import TOOLS


@pytest.fixture(autouse=True)
def _without_a_window(monkeypatch):
    monkeypatch.setattr("processing.gui.ParametersPanel.iface", None)


@pytest.fixture(autouse=True)
def _delete_the_dialogs(monkeypatch):
    """As QGIS does. One that another thread's garbage collection has half freed crashes when a layer is next added."""
    opened = []
    for kind in (AlgorithmDialog, BatchAlgorithmDialog, ModelerParametersDialog):

        def start_and_keep(dialog, *given, start=kind.__init__):
            start(dialog, *given)
            opened.append(dialog)

        monkeypatch.setattr(kind, "__init__", start_and_keep)
    yield
    for dialog in opened:
        sip.delete(dialog)


def tool(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"landtherm:{name}")


def file_with(*names):
    variables = {name: (np.zeros(2), {"long_name": f"{name} & co"}) for name in names}
    return str(write_nc(f"{names[0]}.nc", dataset(variables, days("2000", 2, "MS"))))


def lists(dialog):
    QTest.qWait(1)
    return dialog.findChildren(NameList)


def entries(names):
    names.open()
    while [action.text() for action in names.actions()] == ["Reading the names…"]:
        QTest.qWait(10)
    names.hide()
    return {action.text().partition(" (")[0]: action for action in names.actions() if not action.isSeparator()}


def dialog_of(name, **parameters):
    dialog = AlgorithmDialog(tool(name))
    dialog.setParameters(parameters)
    return dialog


def test_one_variable_is_picked_and_the_list_follows_the_file():
    dialog = dialog_of("trend", INPUT=file_with("qc", "a", "b"))
    [names] = lists(dialog)
    assert [action.text() for action in entries(names).values()] == ["a (a && co)", "b (b && co)", "qc (qc && co)"]
    entries(names)["a"].trigger()
    entries(names)["b"].trigger()
    assert dialog.createProcessingParameters()["VARIABLE"] == "b"
    dialog.setParameters({"INPUT": file_with("c")})
    assert list(entries(names)) == ["c"]


def test_several_variables_come_from_several_files():
    dialog = dialog_of("samplestations", INPUT=[file_with("a", "b"), file_with("c")], VARIABLE="a, b")
    [names] = lists(dialog)
    entries(names)["c"].trigger()
    entries(names)["a"].trigger()
    assert names.box.text() == "b,c"


def test_each_row_of_a_batch_has_its_own_list(qgis_iface):
    dialog = BatchAlgorithmDialog(tool("trend"), qgis_iface.mainWindow())
    dialog.mainWidget().addRow(1)
    for row, name in zip(dialog.mainWidget().wrappers, "ab", strict=True):
        row[0].setParameterValue(file_with(name), QgsProcessingContext())
    assert sorted(list(entries(names)) for names in lists(dialog)) == [["a"], ["b"]]


def test_the_modeller_lists_a_file_that_is_named_outright():
    model, step = QgsProcessingModelAlgorithm(), QgsProcessingModelChildAlgorithm("landtherm:trend")
    step.setChildId("trend")
    step.addParameterSources("INPUT", [QgsProcessingModelChildParameterSource.fromStaticValue(file_with("a", "b"))])
    model.addChildAlgorithm(step)
    dialog = ModelerParametersDialog(tool("trend"), model, "trend")
    entries(*lists(dialog))["b"].trigger()
    assert [source.staticValue() for source in dialog.createAlgorithm().parameterSources()["VARIABLE"]] == ["b"]


def test_a_list_that_cannot_be_read_says_why(monkeypatch):
    Path("broken.nc").write_text("not a raster")
    dialog = dialog_of("trend")
    [names] = lists(dialog)
    assert "Choose the input's file first" in next(iter(entries(names)))
    dialog.setParameters({"INPUT": str(Path("broken.nc").absolute())})
    [action] = entries(names).values()
    assert (action.text().startswith("Cannot read"), action.isEnabled()) == (True, False)
    monkeypatch.setattr(name_list, "unmet", lambda: ["xarray"])
    assert "Install dependencies" in next(iter(entries(names)))


def test_the_dialog_does_not_wait_for_a_slow_file(monkeypatch):
    release, read = threading.Event(), name_list._read_names
    monkeypatch.setattr(name_list, "_read_names", lambda *given: release.wait(60) and read(*given))
    dialog = dialog_of("trend", INPUT=file_with("a"))
    [names] = lists(dialog)
    names.open()
    assert [action.text() for action in names.actions()] == ["Reading the names…"]
    release.set()
    assert list(entries(names)) == ["a"]


@pytest.mark.parametrize("defined", list(TOOLS), ids=lambda defined: defined.id)
def test_every_variable_has_a_list_and_every_date_its_format(defined):
    inputs = {parameter.name for parameter in defined.parameters}
    for parameter in defined.parameters:
        if "VARIABLE" in parameter.name:
            assert inputs & set(parameter.sources), parameter.name
        if parameter.name in ("START", "END", "ORIGIN", "FIRST_DATE"):
            assert "YYYY" in parameter.label, parameter.name
