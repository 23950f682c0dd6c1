"""Turns the place that Processing gives for an output layer into a file, or a layer of a GeoPackage."""

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameters,
    QgsProviderRegistry,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..core.errors import InputError
from ..core.runtime.geopackage import layers_in
from ..core.runtime.job import writing
from ..core.write.destination import Destination


def layer_destination(
    parameter: Parameter, value: Any, parameters: dict, context: QgsProcessingContext
) -> Path | Destination:
    name, definition = parameter.name(), parameters.get(parameter.name())
    if isinstance(definition, QgsProcessingOutputLayerDefinition) and definition.useRemapping():
        raise InputError(f"{name} cannot be appended to a layer. Save it as a new layer, and append that.")
    if str(value).startswith("memory:"):
        parameters = {name: "TEMPORARY_OUTPUT"}
    given = QgsProcessingParameters.parameterAsOutputLayer(parameter, parameters, context)
    provider, colon, rest = given.partition(":")
    is_uri = bool(colon) and provider in ("postgis", "postgresql", *QgsProviderRegistry.instance().providerList())
    table = _from_ogr(rest) if is_uri and provider == "ogr" else Destination.of(given)
    is_table = parameter.type() == "vectorDestination"
    is_layer = is_table and table.suffix.lower() == ".gpkg"
    if is_uri and not (provider == "ogr" and is_layer):
        # The address is not repeated, because it may hold a password.
        kinds = "a GeoPackage, a CSV file or an Excel workbook" if is_table else "a GeoTIFF"
        raise InputError(f"{name} cannot be saved to a database. Save it as {kinds}, and import that.")
    if not is_layer:
        return Path(given)
    with writing(table.path):
        if table.path == Path(given) and (layers_in(table.path) or set()) <= {table.layer.lower()}:
            return table.path
    # Otherwise QGIS would load the file's first layer.
    to_load = context.layersToLoadOnCompletion()
    if given in to_load:
        to_load[str(table)] = to_load.pop(given)
        context.setLayersToLoadOnCompletion(to_load)
    return table


def _from_ogr(address: str) -> Destination:
    """Save to GeoPackage gives dbname='file.gpkg' table="name" (geom)."""
    uri = QgsDataSourceUri(address)
    return Destination(Path(uri.database()), uri.table()) if uri.table() else Destination.of(uri.database() or address)
