from pathlib import Path

from qgis.core import Qgis

from ..core.job import Job
from . import parameters as p
from .tool import PRESENT, Tool, Values


class ExportMap(Tool):
    """Draws a trend raster as a map for a report, with its title, legend and method.

    Cells whose trend is not significant are hatched.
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
            p.file_output("Map", "A PNG, PDF or SVG file.", "PNG files (*.png);;PDF files (*.pdf);;SVG files (*.svg)"),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..presentation.map_layout import export_trend_map

        export_trend_map(Path(values["INPUT"]), values["OUTPUT"], values["TITLE"], job)
