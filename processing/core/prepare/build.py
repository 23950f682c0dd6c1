"""Writes what the reader makes of a download as one cube."""

from typing import Any

import numpy as np

from ..cube.cube import Cube
from ..cube.grid import Window
from ..parallel.blocks import Block
from ..parallel.runner import map_bands
from ..read.cubes.open_many import grid_of
from ..read.cubes.reader import ReadOptions, open_cube
from ..runtime.job import Job
from ..write.rasters import Output, Write, open_outputs
from ..write.sink import Header


def open_download(source: Any, options: ReadOptions, job: Job, *, reference: Any, mask: Any, resampling: str) -> Cube:
    cube = open_cube(
        source, job, options, onto=None if reference is None else grid_of(reference, job), resampling=resampling
    )
    if mask is None:
        return cube
    # Deferred, so that a plain run does not wait for pandas and numba.
    from ..zones.areas import open_areas
    from .mask import clip

    return clip(cube, open_areas(mask, job), job, crop=reference is None)


def build_cube(cube: Cube, output: Output, retained: Output | None, job: Job) -> None:
    headers = (
        Header.of_cube(cube.grid, cube.timeline, cube.quantity),
        Header(cube.grid, ["retained"], {"variable": "retained", "units": "1"}),
    )
    with open_outputs([(headers[0], output), (headers[1], retained)]) as (write, write_shares):
        counter = _RetainedCounter(len(cube), write_shares if retained else None)

        def take(block: Block, values: np.ndarray) -> None:
            write(block, values)
            counter.add(block.window, values)

        map_bands(job, cube, take)
    share = counter.total / cube.size
    (job.info if counter.total else job.warn)(
        f"The cube holds {counter.total:,} values, {share:.1%} of its cells and dates."
    )


class _RetainedCounter:
    """Writes a window's share of dates with a value as soon as all its bands have passed."""

    def __init__(self, band_count: int, write: Write | None) -> None:
        self.band_count, self.write, self.total = band_count, write, 0
        self._partial: dict[Window, tuple[np.ndarray | int, int]] = {}

    def add(self, window: Window, values: np.ndarray) -> None:
        valid = values == values
        self.total += int(np.count_nonzero(valid))
        if self.write:
            counts, bands = self._partial.pop(window, (0, 0))
            counts, bands = counts + valid.sum(axis=0, dtype=np.uint32), bands + len(values)
            if bands < self.band_count:
                self._partial[window] = counts, bands
            else:
                self.write(Block(window, np.arange(1)), np.asarray(counts / bands, np.float32)[None])
