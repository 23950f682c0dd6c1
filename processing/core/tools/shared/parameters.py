"""Declares parameters, each with its label and its help."""

from collections.abc import Sequence
from typing import Any

from ...choices import DRIFT_RULES, GAP_RULES, MONTHS, QUALITIES, STEPS
from .definition import Parameter


def raster(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "raster", optional=optional)


def rasters(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "raster", optional=optional, several=True)


def cube(name: str = "INPUT", label: str = "Cube") -> Parameter:
    return raster(name, label, "A cube, or any dated raster that Build cube reads, such as a provider's NetCDF file.")


def table(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "table", optional=optional)


def polygons(name: str, label: str, text: str) -> Parameter:
    return Parameter(name, label, text, "polygons")


def layer(name: str, label: str, text: str) -> Parameter:
    """A raster or a table."""
    return Parameter(name, label, text, "layer", optional=False)


def layers(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "layer", optional=optional, several=True)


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
    return Parameter(name, label, text, "file", file_type=extension)


def areas(name: str, label: str, text: str) -> Parameter:
    """Polygons or a raster."""
    return Parameter(name, label, text, "areas")


def field(name: str, label: str, text: str, parent: str = "INPUT", **flags: Any) -> Parameter:
    """`flags` are `several`, `optional` and `advanced`."""
    return Parameter(name, label, text, "field", parent=parent, **flags)


def series_fields(parent: str = "INPUT") -> list[Parameter]:
    return [
        field("VALUE_FIELD", "Value field", "Needed if several fields hold numbers.", parent),
        field("ZONE_FIELD", "Zone or station field", "By default, the field called zone or station.", parent),
        field(
            "DATE_FIELD", "Date field", "By default, the field called date, or the only one that holds dates.", parent
        ),
    ]


def boolean(name: str, label: str, text: str, *, default: bool = False) -> Parameter:
    return Parameter(name, label, text, "boolean", default)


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
    return Parameter(name, label, text, "table", several=True)


def variables() -> Parameter:
    return string("VARIABLE", "Variables", "For files that hold several: the names to read, separated by commas.")


def folder(name: str, label: str, text: str) -> Parameter:
    return Parameter(name, label, text, "folder")


def choice(
    name: str, label: str, text: str, values: Sequence[str], default: str, *, advanced: bool = False
) -> Parameter:
    return Parameter(name, label, text, "choice", default, optional=False, advanced=advanced, choices=values)


def choices(
    name: str, label: str, text: str, values: Sequence[str], default: Sequence[str] = (), *, advanced: bool = False
) -> Parameter:
    return Parameter(name, label, text, "choice", tuple(default) or None, not default, advanced, True, values)


def months(text: str) -> Parameter:
    return choices("MONTHS", "Only these months", text, MONTHS)


def number(
    name: str, label: str, text: str, default: float | None, low: float, high: float, *, advanced: bool = False
) -> Parameter:
    """Whole if its bounds are, and optional if it has no default."""
    return Parameter(name, label, text, "number", default, default is None, advanced, bounds=(low, high))


def string(name: str, label: str, text: str, *, advanced: bool = False) -> Parameter:
    return Parameter(name, label, text, "text", advanced=advanced)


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


def _product_names() -> list[str]:
    """The toolbox must load even where PyYAML is missing, so that it can be installed."""
    try:
        from ...products.catalogue import products
    except ImportError:
        return []
    return list(products())


def overrides() -> list[Parameter]:
    """What a user can say where the files do not."""
    return [
        choice(
            "QUALITY",
            "Quality",
            "For MODIS temperature, any keeps every value, good those with an error of at most 2 K, "
            "and best those with at most 1 K.",
            QUALITIES,
            "good",
            advanced=True,
        ),
        choice(
            "PRODUCT",
            "Product",
            "Found from the files' names. Set it if they were renamed, or to pick one product from a mixed folder.",
            ["auto", *_product_names()],
            "auto",
            advanced=True,
        ),
        string(
            "UNITS",
            "Units",
            "The unit of the values, if the files state none or a wrong one: K, degC, degF, mm or mm/day. "
            "Put a factor first for scaled values, as in 0.1 degC.",
            advanced=True,
        ),
        string(
            "FIRST_DATE",
            "Date of the first band",
            "For bands without dates. They are numbered from here by STEP, in the order of the files' names.",
            advanced=True,
        ),
        choice("STEP", "Time step", "How long each band lasts. Found from the dates.", STEPS, "auto", advanced=True),
    ]


def reading() -> list[Parameter]:
    return [variable(), *period(), *overrides()]


def cube_output(
    label: str, name: str = "OUTPUT", text: str = "", *, style: str = "cube", in_memory: bool = False
) -> Parameter:
    text = text or "A GeoTIFF with a band for each step, or CF NetCDF if the name ends in .nc."
    return Parameter(name, label, text, "cube output", optional=name != "OUTPUT", style=style, in_memory=in_memory)


def raster_output(name: str, label: str, text: str, style: str = "first band", *, in_memory: bool = False) -> Parameter:
    return Parameter(name, label, text, "raster output", optional=name != "OUTPUT", style=style, in_memory=in_memory)


def table_output(name: str, label: str, text: str, style: str = "table") -> Parameter:
    text += " GeoPackage, CSV or Excel."
    return Parameter(name, label, text, "table output", optional=name != "OUTPUT", style=style)


def file_output(label: str, text: str, file_filter: str, name: str = "OUTPUT", *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "file output", optional=optional, file_type=file_filter)


def folder_output(label: str, text: str, name: str = "OUTPUT") -> Parameter:
    return Parameter(name, label, text, "folder output", optional=name != "OUTPUT")


def report(text: str, name: str = "REPORT", label: str = "Report") -> Parameter:
    return Parameter(name, label, text, "report output", optional=name != "OUTPUT", file_type="HTML files (*.html)")
