from typing import Any

from ..choices import STEPS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.stations import station_parameters

_ELEVATION_HELP = """Choose a raster of elevation in metres. Where it is nodata, the result is nodata too."""
_REFERENCE_HELP = """Choose a raster whose coordinate system, extent and cell size the result should have. If this is
    empty, the grid of the elevation raster is used."""
_STEP_HELP = """The observations are first averaged over this time step. For example, "month" makes monthly maps from
    daily observations. "auto" keeps their time step. A "pentad" is about 5 days, and a "dekad" about 10."""
_ELEVATION_FIELD_HELP = """Choose the field with each station's elevation in metres. If this is empty, it is read from
    the elevation raster."""
_SCORES_HELP = """For each "date", the table gives the number of "stations" and the errors when each is left out in
    turn: "rmse" (root mean square), "mae" (mean absolute) and "bias" (mean). "change_per_km" is the lapse rate.
    "degrees_of_freedom" is higher for a more detailed surface."""


class InterpolateStations(Tool):
    """Makes maps from the observations of weather stations, and allows for the effect of elevation.

    It needs at least eight stations and an elevation raster. Without OBSERVATIONS, the dates and values are read from
    the table of STATIONS. The result is a cube with a map for each time step.

    Each time step gets its own thin-plate smoothing spline and its own lapse rate (the change with height).
    Cross-validation chooses how smooth the surface is. The log and SCORES give the error at a station when that station
    is left out. Far from any station, the error is larger than that.
    """

    title = "Interpolate stations"
    section = PREPARE
    keywords = "spline, anusplin, thin-plate, gridding, lapse rate, air temperature"
    parameters = (
        *station_parameters(),
        p.raster("ELEVATION", "Elevation", _ELEVATION_HELP),
        p.raster("REFERENCE", "Reference grid", _REFERENCE_HELP, optional=True),
        p.choice("STEP", "Time step", _STEP_HELP, STEPS, "auto"),
        p.field("ELEVATION_FIELD", "Station elevation field", _ELEVATION_FIELD_HELP, "STATIONS", advanced=True),
        p.cube_output("Interpolated cube"),
        p.table_output("SCORES", "Cross-validation", _SCORES_HELP),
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
