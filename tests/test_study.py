"""The whole study: its sentences on planted data, its files, and how it reads its inputs."""

import html
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import processing
import pytest
import shapely
from affine import Affine
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer, QgsVectorLayer

from helpers import Log, Result, ar1, dataset, days, files_here, plain, run, write_nc, write_tif, write_zones
from landtherm import api
from landtherm.processing.core.cube.numbers import percent
from landtherm.processing.core.cube.quantity import Quantity
from landtherm.processing.core.cube.tally import Tally
from landtherm.processing.core.cube.titles import short_title
from landtherm.processing.core.prepare.mask import clip
from landtherm.processing.core.read.cubes.decoding import DecodedLayer
from landtherm.processing.core.read.cubes.reader import ReadOptions
from landtherm.processing.core.read.table_files.reader import read_table
from landtherm.processing.core.report.document import Document, Number
from landtherm.processing.core.report.study_methods import REFERENCES
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.study import analyses
from landtherm.processing.core.study.files import StudyFiles
from landtherm.processing.core.study.findings import LABELS, findings_of
from landtherm.processing.core.study.inputs import open_inputs
from landtherm.processing.core.study.outlook import project
from landtherm.processing.core.trends.trend_summary import AreaTrend
from landtherm.processing.core.zones.named_polygons import NamedPolygons
from stand_ins import needs_qgis

SIDE, CELL = 24, 0.02
PLACE = Affine(CELL, 0, 10, 0, -CELL, 50)
CITY = np.zeros((SIDE, SIDE), bool)
CITY[9:15, 3:9] = True
WEST, EAST = '<b>#panic("west") $x$ & *y*</b>', "کابل 東京"
HALVES = {WEST: shapely.box(10, 49.52, 10.24, 50), EAST: shapely.box(10.24, 49.52, 10.48, 50)}
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="reads a PDF with pdftotext")


def record(slope, years=20, seed=0, weather=0.5):
    """10 °C in the middle of the record, and 3 °C more in the city. `slope` is per decade, for all cells or each."""
    random, months = np.random.default_rng(seed), np.arange(12 * years)
    shared = 10 - 10 * np.cos(2 * np.pi * months / 12) + weather * ar1(random, len(months), 1, 0.3)[:, 0]
    decades = (months - months.mean())[:, None, None] / 120
    return shared[:, None, None] + slope * decades + 3 * CITY + random.normal(0, 0.3, (len(months), SIDE, SIDE))


def write(name, values, step="MS", **tags):
    dates = days("2001", len(values), step) if values.ndim == 3 else ()
    return write_tif(name, values, dates, dtype="float32", tags=tags, transform=PLACE, nodata=np.nan)


def temperature(values, name="lst.tif", step="MS"):
    return write(name, values, step, units="degC")


def land_cover(codes, folder=Path()):
    return write_tif(folder / "MCD12Q1.061_LC_Type1_doy2010001_aid0001.tif", codes, dtype="uint8", transform=PLACE)


def sentences(*sources, zones=None, **options):
    """The findings and the analyses behind them, without the time that a report takes."""
    with Job("study") as job:
        files = StudyFiles("sentences.html", job)
        polygons = zones and NamedPolygons.of(read_table(zones, job), None, job)
        found = analyses.analyse(open_inputs(sources, [], ReadOptions(**options), job), polygons, files, job)
        for draft in (files.report_draft, files.pdf_draft):
            draft.touch()
        return dict(findings_of(found)), found


def numbers(text):
    return [float(number) for number in re.findall(r"(?<![\w.])[-+]?\d+(?:\.\d+)?", re.sub('".*"', "", text))]


