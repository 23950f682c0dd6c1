"""Models for a user's own region, trained and used through the dialogs."""

import sys
from typing import Any

import numpy as np
from clicking import WORK, cancel, log, picture, require, run
from osgeo import gdal
from qgis import utils
from qgis.core import QgsProject

_MOST_DIFFERENCE = 1.5


def croatia() -> None:
    """From stations to maps of air temperature, with no training and with a network."""
    folder = WORK / "croatia-2006"
    day, night = (
        run("buildcube", name, FOLDER=str(folder / "LST2006HR"), VARIABLE=name, OUTPUT=_file(f"{name}.tif")).results[
            "OUTPUT"
        ]
        for name in ("LST_Day_1km", "LST_Night_1km")
    )
    height, sea = (
        utils.iface.addRasterLayer(str(folder / f"hrgrid1km_HR{name}.tif"), name).source() for name in ("dem", "dsea")
    )
    stations, observations = (
        utils.iface.addVectorLayer(str(folder / f"hrtemp2006_{name}.csv"), "", "ogr") for name in ("stations", "meteo")
    )
    measured = {"STATIONS": stations, "OBSERVATIONS": observations, "VALUE_FIELD": "MDTEMP", "ZONE_FIELD": "IDSTA"}

    outputs = {"OUTPUT": _file("kriged.tif"), "STANDARD_ERROR": _file("kriged-error.tif")}
    run("interpolatestations", **measured, ELEVATION=height, COVARIATES=[day, night, sea], **outputs)
    _photograph(*outputs.values())

    predictors = [day, night, height, sea]
    model = _train("air", TASK="air temperature", INPUT=predictors, **measured)
    run("airtemperature", INPUT=predictors, MODEL_FILE=model, OUTPUT=_file("air.tif"))
    _photograph(_file("air.tif"))
    difference = float(np.nanmean(np.abs(_values("air.tif") - _values("kriged.tif"))))
    log(f"The two routes' maps of air temperature differ by {difference:.2f} °C on average.")
    require(difference < _MOST_DIFFERENCE, "That is too much.")


def india() -> None:
    """From a daily cube to a week of days, and to a decade of weeks."""
    [days] = map(str, (WORK / "imd-india-daily").glob("*.nc"))
    weeks = run("aggregate", "weeks", INPUT=days, VARIABLE="tmax", PERIOD="week", OUTPUT=_file("weeks.tif")).results
    weekly: dict[str, Any] = {"TASK": "weekly grid", "INPUT": [weeks["OUTPUT"]]}
    cancel("trainmodel", "Starting the training", **weekly, INSTALL=True, OUTPUT=_file("weekly.onnx"))
    _forecast("weekly", 520, INPUT=weeks["OUTPUT"], MODEL_FILE=_train("weekly", **weekly))
    model = _train("daily", TASK="daily maps", INPUT=[days], VARIABLE="tmax")
    _forecast("daily", 7, INPUT=days, VARIABLE="tmax", MODEL_FILE=model)


def _train(name: str, **parameters: Any) -> str:
    outputs = {"OUTPUT": _file(f"{name}.onnx"), "REPORT": _file(f"{name}-model.html")}
    log(run("trainmodel", f"{name}-training", **parameters, INSTALL=True, **outputs).results["VERDICT"])
    require("torch" not in sys.modules, "PyTorch was imported into QGIS.")
    return outputs["OUTPUT"]


def _forecast(name: str, steps: int, **parameters: Any) -> None:
    maps = {output: _file(f"{name}-{output.lower()}.tif") for output in ("OUTPUT", "ANOMALY", "PROBABILITY")}
    outcome = run("forecast", f"{name}-forecast", **parameters, **maps, REPORT=_file(f"{name}-forecast.html"))
    require(f"my-{name}" in outcome.log, "The forecast did not use the trained model.")
    values = _values(maps["OUTPUT"])
    require(len(values) == steps and 20 < np.nanmean(values) < 40, f"The {name} forecast is not as expected.")
    _photograph(*maps.values())


def _file(name: str) -> str:
    return str(WORK / name)


def _values(name: str) -> np.ndarray:
    return gdal.Open(_file(name)).ReadAsArray()


def _photograph(*files: str) -> None:
    """Each file's layer alone, with its legend."""
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    for file in files:
        shown = [node for node in nodes if node.layer().source() == file]
        require(shown, f"{file} was not loaded.")
        for node in nodes:
            node.setItemVisibilityChecked(node in shown)
            node.setExpanded(node in shown)
        shown[0].setItemVisibilityCheckedParentRecursive(True)
        utils.iface.setActiveLayer(shown[0].layer())
        utils.iface.zoomToActiveLayer()
        picture(f"{(WORK / file).stem}-map")
