"""The orbit-drift correction and the join: their errors on stations and real sites."""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
import xarray as xr
from harness import DATA, HERE, print_table

from landtherm import api

sys.path.append(str(HERE.parent / "tests"))
cases = import_module("drift_cases")
_SCORES = ["ends in", "mean error", "RMS error", "trendless with p < 0.05", "interval holds the truth"]


def drift(_: Path) -> None:
    stations = cases.station_cycles(DATA)
    header = ["overpass", "RMS error, K", "left, station left out", "removed", "left, shipped constants", "removed"]
    print_table("Hourly stations", header, _station_rows(stations))
    rows = [
        [rule, *(f"{value:+.2f}" for value in cases.iran_differences(DATA, rule).loc[2022:])]
        for rule in ("keep", "auto")
    ]
    print_table("Terra minus Aqua by day in Iran, less its 2003-2020 mean, K", ["DRIFT", "2022", "2023", "2024"], rows)
    print_table("Trends of 8-day downloads, °C a decade", ["overpass", "input", *_SCORES], _trend_rows(stations))
    print_table("Trends across a join, °C a decade", ["overlap, years", "record", *_SCORES], _join_rows())


def _station_rows(stations: dict) -> Iterator[list]:
    for overpass in cases.OVERPASSES:
        before, left_out = cases.errors_when_left_out(stations, *overpass)
        shipped = cases.rms([cases.station_errors(station, *overpass)[1] for station in stations.values()])
        after = [text for left in (left_out, shipped) for text in (f"{left:.2f}", f"{1 - left / before:.0%}")]
        yield [" ".join(overpass), f"{before:.2f}", *after]


def _formatted(scores: dict) -> list[str]:
    return [format(scores[name], spec) for name, spec in zip(scores, ("d", "+.3f", ".3f", ".1%", ".1%"), strict=True)]


def _trend_rows(stations: dict) -> Iterator[list]:
    for overpass in cases.OVERPASSES:
        for case, scores in cases.trend_scores(stations, *overpass, 1000, "8-day").items():
            yield [" ".join(overpass), case, *_formatted(scores)]


def _join_rows() -> Iterator[list]:
    for overlap in (2, 4):
        first, second = cases.two_sensors(np.random.default_rng(0), 3000, overlap=overlap)
        yield [overlap, "joined", *_formatted(cases.scores([api.trend(api.join_records(first, second))]))]
    pasted = xr.concat([first, second.sel(time=slice("2022", None))], "time")
    yield ["", "end to end, with no offsets", *_formatted(cases.scores([api.trend(pasted, drift="keep")]))]
