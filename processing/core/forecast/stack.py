"""Several cubes or tables' series on one axis, as a network's variables."""

from collections.abc import Sequence

import numpy as np

from ..align.joined import Joined
from ..cube.cube import Cube
from ..cube.timeline import Timeline
from ..errors import InputError
from ..read.series.joining import aligned
from ..read.series.pivot import MOST_VALUES
from ..read.series.series import Series
from ..runtime.job import Job
from .axis import Axis, model_step


def stack_cubes(cubes: Sequence[Cube], axis: Axis) -> Joined:
    """Every step of the first cube, then of the next."""
    sources = np.full((len(cubes), axis.known), -1)
    for source, cube in zip(sources, cubes, strict=True):
        bands, positions = _placed(cube.timeline, axis, f"{cube.name} ({cube.quantity.variable})")
        source[positions] = bands
    return Joined(cubes, list(sources))


def stack_series(series: Sequence[Series], axis: Axis, job: Job) -> np.ndarray:
    """Variables by steps by the first series' zones."""
    if len(series) * axis.known * len(series[0].zones) > MOST_VALUES:
        raise InputError(
            f"{series[0].name} spans {axis.known:,} steps in {len(series[0].zones):,} zones and "
            f"{len(series)} variables; the limit is {MOST_VALUES:,} values. Set START."
        )
    values = np.full((len(series), axis.known, len(series[0].zones)), np.nan, np.float32)
    for plane, variable in zip(values, series, strict=True):
        rows, positions = _placed(variable.timeline, axis, f"{variable.name} ({variable.variable})")
        plane[positions] = aligned(variable, series[0], job, on=variable.timeline)[rows]
    return values


def _placed(timeline: Timeline, axis: Axis, name: str) -> tuple[np.ndarray, np.ndarray]:
    if model_step(timeline) != axis.step:
        raise InputError(
            f"{name} has {timeline.step} steps, and the model needs {axis.step} steps. Aggregate it first."
        )
    bands, positions = axis.place(timeline)
    if not len(bands):
        raise InputError(
            f"{name} has {timeline.describe()}, none of them among {axis.timeline[: axis.known].describe()}."
        )
    return bands, positions
