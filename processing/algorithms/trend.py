from typing import ClassVar

from ..core.choices import TESTS
from ..core.job import Job
from ..presentation.stylers import style_trend
from ..presentation.styles import save_style, trend_renderer
from . import parameters as p
from .tool import ANALYSE, Tool, Values, options, read_cube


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
    styles: ClassVar = {"OUTPUT": style_trend}

    def declare(self) -> list[p.Parameter]:
        return [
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
            p.raster_output("OUTPUT", "Trend", "A GeoTIFF, with its style in a .qml file of the same name."),
            p.report("The map, the area's yearly means, and how the slope moves with the end year."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output
        from ..core.stats.trend_map import map_trend

        output = Output(values["OUTPUT"], job, is_cube=False)
        settings = options(values, "TEST", "MONTHS", "ALPHA", "MIN_YEARS", "REPORT")
        summary = map_trend(read_cube(values["INPUT"], values, job), output, job, **settings)
        save_style(trend_renderer(summary), values["OUTPUT"], job)
