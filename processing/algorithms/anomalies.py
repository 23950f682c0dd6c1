from typing import ClassVar

from ..core.choices import ANOMALY_KINDS
from ..core.job import Job
from ..presentation.stylers import style_cube
from . import parameters as p
from .tool import PREPARE, Tool, Values, options, read_cube


class Anomalies(Tool):
    """Subtracts from each value the cell's mean for that time of year.

    For daily steps, the mean takes in seven days on either side.
    """

    title = "Anomalies"
    section = PREPARE
    keywords = "climatology, baseline, deseasonalise, z-score, normal"
    styles: ClassVar = {"OUTPUT": style_cube}

    def declare(self) -> list[p.Parameter]:
        return [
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
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output
        from ..core.prepare.anomalies import anomalies

        output, settings = Output(values["OUTPUT"], job), options(values, "METHOD", "BASELINE_START", "BASELINE_END")
        anomalies(read_cube(values["INPUT"], values, job), output, job, **settings)
