"""The choices that several parts share, and their checks. Light to import, so the toolbox loads without the science."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from .errors import InputError, in_words

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
STEPS = ("auto", "day", "week", "8-day", "16-day", "pentad", "month", "season", "year", "dekad", "hour")
ZONE_STATISTICS = ("mean", "sum", "min", "max", "std", "median", "valid")
TESTS = ("autocorrelated", "original", "hamed-rao", "seasonal")
TABLE_TESTS = (*TESTS, "yue-wang", "pre-whitening", "trend-free-pre-whitening", "correlated-seasonal")
CLASS_METHODS = ("equal", "quantile", "natural", "geometric", "sd")
MOST_CUTS = 30
"""The most classes into which a continuous factor is cut."""
_GENERAL_MODELS = ("auto", "monthly", "monthly-drivers", "yearly", "soil-daily")
TABLE_MODELS = (*_GENERAL_MODELS, "baseline")
MODELS = (*_GENERAL_MODELS, "weather-iberia-winter", "baseline")
AIR_MODELS = ("air-croatia",)
ALL = "all"
"""The season, zone or region that stands for the whole."""
SEASONS = {ALL: (), "DJF": (0, 1, 11), "MAM": (2, 3, 4), "JJA": (5, 6, 7), "SON": (8, 9, 10)}


def choose(name: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} cannot be {value!r}. Choose from: {', '.join(options)}.")
    return value


def choose_several(name: str, values: str | Iterable[str] | None, options: Sequence[str]) -> tuple[str, ...]:
    """Reads a list or a comma-separated text, and returns the choices in the options' order."""
    items = values.split(",") if isinstance(values, str) else values or ()
    chosen = {choose(name, str(item).strip().lower(), options) for item in items if item != ""}
    return tuple(option for option in options if option in chosen)


def month_numbers(months: str | Iterable[str] | None) -> tuple[int, ...]:
    """Month names as numbers from 0 to 11. Empty stands for the whole year."""
    numbers = tuple(MONTHS.index(month) for month in choose_several("MONTHS", months, MONTHS))
    return numbers if len(numbers) < len(MONTHS) else ()


def require_between(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        least, most = (f"{limit:f}".rstrip("0").rstrip(".") for limit in (low, high))
        raise InputError(f"{name} must be between {least} and {most}, not {value:.12g}.")


def require_ending(path: PurePath, *endings: str) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot write {path.name}: its name must end in {in_words(endings, conjunction='or')}.")


def comma_separated(text: str | None) -> list[str]:
    return [part.strip() for part in (text or "").split(",") if part.strip()]
