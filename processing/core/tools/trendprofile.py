from typing import Any

from ..errors import InputError
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import read_cube, write_report

_FACTOR_HELP = """Choose the raster that divides the area, such as elevation or land cover. It may be on any grid. Land
    cover of several years also gives the trend for each change of cover. Of other rasters with several dates, the mean
    is used."""
_VARIABLE_HELP = """If the factor's file holds several variables, enter the name of the one to use, such as
    elevation."""
_KIND_HELP = """"classes" makes each whole number a class. "continuous" cuts the values into bands. "auto" takes land
    cover, and other rasters of at most 32 whole numbers without a unit, for classes."""
_WIDTH_HELP = """Enter the width of the bands in the factor's unit, such as 200 for bands of 200 m. If this is empty, a
    round width is chosen that gives up to about ten bands."""
_OUTPUT_HELP = """The table has a row for each band or class, and one for the whole area ("all")."""
_REPORT_HELP = """The HTML report says which classes change faster or more slowly than the whole area, with charts."""


class TrendProfile(Tool):
    """Shows whether warming depends on elevation, on land cover, or on a change of land cover.

    It needs a cube of at least three years, which may have gaps, and a raster that divides the area into bands or
    classes. The classes of known land-cover products get their names.

    The result is a table. "share" is the class's part of the area, and "level" its usual value. "slope" is its change
    per decade, with a confidence interval ("slope_low", "slope_high"), "p" and "significant".

    "difference" is how much faster the class changes than the whole area: 0.2 means 0.2 °C more warming every ten
    years. It has its own interval and p-value. "difference_significant" is 1 where it is unlikely to be chance. The
    weather that all classes share cancels in this comparison, so it can be significant where no slope is.
    """

    title = "Trend by elevation or land cover"
    section = ANALYSE
    keywords = "profile, elevation-dependent warming, altitude, land cover, land use change, urbanisation, class"
    parameters = (
        p.cube(),
        p.raster("FACTOR", "Elevation, land cover or another factor", _FACTOR_HELP),
        p.variable_of("FACTOR_VARIABLE", "Variable of the factor", _VARIABLE_HELP, "FACTOR"),
        p.number("BAND_WIDTH", "Width of the bands", _WIDTH_HELP, None, 0.000001, 1e9),
        p.choice("FACTOR_KIND", "Kind of factor", _KIND_HELP, ("auto", "classes", "continuous"), "auto", advanced=True),
        p.months("Choose the months to analyse, such as jun,jul,aug."),
        *p.reading(),
        p.false_discovery_rate("classes", "It also gives a 95% confidence interval."),
        p.min_years("cell"),
        p.table_output("OUTPUT", "Trend profile", _OUTPUT_HELP),
        p.report(_REPORT_HELP),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..read.cubes.open_many import open_preferring
        from ..read.cubes.reader import ReadOptions
        from ..trends.trend_profile import profile_trends

        cube = read_cube(values, job)
        options = ReadOptions(variable=values["FACTOR_VARIABLE"], allow_undated=True, drift=values["DRIFT"])
        try:
            factor = open_preferring(values["FACTOR"], job, options, "elevation")
        except InputError as error:
            raise InputError(str(error).replace("Set VARIABLE", "Set FACTOR_VARIABLE")) from error
        settings = values.pick("FACTOR_KIND", "BAND_WIDTH", "MONTHS", "ALPHA", "MIN_YEARS")
        found = profile_trends(cube, factor, job, **settings)
        values["OUTPUT"].legend = found.legend
        values["OUTPUT"].write(found.table)
        if values["REPORT"]:
            from ..report.profile_report import write_profile_report

            write_report(values, job, write_profile_report, found)
        return found
