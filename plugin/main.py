"""Loads and unloads the plugin."""

from typing import Any

from qgis.core import QgsApplication

from ..processing.algorithms.options import packages_folder
from ..processing.core.setup import installer
from ..processing.provider import Provider


class LandThermPlugin:
    def __init__(self) -> None:
        self.provider: Provider | None = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            installer.activate(packages_folder())
            self.provider = Provider()
            if QgsApplication.processingRegistry().addProvider(self.provider):
                self.provider.add_chains()
            else:
                self.provider = None

    def initGui(self) -> None:
        self.initProcessing()
        if self.provider is not None:
            from .desktop import Desktop

            self.desktop = Desktop(self.provider)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)  # noqa: QGS202
            installer.deactivate(packages_folder())
        self.provider = self.desktop = None
