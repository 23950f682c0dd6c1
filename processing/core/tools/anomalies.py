from ..choices import ANOMALY_KINDS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import read_cube


class Anomalies(Tool):
    """Subtracts from each value the cell's mean for that time of year.

    For daily steps, the mean takes in seven days on either side.
    """

    title = "Anomalies"
    section = PREPARE
    keywords = "climatology, baseline, deseasonalise, z-score, normal"
    parameters = (
        p.cube(),
        p.choice(
            "METHOD",
            "Method",
            "standardised also divides by the standard deviation for that time of year.",
            ANOMALY_KINDS,
            "difference",
        ),
        p.number("BASELINE_START", "First baseline year", "By default, the cube's first.", None, 1800, 2200),
        p.number("BASELINE_END", "Last baseline year", "By default, the cube's last.", None, 1800, 2200),
        *p.reading(),
        p.cube_output("Anomalies"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.anomalies import anomalies

        settings = values.pick("METHOD", "BASELINE_START", "BASELINE_END")
        anomalies(read_cube(values, job), values["OUTPUT"], job, **settings)
