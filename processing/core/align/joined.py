"""Several cubes read as one raster."""

from collections.abc import Sequence

import numpy as np

from ..cube.cube import Cube, Raster
from ..cube.grid import Window
from ..cube.tally import Tally
from .regrid import regrid


class Joined(Raster):
    """The bands of the first cube, then of the next, all on the first one's grid.

    `bands` says which to take of each, in ascending order; -1 among them stands for an empty band.
    """

    def __init__(self, cubes: Sequence[Cube], bands: Sequence[np.ndarray]) -> None:
        self.name, self.grid, self.chunk = cubes[0].name, cubes[0].grid, cubes[0].chunk
        self.cubes = [regrid(cube, self.grid) for cube in cubes]
        self.weight = (len(cubes) > 1) + max(cube.weight for cube in self.cubes)
        self.sources, self.owners = np.concatenate(bands), np.repeat(np.arange(len(bands)), list(map(len, bands)))

    def __len__(self) -> int:
        return len(self.sources)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        sources, owners = self.sources[bands], self.owners[bands]
        if len(self.cubes) == 1 and sources.min() >= 0:
            return self.cubes[0].read(window, sources, tally)
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        for index, cube in enumerate(self.cubes):
            if (is_supplied := (owners == index) & (sources >= 0)).any():
                values[is_supplied] = cube.read(window, sources[is_supplied], tally)
        return values
