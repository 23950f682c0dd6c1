import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import replace

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt import sip

from ..core.choices import month_numbers, require_ending
from ..core.errors import InputError, LandThermError
from ..core.runtime.job import Job, writing
from ..core.tools.shared import parameters as p
from ..core.tools.shared.definition import PRESENT, Parameter, Tool, Values
from .main_thread import Result, on_main_thread

_INPUT_HELP = """Choose one or several results: a trend or another analysis, a cube, a forecast, any other raster, or
    a table of zones. Several are drawn side by side, in the order that you give."""
_VARIABLE_HELP = """Enter the bands, variables or fields to draw, separated by commas, such as slope,p or LST_Day_1km.
    A map's title, such as JJA, also works. If this is empty, a result's usual maps are drawn."""
_BY_HELP = """Choose the maps to make of a cube. "whole" is one map of its mean. "season", "month" and "year" give a map
    of the mean of each. "step" gives a map of each time step. Of classes, the last map of each period is drawn."""
_DATES_HELP = """Enter years, months or days, separated by commas, such as 2003-07, 2015-07. You get a map of the cube
    for each. A year or a month with several time steps is drawn as their mean."""
_ZONES_HELP = """Choose polygons to outline on the map. They also give the shapes for a table of zones that has none."""
_ZONE_FIELD_HELP = """Choose the field whose text labels the polygons. If this is empty, the field called zone is
    used."""
_LAYERS_HELP = """Choose layers to draw with the result, as they are styled in the project. Points, lines and plain
    polygons' outlines go over it. A basemap or another raster goes under it, and shows through."""
_RANGE_HELP = """For a colour scale about zero, such as a trend's, enter the value at which it ends. For example, 1
    gives a scale from -1 to +1 °C per decade. If this is empty, the scale is fitted to the maps."""
_END_HELP = """For a colour scale of values, such as temperatures, enter its {} end. If this is empty, it is fitted to
    the maps."""
_BORDERS_HELP = """These come from QGIS's world map. It is too coarse for an area under 300 km across, where only the
    locator uses it. Untick this if your work must show official borders, and give those as other layers."""
_LAYOUT_HELP = """Tick this to change the page by hand. Open it under Project > Layouts. Its layers are added to the
    project in an unticked group, and are saved with the project."""
_OUTPUT_HELP = """The map is a PNG, PDF or SVG file, as the ending of its name says."""
_GEOPACKAGE_HELP = """This GeoPackage holds the values of each map, the places that are not significant, and the zones.
    They open with their styles in any QGIS, even without LandTherm."""
_PROJECT_HELP = """This QGIS project holds the page as a layout, with the data that it draws. Anyone can open it and
    change the page, even without LandTherm."""
_SUFFIXES = {"OUTPUT": (".png", ".pdf", ".svg"), "GEOPACKAGE": (".gpkg",), "PROJECT": (".qgz",)}
# A script that waits for its task keeps the main thread from answering.
_SECONDS_TO_ANSWER = 60


