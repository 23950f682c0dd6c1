"""Plain names for variables, periods and results, for layers, maps and reports alike. Light to import."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..choices import MONTHS, SEASONS
from .quantity import CELSIUS, DEGREES, PRECIPITATION, Quantity

if TYPE_CHECKING:
    from .timeline import Timeline

Theme = Literal["heat", "vegetation", "water", "other"]


class _Subject(NamedTuple):
    words: str
    short: str
    theme: Theme
    standard_name: str
    usual_names: str
    """For results that record only the variable's name."""


_LST = _Subject(
    "land surface temperature",
    "LST",
    "heat",
    "surface_temperature",
    r"(\w+_)?lst(_?(day|night))?(_\d+km|_cmg)?|st_b\d+",
)
# A file of heights is seldom called just "dem": HRdem, eu_dem_v11, srtm_90m, Bavaria-DTM.
_NOT_HEIGHTS = "slope|aspect|shade|rough|rugged|curv|twi|tpi|sun|solar|err|std"
_ELEVATION_NAMES = (
    rf"(?!.*({_NOT_HEIGHTS}))" r"(.*[\W_])?(elev(ation)?|altitude|[a-z]{0,5}dem|dtm|srtm)(\d+m?)?([\W_](v?\d+(k?m)?))*"
)
_SUBJECTS = (
    # The first few share a standard name with a later one, so only their own names find them.
    _Subject("skin temperature", "skin temperature", "heat", "", "skt|skin_temperature"),
    _Subject("maximum air temperature", "maximum air temperature", "heat", "", "tmax|tasmax|tmmx|tmx"),
    _Subject("minimum air temperature", "minimum air temperature", "heat", "", "tmin|tasmin|tmmn|tmn"),
    _Subject("dew point temperature", "dew point", "heat", "", "d2m|tdmean"),
    _LST,
    _Subject("air temperature", "air temperature", "heat", "air_temperature", "t2m|tas|tavg|tmean|air_temperature"),
    _Subject("soil temperature", "soil temperature", "heat", "soil_temperature", r"stl\d"),
    _Subject("temperature", "temperature", "heat", "temperature", "temp|temperature"),
    _Subject("vegetation index NDVI", "NDVI", "vegetation", "normalized_difference_vegetation_index", r"(\w+_)?ndvi"),
    _Subject("vegetation index EVI", "EVI", "vegetation", "enhanced_vegetation_index", r"(\w+_)?evi"),
    *(
        _Subject(f"vegetation index {index}", index, "vegetation", "", rf"(\w+_)?{index}")
        for index in ("EVI2", "kNDVI", "DVI", "MSAVI")
    ),
    _Subject("leaf area index", "leaf area index", "vegetation", "leaf_area_index", r"lai(_\d+m)?"),
    _Subject("precipitation", "precipitation", "water", PRECIPITATION, "tp|pr|ppt|prcp|precip(itation)?|rain(fall)?"),
    _Subject("precipitation index SPI", "SPI", "water", "", "spi"),
    _Subject(
        "soil moisture",
        "soil moisture",
        "water",
        "volume_fraction_of_condensed_water_in_soil",
        r"swvl\d|soil_?moisture",
    ),
    _Subject("albedo", "albedo", "other", "surface_albedo", "albedo"),
    _Subject("elevation", "elevation", "other", "surface_altitude", _ELEVATION_NAMES),
    _Subject("land cover", "land cover", "other", "land_cover", "land_?cover"),
    _Subject("population", "population", "other", "population", "population"),
)
_ANOMALY, STANDARD_ERROR = "_anomaly", "_standard_error"
_MODIS_PLATFORMS = {"MOD": "Terra", "MYD": "Aqua"}


def is_anomaly(quantity: Quantity) -> bool:
    return quantity.variable.endswith(_ANOMALY)


def _subject(quantity: Quantity) -> _Subject | None:
    name, standard_name = (text.removesuffix(_ANOMALY) for text in (quantity.variable, quantity.standard_name))
    by_name = (subject for subject in _SUBJECTS if re.fullmatch(subject.usual_names, name, re.IGNORECASE))
    by_standard = (subject for subject in _SUBJECTS if standard_name and subject.standard_name == standard_name)
    return next(by_name, None) or next(by_standard, None)


