from typing import ClassVar

from ..core.choices import QUALITIES, RESAMPLINGS, STEPS
from ..core.job import Job
from ..presentation.stylers import style_cube, style_fraction
from . import parameters as p
from .tool import PREPARE, Tool, Values, gather, options


def _product_names() -> list[str]:
    """The toolbox must load even where PyYAML is missing, so that it can be installed."""
    try:
        from ..core.products.catalogue import products
    except ImportError:
        return []
    return list(products())


def reading_overrides() -> list[p.Parameter]:
    """What a user can say where the files do not."""
    return [
        p.choice(
            "PRODUCT",
            "Product",
            "Found from the files' names. Set it if they were renamed, or to pick one product from a mixed folder.",
            ["auto", *_product_names()],
            "auto",
            advanced=True,
        ),
        p.string(
            "UNITS",
            "Units",
            "The unit of the values, if the files state none or a wrong one: K, degC, degF, mm or mm/day. "
            "Put a factor first for scaled values, as in 0.1 degC.",
            advanced=True,
        ),
        p.string(
            "FIRST_DATE",
            "Date of the first band",
            "For bands without dates. They are numbered from here by STEP, in the order of the files' names.",
            advanced=True,
        ),
        p.choice("STEP", "Time step", "How long each band lasts. Found from the dates.", STEPS, "auto", advanced=True),
    ]


class BuildCube(Tool):
    """Turns files as they were downloaded into one cube: a raster with a band for each date, in physical units.

    It finds the dates, applies scale factors and fill values, converts temperatures to °C, masks values by their
    quality flags and joins tiles. Precipitation becomes millimetres in each step.

    Give files or a folder; quality files beside them are found without being listed.
    """

    title = "Build cube from downloads"
    section = PREPARE
    keywords = "modis, era5, appeears, netcdf, hdf, grib, zarr, zip, stack, quality, mask, import"
    styles: ClassVar = {"OUTPUT": style_cube, "RETAINED": style_fraction}

    def declare(self) -> list[p.Parameter]:
        return [
            p.rasters(
                "INPUT",
                "Files or layers",
                "GeoTIFF, NetCDF, GRIB, HDF, BIL or VRT files, or zip or tar archives of them, in any order.",
                optional=True,
            ),
            p.folder("FOLDER", "Or a folder", "Every raster in this folder and its subfolders, or a zarr store."),
            p.variable(),
            p.choice(
                "QUALITY",
                "Quality",
                "For MODIS temperature, any keeps every value, good those with an error of at most 2 K, "
                "and best those with at most 1 K.",
                QUALITIES,
                "good",
            ),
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
            *reading_overrides(),
            p.cube_output("Cube"),
            p.raster_output("RETAINED", "Fraction retained", "The share of the dates on which each cell kept a value."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.reader import Reading
        from ..core.cube.writer import Output
        from ..core.prepare.build import build_cube, open_download

        output = Output(values["OUTPUT"], job)
        retained = Output(values["RETAINED"], job, is_cube=False) if values["RETAINED"] else None
        sources = [*(values["INPUT"] or []), *filter(None, [values["FOLDER"]])]
        cube = open_download(
            sources, gather(Reading, values), job, **options(values, "REFERENCE", "MASK", "RESAMPLING")
        )
        build_cube(cube, output, retained, job)
