"""Lays a trend raster out as a page, and exports it."""

import math
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsDistanceArea,
    QgsExpressionContextUtils,
    QgsFillSymbol,
    QgsGradientFillSymbolLayer,
    QgsLayoutExporter,
    QgsLayoutItem,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemShape,
    QgsLayoutMeasurement,
    QgsLayoutSize,
    QgsMapLayer,
    QgsPointXY,
    QgsPrintLayout,
    QgsProject,
    QgsSimpleFillSymbolLayer,
)
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor

from ..core.trends.trend_summary import RAMP, UNTESTED, TrendSummary
from .styles import INK, gradient, hatch_symbol, text_format

# Millimetres.
_PAGE_WIDTH, _MARGIN, _MAP_TOP, _TALLEST_MAP, _BELOW_MAP = 200, 14, 24, 140, 40
_WIDTH = _PAGE_WIDTH - 2 * _MARGIN
_NO_DATA, _FAINT = "#d9d9d9", "#555555"
# As many as fit on the title's line at its full size.
_TITLE_LETTERS = 50
_LONGEST_SCALE_BAR = 32
_DPI = 200


def export_page(layers: list[QgsMapLayer], summary: TrendSummary, title: str, path: Path) -> None:
    """The trend raster is the last of the layers. Raises OSError."""
    project = QgsProject()
    page = _Page(project)
    size = min(14, max(14 * _TITLE_LETTERS / len(title), 7))
    page.text(title, QRectF(_MARGIN, 7, _WIDTH, 8), size, bold=True)
    lead = f"Median {summary.median_slope:+.2g} {summary.rate_label}, {summary.period}; {summary.significance_line}"
    page.text(lead, QRectF(_MARGIN, 15, _WIDTH, 6), 9.5)
    item = _add_map(page, layers)
    bottom = _MAP_TOP + item.rect().height()
    _add_legend(page, summary, bottom + 9)
    if item.crs().isValid():
        _add_scale_bar(page, item, bottom + 9)
    page.text(summary.method_line, QRectF(_MARGIN, bottom + 27, _WIDTH, 10), 7.5, colour=_FAINT)
    page.layout.pageCollection().page(0).setPageSize(QgsLayoutSize(_PAGE_WIDTH, bottom + _BELOW_MAP - 3))
    if page.export(path) != QgsLayoutExporter.ExportResult.Success:
        raise OSError("QGIS could not export the page.")


class _Page:
    def __init__(self, project: QgsProject) -> None:
        self.layout = QgsPrintLayout(project)
        self.layout.initializeDefaults()

    def place(self, item: QgsLayoutItem, box: QRectF) -> None:
        self.layout.addLayoutItem(item)
        item.attemptSetSceneRect(box)

    def text(
        self, text: str, box: QRectF, size: float, *, bold: bool = False, centred: bool = False, colour: str = INK
    ) -> None:
        label = QgsLayoutItemLabel(self.layout)
        # By way of a variable, so that [% ... %] in a user's text is not evaluated.
        QgsExpressionContextUtils.setLayoutItemVariable(label, "text", text)
        label.setText("[% @text %]")
        label.setTextFormat(text_format(size, colour, bold=bold))
        label.setHAlign(Qt.AlignmentFlag.AlignHCenter if centred else Qt.AlignmentFlag.AlignLeft)
        self.place(label, box)

    def swatch(self, symbol: QgsFillSymbol, box: QRectF) -> None:
        symbol.appendSymbolLayer(  # noqa: QGS202
            QgsSimpleFillSymbolLayer(QColor(0, 0, 0, 0), strokeColor=QColor(_FAINT), strokeWidth=0.15)
        )
        shape = QgsLayoutItemShape(self.layout)
        shape.setShapeType(QgsLayoutItemShape.Shape.Rectangle)
        shape.setSymbol(symbol)
        self.place(shape, box)

    def export(self, path: Path) -> QgsLayoutExporter.ExportResult:
        exporter = QgsLayoutExporter(self.layout)
        export, settings = {
            ".png": (exporter.exportToImage, QgsLayoutExporter.ImageExportSettings()),
            ".pdf": (exporter.exportToPdf, QgsLayoutExporter.PdfExportSettings()),
            ".svg": (exporter.exportToSvg, QgsLayoutExporter.SvgExportSettings()),
        }[path.suffix]
        settings.dpi = _DPI
        # It would be the empty project's.
        settings.exportMetadata = False
        return export(str(path), settings)


