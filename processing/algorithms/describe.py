from qgis.core import Qgis

from ..core.job import Job
from . import parameters as p
from .buildcube import reading_overrides
from .tool import PREPARE, Tool, Values, gather


class Describe(Tool):
    """Shows what LandTherm sees in a download or a table, and why.

    For each variable, the page gives the dates and any that are missing, the grid, the unit and the range of the
    values, with the reason for each decision. If a tool would have to ask you something, the page shows the question.

    Run it on new files before you analyse them. It changes nothing.
    """

    title = "Describe files or a table"
    section = PREPARE
    keywords = "inspect, check, info, metadata, variables, units, dates, missing, download"

    def declare(self) -> list[p.Parameter]:
        files = p.layers("INPUT", "Files or layers", "The raster files of one download, or tables.")
        files.setFlags(files.flags() | Qgis.ProcessingParameterFlag.Optional)
        return [
            files,
            p.folder("FOLDER", "Or a folder", "Every raster in this folder and its subfolders."),
            p.string("VARIABLE", "Variable", "One variable or field to describe. By default, all the main ones."),
            *reading_overrides(),
            p.drift(),
            p.file_output("Description", "A page with a section for each variable.", "HTML files (*.html)"),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.reader import Reading
        from ..core.prepare.describe import describe
        from ..core.report.description_report import write_description

        page = job.draft(values["OUTPUT"])
        sources = [*(values["INPUT"] or []), *filter(None, [values["FOLDER"]])]
        write_description(describe(sources, gather(Reading, values), job), page, job)
