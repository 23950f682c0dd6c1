"""GeoDetector beside py-geodetector, its memory on large rasters, and the other table tools."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import dates, print_table, run_command, run_peer, run_tool, seconds, write_plainly
from peers import timed

from landtherm import api

_FACTORS = [f"x{index}" for index in range(15)]


def _on_tables(folder: Path) -> Iterator[list]:
    random = np.random.default_rng(0)
    measured = pd.DataFrame(random.normal(size=(200_000, 15)).round(4), columns=_FACTORS)
    target = (measured.x0 + measured.x1 * measured.x2 + random.normal(size=len(measured))).round(4)
    classed = measured.apply(pd.qcut, q=8, labels=False)
    for kind, table in (("categorical", classed.assign(y=target)), ("continuous", measured.assign(y=target))):
        table.to_csv(path := folder / "table.csv", index=False)
        detect = partial(api.geodetector_table, table, "y", **{kind: _FACTORS})  # type: ignore[arg-type]
        parameters = {"INPUT": path, "VALUE_FIELD": "y", kind.upper(): _FACTORS, "OUTPUT": folder / "out.csv"}
        ours = timed(detect, repeats=5 if kind == "categorical" else 2)
        row = [
            kind,
            *ours,
            seconds(run_tool, "geodetectortable", **parameters),
            seconds(run_command, "geodetectortable", repeats=1, **parameters),
        ]
        if kind == "categorical":
            peer = run_peer("geodetector", path)
            assert np.isclose(peer["q"], detect().interactions.q[0])
            yield [*row, peer["seconds"], peer["cores"], peer["seconds"] / ours.seconds]
        else:
            yield [*row, "", "", ""]


def _on_rasters(folder: Path) -> Iterator[list]:
    random = np.random.default_rng(1)
    for side in (100, 3163):
        paths = [folder / f"{name}.tif" for name in "abcdefghijklmnop"]
        for path in paths:
            write_plainly(path, random.standard_normal((1, side, side), np.float32).cumsum(axis=1).round(1))
        parameters = {"TARGET": paths[0], "FACTORS": paths[1:], "OUTPUT": folder / "out.csv"}
        peak = run_command("geodetector", {"LANDTHERM_MEMORY_MB": "256"}, **parameters)
        yield [f"{side**2:,}", *timed(run_tool, "geodetector", repeats=1, **parameters), peak]


def _on_series(folder: Path) -> Iterator[list]:
    for tool, zones, extra in (
        ("trendtable", 24, {}),
        ("trendtable", 5000, {}),
        ("diagnostics", 24, {"DRIVERS": ["ndvi", "rain"]}),
    ):
        rows = pd.MultiIndex.from_product([range(zones), dates(288, "month")], names=["zone", "date"])
        values = np.random.default_rng(2).normal(size=(len(rows), 3)).round(3)
        pd.DataFrame(values, rows, ["lst", "ndvi", "rain"]).to_csv(path := folder / "series.csv")
        parameters = {"INPUT": path, "VALUE_FIELD": "lst", "OUTPUT": folder / "out.csv", **extra}
        yield [
            tool,
            f"{zones:,}",
            seconds(run_tool, tool, **parameters),
            seconds(run_command, tool, repeats=1, **parameters),
        ]


def drivers(folder: Path) -> None:
    header = ["factors", "API", "cores", "Processing", "qgis_process", "py-geodetector", "cores", "ratio"]
    print_table("GeoDetector, seconds for 200,000 rows and 15 factors", header, _on_tables(folder))
    header = ["cells", "seconds", "cores", "peak MB, budget 256"]
    print_table("GeoDetector on 15 rasters", header, _on_rasters(folder))
    print_table("Series of 288 months, seconds", ["tool", "zones", "Processing", "qgis_process"], _on_series(folder))
