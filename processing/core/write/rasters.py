"""The one way out for rasters: a GeoTIFF, a CF NetCDF file or an array in memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from ..choices import require_ending
from ..cube.cube import FORMAT_TAG, FORMAT_VERSION, Cube, Raster
from ..cube.grid import Window
from ..errors import InputError
from ..fileio.gdal_io import gdal_environment
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import WRITING, map_bands, map_blocks
from ..parallel.scratch import Scratch
from ..runtime.job import Job, writing
from .geotiff import GeoTiffSink
from .sink import Header, Sink

MOST_GEOTIFF_BANDS = 65535
Write = Callable[[Block, np.ndarray], None]


class Output:
    """Where a raster goes: a path, or memory if there is none. Create it before the work, to fail early."""

    def __init__(self, path: str | PathLike[str] | None, job: Job, *, is_cube: bool = True) -> None:
        self.path, self.job = None if path is None else Path(path), job
        self.header: Header
        self.values: np.ndarray
        if self.path:
            require_ending(self.path, ".tif", ".tiff", *[".nc"] * is_cube)
            self.draft = job.draft(self.path)

    @contextmanager
    def open(self, header: Header) -> Iterator[Write]:
        """Yields a function that writes a block. Blocks must be made of whole tiles."""
        tags = {**header.tags, **self.job.provenance, FORMAT_TAG: str(FORMAT_VERSION)}
        self.header = Header(header.grid, header.band_names, tags, header.timeline)
        name = self.path or "the result"

        def write(block: Block, values: np.ndarray) -> None:
            with writing(name):
                sink.write(block, values)

        with gdal_environment():
            with writing(name):
                sink = self._sink()
            try:
                yield write
            except BaseException:
                with suppress(OSError):
                    sink.abandon()
                raise
            with writing(name):
                sink.close()

    def _sink(self) -> Sink:
        if self.path is None:
            memory = _MemorySink(self.header)
            self.values = memory.values
            return memory
        if self.path.suffix.lower() == ".nc":
            from .netcdf import NetcdfSink

            return NetcdfSink(self.draft, self.header)
        if len(self.header.band_names) > MOST_GEOTIFF_BANDS:
            raise InputError(
                f"A GeoTIFF holds at most {MOST_GEOTIFF_BANDS:,} bands. Write {self.path.stem}.nc instead."
            )
        return GeoTiffSink(self.draft, self.header, self.job.settings.threads)


class _MemorySink(Sink):
    def __init__(self, header: Header) -> None:
        self.values = np.empty((len(header.band_names), *header.grid.whole.shape), np.float32)

    def write(self, block: Block, values: np.ndarray) -> None:
        self.values[block.bands[0] : block.bands[-1] + 1][block.window.of_bands] = values

    def close(self) -> None:
        pass


@contextmanager
def open_outputs(outputs: Sequence[tuple[Header, Output | None]]) -> Iterator[list[Write]]:
    """What is written to an output that was left out goes nowhere."""
    with ExitStack() as files:
        yield [files.enter_context(output.open(header)) if output else _discard for header, output in outputs]


def _discard(block: Block, values: np.ndarray) -> None:
    pass


def write_cube(cube: Cube, output: Output, job: Job) -> None:
    with output.open(Header.of_cube(cube.grid, cube.timeline, cube.quantity)) as write:
        map_bands(job, cube, write)


def map_series(
    job: Job,
    cube: Raster,
    compute: Callable[[np.ndarray], Sequence[np.ndarray]],
    outputs: Sequence[tuple[Header, Output | None]],
    watch: Callable[[Window, Sequence[np.ndarray]], None] | None = None,
    halo: int = 0,
    *,
    effort: float = 0.0,
    whole: bool = False,
) -> None:
    """Writes the rasters that `compute` makes from each block's whole series: an array for each of `outputs`.

    `watch` sees each block's results, and any further ones that `compute` returns. `whole` makes the map one block.
    """
    counts = [len(header.band_names) for header, _ in outputs]
    shape = blocks.series_shape(cube, job.settings, bytes_per_cell=8 * sum(counts))
    shape = blocks.Shape(len(cube), *cube.grid.whole.shape) if whole else shape
    writing_efforts = {
        index: WRITING * counts[index] / len(cube)
        for index, (_, output) in enumerate(outputs)
        if output and output.path
    }
    # Blocks smaller than a tile are gathered first, so that each tile is compressed once.
    gathered = {
        index: Scratch(cube.grid, counts[index], job) for index in writing_efforts if not blocks.fits_tiles(cube, shape)
    }
    later = [writing_efforts.pop(index) for index in gathered]
    effort += sum(writing_efforts.values())
    with open_outputs(outputs) as writers:

        def take(block: Block, results: Sequence[np.ndarray]) -> None:
            for index, write in enumerate(writers):
                store = gathered[index].write if index in gathered else write
                store(Block(block.window, np.arange(counts[index])), results[index].reshape(-1, *block.window.shape))
            if watch:
                watch(block.window, results)

        computing = (1 + effort) / (1 + effort + sum(later))
        with job.phase(0, computing):
            map_blocks(job, cube, shape, partial(_without_block, compute), take, effort=effort, halo=halo)
        with job.phase(computing, 1):
            for index in job.each(list(gathered), later):
                map_bands(job, gathered[index], writers[index])


def _without_block(
    compute: Callable[[np.ndarray], Sequence[np.ndarray]], _: Block, values: np.ndarray
) -> Sequence[np.ndarray]:
    return compute(values)
