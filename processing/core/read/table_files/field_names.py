"""What the name of a field says about its role, in the spellings of weather services and of the common languages."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import lru_cache

from ...products.catalogue import name_key


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The same for names that differ only in case, accents, punctuation or a remark in brackets."""
    letters = unicodedata.normalize("NFD", re.sub(r"(?<=\S)\s*[(\[].*", "", name))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return name_key(unicodedata.normalize("NFKC", bare))


def _keys(names: str) -> tuple[str, ...]:
    return tuple(map(key, names.split()))


DATES = _keys(
    "date time datetime timestamp valid_time system:time_start date_time dates datum fecha data tarih tanggal ngày "
    "дата 日期 日付 年月日 일시 날짜 تاریخ التاريخ yyyymmdd yyyymm mess_datum local_date lst_date system:index"
)
PARTS = {
    "year": _keys(
        "year yr yyyy yy years año anio ano année an annees anno jahr jaar år rok yıl yil tahun năm "
        "год 年 年份 년 연도 سال local_year"
    ),
    "month": _keys(
        "month mo mon mm mn mth months mes mois mese monat maand månad måned miesiąc ay bulan tháng "
        "месяц 月 月份 월 ماه local_month"
    ),
    "day": _keys(
        "day dy dd da days dom día jour giorno tag dag dzień gün hari день 日 일 روز local_day day_of_month "
        "date dt tanggal ngày"
    ),
    "day of year": _keys("doy yday day_of_year dayofyear jday julian julian_day julianday jd ddd yearday dia_juliano"),
    "hour": _keys(
        "hour hr hh hours hora heure ora stunde uur saat час 时 時 시 time hhmm hrmn utc hora_utc time_utc utc_time"
    ),
    "minute": _keys("minute minutes minuto mi"),
}
_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "january jan enero ene janeiro janvier janv januar jän gennaio gen januari ocak январь янв",
            "february feb febrero fevereiro fev février févr februar febbraio februari şubat февраль фев",
            "march mar marzo março mars märz mär mrz maart mrt maret mart март мар",
            "april apr abril abr avril avr aprile nisan апрель апр",
            "may mayo maio mai maggio mag mei maj mayıs май",
            "june jun junio junho juin juni giugno giu haziran июнь июн",
            "july jul julio julho juillet juil juli luglio lug temmuz июль июл",
            "august aug agosto ago août augustus augusti agustus agu ağustos август авг",
            "september sep sept septiembre setiembre setembro set septembre settembre eylül сентябрь сен",
            "october oct octubre outubro out octobre oktober okt ottobre ott ekim октябрь окт",
            "november nov noviembre novembro novembre kasım ноябрь ноя",
            "december dec diciembre dic dezembro dez décembre dezember dicembre desember des aralık декабрь дек",
        ),
        start=1,
    )
    for name in _keys(names)
}
SUMMARIES = _keys(
    "total totals sum mean means average avg median min max minimum maximum std sd stdev count normal normals "
    "annual ann year grand_total media média promedio moyenne mittel summe anual итого 合计 平均"
)
"""What a row that sums up the others is called."""

_STATION = r"(stations?|stn|sta|stat|st|site|gauge|estacion|estacao|stazione|istasyon|wmo|wban|zone)"
_LABEL = r"(id|ids|no|nr|num|number|code|name|nom|nombre|nome|cod|codigo|index)"
_STATION_NAME = re.compile(
    rf"(?!stat?$|st$){_STATION}|{_STATION}_?{_LABEL}|{_LABEL}_?{_STATION}|(climate|bureau_of_meteorology_station)_{_LABEL}"
    r"|num_poste|indicativo|usaf|станция|站号|区站号|站名|站点|地点|지점|지점명"
)
_PLACE = r"(point|location|city|town|district|county|province|state|region|country|basin|plot|category|adm\d)"
_PLACE_NAME = re.compile(rf"id|nr|code|cod|codigo|name|objectid|geoid|fips|.+_(id|code)|{_PLACE}(_?{_LABEL})?")
LONGITUDES, LATITUDES = _keys("lon longitude long lng longitud"), _keys("lat latitude latitud")
# The last two are what ArcGIS and QGIS call the coordinates that they add.
EASTINGS, NORTHINGS = _keys("x easting point_x xcoord"), _keys("y northing point_y ycoord")
_COORDINATES = "|".join(LONGITUDES + LATITUDES + EASTINGS + NORTHINGS)
_POSITION = re.compile(rf"({_STATION}_)?({_COORDINATES}|elevation|elev|ele|altitude|alt|altitud)|geo|wkt|geometry")
_BOOKKEEPING = re.compile(r"system_index|fid|field_\d+|unnamed_\d+|index|record|eor|modis_tile|.*_(line_y|sample_x)_.*")
_REMARK = re.compile(
    r"(.*_)?(flags?|[mqs]flag\d*|attributes|quality|kvalitet|qualitat|calidad|qualite|qc|qa|units?|notes?|comments?|remarks?)(_.*)?|q_.+|qn(_.+)?|souid"
)
_VARIABLE_NAMES = _keys("variable parameter element datatype dataset band")


def month_number(name: str) -> int | None:
    return _MONTHS.get(key(name))


def names_time(name: str) -> bool:
    return key(name) in DATES or any(key(name) in PARTS[part] for part in ("year", "month", "day", "day of year"))


def names_station(name: str) -> bool:
    return _STATION_NAME.fullmatch(key(name)) is not None


def names_place(name: str) -> bool:
    """A station, or anything else that may tell zones apart."""
    return names_station(name) or _PLACE_NAME.fullmatch(key(name)) is not None


def in_brackets(name: str) -> str:
    """What a name such as `Jan (mm)` says of its unit."""
    return found[1] if (found := re.search(r"[(\[](.*)[)\]]$", name)) else ""


def names_position(name: str) -> bool:
    return _POSITION.fullmatch(key(name)) is not None


def names_bookkeeping(name: str) -> bool:
    """A row number or the like, which a program added."""
    return _BOOKKEEPING.fullmatch(key(name)) is not None


def names_remark(name: str) -> bool:
    """A flag, a unit or a note about another field."""
    return _REMARK.fullmatch(key(name)) is not None


def names_variables(name: str) -> bool:
    """A field that says which variable each row holds."""
    return key(name) in _VARIABLE_NAMES
