"""What the plugin adds to QGIS's window: a menu, a toolbar button, and styles for cubes as they are opened."""

from functools import partial
from pathlib import Path
from typing import Any

from processing.core.ProcessingResults import resultsList
from qgis import processing, utils
from qgis.core import QgsApplication, QgsMapLayer, QgsProcessingModelAlgorithm, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QMenu

from ..processing.algorithms.algorithm import ICON
from ..processing.algorithms.options import packages_folder
from ..processing.chain import Chain
from ..processing.core.setup import warm_up
from ..processing.core.setup.packages import unmet
from ..processing.presentation.report_names import name_last_report
from ..processing.presentation.stylers import style_cube
from ..processing.presentation.tags import landtherm_tags
from ..processing.presentation.veil import lower_veils
from ..processing.provider import Provider
from .accounts_dialog import edit_accounts
from .offer import InstallOffer

_FIRST_CHAINS = ("chainareastudy", "chainareatrend", "chaintrendmap")
# QGIS finishes starting first.
_WARM_UP_AFTER_MS = 3000


class Desktop:
    def __init__(self, provider: Provider) -> None:
        self.iface = iface = utils.iface
        self.offer = InstallOffer()
        self.inspector: Any = None
        self.menu = QMenu("&LandTherm", iface.mainWindow())
        self.menu.setObjectName("LandThermMenu")
        self.menu.setIcon(QIcon(ICON))
        study = provider.algorithm("study")
        self.menu.addAction(f"{study.displayName()}…", partial(_open_tool, study.id()))
        chains = [algorithm for algorithm in provider.algorithms() if isinstance(algorithm, Chain)]
        for chain in sorted(chains, key=_place_in_the_menu):
            self.menu.addAction(f"{chain.displayName()}…", partial(_open_tool, chain.id()))
        editing = self.menu.addMenu("Change a chain in the modeller")
        for chain in chains:
            editing.addAction(chain.displayName(), partial(self.edit_copy, chain.path))
        self.menu.addSeparator()
        self.inspect_action = self.menu.addAction(QIcon(ICON), "Plot a cell's time series", self.open_inspector)
        self.inspect_action.setCheckable(True)
        self.menu.addSeparator()
        self.menu.addAction("Accounts for downloads…", partial(edit_accounts, iface.mainWindow()))
        for name in ("checkenvironment", "installdependencies"):
            self.menu.addAction(f"{provider.algorithm(name).displayName()}…", partial(_open_tool, f"landtherm:{name}"))
        iface.rasterMenu().addMenu(self.menu)
        iface.addToolBarIcon(self.inspect_action)
        QgsProject.instance().layerWasAdded.connect(_style_if_new_cube)
        QgsProject.instance().layersAdded.connect(_keep_from_under_veils)
        resultsList.resultAdded.connect(name_last_report)
        self.offer.show_if_needed()
        self.warm_up_timer = QTimer(singleShot=True, interval=_WARM_UP_AFTER_MS, timeout=_start_warm_up)
        self.warm_up_timer.start()

    def open_inspector(self) -> None:
        self.inspect_action.setChecked(not self.offer.show_if_needed())
        if not self.inspect_action.isChecked():
            return
        if self.inspector is None:
            from .inspector import Inspector

            self.inspector = Inspector()
            self.inspector.tool.setAction(self.inspect_action)
            self.iface.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self.inspector)
        self.inspector.setUserVisible(True)
        self.iface.mapCanvas().setMapTool(self.inspector.tool)

    def edit_copy(self, path: Path) -> Any:
        """With no file of its own, saving asks for a name and leaves the shipped chain as it is."""
        from processing.modeler.ModelerDialog import ModelerDialog

        model = QgsProcessingModelAlgorithm()
        model.fromFile(str(path))
        dialog = ModelerDialog.create(model)
        dialog.update_model.connect(
            lambda: QgsApplication.processingRegistry().providerById("model").refreshAlgorithms()
        )
        dialog.show()
        return dialog

    def remove(self) -> None:
        QgsProject.instance().layerWasAdded.disconnect(_style_if_new_cube)
        QgsProject.instance().layersAdded.disconnect(_keep_from_under_veils)
        resultsList.resultAdded.disconnect(name_last_report)
        self.offer.withdraw()
        self.warm_up_timer.stop()
        warm_up.stop()
        if self.inspector is not None:
            self.inspector.remove()
        self.iface.removeToolBarIcon(self.inspect_action)
        self.iface.rasterMenu().removeAction(self.menu.menuAction())
        self.menu.setParent(None)
        self.menu.deleteLater()


def _place_in_the_menu(chain: Chain) -> int:
    return _FIRST_CHAINS.index(chain.name()) if chain.name() in _FIRST_CHAINS else len(_FIRST_CHAINS)


def _start_warm_up() -> None:
    warm_up.start_if_needed(packages_folder())


def _open_tool(tool: str) -> None:
    processing.execAlgorithmDialog(tool)


def _style_if_new_cube(layer: QgsMapLayer) -> None:
    """QGIS's first choice for many bands is red, green and blue, so anything else is someone's own style."""
    is_plain = hasattr(layer, "bandCount") and layer.renderer() and layer.renderer().type() == "multibandcolor"
    if is_plain and "step" in landtherm_tags(layer) and not layer.temporalProperties().isActive() and not unmet():
        style_cube(layer)


def _keep_from_under_veils(layers: list[QgsMapLayer]) -> None:
    # They reach the layer tree only afterwards.
    QTimer.singleShot(0, partial(lower_veils, QgsProject.instance(), {layer.id() for layer in layers}))
