"""Styles results as Processing loads them into the project."""

from collections.abc import Callable

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingFeedback, QgsProcessingLayerPostProcessorInterface
from qgis.PyQt import sip

Styler = Callable[[QgsMapLayer], None]


class _PostProcessor(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Styler) -> None:
        super().__init__()
        self.style = style

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self.style(layer)
        layer.triggerRepaint()


# QGIS keeps only the C++ half of a post-processor alive.
_waiting: list[_PostProcessor] = []


def style_when_loaded(context: QgsProcessingContext, path: str, style: Styler, *, on_top: bool) -> None:
    if context.willLoadLayerOnCompletion(path):
        _waiting[:] = [*(item for item in _waiting if not sip.isdeleted(item)), processor := _PostProcessor(style)]
        details = context.layerToLoadOnCompletionDetails(path)
        details.setPostProcessor(processor)
        # Above a selected layer, which is the usual case, QGIS puts the lowest key on top.
        details.layerSortKey = int(not on_top)
