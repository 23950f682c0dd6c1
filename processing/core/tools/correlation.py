from dataclasses import replace
from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import read_cube, write_report

_DRIVERS_HELP = """Choose up to eight cubes that may explain the values, such as NDVI, rain or soil moisture. They may
    have any grid and time step, and gaps. The dates that all the inputs share are used."""
_VARIABLES_HELP = """If a driver's file holds several variables, pick those to use, or enter their names with commas,
    such as tp,swvl1. Leave this empty if each file holds one."""
_LAG_HELP = """A driver may act with a delay, as rain does. Each delay from 0 to this many months is tried, and the
    clearest is kept. The p-value allows for that search, so a longer one needs stronger evidence."""
_PERIOD_HELP = """All the inputs are brought to this time step. If one of them has longer steps, those are used."""
_MIN_YEARS_HELP = """A cell gets a result only if it and the driver have values in at least this many years. If this is
    empty, it needs half of the shared years, and at least five."""
_OUTPUT_HELP = "This GeoTIFF holds the dominant driver, and each driver's correlation and significance."
_REPORT_HELP = "The HTML report says which drivers go with the temperature, where, in which season and how strongly."


class Correlation(Tool):
    """Maps how closely each cell's temperature follows drivers such as vegetation and rain, and which matters most.

    It needs a cube and its drivers for at least five shared years. The seasonal cycle and the trend are taken out of
    each, because any two series that share those would seem related. Each driver is then judged with the others held
    constant (partial correlation). A correlation does not prove a cause.

    The result is a raster on the cube's grid. Its band "dominant" is the number of the significant driver with the
    strongest correlation, or 0 if there is none. "explained" is the share of the variance that the drivers explain.

    Each driver has bands that begin with its name. "ndvi_r" runs from -1 to 1, and is negative if greener months are
    cooler. "ndvi_significant" is 1 where that is unlikely to be chance, allowing for the number of cells tested (see
    ALPHA). "ndvi_p" is the p-value of the cell alone. "ndvi_effect" is the change in temperature that goes with one
    standard deviation more NDVI. If MAX_LAG is set, "ndvi_lag" is the delay in months.
    """

    title = "Correlation with drivers"
    section = ANALYSE
    keywords = "partial, pearson, lag, ndvi, rain, precipitation, soil moisture, attribution, dominant, why"
    parameters = (
        p.cube(),
        p.rasters("DRIVERS", "Drivers", _DRIVERS_HELP),
        p.variable_of("DRIVER_VARIABLES", "Variables of the drivers", _VARIABLES_HELP, "DRIVERS", several=True),
        p.number("MAX_LAG", "Longest delay, in months", _LAG_HELP, 0, 0, 12),
        p.months("Choose the months to analyse, such as jun,jul,aug. A delayed driver may come from earlier months."),
        p.choice(
            "PERIOD", "Time step of the analysis", _PERIOD_HELP, ("month", "season", "year"), "month", advanced=True
        ),
        *p.reading(),
        p.false_discovery_rate("cells", "It holds for each driver."),
        replace(p.min_years("cell"), help=_MIN_YEARS_HELP, bounds=(5, 1000)),
        p.raster_output("OUTPUT", "Correlation", _OUTPUT_HELP, "legend"),
        p.report(_REPORT_HELP),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..correlation.correlation_map import map_correlations
        from ..read.cubes.open_many import open_cubes
        from ..read.cubes.reader import ReadOptions

        cube = read_cube(values, job)
        options = ReadOptions(values["DRIVER_VARIABLES"], allow_undated=True, **values.pick("QUALITY", "DRIFT"))
        settings = values.pick("MAX_LAG", "PERIOD", "MONTHS", "ALPHA", "MIN_YEARS")
        found = map_correlations(cube, open_cubes(values["DRIVERS"], job, options), values["OUTPUT"], job, **settings)
        if values["REPORT"]:
            from ..report.correlation_report import write_correlation_report

            write_report(values, job, write_correlation_report, found)
        return found
