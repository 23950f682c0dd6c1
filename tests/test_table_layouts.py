"""Tables as weather services and Excel lay them out give the series that they were written from."""

import logging
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from qgis.core import QgsVectorLayer

from helpers import run, table_of
from landtherm import api
from landtherm.processing.core.read.series.series import SeriesOptions, read_series, value_fields
from landtherm.processing.core.read.table_files.reader import read_table
from landtherm.processing.core.runtime.job import Job

DAYS = pd.date_range("2003-12-20", "2004-03-05")
MONTHS = pd.date_range("2001", "2003-12", freq="MS")
NAMES = [f"{month:%b}" for month in MONTHS[:12]]
PROSE = "".join(f"Note {line}: the readings, taken at 09:00, are checked once a year\n" for line in range(90))


def values(dates, shift=0):
    return np.random.default_rng(shift).normal(12, 4, len(dates)).round(1)


def lines(pattern, dates=DAYS, shift=0):
    """`t` is the date, `v` the value that is to be found and `w` another."""
    rows = zip(dates, values(dates, shift), values(dates, 9), strict=True)
    return "".join(
        pattern.format(t=date, v=value, w=other, ms=date.value // 10**6) + "\n" for date, value, other in rows
    )


def by_year(pattern, separator=",", shift=0):
    rows = enumerate(values(MONTHS, shift).reshape(3, 12), start=2001)
    return "".join(pattern.format(year, separator.join(f"{value:5}" for value in row)) + "\n" for year, row in rows)


def read(text, name="table.txt", **fields):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return api.read_series(name, **fields)


def assert_holds(table, dates, shift=0):
    assert table.date.tolist() == list(dates)
    np.testing.assert_allclose(table.iloc[:, 2], values(dates, shift))


def save_book(sheets, date_format=None, epoch=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.epoch = epoch or book.epoch
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.rows for cell in row if date_format and cell.is_date):
            cell.number_format = date_format
    book.save("book.xlsx")
    return "book.xlsx"


DAILY = {
    "day of year under a preamble": "-BEGIN HEADER-\n" + PROSE + "-END HEADER-\nYEAR,DOY,v\n" + lines("{t:%Y,%j},{v}"),
    "yday with decimals": "year,yday,v\n" + lines("{t.year}.0,{t.dayofyear}.0,{v}"),
    "day as day of year": "year,day,v\n" + lines("{t:%Y,%j},{v}"),
    "short names": "YEAR,MO,DY,v\n" + lines("{t:%Y,%m,%d},{v}"),
    "date as day of month": "Year,Month,Date,v\n" + lines("{t:%Y,%B,%d},{v}"),
    "spanish": "Día;Mes;Año;v\n" + lines("{t:%d;%m;%Y};{v}").replace(".", ","),
    "chinese": "年,月,日,v\n" + lines("{t:%Y,%m,%d},{v}"),
    "behind a hash": "# STN LON\n# 260 5.18\n# STN,YYYYMMDD,    v\n# \n" + lines("  260,{t:%Y%m%d},{v:5}"),
    "behind a percent sign": "% In 2020\n% Year, Month, Day, v\n" + lines("{t:%Y %m %d} {v}"),
    "below a wider table": "lat,lon,elevation,zone\n52.5,13.4,38,GMT\n\ntime,v\n" + lines("{t:%F},{v}"),
    "id and flag": "STAID, SOUID, DATE, v, Q_v\n" + lines("229,{t.year}1,{t:%Y%m%d},{v},0"),
    "an id of unknown name": "Messort,date,v\n" + lines("10384,{t:%F},{v}"),
    "dates that agree": "system:index,when,stamp,v\n" + lines("{t:%Y_%m_%d},{t:%F},{ms},{v}"),
    "start and end": "start,end,v\n" + lines("{t:%F},{t.year}-12-31,{v}"),
    "day first": "date,v\n" + lines("{t:%d/%m/%Y},{v}"),
    "short years": "date,v\n" + lines("{t.month}/{t.day}/{t:%y},{v}"),
    "as Excel shows them": "date,v\n" + lines("{t:%d-%b-%y},{v}"),
    "led by a tab": "date,v\n" + lines("\t{t:%F},{v}"),
    "minutes run together": "TIMESTAMP,v\n" + lines("{t:%Y%m%d%H%M},{v}"),
    "milliseconds with an exponent": "system:time_start,v\n" + lines("{ms:.9E},{v}"),
    "units and a total": "date,v\nUTC,m/s\n" + lines("{t:%F},{v}") + "Total,99\nSource: us, them, 2020\n",
    "two rows of names": "date,Wind,\n,v,quality\n" + lines("{t:%F},{v},8"),
    "spaces and decimal commas": "year month day v\n" + lines("{t:%Y %m %d} {v}").replace(".", ","),
    "a logger's rows": "TIMESTAMP,RECORD,v\nTS,RN,Deg C\n,,Avg\n" + lines("{t:%F},{t:%j},{v}"),
    "a row of formats": "site_no\tdatetime\tv\n15s\t20d\t14n\n" + lines("0164\t{t:%F}\t{v}"),
    "tabs that line up": "year\t\tdoy\tv\n" + lines("{t:%Y\t%j}\t{v}"),
    "spaces and times": "date v\n" + lines("{t:%F %R} {v}"),
    "marks and remarks": " date          v\n" + lines(" {t:%F} {v:5}*") + "Site closed in 2004\n",
}


@pytest.mark.parametrize("form", DAILY)
def test_daily_forms_need_no_parameter(form):
    assert_holds(read(DAILY[form]), DAYS)


MONTHLY = {
    "with a year's mean": f"Station Number,Year,{','.join(NAMES)},Annual\n" + by_year("12345,{},{},***"),
    "with seasons": f"Title\nYear,{','.join(NAMES)},J-D,Jan-Feb,DJF\n" + by_year("{},{},1,2,3") + "Mean" + ",1" * 15,
    "numbered": f"year,{','.join(map(str, range(1, 14)))}\n" + by_year("{},{},7"),
    "french": "Année;Janv.;Févr.;Mars;Avril;Mai;Juin;Juil.;Août;Sept.;Oct.;Nov.;Déc.\n" + by_year("{};{}", ";"),
    "after a stem": f"year,{','.join('v_' + name for name in NAMES)}\n" + by_year("{},{}"),
    "unnamed years": f"A TITLE\n\n       {'   '.join(NAMES)}  YEAR\n" + by_year("{} {}  9.10", " "),
    "years across": "Month,2001,2002,2003\n"
    + pd.DataFrame(values(MONTHS).reshape(3, 12).T, NAMES).to_csv(header=False)
    + "Annual,1,2,3\n",
    "years in merged cells": "year,month,v\n" + re.sub(r"\d{4}(?=,(?!Jan))", "", lines("{t:%Y,%b},{v}", MONTHS)),
    "decimal years": "year,v\n" + "".join(f"{2001 + step / 12:.3f},{v}\n" for step, v in enumerate(values(MONTHS))),
    "the first of each month": "date,v\n" + lines("{t:%d/%m/%Y},{v}", MONTHS),
    "as Excel saves months": "date,v\n" + lines("{t:%b-%y},{v}", MONTHS),
    "month first": "date,v\n" + lines("{t:%m/%d/%Y},{v}", MONTHS),
    "bands of Earth Engine": ",".join(f"{month:%Y_%m_%d}_v" for month in MONTHS)
    + "\n"
    + ",".join(map(str, values(MONTHS))),
}


@pytest.mark.parametrize("form", MONTHLY)
def test_monthly_forms_need_no_parameter(form):
    assert_holds(read(MONTHLY[form]), MONTHS)


def test_a_row_for_each_year_with_stations_or_variables():
    rows = f",YEAR,{','.join(NAMES)},ANN\n" + by_year("101,{},{},5") + by_year("102,{},{},6", shift=1)
    assert_holds(read("STN" + rows).query("zone == '102'"), MONTHS, 1)
    assert read("STN" + rows, value_field="ANN").ANN.tolist() == [5] * 3 + [6] * 3
    assert_holds(read("PARAMETER" + rows.replace("101,", "A,").replace("102,", "B,"), value_field="B"), MONTHS, 1)


def test_a_year_from_october_must_say_which_years_it_spans():
    header = f"year,{','.join(NAMES[9:] + NAMES[:9])}\n"
    with pytest.raises(api.LandThermError, match="Write the years as 2001-2002"):
        read(header + by_year("{},{}"))
    spans = by_year("{},{}").replace("2001,", "2001/02,").replace("2002,", "2002/03,").replace("2003,", "2003/04,")
    assert_holds(read(header + spans), MONTHS + pd.DateOffset(months=9))


def test_days_in_columns_or_in_rows_beside_months_or_years():
    days = pd.date_range("2003", "2005-12-31")
    tidy = pd.DataFrame({"year": days.year, "month": days.month, "day": days.day, "v": values(days)})
    for across in ("year", "month", "day"):
        rows = [part for part in ("year", "month", "day") if part != across]
        assert_holds(read(tidy.pivot(index=rows, columns=across, values="v").to_csv()), days)


def test_a_day_that_does_not_exist_is_named():
    with pytest.raises(api.LandThermError, match=r"row 3: .* a day that the calendar lacks"):
        read("year,month,day,v\n2001,2,28,1\n2001,2,29,2\n")


def test_values_that_look_like_years_or_months_stay_values():
    rain = read("year,Colombo,Galle\n1991,2100,1950\n1992,2095,1942\n1993,2001,1800\n")
    assert rain.value.tolist() == [2100, 2095, 2001, 1950, 1942, 1800]
    assert read("year,mm\n2001,3\n2002,40\n").mm.tolist() == [3, 40]
    assert read("date,41923,41978\n2001-01,1,2\n2001-02,3,4\n").zone.unique().tolist() == ["41923", "41978"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('year,v\n2001,"20,125"\n2002,"20,225"\n', "decimal mark or a thousands"),
        ("year a b\n2001 1.5 22.5\n2002 12.25\n2003 11.5 2.5\n", "row 3: it has 2 values for 3 fields"),
        ("date,v\n" + lines("{t:%y/%m/%d},{v}"), "has a year of two digits"),
        ("date,a\n" + lines("{t:%F},{v}", MONTHS) + "date,b\n" + lines("{t:%F},{v}"), "one table below another"),
        (f"town,{','.join(NAMES)},Annual\na{',150' * 12},1800\nb{',160' * 12},1920\n", "Set DATE_FIELD"),
        ("date,Kabul,Herat\n" + lines("{t:%F},{v},{w}") + "2005-01-01,1,two\n", "field Herat, row 79"),
        ("sown,cut,v\n2001-03-01,2001-08-01,1\n2002-03-01,2002-08-01,2\n", "Set DATE_FIELD"),
        (
            "when,code2,v\n2001-01-01,a,1\n2001-01-01,b,2\n" + lines("{t:%F},a,{v}") + lines("{t:%F},a,{w}"),
            "several different",
        ),
    ],
)
def test_what_is_ambiguous_is_asked(text, message):
    with pytest.raises(api.LandThermError, match=message):
        read(text)


