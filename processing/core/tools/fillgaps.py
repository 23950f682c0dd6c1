from ..choices import FILL_METHODS, OUTLIER_RULES
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import read_cube


class FillGaps(Tool):
    """Removes outliers from a cube and fills its gaps, for uses that need every value.

    Aggregating, zonal series and trends handle gaps themselves, so they need no filling. A trend is easier to find in a
    cube that was not filled. A cell that was never observed stays empty.
    """

    title = "Fill gaps"
    section = PREPARE
    keywords = "interpolate, impute, outlier, cloud, missing"
    parameters = (
        p.cube(),
        p.choice(
            "METHOD",
            "Method",
            "seasonal: the cell's usual value for the time of year, plus its trend and its mean anomaly within a "
            "year either side. linear: a straight line in time. nearest: the usual value plus the anomalies of "
            "the eight nearest observed cells on the same date.",
            FILL_METHODS,
            "seasonal",
        ),
        p.choice(
            "OUTLIERS",
            "Outlier rule",
            "Removes anomalies far from the cell's mean (zscore) or from its quartiles (iqr), before filling.",
            OUTLIER_RULES,
            "none",
        ),
        *p.reading(),
        p.number(
            "THRESHOLD",
            "Outlier threshold",
            "By default, 3 standard deviations or 1.5 interquartile ranges.",
            None,
            0.1,
            100.0,
            advanced=True,
        ),
        p.number(
            "MAX_GAP",
            "Longest gap",
            "seasonal and linear leave a run of more steps empty.",
            None,
            1,
            10**6,
            advanced=True,
        ),
        p.number(
            "RADIUS",
            "Search radius",
            "How far, in cells, the nearest method searches for observed values.",
            5,
            1,
            50,
            advanced=True,
        ),
        p.cube_output("Filled cube"),
        p.cube_output(
            "What was filled", "FILLED", "A cube of 0 for observed, 1 for filled and 2 for an outlier.", style="flags"
        ),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.fillgaps import fill_gaps

        settings = values.pick("METHOD", "OUTLIERS", "THRESHOLD", "MAX_GAP", "RADIUS")
        fill_gaps(read_cube(values, job), values["OUTPUT"], values["FILLED"], job, **settings)
