from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.stations import station_parameters

_INPUT_HELP = """Choose the rasters to read. Each becomes a column. A single map, such as elevation, gives the same
    value on every date."""
_SCENE_MEANS_HELP = """Turn this on to add a column for each cube with the mean of its whole map on that date. The
    column's name ends in _scene."""
_OUTPUT_HELP = """The table has a row for each station ("zone") and "date". It holds the coordinates "x" and "y", a
    column for each raster, and the observed value."""


class SampleStations(Tool):
    """Makes a table of raster values at weather stations, next to what each station observed.

    Use the table to check satellite data against stations, or to train a model for Air temperature. Each station gets
    the value of the cell in which it lies.

    The observations are averaged over each time step of the first cube, and precipitation is added up. Without
    OBSERVATIONS, the table holds only the raster values.
    """

    title = "Sample at stations"
    section = PREPARE
    keywords = "points, extract, validation, match-up, observations"
    parameters = (
        p.rasters("INPUT", "Cubes and static rasters", _INPUT_HELP),
        p.variables(),
        *station_parameters(),
        *p.overrides("every raster", units=False),
        p.boolean("SCENE_MEANS", "Add the mean of each scene", _SCENE_MEANS_HELP),
        p.table_output("OUTPUT", "Station table", _OUTPUT_HELP),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..cube.result_titles import series_legend
        from ..read.cubes.open_many import open_cubes
        from ..read.cubes.reader import ReadOptions
        from ..read.series.series import SeriesOptions
        from ..stations.sampling import sample_stations

        # UNITS are the observations'.
        cubes = open_cubes(values["INPUT"], job, values.gather(ReadOptions, allow_undated=True, units=None))
        tables = values["STATIONS"], values["OBSERVATIONS"]
        settings = values.pick("STATION_FIELD", "MIN_COVERAGE", "SCENE_MEANS")
        values["OUTPUT"].legend = series_legend("Station values", cubes)
        return sample_stations(cubes, *tables, values.gather(SeriesOptions), values["OUTPUT"], job, **settings)
