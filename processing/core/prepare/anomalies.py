"""Departures from each cell's usual value for the time of year."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..choices import ANOMALY_KINDS, choose
from ..cube.cube import Cube
from ..cube.sink import Header
from ..cube.writer import Output, map_series
from ..errors import InputError
from ..job import Job
from ..kernels import slabs
from .climatology import Cycle


def anomalies(
    cube: Cube, output: Output, job: Job, *, method: str, baseline_start: int | None, baseline_end: int | None
) -> None:
    choose("METHOD", method, ANOMALY_KINDS)
    cube.require_numbers()
    years = cube.timeline.years
    baseline = np.flatnonzero((years >= (baseline_start or years[0])) & (years <= (baseline_end or years[-1])))
    if len(set(years[baseline])) < 2:
        raise InputError(
            f"The baseline needs at least two of the years of {cube.name}, which has {cube.timeline.describe()}."
        )
    first, last = years[baseline[[0, -1]]]
    if (baseline_start or first) < years[0] or (baseline_end or last) > years[-1]:
        job.warn(f"{cube.name} covers only {first} to {last} of the baseline.")
    cycle = Cycle.of(cube.timeline[baseline], cube.timeline)
    quantity = cube.quantity
    quantity = replace(
        quantity,
        variable=f"{quantity.variable}_anomaly",
        standard_name=quantity.standard_name and f"{quantity.standard_name}_anomaly",
    )
    if method == "standardised":
        quantity = replace(quantity, units="1", cell_method="mean")
    header = Header.of_cube(cube.grid, cube.timeline, quantity)
    header = replace(header, tags={**header.tags, "baseline": f"{first}-{last}"})
    steps = slice(baseline[0], baseline[-1] + 1)
    compute = partial(_departures, cycle, steps, cycle.index(cube.timeline), method == "standardised")
    map_series(job, cube, compute, [(header, output)])
    job.info(f"Anomalies are against {first} to {last}.")


def _departures(
    cycle: Cycle, baseline: slice, slots: np.ndarray, standardise: bool, values: np.ndarray
) -> list[np.ndarray]:
    values = values.reshape(len(values), -1)
    for cells in slabs(*values.shape):
        slab = values[:, cells]
        slab -= cycle.means(slab[baseline]).astype(np.float32)[slots]
        if standardise:
            slab /= cycle.deviations(slab[baseline]).astype(np.float32)[slots]
    return [values]
