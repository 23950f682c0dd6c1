"""How the plugin feels in the desktop: its loading, a click in the inspector, a cancel, and two tools at once."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from harness import make_cube, print_table, start_qgis

_LOADING = """
import sys, time
from qgis.core import QgsApplication
from qgis.testing.mocked import get_iface
from qgis.PyQt.QtWidgets import QMenu
iface, menu = get_iface(), QMenu()
iface.rasterMenu = lambda: menu
import processing, qgis.utils
qgis.utils.iface = iface
from processing.core.Processing import Processing
Processing.initialize()
start = time.perf_counter()
import landtherm
landtherm.classFactory(iface).initGui()
print(time.perf_counter() - start, flush=True)
import os; os._exit(0)
"""


def _click(cube: Path) -> float:
    """All that the dock does for a click: read, fit and draw."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from landtherm.processing.core.read.address import Address
    from landtherm.processing.core.report.cell_figure import CellFigure
    from landtherm.processing.core.runtime.job import Job
    from landtherm.processing.core.trends.cell import inspect_cell

    canvas, times = FigureCanvasAgg(Figure((11, 2.5))), []
    plot = CellFigure(canvas.figure)
    for shift in range(5):
        start = time.perf_counter()
        plot.show(inspect_cell(Address(cube), ("EPSG:4326", 62.1 + shift * 0.6, 37.9 - shift * 0.6), [], Job("bench")))
        canvas.draw()
        times.append(time.perf_counter() - start)
    return max(times[1:])


def _two_tools(cube: Path, months: Path) -> tuple[float, float]:
    """Runs a trend and a forecast together. Returns the main thread's longest pause, and the time to cancel both."""
    from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext, QgsProcessingFeedback

    running: list[Any] = []
    ended: list[bool] = []
    for tool, source in (("trend", cube), ("forecast", months)):
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"landtherm:{tool}")
        given = {"INPUT": str(source), "OUTPUT": "TEMPORARY_OUTPUT"}, QgsProcessingContext(), QgsProcessingFeedback()
        running.append((task := QgsProcessingAlgRunnerTask(algorithm, *given), given))
        task.executed.connect(lambda is_done, _: ended.append(is_done))
        QgsApplication.taskManager().addTask(task)
    pause = 0.0
    while min(given[2].progress() for _, given in running) < 5:
        start = time.perf_counter()
        time.sleep(0.01)
        QgsApplication.processEvents()
        pause = max(pause, time.perf_counter() - start)
    start = time.perf_counter()
    for _, given in running:
        given[2].cancel()
    while len(ended) < len(running):
        time.sleep(0.01)
        QgsApplication.processEvents()
    return pause, time.perf_counter() - start


def desktop(folder: Path) -> None:
    start_qgis()
    cube, months = (
        make_cube(folder / "cube.tif", 1103, "8-day", 384, 0.15),
        make_cube(folder / "months.tif", 288, "month", 128, 0.1),
    )
    loading = min(float(subprocess.check_output([sys.executable, "-c", _LOADING]).split()[-1]) for _ in range(2))
    names = "loading the plugin", "a click on 1,103 dates", "the longest pause while two tools run", "cancelling both"
    print_table(
        "The desktop", ["what", "seconds"], zip(names, (loading, _click(cube), *_two_tools(cube, months)), strict=True)
    )
