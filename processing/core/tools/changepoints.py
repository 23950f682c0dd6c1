from dataclasses import replace
from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import read_cube, write_report

_MIN_YEARS_HELP = """A cell gets a result only if it has values in at least this many years. If this is empty, it needs
    half of the record's years, and at least ten."""
_OUTPUT_HELP = "This GeoTIFF holds the year and the size of each cell's shift, and whether it is significant."
_REPORT_HELP = """The HTML report says whether the whole area shifted, and maps the places that shifted on their own."""


class ChangePoints(Tool):
    """Maps where and when the temperature jumped to a new level, as it does after building work, clearing or a fire.

    It needs a cube of at least ten years, which may have gaps. Each cell's yearly means are searched for the one step
    that a steady trend cannot explain. Cloudy years count for less. A step needs at least three years on each side.

    The result is a raster. Its band "year" is the first year after the step, and "shift" is the step's size: 1.5 means
    1.5 °C warmer. Every cell has a likeliest step, so believe these only where "significant" is 1. That allows for the
    number of cells tested (see ALPHA). "p" is the p-value of the cell alone.

    The bands "local_year", "local_shift", "local_p" and "local_significant" say the same of the cell's difference from
    the whole area. That takes out the weather that the area shares, so they find much smaller changes on the ground.
    """

    title = "Abrupt shifts"
    section = ANALYSE
    keywords = "change point, break, step, jump, regime shift, homogeneity, pettitt, disturbance"
    parameters = (
        p.cube(),
        p.months("Choose the months to analyse, such as jun,jul,aug for shifts in summer."),
        *p.reading(),
        p.false_discovery_rate("cells"),
        replace(p.min_years("cell"), help=_MIN_YEARS_HELP, bounds=(10, 1000)),
        p.raster_output("OUTPUT", "Abrupt shifts", _OUTPUT_HELP, "legend"),
        p.report(_REPORT_HELP),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..trends.change_point_map import map_change_points

        settings = values.pick("MONTHS", "ALPHA", "MIN_YEARS")
        found = map_change_points(read_cube(values, job), values["OUTPUT"], job, **settings)
        if values["REPORT"]:
            from ..report.change_point_report import write_change_point_report

            write_report(values, job, write_change_point_report, found)
        return found
