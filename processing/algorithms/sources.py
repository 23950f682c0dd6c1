"""Finds the file or the features behind an input layer."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..core.errors import InputError
from ..core.read.address import LAYER_MARK, SUBDATASET, Address
from .features import LayerTable


def static_value(value: Any, context: QgsProcessingContext) -> Any:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    return value.value(context.expressionContext())[0] if isinstance(value, QgsProperty) else value


def raster_address(value: Any, context: QgsProcessingContext) -> Address:
    """Finds the file without opening it: QGIS would open a NetCDF file for writing."""
    if not isinstance(value, QgsMapLayer) and not Path(value).is_file():
        value = QgsProcessingUtils.mapLayerFromString(str(value), context, allowLoadingNewLayers=False) or value
    if not isinstance(value, QgsMapLayer):
        return Address.of(value)
    if not isinstance(value, QgsRasterLayer):
        raise InputError(f"The layer {value.name()} is not a raster, and this input needs one.")
    if value.providerType() != "gdal":
        raise InputError(f"The layer {value.name()} is not a raster file. Save it as a GeoTIFF first.")
    provider, crs = value.dataProvider(), value.crs()
    ranges = (span for band in range(value.bandCount()) for span in provider.userNoDataValues(band + 1))
    # A range may be open at either end.
    nodata = {(_or(span.min(), -math.inf), _or(span.max(), math.inf)) for span in ranges}
    is_set = value.isValid() and crs.isValid() and crs != provider.crs()
    return replace(
        Address.of(value.source().partition("|")[0]),
        crs=crs.toWkt(Qgis.CrsWktVariant.Preferred) if is_set else "",
        nodata=tuple(sorted(nodata)),
    )


def _or(bound: float, default: float) -> float:
    return default if math.isnan(bound) else bound


def table_or_raster(value: Any, context: QgsProcessingContext) -> Address | LayerTable:
    """Files go to our own reader, which finds headers that QGIS misses. A layer's edits and selection are kept."""
    whole, given = True, value
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        whole = not (value.selectedFeaturesOnly or value.filterExpression or value.featureLimit > 0)
        value = static_value(value.source, context)
    if whole and not isinstance(value, QgsMapLayer):
        if Path(value).exists() or SUBDATASET.fullmatch(str(value)):
            return raster_address(value, context)
        path, _, name = str(value).partition(LAYER_MARK)
        if name and "|" not in name:
            return Address(Path(path), name)
    layer = value if isinstance(value, QgsMapLayer) else QgsProcessingUtils.mapLayerFromString(str(value), context)
    if layer is None:
        raise InputError(f"{value} is neither a file nor a layer.")
    if not isinstance(layer, QgsVectorLayer):
        return raster_address(layer, context)
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path, layer_name = parts.get("path") or "", parts.get("layerName") or None
    as_saved = whole and not (layer.isModified() or layer.subsetString() or layer.vectorJoins() or layer.isSpatial())
    has_virtual_fields = layer.fields().count() > layer.dataProvider().fields().count()
    if as_saved and not has_virtual_fields and layer.providerType() == "ogr" and Path(path).is_file():
        return Address(Path(path), layer_name)
    return LayerTable(QgsProcessingUtils.variantToSource(layer if whole else given, context), path, layer_name)
