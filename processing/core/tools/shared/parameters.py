"""Declares parameters, each with its label and its help."""

from collections.abc import Sequence
from typing import Any

from ...choices import MONTHS, STEPS
from .definition import Parameter

_MAIN_INPUTS = ("INPUT", "FOLDER", "LAYERS")
"""A chain takes its rasters in any of these."""
_DRIVERS_HELP = """Choose other fields of the same table that may explain the values, such as rain. This may be
    empty."""
_DRIVER_TABLES_HELP = """Choose other tables if the drivers are not in the main one. Their rows are matched by zone and
    date, and each variable in them is a driver."""
_VALUE_FIELD_HELP = """Choose the field with the values. You can leave this empty if only one field holds numbers."""
_ZONE_FIELD_HELP = """Choose the field that names each row's zone or station. If this is empty, LandTherm looks for one,
    such as a field called zone, station or site."""
_DATE_FIELD_HELP = """Choose the field with the dates. If this is empty, the field called date is used, or else the only
    field that holds dates."""
_START_HELP = """Enter a year, month or day, such as 2003, 2003-06 or 2003-06-21. Time steps that begin before it are
    left out. If this is empty, the record is used from its start."""
_END_HELP = """Enter the last year, month or day to use, such as 2020 or 2020-08. Time steps that begin after it are
    left out. If this is empty, the record is used to its end."""
_QUALITY_HELP = """This removes values that the product's quality flags mark as poor. "any" keeps every value. For MODIS
    temperature, "good" keeps values with an error of at most 2 K, and "best" those with at most 1 K. A stricter filter
    leaves more gaps."""
_PRODUCT_HELP = """The product, such as MOD11A2, tells LandTherm how to decode the files. "auto" recognises it from the
    file names. Choose it yourself if the files were renamed, or to read one product from a folder that holds several.
    The manual's page Inputs lists the products."""
_UNITS_HELP = """If the files state no unit or a wrong one, enter the unit of their values: K, degC, degF, mm or mm/day.
    For scaled values, put the factor first: 0.1 degC means that 215 is 21.5 °C. If this is empty, the unit is found
    from the files."""
_FIRST_DATE_HELP = """If the bands have no dates, enter the date of the first one, such as 2001-01-01, and set STEP. The
    other bands follow it one time step apart, in the order of the file names. If this is empty, the dates are read from
    the files."""
_STEP_HELP = """This is the length of time that each band covers. "auto" finds it from the dates, so set it only if they
    are missing or misread. A "pentad" is about 5 days, a "dekad" about 10 days, and a "season" 3 months."""


def raster(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "raster", optional=optional)


def rasters(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "raster", optional=optional, several=True)


def cube(name: str = "INPUT", label: str = "Cube") -> Parameter:
    text = """Choose a cube, which is a raster with a band for each date. Any dated raster that Build cube from
    downloads can read also works, such as a provider's NetCDF file."""
    return raster(name, label, text)


def table(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "table", optional=optional)


def polygons(name: str, label: str, text: str) -> Parameter:
    return Parameter(name, label, text, "polygons")


def extent(name: str, label: str, text: str) -> Parameter:
    """A rectangle, as "west,east,south,north [CRS]". QGIS offers the map canvas, a layer's extent, or drawing one."""
    return Parameter(name, label, text, "extent")


def layer(name: str, label: str, text: str) -> Parameter:
    """A raster or a table."""
    return Parameter(name, label, text, "layer", optional=False)


def layers(name: str, label: str, text: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "layer", optional=optional, several=True)


def table_units(values: str = "the table's values") -> Parameter:
    text = f"""Enter the unit of {values}, such as degC, degF, K, mm, in, or 0.1 degC for tenths of a degree. For
    several fields, name each one: TMAX=degF, PRCP=in. If this is empty, the unit is found from the table or its
    product. Temperatures are converted to °C, and precipitation to mm."""
    return string("UNITS", "Units", text)


