"""A map thinned evenly to at most a million cells, for a report."""

import numpy as np

from .grid import Grid, Window

_SIDE = 1000


class Overview:
    def __init__(self, grid: Grid, stride: int = 0) -> None:
        self.grid, self.stride = grid, stride or -(-max(grid.whole.shape) // _SIDE)
        self.values = np.full([-(-size // self.stride) for size in grid.whole.shape], np.nan, np.float32)

    def add(self, window: Window, values: np.ndarray) -> None:
        thinned = values[-window.row % self.stride :: self.stride, -window.column % self.stride :: self.stride]
        self.values[Window(-(-window.row // self.stride), -(-window.column // self.stride), *thinned.shape).slices] = (
            thinned
        )
