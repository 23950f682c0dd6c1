"""Declares parameters, each with its help."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
)

from ..core.choices import DRIFT_RULES, GAP_RULES, MONTHS

Parameter: TypeAlias = QgsProcessingParameterDefinition


class _CheckedLater:
    """Accepts any value that is not empty. `plain_value` checks it, and its errors can name the cause."""

    def checkValueIsAcceptable(self: Any, value: Any, context: QgsProcessingContext | None = None) -> bool:
        optional = self.flags() & Qgis.ProcessingParameterFlag.Optional
        return bool(optional) or self.defaultValue() is not None or value not in (None, "", [])


class RasterFile(_CheckedLater, QgsProcessingParameterRasterLayer):
    """A raster layer or file. QGIS's own parameter refuses a NetCDF or HDF file with several variables."""


class SeveralFiles(_CheckedLater, QgsProcessingParameterMultipleLayers):
    """Several rasters or several tables, as layers or files."""


class TableSource(_CheckedLater, QgsProcessingParameterFeatureSource):
    """A vector layer or a table file, even one that QGIS cannot make sense of."""


class AnyLayer(_CheckedLater, QgsProcessingParameterMapLayer):
    """Polygons or a raster."""


class TableDestination(QgsProcessingParameterVectorDestination):
    def defaultFileExtension(self) -> str:
        return "gpkg"


class Number(_CheckedLater, QgsProcessingParameterNumber):
    """QGIS's own refuses a value without saying what the limits are."""


class Choice(_CheckedLater, QgsProcessingParameterEnum):
    """One or several of a list of words."""


class GeoTiffDestination(QgsProcessingParameterRasterDestination):
    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]


def _described(parameter: Parameter, text: str, *, advanced: bool = False) -> Parameter:
    parameter.setHelp(text)
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def raster(name: str, label: str, text: str, *, optional: bool = False, advanced: bool = False) -> Parameter:
    return _described(RasterFile(name, label, optional=optional), text, advanced=advanced)


