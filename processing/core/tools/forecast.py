from typing import Any

from ..choices import MODELS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.forecasting import future, model_parameters, outside_area
from .shared.steps import write_report

_DRIVERS_HELP = """Choose other cubes that the model reads, such as NDVI, rain and soil moisture, or other soil depths.
    They need the same time step as the input. All variables of a file are offered to the model. Leave this empty to
    forecast from the input alone."""
_MEMBERS_HELP = """Ignore this unless you trained a model of the kind "grid", whose runs include random noise. Enter how
    many runs to average. More runs give a steadier forecast but take longer."""
_SEED_HELP = """This applies only to models of the kind "grid". The same number gives the same random runs."""
_LOWER_HELP = """This cube holds the lower bound of the prediction interval, for each cell and future time step."""
_UPPER_HELP = """This cube holds the upper bound of the prediction interval, for each cell and future time step."""
_ANOMALY_HELP = """This cube holds the forecast less the normal for that place and time of year. It shows what is
    unusual. The layer's details and the report name the years of the normal."""
_PROBABILITY_HELP = """This raster holds the chance, from 0 to 1, of a value in the lower, middle and upper third of the
    normal's years. Each future date has the bands "chance_below", "chance_near" and "chance_above". Its band
    "likeliest" is the map: 1 to 4 for the upper third with at least 40%, 50%, 60% or 70%, -1 to -4 for the lower third,
    5 for the middle third, and 0 where none reaches 40%."""
_SKILL_HELP = """This raster holds each cell's backtest, for one step ahead. The band "skill" is the share of the usual
    value's squared error that the forecast removes, beyond the trend, so above 0 is better. "rmse" is the forecast's
    typical error, and the "rmse_" bands give it for each method. "departure" is how far the network typically is from
    the usual value. "method" is the one with the most weight: 0 network, 1 climatology, 2 trend or 3 damped.
    "network_share" is the network's weight. "high_until" and "medium_until" are the last leads with a large gain, and
    with a clear gain, over the usual value. "outside" is 1 where an input is outside the range of the training data.
    "n" counts the test forecasts."""
_OTHERS_HELP = """Some models forecast several variables, such as each soil depth. Choose a folder for the forecasts and
    prediction intervals of those other than the input."""


class Forecast(Tool):
    """Forecasts every cell of a cube, shows what will be unusual, and says how far to trust it.

    The cube can have any regular time step. Monthly or yearly temperature, and daily soil temperature, are forecast
    with a neural network. Everything else is forecast with simple methods. The results are the future values, their
    anomaly, and the chance of a low, a middle or a high value. Far ahead, the forecast is only the seasonal cycle plus
    the trend.

    The tool first runs a backtest: it forecasts from about 60 earlier dates of your record, and compares the results
    with what happened. Those errors set the prediction interval, measure the skill, and decide how much weight the
    network and each simple method get. On a large cube, the network's errors are estimated from a sample of the cells.

    There are four simple methods. "climatology" is the usual value for the time of year, and "trend" adds the long-term
    trend to it. "persistence" repeats the last value. "damped" lets the last anomaly fade away. Persistence is only
    scored, and gets no weight.
    """

    title = "Forecast"
    section = FORECAST
    keywords = "predict, future, neural network, onnx, lstm, backtest, soil, weather, outlook, probability, tercile"
    parameters = (
        p.cube(),
        p.variable(),
        p.rasters("DRIVERS", "Drivers", _DRIVERS_HELP, optional=True),
        future("layer", "It can be a cube on any grid, or a table with one series for the whole map."),
        *model_parameters(MODELS),
        outside_area(),
        *p.period(advanced=True),
        *p.overrides(),
        p.number("MEMBERS", "Ensemble members", _MEMBERS_HELP, 10, 1, 1000, advanced=True),
        p.number("SEED", "Random seed", _SEED_HELP, 0, 0, 10**9, advanced=True),
        p.cube_output("Forecast"),
        p.cube_output("Lower bound", "LOWER", _LOWER_HELP, in_memory=True),
        p.cube_output("Upper bound", "UPPER", _UPPER_HELP, in_memory=True),
        p.cube_output("Anomaly", "ANOMALY", _ANOMALY_HELP, in_memory=True),
        p.raster_output("PROBABILITY", "Probability", _PROBABILITY_HELP, in_memory=True, by_default=True),
        p.raster_output("SKILL", "Skill", _SKILL_HELP, "skill", in_memory=True),
        p.folder_output("Other targets", _OTHERS_HELP, "OTHERS"),
        p.report("The HTML report shows what will be unusual, and whether the forecast beats a simple method."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..forecast.on_cubes import Destinations, forecast_map
        from ..forecast.planning import ForecastOptions
        from ..read.cubes.reader import ReadOptions

        to = Destinations(
            values["OUTPUT"], **values.pick("LOWER", "UPPER", "ANOMALY", "PROBABILITY", "SKILL", "OTHERS")
        )
        options = values.gather(ReadOptions), values.gather(ForecastOptions)
        found = forecast_map(values["INPUT"], values["DRIVERS"], *options, to, job)
        if values["REPORT"]:
            from ..report.forecast_report import write_forecast_report

            write_report(values, job, write_forecast_report, found.verdict, found.examples, found.maps)
        return found
