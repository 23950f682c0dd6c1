from typing import ClassVar

from ..core.choices import STEPS
from ..core.job import Job
from ..presentation.stylers import style_cube
from . import parameters as p
from .stations import station_parameters
from .tool import PREPARE, Tool, Values, gather, options


class InterpolateStations(Tool):
    """Maps stations' observations with a thin-plate smoothing spline that allows for elevation.

    Each step gets its own spline and lapse rate, smoothed by cross-validation. The log and the scores give the
    error at each station when it is left out. Far from any station the error is larger than that.

    Without an observations table, the stations' own table is read for dates and values.
    """

    title = "Interpolate stations"
    section = PREPARE
    keywords = "spline, anusplin, thin-plate, gridding, lapse rate, air temperature"
    styles: ClassVar = {"OUTPUT": style_cube}

    def declare(self) -> list[p.Parameter]:
        return [
            *station_parameters(),
            p.raster("ELEVATION", "Elevation", "In metres. Where it has no data, neither has the result."),
            p.raster(
                "REFERENCE", "Reference grid", "The grid of the result. By default, the elevation's.", optional=True
            ),
            p.choice(
                "STEP",
                "Time step",
                "Average the observations over these steps first. auto keeps their own.",
                STEPS,
                "auto",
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
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output, write_cube
        from ..core.table.series import Fields
        from ..core.table.writer import TableOutput
        from ..core.zones.interpolation import interpolate_stations

        output, errors = Output(values["OUTPUT"], job), TableOutput(values["SCORES"], job)
        settings = options(values, "REFERENCE", "STATION_FIELD", "ELEVATION_FIELD", "STEP", "MIN_COVERAGE")
        sources = values["STATIONS"], values["OBSERVATIONS"], values["ELEVATION"]
        cube, scores = interpolate_stations(*sources, gather(Fields, values), job, **settings)
        write_cube(cube, output, job)
        errors.write(scores)
