from ..runtime.job import Job
from .shared import parameters as p
from .shared.bands import band_variables, read_bands
from .shared.definition import PREPARE, Tool, Values

_BANDS = {"BLACK_SKY": "Black-sky", "WHITE_SKY": "White-sky"}


class Albedo(Tool):
    """Mixes black-sky and white-sky albedo, such as MCD43A3's, into the albedo under a real sky.

    White-sky albedo counts by the diffuse fraction of the light: 0.122 + 0.85 exp(-4.8 cos θ), where θ is the
    sun's zenith angle at local noon for that latitude and date.
    """

    title = "Blue-sky albedo"
    section = PREPARE
    keywords = "mcd43, brdf, black-sky, white-sky, reflectivity"
    parameters = (
        p.cube("BLACK_SKY", "Black-sky albedo"),
        p.cube("WHITE_SKY", "White-sky albedo"),
        *p.date_range(),
        p.number(
            "DIFFUSE_FRACTION",
            "Diffuse fraction",
            "A fixed one, instead of a clear sky's.",
            None,
            0.0,
            1.0,
            advanced=True,
        ),
        *band_variables(_BANDS),
        *p.overrides(),
        p.cube_output("Albedo"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.indices import blue_sky_albedo
        from ..write.rasters import write_cube

        albedo = blue_sky_albedo(read_bands(_BANDS, values, job), job, diffuse_fraction=values["DIFFUSE_FRACTION"])
        write_cube(albedo, values["OUTPUT"], job)
