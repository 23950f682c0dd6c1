from pathlib import Path

from qgis.core import Qgis

from ..core.job import Job
from . import parameters as p
from .tool import PRESENT, Tool, Values, options


class ExportMap(Tool):
    """Draws a trend raster as a map for a report, with its title, legend, scale and method.

    Cells whose trend is not significant are hatched. The GeoPackage has the same layers, and opens with their
    styles in any QGIS.
    """

    title = "Export trend map"
    section = PRESENT
    keywords = "layout, print, png, pdf, svg, legend, figure"

    def flags(self) -> Qgis.ProcessingAlgorithmFlags:
        # Print layouts belong to the main thread.
        return super().flags() | Qgis.ProcessingAlgorithmFlag.NoThreading

    def declare(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Trend", "The output of Warming trend."),
            p.string("TITLE", "Title", "By default, the variable and the period."),
            p.table("ZONES", "Zones", "Polygons to outline.", "VectorPolygon", optional=True),
            p.field("ZONE_FIELD", "Zone name field", "Labels them. By default, the field called zone.", "ZONES"),
            p.number(
                "RANGE",
                "Fixed colour range",
                "The colours run from minus this to plus this, so that maps can be compared.",
                None,
                0.000001,
                1e9,
            ),
            p.file_output("Map", "A PNG, PDF or SVG file.", "PNG files (*.png);;PDF files (*.pdf);;SVG files (*.svg)"),
            p.file_output(
                "Styled layers", "slope, not_significant and zones.", "GeoPackage (*.gpkg)", "GEOPACKAGE", optional=True
            ),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..presentation.map_export import export_trend_map

        given = options(values, "TITLE", "ZONES", "ZONE_FIELD", "GEOPACKAGE")
        export_trend_map(Path(values["INPUT"]), values["OUTPUT"], job, limit=values["RANGE"], **given)
