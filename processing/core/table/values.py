"""Decides what the numbers in a table's field mean."""

import numpy as np

from ..cube.quantity import CELSIUS, Quantity, is_temperature
from ..job import Job
from ..products import catalogue
from .table import Table


def read_values(table: Table, field: str, label: str, units: str | None, job: Job) -> tuple[np.ndarray, Quantity]:
    """A value for each row, and what they measure. `label` is the field's name or, if that says nothing, the file's."""
    product = catalogue.product_in(table.name)
    entry = catalogue.find_variable(label, product)
    name = entry.standard_name if entry else ""
    platform = product.platform if product else entry.platform if entry else ""
    in_degrees = is_temperature(name) and not catalogue.matches(r"(?i).*_(z|z_?score|valid)(_.*)?", label)
    origin = "unknown" if catalogue.matches(r"(?i)(.*_)?forecast(_.*)?", field) else ""
    return table.numbers(field), Quantity(label, name, CELSIUS if in_degrees else "", platform=platform, origin=origin)
