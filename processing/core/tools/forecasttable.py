from typing import Any

from ..choices import TABLE_MODELS
from ..cube.legend import Legend
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.forecasting import future, model_parameters
from .shared.steps import write_report

_OUTPUT_HELP = """The table has a row for each "zone", "variable" and future "date". "origin" is the last date that the
    model saw, and "lead" counts the time steps since. "forecast" is the predicted value, and "lower" and "upper" bound
    its prediction interval. "confidence" and "units" follow. "anomaly" is the forecast less the normal of the years
    in "normal_period". "chance_below", "chance_near" and "chance_above" are the chances, from 0 to 1, of a value in the
    lower, middle and upper third of those years."""
_SKILL_HELP = """The table holds the backtest of each "zone", "variable" and "lead". "method" names the method with the
    most weight at lead 1. The other fields mean the same as the bands of the skill raster in Forecast."""
_REPORT_HELP = """The HTML report shows what will be unusual, and whether the forecast beats a simple method. It has
    charts of the first zones."""


class ForecastTable(Tool):
    """Forecasts each zone or station of a table, shows what will be unusual, and says how far to trust it.

    The table can have any regular time step. A soil station is forecast at every depth. As in Forecast, a backtest on
    your own record weighs the methods, sets the prediction interval and measures the skill.

    The field "confidence" says how much the forecast beats the usual value with its trend in the backtest. It is high
    for a large and clear gain, medium for a clear one, and low where the usual value is about as good.
    """

    title = "Forecast a table"
    section = FORECAST
    keywords = "predict, future, zones, stations, neural network, onnx, backtest, soil"
    parameters = (
        *p.series_table(),
        p.table_units(),
        *p.table_drivers(),
        future("table", "The table can have a series for each zone, for some zones, or one for all."),
        *model_parameters(TABLE_MODELS),
        *p.period(advanced=True),
        p.table_output("OUTPUT", "Forecast", _OUTPUT_HELP),
        p.table_output("SKILL", "Skill", _SKILL_HELP),
        p.report(_REPORT_HELP),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..forecast.on_tables import forecast_table
        from ..forecast.planning import ForecastOptions
        from ..read.series.series import SeriesOptions

        options = values.gather(SeriesOptions), values.gather(ForecastOptions)
        found = forecast_table(values["INPUT"], *options, job, **values.pick("DRIVERS", "DRIVER_TABLES"))
        for name, what in (("OUTPUT", "Zone forecasts"), ("SKILL", "Skill of the zone forecasts")):
            values[name].legend = Legend.of(what, found.verdict.quantities[0], found.verdict.period)
        values["OUTPUT"].write(found.forecast)
        values["SKILL"].write(found.skill)
        if values["REPORT"]:
            from ..report.forecast_report import write_forecast_report

            write_report(values, job, write_forecast_report, found.verdict, found.examples, {})
        return found
