"""The parameter by which every table tool can be told what its numbers are in."""

from . import parameters as p
from .definition import Parameter


def table_units(values: str = "the table's values") -> Parameter:
    text = f"""Enter the unit of {values}, such as degC, degF, K, mm, in, or 0.1 degC for tenths of a degree. For
    several fields, name each one: TMAX=degF, PRCP=in. If this is empty, the unit is found from the table or its
    product. Temperatures are converted to °C, and precipitation to mm."""
    return p.string("UNITS", "Units", text)
