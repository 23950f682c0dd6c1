"""The spellings of units that providers use, and their conversion."""

import re

_TEMPERATURES = {
    "K": r"(deg(rees?)?|°)?k(elvins?)?",
    "degC": r"(deg(rees?)?|°|º|o)?(c|celsius|celcius|centigrade)|℃",
    "degF": r"(deg(rees?)?|°|º|o)?(f|fahrenheit)|℉",
}
TO_CELSIUS = {"K": (1.0, -273.15), "degC": (1.0, 0.0), "degF": (5 / 9, -160 / 9)}
_MILLIMETRES = {
    r"mm|millimet(?:er|re)s?|kg/?m-?2|l/m2": 1.0,
    r"cm|centimet(?:er|re)s?": 10.0,
    r"m|met(?:er|re)s?": 1000.0,
    r"in|inch|inches": 25.4,
}
# What a rate is multiplied by, and the period that it is then an amount of.
_PERIODS = {
    r"s|sec|second": (86400.0, "day"),
    r"h|hrs?|hours?": (24.0, "day"),
    r"d|days?": (1.0, "day"),
    r"m|mo|mon|month": (1.0, "month"),
    r"a|y|yr|year|annum": (1.0, "year"),
}
_WORDS_FOR_FACTORS = {"tenths": 0.1, "hundredths": 0.01, "thousandths": 0.001}
_LEADING_FACTOR = re.compile(
    rf"(0[.,]\d*[1-9]|1/10+|{'|'.join(_WORDS_FOR_FACTORS)})\s*(?:of\s+(?:an?\s+)?|\*\s*)?(.+)", re.I
)
_TRAILING_FACTOR = re.compile(r"(.+?)\s*[*/x\u00d7]\s*(10+|0\.0*1)", re.I)


def split_factor(units: str) -> tuple[float, str]:
    """`0.1 degC`, `tenths of degC`, `degC/10` and `degC x 10` all say that a stored 1 is 0.1 degC."""
    units = units.strip()
    units = units[1:-1].strip() if units[:1] + units[-1:] in ("[]", "()") else units
    if re.fullmatch(r"0\.\d*[1-9]", units):
        return float(units), "1"
    if found := _LEADING_FACTOR.fullmatch(units):
        factor, base = found[1].lower(), found[2]
    elif found := _TRAILING_FACTOR.fullmatch(units):
        base, factor = found[1], found[2]
    else:
        return 1.0, units
    number = _WORDS_FOR_FACTORS.get(factor) or float(factor.removeprefix("1/").replace(",", "."))
    return min(number, 1 / number), base


def _compact(units: str) -> str:
    return re.sub(r"[\s_.*^()\[\]{}]|of water( equivalent)?", "", units.lower().replace("²", "2"))


def temperature_unit(units: str) -> str | None:
    return next((name for name, pattern in _TEMPERATURES.items() if re.fullmatch(pattern, _compact(units))), None)


def is_temperature_unit(units: str) -> bool:
    return bool(temperature_unit(split_factor(units)[1]))


def is_water_unit(units: str) -> bool:
    return bool(precipitation_unit(split_factor(units)[1]))


def is_water_mass(units: str) -> bool:
    return precipitation_unit(units) == (1.0, "step")


def precipitation_unit(units: str) -> tuple[float, str] | None:
    """The factor to millimetres, and what they are per: a `day`, a `month`, a `year`, or the `step` itself."""
    for depth, millimetres in _MILLIMETRES.items():
        if re.fullmatch(rf"(?:{depth})(?:(?:/|per)(?:pentad|dekad|week|(?:time)?step))?", _compact(units)):
            return millimetres, "step"
        for period, (factor, per) in _PERIODS.items():
            # mm/day, kg/(m2 s) and mm day-1
            rate = rf"(?:/|per|(?<=/m2)|(?=.*-1$))(?P<count>[1-9]\d*)?(?:{period})(?:-1)?"
            if found := re.fullmatch(rf"(?:{depth}){rate}", _compact(units)):
                return millimetres * factor / int(found["count"] or 1), per
    return None
