"""The dock that plots the clicked cell."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from qgis import utils
from qgis.core import Qgis, QgsMapLayer, QgsPointXY, QgsProcessingContext, QgsProject
from qgis.gui import QgsDockWidget, QgsMapLayerComboBox, QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ..processing.algorithms.options import current_settings
from ..processing.algorithms.sources import raster_address
from ..processing.core.errors import LandThermError
from ..processing.core.report.cell_figure import CellFigure
from ..processing.core.runtime.job import Job, Silence, writing
from ..processing.core.trends.cell import CellSeries, inspect_cell
from ..processing.core.write.tables import TableOutput
from ..processing.presentation.tags import landtherm_tags

_FORMATS = "Table (*.csv);;Picture (*.png);;Vector picture (*.svg);;PDF (*.pdf)"


class Inspector(QgsDockWidget):
    _read = pyqtSignal(object)
    shown = pyqtSignal()
    """A click has been answered, with a plot or with a message."""

    def __init__(self) -> None:
        iface = utils.iface
        super().__init__("LandTherm time series", iface.mainWindow())
        self.setObjectName("LandThermInspector")
        self.iface, self.map = iface, iface.mapCanvas()
        self.cell: CellSeries | None = None
        self._worker = ThreadPoolExecutor(1)
        self._latest: Future | None = None
        self._read.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self.tool, self.marker = QgsMapToolEmitPoint(self.map), QgsVertexMarker(self.map)
        self.tool.canvasClicked.connect(self.inspect)
        self.marker.setPenWidth(2)
        self.marker.hide()
        self._lay_out()
        iface.currentLayerChanged.connect(self._follow)
        for layer in (*QgsProject.instance().mapLayers().values(), iface.activeLayer()):
            self._follow(layer)

    def _lay_out(self) -> None:
        self.layers, self.message = QgsMapLayerComboBox(), QLabel("Click a cell on the map.")
        self.layers.setFilters(Qgis.LayerFilter.RasterLayer)
        self.layers.setToolTip("A cube or any dated raster. A loaded forecast is drawn too, with its interval.")
        self.message.setTextFormat(Qt.TextFormat.PlainText)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.save_button = QPushButton("Save as…")
        self.save_button.setEnabled(False)
        self.save_button.clicked.connect(self._ask_where_to_save)
        self.canvas = FigureCanvasQTAgg(Figure(figsize=(9, 2.4)))
        self.canvas.setMinimumHeight(170)
        self.plot = CellFigure(self.canvas.figure)
        self.canvas.mpl_connect("resize_event", lambda _: self.plot.fit_margins())
        top, column, body = QHBoxLayout(), QVBoxLayout(), QWidget()
        for widget, stretch in ((QLabel("Cube"), 0), (self.layers, 1), (self.message, 3), (self.save_button, 0)):
            top.addWidget(widget, stretch)
        column.addLayout(top)
        column.addWidget(self.canvas, 1)
        body.setLayout(column)
        self.setWidget(body)

    def _follow(self, layer: QgsMapLayer | None) -> None:
        tags = landtherm_tags(layer)
        if "step" in tags and "limit" not in tags:
            self.layers.setLayer(layer)

    def inspect(self, point: QgsPointXY, *_: object) -> None:
        """Reads on another thread, and only the latest click is drawn."""
        if self._latest:
            self._latest.cancel()
        try:
            if not (layer := self.layers.currentLayer()):
                raise LandThermError("Load a cube first.")
            context, loaded = QgsProcessingContext(), QgsProject.instance().layerTreeRoot().layerOrder()
            source, job = (
                raster_address(layer, context),
                Job("inspect", feedback=Silence(), settings=current_settings()),
            )
            bounds = [
                (tags, other) for other in loaded if "limit" in (tags := landtherm_tags(other)) and other is not layer
            ]
        except LandThermError as error:
            self._show_message(str(error))
            return
        # The interval must be of the same run as the forecast that is drawn, which is the top one of its variable.
        runs = {
            tags["variable"]: tags["landtherm_parameters"]
            for tags, _ in reversed(bounds)
            if tags["limit"] == "forecast"
        }
        forecasts = [
            (tags["limit"], raster_address(other, context))
            for tags, other in bounds
            if runs.get(tags["variable"]) == tags["landtherm_parameters"]
        ]
        self.marker.setCenter(point)
        self.marker.show()
        self.message.setText("Reading…")
        where = self.map.mapSettings().destinationCrs().toWkt(Qgis.CrsWktVariant.Preferred), point.x(), point.y()
        self._latest = self._worker.submit(inspect_cell, source, where, forecasts, job)
        self._latest.add_done_callback(self._read.emit)

    def _show(self, future: Future) -> None:
        if future is not self._latest:
            return
        try:
            self.cell = future.result()
        except (LandThermError, OSError) as error:
            self._show_message(str(error))
            return
        self.plot.show(self.cell)
        self.canvas.draw()
        self.save_button.setEnabled(True)
        self._show_message("")

    def _show_message(self, text: str) -> None:
        self.message.setText(text)
        self.message.setToolTip(text.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}"))
        self.shown.emit()

    def _ask_where_to_save(self) -> None:
        dialog = QFileDialog(self, "Save this cell", "", _FORMATS)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("csv")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(chosen[-4:-1]))
        if dialog.exec():
            self.save(Path(dialog.selectedFiles()[0]))

    def save(self, path: Path) -> None:
        try:
            with Job("inspect") as job:
                if path.suffix.lower() in (".png", ".svg", ".pdf"):
                    with writing(path):
                        self.canvas.figure.savefig(job.draft(path), format=path.suffix[1:].lower(), dpi=200)
                elif self.cell:
                    TableOutput(path, job).write(self.cell.rows)  # noqa: QGS201
            self._show_message(f"Saved {path.name}.")
        except LandThermError as error:
            self._show_message(str(error))

    def remove(self) -> None:
        self._latest = None
        self._worker.shutdown(cancel_futures=True)
        self.iface.currentLayerChanged.disconnect(self._follow)
        self.map.unsetMapTool(self.tool)
        self.map.scene().removeItem(self.marker)
        self.iface.mainWindow().removeDockWidget(self)
        self.tool.deleteLater()
        self.deleteLater()