def series_table() -> list[Parameter]:
    text = """Choose a table of dated values, such as the output of Zonal series. It may be long (a row for each zone
    and date) or wide (a column for each zone or date)."""
    return [table("INPUT", "Table", text), *series_fields()]


def table_drivers() -> list[Parameter]:
    return [
        field("DRIVERS", "Driver fields", _DRIVERS_HELP, several=True),
        Parameter("DRIVER_TABLES", "Driver tables", _DRIVER_TABLES_HELP, "table", several=True),
    ]


def areas(name: str, label: str, text: str) -> Parameter:
    """Polygons or a raster."""
    return Parameter(name, label, text, "areas")


def field(name: str, label: str, text: str, parent: str = "INPUT", **flags: Any) -> Parameter:
    """`flags` are `several`, `optional` and `advanced`."""
    return Parameter(name, label, text, "field", parent=parent, **flags)


def series_fields(parent: str = "INPUT") -> list[Parameter]:
    return [
        field("VALUE_FIELD", "Value field", _VALUE_FIELD_HELP, parent),
        field("ZONE_FIELD", "Zone or station field", _ZONE_FIELD_HELP, parent),
        field("DATE_FIELD", "Date field", _DATE_FIELD_HELP, parent),
    ]


def boolean(name: str, label: str, text: str, *, default: bool = False) -> Parameter:
    return Parameter(name, label, text, "boolean", default)


def gap_rule(text: str) -> Parameter:
    return choice("GAPS", "Treatment of gaps", text, ("anomaly", "plain"), "anomaly", advanced=True)


def min_coverage(text: str) -> Parameter:
    return number("MIN_COVERAGE", "Minimum coverage", text, 0.5, 0.0, 1.0, advanced=True)


def alpha(label: str, text: str) -> Parameter:
    return number("ALPHA", label, text, 0.05, 0.000001, 0.5, advanced=True)


def min_years(place: str) -> Parameter:
    text = f"""A {place} gets a result only if it has values in at least this many years. If this is empty, it needs
    half of the record's years, and at least three."""
    return number("MIN_YEARS", "Minimum number of years", text, None, 3, 1000, advanced=True)


def false_discovery_rate(places: str, more: str = "") -> Parameter:
    text = f"""When many {places} are tested, some look significant by chance. This is the share of the significant
    {places} that you accept to be false alarms: 0.05 means 5%. {more}"""
    return alpha("False discovery rate", text.strip())


def trend_limits(place: str) -> list[Parameter]:
    interval = "It also sets the slope's confidence interval: 0.05 gives a 95% interval."
    return [false_discovery_rate(f"{place}s", interval), min_years(place)]


def variables() -> Parameter:
    text = """If a file holds several variables, pick those to read from the list. In a script, separate their names
    with commas, such as t2m,tp. Leave this empty if each file holds one."""
    return variable_of("VARIABLE", "Variables", text, *_MAIN_INPUTS, several=True)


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
    return choices("MONTHS", "Only these months", f"{text} If you choose none, all months are used.", MONTHS)


def number(
    name: str, label: str, text: str, default: float | None, low: float, high: float, *, advanced: bool = False
) -> Parameter:
    """Whole if its bounds are, and optional if it has no default."""
    return Parameter(name, label, text, "number", default, default is None, advanced, bounds=(low, high))


def string(name: str, label: str, text: str, *, advanced: bool = False) -> Parameter:
    return Parameter(name, label, text, "text", advanced=advanced)


def variable_of(name: str, label: str, text: str, *sources: str, **flags: bool) -> Parameter:
    """A name that the dialog offers from the files of the inputs `sources`. `flags` are `several` and `advanced`."""
    return Parameter(name, label, text, "text", sources=sources, **flags)  # type: ignore[arg-type]


def variable(*sources: str) -> Parameter:
    text = """If the file holds several variables, pick the one to read from the list, or enter its name, such as t2m or
    LST_Day_1km. Its name in Earth Engine also works. If this is empty and several could be meant, the tool stops and
    lists them."""
    return variable_of("VARIABLE", "Variable", text, *(sources or _MAIN_INPUTS))


