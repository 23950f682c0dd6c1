"""Interpolates stations' observations to a grid, with elevation as a covariate."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..choices import STEPS, choose
from ..cube import steps
from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.projection import on_sphere, transform
from ..cube.quantity import CELSIUS, PRECIPITATION, Quantity
from ..cube.regrid import regrid
from ..cube.several import grid_of, open_map
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError
from ..job import Job
from ..kernels import slabs
from ..products.catalogue import find_variable
from ..products.units import TO_CELSIUS, temperature_unit
from ..table.reader import read_table
from ..table.series import Fields, Series, read_series
from .sampling import values_at
from .spline import basis, fit_splines
from .stations import Stations, is_precipitation, observed_in, read_stations

FEWEST_STATIONS, MOST_STATIONS = 8, 5000
_KILOMETRE = 1000.0


def interpolate_stations(
    station_source: Any,
    observation_source: Any,
    elevation_source: Any,
    fields: Fields,
    job: Job,
    *,
    reference: Any,
    station_field: str | None,
    elevation_field: str | None,
    step: str,
    units: str | None,
    min_coverage: float,
) -> tuple[Cube, pd.DataFrame]:
    """The lazy cube, and each step's leave-one-out error."""
    places, elevation = read_table(station_source, job), open_map(elevation_source, job)
    if observation_source is None:
        observations = read_series(places, replace(fields, zone_field=fields.zone_field or station_field), job)
    else:
        observations = read_series(read_table(observation_source, job), fields, job)
    grid = elevation.grid if reference is None else grid_of(reference, job)
    stations = read_stations(places, station_field, elevation.grid.crs, job, observations)
    timeline = _timeline(observations.timeline, choose("STEP", step, STEPS))
    quantity, values = _in_cube_units(
        observations, observed_in(timeline, observations, stations, min_coverage, job), units
    )
    if elevation_field:
        heights = places.numbers(places.require("ELEVATION_FIELD", elevation_field))[stations.rows]
    else:
        with job.phase(0, 0):
            heights = values_at(elevation, stations, job)[0].astype(float)
    usable = np.isfinite(heights) & np.isfinite(stations.x + stations.y) & np.isfinite(values).any(axis=0)
    if lacking := int((np.isfinite(values).any(axis=0) & ~usable).sum()):
        job.warn(f"{lacking} stations have no position or no elevation, and are left out.")
    values = values[:, usable]
    enough = np.isfinite(values).sum(axis=1) >= FEWEST_STATIONS
    if not enough.any() or usable.sum() > MOST_STATIONS:
        raise InputError(
            f"A spline needs from {FEWEST_STATIONS} to {MOST_STATIONS:,} stations with a value and an elevation; "
            f"{observations.name} has {np.isfinite(values).sum(axis=1).max()}."
        )
    if not enough.all():
        job.warn(f"{(~enough).sum()} steps have fewer than {FEWEST_STATIONS} stations, and are left out.")
    cube = _SplineCube(regrid(elevation, grid), timeline[enough], quantity, stations, usable)
    scores = cube.fit(values[enough], heights[usable], job)
    overall = np.sqrt(np.average(scores.rmse**2, weights=scores.stations))
    job.info(f"Leaving out each station in turn, the RMSE is {overall:.3g} {quantity.units_label}".rstrip() + ".")
    return cube, scores


def spline_through(cube: Cube, stations: Stations, values: np.ndarray, job: Job) -> Cube:
    """A surface through `values` (steps by stations) on the cube's grid. It is 0 on dates with too few."""
    usable, enough = np.isfinite(values).any(axis=0), np.isfinite(values).sum(axis=1) >= FEWEST_STATIONS
    if not enough.any() or usable.sum() > MOST_STATIONS:
        raise InputError(f"A spline needs from {FEWEST_STATIONS} to {MOST_STATIONS:,} stations, not {usable.sum()}.")
    if not enough.all():
        job.warn(f"{(~enough).sum()} steps have fewer than {FEWEST_STATIONS} stations, and are not corrected.")
    surface = _SplineCube(_Level(cube), cube.timeline, Quantity("residual"), stations, usable)
    surface.fit(np.where(enough[:, None], values, 0)[:, usable], np.zeros(usable.sum()), job)
    return surface


class _Level(DerivedCube):
    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return np.zeros((len(bands), *window.shape), np.float32)


