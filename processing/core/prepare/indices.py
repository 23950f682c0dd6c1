"""Vegetation indices from reflectances, and blue-sky albedo from its black-sky and white-sky parts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..align.formula import Formula
from ..cube import steps
from ..cube.cube import Cube
from ..cube.grid import WGS84, Grid, Window
from ..cube.projection import transform
from ..cube.timeline import Timeline
from ..errors import InputError
from ..read.cubes.open_many import open_preferring
from ..read.cubes.reader import ReadOptions
from ..runtime.job import Job

_USUAL_VARIABLES = {
    "red": "sur_refl_b01",
    "nir": "sur_refl_b02",
    "blue": "sur_refl_b03",
    "black_sky": "Albedo_BSA_shortwave",
    "white_sky": "Albedo_WSA_shortwave",
}
_NAMES = {"ndvi": "NDVI", "kndvi": "kNDVI", "dvi": "DVI", "evi": "EVI", "msavi": "MSAVI"}
_STANDARD_NAMES = {"ndvi": "normalized_difference_vegetation_index", "evi": "enhanced_vegetation_index"}


def open_bands(
    sources: Mapping[str, Any], variables: Mapping[str, str | None], options: ReadOptions, job: Job
) -> list[Cube]:
    """Opens each input. One MODIS file can serve for all of them, because each knows its usual variable."""
    return [
        open_preferring(source, job, replace(options, variable=variables[role]), _USUAL_VARIABLES[role])
        for role, source in sources.items()
        if source is not None
    ]


def vegetation_index(bands: Sequence[Cube], job: Job, *, index: str) -> Cube:
    """`bands` are red, near-infrared and perhaps blue."""
    red, nir = bands[:2]
    if index == "evi" and len(bands) < 3:
        raise InputError("EVI needs the BLUE reflectance too.")
    inputs = bands if index == "evi" else bands[:2]
    quantity = replace(red.quantity, variable=_NAMES[index], standard_name=_STANDARD_NAMES.get(index, ""), units="1")
    return Formula(inputs, partial(_index, index, nir.name), quantity, job)


def _index(
    index: str, name: str, _: Window, __: np.ndarray, red: np.ndarray, nir: np.ndarray, *blue: np.ndarray
) -> np.ndarray:
    if index in ("ndvi", "kndvi"):
        # With sigma = (NIR + red) / 2, kNDVI is tanh(NDVI squared) (Camps-Valls et al. 2021).
        ndvi = _within_one((nir - red) / (nir + red))
        return ndvi if index == "ndvi" else np.tanh(ndvi**2)
    _require_fractions(name, nir)
    if index == "dvi":
        return nir - red
    if index == "evi":
        return _within_one(2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue[0] + 1))
    return (2 * nir + 1 - np.sqrt((2 * nir + 1) ** 2 - 8 * (nir - red))) / 2


def _within_one(values: np.ndarray) -> np.ndarray:
    """Beyond 1, a ratio shows a negative reflectance or a vanishing denominator, as over snow."""
    values[np.abs(values) > 1] = np.nan
    return values


def _require_fractions(name: str, values: np.ndarray) -> None:
    if (largest := np.fmax.reduce(values, axis=None)) > 5:
        raise InputError(
            f"{name} reaches {largest:,.0f}, but this needs values from 0 to 1. Its scale factor is missing: "
            "build its cube with PRODUCT set, or rescale it."
        )


def blue_sky_albedo(bands: Sequence[Cube], job: Job, *, diffuse_fraction: float | None) -> Cube:
    """`bands` are the black-sky and the white-sky albedo."""
    black_sky = bands[0]
    if diffuse_fraction is None and not black_sky.grid.crs:
        raise InputError(f"{black_sky.name} has no coordinate system to place the sun by. Give a DIFFUSE_FRACTION.")
    quantity = replace(black_sky.quantity, variable="albedo", standard_name="surface_albedo", units="1")

    def mix(window: Window, bands: np.ndarray, black: np.ndarray, white: np.ndarray) -> np.ndarray:
        _require_fractions(black_sky.name, black)
        diffuse = (
            _diffuse_at_noon(cube.grid, window, cube.timeline[bands]) if diffuse_fraction is None else diffuse_fraction
        )
        return black + diffuse * (white - black)

    cube = Formula(bands, mix, quantity, job)
    return cube


def _diffuse_at_noon(grid: Grid, window: Window, dates: Timeline) -> np.ndarray:
    """A clear sky's diffuse fraction at local solar noon, the time that MODIS's black-sky albedo is for."""
    day = steps.days_into(dates.middles, "Y") + 1
    declination = np.radians(23.45 * np.sin(2 * np.pi * (284 + day) / 365)).astype(np.float32)
    height = np.cos(_latitudes(grid, window) - declination[:, None, None])
    return 0.122 + 0.85 * np.exp(-4.8 * np.maximum(height, 0))


@lru_cache(maxsize=2)
def _latitudes(grid: Grid, window: Window) -> np.ndarray:
    rows, columns = window.slices
    x = grid.x[columns][: 1 if grid.is_geographic else None]
    return np.radians(transform(grid.crs, WGS84, *np.meshgrid(x, grid.y[rows]))[1]).astype(np.float32)
