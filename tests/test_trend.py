from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer
from scipy import stats

from helpers import Log, Result, days, files_here, run, write_cube, write_tif

NAN = np.nan
BANDS = ["slope", "slope_low", "slope_high", "p", "significant", "tau", "z", "level", "n"]


def yearly(values, **parameters):
    return Result(run("trend", INPUT=write_cube("years.tif", values, days("2000", len(values), "YS")), **parameters))


def test_empty_single_and_constant_cells():
    values = np.full((12, 4), NAN)
    values[3, 1], values[:, 2], values[:, 3] = 5, 7, np.arange(12)
    result = yearly(values)
    assert result.names == BANDS
    assert np.isnan(result.values[:, 0, :2]).all()
    assert result.values[:, 0, 2].tolist() == [0, 0, 0, 1, 0, 0, 0, 7, 12]
    assert [result[name][0, 3] for name in ("slope", "significant", "tau", "level")] == [10, 1, 1, 5.5]


def test_gaps_keep_their_length():
    assert yearly([0, 1, 2, *[NAN] * 6, 9, 10, 11])["slope"] == 10


def test_absent_years_keep_their_length():
    cube = write_cube("years.tif", [0, 1, 2, 9, 10, 11], ["2000", "2001", "2002", "2009", "2010", "2011"])
    assert Result(run("trend", INPUT=cube))["slope"] == 10


def test_a_cell_with_three_of_twenty_years_has_no_slope_unless_asked():
    values = np.tile(np.arange(20.0)[:, None], 2)
    values[3:, 0] = NAN
    assert np.isnan(yearly(values)["slope"][0, 0])
    assert yearly(values, MIN_YEARS=3)["slope"][0, 0] == 10


def test_the_seasonal_cycle_alone_makes_no_trend():
    cycle = np.tile(np.round(15 - 10 * np.cos((np.arange(12) + 2) * np.pi / 6), 2), 20)[:-5]
    result = Result(run("trend", INPUT=write_cube("months.tif", cycle, days("2000", len(cycle), "MS"))))
    assert (result["slope"], result["p"]) == (0, 1)
    assert result["level"] == pytest.approx(15, abs=0.01)


def test_significance_is_benjamini_hochberg_over_the_whole_map():
    random, log = np.random.default_rng(0), Log()
    values = random.normal(size=(20, 150, 140)) + np.arange(20)[:, None, None] * np.linspace(0, 0.2, 140)
    result = yearly(values, log=log, ALPHA=0.1)
    expected = stats.false_discovery_control(result["p"].astype(float), axis=None) <= 0.1
    assert (result["significant"].ravel() == expected).all()
    assert 0 < expected.sum() < (result["p"] < 0.1).sum()
    assert f"{expected.sum():,} of 21,000 cells significant" in log


def test_months_choose_steps_and_winters_run_over_new_year():
    month = np.arange(144) % 12
    values = np.where(np.isin(month, [11, 0, 1]), 0.3, -0.1) * (np.arange(144) // 12)
    cube = write_cube("months.tif", values, days("2000", 144, "MS"))
    summer = Result(run("trend", INPUT=cube, MONTHS="jun,jul,aug", TEST="seasonal"))
    assert (summer["slope"], summer["n"]) == (pytest.approx(-1), 36)
    assert Result(run("trend", INPUT=cube, MONTHS=["dec", "jan", "feb"], TEST="seasonal"))["slope"] == pytest.approx(3)


def test_months_must_match_whole_seasons():
    seasons = run("aggregate", INPUT=write_cube("m.tif", np.arange(144), days("2000", 144, "MS")), PERIOD="season")
    assert Result(run("trend", INPUT=seasons["OUTPUT"], MONTHS="dec,jan,feb"))["slope"] == pytest.approx(120, rel=1e-3)
    with pytest.raises(QgsProcessingException, match="would split a season"):
        run("trend", INPUT=seasons["OUTPUT"], MONTHS="jun,jul")


def test_a_record_under_ten_years_gets_a_warning():
    log = Log()
    yearly(np.arange(6), log=log)
    assert "only 6 years" in log.warnings[0]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: write_cube("input.tif", np.arange(20), days("2000", 20, "MS")), "too short"),
        (lambda: write_cube("input.tif", np.full(20, NAN), days("2000", 20, "YS")), "too little data"),
        (lambda: write_tif("input.tif", np.ones((20, 2, 2))), "no dates"),
        (lambda: Path("input.tif").write_text("not a raster"), "Cannot read"),
    ],
)
def test_bad_input_is_named_and_leaves_no_output(make, cause):
    make()
    with pytest.raises(QgsProcessingException, match=cause) as error:
        run("trend", INPUT=Path("input.tif"), OUTPUT=Path("trend.tif"), REPORT=Path("trend.html"))
    assert "input.tif" in str(error.value)
    assert "Traceback" not in str(error.value)
    assert files_here() == ["input.tif"]


def test_the_saved_style_is_a_ramp_centred_on_zero():
    yearly(np.arange(12)[:, None] * [0.01, 0.05, -0.02], OUTPUT=Path("trend.tif"))
    layer = QgsRasterLayer(str(Path("trend.tif").absolute()))
    shader = layer.renderer().shader().rasterShaderFunction()
    assert (layer.renderer().classificationMin(), layer.renderer().classificationMax()) == (-0.6, 0.6)
    assert shader.shade(0)[1:4] == (247, 247, 247)
    assert shader.shade(5)[1] > shader.shade(5)[3]
    assert shader.legendSettings().maximumLabel() == "0.6 °C per decade"


def test_the_report_is_self_contained_and_keeps_text_as_text():
    cube = write_tif(
        "c.tif", np.arange(12.0).reshape(-1, 1, 1), days("2000", 12, "YS"), tags={"variable": "<script>$x^$"}
    )
    html = Path(run("trend", INPUT=cube, REPORT=Path("report.html"))["REPORT"]).read_text()
    assert "1 of 1 cells significant" in html
    assert "end year" in html
    assert html.count('src="data:image/png') == html.count("src=") == 3
    assert "<script>" not in html
    assert "&lt;script&gt;" in html


def test_sample_data_give_back_the_planted_trend():
    sample = run("sampledata", OUTPUT=Path("sample"))
    cube = run("buildcube", FOLDER=sample["OUTPUT"])
    result, planted = Result(run("trend", INPUT=cube["OUTPUT"])), Result(sample["PLANTED_TREND"])["slope"]
    error = result["slope"] - planted
    assert (np.isnan(error) == np.isnan(planted)).all()
    assert abs(np.nanmean(error)) < 0.01
    assert np.nanstd(error) < 0.07
    assert result["significant"][np.abs(planted) > 0.5].all()
    assert "synthetic" in result.tags["source"]


def test_buffalo_warms_but_not_significantly(buffalo):
    result = Result(run("trend", INPUT=buffalo))
    assert np.nanmedian(result["slope"]) == pytest.approx(0.6, abs=0.03)
    assert (np.nansum(result["significant"]), np.isfinite(result["p"]).sum()) == (0, 1488)


def test_global_land_warms_by_a_third_of_a_degree_a_decade(data):
    result = Result(run("trend", INPUT=data / "erai-global-monthly/erai_t2m_monthly_1deg_land_1981_2019.nc"))
    weights = np.isfinite(result["slope"]) * np.cos(np.radians(np.arange(84, -57, -1)))[:, None]
    assert np.nansum(result["slope"] * weights) / weights.sum() == pytest.approx(0.3, abs=0.03)
    assert result.transform[:6] == (1, 0, -180.5, 0, -1, 84.5)
