from ..choices import RESAMPLINGS
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import files_and_folder


class BuildCube(Tool):
    """Turns files as they were downloaded into one cube: a raster with a band for each date, in physical units.

    It finds the dates, applies scale factors and fill values, converts temperatures to °C, masks values by their
    quality flags and joins tiles. Precipitation becomes millimetres in each step.

    Give files or a folder; quality files beside them are found without being listed.
    """

    title = "Build cube from downloads"
    section = PREPARE
    keywords = "modis, era5, appeears, netcdf, hdf, grib, zarr, zip, stack, quality, mask, import"
    parameters = (
        p.rasters(
            "INPUT",
            "Files or layers",
            "GeoTIFF, NetCDF, GRIB, HDF, BIL or VRT files, or zip or tar archives of them, in any order.",
            optional=True,
        ),
        p.folder("FOLDER", "Or a folder", "Every raster in this folder and its subfolders, or a zarr store."),
        p.variable(),
        *p.period(),
        p.raster("REFERENCE", "Reference grid", "Put the cube on this raster's grid.", optional=True),
        p.areas("MASK", "Mask", "Keep the cells that these polygons touch, or where this raster is not zero."),
        p.choice(
            "RESAMPLING",
            "Resampling",
            "auto averages onto a coarser grid and interpolates onto a finer one; it takes the mode of land "
            "cover and the sum of population.",
            RESAMPLINGS,
            "auto",
            advanced=True,
        ),
        *p.overrides(),
        p.cube_output("Cube"),
        p.raster_output(
            "RETAINED", "Fraction retained", "The share of the dates on which each cell kept a value.", "fraction"
        ),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.build import build_cube, open_download
        from ..read.cubes.reader import ReadOptions

        settings = values.pick("REFERENCE", "MASK", "RESAMPLING")
        cube = open_download(files_and_folder(values), values.gather(ReadOptions), job, **settings)
        build_cube(cube, values["OUTPUT"], values["RETAINED"], job)
