"""Each date's mean over a whole map."""

import numpy as np

from ..cube.cube import Cube
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..runtime.job import Job

SCENE = "_scene"
"""What a variable's name ends with when it is that variable's scene mean."""


def scene_means(cube: Cube, job: Job) -> np.ndarray:
    """Of the cells that have a value."""
    sums = np.zeros((2, len(cube)))

    def take(block: Block, block_sums: np.ndarray) -> None:
        sums[:, block.bands] += block_sums

    map_blocks(job, cube, blocks.band_shape(cube, job.settings), _sums, take)
    with np.errstate(invalid="ignore"):
        return sums[0] / sums[1]


def _sums(_: Block, values: np.ndarray) -> np.ndarray:
    valid = values == values
    return np.stack([np.where(valid, values, 0).sum(axis=(1, 2), dtype=float), valid.sum(axis=(1, 2))])
