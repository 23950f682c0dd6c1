"""Layers of the files that GDAL reads: GeoTIFF, VRT and HDF4."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree  # nosec B405: it parses only what GDAL has written out

import numpy as np
from rasterio.errors import RasterioError

from ..errors import InputError
from ..products import catalogue
from .cube import FORMAT_TAG
from .dates import NamedDate, find_date
from .gdal_io import Reader, gdal_environment, has_driver
from .grid import WGS84, Grid, Window
from .layer import Layer, unreadable
from .osgeo_reader import OsgeoReader, reads_hdf4
from .steps import seconds

# Parts of a name that tell tiles or numbered files apart, not variables.
_COPY_MARKS = re.compile(r"_aid\d+|-\d{10}-\d{10}|h\d\dv\d\d|\d{13}|^\d+_|[ _]?\(\d+\)$")
_SERIAL_NUMBER = re.compile(r"(?<=^[A-Za-z])\d+$|(^|[_ -])\d+$")
_NASA_PREFIX = re.compile(r"^(M[OYC]D|VNP)\d\d[A-Z]\d[DN]?([._]+0\d\d)?")
_UNNAMED_BAND = re.compile(r"(band|b|layer|lyr)?[ _.]?\d*", re.IGNORECASE)
# Opening a file costs about as much as decoding this many rows and columns of it.
_OPENING_COST = 256


@dataclass(eq=False, kw_only=True)
class GdalLayer(Layer):
    address: str
    bands: np.ndarray
    """Which of the file's bands hold this variable."""
    south_up: bool

    def read(self, window: Window, bands: np.ndarray) -> np.ndarray:
        if self.south_up:
            window = window._replace(row=self.grid.height - window.row - window.height)
        with opened(self.path, self.address) as dataset:
            values = dataset.read_window(window, self.bands[bands])
        return values[:, ::-1] if self.south_up else values


class _Band(NamedTuple):
    number: int
    date: NamedDate | None
    end: str | None


