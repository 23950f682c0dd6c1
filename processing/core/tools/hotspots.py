from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.ground import ground_parameters, read_ground
from .shared.steps import read_cube, write_report

_LANDCOVER_HELP = """Choose a land-cover map to leave water out of the map and of the surroundings. Without one, water
    may be shown as a cold spot. On cells of up to 10 km, its temperatures still keep it out of the surroundings."""
_ELEVATION_HELP = """Choose an elevation raster, so that a valley is not a hot spot only because it is low."""
_HEIGHT_HELP = """If the elevation is known, each cell is compared with its surroundings as if they were at its own
    height. Switch this off to see the plain differences. It does not change what a trend means."""
_REFERENCE_HELP = """Choose polygons, such as a park or farmland, to compare every cell with their mean instead of with
    its surroundings."""
_RADIUS_HELP = """The surroundings reach this far, in kilometres. If this is empty, they reach 30 km or 12 cells,
    whichever is further. On a map that is at most four times that wide, such as a city's, they are the whole map."""
_THRESHOLD_HELP = """A hot spot is at least this much above its surroundings, in the cube's unit. If this is empty, it
    is 1 °C for a temperature, and the standard deviation of the excess for other variables."""
_ZONES_HELP = """Choose polygons, such as neighbourhoods, to have them ranked by name in the report. They do not change
    the map."""
_ZONE_FIELD_HELP = """Choose the field that names the zones. If this is empty, the field called zone or name is used, or
    else the polygons are numbered."""
_OUTPUT_HELP = """This GeoTIFF holds each cell's class, its excess, and the trend of that excess."""
_REPORT_HELP = """The HTML report maps the classes, the excess and its trend. It lists the main hot areas, and those
    that are getting hotter."""
ZONE_FIELD = p.field("ZONE_FIELD", "Zone name field", _ZONE_FIELD_HELP, "ZONES")


class HotSpots(Tool):
    """Maps the places that are hotter or colder than their surroundings, and those where the difference is growing.

    It needs a cube of at least three years, which may have gaps. On each date, each cell is compared with the land
    around it. This removes the weather that they share, so it finds local changes that Warming trend cannot. Lakes,
    peaks and other unusual ground do not count as surroundings, and cloud over a part of them does not move their mean.

    The result is a raster. Its band "excess" is the mean difference from the surroundings: 2 means 2 °C hotter. "slope"
    is the change of the excess per decade, and "slope_low" and "slope_high" bound its confidence interval. "p" is the
    slope's p-value. "significant" is 1 where the slope is unlikely to be chance, allowing for the number of cells. "n"
    counts the dates used. "reference" is 1 for the cells that count as surroundings.

    The band "class" is 4 for an intensifying hot spot, which was hot and is getting hotter. 3 is an emerging one, which
    was not hot at first but is warming faster than its surroundings. 2 is a persistent hot spot, and 1 a fading one.
    Cold spots have the same numbers with a minus sign, and other cells have 0.
    """

    title = "Hot spots"
    section = ANALYSE
    keywords = "emerging, cold spots, getis-ord, neighbourhood, surroundings, urban heat, local warming"
    parameters = (
        p.cube(),
        p.months("Choose the months to analyse, such as jun,jul,aug for the hot spots in summer."),
        *ground_parameters(_LANDCOVER_HELP, _ELEVATION_HELP),
        p.boolean("HEIGHT", "Allow for height", _HEIGHT_HELP, default=True),
        p.polygons("REFERENCE", "Reference area", _REFERENCE_HELP),
        p.polygons("ZONES", "Zones to rank", _ZONES_HELP),
        ZONE_FIELD,
        p.number("RADIUS", "Radius of the surroundings (km)", _RADIUS_HELP, None, 0.001, 20000.0, advanced=True),
        p.number("THRESHOLD", "Minimum excess of a hot spot", _THRESHOLD_HELP, None, 0.000001, 1e6, advanced=True),
        *p.reading(),
        *p.trend_limits("cell"),
        p.raster_output("OUTPUT", "Hot spots", _OUTPUT_HELP, "legend"),
        p.report(_REPORT_HELP),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..heat.hot_spots import map_hot_spots
        from ..read.table_files.reader import read_table
        from ..zones.named_polygons import NamedPolygons

        cube = read_cube(values, job)
        settings = values.pick("MONTHS", "RADIUS", "THRESHOLD", "ALPHA", "MIN_YEARS")
        if values["REFERENCE"] is not None:
            settings["reference"] = read_table(values["REFERENCE"], job)
        if values["ZONES"] is not None:
            settings["zones"] = NamedPolygons.of(read_table(values["ZONES"], job), values["ZONE_FIELD"], job)
        ground = read_ground(values, cube, job, with_heights=values["HEIGHT"])
        found = map_hot_spots(cube, values["OUTPUT"], job, ground=ground, **settings)
        if values["REPORT"]:
            from ..report.hot_spots_report import write_hot_spots_report

            write_report(values, job, write_hot_spots_report, found)
        return found
