"""What loads in place of the plugin on a Python that is too old for it. This file must run on any Python 3."""

import platform

from qgis import utils
from qgis.core import Qgis, QgsMessageLog


class UnsupportedPython:
    def __init__(self) -> None:
        advice = "QGIS 3.44.5 or newer" if platform.system() == "Darwin" else "a current QGIS"
        self.text = (
            f"LandTherm needs Python 3.10 or newer, and this QGIS has Python {platform.python_version()}. "
            f"Install {advice} from qgis.org"
            + (", on Ubuntu 24.04, Debian 12 or a newer system." if platform.system() == "Linux" else ".")
        )

    def initProcessing(self) -> None:
        QgsMessageLog.logMessage(self.text, "LandTherm", Qgis.MessageLevel.Critical)

    def initGui(self) -> None:
        utils.iface.messageBar().pushMessage("LandTherm", self.text, Qgis.MessageLevel.Critical, 0)

    def unload(self) -> None:
        pass
