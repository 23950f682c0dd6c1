from ..choices import AIR_MODELS
from ..runtime.job import Job
from .shared import forecasting
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.stations import station_parameters


class AirTemperature(Tool):
    """Maps air temperature from surface temperature and other predictors, with a network for each region.

    A model holds only where it was trained, and is refused elsewhere. The shipped one is a worked example for
    Croatia: for your own area, run Sample at stations and train on its table.
    Neighbouring regions' networks are blended, so that they leave no seam.

    With stations, a spline through the model's errors at them is added to each date.
    """

    title = "Air temperature"
    section = ANALYSE
    keywords = "retrieval, lst, stations, neural network, dnn, downscale, 2 m"
    parameters = (
        p.rasters("INPUT", "Predictors", "Cubes or single dates, and static rasters such as elevation."),
        p.variables(),
        p.choice("MODEL", "Model", "A shipped model.", AIR_MODELS, AIR_MODELS[0]),
        forecasting.model_file(),
        forecasting.outside_area(),
        p.areas("REGIONS", "Regions", "Polygons or a class raster. Not needed if the model defines its own."),
        p.string("REGION_FIELD", "Region name field", "By default, the field called region or zone."),
        p.number("BLEND", "Blending distance", "In cells, on each side of a border.", 10, 0, 100, advanced=True),
        forecasting.mapping(),
        forecasting.device(),
        *station_parameters(optional=True),
        p.cube_output("Air temperature"),
        p.cube_output(
            "Applicability",
            "APPLICABILITY",
            "1 where the predictors lie within the training data, else 0.",
            style="applicability",
            in_memory=True,
        ),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..air_temperature.mapping import AirOptions, map_air_temperature

        map_air_temperature(values["INPUT"], values.gather(AirOptions), values["OUTPUT"], values["APPLICABILITY"], job)
