from ..runtime.job import Job
from .shared import parameters as p
from .shared.bands import band_variables, read_bands
from .shared.definition import PREPARE, Tool, Values

_BANDS = {"RED": "Red", "NIR": "Near-infrared", "BLUE": "Blue"}
_BLUE_HELP = """Choose a cube of blue reflectance for EVI. For the other indices, leave this empty."""
_INDEX_HELP = """The usual index is "ndvi", which is (NIR - red) / (NIR + red). "kndvi" is tanh(NDVI²). It loses the
    sign of NDVI, so mask water and snow first. "dvi" is NIR - red. "evi" (enhanced) suits dense vegetation, and needs
    BLUE. "msavi" (soil-adjusted) suits sparse vegetation. The last three need reflectances from 0 to 1."""


class VegetationIndex(Tool):
    """Calculates a vegetation index, such as NDVI, from cubes of surface reflectance.

    It needs red and near-infrared (NIR) reflectance. The result is a cube on the grid of the red input, for the dates
    that all inputs share. Higher values mean more green vegetation.
    """

    title = "Vegetation index"
    section = PREPARE
    keywords = "ndvi, kndvi, evi, dvi, msavi, reflectance, greenness"
    parameters = (
        p.cube("RED", "Red reflectance"),
        p.cube("NIR", "Near-infrared reflectance"),
        p.raster("BLUE", "Blue reflectance", _BLUE_HELP, optional=True),
        p.choice("INDEX", "Index", _INDEX_HELP, ("ndvi", "kndvi", "dvi", "evi", "msavi"), "ndvi"),
        *p.date_range(),
        *band_variables(_BANDS),
        *p.overrides(),
        p.cube_output("Vegetation index"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.indices import vegetation_index
        from ..write.rasters import write_cube

        index = vegetation_index(read_bands(_BANDS, values, job), job, index=values["INDEX"])
        write_cube(index, values["OUTPUT"], job)
