"""The layer that greys a trend's doubtful cells. One renderer reads one band, so it is a second one on the file."""

from collections.abc import Collection

from qgis.core import QgsLayerTreeLayer, QgsProject, QgsRasterLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer

from ..core.trends.trend_summary import BANDS
from .styles import class_renderer

_COVERS = "landtherm/covers"
_COLOURS = {"Not significant (greyed)": "#78828282", "Significant (full colour)": "#00000000"}


def add_veil(trend: QgsRasterLayer, name: str) -> None:
    veil = QgsRasterLayer(trend.source(), name, "gdal")
    veil.setRenderer(class_renderer(BANDS.index("significant") + 1, _COLOURS))
    veil.setCustomProperty(_COVERS, trend.id())
    if (project := trend.project()) and project.addMapLayer(veil, False):
        _place_above(project, veil, trend)


def _place_above(project: QgsProject, veil: QgsRasterLayer, trend: QgsRasterLayer, *, may_wait: bool = True) -> None:
    if sip.isdeleted(trend):
        return
    root = project.layerTreeRoot()
    if node := root.findLayer(trend.id()):
        node.parent().insertLayer(node.parent().children().index(node), veil)
    elif may_wait:
        # Some versions of Processing add the result to the layer tree only after styling it.
        QTimer.singleShot(0, lambda: _place_above(project, veil, trend, may_wait=False))
    else:
        root.insertLayer(0, veil)


def lower_veils(project: QgsProject, added: Collection[str]) -> None:
    """QGIS adds layers just above the selected one. Under a veil they would be greyed, so it goes back to its trend."""
    root = project.layerTreeRoot()
    for node in root.findLayers():
        trend = root.findLayer(node.layer().customProperty(_COVERS, "")) if node.layer() else None
        if trend and trend.parent() is (group := node.parent()):
            nodes = group.children()
            between = nodes[nodes.index(node) + 1 : nodes.index(trend)]
            layers = [
                leaf
                for child in between
                for leaf in ([child] if isinstance(child, QgsLayerTreeLayer) else child.findLayers())
            ]
            if any(leaf.layerId() in added for leaf in layers):
                group.insertChildNode(nodes.index(trend), node.clone())
                group.removeChildNode(node)