def _timeline(observed: Timeline, step: str) -> Timeline:
    if step == "auto":
        return observed
    first = steps.period_start(observed.starts[:1], "week" if step == "week" else "year")
    whole = Timeline.of(steps.sequence(Timeline.of(first, step).starts[0], observed.starts[-1], step), step)
    return whole[(whole.starts >= observed.starts[0]) & (whole.ends <= observed.ends[-1])]


def _in_cube_units(observations: Series, values: np.ndarray, units: str | None) -> tuple[Quantity, np.ndarray]:
    variable = observations.variable
    if is_precipitation(variable) and not units:
        return Quantity(variable, PRECIPITATION, "mm", "sum"), values
    if not (unit := temperature_unit(units or CELSIUS)):
        return Quantity(variable, units=units or ""), values
    values = values * TO_CELSIUS[unit][0] + TO_CELSIUS[unit][1]
    if (extreme := np.nanmax(np.abs(values))) > 100:
        raise InputError(
            f"{observations.name}: {variable} reaches {extreme:.0f} °C. If it is not in {unit}, give its UNITS."
        )
    entry = find_variable(variable, None)
    known = entry.standard_name if entry and entry.standard_name != "temperature" else "air_temperature"
    return Quantity(variable, known, CELSIUS), values


class _SplineCube(DerivedCube):
    def __init__(
        self, elevation: Cube, timeline: Timeline, quantity: Quantity, stations: Stations, usable: np.ndarray
    ) -> None:
        super().__init__(elevation)
        self.timeline, self.quantity = timeline, quantity
        # The basis costs far more than applying it, so a block should take every step.
        self.chunk, self.weight = (len(timeline), 1, 1), 1
        x, y = transform(stations.crs, self.grid.crs, stations.x[usable], stations.y[usable])
        self.centre = (
            on_sphere(self.grid.crs, x, y).mean(axis=0) if self.grid.is_geographic else np.array([x.mean(), y.mean()])
        )
        self.size = 1.0
        self.size = float(np.abs(self._flatten(x, y)).max()) or 1.0
        self.knots = self._flatten(x, y)
        self.coefficients = np.zeros((len(timeline), len(x) + 4))

    def _flatten(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Points on a plane about the stations, which span about 1. Degrees are projected stereographically."""
        if not self.grid.is_geographic:
            return (np.stack([x, y], axis=-1) - self.centre) / self.size
        up, *across = np.linalg.svd(self.centre[None])[2]
        points = on_sphere(self.grid.crs, x, y)
        height = np.linalg.norm(points, axis=-1) + points @ up * np.sign(up @ self.centre)
        return points @ np.transpose(across) / height[:, None] / self.size

    def fit(self, values: np.ndarray, heights: np.ndarray, job: Job) -> pd.DataFrame:
        """Steps with the same stations share one decomposition."""
        linear, scores = linear_terms(self.knots, heights), np.empty((len(values), 5))
        patterns, pattern_of = np.unique(np.isfinite(values), axis=0, return_inverse=True)
        for index, present in enumerate(patterns):
            job.check_cancelled()
            own = np.flatnonzero(pattern_of.ravel() == index)
            found = fit_splines(self.knots[present], linear[present], values[np.ix_(own, present)].T)
            self.coefficients[np.ix_(own, np.append(present, [True] * 4))] = np.vstack([found.bends, found.plane]).T
            errors = np.ma.masked_invalid(found.left_out_errors)
            summary = np.sqrt((errors**2).mean(axis=0)), abs(errors).mean(axis=0), errors.mean(axis=0)
            scores[own] = np.transpose([*summary, found.plane[3], found.degrees_of_freedom])
        table = pd.DataFrame(scores, columns=["rmse", "mae", "bias", "change_per_km", "degrees_of_freedom"])
        return pd.DataFrame({"date": self.timeline.starts, "stations": np.isfinite(values).sum(axis=1)}).join(table)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        heights = self.source.read(window, np.arange(1), tally).ravel()
        rows, columns = window.slices
        points = self._flatten(*(axis.ravel() for axis in np.meshgrid(self.grid.x[columns], self.grid.y[rows])))
        values, coefficients = np.empty((len(bands), window.cells), np.float32), self.coefficients[bands]
        for cells in slabs(len(self.knots), window.cells):
            terms = np.hstack([basis(points[cells], self.knots), linear_terms(points[cells], heights[cells])])
            values[:, cells] = coefficients @ terms.T
        np.maximum(values, self.quantity.lowest, out=values)
        return values.reshape(-1, *window.shape)


def linear_terms(points: np.ndarray, heights: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(points)), points, heights / _KILOMETRE])
