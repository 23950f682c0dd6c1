"""Turns rasters such as LST and distance from the sea into terms that explain what elevation does not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.tally import Tally
from ..errors import InputError
from ..runtime.job import Job
from ..summaries.time_mean import cell_means
from .logarithm import Logarithm
from .sampling import values_at
from .stations import FEWEST_STATIONS, Stations

# Cloud does not hide a cell for so long. For LST, such a cell is water.
_DAYS_TO_BE_SEEN_IN = 300


class _Departure(DerivedCube):
    """A raster less its regression on elevation at the stations, date by date. So 0 is the best guess for a gap."""

    def __init__(self, source: Cube, elevation: Cube, values: np.ndarray, heights: np.ndarray) -> None:
        super().__init__(source)
        self.elevation, self.lines = elevation, np.full((len(source), 2), np.nan)
        for line, of_date in zip(self.lines, values, strict=True):
            if (seen := np.isfinite(of_date + heights)).sum() >= FEWEST_STATIONS:
                line[:] = np.linalg.lstsq(np.vander(heights[seen], 2), of_date[seen], rcond=1e-9)[0]
        self.at_stations = self._departures(values, heights, self.bands)

    def _departures(self, values: np.ndarray, heights: np.ndarray, bands: np.ndarray) -> np.ndarray:
        slopes, levels = self.lines[bands].T.astype(np.float32)
        return values - np.outer(slopes, heights) - levels[:, None]

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        heights, values = self.elevation.read(window, np.arange(1), Tally()), self.source.read(window, bands, tally)
        return self._departures(values.reshape(len(bands), -1), heights.ravel(), bands).reshape(values.shape)


class _LogarithmOf(DerivedCube):
    def __init__(self, source: Cube, logarithm: Logarithm) -> None:
        super().__init__(source)
        self.logarithm = logarithm

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.logarithm.of(self.source.read(window, bands, tally))


class _WithShore(DerivedCube):
    """A map that reaches one cell further, because two grids seldom agree on where the land ends."""

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = self.source.read_padded(window.grown(1), bands, tally)
        around = np.lib.stride_tricks.sliding_window_view(values, (3, 3), axis=(1, 2))
        with np.errstate(invalid="ignore"):
            means = np.nansum(around, axis=(3, 4)) / np.isfinite(around).sum(axis=(3, 4), dtype=np.float32)
        return np.where(np.isnan(inner := values[:, 1:-1, 1:-1]), means, inner)


@dataclass(frozen=True, eq=False)
class Term:
    """One covariate of the kriging, with a variance of 1 at the stations."""

    cube: Cube
    deviation: float
    at_stations: np.ndarray
    """Dates, or one for all of them, by stations."""
    mean: Cube | None = None
    """Of a cube: each cell's mean, which is a term of its own."""
    marks_land: bool = False
    """Where it has no value, nor has the result."""

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        """Dates, or one for all of them, by cells."""
        values = self.cube.read(window, bands if self.mean is not None else np.arange(1), tally)
        if self.mean is not None:
            values -= self.mean.read(window, np.arange(1), Tally())
        return values.reshape(len(values), -1) / np.float32(self.deviation)


def terms_of(covariates: Sequence[Cube], elevation: Cube, stations: Stations, job: Job) -> list[Term]:
    """All are on the elevation's grid. Each has the result's dates, or a single band."""
    if not covariates:
        return []
    with job.phase(0, 0):
        heights = values_at(elevation, stations, job, quiet=True)[0].astype(float)
    cubes = job.each(covariates, [cube.size for cube in covariates])
    return [term for cube in cubes for term in _terms(cube, elevation, heights, stations, job)]


def _terms(cube: Cube, elevation: Cube, heights: np.ndarray, stations: Stations, job: Job) -> list[Term]:
    cube.require_numbers()
    with job.phase(0, 0.4):
        values = values_at(cube, stations, job, quiet=True).astype(float)
    departure = _Departure(cube, elevation, values, heights)
    if np.isnan(departure.at_stations).all():
        raise InputError(f"The covariate {cube.name} never has a value at {FEWEST_STATIONS} of the stations.")
    # Anything smaller is the rounding of a raster that only repeats the elevation.
    least = 1e-5 * np.nanmax(abs(values))
    if np.nanstd(departure.at_stations) <= least:
        job.info(f"{cube.name} adds nothing to the elevation at the stations, so it is left out.")
        return []

    def term(source: Cube, at_stations: np.ndarray, mean: Cube | None = None, *, marks_land: bool = False) -> Term:
        deviation = max(np.sqrt(np.nanmean(at_stations**2)), least if source is departure else 1e-6)
        return Term(source, deviation, at_stations / deviation, mean, marks_land)

    if len(cube) > 1:
        with job.phase(0.4, 1):
            mean = _WithShore(cell_means(departure, job))
        with job.phase(1, 1):
            means = values_at(mean, stations, job, quiet=True)
        return [
            term(mean, means, marks_land=cube.timeline.days.sum() >= _DAYS_TO_BE_SEEN_IN),
            term(departure, departure.at_stations - means, mean),
        ]
    terms = [term(departure, departure.at_stations)]
    if logarithm := Logarithm.fit(values, cube.quantity.units):
        fading = _Departure(_LogarithmOf(cube, logarithm), elevation, logarithm.of(values), heights)
        terms.append(term(fading, fading.at_stations))
    return terms
