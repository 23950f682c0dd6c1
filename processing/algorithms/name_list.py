"""Gives a text box a list of the names in the chosen files, to pick from."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QLineEdit, QMenu

from ..core.choices import comma_separated
from ..core.errors import LandThermError
from ..core.runtime.job import Job, Silence
from ..core.runtime.settings import Settings
from ..core.setup.packages import unmet
from .options import current_settings
from .worker import LASTING_THREADS

if TYPE_CHECKING:
    from ..core.read.contents import Name

_POLL_MS, _LONGEST_LINE = 50, 110


class NameList(QMenu):
    """The files are read only when the list is opened, and on another thread, so no dialog waits for them."""

    def __init__(self, box: QLineEdit, sources: Callable[[], list[Any]], *, several: bool) -> None:
        super().__init__(box)
        self.box, self.sources, self.several = box, sources, several
        box.setPlaceholderText(f"Automatic. Click the arrow to pick {'one or more' if several else 'one'}.")
        arrow = box.addAction(
            QgsApplication.getThemeIcon("mActionArrowDown.svg"), QLineEdit.ActionPosition.TrailingPosition
        )
        arrow.setToolTip("List the names in the chosen files")
        arrow.setShortcut(QKeySequence("Alt+Down"))
        arrow.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        arrow.triggered.connect(self.open)
        self.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self._read: list[Any] = []
        self._names: Future[list[Name]] = Future()
        self._abandoned = Event()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._fill)

    def open(self) -> None:
        try:
            self._start_reading()
            self._fill()
        except LandThermError as error:
            self._say(str(error))
        self._pop_up()

    def _pop_up(self) -> None:
        self.setMinimumWidth(self.box.width())
        self.popup(self.box.mapToGlobal(self.box.rect().bottomLeft()))

    def _start_reading(self) -> None:
        if unmet():
            raise LandThermError("The list needs LandTherm's Python packages. Run Install dependencies first.")
        if not (sources := self.sources()):
            raise LandThermError("Choose the input's file first, or type the name.")
        if sources != self._read or (self._names.done() and self._names.exception()):
            self._abandoned.set()
            self._read, self._abandoned = sources, Event()
            self.destroyed.connect(self._abandoned.set)
            self._names = LASTING_THREADS.submit(_read_names, sources, current_settings(), self._abandoned)

    def _fill(self) -> None:
        if not self._names.done():
            if not self._timer.isActive():
                self._say("Reading the names…")
                self._timer.start(_POLL_MS)
        elif error := self._names.exception():
            self._say(str(error))
        else:
            self._offer(self._names.result())

    def _say(self, message: str) -> None:
        self._clear()
        self.addAction(_menu_text(message)).setEnabled(False)

    def _clear(self) -> None:
        self._timer.stop()
        self.clear()

    def _offer(self, names: list["Name"]) -> None:
        self._clear()
        first_other = next((item for item in names if not item.is_likely), None)
        for item in names:
            if item is first_other:
                self.addSeparator()
            action = self.addAction(_menu_text(f"{item.name} ({item.meaning})" if item.meaning else item.name))
            action.setCheckable(True)
            action.setChecked(item.name in self._chosen())
            action.triggered.connect(partial(self._toggle, item.name))
        if self.isVisible():
            # It has grown, and must still fit on the screen.
            self.hide()
            self._pop_up()

    def _chosen(self) -> list[str]:
        text = self.box.text().strip()
        return comma_separated(text) if self.several or not text else [text]

    def _toggle(self, name: str, is_on: bool) -> None:
        others = [other for other in self._chosen() if other != name and self.several]
        self.box.setText(",".join(others + [name] * is_on))


class _Abandonable(Silence):
    def __init__(self, abandoned: Event) -> None:
        self.abandoned = abandoned

    def cancelled(self) -> bool:
        return self.abandoned.is_set()


def _read_names(sources: list[Any], settings: Settings, abandoned: Event) -> list["Name"]:
    from ..core.read.contents import names_in

    with Job("names", feedback=_Abandonable(abandoned), settings=settings) as job:
        return names_in(sources, job)


def _menu_text(text: str) -> str:
    """On one line. A single & would mark a shortcut."""
    text = " ".join(text.split())
    return (text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…").replace("&", "&&")