def theme(quantity: Quantity) -> Theme:
    """What kind of thing the variable is, which decides its colours."""
    subject = _subject(quantity)
    is_warmth = quantity.units in (CELSIUS, DEGREES) or quantity.units.startswith("°")
    return subject.theme if subject else "heat" if is_warmth else "other"


def _words(quantity: Quantity, *, short: bool) -> str:
    """As they stand inside a sentence. A variable that is not known keeps its own name."""
    if (measured := quantity.variable.removesuffix(STANDARD_ERROR)) != quantity.variable:
        return f"standard error of {_words(replace(quantity, variable=measured), short=short)}"
    subject = _subject(quantity)
    if subject is None or quantity.title or " " in quantity.variable:
        return quantity.title or quantity.variable or "values"
    named = re.search("(?<![a-z])(?:lst)?(day|night)(?![a-z])", quantity.variable.lower())
    overpass = (quantity.overpass or (named[1] if named else "")) if subject is _LST else ""
    time_of_day = overpass if short else {"day": "daytime", "night": "night-time"}.get(overpass, "")
    # A monthly maximum has the standard name of the mean, but must not pass for it.
    extreme = re.search("_(max|min)(imum)?(_|$)", quantity.variable.lower())
    statistic = f"{extreme[1]}imum" if extreme and "imum" not in subject.words else ""
    parts = statistic, time_of_day, subject.short if short else subject.words, "anomaly" * is_anomaly(quantity)
    return " ".join(filter(None, parts)) + (f" at {quantity.depth}" if quantity.depth else "")


def short_title(quantity: Quantity) -> str:
    """Such as "night LST" or "NDVI", for the name of a layer or the middle of a sentence."""
    return _words(quantity, short=True)


def long_title(quantity: Quantity) -> str:
    """Such as "daytime land surface temperature (Terra)", for the middle of a sentence."""
    platform = "" if " or " in quantity.platform else quantity.platform
    source = platform or _MODIS_PLATFORMS.get(quantity.product[:3], quantity.product)
    return _words(quantity, short=False) + (f" ({source})" if source else "")


def variable_title(quantity: Quantity) -> str:
    """Such as "Daytime land surface temperature (Terra)", for a heading or an axis."""
    return as_heading(long_title(quantity), quantity)


def as_heading(title: str, quantity: Quantity) -> str:
    """With a capital letter, unless it begins with the name of a variable that is not known."""
    is_own_name = _subject(quantity) is None or " " in quantity.variable
    is_own_name &= bool(quantity.variable) and not quantity.variable.endswith(STANDARD_ERROR)
    return title if is_own_name else title[:1].upper() + title[1:]


def season_name(months: tuple[int, ...]) -> str:
    """Such as "JJA", "Jul", "Nov-Mar" or "Jan, Jul", from months that count from 0. The whole year has no name."""
    chosen = set(months)
    firsts = [month for month in sorted(chosen) if (month - 1) % 12 not in chosen]
    if not firsts:
        return ""
    if season := next((name for name, members in SEASONS.items() if chosen == set(members)), None):
        return season
    if len(firsts) == 1 and len(chosen) > 1:
        return f"{MONTHS[firsts[0]]}-{MONTHS[(firsts[0] + len(chosen) - 1) % 12]}".title()
    return ", ".join(MONTHS[month].title() for month in sorted(chosen))


def period_name(timeline: "Timeline") -> str:
    """Such as "2003-2026" or "2003-2026, JJA". A raster without a date has none."""
    if timeline.is_undated:
        return ""
    first, last = timeline.years[[0, -1]]
    return ", ".join(filter(None, [f"{first}-{last}" if last > first else str(first), season_name(timeline.months)]))


def short_period(period: str) -> str:
    """From a trend's "2001 to 2020, Jun, Jul, Aug" to "2001-2020, JJA". A remark on orbit drift is kept."""
    years, *rest = period.split(", ")
    months = tuple(MONTHS.index(word.lower()) for word in rest if word.lower() in MONTHS)
    others = [word for word in rest if word.lower() not in MONTHS]
    return ", ".join(filter(None, [years.replace(" to ", "-"), season_name(months), *others]))


def source_name(quantity: Quantity) -> str:
    """Such as "MOD11A2, NASA LP DAAC"."""
    return ", ".join(filter(None, [quantity.product, quantity.credit]))


def credit_line(quantity: Quantity) -> str:
    """Such as "Data: MOD11A2, NASA LP DAAC." It is empty if the source is not known."""
    return f"Data: {source}." if (source := source_name(quantity)) else ""
