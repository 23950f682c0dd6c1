from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.geodetector import detector_parameters, write_detection


def _variables(name: str, label: str) -> p.Parameter:
    text = "For files that hold several: the names to use, separated by commas. By default, each variable is a factor."
    return p.string(name, label, text)


class GeoDetector(Tool):
    """Finds how much of a map's variance each factor explains, alone and in pairs.

    The factors are put on the target's grid, and a cube counts as its mean over time. q runs from 0 to 1. p compares
    it with random maps as smooth as the target, because neighbouring cells are not independent. A factor is
    selected if its q is above 0.15 or it is part of the strongest interaction.
    """

    title = "GeoDetector on rasters"
    section = ANALYSE
    keywords = "drivers, q statistic, geographical detector, interaction, stratified heterogeneity"
    parameters = (
        p.raster("TARGET", "Target", "What is to be explained: a map, a cube, or a trend raster for its slope."),
        p.string("VARIABLE", "Variable of the target", "Needed only if its file holds several, such as t2m and tp."),
        p.rasters(
            "FACTORS",
            "Factors",
            "Land cover, and any raster of at most 32 whole numbers, counts as classes.",
            optional=True,
        ),
        _variables("FACTOR_VARIABLES", "Variables of the factors"),
        p.rasters("CATEGORICAL", "More categorical factors", "Rasters of class codes, however many.", optional=True),
        _variables("CATEGORICAL_VARIABLES", "Variables of the categorical factors"),
        p.areas("REGIONS", "Regions", "Polygons or a class raster. Each region is also analysed alone."),
        p.field("REGION_FIELD", "Region name field", "By default, the field called region or zone.", "REGIONS"),
        p.months("Cubes are averaged over these months."),
        *p.period(),
        *detector_parameters(),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..geodetector.on_rasters import detect_in_rasters
        from ..geodetector.strata import DiscretizationOptions
        from ..read.cubes.reader import ReadOptions

        settings = values.pick("FACTORS", "CATEGORICAL", "FACTOR_VARIABLES", "CATEGORICAL_VARIABLES")
        settings |= values.pick("REGIONS", "REGION_FIELD", "MONTHS")
        options = values.gather(ReadOptions), values.gather(DiscretizationOptions)
        return write_detection(detect_in_rasters(values["TARGET"], *options, job, **settings), values, job)
