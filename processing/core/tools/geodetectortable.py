from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.geodetector import detector_parameters, write_detection

_CATEGORICAL_HELP = """Choose the fields that hold classes, such as land cover. Each different value is one class. This
    may be empty if you give CONTINUOUS."""
_CONTINUOUS_HELP = """Choose the fields that hold measurements, such as elevation. Each is split into the classes that
    explain the most. This may be empty if you give CATEGORICAL."""
_REGION_FIELD_HELP = """Choose a field of region names to analyse each region separately too. If this is empty, only the
    whole table is analysed, as the region "all"."""
_INDEPENDENT_HELP = """Turn this on to ignore the coordinates, as other GeoDetector software does. For data from maps,
    the p-values are then far too small, so use it only for comparison."""


class GeoDetectorTable(Tool):
    """Finds which fields of a table explain the differences in a target field, alone and in pairs.

    It needs a row for each place, and at least one categorical or continuous factor. Rows with a missing value are left
    out.

    The main result is the q statistic, which is the share of the target's variance that a factor explains. It runs from
    0 (nothing) to 1 (everything).

    Keep the coordinates when you sample maps into a table, because neighbouring places are not independent. If the
    table has points, polygons, or the fields lon and lat or x and y, the p-value comes from a comparison with random
    maps that are as smooth as the target. Otherwise it assumes that the rows are independent.
    """

    title = "GeoDetector on a table"
    section = ANALYSE
    keywords = "drivers, q statistic, geographical detector, interaction, stratified heterogeneity"
    parameters = (
        p.table("INPUT", "Table", "Choose a layer or a table with a row for each place."),
        p.field("VALUE_FIELD", "Target field", "Choose the numeric field that you want to explain.", optional=False),
        p.field("CATEGORICAL", "Categorical factors", _CATEGORICAL_HELP, several=True),
        p.field("CONTINUOUS", "Continuous factors", _CONTINUOUS_HELP, several=True),
        p.field("REGION_FIELD", "Region field", _REGION_FIELD_HELP),
        p.boolean("INDEPENDENT", "Treat the rows as independent", _INDEPENDENT_HELP),
        *detector_parameters(),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..geodetector.on_tables import detect_in_table
        from ..geodetector.strata import DiscretizationOptions
        from ..read.table_files.reader import read_table

        settings = values.pick("VALUE_FIELD", "CATEGORICAL", "CONTINUOUS", "REGION_FIELD", "INDEPENDENT")
        found = detect_in_table(read_table(values["INPUT"], job), values.gather(DiscretizationOptions), job, **settings)
        return write_detection(found, values, job)
