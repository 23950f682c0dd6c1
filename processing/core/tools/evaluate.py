from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.steps import write_report
from .shared.table_units import table_units


class Evaluate(Tool):
    """Scores predictions against observations: overall, and by lead, season and zone.

    It compares a cube with a cube, a cube with stations, or a table with a table. Daily temperature is also scored
    on heatwave days, and daily rain on heavy-rain days.

    The scores are n, rmse, mae, bias, ubrmse, r, r2, nse, skill and dtw. Skill is against the climatology of the
    observations before the predictions begin, so give the whole observed record.
    """

    title = "Evaluate predictions"
    section = FORECAST
    keywords = "validate, verify, accuracy, rmse, skill, score, stations"
    parameters = (
        p.layers("PREDICTED", "Predictions", "Cubes or tables, such as the forecasts from several origins."),
        p.layer("OBSERVED", "Observations", "A cube, or a table of dated values for zones or stations."),
        p.variable(),
        p.areas("ZONES", "Zones", "For two cubes: polygons or a class raster to score by."),
        p.string("POLYGON_FIELD", "Zone name field", "The field that names the polygons.", advanced=True),
        p.table("STATIONS", "Stations", "For a cube against a table with no coordinates of its own.", optional=True),
        p.field(
            "STATION_FIELD", "Station name field", "By default, as in the observations.", "STATIONS", advanced=True
        ),
        p.string("VALUE_FIELD", "Observed value field", "Needed if several fields hold numbers."),
        p.string("ZONE_FIELD", "Zone or station field", "By default, the field called zone or station."),
        p.string("DATE_FIELD", "Date field", "By default, the field called date.", advanced=True),
        p.string(
            "PREDICTED_FIELD", "Predicted value field", "For a table that Forecast a table did not make.", advanced=True
        ),
        table_units("an observed table"),
        *p.period(),
        p.table_output(
            "OUTPUT", "Scores", "variable, zone, season, lead and days (each `all` or one of them), then the scores."
        ),
        p.report("The scores, and the error by lead."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..evaluation.evaluate import EvaluationOptions, evaluate

        scores = evaluate(values["PREDICTED"], values["OBSERVED"], values.gather(EvaluationOptions), job)
        values["OUTPUT"].write(scores)
        if values["REPORT"]:
            from ..report.evaluation_report import write_evaluation_report

            write_report(values, job, write_evaluation_report, scores)
        return scores
