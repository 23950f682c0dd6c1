from typing import ClassVar

from ..core.choices import AIR_MODELS
from ..core.job import Job
from ..presentation.stylers import style_applicability, style_cube
from . import forecasting
from . import parameters as p
from .stations import station_parameters
from .tool import ANALYSE, Tool, Values, gather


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
    styles: ClassVar = {"OUTPUT": style_cube, "APPLICABILITY": style_applicability}

    def declare(self) -> list[p.Parameter]:
        return [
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
                "Applicability", "APPLICABILITY", "1 where the predictors lie within the training data, else 0."
            ),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output
        from ..core.inference.air_temperature import AirRequest, map_air_temperature

        outputs = [values[name] and Output(values[name], job) for name in ("OUTPUT", "APPLICABILITY")]
        map_air_temperature(values["INPUT"], gather(AirRequest, values), outputs[0], outputs[1], job)
