from ..core.choices import TABLE_MODELS
from ..core.job import Job
from . import parameters as p
from .forecasting import model_parameters
from .table_units import table_units
from .tool import FORECAST, Tool, Values, gather, options


class ForecastTable(Tool):
    """Forecasts each zone or station of a table, with limits, and says whether that beats the usual value.

    It works as Forecast does. Confidence is high while a lead's error in the backtest is within 1.2 times that of
    lead 1, medium within 1.5, and otherwise low. A soil station's table is forecast at every depth.
    """

    title = "Forecast a table"
    section = FORECAST
    keywords = "predict, future, zones, stations, neural network, onnx, backtest, soil"

    def declare(self) -> list[p.Parameter]:
        return [
            *p.series_table(),
            table_units(),
            *p.table_drivers(),
            *model_parameters(TABLE_MODELS),
            *p.period(),
            p.table_output(
                "OUTPUT",
                "Forecast",
                "zone, origin, lead, date, variable, forecast, lower, upper, confidence and units.",
            ),
            p.table_output("SKILL", "Skill", "The backtest of each zone and lead, and the method that it was given."),
            p.report("Whether the forecast beats the usual value and at which leads, with the first zones drawn."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.inference.forecast_table import forecast_table
        from ..core.inference.planning import Request
        from ..core.table.series import Fields

        given = options(values, "DRIVERS", "DRIVER_TABLES", "OUTPUT", "SKILL", "REPORT")
        forecast_table(values["INPUT"], gather(Fields, values), gather(Request, values), job, **given)
