"""Every tool with its defaults, through every interface, at a small size, the usual one and ten times that."""

import inspect
import os
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from harness import (
    CUBE_PROFILE,
    chosen,
    print_table,
    read_through,
    run_command,
    run_tool,
    seconds,
    start_qgis,
    surviving,
)
from workload import CALLS, GAPS, STEPS, Workload

from landtherm import api

SIDES = {"small": 50, "usual": 806, "tenfold": 2550}
"""The usual size is Afghanistan at 1 km."""
_AT_TENFOLD = "trend,forecast,aggregate,zonalseries"
_INTERFACES = {"api": "API", "processing": "Processing", "qgis_process": "qgis_process"}
_FUNCTIONS = {name.replace("_", ""): getattr(api, name) for name in api.__all__}
_LONG_RUN, _SMALL_BUDGET = 3, "128"

Figures = dict[str, float]


def scale(folder: Path) -> None:
    """SIZES, TOOLS and INTERFACES in the environment choose a part. TOOLS also adds tools at the tenfold size."""
    found: dict[tuple[str, str], Figures] = {}

    def row(size: str, given: Workload, columns: list[str], label: str) -> list:
        figures = found[size, label] = _measure(size, *given.call(label))
        quickest = "qgis_process" if size == "tenfold" else "Processing"
        for name, column, divisor in (
            ("x floor", quickest, figures.get("floor")),
            ("x trend", quickest, found.get((size, "trend"), {}).get(quickest)),
            ("growth", "qgis_process", found.get(("usual", label), {}).get("qgis_process")),
        ):
            if divisor and column in figures:
                figures[name] = figures[column] / divisor
        return [figures.get(name, "") for name in columns]

    _start_up(folder)
    for size in chosen("SIZES", SIDES):
        given = Workload(folder / size, SIDES[size])
        tools = os.environ.get("TOOLS", _AT_TENFOLD if size == "tenfold" else "").split(",")
        labels = [label for label in CALLS if tools == [""] or label.split()[0] in tools]
        columns = {
            "small": [*_INTERFACES.values(), "floor", "peak MB"],
            "usual": [*_INTERFACES.values(), "floor", "x floor", "x trend", "peak MB", "bar off by"],
            "tenfold": ["qgis_process", "floor", "x floor", "x trend", "growth", "peak MB"],
        }[size]
        title = f"The {size} size: {given.side**2:,} cells, {STEPS} months, {GAPS:.0%} gaps, {given.zone_count} zones"
        print_table(f"{title}, in seconds", ["tool", *columns], surviving(partial(row, size, given, columns), labels))


def memory(folder: Path) -> None:
    """`scale` gives the peaks with the default budget."""
    given = Workload(folder, SIDES["usual"])

    def row(label: str) -> list[float]:
        tool, parameters = given.call(label)
        return list(_by_command(tool, parameters, {"LANDTHERM_MEMORY_MB": _SMALL_BUDGET}).values())

    rows = surviving(row, ("buildcube", "aggregate", "trend"))
    print_table(f"The usual size with a budget of {_SMALL_BUDGET} MB", ["tool", "qgis_process, s", "peak MB"], rows)


def _start_up(folder: Path) -> None:
    """The floor of `qgis_process`: one of QGIS's own algorithms, with next to nothing to do."""

    def row(algorithm: str) -> list[float]:
        runs = [_by_command(algorithm, {"INPUT": "62,38", "OUTPUT": folder / "point.csv"}) for _ in range(2)]
        return [min(figures[name] for figures in runs) for name in runs[0]]

    print_table("Starting QGIS", ["algorithm", "qgis_process, s", "peak MB"], surviving(row, ["native:pointtolayer"]))


def _measure(size: str, tool: str, parameters: dict[str, Any]) -> Figures:
    """The small size runs twice, so that the first run can import and compile."""
    interfaces = ["qgis_process"] if size == "tenfold" else chosen("INTERFACES", _INTERFACES)
    repeats, figures = 2 if size == "small" else 1, {}
    if "api" in interfaces and tool in _FUNCTIONS:
        figures["API"] = seconds(_by_api, tool, parameters, repeats=repeats)
    if "processing" in interfaces:
        figures["Processing"], off = min(_watched(tool, parameters) for _ in range(repeats))
        if figures["Processing"] > _LONG_RUN:
            figures["bar off by"] = round(off)
    if "qgis_process" in interfaces:
        figures |= _by_command(tool, parameters)
    return figures | ({"floor": floor} if (floor := _floor(parameters)) else {})


def _by_api(tool: str, parameters: dict[str, Any]) -> None:
    function = _FUNCTIONS[tool]
    first = next(iter(inspect.signature(function).parameters))
    function(**{first if name == "INPUT" else name.lower(): value for name, value in parameters.items()})


def _by_command(tool: str, parameters: dict[str, Any], environment: dict[str, str] | None = None) -> Figures:
    start = time.perf_counter()
    peak = run_command(tool, environment, **parameters)
    return {"qgis_process": time.perf_counter() - start, "peak MB": peak}


def _watched(tool: str, parameters: dict[str, Any]) -> tuple[float, float]:
    """The seconds in Processing, and the most points by which the progress bar led or lagged the clock."""
    start_qgis()
    from qgis.core import QgsProcessingFeedback

    feedback, moves = QgsProcessingFeedback(), [(time.perf_counter(), 0.0)]
    feedback.progressChanged.connect(lambda percent: moves.append((time.perf_counter(), percent)))
    run_tool(tool, feedback, **parameters)
    times, percents = np.transpose([*moves, (time.perf_counter(), 100)])
    clock = 100 * (times - times[0]) / (times[-1] - times[0])
    return times[-1] - times[0], max(np.abs(percents - clock).max(), np.abs(percents[:-1] - clock[1:]).max())


def _floor(parameters: dict[str, Any]) -> float:
    """Reading every value of each raster and writing the resulting raster, with plain rasterio."""
    *inputs, output = (
        item for value in parameters.values() for item in (value if isinstance(value, list) else [value])
    )
    reading = sum(_reading_time(path) for path in inputs if isinstance(path, Path) and path.suffix == ".tif")
    return reading + (_writing_time(output) if output.suffix == ".tif" else 0)


@cache
def _reading_time(path: Path) -> float:
    return seconds(read_through, path, repeats=1)


def _writing_time(path: Path) -> float:
    """Measured on the first 256 MB, which are written from memory, and scaled up to all the bands."""
    with rasterio.open(path, num_threads="all_cpus") as result:
        values = result.read(result.indexes[: max(2**26 // (result.width * result.height), 1)])
        profile = result.profile | CUBE_PROFILE | {"count": len(values)}
    start = time.perf_counter()
    with rasterio.open(path.with_stem("floor"), "w", **profile) as copy:
        copy.write(values)
    return (time.perf_counter() - start) * result.count / len(values)
