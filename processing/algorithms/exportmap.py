from pathlib import Path

from ..core.runtime.job import Job
from ..core.tools.shared import parameters as p
from ..core.tools.shared.definition import PRESENT, Tool, Values

_ZONE_FIELD_HELP = """Choose the field whose text labels the polygons. If this is empty, the field called zone is
    used."""
_RANGE_HELP = """Enter the slope at which the colour scale ends. For example, 1 gives a scale from -1 to +1 °C per
    decade. Use the same number for maps that you want to compare. If this is empty, the scale is fitted to the map."""
_OUTPUT_HELP = """The map is a PNG, PDF or SVG file, as the ending of its name says."""
_GEOPACKAGE_HELP = """This GeoPackage holds the map's layers: slope, not_significant and zones. They open with their
    styles in any QGIS, even without LandTherm."""


class ExportMap(Tool):
    """Draws the result of Warming trend as a finished map, with a title, legend, scale and note on the method.

    Cells whose trend is not significant are hatched.
    """

    title = "Export trend map"
    section = PRESENT
    keywords = "layout, print, png, pdf, svg, legend, figure"
    # Print layouts belong to the main thread.
    needs_main_thread = True
    parameters = (
        p.raster("INPUT", "Trend", "Choose a raster that Warming trend made."),
        p.string(
            "TITLE", "Title", "Enter the map's title. If this is empty, the title names the variable and the period."
        ),
        p.polygons("ZONES", "Zones", "Choose polygons to outline on the map, or leave this empty for none."),
        p.field("ZONE_FIELD", "Zone name field", _ZONE_FIELD_HELP, "ZONES"),
        p.number("RANGE", "Fixed colour range", _RANGE_HELP, None, 0.000001, 1e9),
        p.file_output("Map", _OUTPUT_HELP, "PNG files (*.png);;PDF files (*.pdf);;SVG files (*.svg)"),
        p.file_output("Styled layers", _GEOPACKAGE_HELP, "GeoPackage (*.gpkg)", "GEOPACKAGE", optional=True),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..presentation.map_export import export_trend_map

        given = values.pick("TITLE", "ZONES", "ZONE_FIELD", "GEOPACKAGE")
        export_trend_map(Path(values["INPUT"]), values["OUTPUT"], job, limit=values["RANGE"], **given)
