"""A cube whose values lie in a temporary file, and so are quick to read again."""

import numpy as np

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.tally import Tally
from ..runtime.job import Job
from . import blocks
from .runner import map_blocks
from .scratch import Scratch

# Low pieces let analyses with smaller blocks read the copy without copying it again.
_MOST_ROWS = 8


class StoredCube(DerivedCube):
    """`values` has a band for each of the first steps of `source`, which describes them."""

    def __init__(self, source: Cube, values: Scratch) -> None:
        super().__init__(source)
        self.values, self.timeline, self.chunk, self.weight = values, source.timeline[: len(values)], values.chunk, 1

    @classmethod
    def of(cls, source: Cube, job: Job) -> "StoredCube":
        """Decodes all of it, once."""
        shape = blocks.series_shape(source, job.settings, bytes_per_cell=0)
        values = Scratch(source.grid, len(source), job, (min(shape.height, _MOST_ROWS), min(shape.width, blocks.TILE)))
        map_blocks(job, source, shape, None, values.write)
        return cls(source, values)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.values.read(window, bands, tally)
