from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException, QgsRenderContext, QgsVectorLayer
from scipy import stats
from shapely import box

from helpers import Result, days, run, table_of, write_cube, write_zones
from landtherm import api

MONTHS = days("2000", 180, "MS")


def long_csv(columns, dates=MONTHS):
    pd.DataFrame({"date": dates, **columns}).melt("date", var_name="zone", value_name="lst").to_csv(
        "table.csv", index=False
    )
    return Path("table.csv")


@pytest.fixture(scope="module")
def published(data):
    table = pd.read_csv(data / "mann-kendall-reference/expected.csv")
    return (
        table[table.option.isna() | (table.option == "period=12")]
        .set_index(["series", "test", "quantity"])
        .value.sort_index()
    )


def test_maxau(data, published):
    path = data / "mann-kendall-reference/maxau.csv"
    flow, sediment = (
        table_of(run("trendtable", INPUT=path, VALUE_FIELD=name, TEST="original")).iloc[0] for name in "Qs"
    )
    assert [flow.z, flow.p, flow.tau] == pytest.approx(
        published["maxau Q", "mk.test"][["z", "p", "Tau"]].tolist(), abs=5e-5
    )
    found = [sediment.slope / 10, sediment.slope_low / 10, sediment.slope_high / 10, sediment.p]
    assert found == pytest.approx(
        published["maxau s", "sens.slope"][["slope", "ci95_low", "ci95_high", "p"]].tolist(), abs=1e-7
    )


def test_a_step_is_found_but_a_steady_trend_is_not_taken_for_one():
    years, noise = np.arange(1990, 2020), np.random.default_rng(0).normal(0, 0.2, 30)
    series = {"step": noise + 2 * (years >= 2008), "trend": noise + 0.1 * (years - 1990)}
    rows = table_of(run("trendtable", INPUT=long_csv(series, years))).set_index("zone")
    assert (rows.change_year["step"], rows.change_shift["step"]) == (2007, pytest.approx(2, abs=0.5))
    assert rows.change_p["step"] < 0.001
    assert rows.change_p["trend"] > 0.2


@pytest.mark.parametrize(
    ("test", "name", "frequency"),
    [
        ("yue-wang", "yue_wang_modification_test", "YS"),
        ("pre-whitening", "pre_whitening_modification_test", "YS"),
        ("trend-free-pre-whitening", "trend_free_pre_whitening_modification_test", "YS"),
        ("correlated-seasonal", "correlated_seasonal_test", "MS"),
    ],
)
def test_pymannkendalls_variants(data, published, test, name, frequency):
    values = pd.read_csv(data / "mann-kendall-reference/series_360.csv").value
    row = api.trend_table(long_csv({"a": values}, days("1830", 360, frequency)), test=test, units="1").iloc[0]
    assert [row.z, row.p, row.tau] == pytest.approx(published["series_360", name][["z", "p", "Tau"]].tolist())


def test_zones_and_seasons_equal_the_raster_tool():
    random = np.random.default_rng(0)
    values = (random.normal(size=(180, 12)) + np.arange(180)[:, None] * np.linspace(0, 0.008, 12)).astype("float32")
    values[random.random(values.shape) < 0.1] = np.nan
    table = table_of(
        run("trendtable", INPUT=long_csv({f"z{index}": column.astype(float) for index, column in enumerate(values.T)}))
    )
    assert table.season[:5].tolist() == ["all", "DJF", "MAM", "JJA", "SON"]
    for season, months in (("all", None), ("DJF", "dec,jan,feb")):
        raster, rows = (
            Result(run("trend", INPUT=write_cube("c.tif", values, MONTHS), MONTHS=months)),
            table[table.season == season],
        )
        np.testing.assert_allclose(rows[raster.names].to_numpy(float).T, raster.values[:, 0], rtol=1e-5, atol=1e-7)
        assert (rows.significant == (stats.false_discovery_control(rows.p) <= 0.05)).all()


def test_a_reference_zone_takes_the_shared_weather_away():
    weather = np.random.default_rng(1).normal(0, 3, 180)
    table = long_csv({"city": weather + np.arange(180) / 1200, "forest": weather})
    assert not api.trend_table(table).significant[0]
    row = api.trend_table(table, reference_zone="forest").iloc[0]
    assert (row.zone, row.reference, row.slope, row.significant) == ("city", "forest", pytest.approx(0.1), 1)
    with pytest.raises(QgsProcessingException, match='has: "city" and "forest"'):
        run("trendtable", INPUT=table, REFERENCE_ZONE="desert")


def test_empty_and_constant_zones_get_marked_rows():
    table = long_csv({"<b>rising</b>": np.arange(180) / 8, "=empty": np.nan, "$level": 4.0})
    outputs = run("trendtable", INPUT=table, REPORT=Path("r.html"))
    rows = table_of(outputs).query("season == 'all'").set_index("zone")
    assert (rows.slope["$level"], rows.significant["$level"]) == (0, 0)
    assert (np.isnan(rows.slope["=empty"]), rows.note["=empty"]) == (True, "values in fewer than 8 years")
    html = Path("r.html").read_text()
    assert ("<b>rising" in html, "&lt;b&gt;rising" in html, "in 1 of 2 zones (1 rising)" in html) == (False, True, True)


def test_polygons_come_back_styled_by_slope():
    table = long_csv({"up": np.arange(180) / 8, "down": -np.arange(180) / 8})
    zones = write_zones({"down": box(0, 0, 1, 1), "up": box(1, 0, 2, 1)})
    layer = QgsVectorLayer(run("trendtable", INPUT=table, ZONES=zones, OUTPUT=Path("trends.gpkg"))["OUTPUT"])
    context, renderer = QgsRenderContext(), layer.renderer()
    renderer.startRender(context, layer.fields())
    drawn = {}
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        for symbol in renderer.symbolsForFeature(feature, context):
            drawn[feature["zone"], feature["season"]] = (
                symbol.color().name(),
                feature.geometry().centroid().asPoint().x(),
            )
    renderer.stopRender(context)
    assert drawn == {("up", "all"): ("#b2182b", 1.5), ("down", "all"): ("#2166ac", 0.5)}
    assert api.trend_table(table, zones=zones).geometry[0].equals(box(1, 0, 2, 1))
