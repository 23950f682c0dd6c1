"""One map from a cube: each cell's mean over time."""

from functools import partial

import numpy as np

from ..cube.cube import Cube, Subset
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..parallel.scratch import Scratch
from ..parallel.stored import StoredCube
from ..runtime.job import Job
from ..runtime.kernels import slabs
from .climatology import Cycle


def time_mean(cube: Cube, job: Job) -> Cube:
    """Each time of year counts alike however often cloud hid it. Of classes, the last map is taken."""
    if len(cube) == 1:
        return cube
    if cube.quantity.kind == "class":
        job.info(f"{cube.name}: the classes of {cube.timeline.labels[-1]} are used.")
        return Subset(cube, cube.bands[-1:])
    job.info(f"{cube.name}: the mean of {cube.timeline.describe()} is used.")
    return cell_means(cube, job)


def cell_means(cube: Cube, job: Job) -> Cube:
    means, cycle = Scratch(cube.grid, 1, job), Cycle.of(cube.timeline)
    shape = blocks.series_shape(cube, job.settings, bytes_per_cell=8)
    map_blocks(
        job,
        cube,
        shape,
        partial(_means, cycle),
        lambda block, values: means.write(Block(block.window, means.bands), values),
    )
    return StoredCube(cube, means)


def _means(cycle: Cycle, block: Block, values: np.ndarray) -> np.ndarray:
    values, weights = values.reshape(len(values), -1), np.bincount(cycle.of_band) / len(values)
    means = [
        (weights[:, None] * cycle.means(values[:, cells], bridge=True)).sum(axis=0) for cells in slabs(*values.shape)
    ]
    return np.concatenate(means).reshape(1, *block.window.shape)
