"""Renderers, and their keeping with a result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsLinePatternFillSymbolLayer,
    QgsPalettedRasterRenderer,
    QgsRasterRenderer,
    QgsRasterShader,
    QgsReadWriteContext,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsTextFormat,
)
from qgis.PyQt.QtGui import QColor, QFont
from qgis.PyQt.QtXml import QDomDocument

from ..core.choices import ALL, SEASONS
from ..core.runtime.geopackage import add_style
from ..core.runtime.job import File, Job, writing
from ..core.trends.trend_summary import RAMP, TrendSummary
from ..core.write.destination import Destination

_STYLED_FILE = "landtherm_file"
INK = "#1a1a1a"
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


def hatch_symbol() -> QgsFillSymbol:
    lines = QgsLinePatternFillSymbolLayer()
    lines.setLineAngle(45)
    lines.setDistance(1.3)
    lines.setLineWidth(0.14)
    lines.setColor(QColor(20, 20, 20, 210))  # noqa: QGS202
    return QgsFillSymbol([lines])


def zone_renderer(summary: TrendSummary) -> QgsRuleBasedRenderer:
    """The whole year's slopes in classes about zero, hatched where they are not significant. Seasons start unticked."""
    width = summary.colour_limit / (len(RAMP) // 2)
    edges = [(index - len(RAMP) / 2 + 1) * width for index in range(len(RAMP) - 1)]
    root = QgsRuleBasedRenderer.Rule(None)
    for season in SEASONS:
        label = f"{'Whole year' if season == ALL else season}, {summary.rate_label}"
        group = QgsRuleBasedRenderer.Rule(None, filterExp=f"season = '{season}'", label=label)
        for colour, low, high in reversed(list(zip(RAMP, [None, *edges], [*edges, None], strict=True))):
            tests = [f"slope {sign} {edge}" for sign, edge in ((">=", low), ("<", high)) if edge is not None]
            label = (
                f"below {high:+.3g}"
                if low is None
                else f"above {low:+.3g}"
                if high is None
                else f"{low:+.3g} to {high:+.3g}"
            )
            symbol = QgsFillSymbol.createSimple({"color": colour, "outline_color": "#555555", "outline_width": "0.15"})
            group.appendChild(QgsRuleBasedRenderer.Rule(symbol, filterExp=" AND ".join(tests), label=label))
        group.appendChild(
            QgsRuleBasedRenderer.Rule(hatch_symbol(), filterExp="significant = 0", label="Not significant")
        )
        group.setActive(season == ALL)
        root.appendChild(group)
    return QgsRuleBasedRenderer(root)


def save_style(renderer: QgsRasterRenderer | QgsRuleBasedRenderer, layer: File, job: Job) -> None:
    """Keeps the style where QGIS finds it without the plugin: beside a raster, or inside a GeoPackage."""
    with job.accessory("style"):
        _save_style(renderer, layer, job)


def _save_style(renderer: QgsRasterRenderer | QgsRuleBasedRenderer, layer: File, job: Job) -> None:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    root.setAttribute("version", Qgis.version())
    root.setAttribute("styleCategories", "Symbology")
    document.appendChild(root)
    if isinstance(renderer, QgsRasterRenderer):
        root.setAttribute(_STYLED_FILE, Path(layer).name)
        renderer.writeXml(document, root.appendChild(document.createElement("pipe")).toElement())  # noqa: QGS202
        _save_beside(Path(layer), document.toString(2), job)
    else:
        root.appendChild(renderer.save(document, QgsReadWriteContext()))
        table = Destination.of(layer)
        with writing(table.path):
            add_style(job.draft_with(table.path, table.layer), table.layer, document.toString(2))


def _save_beside(raster: Path, qml: str, job: Job) -> None:
    usual, spare = raster.with_suffix(".qml"), raster.with_name(f"{raster.name}.qml")
    path = next((path for path in (usual, spare) if not path.exists() or _is_our_style(path, raster)), None)
    if path != usual:
        advice = f" The new style is in {spare.name}: load it in the layer's properties." if path else ""
        job.warn(f"{usual.name} holds another style, and was kept.{advice}")
    if path:
        with writing(path):
            job.draft(path).write_text(qml, encoding="utf-8")


def _is_our_style(path: Path, raster: Path) -> bool:
    """Ours has a renderer and nothing else. One that QGIS saved has much more."""
    document = QDomDocument()
    with suppress(OSError):
        document.setContent(path.read_bytes())
    root = document.documentElement()
    pipe = root.firstChildElement("pipe")
    is_bare = root.childNodes().count() == pipe.childNodes().count() == 1
    return is_bare and root.attribute(_STYLED_FILE, raster.name) == raster.name


def text_format(size: float, colour: str, *, bold: bool = False) -> QgsTextFormat:
    style = QgsTextFormat()
    style.setFont(QFont("Sans Serif"))
    style.setForcedBold(bold)
    style.setSize(size)
    style.setColor(QColor(colour))  # noqa: QGS202
    return style
