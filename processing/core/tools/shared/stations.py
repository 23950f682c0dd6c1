"""The parameters that the tools with stations share."""

from . import parameters as p
from .definition import Parameter

_STATIONS_HELP = """Choose the weather stations: a point layer, or a table with the fields lon and lat, or x and y."""
_STATION_FIELD_HELP = """Choose the field of STATIONS that names each station. If this is empty, the field that names
    them in the observations is used."""
_OBSERVATIONS_HELP = """Choose a table of the dated values that the stations measured, with a row or a column for each
    station. Its station names must match those in STATIONS. If this is empty, Sample at stations adds no observations,
    and the other tools read them from STATIONS."""
_MIN_COVERAGE_HELP = """A station gets a value for a time step only if its observations cover this share of the step.
    With 0.5, a month needs observations on half of its days."""


def station_parameters(*, optional: bool = False) -> list[Parameter]:
    return [
        p.table("STATIONS", "Stations", _STATIONS_HELP, optional=optional),
        station_field(),
        p.table("OBSERVATIONS", "Observations", _OBSERVATIONS_HELP, optional=True),
        *p.series_fields("OBSERVATIONS"),
        p.table_units("the observations"),
        *p.period(),
        p.min_coverage(_MIN_COVERAGE_HELP),
    ]


def station_field(*, advanced: bool = False) -> Parameter:
    return p.field("STATION_FIELD", "Station name field", _STATION_FIELD_HELP, "STATIONS", advanced=advanced)
