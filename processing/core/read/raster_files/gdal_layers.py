"""Layers of the files that GDAL reads: GeoTIFF, VRT, GRIB, BIL, HDF4 and others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.errors import RasterioError

from ...cube.grid import WGS84, Grid, Window
from ...cube.steps import seconds
from ...errors import InputError, unreadable
from ...fileio.gdal_io import CellReader, Reader, gdal_environment, has_driver
from .band_labels import band_labels
from .layer import Layer
from .osgeo_reader import OsgeoReader, reads_hdf4

# Opening a file costs about as much as decoding this many rows and columns of it.
_OPENING_COST = 256
_OTHER_FILES = {
    "a vector file": (".gpkg", ".shp", ".geojson", ".json", ".kml", ".kmz", ".gml", ".fgb", ".dbf", ".sqlite"),
    "a table": (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"),
}


@dataclass(eq=False, kw_only=True)
class GdalLayer(Layer):
    address: str
    bands: np.ndarray
    """Which of the file's bands hold this variable."""
    south_up: bool
    packing: np.ndarray | None = None
    """Each band's scale, offset and fill, where they differ from band to band. Reading then applies them."""
    has_mask: bool = False

    def read(self, window: Window, bands: np.ndarray) -> np.ndarray:
        if self.south_up:
            window = window._replace(row=self.grid.height - window.row - window.height)
        with opened(self.path, self.address, CellReader) as dataset:
            values = dataset.read_window(window, self.bands[bands])
            hidden = dataset.read_mask(window, self.bands[bands]) == 0 if self.has_mask else None
        if self.packing is not None:
            scales, offsets, fills = self.packing[bands].T[:, :, None, None]
            is_fill = values == (fills.astype(values.dtype) if values.dtype.kind == "f" else fills)
            values = np.where(is_fill, np.nan, values * scales + offsets)
        if hidden is not None:
            values = np.where(hidden, np.float32("nan"), values)
        return values[:, ::-1] if self.south_up else values


def gdal_layers(path: Path) -> list[Layer]:
    address = f"/vsigzip/{path}" if path.suffix.lower() == ".gz" else str(path)
    with opened(path, address) as dataset:
        parts = [value for key, value in dataset.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
        if not (dataset.count or parts):
            raise _not_a_raster(path) or InputError(f"{path} has no bands.")
        if dataset.count:
            return _layers_of(dataset, path, address)
    layers = []
    for part in parts:
        with opened(path, part) as dataset:
            layers += _layers_of(dataset, path, part, part.rpartition(":")[2].strip('"'))
    return layers


@contextmanager
def opened(path: Path, address: str, kind: type[Reader] = Reader) -> Iterator[Reader]:
    lacks_driver = path.suffix.lower() == ".hdf" and not has_driver("HDF4")
    try:
        with gdal_environment(), (OsgeoReader if lacks_driver and reads_hdf4() else kind)(address) as dataset:
            yield dataset  # type: ignore[misc]
    except (RasterioError, UnicodeDecodeError) as error:
        if lacks_driver and not reads_hdf4():
            raise InputError(
                f"Cannot read {path}: this build of GDAL has no HDF4 driver. Order the product as GeoTIFF or NetCDF "
                "from AppEEARS, or use conda-forge's rasterio with libgdal-hdf4."
            ) from error
        raise _not_a_raster(path) or unreadable(path, error) from error


def _not_a_raster(path: Path) -> InputError | None:
    kind = next((kind for kind, suffixes in _OTHER_FILES.items() if path.suffix.lower() in suffixes), None)
    if kind is None or not path.is_file():
        return None
    return InputError(f"{path.name} is {kind}, but this input needs a raster, such as a GeoTIFF or a NetCDF file.")


def _layers_of(dataset: Reader, path: Path, address: str, variable: str | None = None) -> list[Layer]:
    _refuse_truncated(dataset, path)
    tags = dataset.tags()
    grid, south_up = _grid(dataset, path)
    rows, columns = grid.whole.shape if dataset.driver == "GRIB" else dataset.block_shapes[0]
    by_pixel = dataset.tags(ns="IMAGE_STRUCTURE").get("INTERLEAVE") == "PIXEL"
    has_mask = dataset.driver != "GRIB" and dataset.has_mask()
    packing = np.array([dataset.scales, dataset.offsets, dataset.nodatavals], float).T
    layers: list[Layer] = []
    for bands in band_labels(dataset, path, variable):
        first, numbers = bands[0], np.array([band.number for band in bands])
        is_dated = all(band.stamp is not None for band in bands)
        attributes, packed = tags | first.tags, packing[numbers]
        is_uniform = len(bands) == 1 or np.array_equal(packed, np.broadcast_to(packed[0], packed.shape), equal_nan=True)
        if not is_uniform:
            attributes |= {"scale_factor": 1, "add_offset": 0, "_FillValue": np.nan}
        elif tuple(packed[0, :2]) != (1, 0):
            attributes |= {"scale_factor": packed[0, 0], "add_offset": packed[0, 1]}
        if is_uniform and dataset.nodatavals[first.number] is not None:
            attributes["_FillValue"] = packed[0, 2]
        if dataset.has_classes(first.number):
            attributes.setdefault("flag_values", "")
        least = _OPENING_COST if len(bands) == 1 else 1
        layers.append(
            GdalLayer(
                path=path,
                address=address,
                variable=first.variable,
                grid=grid,
                south_up=south_up,
                bands=numbers,
                packing=None if is_uniform else packed,
                has_mask=has_mask,
                count=len(bands),
                dtype=np.dtype(dataset.dtypes[first.number] if (packed[:, 0] == packed[0, 0]).all() else float),
                chunk=(len(bands) if by_pixel else 1, max(rows, least), max(columns, least)),
                attributes=attributes,
                stamps=seconds([band.stamp for band in bands]) if is_dated else None,
                ends=seconds([band.end for band in bands]) if all(band.end is not None for band in bands) else None,
                step=first.step,
                dated_by=first.dated_by,
                origin=" ".join([path.name, tags.get("SHORTNAME", ""), first.source, bands[-1].source]),
            )
        )
    return layers


def _refuse_truncated(dataset: Reader, path: Path) -> None:
    """GDAL reads the missing end of a file of raw numbers as zeros."""
    if dataset.driver in ("EHdr", "ENVI", "RST", "SAGA"):
        needed = dataset.count * dataset.height * dataset.width * np.dtype(dataset.dtypes[0]).itemsize
        if path.stat().st_size < needed:
            raise unreadable(path, OSError("it is shorter than its header says"))


def _grid(dataset: Reader, path: Path) -> tuple[Grid, bool]:
    transform = dataset.transform
    if transform.b or transform.d or transform.a <= 0:
        raise InputError(f"{path} is on a rotated or mirrored grid. Warp it to a north-up grid first.")
    if not dataset.crs and transform.is_identity:
        raise InputError(f"{path} has no georeferencing, so its cells cannot be placed on a map.")
    west, east = transform.c, transform.c + transform.a * dataset.width
    south, north = sorted([transform.f, transform.f + transform.e * dataset.height])
    like_degrees = west >= -181 and east <= 361 and south >= -91 and north <= 91
    crs = dataset.crs.to_wkt() if dataset.crs else WGS84 if like_degrees else ""
    if dataset.driver == "GRIB" and dataset.crs and dataset.crs.to_dict().get("proj") == "longlat":
        # Weather models put their sphere's latitudes and longitudes on the same places as WGS 84 does.
        crs = WGS84
    return Grid(crs, west, north, transform.a, abs(transform.e), dataset.height, dataset.width), transform.e > 0
