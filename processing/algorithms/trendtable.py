from typing import ClassVar

from ..core.choices import TABLE_TESTS
from ..core.job import Job
from ..presentation.stylers import style_from_file
from ..presentation.styles import save_style, zone_renderer
from . import parameters as p
from .table_units import table_units
from .tool import ANALYSE, Tool, Values, gather, options


class TrendTable(Tool):
    """Gives the trend of each zone of a table, for the whole year and for each season.

    Slopes, tests and fields are those of Warming trend, and the false discovery rate is held over the zones within
    each season. change_year, change_u and change_p give Pettitt's change point in the yearly means: the last year
    before the change.
    """

    title = "Trend by zone and season"
    section = ANALYSE
    keywords = "sen, slope, mann-kendall, pettitt, change point, urban heat island, basin, season"
    styles: ClassVar = {"OUTPUT": style_from_file}

    def declare(self) -> list[p.Parameter]:
        return [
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
            p.table(
                "ZONES", "Zone polygons", "Gives each row its polygon, styled by slope.", "VectorPolygon", optional=True
            ),
            p.field(
                "POLYGON_FIELD",
                "Polygon name field",
                "By default, the field named like the table's zone field.",
                "ZONES",
            ),
            *p.period(),
            *p.trend_limits("zone"),
            p.table_output("OUTPUT", "Trends", "A row for each zone and season: all, DJF, MAM, JJA and SON."),
            p.report("The slopes by season, and each series with its line and limits."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.stats.trend_table import tabulate_trends
        from ..core.table.series import Fields

        settings = options(values, "TEST", "REFERENCE_ZONE", "ZONES", "POLYGON_FIELD", "ALPHA", "MIN_YEARS")
        found = tabulate_trends(
            values["INPUT"], gather(Fields, values), job, **settings, **options(values, "OUTPUT", "REPORT")
        )
        if values["ZONES"] and values["OUTPUT"].suffix.lower() == ".gpkg":
            save_style(zone_renderer(found.summary), values["OUTPUT"], job)
