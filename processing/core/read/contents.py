"""The names that a dialog offers for a source: a raster's variables, or a table's fields."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..cube.titles import variable_title
from ..runtime.job import Job
from .address import Address
from .cubes.reader import list_source
from .cubes.selection import Selection, likely, list_selections
from .raster_files.files import leads_to_rasters
from .table_files.reader import read_table


class Name(NamedTuple):
    name: str
    meaning: str = ""
    is_likely: bool = True
    """False for a quality layer and the like."""


def names_in(sources: Sequence[Any], job: Job) -> list[Name]:
    """Each name once, with the likely ones first. Of rasters, only the headers are read."""
    rasters = list(filter(_holds_rasters, sources))
    found = [Name(field) for item in sources if not _holds_rasters(item) for field in read_table(item, job).fields]
    if rasters:
        label, layers = list_source(rasters, job)
        usual = likely(available := list_selections(layers, label))
        found += [Name(item.variable, _meaning(item), item in usual) for item in available]
    return sorted({item.name: item for item in found}.values(), key=lambda item: not item.is_likely)


def _holds_rasters(source: Any) -> bool:
    return isinstance(source, Address) and (source.path.is_dir() or leads_to_rasters(source.path))


def _meaning(selection: Selection) -> str:
    stated = str(selection.layers[0].attributes.get("long_name", ""))
    meaning = stated or variable_title(selection.quantity)
    return "" if meaning.lower() == selection.variable.lower() else meaning
