from pathlib import Path
from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Result, Tool, Values


class SampleData(Tool):
    """Writes synthetic files that look like a MODIS download, for a first try.

    Twenty years of 8-day land surface temperature with cloud gaps and quality flags, and a raster of the trend that
    was planted in them. Nothing in them was observed.
    """

    title = "Generate sample data"
    section = PREPARE
    keywords = "synthetic, demo, example, tutorial"
    parameters = (
        p.boolean("DRIVERS", "Also NDVI, rain, soil moisture and zones", "For trying the zonal and driver tools."),
        p.boolean(
            "DRIFT",
            "Day and night through 2026, with orbit drift",
            "Adds the night layer and the view times, and the false cooling by day that Terra's drift causes.",
        ),
        p.number("SEED", "Random seed", "The same seed gives the same files.", 0, 0, 10**9, advanced=True),
        p.folder_output("Folder", "Where to write the files. Their names begin with SYNTHETIC."),
    )
    results = (
        Result("LST", "Land surface temperature", "file"),
        Result("PLANTED_TREND", "Planted trend, °C per decade", "raster"),
        Result("NDVI", "NDVI, with DRIVERS", "file"),
        Result("RAIN", "Rain, with DRIVERS", "file"),
        Result("MOISTURE", "Soil moisture, with DRIVERS", "file"),
        Result("ZONES", "Zones, with DRIVERS", "vector"),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..prepare.sample import write_sample_data

        return write_sample_data(Path(values["OUTPUT"]), job, **values.pick("SEED", "DRIVERS", "DRIFT"))
