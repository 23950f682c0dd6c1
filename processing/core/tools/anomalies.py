from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import read_cube

_METHOD_HELP = """The method "difference" subtracts the usual value, and keeps the unit of the input. "standardised"
    also divides by the standard deviation for that time of year, which gives a z-score. Choose it to compare places or
    variables that vary by different amounts."""
_BASELINE_START_HELP = """Enter the first of the years that define the usual value, such as 2001. If this is empty, the
    cube's first year is used."""
_BASELINE_END_HELP = """Enter the last of the years that define the usual value, such as 2020. If this is empty, the
    cube's last year is used."""


class Anomalies(Tool):
    """Shows how far each value is above or below the usual value for its cell and time of year.

    This difference is called an anomaly. For example, +2 °C in July means 2 °C warmer than that cell's average July.
    The result is a cube with the input's dates, and without the seasonal cycle.

    The usual value is the mean over the baseline years. For daily data, it includes seven days on either side of the
    date.
    """

    title = "Anomalies"
    section = PREPARE
    keywords = "climatology, baseline, deseasonalise, z-score, normal"
    parameters = (
        p.cube(),
        p.choice("METHOD", "Method", _METHOD_HELP, ("difference", "standardised"), "difference"),
        p.number("BASELINE_START", "First baseline year", _BASELINE_START_HELP, None, 1800, 2200),
        p.number("BASELINE_END", "Last baseline year", _BASELINE_END_HELP, None, 1800, 2200),
        *p.reading(),
        p.cube_output("Anomalies"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.anomalies import anomalies

        settings = values.pick("METHOD", "BASELINE_START", "BASELINE_END")
        anomalies(read_cube(values, job), values["OUTPUT"], job, **settings)
