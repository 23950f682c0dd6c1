from typing import Any

from ..choices import TESTS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import read_cube, write_report


class Trend(Tool):
    """Maps how fast each cell is changing, and where that can be trusted.

    The slope is Sen's, per decade, after the seasonal cycle is removed. The default test is Mann-Kendall's with an
    allowance for autocorrelation. A cell is significant if it passes the false discovery rate over the whole map.

    Rain and other amounts get the trend of their yearly totals, given for one step: a monthly cube's is in mm a month
    per decade.

    The bands are slope, slope_low and slope_high (its confidence limits), p (unadjusted), significant (1 or 0), tau,
    z, level (the fitted value at mid-period) and n (the number of values).
    """

    title = "Warming trend"
    section = ANALYSE
    keywords = "sen, theil, slope, mann-kendall, significance, warming, climate, change"
    parameters = (
        p.cube(),
        p.choice(
            "TEST",
            "Test",
            "autocorrelated keeps its stated error rate on real temperatures. The others, for comparison with "
            "published work, find too many trends in series that have memory.",
            TESTS,
            "autocorrelated",
        ),
        p.months("Use only the steps in these months."),
        *p.reading(),
        *p.trend_limits("cell"),
        p.raster_output("OUTPUT", "Trend", "A GeoTIFF, with its style in a .qml file of the same name.", "trend"),
        p.report("The map, the area's yearly means, and how the slope moves with the end year."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..trends.trend_map import map_trend

        settings = values.pick("TEST", "MONTHS", "ALPHA", "MIN_YEARS")
        found = map_trend(read_cube(values, job), values["OUTPUT"], job, **settings)
        if values["REPORT"]:
            from ..report.trend_report import write_trend_report

            write_report(values, job, write_trend_report, found.details())
        return found
