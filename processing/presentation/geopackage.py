"""Writes a map's layers to one GeoPackage, each with the style that QGIS gives it on opening."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsCoordinateTransformContext, QgsMapLayer, QgsRasterLayer, QgsVectorFileWriter, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

# As QGIS makes it.
_STYLES = """
CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), update_time DATETIME);
INSERT INTO gpkg_contents (table_name, data_type, identifier) VALUES ('layer_styles', 'attributes', 'layer_styles');
"""


def write_geopackage(raster: QgsRasterLayer, vectors: Sequence[QgsVectorLayer], path: Path, description: str) -> None:
    """Of the raster, only the first band. Raises OSError."""
    try:
        with gdal.ExceptionMgr():
            options = [f"RASTER_TABLE={raster.name()}", f"RASTER_DESCRIPTION={description}"]
            # A GeoPackage cannot mark NaN as nodata.
            gdal.Warp(str(path), raster.source(), format="GPKG", srcBands=[1], dstNodata=-9999, creationOptions=options)
        for layer in vectors:
            _add_vector(layer, path)
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_STYLES)
            database.executemany(
                "INSERT INTO layer_styles VALUES (NULL, '', '', ?, ?, 'default', ?, '', 1, ?, '', NULL, NULL)",
                [
                    (layer.name(), "" if layer is raster else "geom", _style(layer), description)
                    for layer in (raster, *vectors)
                ],
            )
    except (RuntimeError, sqlite3.Error) as error:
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
