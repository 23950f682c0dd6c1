from ..choices import AIR_MODELS
from ..runtime.job import Job
from .shared import forecasting
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.stations import station_parameters

_INPUT_HELP = """Choose the rasters that the model needs. They can be cubes, single dates, or rasters without a date,
    such as elevation."""
_MODEL_HELP = """Choose a model that comes with LandTherm. "air-croatia" needs MOD11A2 day and night temperatures for
    all of Croatia, elevation in metres, and distance from the sea in kilometres."""
_REGIONS_HELP = """Choose polygons or a class raster that show where each of the model's regions lies. Leave this empty
    if the model defines its regions itself, as air-croatia does."""
_REGION_FIELD_HELP = """Choose the field of REGIONS that holds the model's region names. If this is empty, the field
    called region or zone is used."""
_BLEND_HELP = """Near a border between regions, their networks' results are mixed so that no seam shows. Enter how far
    the mixing reaches on each side, in cells. 0 turns it off."""
_APPLICABILITY_HELP = """This cube shows where the result can be trusted. It is 1 where every predictor is within the
    range of the training data, and 0 elsewhere."""


class AirTemperature(Tool):
    """Estimates air temperature in every cell from land surface temperature and other rasters.

    It needs a trained model and the rasters that the model was trained on, which are called predictors. The result is a
    cube of air temperature in °C. A model has a neural network for each of its regions.

    A model is valid only where it was trained, and is refused elsewhere. The one that comes with LandTherm is an
    example for Croatia. For your own area, make one with Train a model. Give it rasters that cover the stations
    that it was trained on, because it reads each date's mean there. You can clip the result afterwards.

    Stations are optional. If you give them, the model's errors at the stations are interpolated with a spline and used
    to correct each date. Without OBSERVATIONS, the measurements are read from the table of STATIONS.
    """

    title = "Air temperature"
    section = ANALYSE
    keywords = "retrieval, lst, stations, neural network, dnn, downscale, 2 m"
    parameters = (
        p.rasters("INPUT", "Predictors", _INPUT_HELP),
        p.variables(),
        p.choice("MODEL", "Model", _MODEL_HELP, AIR_MODELS, AIR_MODELS[0]),
        forecasting.model_file(),
        forecasting.outside_area(),
        p.areas("REGIONS", "Regions", _REGIONS_HELP),
        p.variable_of("REGION_FIELD", "Region name field", _REGION_FIELD_HELP, "REGIONS"),
        p.number("BLEND", "Blending distance", _BLEND_HELP, 10, 0, 100, advanced=True),
        forecasting.mapping(),
        forecasting.device(),
        *station_parameters(optional=True),
        *p.overrides("every predictor", units=False),
        p.cube_output("Air temperature"),
        p.cube_output("Applicability", "APPLICABILITY", _APPLICABILITY_HELP, style="applicability", in_memory=True),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..air_temperature.mapping import AirOptions, map_air_temperature
        from ..read.cubes.reader import ReadOptions

        # UNITS are the observations'.
        options = values.gather(AirOptions, reading=values.gather(ReadOptions, allow_undated=True, units=None))
        map_air_temperature(values["INPUT"], options, values["OUTPUT"], values["APPLICABILITY"], job)
