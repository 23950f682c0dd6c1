"""Interpolates stations' observations to a grid, with the help of elevation and other rasters."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..align.formula import on_shared_dates
from ..align.regrid import regrid
from ..cube import steps
from ..cube.cube import Cube, DerivedCube, Subset
from ..cube.grid import Window
from ..cube.quantity import Quantity, is_temperature
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError, counted, listing
from ..read.cubes.open_many import grid_of, open_cubes, open_map
from ..read.cubes.reader import ReadOptions
from ..read.series.series import Series, SeriesOptions
from ..read.series.temperatures import can_show_unit, refuse_faulty, settled
from ..read.table_files.reader import read_table
from ..runtime.job import Job
from .covariates import terms_of
from .kriged_surface import KrigedCube
from .reach import WithinReach, station_points, usual_reach
from .sampling import values_at
from .standard_error import StandardErrorCube
from .stations import FEWEST_STATIONS, MOST_STATIONS, Stations, observed_in, read_observers
from .surface import SplineCube


@dataclass(frozen=True)
class InterpolationOptions:
    """The tool's parameters of the same names."""

    stations: Any
    elevation: Any
    observations: Any = None
    covariates: Any = None
    variable: str | None = None
    reference: Any = None
    station_field: str | None = None
    elevation_field: str | None = None
    step: str = "auto"
    min_coverage: float = 0.5
    method: str = "kriging"
    reach: float | None = None


class Interpolation(NamedTuple):
    """The cubes are lazy."""

    cube: Cube
    standard_error: Cube | None
    scores: pd.DataFrame
    """Each step's leave-one-out error."""


def interpolate_stations(options: InterpolationOptions, fields: SeriesOptions, job: Job) -> Interpolation:
    places, elevation = read_table(options.stations, job), open_map(options.elevation, job)
    crs = elevation.grid.crs
    stations, given = read_observers(places, options.observations, fields, options.station_field, crs, job)
    grid = elevation.grid if options.reference is None else grid_of(options.reference, job)
    cubes, maps = _covariates(options, job)
    timeline = cubes[0].timeline if cubes else _timeline(given.timeline, options.step)
    observe = partial(observed_in, timeline, stations=stations, min_coverage=options.min_coverage, job=job)
    with job.phase(0, 0):
        references = (cube for cube in cubes if can_show_unit(cube.quantity))
        pairs = ((observe(given), values_at(cube, stations, job, quiet=True), cube.name) for cube in references)
        observations = settled(given, pairs, job)
    quantity, values = _quantity(observations), observe(observations)
    if options.elevation_field:
        heights = places.numbers(places.require("ELEVATION_FIELD", options.elevation_field))[stations.rows]
    else:
        with job.phase(0, 0):
            heights = values_at(elevation, stations, job)[0].astype(float)
    points = station_points(stations, grid)
    usable = np.isfinite(heights + points.sum(axis=1)) & np.isfinite(values).any(axis=0)
    if lacking := int((np.isfinite(values).any(axis=0) & ~usable).sum()):
        job.warn(f"Left out {counted(lacking, 'station')} with no position or no elevation.")
    stations, values, heights, points = stations.take(usable), values[:, usable], heights[usable], points[usable]
    enough = np.flatnonzero(_steps_with_enough(values, observations.name, "are left out", job))
    reach = options.reach or usual_reach(points)
    job.info(f"Cells more than {reach:.3g} km from the nearest station are left empty. REACH sets that distance.")
    elevation = regrid(elevation, grid)
    ground = WithinReach(elevation, points, reach)
    cube: SplineCube | KrigedCube
    if options.method == "spline":
        cube = SplineCube(ground, timeline[enough], quantity, stations)
    else:
        covariates = [regrid(raster, grid) for raster in (*(Subset(dated, enough) for dated in cubes), *maps)]
        cube = KrigedCube(ground, timeline[enough], quantity, points, terms_of(covariates, elevation, stations, job))
    scores = cube.fit(values[enough], heights, job)
    overall = np.sqrt(np.average(scores.rmse**2, weights=scores.stations))
    job.info(f"Leaving out each station in turn, the RMSE is {overall:.3g} {quantity.units_label}".rstrip() + ".")
    return Interpolation(cube, StandardErrorCube(cube) if isinstance(cube, KrigedCube) else None, scores)


def _quantity(observations: Series) -> Quantity:
    quantity = replace(observations.quantity, variable=observations.variable)
    if is_temperature(quantity.standard_name):
        refuse_faulty(observations)
    # That is what a weather station measures, unless its name says otherwise.
    return replace(quantity, standard_name="air_temperature") if quantity.standard_name == "temperature" else quantity


def _covariates(options: InterpolationOptions, job: Job) -> tuple[list[Cube], list[Cube]]:
    """The cubes, on their shared dates, and the single maps, which hold for every date."""
    if not options.covariates:
        return [], []
    # Each date has its own coefficients, so orbit drift does no harm.
    read_options = ReadOptions(options.variable, allow_undated=True, drift="keep")
    rasters = open_cubes(options.covariates, job, read_options, every_variable=True)
    job.info(f"Covariates: {listing((raster.quantity.variable for raster in rasters), 20)}.")
    cubes = [raster for raster in rasters if len(raster) > 1]
    for cube in cubes:
        if options.step not in ("auto", cube.timeline.step):
            raise InputError(
                f"STEP is {options.step}, but the covariate {cube.name} has {cube.timeline.describe()}. Set STEP to "
                "auto, or run Aggregate on the covariate first."
            )
    return on_shared_dates(cubes, job) if cubes else [], [raster for raster in rasters if len(raster) == 1]


def spline_through(cube: Cube, stations: Stations, values: np.ndarray, job: Job) -> Cube:
    """A surface through `values` (steps by stations) on the cube's grid. It is 0 on dates with too few."""
    usable = np.isfinite(values).any(axis=0)
    enough = _steps_with_enough(values[:, usable], stations.source, "are not corrected", job)
    surface = SplineCube(_Level(cube), cube.timeline, Quantity("residual"), stations.take(usable))
    surface.fit(np.where(enough[:, None], values, 0)[:, usable], np.zeros(usable.sum()), job)
    return surface


def _steps_with_enough(values: np.ndarray, name: str, otherwise: str, job: Job) -> np.ndarray:
    counts = np.isfinite(values).sum(axis=1)
    if not (enough := counts >= FEWEST_STATIONS).any() or values.shape[1] > MOST_STATIONS:
        raise InputError(
            f"Interpolation needs from {FEWEST_STATIONS} to {MOST_STATIONS:,} stations with a value and an elevation; "
            f"{name} has {values.shape[1] if enough.any() else counts.max():,}."
        )
    if not enough.all():
        job.warn(
            f"Steps with fewer than {FEWEST_STATIONS} stations {otherwise} ({(~enough).sum():,} of {len(enough):,})."
        )
    return enough


class _Level(DerivedCube):
    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return np.zeros((len(bands), *window.shape), np.float32)


def _timeline(observed: Timeline, step: str) -> Timeline:
    if step == "auto":
        return observed
    first = steps.period_start(observed.starts[:1], "week" if step == "week" else "year")
    whole = Timeline.of(steps.sequence(Timeline.of(first, step).starts[0], observed.starts[-1], step), step)
    return whole[(whole.starts >= observed.starts[0]) & (whole.ends <= observed.ends[-1])]
