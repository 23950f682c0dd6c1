from typing import Any

from qgis.core import QgsProcessingOutputFile, QgsProcessingOutputRasterLayer, QgsProcessingOutputVectorLayer

from ..core.job import Job
from . import parameters as p
from .tool import PREPARE, Tool, Values, options


class SampleData(Tool):
    """Writes synthetic files that look like a MODIS download, for a first try.

    Twenty years of 8-day land surface temperature with cloud gaps and quality flags, and a raster of the trend that
    was planted in them. Nothing in them was observed.
    """

    title = "Generate sample data"
    section = PREPARE
    keywords = "synthetic, demo, example, tutorial"

    def declare(self) -> list[Any]:
        return [
            p.boolean("DRIVERS", "Also NDVI, rain, soil moisture and zones", "For trying the zonal and driver tools."),
            p.boolean(
                "DRIFT",
                "Day and night through 2026, with orbit drift",
                "Adds the night layer and the view times, and the false cooling by day that Terra's drift causes.",
            ),
            p.number("SEED", "Random seed", "The same seed gives the same files.", 0, 0, 10**9, advanced=True),
            p.folder_output("Folder", "Where to write the files. Their names begin with SYNTHETIC."),
            QgsProcessingOutputFile("LST", "Land surface temperature"),
            QgsProcessingOutputRasterLayer("PLANTED_TREND", "Planted trend, °C per decade"),
            QgsProcessingOutputFile("NDVI", "NDVI, with DRIVERS"),
            QgsProcessingOutputFile("RAIN", "Rain, with DRIVERS"),
            QgsProcessingOutputFile("MOISTURE", "Soil moisture, with DRIVERS"),
            QgsProcessingOutputVectorLayer("ZONES", "Zones, with DRIVERS"),
        ]

    def execute(self, values: Values, job: Job) -> Values:
        from ..core.prepare.sample import write_sample_data

        return write_sample_data(values["OUTPUT"], job, **options(values, "SEED", "DRIVERS", "DRIFT"))
