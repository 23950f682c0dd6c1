"""A cube computed value by value from others."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from ..cube.cube import Cube, DerivedCube, Subset
from ..cube.grid import Window
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..errors import InputError, in_words
from ..runtime.job import Job
from .regrid import regrid


def on_shared_dates(cubes: Sequence[Cube], job: Job) -> list[Cube]:
    shared = reduce(np.intersect1d, [cube.timeline.starts for cube in cubes])
    if not len(shared) or len({cube.timeline.step for cube in cubes}) > 1:
        described = (f"{cube.name} has {cube.timeline.describe()}" for cube in cubes)
        raise InputError(f"The inputs must share their dates, but {in_words(described)}.")
    if len(shared) < max(map(len, cubes)):
        job.warn(f"Only the {len(shared):,} dates that all the inputs share are used.")
    return [Subset(cube, np.searchsorted(cube.timeline.starts, shared)) for cube in cubes]


class Formula(DerivedCube):
    """`function` takes a window, its bands and each input's values, on the first input's grid and the shared dates."""

    def __init__(
        self, inputs: Sequence[Cube], function: Callable[..., np.ndarray], quantity: Quantity, job: Job
    ) -> None:
        self.inputs = [regrid(cube, inputs[0].grid) for cube in on_shared_dates(inputs, job)]
        super().__init__(self.inputs[0])
        self.function, self.quantity, self.weight = function, quantity, self.weight + len(inputs) + 1

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = [cube.read(window, bands, tally) for cube in self.inputs]
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.function(window, bands, *values).astype(np.float32, copy=False)
