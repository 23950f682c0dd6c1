"""How the plugin feels in the desktop: its loading, a click in the inspector, a cancel, two tools at once, and
the first trend after an install.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import HERE, make_cube, print_table, run_tool, seconds, start_qgis

# The target allows a minute, which `make newuser` waits. Less is stricter, and keeps this benchmark short.
_WARM_UP_SECONDS = 40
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


class _Task:
    """A tool that runs in the background, as from its dialog."""

    def __init__(self, tool: str, source: Path) -> None:
        from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext, QgsProcessingFeedback

        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"landtherm:{tool}")
        self.context, self.feedback, self.has_ended = QgsProcessingContext(), QgsProcessingFeedback(), False
        parameters = {"INPUT": str(source), "OUTPUT": "TEMPORARY_OUTPUT"}
        self.task = QgsProcessingAlgRunnerTask(algorithm, parameters, self.context, self.feedback)
        self.task.executed.connect(lambda *_: setattr(self, "has_ended", True))
        QgsApplication.taskManager().addTask(self.task)


def _longest_pause_until(is_done: Callable[[], object]) -> float:
    from qgis.core import QgsApplication

    pause = 0.0
    while not is_done():
        start = time.perf_counter()
        time.sleep(0.01)
        QgsApplication.processEvents()
        pause = max(pause, time.perf_counter() - start)
    return pause


def _cancel(*tasks: _Task) -> float:
    for task in tasks:
        task.feedback.cancel()
    return seconds(_longest_pause_until, lambda: all(task.has_ended for task in tasks), repeats=1)


def _two_tools(cube: Path, months: Path) -> tuple[float, float]:
    """Runs a trend and a forecast together. Returns the main thread's longest pause, and the time to cancel both."""
    tasks = _Task("trend", cube), _Task("forecast", months)
    pause = _longest_pause_until(lambda: all(task.has_ended or task.feedback.progress() >= 5 for task in tasks))
    return pause, _cancel(*tasks)


def _cancel_while_compiling(cube: Path) -> float:
    from numba.core import event

    with event.install_recorder("numba:compile") as compilations:
        task = _Task("trend", cube)
        _longest_pause_until(lambda: compilations.buffer or task.has_ended)
    return _cancel(task)


def _first_trend(cube: Path) -> float:
    """How much longer it takes than the second, once the warm-up has ended or has had its time."""
    from landtherm.processing.core.setup import warm_up

    warm_up.start_if_needed(Path(os.environ["NUMBA_CACHE_DIR"]))
    deadline = time.monotonic() + _WARM_UP_SECONDS
    _longest_pause_until(lambda: time.monotonic() > deadline or not warm_up.is_running())
    first, second = (seconds(run_tool, "trend", INPUT=cube, OUTPUT="TEMPORARY_OUTPUT", repeats=1) for _ in range(2))
    warm_up.stop()
    return first - second


def _just_installed(measure: Callable[[Path], float], cube: Path) -> float:
    """Measures in a new QGIS, for which no kernel has been compiled."""
    environment = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=cube.parent)}
    code = f"""
import os, pathlib, sys
sys.path.insert(0, {str(HERE)!r})
import desktop
desktop.start_qgis()
print(desktop.{measure.__name__}(pathlib.Path({str(cube)!r})), flush=True)
os._exit(0)
"""
    return float(subprocess.check_output([sys.executable, "-c", code], env=environment).split()[-1])


def desktop(folder: Path) -> None:
    start_qgis()
    cube, months = (
        make_cube(folder / "cube.tif", 1103, "8-day", 384, 0.15),
        make_cube(folder / "months.tif", 288, "month", 128, 0.1),
    )
    loading = min(float(subprocess.check_output([sys.executable, "-c", _LOADING]).split()[-1]) for _ in range(2))
    times = {"loading the plugin": loading, "a click on 1,103 dates": _click(cube)}
    times["the longest pause while two tools run"], times["cancelling both"] = _two_tools(cube, months)
    times["cancelling while a kernel is compiled"] = _just_installed(_cancel_while_compiling, months)
    times[f"the first trend less the second, {_WARM_UP_SECONDS} s after installing"] = _just_installed(
        _first_trend, months
    )
    print_table("The desktop", ["what", "seconds"], times.items())
