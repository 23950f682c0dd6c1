"""The trend tool beside its peers."""

from collections.abc import Iterator
from pathlib import Path

from harness import make_cube, print_table, run_peer, run_tool
from peers import Timing, timed


def trend(folder: Path) -> None:
    def rows() -> Iterator[list]:
        for count, step, side in ((288, "month", 500), (24, "year", 1000), (1103, "8-day", 256)):
            for gaps in (0, 0.15):
                cube = make_cube(folder / "cube.tif", count, step, side, gaps)
                ours = timed(run_tool, "trend", repeats=3, INPUT=cube, OUTPUT=folder / "trend.tif")
                each = ours.seconds / side**2
                row = [count, f"{side**2:,}", f"{gaps:.0%}", each * 1e6, ours.cores]
                for peer in map(Timing._make, run_peer("trend", cube)):
                    row += [peer.seconds * 1e6, peer.cores, peer.seconds / each]
                yield row

    header = ["steps", "cells", "gaps", "LandTherm", "cores"]
    header += [column for peer in ("skyborn", "pymannkendall") for column in (peer, "cores", "ratio")]
    print_table("Trend, microseconds a cell", header, rows())
