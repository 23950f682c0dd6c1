"""Runs a tool's work clear of Qt's pooled threads, and passes its messages back to Processing."""

import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from qgis.core import QgsApplication, QgsProcessingFeedback
from qgis.PyQt.QtCore import QThread

from ..core.runtime.job import Feedback

Result = TypeVar("Result")


class Relay(Feedback):
    """Messages reach Processing on the thread that Processing called, because a model's feedback hears no other."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.feedback, self._is_relaying = feedback, False
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    def run(self, work: Callable[[], Result]) -> Result:
        """Qt reuses a worker thread after Python has dropped its state. Libraries that kept that state then crash.

        pybind11 keeps it from a module's first import on, so onnxruntime and matplotlib do, as does pyproj.
        """
        if QThread.currentThread() == QgsApplication.instance().thread():
            return work()
        self._is_relaying = True
        with ThreadPoolExecutor(1) as executor:
            outcome = executor.submit(work)
            outcome.add_done_callback(lambda _: self._waiting.put(None))
            while message := self._waiting.get():
                message()
        return outcome.result()

    def _send(self, method: Callable, value: object) -> None:
        if self._is_relaying:
            self._waiting.put(partial(method, value))
        else:
            method(value)

    def info(self, message: str) -> None:
        self._send(self.feedback.pushInfo, message)

    def warn(self, message: str) -> None:
        self._send(self.feedback.pushWarning, message)

    def progress(self, fraction: float) -> None:
        self._send(self.feedback.setProgress, 100 * fraction)

    def cancelled(self) -> bool:
        return self.feedback.isCanceled()