def gdal_layers(path: Path) -> list[Layer]:
    address = f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)
    with opened(path, address) as dataset:
        parts = [value for key, value in dataset.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
        if dataset.count or not parts:
            return _layers_of(dataset, path, address)
    layers = []
    for part in parts:
        with opened(path, part) as dataset:
            layers += _layers_of(dataset, path, part, part.rpartition(":")[2].strip('"'))
    return layers


def read_tags(path: Path) -> dict[str, str]:
    with opened(path, str(path)) as dataset:
        return dataset.tags()


@contextmanager
def opened(path: Path, address: str) -> Iterator[Reader]:
    lacks_driver = path.suffix.lower() == ".hdf" and not has_driver("HDF4")
    try:
        with gdal_environment(), (OsgeoReader if lacks_driver and reads_hdf4() else Reader)(address) as dataset:
            yield dataset  # type: ignore[misc]
    except RasterioError as error:
        if lacks_driver and not reads_hdf4():
            raise InputError(
                f"Cannot read {path}: this build of GDAL has no HDF4 driver. Order the product as GeoTIFF or NetCDF "
                "from AppEEARS, or use conda-forge's rasterio with libgdal-hdf4."
            ) from error
        raise unreadable(path, error) from error


def _layers_of(dataset: Reader, path: Path, address: str, variable: str | None = None) -> list[Layer]:
    tags = dataset.tags()
    stem = path.name.removesuffix(".gz").rpartition(".")[0]
    sources = _vrt_sources(dataset) if dataset.driver == "VRT" else {}
    file_date = find_date(stem) or find_date(tags.get("RANGEBEGINNINGDATE", ""))
    # A result that is no cube, such as a trend, has a different variable in each band.
    variable = variable or (None if FORMAT_TAG in tags and "step" not in tags else tags.get("variable"))
    by_variable: dict[str, list[_Band]] = defaultdict(list)
    for index, description in enumerate(dataset.descriptions):
        band_tags = dataset.tags(index + 1)
        own_date = find_date(band_tags.get("start_time") or description or "")
        source = sources.get(index, stem)
        name = variable or _band_variable(own_date.rest if own_date else description or "") or file_variable(source)
        date = own_date or (find_date(source) if index in sources else None)
        by_variable[name].append(_Band(index, date, band_tags.get("end_time")))

    grid, south_up = _grid(dataset, path)
    rows, columns = dataset.block_shapes[0]
    layers: list[Layer] = []
    for name, bands in by_variable.items():
        if len(bands) == 1 and bands[0].date is None and FORMAT_TAG not in tags:
            bands = [bands[0]._replace(date=file_date)]
        dates = [band.date for band in bands if band.date]
        dated = len(dates) == len(bands)
        if len(bands) == 1:
            rows, columns = max(rows, _OPENING_COST), max(columns, _OPENING_COST)
        by_pixel = dataset.tags(ns="IMAGE_STRUCTURE").get("INTERLEAVE") == "PIXEL"
        layers.append(
            GdalLayer(
                path=path,
                address=address,
                variable=name,
                grid=grid,
                south_up=south_up,
                bands=np.array([band.number for band in bands]),
                count=len(bands),
                dtype=np.dtype(dataset.dtypes[bands[0].number]),
                chunk=(len(bands) if by_pixel else 1, rows, columns),
                attributes=_attributes(dataset, tags, bands[0].number),
                stamps=seconds([date.stamp for date in dates]) if dated else None,
                ends=seconds([band.end for band in bands]) if all(band.end for band in bands) else None,
                step=tags.get("step") if bands[0].end else dates[0].step if dated else None,
                origin=" ".join([path.name, tags.get("SHORTNAME", ""), sources.get(bands[0].number, "")]),
            )
        )
    return layers


def _band_variable(description: str) -> str:
    name = _unnumbered(_COPY_MARKS.sub("", description).strip("_ .-"))
    return "" if _UNNAMED_BAND.fullmatch(name) else catalogue.variable_in(name) or name


def file_variable(stem: str) -> str:
    """What a file holds, going by its name: a known layer, or what is left without the date and the numbering."""
    date = find_date(stem)
    rest = catalogue.variable_in(stem) or _COPY_MARKS.sub("", date.rest if date else stem)
    return _unnumbered(catalogue.plain(_NASA_PREFIX.sub("", rest))) or "value"


def _unnumbered(name: str) -> str:
    """t1 and t2 are one variable; soil_temperature_level_1 and _2 are not."""
    known = catalogue.find_variable(name, None)
    return name if known and (not known.loose or known.secondary) else _SERIAL_NUMBER.sub("", name)


def _vrt_sources(dataset: Reader) -> dict[int, str]:
    """The name of the file behind each band. A VRT keeps no other trace of its dates."""
    written = dataset.tags(ns="xml:VRT").popitem()[1]
    bands = ElementTree.fromstring(written).findall("VRTRasterBand")  # nosec B314: GDAL's own XML has no entities
    names = {index: band.findtext(".//SourceFilename") for index, band in enumerate(bands)}
    return {index: Path(name).stem for index, name in names.items() if name}


def _attributes(dataset: Reader, tags: dict[str, str], index: int) -> dict[str, Any]:
    attributes: dict[str, Any] = tags | dataset.tags(index + 1)
    if (dataset.scales[index], dataset.offsets[index]) != (1, 0):
        attributes |= {"scale_factor": dataset.scales[index], "add_offset": dataset.offsets[index]}
    if dataset.nodatavals[index] is not None:
        attributes["_FillValue"] = dataset.nodatavals[index]
    if dataset.units[index]:
        attributes.setdefault("units", dataset.units[index])
    return attributes


def _grid(dataset: Reader, path: Path) -> tuple[Grid, bool]:
    transform = dataset.transform
    if transform.b or transform.d or transform.a <= 0:
        raise InputError(f"{path} is on a rotated or mirrored grid. Warp it to a north-up grid first.")
    if transform.is_identity and not dataset.crs:
        raise InputError(f"{path} has no georeferencing, so its cells cannot be placed on a map.")
    west, east = transform.c, transform.c + transform.a * dataset.width
    south, north = sorted([transform.f, transform.f + transform.e * dataset.height])
    like_degrees = west >= -181 and east <= 361 and south >= -91 and north <= 91
    crs = dataset.crs.to_wkt() if dataset.crs else WGS84 if like_degrees else ""
    return Grid(crs, west, north, transform.a, abs(transform.e), dataset.height, dataset.width), transform.e > 0