def _add_map(page: _Page, layers: list[QgsMapLayer]) -> QgsLayoutItemMap:
    extent, crs = layers[-1].extent(), layers[-1].crs()
    if crs.isGeographic() and extent.width() < 180:
        # Degrees of longitude shrink away from the equator; this keeps shapes true at the map's middle.
        centre = extent.center()
        crs = QgsCoordinateReferenceSystem.fromProj(f"+proj=eqc +lat_ts={centre.y()} +lon_0={centre.x()} +datum=WGS84")
        extent = QgsCoordinateTransform(layers[-1].crs(), crs, page.layout.project()).transformBoundingBox(extent)
    scale = min(_WIDTH / extent.width(), _TALLEST_MAP / extent.height())
    width, height = extent.width() * scale, extent.height() * scale
    item = QgsLayoutItemMap(page.layout)
    item.setCrs(crs)
    item.setLayers(layers)
    item.setBackgroundColor(QColor(_NO_DATA))
    item.setFrameEnabled(True)
    item.setFrameStrokeWidth(QgsLayoutMeasurement(0.2))
    page.place(item, QRectF((_PAGE_WIDTH - width) / 2, _MAP_TOP, width, height))
    item.zoomToExtent(extent)
    if crs.isValid():
        _add_graticule(item)
    return item


def _add_graticule(item: QgsLayoutItemMap) -> None:
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    box = QgsCoordinateTransform(item.crs(), degrees, item.layout().project()).transformBoundingBox(item.extent())
    span = max(box.width(), box.height())
    interval = next((step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30) if span / step <= 7), 60)
    grid = item.grid()
    grid.setEnabled(True)
    grid.setCrs(degrees)
    grid.setIntervalX(interval)
    grid.setIntervalY(min(interval, 30))
    grid.setGridLineColor(QColor(0, 0, 0, 45))
    grid.setGridLineWidth(0.1)
    grid.setAnnotationEnabled(True)
    grid.setAnnotationFormat(QgsLayoutItemMapGrid.AnnotationFormat.DecimalWithSuffix)
    grid.setAnnotationPrecision(max(0, -math.floor(math.log10(interval))))
    grid.setAnnotationTextFormat(text_format(7, _FAINT))
    sides, modes = QgsLayoutItemMapGrid.BorderSide, QgsLayoutItemMapGrid.DisplayMode
    shown = {sides.Left: modes.LatitudeOnly, sides.Bottom: modes.LongitudeOnly}
    for side in (sides.Left, sides.Bottom, sides.Right, sides.Top):
        grid.setAnnotationDisplay(shown.get(side, modes.HideAll), side)


def _add_legend(page: _Page, summary: TrendSummary, top: float) -> None:
    left, width = _MARGIN + 4, 80
    fill = QgsGradientFillSymbolLayer(gradientColorType=Qgis.GradientColorSource.ColorRamp)
    fill.setColorRamp(gradient(RAMP))
    fill.setReferencePoint1(QPointF(0, 0.5))
    fill.setReferencePoint2(QPointF(1, 0.5))
    page.swatch(QgsFillSymbol([fill]), QRectF(left, top, width, 4.5))
    for tick in range(-2, 3):
        label = f"{summary.colour_limit * tick / 2:+g}" if tick else "0"
        page.text(label, QRectF(left + width * (tick + 2) / 4 - 10, top + 5.5, 20, 4), 8, centred=True)
    page.text(summary.rate_label, QRectF(left, top + 10, width, 5), 9, centred=True)
    keys = {"Not significant": hatch_symbol(), "No data": QgsFillSymbol([QgsSimpleFillSymbolLayer(QColor(_NO_DATA))])}
    for row, (label, symbol) in enumerate(list(keys.items())[summary.test == UNTESTED :]):
        page.swatch(symbol, QRectF(left + width + 12, top + 7 * row, 9, 4.5))
        page.text(label, QRectF(left + width + 23, top + 7 * row + 0.4, 30, 4.5), 9)


def _add_scale_bar(page: _Page, item: QgsLayoutItemMap, top: float) -> None:
    """True along the parallel through the map's middle, or along the equator on a map of the world."""
    extent, is_world = item.extent(), item.crs().isGeographic()
    start = QgsPointXY(extent.center().x(), 0 if is_world else extent.center().y())
    measure = QgsDistanceArea()
    measure.setSourceCrs(item.crs(), page.layout.project().transformContext())
    if not measure.setEllipsoid("EPSG:7030"):
        return
    metres_a_millimetre = measure.measureLine(
        start, QgsPointXY(start.x() + extent.width() / item.rect().width(), start.y())
    )
    if not 0 < metres_a_millimetre < math.inf:
        return
    longest = metres_a_millimetre * _LONGEST_SCALE_BAR
    power = 10 ** math.floor(math.log10(longest))
    metres = next(step * power for step in (5, 2, 1) if step * power <= longest)
    half, right = metres / metres_a_millimetre / 2, _PAGE_WIDTH - _MARGIN - 2
    for index, colour in enumerate((INK, "white")):
        page.swatch(
            QgsFillSymbol([QgsSimpleFillSymbolLayer(QColor(colour))]),
            QRectF(right - (2 - index) * half, top + 1.5, half, 1.5),
        )
    label = f"{metres / 1000:,.0f} km" if metres >= 1000 else f"{metres:g} m"
    page.text(label + "\nat the equator" * is_world, QRectF(right - half - 15, top + 4, 30, 9), 8, centred=True)
