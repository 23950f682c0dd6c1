"""Calls to QGIS's own GDAL, which on Linux is the system's and may be as old as 3.4."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any


def checked(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Raises RuntimeError if the call fails, without changing how GDAL reports errors to other plugins."""
    from osgeo import gdal

    with getattr(gdal, "ExceptionMgr", nullcontext)():
        gdal.ErrorReset()
        result = function(*arguments, **options)
    if result is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
    return result


def first_band_tags(address: str) -> dict[str, str]:
    """With those of the file."""
    from osgeo import gdal

    file = checked(gdal.Open, address)
    return file.GetMetadata() | (file.GetRasterBand(1).GetMetadata() if file.RasterCount else {})


def first_band_to_geopackage(address: str, path: Path, table: str, description: str) -> None:
    from osgeo import gdal

    band = checked(gdal.Translate, "", address, format="VRT", bandList=[1])
    options = [f"RASTER_TABLE={table}", f"RASTER_DESCRIPTION={description}"]
    # A GeoPackage cannot mark NaN as nodata.
    checked(gdal.Warp, str(path), band, format="GPKG", dstNodata=-9999, creationOptions=options)
