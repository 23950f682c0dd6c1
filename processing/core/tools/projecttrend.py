from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import FORECAST, Tool, Values
from .shared.steps import read_cube

_ALPHA_HELP = """This sets the confidence intervals. 0.05 gives 95% intervals, and 0.1 gives narrower 90% intervals."""
_OUTPUT_HELP = """In this GeoTIFF, the band "level" is the projected value, and "change" is its difference from the
    middle of the record. "level_low", "level_high", "change_low" and "change_high" bound their confidence intervals."""


class ProjectTrend(Tool):
    """Maps the mean value that each cell will have in a chosen year, if its past trend continues.

    It needs a cube of at least three years. It extends a straight line (Sen's slope) from the fitted value in the
    middle of the record. It uses no neural network.

    The confidence intervals show only the uncertainty of the slope. The weather of a single year adds more variation.
    """

    title = "Project the trend"
    section = FORECAST
    keywords = "extrapolate, future, 2040, sen, warming"
    parameters = (
        p.cube(),
        p.number("YEAR", "Year", "Enter the year for which you want the map.", 2040, 1, 2500),
        p.months("Choose the months whose mean is projected, such as jun,jul,aug for summer."),
        *p.reading(),
        p.alpha("Significance level", _ALPHA_HELP),
        p.min_years("cell"),
        p.raster_output("OUTPUT", "Projection", _OUTPUT_HELP),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..trends.trend_projection import project_trend

        settings = values.pick("YEAR", "MONTHS", "ALPHA", "MIN_YEARS")
        project_trend(read_cube(values, job), values["OUTPUT"], job, **settings)
