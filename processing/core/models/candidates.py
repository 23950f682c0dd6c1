"""The variables that a user's cubes and tables can give a model, and what each measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..cube.cube import Cube
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..products import catalogue
from ..read.cubes.reader import ReadOptions, cube_of, list_source
from ..read.cubes.selection import list_selections
from ..read.series.recognition import recognise
from ..read.series.series import Series, SeriesOptions, read_series
from ..read.series.unit_columns import RECORD_SUFFIX, SUFFIX
from ..read.table_files.table import Table
from ..runtime.job import Job

_equal = partial(np.array_equal, equal_nan=True)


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


def as_candidate(variable: Cube | Series) -> CandidateInput:
    return CandidateInput(described(variable.quantity), lambda: variable)


def beside_in_file(source: Any, read_options: ReadOptions, job: Job) -> list[CandidateInput]:
    """Every variable of a raster source."""
    name, layers = list_source(source, job)
    found = []
    for option in list_selections(layers, name, read_options.product):
        entry = option.entry or catalogue.Variable("")
        quantity = described(Quantity(option.variable, entry.standard_name, depth=entry.depth))
        read = partial(cube_of, name, option, replace(read_options, units=None), job)
        found.append(CandidateInput(replace(quantity, units=""), read, is_given=False))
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


def without_repeats(given: Sequence[CandidateInput]) -> list[CandidateInput]:
    """Leaves out the input, which comes first, where it is among its drivers too.

    Names and units cannot show that alone, because different files often share them.
    """
    main, *drivers = given
    return [main, *(one for one in drivers if one.quantity != main.quantity or not _is_same(main.read(), one.read()))]


def _is_same(first: Any, second: Any) -> bool:
    """Series are compared whole, and cubes by their last step."""
    if isinstance(first, Series):
        return _equal(*(series.values[:, np.argsort(series.zones)] for series in (first, second)))
    return first.grid.matches(second.grid) and all(
        _equal(*(cube.read(window, cube.bands[-1:], Tally()) for cube in (first, second)))
        for window in first.grid.whole.split(512, 512)
    )
