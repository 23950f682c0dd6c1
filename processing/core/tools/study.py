from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.job import Job
from .hotspots import ZONE_FIELD
from .shared import parameters as p
from .shared.definition import PRESENT, Result, Tool, Values

if TYPE_CHECKING:
    from ..study.results import StudyResults

_INPUT_HELP = """Choose your files as you downloaded them: a record of temperature and, if you have them, land cover,
    elevation, vegetation, rain or soil moisture. LandTherm finds which is which. They may have different grids and time
    steps."""
_VARIABLE_HELP = """If the data hold several temperatures, such as day and night, enter the name of the one to study.
    Otherwise leave this empty."""
_AREA_HELP = """Choose polygons to leave out everything outside them, such as the sea or other countries. For a city,
    include some countryside around it. If this is empty, the whole map is studied."""
_ZONES_HELP = """Choose polygons, such as provinces or neighbourhoods, to have them compared and ranked. If this is
    empty, the report has no section on zones."""
_TITLE_HELP = """Enter the report's title, such as the name of the place. If this is empty, the title names the
    variable and the period."""
_FACTORS_HELP = """Choose rasters that must be treated as possible causes, even if they are temperatures themselves,
    such as sea surface temperature. Usually you can leave this empty, and give everything as INPUT."""
_OUTPUT_HELP = """The report is an HTML page. The PDF, the GeoPackage, the layers and the maps go into a folder beside
    it: for city.html, that is city_results."""


class Study(Tool):
    """Runs a whole temperature study, and writes a report as a web page and a PDF, with its maps and layers.

    It needs a record of temperature. Land cover, elevation, vegetation, rain and zones each add to the report.

    The report opens with the findings in plain sentences. Then it shows the mean, the trend, the seasons, the zones,
    hot spots, the heat island, abrupt shifts, drivers, the outlook, the quality of the data and the methods. A section
    with no input is left out. One that cannot be worked out, as on a record that is too short, says why.

    Each analysis runs with its usual settings, and a result is called clear only if it is significant. To change a
    setting, run that analysis with its own tool.
    """

    title = "Whole study"
    section = PRESENT
    keywords = "report, pdf, summary, everything, findings, assessment, heat island, warming"
    parameters = (
        p.rasters("INPUT", "Temperature and other data", _INPUT_HELP),
        p.string("TITLE", "Title", _TITLE_HELP),
        p.polygons("ZONES", "Zones to compare", _ZONES_HELP),
        ZONE_FIELD,
        p.polygons("AREA", "Study area", _AREA_HELP),
        replace(p.variable(), label="Temperature variable", help=_VARIABLE_HELP),
        *p.period(),
        replace(p.rasters("FACTORS", "Further factors", _FACTORS_HELP, optional=True), advanced=True),
        *p.overrides(),
        p.file_output("Report", _OUTPUT_HELP, "HTML files (*.html)"),
    )
    results = (
        Result("FINDINGS", "Findings"),
        Result("PDF", "Report as a PDF", "file"),
        Result("GEOPACKAGE", "GeoPackage", "file"),
        Result("FOLDER", "Folder of the results", "file"),
    )

    def run(self, values: Values, job: Job) -> Any:
        return self.run_study(values, job, None)

    def run_study(self, values: Values, job: Job, world_map: Path | None) -> "StudyResults":
        """`world_map` has the coasts and borders that QGIS comes with."""
        from ..prepare.mask import clip
        from ..read.cubes.reader import ReadOptions
        from ..read.table_files.reader import read_table
        from ..report.study_report import study_document
        from ..study.analyses import analyse
        from ..study.files import StudyFiles
        from ..study.findings import findings_of
        from ..study.inputs import open_inputs
        from ..study.results import StudyResults
        from ..study.tables import write_tables
        from ..zones.named_polygons import NamedPolygons

        files = StudyFiles(values["OUTPUT"], job)
        inputs = open_inputs(values["INPUT"], values["FACTORS"] or [], values.gather(ReadOptions), job)
        area, zones = (None if values[name] is None else read_table(values[name], job) for name in ("AREA", "ZONES"))
        if area is not None:
            inputs = replace(inputs, temperature=clip(inputs.temperature, area, job, crop=True, trim=True))
        polygons = None if zones is None else NamedPolygons.of(zones, values["ZONE_FIELD"], job)
        with job.phase(0, 0.8):
            found = analyse(inputs, polygons, files, job)
        findings = findings_of(found)
        with job.phase(0.8, 0.81):
            write_tables(found, findings, files)
        with job.phase(0.81, 0.97):
            given = [inputs.temperature, *inputs.factors]
            page = study_document(found, findings, files, job, title=values["TITLE"], given=given, world_map=world_map)
        files.save_maps(page.maps)
        job.advance(0.97)
        with job.accessory("PDF", files.pdf_draft):
            page.save_pdf(files.pdf_draft, job)
        page.save_html(files.report_draft, files.links, job)
        files.warn_about_leftovers()
        job.info(f"The other results are in {files.folder}.")
        return StudyResults(page.title, findings, found, files)
