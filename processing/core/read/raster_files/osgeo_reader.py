"""Reads through QGIS's own GDAL what rasterio's cannot: PyPI's build of it has no HDF4 driver."""

import importlib.util
from types import TracebackType

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import RasterioIOError

from ...cube.grid import Window
from ...setup.system_gdal import checked


def reads_hdf4() -> bool:
    if importlib.util.find_spec("osgeo") is None:
        return False
    from osgeo import gdal

    return gdal.GetDriverByName("HDF4") is not None


class OsgeoReader:
    """The part of rasterio's reader that layers are made from."""

    def __init__(self, address: str) -> None:
        from osgeo import gdal, gdal_array

        try:
            self._dataset = file = checked(gdal.Open, address)
        except RuntimeError as error:
            raise RasterioIOError(str(error)) from error
        self._bands = bands = [file.GetRasterBand(number + 1) for number in range(file.RasterCount)]
        self.driver, self.count, self.height, self.width = (
            file.GetDriver().ShortName,
            len(bands),
            file.RasterYSize,
            file.RasterXSize,
        )
        self.transform = Affine.from_gdal(*file.GetGeoTransform())
        self.crs = CRS.from_wkt(file.GetProjection()) if file.GetProjection() else None
        self.descriptions = [band.GetDescription() for band in bands]
        self.dtypes = [gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType) for band in bands]
        self.block_shapes = [band.GetBlockSize()[::-1] for band in bands]
        self.scales, self.offsets = [band.GetScale() or 1 for band in bands], [band.GetOffset() or 0 for band in bands]
        self.nodatavals, self.units = [band.GetNoDataValue() for band in bands], [band.GetUnitType() for band in bands]

    def __enter__(self) -> "OsgeoReader":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        del self._bands, self._dataset
        if isinstance(error, RuntimeError):
            raise RasterioIOError(str(error)) from error

    def tags(self, band: int = 0, ns: str = "") -> dict[str, str]:
        return (self._bands[band - 1] if band else self._dataset).GetMetadata(ns)

    def has_mask(self) -> bool:
        return False

    def has_classes(self, band: int) -> bool:
        return False

    def read_window(self, window: Window, bands: np.ndarray) -> np.ndarray:
        place = window.column, window.row, window.width, window.height
        return np.stack([checked(self._bands[band].ReadAsArray, *place) for band in bands])
