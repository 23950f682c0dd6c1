"""Works out which variable and which date each band of a GDAL raster holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...cube import steps
from ...cube.cube import FORMAT_TAG
from ...cube.dates import find_date
from ...fileio.gdal_io import Reader
from ...products import catalogue
from . import vrt

# Parts of a name that tell tiles or numbered files apart, not variables.
_COPY_MARKS = re.compile(
    r"_aid\d+|-\d{10}-\d{10}|h\d\dv\d\d|L[CTEOM]0\d_L1[A-Z]{2}_\d{6}_+\d\d_(T\d|RT)|"
    r"\d{13}|^\d+_|_(?=[a-f]*\d)[0-9a-f]{8}$|[ _]?\(\d+\)$"
)
_SERIAL_NUMBER = re.compile(r"(?<=^[A-Za-z])\d+$|(^|[_ -])\d+$")
_NASA_PREFIX = re.compile(r"^(M[OYC]D|VNP|VJ[12])\d\d[A-Z]\d[DN]?([._]+0\d\d)?")
_UNNAMED_BAND = re.compile(r"(band|b|layer|lyr|x)?[ _.]?\d*", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d)?")


class Band(NamedTuple):
    number: int
    variable: str
    tags: dict[str, str]
    stamp: np.datetime64 | None = None
    end: np.datetime64 | None = None
    step: str | None = None
    dated_by: str = ""
    source: str = ""
    """A further name in which to look for the product."""


def band_labels(dataset: Reader, path: Path, variable: str | None) -> list[list[Band]]:
    """The bands of each variable. Bands that state different units are kept apart."""
    stem = path.name.removesuffix(".gz").rpartition(".")[0]
    by_variable: dict[tuple[str, str | None], list[Band]] = defaultdict(list)
    for band in _grib_bands(dataset) if dataset.driver == "GRIB" else _named_bands(dataset, stem, variable):
        by_variable[band.variable, band.tags.get("units")].append(band)
    tags = dataset.tags()
    if FORMAT_TAG in tags:
        return list(by_variable.values())
    return [_dated_by_file(bands, stem, tags) for bands in by_variable.values()]


def _named_bands(dataset: Reader, stem: str, variable: str | None) -> Iterator[Band]:
    file_tags, units = dataset.tags(), dataset.units
    sources = vrt.band_sources(dataset.tags(ns="xml:VRT").popitem()[1]) if dataset.driver == "VRT" else {}
    # A result that is no cube, such as a trend, has a different variable in each band.
    variable = variable or (None if FORMAT_TAG in file_tags and "step" not in file_tags else file_tags.get("variable"))
    for index, description in enumerate(text or "" for text in dataset.descriptions):
        tags, source = dataset.tags(index + 1), sources.get(index, "")
        tags = {"units": units[index]} | tags if units[index] else tags
        if (
            variable
            and _ISO_DATE.fullmatch(tags.get("start_time", ""))
            and _ISO_DATE.fullmatch(tags.get("end_time", ""))
        ):
            start, end = np.datetime64(tags["start_time"], "s"), np.datetime64(tags["end_time"], "s")
            yield Band(index, variable, tags, start, end, file_tags.get("step"), "the bands' tags")
            continue
        date, dated_by = find_date(tags.get("start_time") or description), "the bands' names"
        name = variable or tags.get("NETCDF_VARNAME") or (description and catalogue.variable_in(description))
        name = name or _band_variable(date.rest if date else description)
        band = Band(index, name or file_variable(source or stem), tags, source=source or description)
        if date is None and (stamp := _netcdf_time(tags, file_tags)) is not None:
            yield band._replace(stamp=stamp, dated_by="the time axis of the NetCDF file that it was made from")
            continue
        if date is None:
            date, dated_by = find_date(source), "the names of the VRT's sources"
        yield band._replace(stamp=date.stamp, step=date.step, dated_by=dated_by) if date else band


def _netcdf_time(tags: dict[str, str], file_tags: dict[str, str]) -> np.datetime64 | None:
    """GDAL keeps the time axis in tags when it converts a NetCDF file."""
    for axis in (key.removeprefix("NETCDF_DIM_") for key in tags if key.startswith("NETCDF_DIM_")):
        if " since " in (units := file_tags.get(f"{axis}#units", "")):
            from .cf_time import decode_times  # xarray takes half a second to import

            value, calendar = float(tags[f"NETCDF_DIM_{axis}"]), file_tags.get(f"{axis}#calendar", "standard")
            stamps = decode_times(np.array([value]), units, calendar)
            return None if stamps is None else stamps[0]
    return None


def _dated_by_file(bands: list[Band], stem: str, tags: dict[str, str]) -> list[Band]:
    """A single band takes the date in the file's name. So do a known variable's months or days, if all are there."""
    date = find_date(stem) or find_date(tags.get("RANGEBEGINNINGDATE", ""))
    if date is None or any(band.stamp is not None for band in bands):
        return bands
    if len(bands) == 1:
        return [bands[0]._replace(stamp=date.stamp, step=date.step, dated_by="the file's name")]
    if date.step in steps.MONTHS_IN and catalogue.find_variable(bands[0].variable, catalogue.product_in(stem)):
        last = steps.following(steps.seconds([date.stamp]), date.step)[0] - steps.HOUR
        for step in ("month", "day"):
            if len(stamps := steps.sequence(date.stamp, last, step)) == len(bands):
                dated_by = "the file's name and its number of bands"
                return [
                    band._replace(stamp=stamp, step=step, dated_by=dated_by)
                    for band, stamp in zip(bands, stamps, strict=True)
                ]
    return bands


def _grib_bands(dataset: Reader) -> Iterator[Band]:
    """An element that comes on several levels is a variable on each."""
    messages = [dataset.tags(index + 1) for index in range(dataset.count)]
    levels = defaultdict(set)
    for tags in messages:
        levels[tags["GRIB_ELEMENT"]].add(tags["GRIB_SHORT_NAME"])
    for index, tags in enumerate(messages):
        element, units = tags["GRIB_ELEMENT"], tags["GRIB_UNIT"].strip("[]")
        name = catalogue.plain(f"{element}_{tags['GRIB_SHORT_NAME']}" if len(levels[element]) > 1 else element)
        # GDAL calls every temperature Celsius, but leaves those of ECMWF's first edition in kelvin.
        meaning = {"standard_name": "temperature"} if units == "C" else {"units": units}
        meaning["long_name"] = tags["GRIB_COMMENT"].rpartition(" [")[0]
        valid = np.datetime64(int(tags["GRIB_VALID_TIME"].split()[0]), "s")
        band = Band(index, name, meaning, valid, dated_by="the GRIB messages' valid times")
        if hours := re.match(r"0*(\d+) hr ", meaning["long_name"]):
            band = band._replace(stamp=valid - int(hours[1]) * steps.HOUR, end=valid)
        yield band


def _band_variable(description: str) -> str:
    name = _unnumbered(_COPY_MARKS.sub("", description).strip("_ .-"))
    return "" if _UNNAMED_BAND.fullmatch(name) else name


def file_variable(stem: str) -> str:
    """What a file holds, going by its name: a known layer, or what is left without the date and the numbering."""
    if known := catalogue.variable_in(stem):
        return known
    date = find_date(stem)
    # A second date ends the period, or says when the file was made.
    while date and (further := find_date(date.rest)) and further.step == date.step:
        date = further
    rest = _COPY_MARKS.sub("", date.rest if date else stem)
    return _unnumbered(catalogue.plain(_NASA_PREFIX.sub("", rest))) or "value"


def _unnumbered(name: str) -> str:
    """t1 and t2 are one variable; soil_temperature_level_1 and _2 are not."""
    known = catalogue.find_variable(name, None)
    return name if known and (not known.loose or known.secondary) else _SERIAL_NUMBER.sub("", name)
