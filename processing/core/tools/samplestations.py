from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.stations import station_parameters


class SampleStations(Tool):
    """Reads cubes and static rasters at stations, beside what each station observed.

    A station gets the value of the cell that holds it. Its observations are averaged over each step of the first
    cube; precipitation is summed.
    """

    title = "Sample at stations"
    section = PREPARE
    keywords = "points, extract, validation, match-up, observations"
    parameters = (
        p.rasters("INPUT", "Cubes and static rasters", "Each gives a column. A single map holds for every date."),
        p.variables(),
        *station_parameters(),
        p.boolean(
            "SCENE_MEANS",
            "Also each scene's mean",
            "A further column for each cube, ending in _scene: a good predictor of air temperature.",
        ),
        p.table_output(
            "OUTPUT", "Station table", "zone (the station), date, x, y, each raster and the observed value."
        ),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..read.cubes.open_many import open_cubes
        from ..read.cubes.reader import ReadOptions
        from ..read.series.series import SeriesOptions
        from ..stations.sampling import sample_stations

        # UNITS are the observations'.
        cubes = open_cubes(values["INPUT"], job, values.gather(ReadOptions, allow_undated=True, units=None))
        tables = values["STATIONS"], values["OBSERVATIONS"]
        settings = values.pick("STATION_FIELD", "MIN_COVERAGE", "SCENE_MEANS")
        return sample_stations(cubes, *tables, values.gather(SeriesOptions), values["OUTPUT"], job, **settings)
