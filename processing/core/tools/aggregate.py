from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import read_cube

_PERIOD_HELP = """Each band of the result covers one such period. A "week" runs from Monday to Sunday (ISO). The seasons
    are December to February (DJF), March to May (MAM), June to August (JJA) and September to November (SON)."""
_STATISTIC_HELP = """This says how the values in a period are combined. "auto" adds up amounts, such as rain, and
    averages everything else. "mean" gives the average, which for an amount is a rate per day. "sum" gives the total,
    "min" the lowest value and "max" the highest."""
_MIN_COVERAGE_HELP = """A cell needs values on this share of a period's days, or it is nodata in that period. 0.5 means
    half of the days. A higher share gives more reliable values but more gaps."""
_GAPS_HELP = """Cloud hides cold days more often than warm ones, so the mean of the clear days is too warm. "anomaly"
    avoids this: it averages the differences from the cell's usual values, and adds its usual value for the whole
    period. "plain" averages whatever values there are. Choose it to match other software."""


class Aggregate(Tool):
    """Combines the time steps of a cube into weeks, months, seasons or years.

    Use it, for example, to turn 8-day temperatures into the monthly means that Forecast needs. The result is a cube
    with a band for each period.

    Each time step is weighted by the number of days that it shares with the period. December belongs to the next year's
    winter. An incomplete period at either end of the record is left out.
    """

    title = "Aggregate over time"
    section = PREPARE
    keywords = "composite, monthly, yearly, annual, seasonal, mean, sum, resample"
    parameters = (
        p.cube(),
        p.choice("PERIOD", "Period", _PERIOD_HELP, ("week", "month", "season", "year"), "month"),
        p.months("Choose the months to include. With PERIOD=year, jun,jul,aug gives one summer value for each year."),
        p.choice("STATISTIC", "Statistic", _STATISTIC_HELP, ("auto", "mean", "sum", "min", "max"), "auto"),
        *p.reading(),
        p.min_coverage(_MIN_COVERAGE_HELP),
        p.gap_rule(_GAPS_HELP),
        p.cube_output("Aggregated cube"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.aggregate import aggregate

        settings = values.pick("PERIOD", "MONTHS", "STATISTIC", "MIN_COVERAGE", "GAPS")
        aggregate(read_cube(values, job), values["OUTPUT"], job, **settings)
