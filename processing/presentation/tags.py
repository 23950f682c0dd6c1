"""What LandTherm's rasters say about themselves."""

from contextlib import suppress
from pathlib import Path

from qgis.core import QgsMapLayer, QgsRasterLayer

from ..core.errors import InputError
from ..core.setup.system_gdal import first_band_tags
from ..core.trends.trend_summary import TrendSummary


def read_trend_summary(path: Path) -> TrendSummary:
    from ..core.read.raster_files.gdal_layers import read_tags

    try:
        tags = read_tags(path)
    except InputError:
        # A trend is a GeoTIFF, so anything else that GDAL cannot open is not damaged but the wrong file.
        if path.suffix.lower() in (".tif", ".tiff"):
            raise
        tags = {}
    return TrendSummary.from_tags(tags, path.name)


def landtherm_tags(layer: QgsMapLayer | None) -> dict[str, str]:
    """The tags of a raster that LandTherm wrote, and nothing for any other layer."""
    if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal" or not layer.isValid():
        return {}
    if not Path(layer.source()).is_file() or Path(layer.source()).suffix.lower() not in (".tif", ".tiff", ".nc"):
        return {}
    with suppress(RuntimeError):
        tags = first_band_tags(layer.source())
        return tags if "landtherm_format" in tags else {}
    return {}
