from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import files_and_folder


class Describe(Tool):
    """Shows what LandTherm sees in a download or a table, and why.

    For each variable, the page gives the dates and any that are missing, the grid, the unit and the range of the
    values, with the reason for each decision. If a tool would have to ask you something, the page shows the question.

    Run it on new files before you analyse them. It changes nothing.
    """

    title = "Describe files or a table"
    section = PREPARE
    keywords = "inspect, check, info, metadata, variables, units, dates, missing, download"
    parameters = (
        p.layers("INPUT", "Files or layers", "The raster files of one download, or tables.", optional=True),
        p.folder("FOLDER", "Or a folder", "Every raster in this folder and its subfolders."),
        p.string("VARIABLE", "Variable", "One variable or field to describe. By default, all the main ones."),
        *p.overrides(),
        p.drift(),
        p.report("A page with a section for each variable.", "OUTPUT", "Description"),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..prepare.describe import describe
        from ..read.cubes.reader import ReadOptions

        contents = describe(files_and_folder(values), values.gather(ReadOptions), job)
        if values["OUTPUT"]:
            from ..report.description_report import write_description

            write_description(contents, values["OUTPUT"], job)
        return contents
