"""Looks products and their layers up in catalogue.yaml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml


@dataclass(frozen=True, eq=False)
class Variable:
    names: str
    called: str = ""
    """The variable's name where a file's name gives only the product."""
    standard_name: str = ""
    units: str = ""
    """With a factor, as in `0.1 degC`, it holds for whole numbers in a file that has no scale tag."""
    scale: float | None = None
    offset: float = 0.0
    fill: float | None = None
    valid: tuple[float, float] | None = None
    largest: float = 0.0
    """Values beyond this are still in their stored form and need `scale`."""
    quality: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The rule for each pattern of quality layer, in order of preference."""
    clouds: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The same for a cloud layer, which masks as well."""
    sensors: Mapping[str, str] = field(default_factory=dict)
    """Where the name stands for another band on each sensor: the pattern of each sensor's files."""
    depth: str = ""
    kind: str = "continuous"
    platform: str = ""
    """What the name alone says of the satellite."""
    climatology: str = ""
    """The layer to add, where the values are anomalies."""
    ecmwf_accumulation: bool = False
    loose: bool = False
    """The names cover several variables rather than spellings of one."""
    secondary: bool = False
    """Read only when asked for by name."""

    def matches(self, name: str) -> bool:
        return matches(self.names, name)


@dataclass(frozen=True, eq=False)
class Product:
    name: str
    variables: tuple[Variable, ...]
    match: str
    layer: str = ""
    """Its first group finds the variable in a file's name."""
    step: str | None = None
    start_hours: float = 0.0
    """Added to the time in a file's name to give the start of its step."""
    date: str | None = None
    platform: str = ""
    credit: str = ""
    scenes_overlap: bool = False
    """Scenes of one date may differ where they overlap."""
    open_ended: bool = False
    """It has main variables that the catalogue does not list."""


@cache
def _document() -> dict[str, Any]:
    """The other files continue catalogue.yaml, and may use its anchors."""
    text = "\n".join(path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.yaml")))
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # nosec B506: both loaders are safe


def section(name: str) -> dict[str, Any]:
    return _document()[name]


def products(section: str = "products") -> dict[str, Product]:
    """The gridded products or, from the section `table_products`, those that come only as tables."""
    return _products(section)


@cache
def _products(section: str) -> dict[str, Product]:
    def product(name: str, entry: dict[str, Any]) -> Product:
        variables = tuple(Variable(**variable) for variable in entry["variables"])
        return Product(**{"match": rf"{name}(?![a-z\d])", **entry, "name": name, "variables": variables})

    return {name: product(name, entry) for name, entry in _document().get(section, {}).items()}


@cache
def _unnamed() -> tuple[Variable, ...]:
    *specific, common = _document()["unnamed"]
    entries = [entry for group in specific for entry in group if not entry.get("loose") or entry.get("secondary")]
    return tuple(Variable(**entry) for entry in entries + common)


@cache
def _product_pattern(section: str) -> re.Pattern[str]:
    choices = "|".join(f"(?P<p{index}>{product.match})" for index, product in enumerate(products(section).values()))
    return re.compile(f"(?<![a-z])(?:{choices or '(?!)'})", re.IGNORECASE)


def product_in(text: str, section: str = "products") -> Product | None:
    found = _product_pattern(section).search(text)
    return list(products(section).values())[int(str(found.lastgroup)[1:])] if found else None


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Evens out the spellings of a layer's name: AppEEARS writes "1 km 16 days EVI" as "_1_km_16_days_EVI"."""
    return re.sub(r"[\W_]+", "_", name).strip("_")


def name_key(name: str) -> str:
    """The same for names that differ only in case or punctuation."""
    return plain(name).lower()


def matches(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, plain(name)) is not None


@lru_cache(maxsize=4096)
def find_variable(name: str, product: Product | None) -> Variable | None:
    found = (entry for entry in (*(product.variables if product else ()), *_unnamed()) if entry.matches(name))
    is_derived = matches(_document()["derived"], name)
    return next((entry for entry in found if not (is_derived and (entry.loose or entry.called))), None)


def find_column(name: str) -> Variable | None:
    """What a name says of a model's input. It decides nothing about how the values are read."""
    for entry in _document()["model_inputs"]:
        if found := re.fullmatch(entry["names"], plain(name)):
            return Variable(**entry | {"depth": found.expand(entry.get("depth", ""))})
    return find_variable(name, None) or next((entry for entry in _loose_inputs() if entry.matches(name)), None)


def _loose_inputs() -> list[Variable]:
    return [Variable(**entry) for entry in _document()["loose_model_inputs"]]


@lru_cache(maxsize=4096)
def variable_in(text: str) -> str | None:
    """The name of a known layer within a file's or a band's name."""
    product = product_in(text)
    if product and product.layer and (found := re.search(product.layer, text, re.IGNORECASE)):
        return found[1]
    found = re.search(f"(?<![A-Za-z])(?:{'|'.join(_document()['names_in_files'])})(?![A-Za-z])", plain(text))
    return found[0] if found else None
