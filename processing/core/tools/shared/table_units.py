"""The parameter by which every table tool can be told what its numbers are in."""

from . import parameters as p
from .definition import Parameter


def table_units(values: str = "the table's values") -> Parameter:
    text = (
        f"The unit of {values}, such as degC, degF, K, 0.1 degC, mm or in. By default, what the table or its product "
        "shows. For several fields, give each its own: TMAX=degF, PRCP=in. Temperatures are converted to °C, and "
        "precipitation to mm."
    )
    return p.string("UNITS", "Units", text)
