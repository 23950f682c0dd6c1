"""Draws the series of some cells from all over a map. The draw does not depend on how the map is cut into blocks."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Window
from ..cube.tally import Tally
from ..runtime.job import Job
from .blocks import Block, series_shape
from .runner import map_blocks

_FEWEST_CELLS, _MOST_CELLS, _MOST_VALUES = 30, 2000, 2**21
# The steps of Roberts's low-discrepancy sequence, by which any number of the lowest keys are evenly spread.
_ROW_STEP, _COLUMN_STEP = 0.7548776662466927, 0.5698402909980532


@dataclass(eq=False)
class Draw:
    """The usable cells with the lowest keys, however small a part of the map they are."""

    keys: np.ndarray
    values: np.ndarray
    """Bands by cells."""

    @classmethod
    def empty(cls, bands: int) -> "Draw":
        return cls(np.empty(0), np.empty((bands, 0), np.float32))

    @classmethod
    def of(cls, window: Window, values: np.ndarray, is_usable: np.ndarray) -> "Draw":
        """From a window's bands by cells."""
        keys, usable = spread_keys(*np.ogrid[window.slices]).ravel(), np.flatnonzero(is_usable)
        chosen = np.sort(usable[_lowest(keys[usable], len(values))])
        return cls(keys[chosen], values.take(chosen, axis=1))

    def add(self, other: "Draw") -> None:
        keys = np.append(self.keys, other.keys)
        chosen = _lowest(keys, len(self.values))
        self.keys, self.values = keys[chosen], np.hstack([self.values, other.values]).take(chosen, axis=1)


def spread_keys(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (rows * _ROW_STEP + columns * _COLUMN_STEP) % 1


def _lowest(keys: np.ndarray, bands: int) -> np.ndarray:
    return np.argsort(keys)[: np.clip(_MOST_VALUES // bands, _FEWEST_CELLS, _MOST_CELLS)]


def draw_cells(cube: Cube, fewest_values: int, job: Job) -> np.ndarray:
    """Steps by cells, of those with at least `fewest_values`. It reads the whole cube."""
    drawn, shape = Draw.empty(len(cube)), series_shape(cube, job.settings, bytes_per_cell=32 + len(cube))
    map_blocks(job, _Untallied(cube), shape, partial(_draw, fewest_values), lambda _, further: drawn.add(further))
    return drawn.values


class _Untallied(DerivedCube):
    """The analysis reads the cube again, and says then what was masked."""

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.source.read(window, bands, Tally())


def _draw(fewest_values: int, block: Block, values: np.ndarray) -> Draw:
    values = values.reshape(len(values), -1)
    return Draw.of(block.window, values, np.isfinite(values).sum(axis=0, dtype=np.int32) >= fewest_values)
