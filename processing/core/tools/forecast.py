from typing import Any

from ..choices import MODELS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.forecasting import model_parameters, outside_area
from .shared.steps import write_report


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
    parameters = (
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
        *p.overrides(),
        p.number(
            "MEMBERS", "Ensemble members", "For a grid model: how many rollouts to average.", 10, 1, 1000, advanced=True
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
        p.cube_output("Lower limit", "LOWER", "A cube like the forecast.", in_memory=True),
        p.cube_output("Upper limit", "UPPER", "A cube like the forecast.", in_memory=True),
        p.raster_output("SKILL", "Skill", "The backtest of each cell.", "skill", in_memory=True),
        p.folder_output(
            "Other targets",
            "For a model with several, such as each depth of soil: a folder for their forecasts and limits.",
            "OTHERS",
        ),
        p.report("Whether the forecast beats the usual value, at which leads and where."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..forecast.on_cubes import Destinations, forecast_map
        from ..forecast.planning import ForecastOptions
        from ..read.cubes.reader import ReadOptions

        to = Destinations(values["OUTPUT"], **values.pick("LOWER", "UPPER", "SKILL", "OTHERS"))
        options = values.gather(ReadOptions), values.gather(ForecastOptions)
        found = forecast_map(values["INPUT"], values["DRIVERS"], *options, to, job)
        if values["REPORT"]:
            from ..report.forecast_report import write_forecast_report

            write_report(values, job, write_forecast_report, found.verdict, found.examples, found.skill)
        return found
