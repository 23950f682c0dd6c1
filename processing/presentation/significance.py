"""Hatching over the cells whose trend is not significant."""

from pathlib import Path

from affine import Affine
from qgis.core import QgsCoordinateReferenceSystem, QgsFeature, QgsGeometry, QgsPointXY, QgsVectorLayer
from rasterio.features import shapes

from ..core.errors import OutputError
from ..core.read.raster_files.gdal_layers import opened
from ..core.trends.trend_summary import BANDS
from .styles import hatch_symbol


def hatching_layer(trend: Path, crs: QgsCoordinateReferenceSystem, most_cells_across: int) -> QgsVectorLayer:
    with opened(trend, str(trend)) as file:
        stride = -(-max(file.shape) // most_cells_across)
        rows, columns = (-(-size // stride) for size in file.shape)
        # The slopes are read too, because QGIS would draw a damaged band as empty and say nothing.
        doubtful = file.read([1, BANDS.index("significant") + 1], out_shape=(2, rows, columns))[1] == 0
        west, south, east, north = file.bounds
    transform = Affine((east - west) / columns, 0, west, 0, (south - north) / rows, north)
    outlines = shapes(doubtful.astype("uint8"), doubtful, transform=transform)
    polygons = [[[QgsPointXY(*point) for point in ring] for ring in outline["coordinates"]] for outline, _ in outlines]
    feature = QgsFeature()
    feature.setGeometry(QgsGeometry.fromMultiPolygonXY(polygons))
    layer = QgsVectorLayer("MultiPolygon?crs=EPSG:4326", "not_significant", "memory")
    layer.setCrs(crs)
    if not layer.dataProvider().addFeature(feature):
        raise OutputError("QGIS could not draw the cells that are not significant.")
    layer.renderer().setSymbol(hatch_symbol())
    return layer
