"""Picks cells that are spread evenly over those with a record, whatever the blocks and their order."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..cube.cube import Raster
from ..parallel.blocks import Block, series_shape
from ..parallel.drawn_cells import spread_keys
from ..parallel.runner import map_blocks
from ..runtime.job import Job

MOST_EXACT = 2000
"""With up to this many cells, the network is backtested on them all."""
_SIZE = 500


class Sample(NamedTuple):
    """Each array ends with the cells."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    """Bands by cells."""

    def take(self, cells: np.ndarray) -> "Sample":
        return Sample._make(array[..., cells] for array in self)


def even_sample(raster: Raster, steps: int, fewest: float, job: Job) -> Sample | None:
    """Of the cells with at least `fewest` values in the first `steps` bands. None if all can be taken."""
    if raster.grid.whole.cells <= MOST_EXACT:
        return None
    parts, total = list[Sample](), 0

    def take(_: Block, found: tuple[Sample, int]) -> None:
        nonlocal total
        joined = Sample._make(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, found[0], strict=True))
        parts[:], total = [joined.take(_first(joined.rows, joined.columns))], total + found[1]

    map_blocks(job, raster, series_shape(raster, job.settings, 0), partial(_in_block, steps, fewest), take)
    return parts[0] if total > MOST_EXACT else None


def _in_block(steps: int, fewest: float, block: Block, values: np.ndarray) -> tuple[Sample, int]:
    rows, columns = np.nonzero(np.isfinite(values[:steps]).sum(axis=0, dtype=np.int32) >= fewest)
    first, window = _first(rows + block.window.row, columns + block.window.column), block.window
    found = Sample(rows[first] + window.row, columns[first] + window.column, values[:, rows[first], columns[first]])
    return found, len(rows)


def _first(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.argsort(spread_keys(rows, columns))[:_SIZE]
