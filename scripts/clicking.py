"""Opens, runs and photographs dialogs inside QGIS, as a user would."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import processing
from qgis import utils
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QTextEdit

WORK = Path.cwd()
PICTURES = WORK.parent / "pictures"


class Outcome(NamedTuple):
    results: dict[str, Any]
    log: str
    seconds: float


def log(text: str) -> None:
    os.write(1, f"{text}\n".encode())


def require(condition: object, failure: str) -> None:
    if not condition:
        raise RuntimeError(failure)


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def until(done: Callable[[], object], most: float = 1800) -> float:
    """Returns the longest that the window went without answering."""
    start, longest = time.monotonic(), 0.0
    while not done():
        before = time.monotonic()
        if before - start > most:
            raise TimeoutError
        wait(0.02)
        longest = max(longest, time.monotonic() - before)
    return longest


def picture(name: str) -> None:
    if name != "install":
        utils.iface.messageBar().clearWidgets()
        for dock in utils.iface.mainWindow().findChildren(QDockWidget):
            dock.setVisible(dock.isVisible() and dock.objectName() in ("Layers", "LandThermInspector"))
    wait(0.3)
    until(lambda: not utils.iface.mapCanvas().isDrawing())
    utils.iface.mainWindow().screen().grabWindow(0).save(str(PICTURES / f"{name}.png"))


def show(tool: str, name: str = "", **parameters: Any) -> Any:
    """Run takes its values from the widgets, so one that they cannot hold is lost."""
    dialog = processing.createAlgorithmDialog(f"landtherm:{tool}", parameters)
    dialog.show()
    dialog.setGeometry(330, 110, 960, 720)
    picture(name or tool)
    return dialog


def finish(dialog: Any, name: str) -> Outcome:
    ending = _ending_of(dialog)
    start, processor = time.monotonic(), sum(os.times()[:4])
    longest = until(lambda: ending)
    seconds, processor = time.monotonic() - start, sum(os.times()[:4]) - processor
    (WORK / f"{name}.log").write_text(text := _log_of(dialog), encoding="utf-8")
    require(ending[0], text)
    log(f"{name}: {seconds:.1f} s ({processor:.1f} s of processor); the window's longest pause was {longest:.2f} s.")
    picture(f"{name}-log")
    dialog.close()
    return Outcome(ending[1], text, seconds)


def run(tool: str, name: str = "", **parameters: Any) -> Outcome:
    dialog = show(tool, name, **parameters)
    QTimer.singleShot(0, dialog.runButton().click)
    return finish(dialog, name or tool)


def cancel(tool: str, when: str, **parameters: Any) -> None:
    """Clicks Cancel a moment after the log has shown the words `when`."""
    dialog = show(tool, f"{tool}-to-cancel", **parameters)
    ending = _ending_of(dialog)
    dialog.runButton().click()
    until(lambda: ending or when in _log_of(dialog))
    wait(0.5)
    require(not ending, _log_of(dialog))
    start = time.monotonic()
    dialog.cancelButton().click()
    until(lambda: ending)
    log(f"Cancelling {tool}: {time.monotonic() - start:.1f} s.")
    require(not (ending[0] or Path(parameters["OUTPUT"]).exists()), f"The cancelled {tool} wrote its output.")
    dialog.close()


def _ending_of(dialog: Any) -> list:
    """Stays empty until the tool ends. It then holds whether it succeeded, and its results."""
    ending: list = []
    dialog.algorithmFinished.connect(lambda *result: ending.extend(result))
    return ending


def _log_of(dialog: Any) -> str:
    return dialog.findChild(QTextEdit, "txtLog").toPlainText()