class ExportMap(Tool):
    """Draws any result as a finished map, with a title, legend, scale bar, locator and note on the method.

    Several results, or several dates or seasons of a cube, go on one page. Maps of the same kind and unit share one
    colour scale. Places whose result is not significant are hatched.
    """

    title = "Export map"
    section = PRESENT
    keywords = "layout, print, png, pdf, svg, legend, figure, panels, trend map, geopackage"
    parameters = (
        p.layers("INPUT", "Results", _INPUT_HELP),
        p.string("TITLE", "Title", "Enter the page's title. If this is empty, it names the variable and the period."),
        p.variable_of("VARIABLE", "Bands, variables or fields", _VARIABLE_HELP, "INPUT", several=True),
        p.choice("BY", "For a cube, a map of each", _BY_HELP, ("whole", "season", "month", "year", "step"), "whole"),
        p.string("DATES", "For a cube, these dates (such as 2003-07, 2015-07)", _DATES_HELP),
        p.polygons("ZONES", "Zones", _ZONES_HELP),
        p.field("ZONE_FIELD", "Zone name field", _ZONE_FIELD_HELP, "ZONES"),
        Parameter("LAYERS", "Other layers, such as roads or a basemap", _LAYERS_HELP, "map layers", several=True),
        p.boolean("LAYOUT", "Add the page to the project's layouts", _LAYOUT_HELP),
        p.number("RANGE", "Fixed colour range about zero", _RANGE_HELP, None, 0.000001, 1e9, advanced=True),
        p.number("MINIMUM", "Lowest value of the colours", _END_HELP.format("lower"), None, -1e9, 1e9, advanced=True),
        p.number("MAXIMUM", "Highest value of the colours", _END_HELP.format("upper"), None, -1e9, 1e9, advanced=True),
        replace(p.boolean("BORDERS", "Coasts, borders and a locator", _BORDERS_HELP, default=True), advanced=True),
        *(replace(item, advanced=True) for item in (p.months("Only these go into a cube's maps."), *p.period())),
        *p.overrides(),
        p.file_output("Map", _OUTPUT_HELP, "PNG files (*.png);;PDF files (*.pdf);;SVG files (*.svg)"),
        p.file_output("Styled layers", _GEOPACKAGE_HELP, "GeoPackage (*.gpkg)", "GEOPACKAGE", optional=True),
        p.file_output("Project with the layout", _PROJECT_HELP, "QGIS projects (*.qgz)", "PROJECT", optional=True),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..core.maps.of_cubes import Periods
        from ..core.maps.of_zones import zones_of
        from ..core.maps.scales import FixedRange
        from ..core.maps.sheet import Sheet, read_results
        from ..core.read.cubes.reader import ReadOptions
        from ..core.read.table_files.reader import read_table
        from ..presentation import map_export
        from ..presentation.geopackage import write_geopackage
        from ..presentation.map_context import Surroundings

        for name, suffixes in _SUFFIXES.items():
            if values[name]:
                require_ending(values[name], *suffixes)
        picture, project = job.draft(values["OUTPUT"]), job.draft_if(values["PROJECT"])
        layers = values["LAYERS"] or ()

        def with_qgis(action: Callable[[], Result]) -> Result:
            return _when_qgis_is_idle(action, layers, job)

        if layers:
            job.reads(with_qgis(lambda: [layer.source().partition("|")[0] for layer in layers]))
        zones = zones_of(read_table(values["ZONES"], job), values["ZONE_FIELD"], job) if values["ZONES"] else None
        periods = Periods(values["BY"], values["DATES"] or "", month_numbers(values["MONTHS"]))
        with job.phase(0, 0.4):
            results = read_results(values["INPUT"], values.gather(ReadOptions), periods, zones, job)
        job.check_cancelled()
        fixed = FixedRange(values["RANGE"], values["MINIMUM"], values["MAXIMUM"])
        sheet = Sheet.of(results, fixed)
        sheet = replace(sheet, title=values["TITLE"] or sheet.title)
        around = Surroundings(zones, layers, values["BORDERS"])
        with job.phase(0.4, 0.7), writing(values["OUTPUT"]):
            with_qgis(lambda: map_export.export_picture(sheet, around, picture, job))
        job.info(f"Drew {sheet.title}.")
        if values["GEOPACKAGE"]:
            with job.phase(0.7, 0.8):
                write_geopackage(results, zones, values["GEOPACKAGE"], job, fixed)
        if project:
            with job.phase(0.8, 0.9):
                with_qgis(lambda: map_export.export_project(sheet, around, values["PROJECT"], project, job))
        if values["LAYOUT"]:
            with job.phase(0.9, 1), writing("the layout"):
                name = with_qgis(lambda: map_export.add_layout(QgsProject.instance(), sheet, around, job))
            job.info(f'To change the page, open "{name}" under Project > Layouts.')
        job.progress(1)


def _when_qgis_is_idle(action: Callable[[], Result], layers: Sequence[QgsMapLayer], job: Job) -> Result:
    """Only the page is made on the main thread, so the window stays in use while a cube is read."""

    def guarded() -> Result:
        if any(map(sip.isdeleted, layers)):
            raise InputError("One of the other layers was removed from the project before the map was drawn.")
        return action()

    outcome, deadline = on_main_thread(guarded), time.monotonic() + _SECONDS_TO_ANSWER
    while not wait([outcome], 0.1).done:
        if (job.feedback.cancelled() or time.monotonic() > deadline) and outcome.cancel():
            job.check_cancelled()
            raise LandThermError("QGIS was too busy to draw the map. In a script, call processing.run, not a task.")
    return outcome.result()
