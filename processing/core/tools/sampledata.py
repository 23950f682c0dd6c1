from pathlib import Path
from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Result, Tool, Values

_DRIVERS_HELP = """Turn this on to also write the files that you need to try the zonal and driver tools."""
_DRIFT_HELP = """Turn this on to try the correction of orbit drift. It adds the night temperatures, the times of
    observation, and the false daytime cooling that Terra's drift causes."""
_SEED_HELP = """The same number gives the same files. Change it to get other random weather and clouds."""


class SampleData(Tool):
    """Writes synthetic files that look like a MODIS download, so that you can try the tools without real data.

    The files hold twenty years of 8-day land surface temperature, with cloud gaps and quality flags. A further raster
    holds the trend that was put into them, so you can check your results. None of the values was really observed.
    """

    title = "Generate sample data"
    section = PREPARE
    keywords = "synthetic, demo, example, tutorial"
    parameters = (
        p.boolean("DRIVERS", "Also NDVI, rain, soil moisture and zones", _DRIVERS_HELP),
        p.boolean("DRIFT", "Day and night through 2026, with orbit drift", _DRIFT_HELP),
        p.number("SEED", "Random seed", _SEED_HELP, 0, 0, 10**9, advanced=True),
        p.folder_output("Folder", "Choose where to write the files. Their names begin with SYNTHETIC."),
    )
    results = (
        Result("LST", "Land surface temperature", "file"),
        Result("PLANTED_TREND", "Planted trend, °C per decade", "raster"),
        Result("NDVI", "NDVI, if DRIVERS is on", "file"),
        Result("RAIN", "Rain, if DRIVERS is on", "file"),
        Result("MOISTURE", "Soil moisture, if DRIVERS is on", "file"),
        Result("ZONES", "Zones, if DRIVERS is on", "vector"),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..prepare.sample import write_sample_data

        return write_sample_data(Path(values["OUTPUT"]), job, **values.pick("SEED", "DRIVERS", "DRIFT"))
