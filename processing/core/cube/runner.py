"""Runs work over a raster block by block on dask's threads, with progress and cancel."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import dask.threaded
import numpy as np

from ..errors import CancelledError
from ..job import Job
from . import blocks
from .blocks import Block, Shape
from .cube import Raster
from .gdal_io import gdal_environment, limited_cache
from .scratch import Scratch
from .tally import Tally, report_masking

Item = TypeVar("Item")
Result = TypeVar("Result")
# Past this many decodings of each value, a copy in a better layout is quicker.
_MOST_REREADS = 1.6

_worker = threading.local()


def checkpoint() -> None:
    """Long tasks call this often, so that a cancel or another task's failure stops them soon."""
    if getattr(_worker, "should_stop", bool)():
        raise CancelledError("Cancelled. Nothing was written.")


def run_tasks(
    job: Job, task: Callable[[Item], Result], items: Sequence[Item], take: Callable[[Item, Result], None]
) -> None:
    """Calls `task` on each item in parallel, and hands each result to `take`: one at a time, in any order."""
    one_at_a_time, finished = threading.Lock(), threading.Event()
    done = 0

    def start_worker() -> None:
        _worker.should_stop = lambda: finished.is_set() or job.feedback.cancelled()

    def run(item: Item) -> None:
        checkpoint()
        with gdal_environment():
            result = task(item)
            with one_at_a_time:
                checkpoint()
                take(item, result)

    def count(*_: object) -> None:
        nonlocal done
        done += 1
        job.progress(done / len(items))

    # dask starts the last key first.
    graph = {("block", len(items) - index): (partial(run, item),) for index, item in enumerate(items)}
    threads = ThreadPoolExecutor(job.settings.threads, initializer=start_worker)
    with limited_cache(job.settings.cache_bytes), threads:
        try:
            dask.threaded.get(graph, list(graph), pool=threads, callbacks=[(None, None, None, count, None)])
        finally:
            finished.set()


def map_blocks(
    job: Job,
    raster: Raster,
    shape: Shape,
    compute: Callable[[Block, np.ndarray], Any] | None,
    take: Callable[[Block, Any], None],
) -> None:
    """Reads each block, computes a result from it (or keeps its values), and hands that to `take`."""
    layout = blocks.band_shape(raster, job.settings, tile=1)
    start = 0.0
    if blocks.rereads(raster, shape) > _MOST_REREADS * blocks.rereads(raster, layout):
        start = 0.3
        copy = Scratch(raster.grid, len(raster), job, (shape.height, shape.width))
        with job.phase(0, start):
            _run_blocks(job, raster, layout, None, copy.write)
        raster = copy
    with job.phase(start, 1):
        _run_blocks(job, raster, shape, compute, take)


def map_bands(job: Job, raster: Raster, take: Callable[[Block, np.ndarray], None]) -> None:
    """Hands `take` the raster's values in blocks of whole tiles."""
    map_blocks(job, raster, blocks.band_shape(raster, job.settings), None, take)


def _run_blocks(
    job: Job,
    raster: Raster,
    shape: Shape,
    compute: Callable[[Block, np.ndarray], Any] | None,
    take: Callable[[Block, Any], None],
) -> None:
    total = Tally()

    def take_and_count(block: Block, outcome: tuple[Any, Tally]) -> None:
        total.update(outcome[1])
        take(block, outcome[0])

    run_tasks(job, partial(_read_and_compute, raster, compute), blocks.split(raster, shape), take_and_count)
    report_masking(total, job)


def _read_and_compute(
    raster: Raster, compute: Callable[[Block, np.ndarray], Any] | None, block: Block
) -> tuple[Any, Tally]:
    tally = Tally()
    values = raster.read(block.window, block.bands, tally)
    return (compute(block, values) if compute else values), tally