@settings(max_examples=40)
@given(
    st.sets(st.tuples(st.integers(0, 11), st.integers(0, 2)), max_size=11),
    st.sampled_from(["", "---", "****"]),
    st.sampled_from("<>"),
)
def test_blank_cells_of_fixed_width_shift_nothing(gaps, mark, side):
    expected = values(range(36)).reshape(12, 3)
    for gap in gaps:
        expected[gap] = np.nan
    rows = [
        ["San Juan", 2001 + row, *(mark if np.isnan(v) else v for v in cells)] for row, cells in enumerate(expected)
    ]
    text = "".join(
        "".join(f"{cell:{side}11}" for cell in row).rstrip() + "\n" for row in [["town", "year", *"abc"], *rows]
    )
    found = read("Some Town\nChecked by hand once a year\n" + text)
    np.testing.assert_array_equal(found.value.to_numpy().reshape(3, 12).T, expected)


def test_units_notes_variables_and_reasons_are_kept():
    Path("t.txt").write_text(
        "Oxford\n yyyy  mm   tmax   rain\n            degC     mm\n" + lines(" {t:%Y  %m} {v:6} {w:6}", MONTHS)
    )
    with Job("test") as job:
        table = read_table("t.txt", job)
        reasons = {found.topic: found.answer for found in read_series(table, SeriesOptions("tmax"), job).reasons[:4]}
    assert (table.units, table.notes) == ({"tmax": "degC", "rain": "mm"}, "Oxford")
    assert value_fields(table, SeriesOptions()) == ["tmax", "rain"]
    assert reasons == {"Dates": "yyyy, mm", "Step": "month", "Zones": "none", "Variable": "tmax"}


