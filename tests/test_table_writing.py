"""The quick table writers against Python's own formatting, and against reading the rows back."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.write.tables import TableOutput

NAMES = ["plain", "a, b", 'say "so"', "two\nlines", "", "هرات", "x" * 300]


def write(frame, name):
    with Job("test") as job:
        TableOutput(name, job).write(frame)
    return Path(name)


def awkward_numbers(digits):
    random = np.random.default_rng(digits)
    powers = 10.0 ** np.arange(-8, 17)
    halves = (random.integers(10 ** (digits - 1), 10**digits, 20_000) + 0.5) / 10.0 ** random.integers(0, 17, 20_000)
    edges = np.concatenate([halves, powers, *(powers * (1 - share * 10.0**-digits) for share in (0.4, 0.5, 0.6, 1))])
    values = [edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf), [0, np.inf, np.nan, 1e-44, 3e38]]
    values += [10 ** random.uniform(-7, 15, 20_000), random.integers(0, 10**5, 5000) / 64, np.arange(2000) / 100]
    return np.concatenate([*values, -np.concatenate(values)])


@pytest.mark.parametrize(("dtype", "digits"), [(np.float32, 7), (np.float64, 12)])
def test_numbers_are_spelt_as_python_spells_them(dtype, digits):
    values = awkward_numbers(digits).astype(dtype)
    lines = write(pd.DataFrame({"value": values}), "numbers.csv").read_text().splitlines()
    assert lines[1:] == ['""' if np.isnan(value) else f"{value:.{digits}g}" for value in values.tolist()]


def mixed_rows(count):
    random = np.random.default_rng(count)
    values = np.where(random.random(count) < 0.2, np.nan, random.integers(-999, 999, count) / 8)
    names = random.choice(np.array([*NAMES, None], object), count)
    days = np.datetime64("2001-01-01") + random.integers(0, 400, count)
    frame = pd.DataFrame({"name, long": names, "day": days, "row": np.arange(count), "value": values})
    numbers = [None if np.isnan(value) else value for value in values.tolist()]
    return frame, list(zip(names, map(str, days), range(count), numbers, strict=True))


@pytest.mark.parametrize("count", [0, 1, 40_000])
def test_a_csv_file_is_what_the_csv_module_writes(count, monkeypatch):
    monkeypatch.setenv("LANDTHERM_THREADS", "3")
    frame, rows = mixed_rows(count)
    spelt = ((*row[:3], "" if row[3] is None else f"{row[3]:g}") for row in rows)
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([list(frame), *spelt])
    expected = text.getvalue()
    assert write(frame, "rows.csv").read_bytes() == expected.encode("utf-8" if expected.isascii() else "utf-8-sig")


@pytest.mark.parametrize("count", [0, 1, 20_000])
def test_a_geopackage_holds_every_row_in_order(count):
    frame, rows = mixed_rows(count)
    with closing(sqlite3.connect(write(frame, "series.gpkg"))) as database:
        assert [row[1:] for row in database.execute("SELECT * FROM series ORDER BY fid")] == rows
