"""From stations to a regional model to a map of air temperature."""

import json
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import shapely
import torch
import yaml
from qgis.core import QgsProcessingException

from helpers import Log, Result, days, run, write_cube, write_tif, write_zones
from landtherm import api
from landtherm.processing.core.air_temperature.derived import POSITION, SEASON, date_means, position
from landtherm.processing.core.models.card import CARD_KEY, Card, Channel, Region
from landtherm.processing.core.models.derivation import Derivation
from landtherm.processing.core.models.model import read_model
from landtherm.processing.core.parallel.blocks import Shape
from landtherm.processing.core.runtime.job import Job
from landtherm.training.cli import main
from landtherm.training.export import export
from landtherm.training.networks.dnn import ByRegion, Dnn

DATES = days("2006", 24, "MS")
REGIONS = {
    "west": shapely.box(10, 10, 30, 50),
    "east": shapely.box(30, 10, 46, 50),
    "isle": shapely.box(46, 10, 50, 50),
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Air is half the surface's temperature, less 6 degrees a kilometre, and 3 degrees warmer in the east."""
    folder, random = tmp_path_factory.mktemp("air"), np.random.default_rng(0)
    height, noise = random.uniform(0, 2000, (2, 40, 40))
    lst = 15 - 12 * np.cos(np.arange(24) * np.pi / 6)[:, None, None] + random.normal(0, 3, (24, 40, 40))
    air = lst / 2 - 0.006 * height + 3 * (np.arange(40) >= 20)
    rasters = [
        write_cube(folder / "lst.tif", lst, DATES),
        write_tif(folder / "height.tif", height),
        write_tif(folder / "noise.tif", noise),
    ]
    rows, columns = np.divmod(
        np.append(random.choice(np.flatnonzero(np.arange(1600) % 40 < 36), 150, replace=False), [37, 838]), 40
    )
    stations = pd.DataFrame({"station": range(152), "lon": 10.5 + columns, "lat": 49.5 - rows}).merge(
        pd.Series(DATES, name="date"), "cross"
    )
    stations.assign(air=air[:, rows, columns].T.ravel()).to_csv(folder / "observed.csv", index=False)
    regions = write_zones(REGIONS, name=folder / "regions.gpkg")
    api.sample_stations(
        rasters,
        folder / "observed.csv",
        folder / "sampled.gpkg",
        observations=folder / "observed.csv",
        scene_means=True,
    )
    recipe = {
        "name": "mine",
        "kind": "static",
        "inputs": [
            {"name": "air", "target": True},
            *({"name": name} for name in ("lst", "lst_scene", "height", "noise")),
        ],
        "stations": {"file": "sampled.gpkg", "region_map": "regions.gpkg"},
        "network": {"name": "dnn", "layers": [8]},
        "schedule": {"epochs": 4, "batch": 128, "rate": 0.05},
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    assert main([str(folder / "recipe.yaml"), "--out", str(folder)]) == 0
    return {
        "folder": folder,
        "air": air,
        "tool": {"INPUT": rasters, "MODEL_FILE": folder / "mine/main/mine.onnx", "REGIONS": regions},
    }


def test_each_region_selects_its_predictors_and_one_with_too_few_stations_is_pooled(world):
    regions = {region.name: region for region in read_model(world["tool"]["MODEL_FILE"], Job("test")).card.regions}
    assert regions["west"].predictors == ("height", "lst:date_mean", "lst:departure", "height:log", *POSITION, *SEASON)
    assert {name: region.pooled for name, region in regions.items()} == {"east": False, "isle": True, "west": False}
    rmse = (
        pd.read_csv(world["folder"] / "mine/scores.csv")
        .query("region == 'all' and days == 'all'")
        .set_index("method")
        .rmse
    )
    assert rmse["network"] < 0.6 * rmse["pooled"]
    assert pd.read_csv(world["folder"] / "mine/main/selection.csv").fold.nunique() == 6


def test_a_trained_model_holds_only_around_its_stations(world):
    boxes = np.array(read_model(world["tool"]["MODEL_FILE"], Job("test")).card.area)
    assert [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)] == pytest.approx([10, 10, 49, 50], abs=1)


def test_the_map_follows_each_region_and_blends_their_border(world):
    log = Log()
    sharp, blended = (
        Result(run("airtemperature", log, **world["tool"], BLEND=cells)).values - world["air"] for cells in (0, 4)
    )
    assert np.sqrt(np.mean(sharp[..., :36] ** 2)) < 0.6
    assert '"isle" had too few stations' in log
    offset = (blended + 3 * (np.arange(40) >= 20)).mean(axis=(0, 1))
    assert np.diff(offset[:30]).max() < 0.7
    assert offset[26] - offset[13] == pytest.approx(3, abs=0.6)


def test_one_date_gaps_applicability_and_the_block_size(world, monkeypatch):
    whole = Result(run("airtemperature", **world["tool"])).values
    lst, height = (Result(path).values for path in world["tool"]["INPUT"][:2])
    lst[5, 0, 0], height[0, 1, 1] = np.nan, 5000
    rasters = [write_tif("height.tif", height), write_cube("lst.tif", lst[5:6], DATES[5:6]), world["tool"]["INPUT"][2]]
    results = run("airtemperature", **world["tool"] | {"INPUT": rasters}, APPLICABILITY="TEMPORARY_OUTPUT")
    one, inside = Result(results), Result(results["APPLICABILITY"]).values[0]
    assert (one.names, np.isnan(one.values[0, 0, 0]), inside[1, 1]) == (DATES[5:6], True, 0)
    assert one.values[0, 2:] == pytest.approx(whole[5, 2:], abs=0.02)
    assert np.nanmean(inside) > 0.9
    monkeypatch.setattr("landtherm.processing.core.parallel.blocks.band_shape", lambda *_, **__: Shape(5, 7, 9))
    found = api.air_temperature(
        world["tool"]["INPUT"], model_file=world["tool"]["MODEL_FILE"], regions=world["tool"]["REGIONS"]
    )
    assert found.air_temperature.values == pytest.approx(whole, abs=1e-4)


def test_a_cell_does_not_depend_on_the_extent_and_too_small_a_one_is_refused(world):
    tool, log = world["tool"] | {"BLEND": 0}, Log()
    whole = Result(run("airtemperature", **tool)).values
    rasters = [Result(path).values for path in world["tool"]["INPUT"]]

    def inputs(change):
        lst, height, noise = map(change, rasters)
        return {
            "INPUT": [write_cube("lst.tif", lst, DATES), write_tif("height.tif", height), write_tif("noise.tif", noise)]
        }

    wider = inputs(lambda values: np.pad(values, [(0, 0), (0, 9), (0, 9)], constant_values=45))
    assert Result(run("airtemperature", **tool | wider)).values[:, :40, :40] == pytest.approx(whole, abs=1e-4)
    corner = tool | inputs(lambda values: values[:, :20, :20])
    with pytest.raises(QgsProcessingException, match=r"152 stations that it was trained on.*covers only \d\d of"):
        run("airtemperature", **corner)
    assert Result(run("airtemperature", log, **corner, OUTSIDE_AREA=True)).values == pytest.approx(
        whole[:, :20, :20], abs=0.5
    )
    assert "The map is less accurate" in log


def test_cloud_over_the_warm_stations_does_not_move_a_dates_mean():
    assert date_means(np.array([[8, 12.0], [8, np.nan], [np.nan] * 2]), (-2, 2)) == pytest.approx(
        [10, 10, np.nan], nan_ok=True
    )


def test_a_position_is_held_among_the_stations_even_across_180_degrees():
    fiji = Derivation("EPSG:4326", ((178.0, -18.0), (-179.0, -16.0)))
    x, y = position(fiji, np.array([170, 179, -179.5, 180.5, -170]), np.array([-30, -17, -17, -17, 0])).values()
    assert (x.tolist(), y.tolist()) == ([0, 1, 2.5, 2.5, 3], [-18, -17, -17, -17, -16])


def test_weather_that_no_raster_shows_is_kept_for_the_training_dates_alone(world):
    rows = api.sample_stations(world["tool"]["INPUT"], world["folder"] / "observed.csv")
    weather = np.tile([2, -2, -2, 2, -2, 2, 2, -2], 3)
    rows["air"] = rows["lst"] / 2 + weather[pd.factorize(rows["date"], sort=True)[0]]
    rows.to_csv("rows.csv", index=False)
    recipe = yaml.safe_load((world["folder"] / "recipe.yaml").read_text())
    recipe |= {"inputs": recipe["inputs"][:2], "stations": {"file": "rows.csv"}, "schedule": {"epochs": 1}}
    Path("recipe.yaml").write_text(yaml.safe_dump(recipe))
    assert main(["recipe.yaml", "--out", "."]) == 0
    lst, log, model = Result(world["tool"]["INPUT"][0]).values, Log(), Path("mine/main/mine.onnx")
    known, new = (
        Result(run("airtemperature", log, INPUT=[write_cube("lst.tif", lst, dates)], MODEL_FILE=model))
        for dates in (DATES, days("2010", 24, "MS"))
    )
    assert (known.values - lst / 2).mean(axis=(1, 2)) == pytest.approx(weather, abs=0.2)
    assert np.std((new.values - lst / 2).mean(axis=(1, 2))) < 1
    assert "not trained on 24 of the 24 dates" in log


def test_a_model_without_derived_predictors_reads_the_scenes_mean(world):
    """As all models of version 0.2.1 do."""
    inputs = (
        Channel("air", target=True),
        Channel("lst", high=30, deviation=8),
        Channel("lst_scene", high=30, deviation=8),
    )
    card = Card("old", "static", inputs, regions=(Region("all", 20, ("lst", "lst_scene"), ((0, 30), (0, 30))),))
    network = Dnn(card, np.ones(2, bool), layers=(4,))
    network.linear[:, 0] = torch.tensor([8, -8, 0])
    old_card = {key: value for key, value in json.loads(card.to_json()).items() if key != "derivation"}
    graph = onnx.load_from_string(export(ByRegion([network]), card).graph)
    onnx.helper.set_model_props(graph, {CARD_KEY: json.dumps(old_card)})
    onnx.save(graph, "old.onnx")
    lst = Result(cube := world["tool"]["INPUT"][0]).values
    found = Result(run("airtemperature", INPUT=[cube], MODEL_FILE=Path("old.onnx"))).values
    assert found == pytest.approx(lst - lst.mean(axis=(1, 2), keepdims=True), abs=1e-3)


def test_stations_correct_what_the_model_misses(world):
    observed = pd.read_csv(world["folder"] / "observed.csv")
    observed.assign(air=observed.air + (observed.lat - 30) / 5).to_csv("tilted.csv", index=False)
    found = Result(run("airtemperature", **world["tool"], BLEND=0, STATIONS=Path("tilted.csv"))).values
    assert np.sqrt(np.mean((found - world["air"] - (19.5 - np.arange(40)[:, None]) / 5)[..., :36] ** 2)) < 0.6


def test_the_map_shows_that_stations_are_in_fahrenheit(world):
    observed = pd.read_csv(world["folder"] / "observed.csv")
    observed.assign(air=observed.air * 1.8 + 32).to_csv("fahrenheit.csv", index=False)
    found = Result(run("airtemperature", **world["tool"], BLEND=0, STATIONS=Path("fahrenheit.csv"))).values
    assert np.sqrt(np.mean((found - world["air"])[..., :36] ** 2)) < 0.6


def test_what_is_missing_is_named(world):
    cases = [
        ({"INPUT": world["tool"]["INPUT"][::2]}, r"needs height \(height\), and found none among lst"),
        ({"REGIONS": None}, 'needs REGIONS, a map of regions "east", "isle" and "west"'),
        ({"REGIONS": write_zones(REGIONS | {"north": shapely.box(0, 0, 1, 1)})}, 'has region "north"'),
        ({"MODEL_FILE": Path(api.__file__).parents[1] / "models_onnx/monthly.onnx"}, "makes forecasts"),
    ]
    for changes, message in cases:
        with pytest.raises(QgsProcessingException, match=message):
            run("airtemperature", **world["tool"] | changes)
    with pytest.raises(QgsProcessingException, match="makes no forecasts"):
        run("forecast", INPUT=world["tool"]["INPUT"][0], MODEL_FILE=world["tool"]["MODEL_FILE"])


def test_croatia_as_downloaded(data):
    folder = data / "croatia-2006"
    rasters = [folder / "LST2006HR", *sorted(folder.glob("hrgrid*.tif"))]
    api.air_temperature(rasters, "air.tif", start="2006-07-01", end="2006-07-20")
    scores = api.evaluate(
        "air.tif",
        folder / "hrtemp2006_meteo.csv",
        stations=folder / "hrtemp2006_stations.csv",
        value_field="MDTEMP",
        zone_field="IDSTA",
    )
    assert scores.n[0] > 300
    assert scores.rmse[0] < 1.2
