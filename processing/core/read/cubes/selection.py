"""Decides which of the layers in a download are meant, and which go with them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...cube.quantity import Quantity
from ...errors import InputError, in_words, listing
from ...products import catalogue
from ...products.catalogue import Product, Variable
from ..raster_files.gdal_layers import GdalLayer
from ..raster_files.layer import Layer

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
        first = self.layers[0]
        # A product with one variable may say nothing of it in a file's name.
        is_default = self.product and self.entry and self.entry.called and self.entry in self.product.variables
        return self.entry.called if self.entry and is_default and isinstance(first, GdalLayer) else first.variable

    @property
    def quantity(self) -> Quantity:
        """What its name alone says."""
        return Quantity(self.variable, self.entry.standard_name if self.entry else "")


def list_selections(layers: Sequence[Layer], name: str, product_name: str = "auto") -> list[Selection]:
    """Each variable of each product among the layers."""
    asked = catalogue.products().get(product_name)
    groups: dict[tuple[Product | None, object], list[Layer]] = defaultdict(list)
    for layer in layers:
        stated = None if layer.is_ours else catalogue.product_in(layer.origin)
        if asked in (None, stated) or stated is None:
            entry = _entry(layer, stated or asked)
            spelling = entry if entry and not entry.loose else catalogue.name_key(layer.variable)
            groups[stated or asked, spelling].append(layer)
    if not groups:
        raise InputError(f"{name} holds no {product_name} files. Leave PRODUCT at auto, or choose other files.")

    def selection(product: Product | None, chosen: list[Layer]) -> Selection:
        others = [
            layer for key, group in groups.items() if key[0] is product and group is not chosen for layer in group
        ]
        return Selection(chosen, others, product, _entry(chosen[0], product))

    return [selection(product, chosen) for (product, _), chosen in groups.items()]


def select(layers: Sequence[Layer], name: str, variable: str | None, product_name: str = "auto") -> Selection:
    wanted = meant(list_selections(layers, name, product_name), variable, name)
    if len(products := {option.product for option in wanted}) > 1:
        names = sorted(product.name if product else "files of no known product" for product in products)
        raise InputError(
            f"{name} mixes {in_words(names)}, with the variables {_variables(wanted)}. "
            "Set PRODUCT, or give one product's files."
        )
    if len(wanted) > 1:
        raise InputError(f"{name} holds several variables. Set VARIABLE to one of: {_variables(wanted)}.")
    _require_one_sensor(wanted[0], name)
    return wanted[0]


def meant(available: list[Selection], variable: str | None, name: str) -> list[Selection]:
    """Those that VARIABLE names or, if it is empty, the likely ones."""
    if not (wanted := named(available, variable) if variable else likely(available)):
        raise InputError(f"{name} has no variable {variable!r}. Set VARIABLE to one of: {_variables(available)}.")
    return wanted


def _require_one_sensor(selection: Selection, name: str) -> None:
    origins = " ".join(layer.origin for layer in selection.layers)
    sensors = selection.entry.sensors if selection.entry else {}
    if len(found := [sensor for sensor, pattern in sensors.items() if re.search(pattern, origins)]) > 1:
        raise InputError(
            f"{name} mixes {' with '.join(found)}, on which {selection.variable} is not the same part of the spectrum: "
            "SR_B4, for one, is near-infrared on the first and red on the second. Give one sensor's files at a time."
        )


def is_quality_layer(name: str) -> bool:
    return catalogue.matches(_QUALITY_LAYER, name)


def _entry(layer: Layer, product: Product | None) -> Variable | None:
    return None if is_quality_layer(layer.variable) else catalogue.find_variable(layer.variable, product)


def named(available: list[Selection], variable: str) -> list[Selection]:
    key = catalogue.name_key(variable)
    return [option for option in available if catalogue.name_key(option.variable) == key] or [
        option for option in available if option.entry and not option.entry.loose and option.entry.matches(variable)
    ]


def likely(available: list[Selection]) -> list[Selection]:
    """Leaves out quality flags, undated extras such as a land mask, a known product's side layers and a trend's."""
    available = [option for option in available if not is_quality_layer(option.variable)] or available
    available = [option for option in available if option.layers[0].is_ours and option.variable == "slope"] or available
    available = [item for item in available if any(layer.stamps is not None for layer in item.layers)] or available
    main = [option for option in available if _is_main(option)]
    # A reanalysis has hundreds of variables, and one that the catalogue lacks is as likely to be meant.
    complete = {option.product for option in main if not (option.product and option.product.open_ended)}
    return [option for option in available if option in main or option.product not in complete]


def _is_main(option: Selection) -> bool:
    """The catalogue lists it for its product or, with no product named, knows it well enough to mask it."""
    if not option.entry or option.entry.secondary:
        return False
    return option.entry in option.product.variables if option.product else bool(option.entry.quality)


def _variables(options: Iterable[Selection]) -> str:
    return listing(dict.fromkeys(option.variable for option in options), most=40)
