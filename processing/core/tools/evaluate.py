from typing import Any

from ..cube.legend import Legend
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.stations import station_field
from .shared.steps import write_report

_PREDICTED_HELP = """Choose one or more cubes, or one or more tables, such as forecasts made from several dates."""
_OBSERVED_HELP = """Choose the real values: a cube, or a table of dated values for zones or stations."""
_ZONES_HELP = """If the predictions are cubes, choose polygons or a class raster to get scores for each zone too.
    Stations are then grouped by zone. If this is empty, a map is scored as a whole, and stations one by one."""
_POLYGON_FIELD_HELP = """Choose the field of ZONES that names the polygons. If this is empty, the field called zone is
    used, or else they are numbered."""
_STATIONS_HELP = """When you compare a cube with a table that has no coordinates, choose the stations' points here.
    Otherwise leave this empty."""
_VALUE_FIELD_HELP = """Choose the field of the observed table that holds the values. You can leave this empty if only
    one field holds numbers."""
_ZONE_FIELD_HELP = """Choose the field that names each row's zone or station. If this is empty, the field called zone or
    station is used."""
_DATE_FIELD_HELP = """Choose the field with the dates. If this is empty, the field called date is used."""
_PREDICTED_FIELD_HELP = """Choose the field of the predicted table that holds the predictions. Leave this empty for a
    cube, or for the output of Forecast a table."""
_OUTPUT_HELP = """The fields "variable", "zone", "season", "lead" and "days" (heatwave or heavy rain) say what each row
    covers, and "all" means no restriction. "n" counts the pairs of values, and the scores follow."""


class Evaluate(Tool):
    """Measures how close predictions are to observations: overall, and by lead, season and zone.

    It compares a cube with a cube, a cube with stations, or a table with a table. Daily temperature is also scored on
    heatwave days, and daily rain on days of heavy rain.

    Five scores are errors in the data's unit, where 0 is perfect. "rmse" is the root mean square error, and "mae" the
    mean absolute error. "bias" is the mean of predicted minus observed, and "ubrmse" is the RMSE without that bias.
    "dtw" (dynamic time warping) is the mean error when small shifts in time are forgiven.

    For the other scores, 1 is perfect. "r" is the correlation. "r2" and "nse" (Nash-Sutcliffe efficiency) are the same
    number: the share of the observed variance that is explained. "skill" is above 0 if the predictions beat the
    climatology. That climatology comes from the observations before the predictions begin, so give the whole observed
    record.
    """

    title = "Evaluate predictions"
    section = FORECAST
    keywords = "validate, verify, accuracy, rmse, skill, score, stations"
    parameters = (
        p.layers("PREDICTED", "Predictions", _PREDICTED_HELP),
        p.layer("OBSERVED", "Observations", _OBSERVED_HELP),
        p.variable("OBSERVED", "PREDICTED"),
        p.areas("ZONES", "Zones", _ZONES_HELP),
        p.variable_of("POLYGON_FIELD", "Zone name field", _POLYGON_FIELD_HELP, "ZONES", advanced=True),
        p.table("STATIONS", "Stations", _STATIONS_HELP, optional=True),
        station_field(advanced=True),
        p.variable_of("VALUE_FIELD", "Observed value field", _VALUE_FIELD_HELP, "OBSERVED"),
        p.variable_of("ZONE_FIELD", "Zone or station field", _ZONE_FIELD_HELP, "OBSERVED"),
        p.variable_of("DATE_FIELD", "Date field", _DATE_FIELD_HELP, "OBSERVED", advanced=True),
        p.variable_of("PREDICTED_FIELD", "Predicted value field", _PREDICTED_FIELD_HELP, "PREDICTED", advanced=True),
        p.table_units("an observed table"),
        *p.period(),
        *p.overrides("the observed cube or, against stations, the predicted ones", units=False),
        p.table_output("OUTPUT", "Scores", _OUTPUT_HELP),
        p.report("The HTML report plots predicted against observed, overall and in each zone, and gives the scores."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..evaluation.evaluate import EvaluationOptions, evaluate

        found = evaluate(values["PREDICTED"], values["OBSERVED"], values.gather(EvaluationOptions), job)
        values["OUTPUT"].legend = Legend.of("Prediction scores", found.variables[0].quantity, "")
        values["OUTPUT"].write(found.table)
        if values["REPORT"]:
            from ..report.evaluation_report import write_evaluation_report

            write_report(values, job, write_evaluation_report, found)
        return found.table
