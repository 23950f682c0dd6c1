"""Runs a tool's work clear of Qt's pooled threads, and passes its messages back to Processing."""

import math
import queue
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from qgis.core import QgsApplication, QgsProcessingFeedback
from qgis.PyQt.QtCore import QThread

from ..core.errors import CancelledError
from ..core.runtime.job import Feedback

Result = TypeVar("Result")
_POLL_SECONDS = 0.1
_SECONDS_TO_STOP = 1.0
# These threads are reused and never end. GDAL 3.10 before 3.10.3 takes a new thread for an ended one of the same
# number, and writes into the memory that it freed (its pull request 11846). One is added only when all are busy.
LASTING_THREADS = ThreadPoolExecutor(max_workers=1024, thread_name_prefix="landtherm-tool")


class Relay(Feedback):
    """Messages reach Processing on the thread that Processing called, because a model's feedback hears no other."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.feedback, self._is_relaying, self._is_publishing = feedback, False, False
        self._waiting: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()

    def run(self, work: Callable[[], Result]) -> Result:
        """Qt reuses a worker thread after Python has dropped its state. Libraries that kept that state then crash.

        pybind11 keeps it from a module's first import on, so onnxruntime and matplotlib do, as does pyproj.
        """
        if QThread.currentThread() == QgsApplication.instance().thread():
            return work()
        self._is_relaying = True
        outcome = LASTING_THREADS.submit(work)
        outcome.add_done_callback(lambda _: self._waiting.put(None))
        self._relay_until_done()
        return outcome.result()

    def _relay_until_done(self) -> None:
        """Nothing interrupts a thread that compiles a kernel, imports a library or loads a network.

        After a cancel it is left behind. It stops as soon as it next looks for one, and removes its drafts.
        """
        deadline = math.inf
        while time.monotonic() < deadline or self._is_publishing:
            with suppress(queue.Empty):
                if (message := self._waiting.get(timeout=_POLL_SECONDS)) is None:
                    return
                message()
            if self.feedback.isCanceled():
                deadline = min(deadline, time.monotonic() + _SECONDS_TO_STOP)
        # QGIS may delete its own feedback once the tool has answered.
        (cancelled := QgsProcessingFeedback()).cancel()
        self.feedback = cancelled
        raise CancelledError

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

    def publishing(self) -> None:
        self._is_publishing = True
