from typing import ClassVar

from ..core.job import Job
from ..presentation.stylers import style_cube
from . import parameters as p
from .bands import band_variables, read_bands
from .tool import PREPARE, Tool, Values, options

_BANDS = {"BLACK_SKY": "Black-sky", "WHITE_SKY": "White-sky"}


class Albedo(Tool):
    """Mixes black-sky and white-sky albedo, such as MCD43A3's, into the albedo under a real sky.

    White-sky albedo counts by the diffuse fraction of the light: 0.122 + 0.85 exp(-4.8 cos θ), where θ is the
    sun's zenith angle at local noon for that latitude and date.
    """

    title = "Blue-sky albedo"
    section = PREPARE
    keywords = "mcd43, brdf, black-sky, white-sky, reflectivity"
    styles: ClassVar = {"OUTPUT": style_cube}

    def declare(self) -> list[p.Parameter]:
        return [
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
            p.cube_output("Albedo"),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.writer import Output, write_cube
        from ..core.prepare.indices import blue_sky_albedo

        output, bands = Output(values["OUTPUT"], job), read_bands(_BANDS, values, job)
        write_cube(blue_sky_albedo(bands, job, **options(values, "DIFFUSE_FRACTION")), output, job)
