"""A regional model is refused outside its area."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from helpers import Log, run
from landtherm.processing.core.cube.grid import WGS84, Grid
from landtherm.processing.core.errors import InputError
from landtherm.processing.core.models.card import Card, Channel
from landtherm.processing.core.models.model import read_model, shipped
from landtherm.processing.core.models.model_area import area_around, check_area
from landtherm.processing.core.runtime.job import Job


def is_accepted(card, west, south, east, north, crs=WGS84):
    grid = Grid(crs, west, north, (east - west) / 10, (north - south) / 10, 10, 10)
    try:
        check_area(card, grid, "map", Job("test"), outside_area=False)
    except InputError:
        return False
    return True


@pytest.mark.parametrize(
    ("model", "bounds", "expected"),
    [
        ("air-croatia", (13.4, 42.3, 19.5, 46.6), True),
        ("air-croatia", (15.8, 45.7, 16.2, 45.9), True),  # Zagreb
        ("air-croatia", (560e3, 5060e3, 590e3, 5090e3, "EPSG:32633"), True),
        ("air-croatia", (17.9, 43.6, 18.8, 44.3), False),  # Sarajevo, within Croatia's bounds
        ("air-croatia", (16.1, 45.7, 22.9, 48.6), False),  # Hungary
        ("air-croatia", (-10, 35, 30, 60), False),
        ("weather-iberia-winter", (-9, 37, -6, 42), True),
        ("weather-iberia-winter", (351, 37, 354, 42), True),
        ("weather-iberia-winter", (-4, 43, 8, 51), False),
        ("monthly", (100, -40, 150, -10), True),
    ],
)
def test_the_shipped_models_know_their_areas(model, bounds, expected):
    assert is_accepted(read_model(shipped(model), Job("test")).card, *bounds) is expected


def test_an_area_may_lie_across_180_degrees():
    area = area_around(np.array([179.2, 179.8, -179.7, -179.1]), np.array([-17, -16.5, -16.8, -17.2]))
    card = Card("fiji", "static", (Channel("air", target=True),), area=area)
    assert is_accepted(card, -179.8, -16.9, -179.6, -16.7)
    assert not is_accepted(card, 10, -16.9, 10.2, -16.7)


def test_the_user_may_insist(examples):
    log = Log()
    with pytest.raises(QgsProcessingException, match=r"100% of .* lies outside it.*OUTSIDE_AREA"):
        run("airtemperature", **examples["airtemperature"] | {"OUTSIDE_AREA": False})
    run("airtemperature", log, **examples["airtemperature"])
    assert "Its error there is not known" in log
