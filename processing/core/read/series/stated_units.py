"""Finds what a table says in words about a field: in its name, in a row of units or in the notes above the header."""

import html
import re
import unicodedata

_DEGREE = r"(?:deg(?:rees?|rés?)?|grad(?:en|os?)?|graus?|°|˚)"
_PER = r"(?:\s*(?:/|per\s)\s*(?P<per>day|d|hour|hr|h|month|mon|year|yr|s)|[ _](?P<inverse>day|d|hr|h|month|s)\^?-1)?"
# Spellings that mean a unit wherever they stand.
_CLEAR = {
    "degC": rf"(?:{_DEGREE}[ _.]*)?(?:cel[cs]ius|centigrade)|{_DEGREE}[ _.]*c|oc(?=\))",
    "degF": rf"(?:{_DEGREE}[ _.]*)?fah?renheit|{_DEGREE}[ _.]*f",
    "K": rf"(?:{_DEGREE}[ _.]*)?kelvins?|{_DEGREE}[ _.]*k",
    "mm": r"mm(?![/-]dd|[/-]yy)|millimet(?:er|re)s?",
    "in": r"inch(?:es)?",
}
# These are units only alone in brackets, or at the end of a name that says what it measures.
_SHORT = {"c": "degC", "oc": "degC", "f": "degF", "of": "degF", "k": "K", "in": "in", "m": "m", "cm": "cm", "mm": "mm"}
_UNIT = re.compile(
    rf"(?:(?<![a-z])|(?=[°˚]))(?:{'|'.join(f'(?P<{unit}>{spelling})' for unit, spelling in _CLEAR.items())})"
    rf"{_PER}(?![a-z])",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"[(\[]\s*([^()\[\]]+?)\s*[)\]]")
_DIVISORS = {10: r"0[.,]1|1/10|tenths?|zehntel", 100: r"0[.,]01|1/100|hundredths?"}
# A comment mark, then the field's positions in a line of fixed width.
_DESCRIPTION_START = r'[ \t#%"]*(?:\d+- *\d+ +)?'
_DESCRIPTION_SEPARATOR = r" *[:=;,\t]| +- | {2}| (?=[A-Z])"
_MISSING = re.compile(r"(?i)missing|no[ _]?data|fill[ _]?value|fehlwert")
_CODE = re.compile(r"(?<![\w.-])(?:-[789][789.]*\d|[89]{2,}\.[89]+|[89]{3,}|-?3276[678])(?:\.0+)?(?![\w-]|\.\d)")


def _normalised(text: str) -> str:
    """Makes ℃, ºC and &#176;C all °C."""
    return unicodedata.normalize("NFKC", html.unescape(text).replace("º", "°"))


def unit_in(text: str) -> str:
    """The one unit of temperature or of water that a text names, such as `0.1 degC` or `mm/day`, or else nothing."""
    text = _normalised(text)
    found = [_spelt(text, match) for match in _UNIT.finditer(text)]
    found = found or [_SHORT[inside.lower()] for inside in _BRACKETS.findall(text) if inside.lower() in _SHORT]
    # KNMI goes on to explain a code: "(in 0.1 mm) (-1 for <0.05 mm)".
    return found[0] if len({unit.split()[-1] for unit in found}) == 1 else ""


def unit_of_cell(text: str) -> str:
    """A cell that holds nothing but a unit. One that is not of temperature or water stays as it is written."""
    text = _normalised(text).strip()
    bare = inside[1] if (inside := _BRACKETS.fullmatch(text)) else text
    return unit_in(f"({bare})") or bare.strip("-")


def unit_at_end(name: str) -> str:
    """As in temp_F, TemperatureF or precip_in."""
    found = re.search(r"[ _.,-]([A-Za-z]{1,2})$|(?<=[a-z])([CFK]|In|mm)$", name)
    return _SHORT.get((found[1] or found[2]).lower(), "") if found else ""


def without_units(name: str) -> str:
    """`tmax` of `tmax (deg c)`."""
    return _BRACKETS.sub("", name).strip() or name


def other_unit_in(name: str) -> str:
    """What stands in brackets at the end of a name, if it looks like a unit: hPa, %, m/s."""
    inside = _BRACKETS.findall(_normalised(name))
    is_unit = inside and re.fullmatch(r"%|[hk]?Pa|mb(ar)?|days?|hours?|[^\s/]{1,5}/[^\s]{1,10}", inside[-1])
    return inside[-1] if is_unit else ""


def description_of(field: str, notes: str) -> str:
    """What the notes' line for a field says of it, as in `TG = Daily mean temperature (in 0.1 degrees Celsius)`."""
    found = re.search(f"(?m)^{_DESCRIPTION_START}{re.escape(field)}(?:{_DESCRIPTION_SEPARATOR})(.+)$", notes)
    return found[1].strip() if found else ""


def units_in_notes(notes: str) -> set[str]:
    """Every unit that the notes spell out."""
    return {_spelt(line, match) for line in _normalised(notes).splitlines() for match in _UNIT.finditer(line)}


def missing_codes_in(notes: str) -> list[float]:
    """As in "missing value code is -99.9"."""
    lines = [line for line in notes.splitlines() if _MISSING.search(line)]
    return [float(code) for line in lines for code in _CODE.findall(line) if code.count(".") < 2]


def _spelt(text: str, found: re.Match[str]) -> str:
    unit = next(unit for unit in _CLEAR if found[unit])
    if per := found["per"] or found["inverse"]:
        unit += f"/{per.lower()}"
    before, after = text[: found.start()], text[found.end() :]
    for divisor, spelling in _DIVISORS.items():
        if re.search(rf"(?i)(?<![\d.<>±])(?:{spelling})(?:[ _]+of)?(?:[ _]+an?)?[ _]*$", before) or re.match(
            rf"(?i)\s*[*x\u00d7]\s*{divisor}(?!\d)", after
        ):
            return f"{1 / divisor:g} {unit}"
    return unit
