"""The parameters that the tools with stations share."""

from . import parameters as p
from .definition import Parameter
from .table_units import table_units


def station_parameters(*, optional: bool = False) -> list[Parameter]:
    return [
        p.table("STATIONS", "Stations", "Points, or a table with fields lon and lat, or x and y.", optional=optional),
        p.field(
            "STATION_FIELD",
            "Station name field",
            "By default, the field that names them in the observations.",
            "STATIONS",
        ),
        p.table(
            "OBSERVATIONS", "Observations", "A long or wide table of dated values for the stations.", optional=True
        ),
        *p.series_fields("OBSERVATIONS"),
        table_units("the observations"),
        *p.period(),
        p.min_coverage("A station needs observations for this share of a step."),
    ]
