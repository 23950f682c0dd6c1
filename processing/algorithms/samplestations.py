from ..core.job import Job
from . import parameters as p
from .stations import station_parameters
from .tool import PREPARE, Tool, Values, gather, options


class SampleStations(Tool):
    """Reads cubes and static rasters at stations, beside what each station observed.

    A station gets the value of the cell that holds it. Its observations are averaged over each step of the first
    cube; precipitation is summed.
    """

    title = "Sample at stations"
    section = PREPARE
    keywords = "points, extract, validation, match-up, observations"

    def declare(self) -> list[p.Parameter]:
        return [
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
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.reader import Reading
        from ..core.cube.several import open_cubes
        from ..core.table.series import Fields
        from ..core.table.writer import TableOutput
        from ..core.zones.sampling import sample_stations

        output = TableOutput(values["OUTPUT"], job)
        cubes = open_cubes(values["INPUT"], job, gather(Reading, values | {"ALLOW_UNDATED": True}))
        settings = options(values, "STATION_FIELD", "MIN_COVERAGE", "SCENE_MEANS")
        sample_stations(
            cubes, values["STATIONS"], values["OBSERVATIONS"], gather(Fields, values), output, job, **settings
        )
