from pathlib import Path

from ..core.runtime.job import Job
from ..core.tools.shared import parameters as p
from ..core.tools.shared.definition import PRESENT, Tool, Values


class ExportMap(Tool):
    """Draws a trend raster as a map for a report, with its title, legend, scale and method.

    Cells whose trend is not significant are hatched. The GeoPackage has the same layers, and opens with their
    styles in any QGIS.
    """

    title = "Export trend map"
    section = PRESENT
    keywords = "layout, print, png, pdf, svg, legend, figure"
    # Print layouts belong to the main thread.
    needs_main_thread = True
    parameters = (
        p.raster("INPUT", "Trend", "The output of Warming trend."),
        p.string("TITLE", "Title", "By default, the variable and the period."),
        p.polygons("ZONES", "Zones", "Polygons to outline."),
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
    )

    def run(self, values: Values, job: Job) -> None:
        from ..presentation.map_export import export_trend_map

        given = values.pick("TITLE", "ZONES", "ZONE_FIELD", "GEOPACKAGE")
        export_trend_map(Path(values["INPUT"]), values["OUTPUT"], job, limit=values["RANGE"], **given)