def page_text(path):
    text = re.sub(r"<style>.*</style>|<[^>]*>", " ", Path(path).read_text(encoding="utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(text).replace("\N{MINUS SIGN}", "-").split())


def pdf_text(path):
    return subprocess.check_output(["pdftotext", "-raw", "-enc", "UTF-8", path, "-"]).decode()


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """Warming by 1 °C a decade, with every kind of input. Greener months are cooler."""
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(1)
    greening = random.normal(size=(240, SIDE, SIDE))
    values = record(1.0) - 0.4 * greening
    values[random.random(values.shape) < 0.1] = np.nan
    sources = [
        land_cover(np.where(CITY, 13, 12), folder),
        write(folder / "ndvi.tif", 0.5 + 0.05 * greening),
        temperature(values, folder / "lst.tif"),
        write(folder / "elevation.tif", random.uniform(100, 140, (SIDE, SIDE)), units="m"),
    ]
    read, decode = Counter(), DecodedLayer.read

    def counting(layer, window, bands, tally):
        read[layer.name] += window.cells * len(bands)
        return decode(layer, window, bands, tally)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DecodedLayer, "read", counting)
        zones = write_zones(HALVES, name=folder / "zones.gpkg")
        return api.study(sources, folder / "city.html", zones=zones, title=f"{WEST} {EAST}"), sources, read


def test_planted_warming(everything):
    study, *_ = everything
    found = study.findings
    assert list(found) == list(LABELS)
    assert not study.problems
    assert "could not be" not in page_text(study.report)
    assert found["trend"].startswith("The area warmed by")
    assert numbers(found["trend"])[:3] == pytest.approx([1, 2001, 2020], abs=0.15)
    assert "Warming is clear in 100% of the map's cells." in found["trend"]
    assert numbers(found["mean"])[:3] == pytest.approx([10.2, 0.2, 20.2], abs=0.3)
    assert "in January to" in found["mean"]
    assert "in July" in found["mean"]
    assert "every season" in found["seasons"]
    assert f'the warmest is "{WEST}" (10.' in found["zones"]
    assert "All the zones are clearly warming" in found["zones"]
    assert numbers(found["hot_spots"])[:2] == pytest.approx([100 * CITY.mean(), 3], abs=0.3)
    assert numbers(found["heat_island"])[0] == pytest.approx(3, abs=0.1)
    assert "no clear abrupt shift" in found["breaks"]
    assert re.search(r"land cover accounts for (over 99|100)%\. .*cooler.*NDVI", found["drivers"])
    year, _, usual, rise, low, high, _ = numbers(found["outlook"])
    assert [year, usual, rise] == pytest.approx([2030, 10.2 + 1.95, 1.95], abs=0.3)
    assert low < 10.2 + 1.95 < high
    assert numbers(found["quality"]) == [240, 20, 90]


def test_each_input_is_decoded_once(everything):
    _, sources, read = everything
    assert read == {path.name: Result(path).values.size for path in sources}


def test_the_layers_equal_those_of_the_tools(everything):
    study, (cover, ndvi, lst, elevation), _ = everything
    alone = {
        "trend": api.seasonal_trends(lst),
        "hot_spots": api.hot_spots(lst, landcover=cover, elevation=elevation),
        "abrupt_shifts": api.change_points(lst),
        "drivers": api.correlation(lst, drivers=[ndvi]),
    }
    for name, expected in alone.items():
        layer = Result(study.layers[name])
        for band in layer.names:
            np.testing.assert_allclose(layer[band], expected[band], rtol=1e-4, atol=1e-6, err_msg=f"{name} {band}")


def test_the_page_opens_with_the_findings_and_keeps_users_text_as_text(everything):
    study, *_ = everything
    page, text = study.report.read_text(encoding="utf-8"), page_text(study.report)
    front = text[: text.index("How warm is the area?")].replace("\u2068", "").replace("\u2069", "")
    assert [finding for finding in study.findings.values() if finding not in front] == []
    assert "<b>#panic" not in page
    assert text.count(WEST) >= 4
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r'<h2 id="(\w+)"', page))
    assert all((study.report.parent / link).is_file() for link in re.findall(r'href="([^#"]+)"', page))
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in study.maps.values())
    assert {"mean", "trend", "seasons", "zones", "hot_spots", "heat_island", "drivers"} <= set(study.maps)


def test_every_citation_has_its_reference(everything):
    methods, references = page_text(everything[0].report).partition("An area's mean weights")[2].split("References")
    cited = set(re.findall(r"[A-Z]\w+(?: and [A-Z]\w+| et al\.)? (?:19|20)\d\d", methods))
    assert cited == set(REFERENCES)
    assert all(REFERENCES[citation] in references for citation in cited)


