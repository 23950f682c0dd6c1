from ..choices import PERIOD_STATISTICS, PERIODS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import read_cube


class Aggregate(Tool):
    """Composites a cube into weeks, months, seasons or years.

    Each step counts by the days that it overlaps the period. Cloud hides cold days more than warm ones, so a period
    with gaps gets the mean of its anomalies plus the cell's usual value. December belongs to the next year's winter,
    and an incomplete period at either end of the record is left out.
    """

    title = "Aggregate over time"
    section = PREPARE
    keywords = "composite, monthly, yearly, annual, seasonal, mean, sum, resample"
    parameters = (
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
        p.gap_rule("anomaly allows for the time of year that is missing; plain averages whatever values there are."),
        p.cube_output("Aggregated cube"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.aggregate import aggregate

        settings = values.pick("PERIOD", "MONTHS", "STATISTIC", "MIN_COVERAGE", "GAPS")
        aggregate(read_cube(values, job), values["OUTPUT"], job, **settings)
