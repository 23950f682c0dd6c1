"""Exports a trend raster with its significance and zones: as a page, and as a GeoPackage."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsRasterLayer

from ..core.errors import InputError
from ..core.job import Job, writing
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
    drafts, summary = {path: job.draft(path) for path in (output, geopackage) if path}, read_trend_summary(trend)
    summary = replace(summary, colour_limit=limit or summary.colour_limit)
    raster = QgsRasterLayer(str(trend), "slope", "gdal")
    raster.setRenderer(trend_renderer(summary))
    outlines = []
    if zones:
        from .zone_outlines import outline_layer

        outlines = [outline_layer(zones, zone_field, raster.crs(), job)]
    for path, draft in drafts.items():
        # QGIS and GDAL pick the format from the name, so each file is made apart and then copied.
        made = job.scratch_folder() / f"map{path.suffix.lower()}"
        hatching = hatching_layer(
            trend, raster.crs(), _CELLS_ACROSS_A_PAGE if path is output else _CELLS_ACROSS_A_LAYER
        )
        with writing(path):
            if path is output:
                export_page([*outlines, hatching, raster], summary, title or summary.title, made)
            else:
                write_geopackage(
                    raster, [hatching, *outlines], made, f"{summary.title}. {summary.headline} {summary.method_line}"
                )
            shutil.copyfile(made, draft)
