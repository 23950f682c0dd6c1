"""Zones as outlines with their names, to lay over a map."""

from typing import Any

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsPalLayerSettings,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..core.errors import InputError
from ..core.read.table_files.reader import read_table
from ..core.runtime.job import Job
from ..core.zones.polygons import dissolve, polygons_only
from .styles import INK, text_format


def outline_layer(source: Any, field: str | None, raster_crs: QgsCoordinateReferenceSystem, job: Job) -> QgsVectorLayer:
    """Names are shown only where a field gives them."""
    table = read_table(source, job)
    field = table.field("ZONE_FIELD", field, ("zone",))
    names, shapes = dissolve(table, table.labels(field, job), job)
    layer = QgsVectorLayer("MultiPolygon?crs=EPSG:4326&field=zone:string(0)", "zones", "memory")
    layer.setCrs(QgsCoordinateReferenceSystem(table.crs) if table.crs else raster_crs)
    for name, shape in zip(names, shapely.to_wkb(polygons_only(shapes)), strict=True):
        feature, geometry = QgsFeature(layer.fields()), QgsGeometry()
        geometry.fromWkb(shape or b"")
        feature.setGeometry(geometry)
        feature.setAttributes([name])
        if not layer.dataProvider().addFeature(feature):
            raise InputError(f"QGIS could not draw the zone {name} of {table.name}.")
    layer.renderer().setSymbol(
        QgsFillSymbol.createSimple({"style": "no", "outline_color": INK, "outline_width": "0.25"})
    )
    if field:
        settings, style = QgsPalLayerSettings(), text_format(7.5, INK)
        style.buffer().setEnabled(True)
        style.buffer().setSize(0.7)
        style.buffer().setColor(QColor("white"))  # noqa: QGS202
        settings.fieldName, settings.placement = "zone", Qgis.LabelPlacement.Horizontal
        settings.setFormat(style)
        layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
        layer.setLabelsEnabled(True)
    return layer
