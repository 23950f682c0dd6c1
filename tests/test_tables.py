"""Tables as people save them give the clean table's series, or a message that names the cause."""

import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import NULL, QgsVectorLayer
from shapely import box

from helpers import run, table_of, write_cube, write_zones
from landtherm import api
from landtherm.processing.core.read.table_files.coordinates import find_coordinates
from landtherm.processing.core.read.table_files.table import Table
from stand_ins import needs_qgis

CLEAN = """zone,date,lst
Kabul,2001-01-01,1.5
Kabul,2001-02-01,
Kabul,2001-03-01,-3.25
NA,2001-01-01,10
NA,2001-02-01,11
NA,2001-03-01,12
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def read(text, name="table.csv", **fields):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return api.read_series(name, **fields)


def assert_is_clean(table):
    assert table.zone.tolist() == ["Kabul"] * 3 + ["NA"] * 3
    assert table.date.dt.strftime("%Y-%m-%d").tolist() == ["2001-01-01", "2001-02-01", "2001-03-01"] * 2
    np.testing.assert_array_equal(table.iloc[:, 2], [1.5, np.nan, -3.25, 10, 11, 12])


def with_dates(spelling):
    text = CLEAN
    for date in pd.date_range("2001", periods=3, freq="MS"):
        text = text.replace(f"{date:%Y-%m-%d}", spelling(date) if callable(spelling) else date.strftime(spelling))
    return text


FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-3.25", '"-3,25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "titles": "Night LST, Afghanistan\nSource: MODIS\n\n" + CLEAN,
    "padded titles": "Exported,2024-05-01,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN + "# the end\n",
    "units row": CLEAN.replace("lst\n", "lst\n,,°C\n"),
    "empty rows and a note": CLEAN.replace("NA,2001-01", "\n,,\nNA,2001-01") + "\nSource: NASA\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "pandas' index": "".join(f"{index or ''},{line}\n" for index, line in enumerate(CLEAN.splitlines())),
    "joined twice": CLEAN + CLEAN,
    "capitals": CLEAN.replace("zone,date", " Zone ,DATE"),
    "other names": CLEAN.replace("zone,date", "ولایت,تاریخ"),
    "a name in capitals": CLEAN.replace("Kabul,2001-03", "KABUL.,2001-03"),
    "-999": CLEAN.replace(",\n", ",-999\n"),
    "-99.9": CLEAN.replace(",\n", ",-99.9\n"),
    "n/a": CLEAN.replace(",\n", ",#N/A\n"),
    "typographic minus": CLEAN.replace("-3", "\u22123"),
    "persian digits": CLEAN.translate(dict(zip(range(48, 58), range(0x6F0, 0x6FA), strict=True))),
    "unpadded": with_dates(lambda date: f"{date.year}-{date.month}-{date.day}"),
    "months": with_dates("%Y-%m"),
    "compact": with_dates("%Y%m%d"),
    "dotted": with_dates("%d.%m.%Y"),
    "day first": with_dates("15/%m/%Y"),
    "month first": with_dates("%m/15/%Y"),
    "named": with_dates('"%b %d, %Y"'),
    "times": with_dates("%Y-%m-%dT00:00:00.000Z"),
    "chinese": with_dates("%Y年%m月"),
    "milliseconds": with_dates(lambda date: str(date.value // 10**6)),
    "year and month": with_dates("%Y,%m").replace("date", "year,month"),
    "a column a date": "name,2001-01,2001-02,2001-03\nKabul,1.5,-999,-3.25\nNA,10,11,12\n",
    "a column a zone": "date,Kabul,NA\n2001-01,1.5,10\n2001-02,,11\n2001-03,-3.25,12\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(form):
    assert_is_clean(read(FORMS[form]))


def test_gzip_spreadsheet_and_frame():
    assert_is_clean(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))
    book = openpyxl.Workbook()
    body = [[zone, pd.Timestamp(date), float(value) if value else None] for zone, date, value in ROWS[1:]]
    for row in [["Night LST"], [], ROWS[0], *body]:
        book.active.append(row)
    book.save("table.xlsx")
    assert_is_clean(api.read_series("table.xlsx"))
    assert_is_clean(api.read_series(read(CLEAN).set_index(["zone", "date"])))


def test_a_frame_may_have_its_dates_both_as_index_and_as_field():
    frame = read(CLEAN)
    assert_is_clean(api.read_series(frame.set_index("date", drop=False)))
    assert_is_clean(api.read_series(frame.set_index(frame["date"].to_numpy())))


@pytest.mark.parametrize("position", ["lon,lat", "Longitud,Latitud", "POINT_X,POINT_Y", "xcoord,ycoord"])
def test_coordinates_place_the_rows_and_are_no_series(position):
    rows = read(f"date,{position},lst\n2001-01,15.5,45.25,3\n2001-02,15.5,45.25,4\n")
    assert rows["lst"].tolist() == [3, 4]
    found = find_coordinates(Table("table", pd.DataFrame([[15.5, 45.25]], columns=position.split(","))))
    assert (found.x[0], found.y[0]) == (15.5, 45.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_dates("01/%m/%Y"), r"row 3: '01/02/2001' may have the day or the month first"),
        (with_dates("3689%m"), "row 2: '368901' is not a date. A count of days"),
        (CLEAN.replace("2001-03-01,12", "2001-02-30,12"), "row 7: '2001-02-30' is not a date"),
        (CLEAN.replace("11\n", "eleven\n"), "field lst, row 6: 'eleven' is not a number"),
        (CLEAN.replace("1.5", "1,5"), "row 2: it has more fields than the header"),
        ("zone;date;lst\na;2001;1.234\na;2002;2.345\n", "row 2: '1.234' may have a decimal mark or a thousands"),
        (CLEAN + "Kabul,2001-01-01,7\n", "Kabul has several different values of lst for 2001-01-01"),
        (CLEAN + "Kabul,,7\n", "row 8: it has a value but no zone or no date"),
        (CLEAN.partition("\n")[2], "has no header"),
        ("zone,date,lst\n", "has no rows"),
        ("", "is empty"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(text, message):
    with pytest.raises(api.LandThermError, match=message) as error:
        read(text, value_field="lst")
    assert "table.csv" in str(error.value)


@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "zone", "date", "1", "2,5", '"', "2001-02", "1/2/2003", "x y", "-999"]), max_size=4
        ),
        max_size=7,
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_gives_series_or_a_clean_error(rows, separator):
    try:
        table = read("\n".join(separator.join(row) for row in rows))
    except api.LandThermError:
        return
    assert not table.duplicated(["zone", "date"]).any()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "gpkg"])
def test_names_stay_text_and_our_tables_read_back(suffix):
    names = ["=1+1", "<script>", "[% 1+1 %]", "کابل", "007", "'=x"]
    cube, zones = (
        write_cube("v.tif", [1.234, 2.5], ["2000", "2001"]),
        write_zones(dict.fromkeys(names, box(10, 49, 11, 50))),
    )
    path = run("zonalseries", INPUT=[cube], ZONES=zones, OUTPUT=Path(f"series.{suffix}"))["OUTPUT"]
    table = api.read_series(path)
    assert (table.zone.unique().tolist(), table.v.tolist()) == (names, pytest.approx([1.234, 2.5] * 6))
    if suffix == "csv":
        assert Path(path).read_text("utf-8-sig").splitlines()[1].startswith("'=1+1,2000-01-01,")
    elif suffix == "xlsx":
        assert openpyxl.load_workbook(path).active["A2"].data_type == "s"


@pytest.mark.parametrize("times", [["2000-01-01", "2000-01-02"], ["2000-01-01T03:00", "2000-01-01T06:00"]])
@needs_qgis
def test_qgis_reads_a_geopackages_dates_and_gaps(times):
    cube, zones = write_cube("v.tif", [1.5, np.nan], times), write_zones({"7": box(10, 49, 11, 50)})
    layer = QgsVectorLayer(run("zonalseries", INPUT=[cube], ZONES=zones, OUTPUT=Path('the "series".gpkg'))["OUTPUT"])
    first, second = layer.getFeatures()
    assert (layer.featureCount(), first["zone"], first["v"], second["v"]) == (2, "7", 1.5, NULL)
    assert second["date"].toString("yyyy-MM-ddTHH:mm").startswith(times[1])


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
def test_a_csv_loaded_as_a_layer(provider):
    path = Path("stations.csv").absolute()
    path.write_text("station;lon;lat\nKabul;10,5;49,5\n")
    layer = QgsVectorLayer(str(path) if provider == "ogr" else f"{path.as_uri()}?delimiter=;", "stations", provider)
    assert table_of(run("samplestations", INPUT=[write_cube("v.tif", [7], ["2000"])], STATIONS=layer)).v.tolist() == [7]


def test_earth_engine_export(data):
    path = data / "iran-caspian-monthly-2000-2024/MOD21C3_Monthly_LSTNight_2000_2024.csv"
    table = api.read_series(path, zone_field="St_Name", drift="keep")
    expected = (
        pd.read_csv(path, na_values=[-999])
        .drop_duplicates(["St_Name", "date"])
        .pivot(index="date", columns="St_Name", values="mean")
    )
    np.testing.assert_allclose(table.pivot(index="date", columns="zone", values="mean"), expected)
    pd.testing.assert_frame_equal(api.read_series(path, drift="keep"), table)


def test_real_wide_and_station_tables(data):
    wide = api.read_series(data / "texas-monthly-2001-2022/lst_zscore_wide.csv")
    np.testing.assert_allclose(
        wide.value, pd.read_csv(data / "texas-monthly-2001-2022/lst_zscore_wide.csv").iloc[:, 2:].to_numpy().ravel()
    )
    path = data / "croatia-2006/hrtemp2006_meteo.csv"
    np.testing.assert_array_equal(api.read_series(path, value_field="MDTEMP").MDTEMP, pd.read_csv(path).MDTEMP)
