"""Recognises the product that a table comes from, and the catalogue's entry for one of its fields."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ...products import catalogue
from ...products.catalogue import Product, Variable
from ..table_files.table import Table
from . import stated_units
from .unit_columns import SUFFIX, units_field

_SECTION = "table_products"
_CLIMATE_DATA_ONLINE = "NOAA Climate Data Online"
# AppEEARS leads each layer's name with its product and version: MOD11A2_061_LST_Day_1km.
_APPEEARS_FIELD = re.compile(r"(?P<prefix>(?P<product>[A-Z][A-Z\d_]+?)_(?P<version>\d{3})_+)(?P<layer>.+)")
_HOTTEST_CELSIUS = 57
_FORECAST_FIELDS = ("forecast", "lower", "upper")


@dataclass(frozen=True)
class Recognised:
    product: Product | None
    entry: Variable | None
    prefix: str = ""
    """What leads the names of the fields of this product."""
    is_ours: bool = False
    """LandTherm wrote the values, so a provider's scale, fill and unit no longer hold."""

    @property
    def standard_name(self) -> str:
        return self.entry.standard_name if self.entry else ""

    def quality_field(self, table: Table, patterns: list[str]) -> tuple[str, str] | None:
        """The first pattern that a field of the same product matches, and that field."""
        layers = {field: field.removeprefix(self.prefix) for field in table.fields if field.startswith(self.prefix)}
        found = (
            (pattern, field) for pattern in patterns for field in layers if catalogue.matches(pattern, layers[field])
        )
        return next(found, None)


def recognise(table: Table, field: str, label: str) -> Recognised:
    if field in _FORECAST_FIELDS and {"origin", "lead", "variable"} <= set(table.fields):
        names = table.frame["variable"].dropna().unique()
        return Recognised(None, _only_the_name(str(names[0])) if len(names) == 1 else None, is_ours=True)
    if _is_in_a_series_table(table, field):
        return Recognised(None, _only_the_name(field), is_ours=True)
    if parts := _APPEEARS_FIELD.fullmatch(field):
        product = catalogue.product_in(f"{parts['product']}.{parts['version']}_")
        if entry := catalogue.find_variable(parts["layer"], product):
            return Recognised(product, entry, parts["prefix"])
    product = _table_product(table) or catalogue.product_in(table.name)
    return Recognised(product, _entry(table, field, label, product))


def _entry(table: Table, field: str, label: str, product: Product | None) -> Variable | None:
    listed = product.variables if product else ()
    name = stated_units.without_units(label)
    if entry := _by_name(name, product):
        return entry
    is_nameless = label != field
    if is_nameless and (entry := next((entry for entry in listed if entry.matches("value")), None)):
        return entry
    if is_nameless and table.sheet and (entry := _by_name(stated_units.without_units(table.sheet), None)):
        return entry
    # Words about a field count only with a unit: "Precipitation duration (in 0.1 hour)" is no rain.
    description = (
        stated_units.description_of(field, table.notes) or table.notes.strip().partition("\n")[0] * is_nameless
    )
    return _by_name(description, None) if stated_units.unit_in(description) else None


def _by_name(name: str, product: Product | None) -> Variable | None:
    return catalogue.find_variable(name, product) or catalogue.find_variable(
        name, catalogue.products(_SECTION)["any table"]
    )


def _only_the_name(name: str) -> Variable | None:
    entry = _by_name(name, None) or catalogue.find_column(name)
    return entry and Variable(name, standard_name=entry.standard_name, depth=entry.depth, platform=entry.platform)


def _is_in_a_series_table(table: Table, field: str) -> bool:
    if field + "_valid" in table.fields:
        return {"zone", "date"} <= set(table.fields)
    return {"zone", "date"} <= set(table.fields) and (units_field(table, field) or "").endswith(SUFFIX)


def _table_product(table: Table) -> Product | None:
    product = catalogue.product_in(f"{table.name}\n{','.join(table.fields)}\n{table.notes}", _SECTION)
    if product and product.name == _CLIMATE_DATA_ONLINE and not _shows_fahrenheit(table, product):
        return None
    return product


def _shows_fahrenheit(table: Table, product: Product) -> bool:
    """The site offers °F with inches or °C with millimetres, and does not say which was chosen."""
    fields = [field for field in table.fields if product.variables[0].matches(field)]
    rows = replace(table, frame=table.frame[fields].iloc[:: len(table) // 2000 + 1])
    highest = np.fmax.reduce(np.concatenate([[np.nan], *map(rows.numbers, fields)]))
    return bool(_HOTTEST_CELSIUS < highest < _HOTTEST_CELSIUS * 1.8 + 32)
