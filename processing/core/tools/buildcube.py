from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values
from .shared.steps import files_and_folder

_RESAMPLINGS = ("auto", "average", "bilinear", "nearest", "mode", "sum")
_INPUT_HELP = """Choose GeoTIFF, NetCDF, GRIB, HDF, BIL or VRT files, or zip or tar archives of them, in any order.
    Leave this empty if you give a folder."""
_FOLDER_HELP = """Choose a folder to read every raster in it and in its subfolders. A zarr store also works. Leave this
    empty if you give files."""
_REFERENCE_HELP = """Choose a raster whose coordinate system, extent and cell size the cube should have. If this is
    empty, the cube keeps the grid of the files."""
_MASK_HELP = """Choose polygons or a raster of your study area. The cube keeps the cells that the polygons touch, or
    where the raster is not zero. If this is empty, all cells are kept."""
_RESAMPLING_HELP = """This says how values are moved to the reference grid. "average" takes the mean of the source
    cells, for a coarser grid. "bilinear" interpolates between them, for a finer grid. "nearest" copies the nearest
    cell. "mode" takes the most common value, for classes such as land cover. "sum" keeps the total, for counts such as
    population. "auto" chooses by these rules."""
_RETAINED_HELP = """This raster gives the share of the dates, from 0 to 1, on which each cell has a value. Low values
    show where cloud or poor quality left little data."""


class BuildCube(Tool):
    """Turns downloaded files into one cube, which is a raster with a band for each date, in physical units.

    Give it the files as they came, or their folder. Quality files that lie beside them are found automatically.

    The tool finds the dates, applies scale factors, turns fill values into nodata, removes values of poor quality and
    joins tiles. Temperatures become °C. Precipitation becomes millimetres in each time step.
    """

    title = "Build cube from downloads"
    section = PREPARE
    keywords = "modis, era5, appeears, netcdf, hdf, grib, zarr, zip, stack, quality, mask, import"
    parameters = (
        p.rasters("INPUT", "Files or layers", _INPUT_HELP, optional=True),
        p.folder("FOLDER", "Or a folder", _FOLDER_HELP),
        p.variable(),
        *p.period(),
        p.raster("REFERENCE", "Reference grid", _REFERENCE_HELP, optional=True),
        p.areas("MASK", "Mask", _MASK_HELP),
        p.choice("RESAMPLING", "Resampling", _RESAMPLING_HELP, _RESAMPLINGS, "auto", advanced=True),
        *p.overrides(),
        p.cube_output("Cube"),
        p.raster_output("RETAINED", "Fraction retained", _RETAINED_HELP, "fraction"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.build import build_cube, open_download
        from ..read.cubes.reader import ReadOptions

        settings = values.pick("REFERENCE", "MASK", "RESAMPLING")
        cube = open_download(files_and_folder(values), values.gather(ReadOptions), job, **settings)
        build_cube(cube, values["OUTPUT"], values["RETAINED"], job)
