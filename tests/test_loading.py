"""How results arrive in the project: their names, order, ticks and colours."""

from pathlib import Path

import numpy as np
import processing
import pytest
from processing.core.ProcessingResults import resultsList
from processing.gui.Postprocessing import handleAlgorithmResults
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingOutputLayerDefinition, QgsProject

from helpers import days, monthly_record, run, write_cube
from landtherm.processing.presentation.loading import load_group
from landtherm.processing.presentation.report_names import name_last_report

TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.fixture
def cube(monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    monkeypatch.setattr("qgis.utils.iface", None)
    yield str(write_cube("LST_Night_1km.tif", monthly_record(np.random.default_rng(0), 20), days("2001", 240, "MS")))
    QgsProject.instance().clear()


def load(tool, **parameters):
    processing.runAndLoadResults(f"landtherm:{tool}", {"OUTPUT": TEMPORARY, **parameters})
    QgsApplication.processEvents()
    return QgsProject.instance().layerTreeRoot()


def test_a_forecast_is_on_top_of_its_unticked_bounds_and_shares_their_colours(cube):
    nodes = load("forecast", INPUT=cube, STEPS=12, LOWER=TEMPORARY, UPPER=TEMPORARY, SKILL=TEMPORARY).findLayers()
    assert [(node.name(), node.isVisible()) for node in nodes] == [
        ("Forecast of night LST, 2021, monthly", True),
        ("Lower bound of forecast night LST, 2021, monthly", False),
        ("Upper bound of forecast night LST, 2021, monthly", False),
        ("Skill of the forecast", False),
    ]
    renderers = [node.layer().renderer() for node in nodes[:3]]
    assert len({(renderer.classificationMin(), renderer.classificationMax()) for renderer in renderers}) == 1


def test_a_forecast_anomaly_is_told_apart_by_its_first_word(cube):
    names = [node.name() for node in load("forecast", INPUT=cube, STEPS=12, ANOMALY=TEMPORARY).findLayers()]
    assert "Anomaly of forecast night LST, 2021, monthly" in names


def test_the_colours_reach_the_values_of_the_date_that_shows_first(cube):
    values = np.random.default_rng(0).uniform(10, 12, (12, 20, 20))
    values[0, :4] = 30
    [node] = load("buildcube", INPUT=[str(write_cube("lst.tif", values, days("2001", 12, "MS")))]).findLayers()
    assert node.layer().renderer().classificationMax() >= 30


def test_a_layer_is_named_for_what_it_holds_unless_the_user_named_it(cube):
    named = QgsProcessingOutputLayerDefinition(TEMPORARY, QgsProject.instance())
    named.destinationName = "Mine"
    load("trend", INPUT=cube, MONTHS="jun,jul,aug")
    load("anomalies", INPUT=cube, OUTPUT=named)
    root = load("aggregate", INPUT=cube, PERIOD="year")
    expected = {"Trend of night LST, 2001-2020, JJA", "Mine", "Night LST, 2001-2020, yearly"}
    assert expected < {node.name() for node in root.findLayers()}


def test_a_result_with_several_maps_is_one_group_even_after_a_second_run(cube):
    for _ in range(2):
        [group] = load("seasonaltrends", INPUT=cube, OUTPUT=str(Path("seasons.tif").absolute())).children()
    assert [part.isVisible() for part in group.children()] == [True, False, False, False, False]
    assert QgsProject.instance().count() == len(group.findLayers()) == 10
    maps = [part.children()[1].layer() for part in group.children()]
    assert all(layer.bandName(layer.renderer().inputBand()).endswith("slope") for layer in maps)
    assert len({layer.renderer().inputBand() for layer in maps}) == 5
    assert len({layer.renderer().classificationMax() for layer in maps}) == 1


def test_a_group_of_layers_arrives_in_order(cube):
    trend, years = run("trend", INPUT=cube)["OUTPUT"], run("aggregate", INPUT=cube, PERIOD="year")["OUTPUT"]
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    load_group(context, "Study", [(years, "Years", True), (trend, "", False)])
    handleAlgorithmResults(QgsApplication.processingRegistry().algorithmById("landtherm:trend"), context)
    QgsApplication.processEvents()
    years, veil, trend = QgsProject.instance().layerTreeRoot().findGroup("Study").children()
    assert (years.name(), trend.name()) == ("Years", "Trend of night LST, 2001-2020")
    assert [node.isVisible() for node in (years, veil, trend)] == [True, False, False]


def test_only_our_reports_are_listed_by_their_titles(cube, monkeypatch):
    monkeypatch.setattr(resultsList, "results", [])
    Path("other.html").write_text("<title>Theirs</title>")
    for path in (run("trend", INPUT=cube, REPORT=TEMPORARY)["REPORT"], "other.html", "absent.html"):
        resultsList.addResult(None, "Report", None, path)
        name_last_report()
    ours, *others = (result.name for result in resultsList.getResults())
    assert (ours.startswith("Trend of night-time land surface temperature"), others) == (True, ["Report"] * 2)