@pytest.mark.parametrize(
    ("header", "row", "second"),
    [
        ("Category,ID,Latitude,Longitude,Date,v,w", "park,{},1,2,{{t:%F}},{{v}},{{w}}", "702"),
        ("STATION,NAME,ELEVATION,DATE,v,v_ATTRIBUTES,w", "{},Here,5,{{t:%F}},{{v}},24,{{w}}", "702"),
        ("Messort,date,v,w,v_units", "{},{{t:%F}},{{v}},{{w}},1", "702"),
        ("lon,lat,date,v,w", "{},5,{{t:%F}},{{v}},{{w}}", "702 5"),
    ],
)
def test_points_need_no_question_but_which_variable(header, row, second):
    text = header + "\n" + lines(row.format(701)) + lines(row.format(702), shift=1)
    with pytest.raises(api.LandThermError, match=r"Set VALUE_FIELD to one of them: v, w\.$"):
        read(text)
    assert_holds(read(text, value_field="v").query(f"zone == '{second}'"), DAYS, 1)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("ID,Date,v", "a,{t:%F %T} UTC,{v}"),
        ("ID,Date,Time,v", "a,{t:%F,%R},{v}"),
        ("date,system:time_start,v", "{t:%F},{ms},{v}"),
        ("year,month,day,hhmm,v", "{t:%Y,%m,%d,%H%M},{v}"),
    ],
)
def test_times_of_day_tell_passes_apart(header, row):
    passes = pd.Timestamp("2020") + pd.to_timedelta(np.cumsum([97, 211, 3000, 95, 8000, 401, 99] * 3), "min")
    assert_holds(read(header + "\n" + lines(row, passes), value_field="v"), passes)


