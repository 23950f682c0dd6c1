from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.geodetector import detector_parameters, write_detection


class GeoDetectorTable(Tool):
    """Finds how much of a field's variance each factor explains, alone and in pairs.

    q runs from 0 to 1. A factor is selected if its q is above 0.15 or it is part of the strongest interaction. Rows
    with a missing value are left out. If the table has points, polygons, or fields lon and lat or x and y, p compares q
    with random maps as smooth as the target, because neighbouring places are not independent. Otherwise p takes the
    rows as independent, so keep the coordinates when you sample maps into a table.
    """

    title = "GeoDetector on a table"
    section = ANALYSE
    keywords = "drivers, q statistic, geographical detector, interaction, stratified heterogeneity"
    parameters = (
        p.table("INPUT", "Table", "A layer or a table with a row for each place."),
        p.field("VALUE_FIELD", "Target field", "What is to be explained.", optional=False),
        p.field("CATEGORICAL", "Categorical factors", "Each distinct value is a class.", several=True),
        p.field("CONTINUOUS", "Continuous factors", "Each is cut into the classes that explain most.", several=True),
        p.field("REGION_FIELD", "Region field", "Each region is also analysed alone."),
        p.boolean(
            "INDEPENDENT",
            "Treat the rows as independent",
            "Ignores the coordinates, as other GeoDetector software does. On maps, p is then far too small.",
        ),
        *detector_parameters(),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..geodetector.on_tables import detect_in_table
        from ..geodetector.strata import DiscretizationOptions
        from ..read.table_files.reader import read_table

        settings = values.pick("VALUE_FIELD", "CATEGORICAL", "CONTINUOUS", "REGION_FIELD", "INDEPENDENT")
        found = detect_in_table(read_table(values["INPUT"], job), values.gather(DiscretizationOptions), job, **settings)
        return write_detection(found, values, job)
