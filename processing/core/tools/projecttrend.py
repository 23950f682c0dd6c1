from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.steps import read_cube


class ProjectTrend(Tool):
    """Maps each cell's mean in a chosen year, if its trend goes on.

    The level is the fitted value at mid-period, plus Sen's slope times the time since. The bands are level,
    level_low, level_high, change (from mid-period), change_low and change_high. The limits are the slope's: a single
    year's weather comes on top of them.
    """

    title = "Project the trend"
    section = FORECAST
    keywords = "extrapolate, future, 2040, sen, warming"
    parameters = (
        p.cube(),
        p.number("YEAR", "Year", "The year to project to.", 2040, 1, 2500),
        p.months("Project the mean of these months."),
        *p.reading(),
        p.alpha("Alpha", "0.05 gives 95% limits."),
        p.min_years("cell"),
        p.raster_output("OUTPUT", "Projection", "A GeoTIFF."),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..trends.trend_projection import project_trend

        settings = values.pick("YEAR", "MONTHS", "ALPHA", "MIN_YEARS")
        project_trend(read_cube(values, job), values["OUTPUT"], job, **settings)
