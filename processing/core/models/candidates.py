"""The variables that a user's cubes and tables offer a model, and what each measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..cube.cube import Cube
from ..cube.quantity import Quantity
from ..products import catalogue
from ..read.cubes.reader import ReadOptions, cube_of, list_source
from ..read.cubes.selection import list_selections
from ..read.series.recognition import recognise
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.series.unit_columns import RECORD_SUFFIX, SUFFIX
from ..read.table_files.table import Table
from ..runtime.job import Job


@dataclass(frozen=True, eq=False)
class CandidateInput:
    quantity: Quantity
    read: Callable[[], Any]
    """Gives the Cube or the Series."""
    is_given: bool = True
    """The user named it. The rest are found beside the input, and read only if a model wants them."""

    @property
    def name(self) -> str:
        return self.quantity.variable


def described(quantity: Quantity) -> Quantity:
    """Fills in from the name what the tags leave open. A name gives no unit."""
    known = catalogue.find_column(quantity.variable)
    if known and quantity.standard_name in ("", "temperature", known.standard_name):
        name = known.standard_name or quantity.standard_name
        quantity = replace(quantity, standard_name=name, depth=quantity.depth or known.depth)
    return quantity


def cube_offer(cube: Cube) -> CandidateInput:
    return CandidateInput(described(cube.quantity), lambda: cube)


def series_offer(series: Series) -> CandidateInput:
    return CandidateInput(described(series.quantity), lambda: series)


def beside_in_file(source: Any, reading: ReadOptions, job: Job) -> list[CandidateInput]:
    """Every variable of a raster source."""
    name, layers = list_source(source, job)
    found = []
    for option in list_selections(layers, name, reading.product):
        entry = option.entry or catalogue.Variable("")
        quantity = described(Quantity(option.variable, entry.standard_name, depth=entry.depth))
        found.append(
            CandidateInput(
                replace(quantity, units=""), partial(cube_of, name, option, replace(reading, units=None), job), False
            )
        )
    return found


def beside_in_table(table: Table, fields: SeriesOptions, job: Job) -> list[CandidateInput]:
    """Every field of a table that has values."""
    return [
        CandidateInput(
            described(Quantity(field, recognise(table, field, field).standard_name)),
            partial(read_series, table, replace(fields, value_field=field), job),
            False,
        )
        for field in table.fields
        if table.frame[field].notna().any() and not field.endswith(("_valid", "_std", SUFFIX, RECORD_SUFFIX))
    ]


def without_repeats(found: Sequence[CandidateInput]) -> list[CandidateInput]:
    """Leaves out what was found beside the input and given as well, and the input among its own drivers."""
    given = {offer.name for offer in found if offer.is_given}
    rest = [offer for offer in found[1:] if offer.quantity != found[0].quantity]
    return [found[0], *(offer for offer in rest if offer.is_given or offer.name not in given)]
