from typing import ClassVar

from ..core.choices import MODELS
from ..core.job import Job
from ..presentation.stylers import style_cube, style_skill
from . import parameters as p
from .forecasting import model_parameters, outside_area
from .tool import FORECAST, Tool, Values, gather


class Forecast(Tool):
    """Forecasts every cell of a cube, with limits, and says whether that beats the usual value.

    The forecast is first repeated from about 60 earlier dates of your own record. Those errors set the limits, show
    the skill, and find the cells where a simple baseline does better. Far ahead, the forecast is the seasonal cycle
    plus the trend.

    The skill raster is for lead 1. Its bands are skill (the share of the climatology's squared error that the network
    removes); rmse, and rmse_ for each method; departure (the network's from the normal); method (0 network,
    1 climatology, 2 trend, 3 damped persistence); high_until and medium_until (the last leads of each confidence);
    outside (1 where an input is outside the training range); and n.
    """

    title = "Forecast"
    section = FORECAST
    keywords = "predict, future, neural network, onnx, lstm, backtest, soil, weather"
    styles: ClassVar = {"OUTPUT": style_cube, "LOWER": style_cube, "UPPER": style_cube, "SKILL": style_skill}

    def declare(self) -> list[p.Parameter]:
        return [
            p.cube(),
            p.variable(),
            p.rasters(
                "DRIVERS",
                "Drivers",
                "Further cubes with the same step, such as NDVI, rain and soil moisture, or other depths of soil. "
                "A file with several variables offers them all.",
                optional=True,
            ),
            *model_parameters(MODELS),
            outside_area(),
            *p.period(),
            p.number(
                "MEMBERS",
                "Ensemble members",
                "For a grid model: how many rollouts to average.",
                10,
                1,
                1000,
                advanced=True,
            ),
            p.number(
                "SEED",
                "Random seed",
                "For a grid model: the same seed gives the same rollouts.",
                0,
                0,
                10**9,
                advanced=True,
            ),
            p.cube_output("Forecast"),
            p.cube_output("Lower limit", "LOWER", "A cube like the forecast."),
            p.cube_output("Upper limit", "UPPER", "A cube like the forecast."),
            p.raster_output("SKILL", "Skill", "The backtest of each cell."),
            p.folder_output(
                "Other targets",
                "For a model with several, such as each depth of soil: a folder for their forecasts and limits.",
                "OTHERS",
            ),
            p.report("Whether the forecast beats the usual value, at which leads and where."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.reader import Reading
        from ..core.cube.writer import Output
        from ..core.inference.forecast_map import Destinations, forecast_map
        from ..core.inference.planning import Request

        lower, upper, skill = [
            values[name] and Output(values[name], job, is_cube=name != "SKILL") for name in ("LOWER", "UPPER", "SKILL")
        ]
        to = Destinations(Output(values["OUTPUT"], job), lower, upper, skill, values["OTHERS"], values["REPORT"])
        forecast_map(values["INPUT"], values["DRIVERS"], gather(Reading, values), gather(Request, values), to, job)
