from typing import Any

from ..choices import TABLE_TESTS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import write_report
from .shared.table_units import table_units


class TrendTable(Tool):
    """Gives the trend of each zone of a table, for the whole year and for each season.

    Slopes, tests and fields are those of Warming trend, and the false discovery rate is held over the zones within
    each season. change_year, change_u and change_p give Pettitt's change point in the yearly means: the last year
    before the change.
    """

    title = "Trend by zone and season"
    section = ANALYSE
    keywords = "sen, slope, mann-kendall, pettitt, change point, urban heat island, basin, season"
    parameters = (
        *p.series_table(),
        table_units(),
        p.choice(
            "TEST",
            "Test",
            "autocorrelated keeps its stated error rate. The last four are pymannkendall's, for comparison with "
            "published work; with them, the slope's limits are the uncorrected test's.",
            TABLE_TESTS,
            "autocorrelated",
        ),
        p.string(
            "REFERENCE_ZONE",
            "Reference zone",
            "Subtract this zone from each of the others first, as in city minus countryside.",
        ),
        p.polygons("ZONES", "Zone polygons", "Gives each row its polygon, styled by slope."),
        p.field(
            "POLYGON_FIELD", "Polygon name field", "By default, the field named like the table's zone field.", "ZONES"
        ),
        *p.period(),
        *p.trend_limits("zone"),
        p.table_output(
            "OUTPUT", "Trends", "A row for each zone and season: all, DJF, MAM, JJA and SON.", "zone trends"
        ),
        p.report("The slopes by season, and each series with its line and limits."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..read.series.series import SeriesOptions
        from ..trends.trend_table import tabulate_trends

        settings = values.pick("TEST", "REFERENCE_ZONE", "ZONES", "POLYGON_FIELD", "ALPHA", "MIN_YEARS")
        found = tabulate_trends(values["INPUT"], values.gather(SeriesOptions), job, **settings)
        values["OUTPUT"].write(found.table, found.geometry, found.crs)
        if values["REPORT"]:
            from ..report.trend_table_report import write_trend_table_report

            write_report(values, job, write_trend_table_report, found)
        return found
