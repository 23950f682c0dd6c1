from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import read_cube

_METHOD_HELP = """The method "seasonal" uses the cell's usual value for the time of year, plus its trend and its mean
    anomaly within a year on either side. "linear" draws a straight line between the values before and after the gap,
    which suits short gaps. "nearest" uses the usual value plus the anomalies of the eight nearest observed cells on the
    same date, which suits small clouds."""
_OUTLIERS_HELP = """Outliers are found among each cell's anomalies, and are then filled like gaps. "none" keeps every
    value. "zscore" removes values far from the mean. "iqr" removes values far outside the quartiles, as a box plot
    does. THRESHOLD says how far."""
_THRESHOLD_HELP = """Enter how far out a value must be to count as an outlier. For "zscore" this is in standard
    deviations, and empty means 3. For "iqr" it is in interquartile ranges, and empty means 1.5. A higher number removes
    fewer values."""
_MAX_GAP_HELP = """Enter a number of time steps. The methods "seasonal" and "linear" leave longer gaps empty. If this is
    empty, gaps of any length are filled."""
_RADIUS_HELP = """Enter how far, in cells, the method "nearest" searches for observed values."""
_FILLED_HELP = """This cube is 0 where a value was observed, 1 where a gap was filled, and 2 where an outlier was
    removed."""


class FillGaps(Tool):
    """Fills the gaps in a cube with estimates, and can remove outliers first.

    Use it when other software needs a value in every cell and on every date. The result is a cube with the same dates.
    A cell that was never observed stays empty.

    You do not need it before Aggregate over time, Zonal series or the trend tools, which handle gaps themselves. A
    trend is easier to detect in a cube that was not filled.
    """

    title = "Fill gaps"
    section = PREPARE
    keywords = "interpolate, impute, outlier, cloud, missing"
    parameters = (
        p.cube(),
        p.choice("METHOD", "Filling method", _METHOD_HELP, ("seasonal", "linear", "nearest"), "seasonal"),
        p.choice("OUTLIERS", "Outlier rule", _OUTLIERS_HELP, ("none", "zscore", "iqr"), "none"),
        *p.reading(),
        p.number("THRESHOLD", "Outlier threshold", _THRESHOLD_HELP, None, 0.1, 100.0, advanced=True),
        p.number("MAX_GAP", "Longest gap to fill", _MAX_GAP_HELP, None, 1, 10**6, advanced=True),
        p.number("RADIUS", "Search radius", _RADIUS_HELP, 5, 1, 50, advanced=True),
        p.cube_output("Filled cube"),
        p.cube_output("What was filled", "FILLED", _FILLED_HELP, style="flags"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.fillgaps import fill_gaps

        settings = values.pick("METHOD", "OUTLIERS", "THRESHOLD", "MAX_GAP", "RADIUS")
        fill_gaps(read_cube(values, job), values["OUTPUT"], values["FILLED"], job, **settings)
