"""Styles results as Processing loads them into the project."""

from collections.abc import Callable
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer

from ..core.stats.trend_summary import RAMP, TrendSummary
from .styles import SEQUENTIAL, class_renderer, ramp_renderer, trend_renderer, veil_renderer

_BANDS_TO_TRY, _SAMPLE_SIDE = 8, 200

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


def style_when_loaded(context: QgsProcessingContext, path: str, style: Styler) -> None:
    if context.willLoadLayerOnCompletion(path):
        _waiting[:] = [*(item for item in _waiting if not sip.isdeleted(item)), processor := _PostProcessor(style)]
        context.layerToLoadOnCompletionDetails(path).setPostProcessor(processor)


def read_trend_summary(path: Path) -> TrendSummary:
    from ..core.cube.gdal_layers import read_tags

    return TrendSummary.from_tags(read_tags(path), path.name)


def style_trend(layer: QgsRasterLayer) -> None:
    """One renderer reads one band, so significance is a second layer on the same file."""
    summary = read_trend_summary(Path(layer.source()))
    layer.setRenderer(trend_renderer(summary))
    if project := layer.project():
        veil = QgsRasterLayer(layer.source(), summary.significance_line, "gdal")
        veil.setRenderer(veil_renderer())
        project.addMapLayer(veil, False)
        _place_above(project, veil, layer)


def _place_above(project: QgsProject, upper: QgsMapLayer, lower: QgsMapLayer, *, may_wait: bool = True) -> None:
    if sip.isdeleted(lower):
        return
    root = project.layerTreeRoot()
    if node := root.findLayer(lower.id()):
        node.parent().insertLayer(node.parent().children().index(node), upper)
    elif may_wait:
        # Some versions of Processing add the result to the layer tree only after styling it.
        QTimer.singleShot(0, lambda: _place_above(project, upper, lower, may_wait=False))
    else:
        root.insertLayer(0, upper)


def style_cube(layer: QgsRasterLayer, bands: int = _BANDS_TO_TRY) -> None:
    """Shows the fullest of the first dates. QGIS would draw three dates as red, green and blue."""
    import numpy as np
    import rasterio

    from ..core.cube.quantity import Quantity

    with rasterio.open(layer.source()) as file:
        first = list(range(1, min(file.count, bands) + 1))
        sample = file.read(first, out_shape=(len(first), *(min(size, _SAMPLE_SIDE) for size in file.shape)))
        quantity = Quantity.from_tags({"variable": "", **file.tags(), **file.tags(1)})
    band = int(np.isfinite(sample).sum(axis=(1, 2)).argmax())
    values = sample[band][np.isfinite(sample[band])]
    low, high = np.percentile(values, [2, 98]).tolist() if len(values) else (0.0, 1.0)
    colours = RAMP if quantity.variable.endswith("_anomaly") else SEQUENTIAL
    if colours is RAMP:
        low, high = -max(-low, high), max(-low, high)
    layer.setRenderer(ramp_renderer(colours, low, high if high > low else low + 1, quantity.units_label, band + 1))


def style_first_band(layer: QgsRasterLayer) -> None:
    style_cube(layer, bands=1)


def style_skill(layer: QgsRasterLayer) -> None:
    """Blue where the network beats the climatology."""
    layer.setRenderer(ramp_renderer(RAMP[::-1], -0.5, 0.5, "skill"))


def style_flags(layer: QgsRasterLayer) -> None:
    layer.setRenderer(class_renderer(1, {"Observed": "#dddddd", "Filled": "#0072b2", "Outlier": "#d55e00"}))


def style_from_file(layer: QgsMapLayer) -> None:
    """Processing does not look for the .qml file beside a result."""
    if layer.isSpatial():
        layer.loadDefaultStyle()


def style_fraction(layer: QgsRasterLayer) -> None:
    layer.setRenderer(ramp_renderer(SEQUENTIAL, 0, 1))
