"""Describe says what the reader decided, and why."""

import html
from pathlib import Path

import numpy as np
import pandas as pd

from helpers import dataset, days, run, write_nc, write_tif
from landtherm import api


def answers(source, **options):
    return api.describe(source, **options).set_index("topic")


def test_a_modis_download_with_a_hole():
    for day in (1, 9, 25):
        write_tif(f"in/MOD11A2.061_LST_Day_1km_doy2020{day:03}_aid0001.tif", [15000, 15100, 0], dtype="uint16")
        write_tif(f"in/MOD11A2.061_QC_Day_doy2020{day:03}_aid0001.tif", [0, 0, 2], dtype="uint8")
    found = answers("in")
    assert found.answer[["Product", "Step", "Missing dates", "Scale", "Unit", "Range"]].tolist() == [
        "MOD11A2",
        "8-day",
        "1: 2020-01-17",
        "times 0.02",
        "K, converted to °C",
        "26.9 to 28.9 °C, median 27.9",
    ]
    assert found.reason["Dates"] == "They come from the file's name."
    assert "scale of MOD11A2" in found.reason["Scale"]
    page = Path(run("describe", FOLDER=Path("in"))["OUTPUT"]).read_text(encoding="utf-8")
    assert "2020-01-17" in page
    assert "not described here: QC_Day" in page


def test_a_question_about_one_variable_leaves_the_others_described():
    variables = {"tmax": (np.array([280, 285], "int16"), {}), "<b>&amp": ([1.0, 2], {"units": "Pa"})}
    found = api.describe(dataset(variables, days("2001", 2, "MS")), "page.html")
    assert "K or 0.1 degC" in found.query("variable == 'tmax'").set_index("topic").reason["Question"]
    assert found.query("variable != 'tmax' and topic == 'Unit'").answer.tolist() == ["Pa"]
    assert html.escape("<b>&amp") in Path("page.html").read_text(encoding="utf-8")
    path = write_nc("a.nc", dataset({"tmax": variables["tmax"]}, days("2001", 2, "MS")))
    assert answers(path, units="0.1 degC").answer["Range"].startswith("28 to 28.5 °C")


def test_summers_have_no_holes_in_winter():
    dates = [day for year in range(2001, 2005) for day in days(f"{year}-06", 3, "MS")]
    assert answers(dataset({"v": (np.ones(12), {})}, dates)).answer["Missing dates"] == "none"


def test_a_table():
    dates = pd.date_range("2001", periods=24, freq="MS").delete(5)
    pd.DataFrame({"date": dates, "tmax (°F)": np.linspace(50, 86, 23)}).to_csv("station.csv", index=False)
    found = answers("station.csv")
    assert found.answer[["Missing dates", "Range"]].tolist() == ["1: 2001-06-01", "10 to 30 °C, median 20"]
    assert "station.csv" in Path(run("describe", INPUT=[Path("station.csv")])["OUTPUT"]).read_text(encoding="utf-8")
