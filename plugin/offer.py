"""Tells the user which packages are missing, and offers to install them."""

from typing import Any

from qgis import processing, utils
from qgis.core import Qgis
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QMessageBox, QPushButton

from ..processing.algorithms.options import packages_folder
from ..processing.core.errors import listing
from ..processing.core.setup.installer import awaits_restart
from ..processing.core.setup.packages import unmet


class InstallOffer:
    def __init__(self) -> None:
        self.iface = utils.iface
        self._message: Any = None
        self._dialog: Any = None

    def show_if_needed(self) -> bool:
        self.withdraw()
        if not (lacking := unmet()):
            return False
        if awaits_restart(packages_folder()):
            self.iface.messageBar().pushWarning("LandTherm", "Restart QGIS to use the new packages.")
            return True
        names = ", ".join(lacking)
        self._message = self.iface.messageBar().createMessage(
            "LandTherm", f"Python packages are missing: {listing(lacking, 5)}."
        )
        button = QPushButton("Install…")
        button.clicked.connect(lambda: self._ask(names))
        self._message.setToolTip(names)
        self._message.layout().addWidget(button)
        self.iface.messageBar().pushWidget(self._message, Qgis.MessageLevel.Warning, 0)
        return True

    def withdraw(self) -> None:
        if self._message is not None and not sip.isdeleted(self._message):
            self.iface.messageBar().popWidget(self._message)
        self._message = None

    def _ask(self, names: str) -> None:
        text = (
            f"Download {names} from PyPI, with what they need?\n\nThey go into {packages_folder()}. None of QGIS's "
            "files is changed."
        )
        if QMessageBox.question(self.iface.mainWindow(), "LandTherm", text) == QMessageBox.StandardButton.Yes:
            self._dialog = processing.createAlgorithmDialog("landtherm:installdependencies", {"CONFIRM": True})
            self._dialog.algorithmFinished.connect(lambda *_: self.show_if_needed())
            self._dialog.show()
            self._dialog.runButton().click()
