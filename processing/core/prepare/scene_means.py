"""Each date's mean over a whole map."""

import numpy as np

from ..cube.blocks import Block
from ..cube.cube import Cube
from ..cube.runner import map_bands
from ..job import Job

SCENE = "_scene"
"""What a variable's name ends with when it is that variable's scene mean."""


def scene_means(cube: Cube, job: Job) -> np.ndarray:
    """Of the cells that have a value."""
    sums = np.zeros((2, len(cube)))

    def take(block: Block, values: np.ndarray) -> None:
        valid = values == values
        sums[:, block.bands] += values.sum(axis=(1, 2), where=valid, dtype=float), valid.sum(axis=(1, 2))

    map_bands(job, cube, take)
    with np.errstate(invalid="ignore"):
        return sums[0] / sums[1]
