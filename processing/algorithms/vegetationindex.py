from typing import ClassVar

from ..core.choices import INDICES
from ..core.job import Job
from ..presentation.stylers import style_cube
from . import parameters as p
from .bands import band_variables, read_bands
from .tool import PREPARE, Tool, Values

_BANDS = {"RED": "Red", "NIR": "Near-infrared", "BLUE": "Blue"}


class VegetationIndex(Tool):
    """Computes NDVI, kNDVI, DVI, EVI or MSAVI from reflectance cubes.

    The result is on the red cube's grid, for the dates that the cubes share. kNDVI is tanh(NDVI²), which loses
    NDVI's sign: mask water and snow first.
    """

    title = "Vegetation index"
    section = PREPARE
    keywords = "ndvi, kndvi, evi, dvi, msavi, reflectance, greenness"
    styles: ClassVar = {"OUTPUT": style_cube}

    def declare(self) -> list[p.Parameter]:
        return [
            p.cube("RED", "Red reflectance"),
            p.cube("NIR", "Near-infrared reflectance"),
            p.raster("BLUE", "Blue reflectance", "Only EVI needs it.", optional=True),
            p.choice("INDEX", "Index", "DVI, EVI and MSAVI need reflectances from 0 to 1.", INDICES, "ndvi"),
            *p.date_range(),
            *band_variables(_BANDS),
            p.cube_output("Vegetation index"),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output, write_cube
        from ..core.prepare.indices import vegetation_index

        output = Output(values["OUTPUT"], job)
        write_cube(vegetation_index(read_bands(_BANDS, values, job), job, index=values["INDEX"]), output, job)
