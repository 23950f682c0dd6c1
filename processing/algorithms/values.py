"""Turns the many forms that a parameter's value takes into a plain Python one."""

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime

from ..core.choices import choose, choose_several, require_between
from ..core.cube.address import Address
from ..core.errors import InputError
from .features import LayerTable
from .parameters import Parameter

# NETCDF:"file.nc":t2m, HDF4_EOS:EOS_GRID:"file.hdf":grid:"1 km 16 days NDVI" and HDF5:"file.h5"://Grid/precipitation
_SUBDATASET = re.compile(
    r'(?:NETCDF|HDF5|HDF4_EOS:EOS_GRID):"?(?P<path>.+?\.\w+)"?:(?:.*[:/])?"?(?P<variable>[^":/]+)"?'
)


def plain_value(parameter: Parameter, parameters: dict, context: QgsProcessingContext) -> Any:
    value = _static(parameters.get(parameter.name()), context)
    if _is_empty(value):
        value = parameter.defaultValue()
    if _is_empty(value):
        if not parameter.flags() & Qgis.ProcessingParameterFlag.Optional:
            raise InputError(f"{parameter.name()} is needed.")
        return None
    given = parameter, parameters, context
    match parameter.type():
        case "raster":
            return raster_address(value, context)
        case "multilayer":
            resolve = raster_address if parameter.layerType() == Qgis.ProcessingSourceType.Raster else _table_or_raster
            return [resolve(item, context) for item in _flatten(value, context)]
        case "source" | "layer":
            return _table_or_raster(value, context)
        case "field" if parameter.allowMultiple():
            return QgsProcessingParameters.parameterAsStrings(*given)
        case "enum":
            return _choice(parameter, value, context)
        case "number":
            return _number(parameter, value)
        case "boolean":
            return QgsProcessingParameters.parameterAsBoolean(*given)
        case "file":
            return Path(value)
        case "rasterDestination" | "vectorDestination":
            if str(value).startswith("memory:"):
                given = parameter, {parameter.name(): "TEMPORARY_OUTPUT"}, context
            return Path(QgsProcessingParameters.parameterAsOutputLayer(*given))
        case "fileDestination" | "folderDestination":
            return Path(QgsProcessingParameters.parameterAsFileOutput(*given))
    return value.toString("yyyy-MM-dd") if isinstance(value, QDate | QDateTime) else str(value)


def _is_empty(value: Any) -> bool:
    return value is None or value == NULL or value in ("", [])


def _static(value: Any, context: QgsProcessingContext) -> Any:
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    return value.value(context.expressionContext())[0] if isinstance(value, QgsProperty) else value


def _flatten(value: Any, context: QgsProcessingContext) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _flatten(_static(item, context), context)]
    return [] if _is_empty(value) else [value]


def raster_address(value: Any, context: QgsProcessingContext) -> Address:
    """Finds the file without opening it: QGIS would open a NetCDF file for writing."""
    if not isinstance(value, QgsMapLayer) and not Path(value).is_file():
        value = QgsProcessingUtils.mapLayerFromString(str(value), context, allowLoadingNewLayers=False) or value
    if isinstance(value, QgsMapLayer):
        if not isinstance(value, QgsRasterLayer) or value.providerType() != "gdal":
            raise InputError(f"The layer {value.name()} is not a raster file. Save it as a GeoTIFF first.")
        value = value.source()
    if found := _SUBDATASET.fullmatch(str(value)):
        return Address(Path(found["path"]), found["variable"])
    return Address(Path(str(value).removeprefix("/vsigzip/")))


def _table_or_raster(value: Any, context: QgsProcessingContext) -> Address | LayerTable:
    """Files go to our own reader, which finds headers that QGIS misses. A layer's edits and selection are kept."""
    whole, given = True, value
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        whole = not (value.selectedFeaturesOnly or value.filterExpression or value.featureLimit > 0)
        value = _static(value.source, context)
    if whole and not isinstance(value, QgsMapLayer):
        if Path(value).is_file() or _SUBDATASET.fullmatch(str(value)):
            return raster_address(value, context)
        path, _, name = str(value).partition("|layername=")
        if name and "|" not in name:
            return Address(Path(path), name)
    layer = value if isinstance(value, QgsMapLayer) else QgsProcessingUtils.mapLayerFromString(str(value), context)
    if layer is None:
        raise InputError(f"{value} is neither a file nor a layer.")
    if not isinstance(layer, QgsVectorLayer):
        return raster_address(layer, context)
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path = parts.get("path") or ""
    as_saved = whole and not (layer.isModified() or layer.subsetString() or layer.vectorJoins() or layer.isSpatial())
    has_virtual_fields = layer.fields().count() > layer.dataProvider().fields().count()
    if as_saved and not has_virtual_fields and layer.providerType() == "ogr" and Path(path).is_file():
        return Address(Path(path), parts.get("layerName") or None)
    return LayerTable(QgsProcessingUtils.variantToSource(layer if whole else given, context), path)


def _number(parameter: Parameter, value: Any) -> float:
    is_whole = parameter.dataType() == Qgis.ProcessingNumberParameterType.Integer
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(f"{parameter.name()} must be a number, not {value!r}.") from None
    require_between(parameter.name(), number, parameter.minimum(), parameter.maximum())
    return round(number) if is_whole else number


def _choice(parameter: Parameter, value: Any, context: QgsProcessingContext) -> str | list[str]:
    # A model's own choice input passes a position in the list. Anywhere else a number is refused:
    # month 6 would be read as July.
    in_a_model = context.expressionContext().indexOfScope("algorithm_inputs") >= 0
    by_position = dict(enumerate(parameter.options())) if in_a_model else {}
    words = [by_position.get(item, item) for item in _flatten(value, context)]
    if parameter.allowMultiple():
        return list(choose_several(parameter.name(), ",".join(map(str, words)), parameter.options()))
    return choose(parameter.name(), words[0] if len(words) == 1 else words, parameter.options())
