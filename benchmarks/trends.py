"""The trend tool beside its peers, through each interface, and its memory."""

from collections.abc import Iterator
from pathlib import Path

from harness import make_cube, print_table, run_command, run_peer, run_tool, seconds


def trend(folder: Path) -> None:
    def rows() -> Iterator[list]:
        for count, step, side in ((288, "month", 500), (24, "year", 1000), (1103, "8-day", 256)):
            for gaps in (0, 0.15):
                cube = make_cube(folder / "cube.tif", count, step, side, gaps)
                ours = seconds(run_tool, "trend", INPUT=cube, OUTPUT=folder / "trend.tif") / side**2
                peers = run_peer("trend", cube)
                skyborn, reference = peers["skyborn"], peers["pymannkendall"]
                timings = [ours * 1e6, skyborn * 1e6, skyborn / ours, reference * 1e6, reference / ours]
                yield [count, f"{side**2:,}", f"{gaps:.0%}", *timings]

    header = ["steps", "cells", "gaps", "LandTherm", "skyborn", "ratio", "pymannkendall", "ratio"]
    print_table("Trend, microseconds a cell", header, rows())


def memory(folder: Path) -> None:
    def rows() -> Iterator[list]:
        for side, layout in ((20, "tiled"), (700, "tiled"), (1400, "tiled"), (1400, "striped")):
            cube = make_cube(
                folder / "cube.tif",
                288,
                "month",
                side,
                0.15,
                tiled=layout == "tiled",
                blockysize=128 if layout == "tiled" else 2,
            )
            for budget in (128, 1024):
                limit = {"LANDTHERM_MEMORY_MB": str(budget)}
                peaks = [
                    run_command(tool, limit, INPUT=cube, OUTPUT=folder / "out.tif")
                    for tool in ("buildcube", "aggregate", "trend")
                ]
                yield [f"{side**2 * 288 * 4 / 2**20:,.0f}", layout, budget, *peaks]

    header = ["cube, MB", "layout", "budget, MB", "buildcube", "aggregate", "trend"]
    print_table("Peak memory of qgis_process, MB", header, rows())
