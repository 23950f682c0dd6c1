"""The spellings of units that providers use, and their conversion."""

import re

_TEMPERATURES = {
    "K": r"(deg(rees?)?|°)?k(elvin)?",
    "degC": r"(deg(rees?)?|°|º)?(c|celsius|centigrade)|℃",
    "degF": r"(deg(rees?)?|°|º)?(f|fahrenheit)",
}
TO_CELSIUS = {"K": (1.0, -273.15), "degC": (1.0, 0.0), "degF": (5 / 9, -160 / 9)}
_MILLIMETRES = {"mm": 1.0, "kgm-2": 1.0, "kg/m2": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "inches": 25.4}
_PER_DAY = {"s": 86400.0, "sec": 86400.0, "h": 24.0, "hr": 24.0, "hour": 24.0, "d": 1.0, "day": 1.0}
_WATER = re.compile(rf"({'|'.join(_MILLIMETRES)})(?:(?:/|per)(\w+)|([a-z]+)-1)?")


def _compact(units: str) -> str:
    return re.sub(r"[\s_.*^]", "", units.lower())


def temperature_unit(units: str) -> str | None:
    return next((name for name, pattern in _TEMPERATURES.items() if re.fullmatch(pattern, _compact(units))), None)


def is_water_mass(units: str) -> bool:
    return _compact(units) in ("kgm-2", "kg/m2", "mm")


def precipitation_unit(units: str) -> tuple[float, str] | None:
    """The factor to millimetres, and what they are per: a `day`, a `month`, a `year`, or the `step` itself."""
    if not (found := _WATER.fullmatch(_compact(units))):
        return None
    factor, per = _MILLIMETRES[found[1]], found[2] or found[3] or "pentad"
    if per in _PER_DAY:
        return factor * _PER_DAY[per], "day"
    periods = {"month": "month", "mon": "month", "year": "year", "yr": "year", "pentad": "step", "dekad": "step"}
    return (factor, periods[per]) if per in periods else None
