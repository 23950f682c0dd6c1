from typing import Any

from ..choices import STEPS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.stations import station_parameters


class InterpolateStations(Tool):
    """Maps stations' observations with a thin-plate smoothing spline that allows for elevation.

    Each step gets its own spline and lapse rate, smoothed by cross-validation. The log and the scores give the
    error at each station when it is left out. Far from any station the error is larger than that.

    Without an observations table, the stations' own table is read for dates and values.
    """

    title = "Interpolate stations"
    section = PREPARE
    keywords = "spline, anusplin, thin-plate, gridding, lapse rate, air temperature"
    parameters = (
        *station_parameters(),
        p.raster("ELEVATION", "Elevation", "In metres. Where it has no data, neither has the result."),
        p.raster("REFERENCE", "Reference grid", "The grid of the result. By default, the elevation's.", optional=True),
        p.choice(
            "STEP", "Time step", "Average the observations over these steps first. auto keeps their own.", STEPS, "auto"
        ),
        p.field(
            "ELEVATION_FIELD",
            "Station elevation field",
            "By default, stations take the raster's.",
            "STATIONS",
            advanced=True,
        ),
        p.cube_output("Interpolated cube"),
        p.table_output(
            "SCORES", "Cross-validation", "Each step's leave-one-out errors and its change per km of height."
        ),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..read.series.series import SeriesOptions
        from ..stations.interpolation import interpolate_stations
        from ..write.rasters import write_cube

        settings = values.pick("REFERENCE", "STATION_FIELD", "ELEVATION_FIELD", "STEP", "MIN_COVERAGE")
        sources = values["STATIONS"], values["OBSERVATIONS"], values["ELEVATION"]
        cube, scores = interpolate_stations(*sources, values.gather(SeriesOptions), job, **settings)
        write_cube(cube, values["OUTPUT"], job)
        values["SCORES"].write(scores)
        return scores
