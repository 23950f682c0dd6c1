from ..choices import INDICES
from ..runtime.job import Job
from .shared import parameters as p
from .shared.bands import band_variables, read_bands
from .shared.definition import PREPARE, Tool, Values

_BANDS = {"RED": "Red", "NIR": "Near-infrared", "BLUE": "Blue"}


class VegetationIndex(Tool):
    """Computes NDVI, kNDVI, DVI, EVI or MSAVI from reflectance cubes.

    The result is on the red cube's grid, for the dates that the cubes share. kNDVI is tanh(NDVI²), which loses
    NDVI's sign: mask water and snow first.
    """

    title = "Vegetation index"
    section = PREPARE
    keywords = "ndvi, kndvi, evi, dvi, msavi, reflectance, greenness"
    parameters = (
        p.cube("RED", "Red reflectance"),
        p.cube("NIR", "Near-infrared reflectance"),
        p.raster("BLUE", "Blue reflectance", "Only EVI needs it.", optional=True),
        p.choice("INDEX", "Index", "DVI, EVI and MSAVI need reflectances from 0 to 1.", INDICES, "ndvi"),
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
