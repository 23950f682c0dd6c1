"""Writes a map's layers to one GeoPackage, each with the style that QGIS gives it on opening."""

from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsCoordinateTransformContext, QgsMapLayer, QgsRasterLayer, QgsVectorFileWriter, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ..core.runtime.geopackage import add_style
from ..core.setup.system_gdal import first_band_to_geopackage


def write_geopackage(raster: QgsRasterLayer, vectors: Sequence[QgsVectorLayer], path: Path, description: str) -> None:
    """Of the raster, only the first band. Raises OSError."""
    try:
        first_band_to_geopackage(raster.source(), path, raster.name(), description)
        for layer in vectors:
            _add_vector(layer, path)
        for layer in (raster, *vectors):
            add_style(path, layer.name(), _style(layer), description)
    except RuntimeError as error:
        raise OSError(str(error)) from error


def _add_vector(layer: QgsVectorLayer, path: Path) -> None:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", layer.name()
    options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), QgsCoordinateTransformContext(), options
    )
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise OSError(message)


def _style(layer: QgsMapLayer) -> str:
    document = QDomDocument()
    layer.exportNamedStyle(
        document, categories=QgsMapLayer.StyleCategory.Symbology | QgsMapLayer.StyleCategory.Labeling
    )
    return document.toString()
