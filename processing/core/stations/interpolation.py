"""Interpolates stations' observations to a grid, with elevation as a covariate."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..align.regrid import regrid
from ..cube import steps
from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.quantity import Quantity, is_temperature
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError
from ..read.cubes.open_many import grid_of, open_map
from ..read.series.series import SeriesOptions
from ..read.series.temperatures import refuse_faulty
from ..read.table_files.reader import read_table
from ..runtime.job import Job
from .sampling import values_at
from .stations import Stations, observed_in, read_observers
from .surface import SplineCube

FEWEST_STATIONS, MOST_STATIONS = 8, 5000


def interpolate_stations(
    station_source: Any,
    observation_source: Any,
    elevation_source: Any,
    fields: SeriesOptions,
    job: Job,
    *,
    reference: Any,
    station_field: str | None,
    elevation_field: str | None,
    step: str,
    min_coverage: float,
) -> tuple[Cube, pd.DataFrame]:
    """The lazy cube, and each step's leave-one-out error."""
    places, elevation = read_table(station_source, job), open_map(elevation_source, job)
    stations, observations = read_observers(places, observation_source, fields, station_field, elevation.grid.crs, job)
    grid = elevation.grid if reference is None else grid_of(reference, job)
    timeline = _timeline(observations.timeline, step)
    quantity = replace(observations.quantity, variable=observations.variable)
    if is_temperature(quantity.standard_name):
        refuse_faulty(observations)
    if quantity.standard_name == "temperature":
        # That is what a weather station measures, unless its name says otherwise.
        quantity = replace(quantity, standard_name="air_temperature")
    values = observed_in(timeline, observations, stations, min_coverage, job)
    if elevation_field:
        heights = places.numbers(places.require("ELEVATION_FIELD", elevation_field))[stations.rows]
    else:
        with job.phase(0, 0):
            heights = values_at(elevation, stations, job)[0].astype(float)
    usable = np.isfinite(heights) & np.isfinite(stations.x + stations.y) & np.isfinite(values).any(axis=0)
    if lacking := int((np.isfinite(values).any(axis=0) & ~usable).sum()):
        job.warn(f"{lacking} stations have no position or no elevation, and are left out.")
    values = values[:, usable]
    enough = _steps_with_enough(values, observations.name, "are left out", job)
    cube = SplineCube(regrid(elevation, grid), timeline[enough], quantity, stations, usable)
    scores = cube.fit(values[enough], heights[usable], job)
    overall = np.sqrt(np.average(scores.rmse**2, weights=scores.stations))
    job.info(f"Leaving out each station in turn, the RMSE is {overall:.3g} {quantity.units_label}".rstrip() + ".")
    return cube, scores


def spline_through(cube: Cube, stations: Stations, values: np.ndarray, job: Job) -> Cube:
    """A surface through `values` (steps by stations) on the cube's grid. It is 0 on dates with too few."""
    usable = np.isfinite(values).any(axis=0)
    enough = _steps_with_enough(values[:, usable], stations.source, "are not corrected", job)
    surface = SplineCube(_Level(cube), cube.timeline, Quantity("residual"), stations, usable)
    surface.fit(np.where(enough[:, None], values, 0)[:, usable], np.zeros(usable.sum()), job)
    return surface


def _steps_with_enough(values: np.ndarray, name: str, otherwise: str, job: Job) -> np.ndarray:
    counts = np.isfinite(values).sum(axis=1)
    if not (enough := counts >= FEWEST_STATIONS).any() or values.shape[1] > MOST_STATIONS:
        raise InputError(
            f"A spline needs from {FEWEST_STATIONS} to {MOST_STATIONS:,} stations with a value and an elevation; "
            f"{name} has {values.shape[1] if enough.any() else counts.max():,}."
        )
    if not enough.all():
        job.warn(f"{(~enough).sum()} steps have fewer than {FEWEST_STATIONS} stations, and {otherwise}.")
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