def rasters(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return _described(SeveralFiles(name, label, Qgis.ProcessingSourceType.Raster, optional=optional), text)


def cube(name: str = "INPUT", label: str = "Cube") -> Parameter:
    return raster(name, label, "A cube, or any dated raster that Build cube reads, such as a provider's NetCDF file.")


def table(name: str, label: str, text: str, kind: str = "Vector", *, optional: bool = False) -> Parameter:
    """`kind` is Vector for any table, or VectorPolygon."""
    return _described(TableSource(name, label, [getattr(Qgis.ProcessingSourceType, kind)], optional=optional), text)


def layer(name: str, label: str, text: str) -> Parameter:
    """A raster or a table."""
    return _described(AnyLayer(name, label), text)


def layers(name: str, label: str, text: str) -> Parameter:
    return _described(SeveralFiles(name, label, Qgis.ProcessingSourceType.MapLayer), text)


def series_table() -> list[Parameter]:
    return [table("INPUT", "Table", "A series table, or any long or wide table of dated values."), *series_fields()]


def table_drivers() -> list[Parameter]:
    return [
        field("DRIVERS", "Driver fields", "Further fields of the same table.", several=True),
        tables(
            "DRIVER_TABLES",
            "Driver tables",
            "Further tables, joined on zone and date. Each variable in them is a driver.",
        ),
    ]


def file(name: str, label: str, text: str, extension: str) -> Parameter:
    return _described(QgsProcessingParameterFile(name, label, extension=extension, optional=True), text)


def areas(name: str, label: str, text: str) -> Parameter:
    kinds = [Qgis.ProcessingSourceType.VectorPolygon, Qgis.ProcessingSourceType.Raster]
    return _described(AnyLayer(name, label, optional=True, types=kinds), text)


def field(
    name: str,
    label: str,
    text: str,
    parent: str = "INPUT",
    *,
    several: bool = False,
    optional: bool = True,
    advanced: bool = False,
) -> Parameter:
    """Of any type, because QGIS loads a CSV file's numbers and dates as text."""
    parameter = QgsProcessingParameterField(
        name, label, parentLayerParameterName=parent, allowMultiple=several, optional=optional
    )
    return _described(parameter, text, advanced=advanced)


def series_fields(parent: str = "INPUT") -> list[Parameter]:
    return [
        field("VALUE_FIELD", "Value field", "Needed if several fields hold numbers.", parent),
        field("ZONE_FIELD", "Zone or station field", "By default, the field called zone or station.", parent),
        field(
            "DATE_FIELD", "Date field", "By default, the field called date, or the only one that holds dates.", parent
        ),
    ]


def boolean(name: str, label: str, text: str, *, default: bool = False) -> Parameter:
    return _described(QgsProcessingParameterBoolean(name, label, default), text)


def gap_rule(text: str) -> Parameter:
    return choice("GAPS", "Rule for gaps", text, GAP_RULES, "anomaly", advanced=True)


def min_coverage(text: str) -> Parameter:
    return number("MIN_COVERAGE", "Least coverage", text, 0.5, 0.0, 1.0, advanced=True)


def alpha(label: str, text: str) -> Parameter:
    return number("ALPHA", label, text, 0.05, 0.000001, 0.5, advanced=True)


def min_years(place: str) -> Parameter:
    text = f"A {place} needs values in this many years. By default, half of the record's and at least three."
    return number("MIN_YEARS", "Fewest years", text, None, 3, 1000, advanced=True)


def trend_limits(place: str) -> list[Parameter]:
    return [alpha("False discovery rate", "Also sets the slope's limits: 0.05 gives 95% limits."), min_years(place)]


def tables(name: str, label: str, text: str) -> Parameter:
    return _described(SeveralFiles(name, label, Qgis.ProcessingSourceType.Vector, optional=True), text)


def variables() -> Parameter:
    return string("VARIABLE", "Variables", "For files that hold several: the names to read, separated by commas.")


def folder(name: str, label: str, text: str) -> Parameter:
    behaviour = Qgis.ProcessingFileParameterBehavior.Folder
    return _described(QgsProcessingParameterFile(name, label, behaviour, optional=True), text)


def choice(
    name: str, label: str, text: str, values: Sequence[str], default: str, *, advanced: bool = False
) -> Parameter:
    return _described(
        Choice(name, label, values, defaultValue=default, usesStaticStrings=True), text, advanced=advanced
    )


def choices(
    name: str, label: str, text: str, values: Sequence[str], default: Sequence[str] = (), *, advanced: bool = False
) -> Parameter:
    return _described(
        Choice(name, label, values, True, list(default) or None, not default, True), text, advanced=advanced
    )


def months(text: str) -> Parameter:
    return choices("MONTHS", "Only these months", text, MONTHS)


def number(
    name: str, label: str, text: str, default: float | None, low: float, high: float, *, advanced: bool = False
) -> Parameter:
    """Whole if its limits are, and optional if it has no default."""
    kinds = Qgis.ProcessingNumberParameterType
    kind = kinds.Integer if isinstance(low, int) else kinds.Double
    parameter = Number(name, label, kind, default, default is None, low, high)
    parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
    return _described(parameter, text, advanced=advanced)


def string(name: str, label: str, text: str, *, advanced: bool = False) -> Parameter:
    return _described(QgsProcessingParameterString(name, label, optional=True), text, advanced=advanced)


def variable() -> Parameter:
    text = "The layer's name in the file or in Earth Engine, such as t2m. Needed only if several could be meant."
    return string("VARIABLE", "Variable", text)


def date_range() -> list[Parameter]:
    return [
        string("START", "From", "Leave out steps that begin before this date: 2003, 2003-06 or 2003-06-21."),
        string("END", "To", "Leave out steps that begin after this year, month or day."),
    ]


def drift() -> Parameter:
    text = (
        "For the surface temperature of Terra and Aqua since 2022, and of Landsat 7 since 2018. auto corrects it "
        "where the download allows, and ends trends where the correction stops helping. exclude keeps trends to the "
        "stable years, and keep uses every year; neither corrects anything. A cube always keeps all its steps."
    )
    return choice("DRIFT", "Orbit drift", text, DRIFT_RULES, "auto", advanced=True)


def period() -> list[Parameter]:
    """Which dates count, for every tool that may read a satellite's surface temperature."""
    return [*date_range(), drift()]


def reading() -> list[Parameter]:
    return [variable(), *period()]


def cube_output(label: str, name: str = "OUTPUT", text: str = "") -> Parameter:
    text = text or "A GeoTIFF with a band for each step, or CF NetCDF if the name ends in .nc."
    return _described(QgsProcessingParameterRasterDestination(name, label, optional=name != "OUTPUT"), text)


def raster_output(name: str, label: str, text: str) -> Parameter:
    return _described(
        GeoTiffDestination(name, label, optional=name != "OUTPUT", createByDefault=name == "OUTPUT"), text
    )


def table_output(name: str, label: str, text: str) -> Parameter:
    parameter = TableDestination(
        name, label, Qgis.ProcessingSourceType.Vector, optional=name != "OUTPUT", createByDefault=name == "OUTPUT"
    )
    return _described(parameter, f"{text} GeoPackage, CSV or Excel.")


def file_output(label: str, text: str, file_filter: str, name: str = "OUTPUT", *, optional: bool = False) -> Parameter:
    return _described(
        QgsProcessingParameterFileDestination(name, label, file_filter, None, optional, not optional), text
    )


def folder_output(label: str, text: str, name: str = "OUTPUT") -> Parameter:
    return _described(QgsProcessingParameterFolderDestination(name, label, optional=name != "OUTPUT"), text)


def report(text: str) -> Parameter:
    return _described(
        QgsProcessingParameterFileDestination("REPORT", "Report", "HTML files (*.html)", optional=True), text
    )
