"""Runs an action on QGIS's main thread, the only one that may touch layouts and the project's layers."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from qgis.PyQt.QtCore import QCoreApplication, QObject, Qt, pyqtSignal, pyqtSlot

Result = TypeVar("Result")


def on_main_thread(action: Callable[[], Result]) -> "Future[Result]":
    """From another thread, the action waits for the main one to be idle. Until then it can be cancelled."""
    outcome: Future[Result] = Future()
    messenger = _Messenger()
    # The queued call holds the messenger, which may otherwise be gone by then.
    messenger.asked.emit((messenger, action, outcome))
    return outcome


class _Messenger(QObject):
    asked = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.moveToThread(QCoreApplication.instance().thread())
        self.asked.connect(self._answer, Qt.ConnectionType.AutoConnection)

    @pyqtSlot(object)
    def _answer(self, request: tuple[Any, Callable[[], object], Future]) -> None:
        _, action, outcome = request
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)
