from ..core.job import Job
from . import parameters as p
from .tool import PREPARE, Tool, Values, gather, options


def station_parameters(*, optional: bool = False) -> list[p.Parameter]:
    return [
        p.table("STATIONS", "Stations", "Points, or a table with fields lon and lat, or x and y.", optional=optional),
        p.field(
            "STATION_FIELD",
            "Station name field",
            "By default, the field that names them in the observations.",
            "STATIONS",
        ),
        p.table(
            "OBSERVATIONS", "Observations", "A long or wide table of dated values for the stations.", optional=True
        ),
        *p.series_fields("OBSERVATIONS"),
        *p.date_range(),
        p.min_coverage("A station needs observations for this share of a step."),
    ]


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
        from ..core.table.reader import read_table
        from ..core.table.series import Fields, read_series
        from ..core.table.writer import TableOutput
        from ..core.zones.sampling import sample_stations

        output, stations = TableOutput(values["OUTPUT"], job), read_table(values["STATIONS"], job)
        cubes = open_cubes(values["INPUT"], job, gather(Reading, values | {"ALLOW_UNDATED": True}))
        observed = values["OBSERVATIONS"] and read_series(
            read_table(values["OBSERVATIONS"], job), gather(Fields, values), job
        )
        sample_stations(
            cubes, stations, observed, output, job, **options(values, "STATION_FIELD", "MIN_COVERAGE", "SCENE_MEANS")
        )
