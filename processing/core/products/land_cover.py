"""The names, roles and colours of known land-cover products' classes. Light to import."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..cube.colours import shaded
from ..cube.quantity import Quantity
from .catalogue import matches, section

WATER, BUILT_UP = "water", "built-up"
ROLES = {
    WATER: ("Water", "#4a90d9"),
    BUILT_UP: ("Built-up", "#c72c10"),
    "urban-green": ("Urban green", "#e59bc9"),
    "cropland": ("Cropland", "#e6c84b"),
    "grassland": ("Grassland", "#a9d46f"),
    "shrubland": ("Shrubland", "#b08a4a"),
    "forest": ("Forest", "#1b6e35"),
    "wetland": ("Wetland", "#3aa573"),
    "bare": ("Bare ground", "#c2b09f"),
    "snow": ("Snow and ice", "#e4eef5"),
}
"""The broad kinds of cover that every product's classes fall into, each with its name and colour."""


class LandClass(NamedTuple):
    name: str
    role: str
    colour: str


def land_classes(quantity: Quantity) -> dict[int, LandClass]:
    """By code. Empty unless the values are the classes of a known product."""
    if quantity.kind != "class":
        return {}
    schemes = section("land_cover")["schemes"]
    by_product = (scheme for scheme in schemes if scheme.get("product") == quantity.product)
    by_layer = (scheme for scheme in schemes if matches(scheme.get("layer", "(?!)"), quantity.variable))
    if not (scheme := next(by_product, None) or next(by_layer, None)):
        return {}
    classes = _coloured(scheme["classes"])
    return classes | dict(enumerate(classes.values(), 1)) if scheme.get("also_numbered") else classes


def class_names(quantity: Quantity, codes: Iterable[int], *, with_codes: bool = False) -> list[str]:
    """A different name for each code. An unknown code is its own name. `with_codes` gives "Cropland (12)"."""
    known, codes = land_classes(quantity), [int(code) for code in codes]
    names = [known[code].name if code in known else str(code) for code in codes]
    uses = Counter(names)
    return [
        f"{name} ({code})" if code in known and (with_codes or uses[name] > 1) else name
        for name, code in zip(names, codes, strict=True)
    ]


def codes_with_role(quantity: Quantity, *roles: str) -> list[int]:
    return sorted(code for code, land_class in land_classes(quantity).items() if land_class.role in roles)


def _coloured(entries: Mapping[int, list[str]]) -> dict[int, LandClass]:
    """Classes that share a role get ever paler shades of its colour."""
    classes = {}
    for code, (name, role) in sorted(entries.items()):
        siblings = list(dict.fromkeys(other for other, its_role in entries.values() if its_role == role))
        paleness = 0.7 * siblings.index(name) / len(siblings)
        classes[code] = LandClass(name, role, shaded(ROLES[role][1], paleness))
    return classes