@needs_poppler
def test_the_pdf_has_the_findings_on_its_first_page_and_says_where_each_section_is(everything):
    study, *_ = everything
    pages = [" ".join(page.replace("\N{MINUS SIGN}", "-").split()) for page in pdf_text(study.pdf).split("\f")[:-1]]
    assert WEST in pages[0]
    assert all(study.findings[name] in pages[0] for name in ("trend", "mean", "heat_island", "outlook", "quality"))
    assert all(f"Page {number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    stated = int(re.search(r"Outlook .*? p\. (\d+)", pages[0].partition("Findings")[2])[1])
    assert "What lies ahead?" in pages[stated - 1]


def test_a_pdf_that_fails_gets_no_link(monkeypatch):
    monkeypatch.setattr(Document, "save_pdf", lambda *_: 1 / 0)
    study = api.study(temperature(record(0)[:1]), "study.html")
    links = re.findall(r'href="([^#"]+)"', study.report.read_text(encoding="utf-8"))
    assert (study.pdf, links) == (None, ["study_results/study.gpkg"])


def test_the_geopackage_has_the_zones_and_the_tables(everything):
    study, sources, _ = everything
    zones = gpd.read_file(study.geopackage, layer="zones").set_index("zone")
    values = Result(sources[2]).values
    assert zones["mean"][[WEST, EAST]].tolist() == pytest.approx(
        [np.nanmean(values[:, :, :12]), np.nanmean(values[:, :, 12:])], abs=0.1
    )
    assert zones.geometry[EAST].equals(HALVES[EAST])
    assert zones.covered.tolist() == [1, 1]
    assert gpd.read_file(study.geopackage, layer="findings").finding.tolist() == list(study.findings.values())


def test_planted_cooling_beside_warming():
    slopes = np.where(np.arange(SIDE) < 18, -1.5, 1.0)
    zones = write_zones({"5": HALVES[WEST], "12": shapely.box(10.36, 49.52, 10.48, 50), "far": shapely.box(0, 0, 1, 1)})
    found, behind = sentences(temperature(record(slopes)), zones=zones)
    assert found["trend"].startswith("The area cooled by")
    assert numbers(found["trend"])[0] == pytest.approx(-slopes.mean(), abs=0.15)
    assert "Cooling is clear in 75% of the map's cells, and warming in 25%." in found["trend"]
    assert "cooled" in found["seasons"]
    assert re.search(
        r'One zone is clearly warming: "12", at \+.*One zone is clearly cooling: "5", at -1\.', found["zones"]
    )
    assert behind.zones.without_data.tolist() == ["far"]
    assert "below the record's mean" in found["outlook"]
    assert not {"heat_island", "drivers"} & set(found)


def test_warming_that_grows_with_height_is_a_finding():
    heights = np.broadcast_to(np.linspace(0, 3000, SIDE), (SIDE, SIDE))
    zones = write_zones({"edge": shapely.box(9, 49, 10.1, 51), "town": shapely.box(10.06, 49.7, 10.18, 49.82)})
    found, _ = sentences(temperature(record(heights / 2000)), write("elevation.tif", heights, units="m"), zones=zones)
    gradient = re.search(
        r"depends on elevation: it is ([\d.]+) °C per decade higher for each 1,000 m", found["drivers"]
    )
    assert float(gradient[1]) == pytest.approx(0.5, abs=0.02)
    assert re.search(r'"town" \([\d.]+ °C\) and the coolest is "edge" \(.*, in the 2% of it that has', found["zones"])


def test_no_trend():
    found, _ = sentences(temperature(record(0.0)), zones=write_zones(HALVES))
    assert "no clear trend" in found["trend"]
    assert "No single cell has a clear trend." in found["trend"]
    assert found["seasons"].startswith("No season shows a clear trend")
    assert found["zones"].endswith("No zone has a clear trend.")
    assert found["outlook"].startswith("The record does not show which way")
    assert not re.search("warmed|cooled|would average", " ".join(found.values()))


def test_only_what_is_significant_is_called_clear():
    """The slopes straddle what the weather can hide."""
    zones, verdicts = write_zones(HALVES), set()
    for seed, slope in enumerate(np.linspace(-1, 1, 6)):
        found, behind = sentences(temperature(record(slope, 12, seed, weather=1)), zones=zones)
        area, cells = behind.trend.summary.area, Result("sentences_results/layers/trend.tif")["significant"].sum()
        verdicts.add(is_clear := area.p <= 0.05)
        assert (f"The area {'warmed' if area.slope > 0 else 'cooled'}" in found["trend"]) == is_clear
        assert ("If the trend goes on" in found["outlook"]) == is_clear
        assert ("is clear in" in found["trend"]) == (cells > 0)
        assert ("clearly" in found["zones"]) == behind.zones.table.significant.any()
        assert (behind.zones.table.p[behind.zones.table.significant == 1] <= 0.05).all()
        assert found["seasons"].startswith("No season") == (not behind.seasons.table.significant[1:].any())
    assert verdicts == {True, False}


def test_a_record_too_short_for_a_trend_still_gives_a_report():
    sources = [temperature(record(5.0, years=2)), land_cover(np.where(CITY, 13, 12))]
    study = api.study(sources, "short.html", zones=write_zones(HALVES))
    assert set(study.problems) == {"trend", "hot_spots", "breaks", "drivers", "outlook"}
    assert "a trend needs values in at least 3 years" in study.findings["trend"]
    assert numbers(study.findings["mean"])[0] == pytest.approx(10.2, abs=0.3)
    assert numbers(study.findings["heat_island"])[0] == pytest.approx(3, abs=0.1)
    assert "seasons" not in study.findings
    text = page_text(study.report)
    assert all(problem in text for problems in study.problems.values() for problem in problems)
    assert not re.search(r"warmed|is clear|clearly warming|\bnan\b|met a fault|could not be written", text)
    assert sorted(path.stem for path in Path("short_results/layers").iterdir()) == ["heat_island", "mean"]
    assert study.pdf.read_bytes().startswith(b"%PDF")


def test_six_years_have_a_trend_with_a_caveat_but_no_outlook():
    found, _ = sentences(temperature(record(5.0, years=6)))
    assert found["trend"].endswith("Over only 6 years, any trend mostly reflects the weather.")
    assert "needs at least 10 complete years, and the record has 6" in found["outlook"]


def test_an_abrupt_shift_is_not_continued_as_a_trend():
    found, behind = sentences(temperature(record(0.0) + 3 * (np.arange(240) >= 120)[:, None, None]))
    assert "includes an abrupt shift in 2011" in found["trend"]
    assert "no steady trend to continue" in found["outlook"]
    assert behind.outlook is None


def test_one_cloudy_scene_is_not_taken_for_a_year_or_for_the_whole_area():
    scene = record(0.0)[:1]
    scene[:, :20] = np.nan
    study = api.study(write_tif("lst.tif", scene, ["2019-12-01"], dtype="float32", tags={"units": "degC"}), "one.html")
    assert study.title.endswith("1 Dec 2019")
    assert study.findings["mean"].startswith("For 1 Dec 2019 alone")
    assert "single date. Places with no value on it" in study.findings["quality"]
    text = page_text(study.report)
    front = text[: text.index("How warm is the area?")]
    assert front.count("could not be worked out") == 1
    assert "trend, hot spots, abrupt shifts and outlook" in front
    assert "Is it getting warmer?" not in text
    assert "it has one date, 2019-12-01" in text


@pytest.mark.parametrize(("east", "columns"), [(10.245, 12), (10.255, 13), (10.005, 1)])
def test_a_study_area_leaves_out_the_cells_that_are_mostly_sea_unless_it_is_a_thin_strip(east, columns):
    with Job("study") as job:
        cube = open_inputs([temperature(record(0.0, 1))], [], ReadOptions(), job).temperature
        area = read_table(write_zones({"land": shapely.box(10, 49.52, east, 50)}), job)
        kept = clip(cube, area, job, crop=True, trim=True)
        assert np.isfinite(kept.read(kept.grid.whole, kept.bands[:1], Tally())).sum() == SIDE * columns


def test_zones_are_not_ranked_by_noise_and_hot_spots_say_when_height_is_unknown():
    zones = write_zones({"a": shapely.box(10.3, 49.52, 10.4, 50), "b": shapely.box(10.4, 49.52, 10.48, 50)})
    found, _ = sentences(temperature(record(0.0, 4)), zones=zones)
    assert found["zones"].startswith("The 2 zones are about equally warm")
    assert "No elevation was given" in found["hot_spots"]


def test_elevation_is_known_by_its_usual_file_names():
    heights = ["hrgrid1km_HRdem", "eu_dem_v11", "srtm_90m", "Bavaria-DTM", "NASADEM", "elev"]
    others = ["dem_slope", "aspect_srtm", "sun_elevation", "demand", "hrgrid1km_HRdsea"]
    assert [short_title(Quantity(name)) for name in heights + others] == ["elevation"] * len(heights) + others


def test_a_maximum_is_not_called_the_mean():
    titles = [short_title(Quantity(name, "surface_temperature")) for name in ("lst_max", "lst_day_min", "lst_avg")]
    assert titles == ["maximum LST", "minimum day LST", "LST"]


def test_orbit_drift_never_passes_for_a_trend():
    """Terra has drifted since 2022, and these afternoons seem to cool from then on."""
    time = pd.date_range("2010", "2026-12", freq="MS")
    kelvin = 290 - np.clip(time.year.to_numpy() - 2021, 0, None) + np.random.default_rng(0).normal(0, 0.3, len(time))
    path = write_nc("MOD11C3.061.nc", dataset({"LST_Day_CMG": (kelvin, {"units": "K"})}, list(time)))
    zones = write_zones({"all": shapely.box(9, -1, 12, 2)})
    found, _ = sentences(path, zones=zones)
    assert "no clear trend from 2010 to 2021" in found["trend"]
    assert "No zone has a clear trend" in found["zones"]
    assert found["quality"].endswith("2010 to 2021, before orbit drift.")
    found, behind = sentences(path, zones=zones, start="2022")
    assert "free of orbit drift" in found["trend"]
    assert behind.zones.table.slope.isna().all()
    assert found["quality"].endswith("2022 to 2026, with orbit drift.")
    found, behind = sentences(path, drift="keep")
    assert "a false change" in found["trend"]
    assert behind.outlook is None


def test_yearly_values_have_no_seasons_and_land_without_a_city_has_no_heat_island():
    yearly = record(1.0).reshape(20, 12, SIDE, SIDE).mean(axis=1)
    found, behind = sentences(temperature(yearly, step="YS"), land_cover(np.where(CITY, 1, 12)))
    assert not {"seasons", "heat_island"} & set(found)
    assert not behind.problems
    assert "warmed" in found["trend"]
    assert "January" not in found["mean"]


def test_a_fault_in_one_analysis_loses_no_other(monkeypatch):
    def fail_midway(cube, output, job, **options):
        output.draft.write_bytes(b"half")
        raise ZeroDivisionError

    monkeypatch.setattr(analyses, "map_hot_spots", fail_midway)
    elsewhere = write_tif(
        "ndvi.tif",
        np.random.default_rng(0).random((240, 2, 2)),
        days("2001", 240, "MS"),
        transform=Affine(1, 0, 80, 0, -1, 0),
    )
    found, behind = sentences(temperature(record(1.0)), elsewhere)
    assert "ZeroDivisionError" in found["hot_spots"]
    assert set(behind.problems) == {"hot_spots", "drivers"}
    assert "fault" not in found["drivers"]
    assert "would average" in found["outlook"]
    assert not Path("sentences_results/layers/hot_spots.tif").exists()


def test_the_outlook_holds_about_95_in_100_later_years():
    from scipy.stats import theilslopes

    random, years, inside = np.random.default_rng(0), np.arange(2001, 2031), []
    for _ in range(200):
        values = pd.Series(0.03 * years + random.normal(0, 0.5, 30), years)
        slope, _, low, high = theilslopes(values[:20], years[:20])
        last = project(values[:20], AreaTrend(10 * slope, 10 * low, 10 * high, 0.5)).table.loc[2030]
        inside.append(last.low <= values[2030] <= last.high)
    assert 0.93 <= np.mean(inside) <= 0.99


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [percent(count, 1000) for count in (0, 1, 500, 999, 1000)] == ["0%", "under 1%", "50%", "over 99%", "100%"]


def test_the_inputs_are_told_apart():
    series, time = np.linspace(280, 300, 48), days("2001", 48, "MS")
    both = dataset({"t2m": (series, {"units": "K"}), "skt": (series, {"units": "K"})}, time)
    both["elevation"] = (("lat", "lon"), np.array([[1.5, 20], [300, 40]]), {"units": "m"})
    path, ndvi = write_nc("era5.nc", both), write("ndvi.tif", np.full((48, 2, 2), 0.5))
    with Job("study") as job:
        inputs = open_inputs([ndvi, path], [], ReadOptions(variable="skt"), job)
        assert inputs.temperature.quantity.variable == "skt"
        assert [cube.quantity.variable for cube in (*inputs.drivers, inputs.elevation)] == ["ndvi", "elevation"]
        assert len(open_inputs([both.t2m], [both.skt], ReadOptions(), job).drivers) == 1
        months = [write(f"months/LST_{month[:7]}.tif", np.ones((2, 2)), units="degC") for month in time[:5]]
        assert len(open_inputs([*months, ndvi], [], ReadOptions(), job).temperature) == 5
    for sources, options, message in (
        ([path], {}, "Set VARIABLE to one of: t2m, skt"),
        ([path], {"variable": "lst"}, "No input has the variable 'lst'"),
        ([ndvi], {}, "A study needs a temperature"),
        ([both.t2m, both.t2m], {}, "join them with Build cube"),
    ):
        with pytest.raises(api.LandThermError, match=message):
            api.study(sources, "out/study.html", **options)
    assert not Path("out/study_results").exists()


def test_a_name_in_arabic_script_is_isolated_and_numbers_get_a_minus_sign():
    page = Document("", [], "")
    page.paragraph(f'"{EAST}" (-1.5 °C), "a -5" and 0-7 cm.')
    page.table(["Zone", "Mean"], [("-3", Number("-3"))])
    assert page.items[0]["text"] == f'"\u2068{EAST}\u2069" (\u22121.5\u00a0°C), "a -5" and 0-7 cm.'
    assert page.items[1]["rows"] == [("-3", "\u22123")]


@pytest.mark.parametrize("percent", [30, 85])
def test_a_cancel_stops_soon_and_leaves_nothing(everything, percent):
    log, reached = Log(), []
    log.progressChanged.connect(lambda now: (reached.append(now), now >= percent and log.cancel()))
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("study", log, INPUT=everything[1][2:], OUTPUT=Path("study.html"))
    assert max(reached) < percent + 12
    assert files_here() == []


@needs_qgis
def test_in_qgis_it_loads_one_group_and_can_be_run_again(everything, qgis_app, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    sources, project = everything[1][2:3], QgsProject.instance()
    parameters = {"INPUT": sources, "ZONES": write_zones(HALVES), "TITLE": "Town", "OUTPUT": Path("town.html")}
    try:
        counts = []
        for _ in range(2):
            results = processing.runAndLoadResults("landtherm:study", {k: plain(v) for k, v in parameters.items()})
            qgis_app.processEvents()
            with closing(sqlite3.connect(results["GEOPACKAGE"])) as file:
                tables = {name for (name,) in file.execute("SELECT table_name FROM gpkg_contents")}
            counts.append((len(project.mapLayers()), tables))
        assert counts[0] == counts[1]
        [group] = project.layerTreeRoot().children()
        assert group.name() == "Town"
        assert [node.name().split(" of ")[0] for node in group.children() if node.itemVisibilityChecked()] == [
            "Seasonal trends"
        ]
        assert len(group.children()) == 4
    finally:
        project.clear()
    assert results["FINDINGS"].startswith("Trend: The area warmed")
    slope = QgsRasterLayer(f"GPKG:{results['GEOPACKAGE']}:trend_slope")
    outlines = QgsVectorLayer(f"{results['GEOPACKAGE']}|layername=zones")
    assert (slope.renderer().type(), outlines.renderer().type()) == ("singlebandpseudocolor", "RuleRenderer")


def test_the_three_buffalo_files_need_no_question(data):
    found, behind = sentences(*(data / "buffalo-appeears-2000-2017").glob("*.nc"))
    assert set(found) == set(LABELS) - {"zones"}
    assert not behind.problems
    assert "no clear trend from 2000 to 2017" in found["trend"]
    assert 2 < numbers(found["heat_island"])[0] < 3.5
