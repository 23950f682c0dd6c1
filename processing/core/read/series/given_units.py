"""Reads the parameter UNITS: one unit, or a unit for each of several fields."""

import re

from ...cube.quantity import DEGREES, is_precipitation, is_temperature
from ...errors import InputError
from ...products.catalogue import name_key
from ...products.units import is_temperature_unit, is_water_unit


def units_for(units: str | None, field: str, standard_name: str) -> str | None:
    """What UNITS says of a field: by its name, by what it measures, or as the only unit that was given."""
    named = _parse(units)
    kind = "temperature" if is_temperature(standard_name) else "precipitation" * is_precipitation(standard_name)
    if found := named.get(name_key(field)) or (kind and named.get(kind)):
        return found
    if not (bare := named.get("")):
        return None
    if kind == "temperature" and not is_temperature_unit(bare) and bare not in ("1", DEGREES):
        raise InputError(f"UNITS cannot be {bare!r}, because {field} is a temperature. Give degC, degF, K or 0.1 degC.")
    # Saved models pass degC whatever the table holds.
    return None if standard_name and kind != "temperature" and is_temperature_unit(bare) else bare


def for_other_fields(units: str | None) -> str | None:
    """UNITS as it holds beside the value field: a lone unit is then only that of other fields of its kind."""
    named = _parse(units)
    bare = named.pop("", "")
    if kind := "temperature" if is_temperature_unit(bare) else "precipitation" * is_water_unit(bare):
        named.setdefault(kind, bare)
    return ", ".join(f"{name}={unit}" for name, unit in named.items()) or None


def only_named(units: str | None, field: str) -> str | None:
    """The part of UNITS that names this field."""
    return _parse(units).get(name_key(field))


def _parse(units: str | None) -> dict[str, str]:
    # A comma between digits is a decimal mark, as in 0,1 degC.
    parts = [part.rpartition("=") for part in re.split(r"(?<!\b0),|;", units or "") if part.strip()]
    named = {name_key(name): unit.strip() for name, _, unit in parts}
    if len(named) < len(parts) or not all(named.values()):
        raise InputError(f"UNITS must be one unit, such as degF, or pairs such as TMAX=degF, PRCP=in; not {units!r}.")
    return named
