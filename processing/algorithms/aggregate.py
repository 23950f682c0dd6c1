from typing import ClassVar

from ..core.choices import PERIOD_STATISTICS, PERIODS
from ..core.job import Job
from ..presentation.stylers import style_cube
from . import parameters as p
from .tool import PREPARE, Tool, Values, options, read_cube


class Aggregate(Tool):
    """Composites a cube into weeks, months, seasons or years.

    Each step counts by the days that it overlaps the period. Cloud hides cold days more than warm ones, so a period
    with gaps gets the mean of its anomalies plus the cell's usual value. December belongs to the next year's winter,
    and an incomplete period at either end of the record is left out.
    """

    title = "Aggregate over time"
    section = PREPARE
    keywords = "composite, monthly, yearly, annual, seasonal, mean, sum, resample"
    styles: ClassVar = {"OUTPUT": style_cube}

    def declare(self) -> list[p.Parameter]:
        return [
            p.cube(),
            p.choice("PERIOD", "Period", "ISO weeks, months, seasons (DJF, MAM, JJA, SON) or years.", PERIODS, "month"),
            p.months("With PERIOD=year, jun,jul,aug gives one summer value a year."),
            p.choice(
                "STATISTIC",
                "Statistic",
                "auto sums amounts such as rain and averages the rest. The mean of an amount is a rate per day.",
                PERIOD_STATISTICS,
                "auto",
            ),
            *p.reading(),
            p.min_coverage("A period with values on a smaller share of its days is nodata."),
            p.gap_rule(
                "anomaly allows for the time of year that is missing; plain averages whatever values there are."
            ),
            p.cube_output("Aggregated cube"),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output
        from ..core.prepare.aggregate import aggregate

        output = Output(values["OUTPUT"], job)
        settings = options(values, "PERIOD", "MONTHS", "STATISTIC", "MIN_COVERAGE", "GAPS")
        aggregate(read_cube(values["INPUT"], values, job), output, job, **settings)
