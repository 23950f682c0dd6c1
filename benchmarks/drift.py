"""The orbit-drift correction and the join: their errors on stations and real sites, and their cost."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
import xarray as xr
from harness import HERE, print_table, run_command

from landtherm import api

sys.path.append(str(HERE.parent / "tests"))
cases = import_module("drift_cases")
DATA = Path(os.environ.get("LANDTHERM_DATA", HERE.parent / "../shared/data"))
_BUDGET = {"LANDTHERM_MEMORY_MB": "128"}
_SCORES = ["ends in", "mean error", "RMS error", "trendless with p < 0.05", "interval holds the truth"]


def drift(folder: Path) -> None:
    logging.getLogger("landtherm").setLevel(logging.ERROR)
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
    header = ["steps", "cells", "layers", "reading them, s", "reading the day, corrected, s", "ratio"]
    header += ["peak MB, keep", "peak MB, auto"]
    print_table("Cost, and memory with a budget of 128 MB", header, _cost_rows(folder, stations))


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


def _reading_time(path: Path, variable: str, step: str, rule: str) -> float:
    """Processor seconds over all threads, the best of three, which other work on the machine disturbs little."""
    times = []
    for _ in range(3):
        start = time.process_time()
        api.build_cube(path, variable=variable, step=step, drift=rule)
        times.append(time.process_time() - start)
    return min(times)


def _cost_rows(folder: Path, stations: dict) -> Iterator[list]:
    station, day = next(iter(stations.values())), "LST_Day_1km"
    for step, side in (("month", 500), ("8-day", 250)):
        dates = cases.dates_of(step)
        layers = cases.drifting_layers(station, "Terra", np.random.default_rng(0), 2 * side, dates, swath=0.5)
        rows = cases.as_download(layers, dates, station[0], "MOD11A2")
        for names in ([day, "LST_Night_1km"], [day, "LST_Night_1km", "Day_view_time"]):
            download = rows[names].isel(lat=np.arange(side) % 2).assign_coords(lat=station[0] - np.arange(side) * 0.01)
            path = folder / f"{step} {len(names)}.nc"
            packing = {"zlib": True, "complevel": 1, "chunksizes": (1, side, side)}
            download.to_netcdf(path, encoding=dict.fromkeys(names, packing))
            plain = sum(_reading_time(path, name, step, "keep") for name in names)
            corrected = _reading_time(path, day, step, "auto")
            given = {"INPUT": [path], "VARIABLE": day, "STEP": step, "OUTPUT": folder / "cube.tif"}
            peaks = [run_command("buildcube", _BUDGET, **given, DRIFT=rule) for rule in ("keep", "auto")]
            yield [len(dates), f"{side**2:,}", len(names), plain, corrected, corrected / plain, *peaks]