def test_trends_of_a_forecast_table_are_of_the_forecast():
    years = pd.date_range("2001", periods=12, freq="YS")
    rows = {"zone": "a", "variable": "lst", "origin": "2000-01-01", "lead": range(1, 13), "date": years}
    forecast = pd.DataFrame(rows | {"forecast": np.arange(12) / 10, "low": np.arange(12), "high": 30})
    assert api.trend_table(forecast).slope[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Zürich"), ("cp1252", "Température °C"), ("cp949", "기온"), ("utf-16", "کابل"), ("utf-8", "°")],
)
def test_encodings(encoding, name):
    table = read(("zone,date,v\n" + lines(name + ",{t:%F},{v}")).encode(encoding))
    assert set(table.zone) == {name}
    assert_holds(table, DAYS)


def test_any_sheet_of_a_workbook(caplog):
    def sheet(shift):
        return [["date", "v"], *zip(MONTHS, values(MONTHS, shift), strict=True)]

    path = save_book({"About": [["Read me"]], "Sites": [["site", "lat"], ["a", 5]], "day": sheet(0), "night": sheet(1)})
    with caplog.at_level(logging.INFO):
        assert_holds(api.read_series(path), MONTHS)
    assert "only the sheet day is read" in caplog.text
    assert_holds(api.read_series(f"{path}|layername=night"), MONTHS, 1)
    layer = QgsVectorLayer(f"{Path(path).absolute()}|layername=night")
    trends = table_of(run("trendtable", INPUT=layer, MIN_YEARS=3))
    assert trends.slope[0] == pytest.approx(
        api.trend_table(pd.DataFrame(sheet(1)[1:], columns=["date", "v"]), min_years=3).slope[0]
    )
    with pytest.raises(api.LandThermError, match="Its sheets are: About, Sites, day, night"):
        api.read_series(f"{path}|layername=dusk")


@pytest.mark.parametrize(("date_format", "epoch"), [("[$-409]d\\-mmm;@", None), (None, CALENDAR_MAC_1904)])
def test_a_workbooks_dates_in_any_format_and_from_1904(date_format, epoch):
    rows = [["DAY", "v"], ["date", "Celsius"], *zip(DAYS, values(DAYS), strict=True)]
    assert_holds(api.read_series(save_book({"data": rows}, date_format, epoch)), DAYS)


def test_columns_of_different_variables_are_decoded_apart():
    table = read("date,tmax,rain\n,K,mm\n2001-01-01,300.15,280\n2001-01-02,301.15,290\n")
    np.testing.assert_allclose(table.value, [27, 28, 280, 290])


def test_the_winds_direction_is_no_zone():
    hours = pd.date_range("2020", periods=72, freq="h")
    rows = pd.DataFrame({"Date": hours.date, "Time": hours.time, "v": values(hours)})
    rows["wind"], rows["weather_code"] = np.resize(["NE", "SW", "NW", "SE", "NNE"], 72), np.resize([1, 2, 3], 72)
    assert_holds(read(rows.to_csv(index=False)), hours)
    two = pd.concat([rows.assign(Ort="Ulm"), rows.assign(Ort="Bonn", v=values(hours, 1), wind=rows.wind[::-1].values)])
    assert_holds(read(two.to_csv(index=False)).query("zone == 'Bonn'"), hours, 1)
