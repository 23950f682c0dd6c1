from dataclasses import replace
from typing import Any

from ..choices import TABLE_TESTS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import write_report

_TEST_HELP = """Choose the version of the Mann-Kendall test. Keep "autocorrelated", and choose another only to repeat a
    study that names it. The first four are explained under Warming trend. "yue-wang" corrects the test's variance for
    autocorrelation. "pre-whitening" removes the autocorrelation from the series first, and "trend-free-pre-whitening"
    takes the trend out before it does so, and puts it back afterwards. "correlated-seasonal" is a seasonal test that
    allows for correlation between seasons. These four match the package pymannkendall, and with them the slope's
    confidence interval is that of the uncorrected test."""
_REFERENCE_ZONE_HELP = """Enter the name of a zone to subtract its values from every other zone first. For example, a
    rural zone gives the trend of a city's heat island. If this is empty, nothing is subtracted."""
_ZONES_HELP = """Choose the zones' polygons to get the result as a map, coloured by slope. If this is empty, the result
    is a plain table."""
_POLYGON_FIELD_HELP = """Choose the field of the polygons that holds the zone names. If this is empty, the field that is
    named like the table's zone field is used."""
_OUTPUT_HELP = """The table has a row for each "zone" and "season". The seasons are all (the whole year), DJF (December
    to February), MAM, JJA and SON."""


class TrendTable(Tool):
    """Finds how fast each zone or station of a table is changing, over the whole year and in each season.

    It needs a table of dated values that covers at least three years. The method is that of Warming trend, and the
    fields mean the same as its bands: "slope" is the change per decade, and "significant" is 1 if it is unlikely to be
    chance. The false discovery rate is controlled over the zones within each season. If a zone's months change at
    clearly different rates, the default test takes the slope of its yearly means.

    With ten years or more, the test of Abrupt shifts also looks for a step that a steady trend cannot explain.
    "change_year" is the last year before the likeliest step, and "change_shift" is its size. "change_u" is the test
    statistic, and "change_p" its p-value. "note" explains a result that is missing or uncorrected.
    """

    title = "Trend by zone and season"
    section = ANALYSE
    keywords = "sen, slope, mann-kendall, change point, urban heat island, basin, season"
    parameters = (
        *p.series_table(),
        p.table_units(),
        p.choice("TEST", "Significance test", _TEST_HELP, TABLE_TESTS, "autocorrelated"),
        p.string("REFERENCE_ZONE", "Reference zone", _REFERENCE_ZONE_HELP),
        p.polygons("ZONES", "Zone polygons", _ZONES_HELP),
        p.field("POLYGON_FIELD", "Polygon name field", _POLYGON_FIELD_HELP, "ZONES"),
        *p.period(),
        *p.trend_limits("zone"),
        p.table_output("OUTPUT", "Trends", _OUTPUT_HELP, "zone trends"),
        p.report(
            "The HTML report shows the slopes by season, and each series with its trend line and confidence interval."
        ),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..maps.legends import zone_trends_legend
        from ..read.series.series import SeriesOptions
        from ..trends.trend_table import tabulate_trends

        settings = values.pick("TEST", "REFERENCE_ZONE", "ZONES", "POLYGON_FIELD", "ALPHA", "MIN_YEARS")
        found = tabulate_trends(values["INPUT"], values.gather(SeriesOptions), job, **settings)
        values["OUTPUT"].legend = replace(zone_trends_legend(found.summary), name=found.legend.name)
        values["OUTPUT"].write(found.table, found.geometry, found.crs)
        if values["REPORT"]:
            from ..report.trend_table_report import write_trend_table_report

            write_report(values, job, write_trend_table_report, found)
        return found
