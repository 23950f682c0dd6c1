from typing import ClassVar

from ..core.job import Job
from ..presentation.stylers import style_first_band
from . import parameters as p
from .tool import FORECAST, Tool, Values, options, read_cube


class ProjectTrend(Tool):
    """Maps each cell's mean in a chosen year, if its trend goes on.

    The level is the fitted value at mid-period, plus Sen's slope times the time since. The bands are level,
    level_low, level_high, change (from mid-period), change_low and change_high. The limits are the slope's: a single
    year's weather comes on top of them.
    """

    title = "Project the trend"
    section = FORECAST
    keywords = "extrapolate, future, 2040, sen, warming"
    styles: ClassVar = {"OUTPUT": style_first_band}

    def declare(self) -> list[p.Parameter]:
        return [
            p.cube(),
            p.number("YEAR", "Year", "The year to project to.", 2040, 1, 2500),
            p.months("Project the mean of these months."),
            *p.reading(),
            p.alpha("Alpha", "0.05 gives 95% limits."),
            p.min_years("cell"),
            p.raster_output("OUTPUT", "Projection", "A GeoTIFF."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output
        from ..core.stats.trend_projection import project_trend

        output = Output(values["OUTPUT"], job, is_cube=False)
        project_trend(
            read_cube(values["INPUT"], values, job),
            output,
            job,
            **options(values, "YEAR", "MONTHS", "ALPHA", "MIN_YEARS"),
        )