def date(name: str, label: str, text: str, *, advanced: bool = False) -> Parameter:
    """A text, because a year or a month is a date too. The label shows the format wherever it appears."""
    return string(name, f"{label} (YYYY, YYYY-MM or YYYY-MM-DD)", text, advanced=advanced)


def date_range(*, advanced: bool = False) -> list[Parameter]:
    return [
        date("START", "First date to read", _START_HELP, advanced=advanced),
        date("END", "Last date to read", _END_HELP, advanced=advanced),
    ]


def drift() -> Parameter:
    text = """The satellites Terra and Aqua (since 2022) and Landsat 7 (since 2018) no longer pass over at their usual
    time of day. This orbit drift puts a false trend into their surface temperatures. "auto" corrects the drift if you
    downloaded both day and night, and ends trends where the correction stops helping. "exclude" corrects nothing, and
    limits trends to the years before the drift. "keep" corrects nothing and uses every year, so trends include the
    drift. No choice undoes an earlier correction, removes time steps from a cube, or affects other data."""
    return choice("DRIFT", "Orbit drift", text, ("auto", "exclude", "keep"), "auto", advanced=True)


def period(*, advanced: bool = False) -> list[Parameter]:
    """Which dates count, for every tool that may read a satellite's surface temperature."""
    return [*date_range(advanced=advanced), drift()]


def _product_names() -> list[str]:
    """The toolbox must load even where PyYAML is missing, so that it can be installed."""
    try:
        from ...products.catalogue import products
    except ImportError:
        return []
    return list(products())


def overrides(applies_to: str = "", *, units: bool = True) -> list[Parameter]:
    """What a user can say where the files do not. A tool that has the UNITS of a table leaves out the rasters'."""
    scope = f" It applies to {applies_to}." * bool(applies_to)
    return [
        choice("QUALITY", "Quality filter", _QUALITY_HELP, ("any", "good", "best"), "good", advanced=True),
        choice("PRODUCT", "Product", _PRODUCT_HELP + scope, ["auto", *_product_names()], "auto", advanced=True),
        *[string("UNITS", "Units of the input", _UNITS_HELP + scope, advanced=True)] * units,
        date("FIRST_DATE", "Date of the first band", _FIRST_DATE_HELP + scope, advanced=True),
        choice("STEP", "Time step", _STEP_HELP + scope, STEPS, "auto", advanced=True),
    ]


def reading() -> list[Parameter]:
    return [variable(), *period(), *overrides()]


def cube_output(
    label: str, name: str = "OUTPUT", text: str = "", *, style: str = "cube", in_memory: bool = False
) -> Parameter:
    text = text or "The cube has a band for each time step. It is a GeoTIFF, or CF NetCDF if its name ends in .nc."
    return Parameter(name, label, text, "cube output", optional=name != "OUTPUT", style=style, in_memory=in_memory)


def raster_output(name: str, label: str, text: str, style: str = "first band", **flags: Any) -> Parameter:
    """`flags` are `in_memory` and `by_default`."""
    return Parameter(name, label, text, "raster output", optional=name != "OUTPUT", style=style, **flags)


def table_output(name: str, label: str, text: str, style: str = "table") -> Parameter:
    text += " The file can be GeoPackage, CSV or Excel."
    return Parameter(name, label, text, "table output", optional=name != "OUTPUT", style=style)


def file_output(label: str, text: str, file_filter: str, name: str = "OUTPUT", *, optional: bool = False) -> Parameter:
    return Parameter(name, label, text, "file output", optional=optional, file_type=file_filter)


def folder_output(label: str, text: str, name: str = "OUTPUT") -> Parameter:
    return Parameter(name, label, text, "folder output", optional=name != "OUTPUT")


def report(text: str, name: str = "REPORT", label: str = "Report") -> Parameter:
    return Parameter(name, label, text, "report output", optional=name != "OUTPUT", file_type="HTML files (*.html)")
