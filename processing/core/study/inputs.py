"""Opens a study's files, and finds from their contents what each is for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..cube.cube import Cube
from ..cube.quantity import is_temperature
from ..cube.titles import short_title, theme
from ..errors import InputError, listing
from ..products.catalogue import product_in
from ..read.cubes.reader import ReadOptions, cube_of, list_source, picked_variable
from ..read.cubes.selection import Selection, likely, list_selections, named, select
from ..read.raster_files.layer import Layer
from ..runtime.job import Job

_ELEVATION, _LAND_COVER = "elevation", "land cover"


@dataclass(frozen=True, eq=False)
class Inputs:
    temperature: Cube
    factors: list[Cube]
    """Everything that may explain it."""

    @property
    def drivers(self) -> list[Cube]:
        """The factors that change with time, such as vegetation and rain."""
        return [cube for cube in self.factors if len(cube) > 1 and cube.quantity.kind != "class"]

    @property
    def land_cover(self) -> Cube | None:
        return next((cube for cube in self.factors if cube.quantity.kind == "class"), None)

    @property
    def elevation(self) -> Cube | None:
        return next((cube for cube in self.factors if short_title(cube.quantity) == _ELEVATION), None)


class _Variable(NamedTuple):
    source: str
    selection: Selection

    @property
    def is_temperature(self) -> bool:
        return bool(self.selection.entry and is_temperature(self.selection.entry.standard_name))

    @property
    def is_unknown_record(self) -> bool:
        return not self.selection.entry and sum(layer.count for layer in self.selection.layers) > 1


def open_inputs(sources: Sequence[Any], factor_sources: Sequence[Any], options: ReadOptions, job: Job) -> Inputs:
    """Only headers and small samples are read. `options` describe the temperature."""
    given = _variables(sources, options.variable, job)
    chosen = _the_temperature(given, options.variable)
    selection = select(
        [*chosen.selection.layers, *chosen.selection.others], chosen.source, chosen.selection.variable, options.product
    )
    temperature = cube_of(chosen.source, selection, options, job)
    if theme(temperature.quantity) != "heat":
        advice = (
            "Add a record of temperature." if selection.entry else "If these are °C, kelvin or °F, say so in UNITS."
        )
        raise InputError(
            f"A study needs a temperature, but {chosen.source} holds {short_title(temperature.quantity)}. "
            f"{advice} Warming trend and Seasonal trends work on any variable."
        )
    if temperature.quantity.origin:
        raise InputError(f"{chosen.source} is a forecast. A study needs observations.")
    # That night follows day explains nothing, so another temperature counts only if it is given as a factor.
    others = [variable for variable in given if variable is not chosen and not variable.is_temperature]
    plain = replace(ReadOptions(allow_undated=True), quality=options.quality, drift=options.drift)
    return Inputs(
        temperature, [cube_of(*item, plain, job) for item in [*others, *_variables(factor_sources, None, job)]]
    )


def _the_temperature(given: Sequence[_Variable], name: str | None) -> _Variable:
    if name:
        found = [variable for variable in given if named([variable.selection], name)]
    else:
        found = [variable for variable in given if variable.is_temperature]
        found = found or [variable for variable in given if variable.is_unknown_record] or list(given[:1])
    if len(found) == 1:
        return found[0]
    names = [variable.selection.variable for variable in found or given]
    if not found:
        raise InputError(f"No input has the variable {name!r}. Set VARIABLE to one of: {listing(names, 40)}.")
    if len(set(names)) == len(names):
        raise InputError(f"A study is about one temperature. Set VARIABLE to one of: {listing(names, 40)}.")
    raise InputError(
        f"A study is about one temperature, but there is one in each of {listing(item.source for item in found)}. "
        "If they are parts of one record, join them with Build cube from downloads. "
        "Otherwise keep one in INPUT, and move the others to FACTORS."
    )


def _variables(sources: Sequence[Any], asked: str | None, job: Job) -> list[_Variable]:
    """The main variables of each download, any elevation or land cover beside them, and the one that was asked for."""
    found = []
    for label, layers, picked in _downloads(sources, job):
        available = list_selections(layers, label)
        main = named(available, picked) if picked else likely(available)
        kinds = {_kind(option) for option in main}
        extras = [option for option in available if not picked and _kind(option) in {_ELEVATION, _LAND_COVER} - kinds]
        wanted = [*main, *extras, *(named(available, asked) if asked else ())]
        found += [_Variable(label, option) for option in dict.fromkeys(wanted)]
    return found


def _kind(selection: Selection) -> str:
    return short_title(selection.quantity)


def _downloads(sources: Sequence[Any], job: Job) -> list[tuple[str, list[Layer], str | None]]:
    """Files of one product, or with the same variables, belong together. A cube, a layer or an array stands alone."""
    alone = [source for source in sources if hasattr(source, "dims") or picked_variable(source)]
    files = [source for source in sources if not any(source is other for other in alone)]
    listed, variables = list_source(files, job)[1] if files else [], defaultdict(set)
    for layer in listed:
        variables[layer.path].add(layer.variable)
    groups: dict[object, list[Layer]] = defaultdict(list)
    for layer in listed:
        download = layer.path if layer.is_ours else product_in(layer.origin) or frozenset(variables[layer.path])
        groups[download].append(layer)
    return [
        *((_label(layers), layers, None) for layers in groups.values()),
        *((*list_source(source, job), picked_variable(source)) for source in alone),
    ]


def _label(layers: Sequence[Layer]) -> str:
    more = len({layer.path for layer in layers}) - 1
    return layers[0].path.name + f" (and {more:,} more)" * bool(more)
