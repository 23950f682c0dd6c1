"""Decides which of the layers in a download are meant, and which go with them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import InputError, listing
from ..job import Job
from ..products import catalogue
from ..products.catalogue import Product, Variable
from . import files
from .dates import find_date
from .gdal_layers import GdalLayer, file_variable
from .layer import Layer

_QUALITY_LAYER = r"(?i)(.*_)?(qc|qa|quality|reliability|summaryqa|detailedqa)(_.*)?"


@dataclass(frozen=True, eq=False)
class Selection:
    layers: list[Layer]
    others: list[Layer]
    """The product's other layers, among them the quality flags."""
    product: Product | None
    entry: Variable | None

    @property
    def variable(self) -> str:
        return self.layers[0].variable


def select(layers: Sequence[Layer], name: str, variable: str | None, product_name: str) -> Selection:
    asked = catalogue.products().get(product_name)
    groups: dict[tuple[Product | None, object], list[Layer]] = defaultdict(list)
    for layer in layers:
        named = None if layer.is_ours else catalogue.product_in(layer.origin)
        if asked in (None, named) or named is None:
            entry = _entry(layer, named or asked)
            spelling = entry if entry and not entry.loose else catalogue.plain(layer.variable).lower()
            groups[named or asked, spelling].append(layer)
    if not groups:
        raise InputError(f"{name} holds no {product_name} files. Leave PRODUCT at auto, or choose other files.")

    def selection(product: Product | None, own: list[Layer]) -> Selection:
        others = [layer for key, group in groups.items() if key[0] is product and group is not own for layer in group]
        return Selection(own, others, product, _entry(own[0], product))

    offered = [selection(product, own) for (product, _), own in groups.items()]
    wanted = _named(offered, variable) if variable else _likely(offered)
    if not wanted:
        raise InputError(f"{name} has no variable {variable!r}. Set VARIABLE to one of: {_variables(offered)}.")
    if len(products := {option.product for option in wanted}) > 1:
        names = sorted(product.name if product else "files of no known product" for product in products)
        raise InputError(
            f"{name} mixes {listing(names)}, with the variables {_variables(wanted)}. "
            "Set PRODUCT, or give one product's files."
        )
    if len(wanted) > 1:
        raise InputError(f"{name} holds several variables. Set VARIABLE to one of: {_variables(wanted)}.")
    return wanted[0]


def is_quality_layer(name: str) -> bool:
    return catalogue.matches(_QUALITY_LAYER, name)


def _entry(layer: Layer, product: Product | None) -> Variable | None:
    return None if is_quality_layer(layer.variable) else catalogue.find_variable(layer.variable, product)


def _named(offered: list[Selection], variable: str) -> list[Selection]:
    plain = catalogue.plain(variable).lower()
    return [option for option in offered if catalogue.plain(option.variable).lower() == plain] or [
        option for option in offered if option.entry and not option.entry.loose and option.entry.matches(variable)
    ]


def _likely(offered: list[Selection]) -> list[Selection]:
    """Leaves out quality flags, undated extras such as a land mask, and a known product's side layers."""
    offered = [option for option in offered if not is_quality_layer(option.variable)] or offered
    offered = [option for option in offered if any(layer.stamps is not None for layer in option.layers)] or offered
    main = [option for option in offered if option.entry and not option.entry.secondary]
    # A reanalysis has hundreds of variables, and one that the catalogue lacks is as likely to be meant.
    complete = {
        option.product
        for option in main
        if (not option.product.open_ended if option.product else option.entry and option.entry.quality)
    }
    return [option for option in offered if option in main or option.product not in complete]


def _variables(options: Iterable[Selection]) -> str:
    return listing(dict.fromkeys(option.variable for option in options), most=40)


def companions(selection: Selection, pattern: str, job: Job) -> list[Layer]:
    """The layers named like `pattern`: among those given or, failing that, in files beside them."""
    if given := [layer for layer in selection.others if catalogue.matches(pattern, layer.variable)]:
        return given
    single = [layer for layer in selection.layers if isinstance(layer, GdalLayer) and layer.count == 1]
    stamps = {layer.stamps[0] for layer in single if layer.stamps is not None}
    beside = [
        file
        for folder in {layer.path.parent for layer in single}
        for file in filter(files.is_raster, folder.iterdir())
        if catalogue.matches(pattern, file_variable(file.stem))
        and catalogue.product_in(file.name) in (selection.product, None)
        and (date := find_date(file.stem))
        and date.stamp in stamps
    ]
    return files.list_layers(beside, job)
