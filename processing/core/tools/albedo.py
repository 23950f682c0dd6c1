from ..runtime.job import Job
from .shared import parameters as p
from .shared.bands import band_variables, read_bands
from .shared.definition import PREPARE, Tool, Values

_BANDS = {"BLACK_SKY": "Black-sky", "WHITE_SKY": "White-sky"}
_DIFFUSE_FRACTION_HELP = """Enter the share of the light that is diffuse, from 0 (all direct) to 1 (all diffuse). If
    this is empty, the share under a clear sky is used: 0.122 + 0.85 exp(-4.8 cos θ). Here θ is the sun's zenith angle
    at local noon, for each latitude and date."""


class Albedo(Tool):
    """Calculates the albedo under a real sky, which is the share of sunlight that the ground reflects.

    It needs two cubes, such as those of MODIS MCD43A3. Black-sky albedo is the albedo in direct sunlight alone, and
    white-sky albedo is that in diffuse light alone. The result is a cube that mixes the two by the share of the light
    that is diffuse.
    """

    title = "Blue-sky albedo"
    section = PREPARE
    keywords = "mcd43, brdf, black-sky, white-sky, reflectivity"
    parameters = (
        p.cube("BLACK_SKY", "Black-sky albedo"),
        p.cube("WHITE_SKY", "White-sky albedo"),
        *p.date_range(),
        p.number("DIFFUSE_FRACTION", "Diffuse fraction", _DIFFUSE_FRACTION_HELP, None, 0.0, 1.0, advanced=True),
        *band_variables(_BANDS),
        *p.overrides(),
        p.cube_output("Albedo"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.indices import blue_sky_albedo
        from ..write.rasters import write_cube

        albedo = blue_sky_albedo(read_bands(_BANDS, values, job), job, diffuse_fraction=values["DIFFUSE_FRACTION"])
        write_cube(albedo, values["OUTPUT"], job)
