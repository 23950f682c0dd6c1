"""Writes results to one GeoPackage, each layer with the style that QGIS gives it on opening."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsCoordinateTransformContext, QgsMapLayer, QgsRasterLayer, QgsVectorFileWriter, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ..core.maps.of_zones import Zones
from ..core.maps.results import Map, RasterMap, Result
from ..core.maps.scales import FixedRange, Scale, fit_scales
from ..core.products.catalogue import plain
from ..core.runtime.geopackage import add_style, free_name, merge
from ..core.runtime.job import Job, writing
from ..core.setup.system_gdal import checked, first_band_to_geopackage
from .map_layers import doubt_layer, outline_layer, zone_layer
from .renderers import raster_renderer

_MOST_HATCHED_CELLS = 4000


def write_geopackage(
    results: Sequence[Result],
    zones: Zones | None,
    output: Path,
    job: Job,
    fixed: FixedRange | None = None,
    names: Sequence[str] = (),
) -> None:
    """A layer for each map, with the values on their own grid. They join the other layers of `output`.

    They replace those of an earlier run. `names`, one for each map, are for a caller that needs to know them.
    """
    maps = [(item, result) for result in results for item in result.maps]
    scales = fit_scales([item.panel for item, _ in maps], [item.values for item, _ in maps], fixed)
    described: list[tuple[QgsMapLayer, str]] = []
    with writing(output):
        for (item, result), scale, name in zip(job.each(maps), scales, names or _names(maps), strict=True):
            legend = result.legend
            words = (
                legend.title or legend.name,
                item.panel.title * (len(result.maps) > 1),
                item.panel.units,
                legend.lead,
            )
            description = ". ".join(filter(None, [*(text.rstrip(".") for text in words), legend.note]))
            doubts = "not_significant" if len(maps) == 1 else f"{name}_not_significant"
            described += [(layer, description) for layer in _layers(item, scale, name, doubts, job)]
        if zones:
            crs = zones.crs or maps[0][0].crs
            described.append((outline_layer("zones", zones.names, zones.shapes, crs, 7.5 * zones.are_named), ""))
        # The user did not choose these names, so their layers of the same names must stay.
        for layer, _ in described:
            layer.setName(free_name(output, layer.name()))
        draft = job.draft(output, [layer.name() for layer, _ in described])
        try:
            for layer, description in described:
                job.check_cancelled()
                _add(layer, description, draft, job)
        except RuntimeError as error:
            raise OSError(str(error)) from error


def _names(maps: Sequence[tuple[Map, Result]]) -> list[str]:
    """The band's name, with more words where several maps have it."""
    names = [plain(item.panel.band).lower() or "value" for item, _ in maps]
    for words in (
        [item.panel.title * (len(result.maps) > 1) for item, result in maps],
        [result.legend.name for _, result in maps],
        [str(number) for number, _ in enumerate(maps, 1)],
    ):
        uses = Counter(names)
        names = [plain(f"{n} {w}").lower()[:80] if uses[n] > 1 else n for n, w in zip(names, words, strict=True)]
    return [f"{name}_values" if name in ("zones", "layer_styles") else name for name in names]


def _layers(item: Map, scale: Scale, name: str, doubts: str, job: Job) -> list[QgsMapLayer]:
    if not isinstance(item, RasterMap):
        return [zone_layer(name, item, scale)]
    band = str(job.scratch_folder() / "band.vrt")
    try:
        checked(gdal.Translate, band, str(item.path.resolve()), bandList=[item.band], outputSRS=item.crs or None)
    except RuntimeError as error:
        raise OSError(str(error)) from error
    raster = QgsRasterLayer(band, name, "gdal")
    raster.setRenderer(raster_renderer(scale))
    if not item.significance:
        return [raster]
    _, doubtful, grid = item.read(_MOST_HATCHED_CELLS)
    return [raster, doubt_layer(doubts, doubtful, grid, item.panel)]


def _add(layer: QgsMapLayer, description: str, path: Path, job: Job) -> None:
    part = job.scratch_folder() / "layer.gpkg" if path.exists() else path
    if isinstance(layer, QgsRasterLayer):
        first_band_to_geopackage(layer.source(), part, layer.name(), description)
    else:
        save_vector(layer, part, layer.name(), description)
    add_style(part, layer.name(), _style(layer), description)
    if part != path:
        merge(part, path)


def save_vector(layer: QgsVectorLayer, path: Path, table: str, description: str = "") -> None:
    """As a new GeoPackage. Raises OSError."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName, options.layerOptions = "GPKG", table, [f"DESCRIPTION={description}"]
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), QgsCoordinateTransformContext(), options
    )
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise OSError(message)


def _style(layer: QgsMapLayer) -> str:
    document = QDomDocument()
    layer.exportNamedStyle(
        document, categories=QgsMapLayer.StyleCategory.Symbology | QgsMapLayer.StyleCategory.Labeling
    )
    return document.toString()
