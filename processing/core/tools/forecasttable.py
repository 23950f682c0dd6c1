from typing import Any

from ..choices import TABLE_MODELS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.forecasting import model_parameters
from .shared.steps import write_report
from .shared.table_units import table_units


class ForecastTable(Tool):
    """Forecasts each zone or station of a table, with limits, and says whether that beats the usual value.

    It works as Forecast does. Confidence is high while a lead's error in the backtest is within 1.2 times that of
    lead 1, medium within 1.5, and otherwise low. A soil station's table is forecast at every depth.
    """

    title = "Forecast a table"
    section = FORECAST
    keywords = "predict, future, zones, stations, neural network, onnx, backtest, soil"
    parameters = (
        *p.series_table(),
        table_units(),
        *p.table_drivers(),
        *model_parameters(TABLE_MODELS),
        *p.period(),
        p.table_output(
            "OUTPUT", "Forecast", "zone, origin, lead, date, variable, forecast, lower, upper, confidence and units."
        ),
        p.table_output("SKILL", "Skill", "The backtest of each zone and lead, and the method that it was given."),
        p.report("Whether the forecast beats the usual value and at which leads, with the first zones drawn."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..forecast.on_tables import forecast_table
        from ..forecast.planning import ForecastOptions
        from ..read.series.series import SeriesOptions

        options = values.gather(SeriesOptions), values.gather(ForecastOptions)
        found = forecast_table(values["INPUT"], *options, job, **values.pick("DRIVERS", "DRIVER_TABLES"))
        values["OUTPUT"].write(found.forecast)
        values["SKILL"].write(found.skill)
        if values["REPORT"]:
            from ..report.forecast_report import write_forecast_report

            write_report(values, job, write_forecast_report, found.verdict, found.examples, None)
        return found
