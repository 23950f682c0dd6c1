"""Copies the part of one cube that bears on another, so that it is decoded only once."""

import numpy as np

from ..cube.cube import Cube
from ..cube.grid import Window, points_over
from ..cube.projection import to_cells
from ..parallel.stored import StoredCube
from ..runtime.job import Job
from .regrid import Cropped

_LATTICE = 33
_ALWAYS_STORED = 2**26
"""Values. A factor with more is copied only if the other cube has more still."""


def stored_near(factor: Cube, cube: Cube, job: Job) -> Cube:
    """The part of a factor that bears on `cube`, on its own grid. One that is far finer is read in place instead."""
    columns, rows = to_cells(factor.grid, cube.grid.crs, *points_over(cube.grid.bounds, _LATTICE))
    wraps = factor.grid.circles_the_globe and np.ptp(columns) > factor.grid.width / 4
    if np.isfinite(columns).all() and not wraps:
        # Edges bend between the lattice's points, and interpolation needs neighbours.
        margin = 2 + int(max(np.ptp(rows), np.ptp(columns)) / _LATTICE)
        near = Window(int(rows.min()), int(columns.min()), int(np.ptp(rows)) + 2, int(np.ptp(columns)) + 2)
        factor = Cropped(factor, window) if (window := near.grown(margin).overlap(factor.grid.whole)) else factor
    return StoredCube.of(factor, job) if factor.size <= max(cube.size, _ALWAYS_STORED) else factor
