"""Exports a trend raster with its significance and zones: as a page, and as a GeoPackage."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsRasterLayer

from ..core.errors import InputError
from ..core.runtime.geopackage import free_name
from ..core.runtime.job import Job, writing
from .geopackage import write_geopackage
from .map_layout import export_page
from .significance import hatching_layer
from .styles import trend_renderer
from .tags import read_trend_summary

# On a page, finer cells are smaller than the gaps between the hatching's lines.
_CELLS_ACROSS_A_PAGE, _CELLS_ACROSS_A_LAYER = 500, 4000


def export_trend_map(
    trend: Path,
    output: Path,
    job: Job,
    *,
    title: str | None,
    zones: Any,
    zone_field: str | None,
    limit: float | None,
    geopackage: Path | None,
) -> None:
    for path, suffixes in ((output, (".png", ".pdf", ".svg")), (geopackage, (".gpkg",))):
        if path and path.suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {path.name}: its name must end in {' or '.join(suffixes)}.")
    job.reads([trend])
    page, summary = job.draft(output), read_trend_summary(trend)
    summary = replace(summary, colour_limit=limit or summary.colour_limit)
    raster = QgsRasterLayer(str(trend), "slope", "gdal")
    raster.setRenderer(trend_renderer(summary))
    outlines = []
    if zones:
        from .zone_outlines import outline_layer

        outlines = [outline_layer(zones, zone_field, raster.crs(), job)]
    hatching = partial(hatching_layer, trend, raster.crs())
    with writing(output):
        layers = [*outlines, hatching(_CELLS_ACROSS_A_PAGE), raster]
        job.advance(0.2)
        export_page(layers, summary, title or summary.title, page)
    job.advance(0.6 if geopackage else 1)
    if geopackage:
        vectors = [hatching(_CELLS_ACROSS_A_LAYER), *outlines]
        job.advance(0.8)
        with writing(geopackage):
            # The user did not choose these names, so their layers of the same names must stay.
            for layer in (raster, *vectors):
                layer.setName(free_name(geopackage, layer.name()))
            draft = job.draft(geopackage, [layer.name() for layer in (raster, *vectors)])
            write_geopackage(raster, vectors, draft, f"{summary.title}. {summary.headline} {summary.method_line}")
