"""Raster renderers, and the .qml files that keep them beside a result."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalettedRasterRenderer,
    QgsRasterRenderer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ..core.job import Job, writing
from ..core.stats.trend_summary import BANDS, RAMP, TrendSummary

# Evenly spaced stops of viridis.
SEQUENTIAL = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")


def gradient(colours: Sequence[str]) -> QgsGradientColorRamp:
    stops = [QgsGradientStop(index / (len(colours) - 1), QColor(colour)) for index, colour in enumerate(colours)]
    return QgsGradientColorRamp(QColor(colours[0]), QColor(colours[-1]), False, stops[1:-1])


def ramp_renderer(colours: Sequence[str], low: float, high: float, units: str = "", band: int = 1) -> QgsRasterRenderer:
    """Values past either end take that end's colour."""
    values = [low + (high - low) * index / (len(colours) - 1) for index in range(len(colours))]
    ramp = QgsColorRampShader(low, high, gradient(colours))
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(v, QColor(c), f"{v:.3g}") for v, c in zip(values, colours, strict=True)]
    )
    legend = QgsColorRampLegendNodeSettings()
    legend.setMinimumLabel(f"{low:.3g} {units}".strip())
    legend.setMaximumLabel(f"{high:.3g} {units}".strip())
    ramp.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(None, band)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    renderer.setShader(shader)
    return renderer


def trend_renderer(summary: TrendSummary) -> QgsRasterRenderer:
    return ramp_renderer(RAMP, -summary.colour_limit, summary.colour_limit, summary.rate_label)


def class_renderer(band: int, colours: Mapping[str, str]) -> QgsRasterRenderer:
    """The labels and colours of the values 0, 1 and so on."""
    classes = [
        QgsPalettedRasterRenderer.Class(value, QColor(colour), label)
        for value, (label, colour) in enumerate(colours.items())
    ]
    return QgsPalettedRasterRenderer(None, band, classes)


def veil_renderer() -> QgsRasterRenderer:
    colours = {"Not significant (greyed)": "#78828282", "Significant (full colour)": "#00000000"}
    return class_renderer(BANDS.index("significant") + 1, colours)


def save_style(renderer: QgsRasterRenderer, raster: Path, job: Job) -> None:
    """QGIS applies a .qml file of the same name whenever it opens the raster, with or without the plugin."""
    document = QDomDocument("qgis")
    root, pipe = document.createElement("qgis"), document.createElement("pipe")
    root.setAttribute("version", Qgis.version())
    root.setAttribute("styleCategories", "Symbology")
    document.appendChild(root).appendChild(pipe)
    renderer.writeXml(document, pipe)
    path = raster.with_suffix(".qml")
    with writing(path):
        job.draft(path).write_text(document.toString(2), encoding="utf-8")
