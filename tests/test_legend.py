"""Titles, colours and the legend that a result keeps in its tags."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from landtherm.processing.core.cube import colours
from landtherm.processing.core.cube.legend import LEGEND_TAG, Category, Legend, Panel
from landtherm.processing.core.cube.quantity import PRECIPITATION, Quantity
from landtherm.processing.core.cube.titles import season_name, short_title, variable_title
from landtherm.processing.core.errors import InputError
from landtherm.processing.core.products.land_cover import ROLES

# Machado, Oliveira and Fernandes (2009), at full severity. They act on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
    "tritanopia": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.3039]],
}


def seen(ramp, vision):
    """In CIELAB, where a distance of about 2 can just be told apart."""
    rgb = np.array([to_rgb(colour) for colour in ramp])
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    xyz = np.clip(linear @ np.transpose(VISION[vision]), 0, 1) @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=1)


def least_distance(ramp, vision):
    return min(np.linalg.norm(a - b) for a, b in combinations(seen(ramp, vision), 2))


def test_the_simulation_confuses_red_with_green():
    assert least_distance(["#d7191c", "#5a8a00"], "normal") > 80
    assert least_distance(["#d7191c", "#5a8a00"], "deuteranopia") < 8


@pytest.mark.parametrize("vision", VISION)
def test_colours_can_be_told_apart_by_the_colour_blind(vision):
    for ramp in colours.DIVERGING.values():
        lab = seen(ramp, vision)
        assert (np.diff(lab[:5, 0]) > 0).all()
        assert (np.diff(lab[4:, 0]) < 0).all()
        assert min(np.linalg.norm(fall - rise) for fall in lab[:4] for rise in lab[5:]) > 15
    for ramp in colours.SEQUENTIAL.values():
        assert abs(np.sign(np.diff(seen(ramp, vision)[:, 0])).sum()) == len(ramp) - 1
    assert least_distance([*colours.CATEGORIES, colours.NOTHING_FOUND, colours.NO_DATA], vision) > 10
    assert least_distance([*(colour for _, colour in ROLES.values()), colours.NO_DATA], vision) > 10


@pytest.mark.parametrize(("variable", "channel"), [("LST_Day_1km", 0), ("_1_km_16_days_EVI", 1), ("tp_anomaly", 2)])
def test_warming_is_red_greening_green_and_wetting_blue(variable, channel):
    for ramp in (colours.change_colours, colours.level_colours):
        assert np.argmax(to_rgb(ramp(Quantity(variable))[-1])) == channel


@pytest.mark.parametrize(
    ("quantity", "short", "title"),
    [
        (Quantity("LST_Day_1km", platform="Terra"), "day LST", "Daytime land surface temperature (Terra)"),
        (Quantity("LST_Night_1km", product="MYD11A2"), "night LST", "Night-time land surface temperature (Aqua)"),
        (Quantity("lst_anomaly", platform="Terra or Aqua"), "LST anomaly", "Land surface temperature anomaly"),
        (Quantity("x", PRECIPITATION, product="CHIRPS"), "precipitation", "Precipitation (CHIRPS)"),
        (Quantity("tmax", "air_temperature"), "maximum air temperature", "Maximum air temperature"),
        (Quantity("stl1", depth="0-7 cm"), "soil temperature at 0-7 cm", "Soil temperature at 0-7 cm"),
        (Quantity("lst minus farm", "surface_temperature"), "lst minus farm", "lst minus farm"),
        (Quantity("pH"), "pH", "pH"),
        (Quantity("t2m_standard_error"), "standard error of air temperature", "Standard error of air temperature"),
        (Quantity("MDTEMP_standard_error"), "standard error of MDTEMP", "Standard error of MDTEMP"),
    ],
)
def test_variables_have_plain_titles(quantity, short, title):
    assert (short_title(quantity), variable_title(quantity)) == (short, title)


def test_months_have_short_names():
    months = [(), (0, 1, 11), (6,), (0, 1, 2, 10, 11), (0, 6)]
    assert [season_name(chosen) for chosen in months] == ["", "DJF", "Jul", "Nov-Mar", "Jan, Jul"]


def test_a_legend_survives_its_tags():
    panels = (
        Panel("slope", "کابل", "°C", limits=(np.float32(-1), np.int64(1)), significance="significant"),
        Panel("class", "Class", scale="classes", classes=(Category(np.int64(1), "Hot"),)),
    )
    legend = Legend.of("Trend", Quantity("LST_Night_1km"), "2003-2026, JJA", *panels)
    assert legend.name == "Trend of night LST, 2003-2026, JJA"
    assert Legend.from_tags(legend.tags, "a.tif") == legend
    with pytest.raises(InputError, match=r"legend of a\.tif is damaged"):
        Legend.from_tags({LEGEND_TAG: "{"}, "a.tif")
