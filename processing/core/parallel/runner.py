"""Runs work over a raster block by block on threads or a cluster, with progress and cancel."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..cube.cube import Raster
from ..cube.grid import Window
from ..cube.tally import Tally, report_masking
from ..fileio.gdal_io import gdal_environment, limited_cache
from ..runtime.cancellation import checkpoint, stop_when
from ..runtime.job import Job
from . import blocks
from .blas import serial_blas
from .blocks import Block, Shape
from .cluster import cluster_of
from .scratch import Scratch

Item = TypeVar("Item")
Result = TypeVar("Result")
# Past this many decodings of each value, a copy in a better layout is quicker.
_MOST_REREADS = 1.6
# In multiples of the time that reading takes, for the progress bar.
_COPYING, _READING_A_COPY, WRITING = 2.0, 0.5, 2.0


def run_tasks(
    job: Job, task: Callable[[Item], Result], items: Sequence[Item], take: Callable[[Item, Result], None]
) -> None:
    """Calls `task` on each item in parallel, and hands each result to `take`: one at a time, in any order."""
    one_at_a_time, finished = threading.Lock(), threading.Event()

    def run(item: Item) -> None:
        checkpoint()
        with gdal_environment(), serial_blas():
            result = task(item)
            with one_at_a_time:
                checkpoint()
                take(item, result)

    def should_stop() -> bool:
        return finished.is_set() or job.feedback.cancelled()

    threads = ThreadPoolExecutor(job.settings.threads, initializer=stop_when, initargs=(should_stop,))
    with limited_cache(job.settings.cache_bytes), threads:
        try:
            for done, future in enumerate(as_completed([threads.submit(run, item) for item in items]), 1):
                future.result()
                job.progress(done / len(items))
        finally:
            finished.set()
            threads.shutdown(cancel_futures=True)


def distribute(
    job: Job, task: Callable[[Item], Result], items: Sequence[Item], take: Callable[[Item, Result], None]
) -> None:
    """As `run_tasks`, but on the cluster if there is one. So `task` must only read, and only return."""
    if cluster := cluster_of(job):
        cluster.run(task, items, take)
    else:
        run_tasks(job, task, items, take)


def map_blocks(
    job: Job,
    raster: Raster,
    shape: Shape,
    compute: Callable[[Block, np.ndarray], Any] | None,
    take: Callable[[Block, Any], None],
    *,
    effort: float = 0.0,
    halo: int = 0,
    wanted: Callable[[Window], bool] | None = None,
) -> None:
    """Reads each block, computes a result from it (or keeps its values), and hands that to `take`.

    `effort` is for the progress bar: about how many times longer those two take than reading.
    With a `halo`, the values reach that many cells past each side of the block, with NaN beyond the raster.
    Only the blocks whose windows are `wanted` are read.
    """
    work = [block for block in blocks.split(raster, shape) if not wanted or wanted(block.window)]
    layout = blocks.band_shape(raster, job.settings, tile=1)
    share = sum(block.window.cells * len(block.bands) for block in work) / raster.size
    start = 0.0
    if share * blocks.rereads(raster, shape, halo) > _MOST_REREADS * blocks.rereads(raster, layout):
        start = _COPYING / (_COPYING + share * (_READING_A_COPY + effort))
        copy = Scratch(raster.grid, len(raster), job, (shape.height, shape.width))
        with job.phase(0, start):
            _run_blocks(job, _Task(raster), blocks.split(raster, layout), copy.write)
        raster = copy
    with job.phase(start, 1):
        _run_blocks(job, _Task(raster, compute, halo), work, take)


def map_bands(job: Job, raster: Raster, take: Callable[[Block, np.ndarray], None]) -> None:
    """Hands `take` the raster's values in blocks of whole tiles."""
    map_blocks(job, raster, blocks.band_shape(raster, job.settings), None, take)


@dataclass(frozen=True)
class _Task:
    raster: Raster
    compute: Callable[[Block, np.ndarray], Any] | None = None
    halo: int = 0

    def __call__(self, block: Block) -> tuple[Any, Tally]:
        tally = Tally()
        values = self.raster.read_padded(block.window.grown(self.halo), block.bands, tally)
        return (self.compute(block, values) if self.compute else values), tally


def _run_blocks(job: Job, task: _Task, work: Sequence[Block], take: Callable[[Block, Any], None]) -> None:
    total = Tally()

    def take_and_count(block: Block, outcome: tuple[Any, Tally]) -> None:
        total.update(outcome[1])
        take(block, outcome[0])

    distribute(job, task, work, take_and_count)
    report_masking(total, job)
