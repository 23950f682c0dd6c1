"""The one way out for rasters: a GeoTIFF, a CF NetCDF file or an array in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job, writing
from . import blocks
from .blocks import Block
from .cube import FORMAT_TAG, FORMAT_VERSION, Cube
from .gdal_io import gdal_environment
from .geotiff_writer import GeoTiffSink
from .runner import map_bands, map_blocks
from .scratch import Scratch
from .sink import Header, Sink

MOST_GEOTIFF_BANDS = 65535


class Output:
    """Where a raster goes: a path, or memory if there is none. Create it before the work, to fail early."""

    def __init__(self, path: str | PathLike[str] | None, job: Job, *, is_cube: bool = True) -> None:
        self.path, self.job = None if path is None else Path(path), job
        self.header: Header
        self.values: np.ndarray
        if self.path:
            suffixes = (".tif", ".tiff", ".nc") if is_cube else (".tif", ".tiff")
            if self.path.suffix.lower() not in suffixes:
                raise InputError(f"Cannot write {self.path.name}: its name must end in {' or '.join(suffixes)}.")
            self.draft = job.draft(self.path)

    @contextmanager
    def open(self, header: Header) -> Iterator[Callable[[Block, np.ndarray], None]]:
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
            from .netcdf_writer import NetcdfSink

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


def write_cube(cube: Cube, output: Output, job: Job) -> None:
    with output.open(Header.of_cube(cube.grid, cube.timeline, cube.quantity)) as write:
        map_bands(job, cube, write)


def map_series(
    job: Job,
    cube: Cube,
    compute: Callable[[np.ndarray], np.ndarray],
    header: Header,
    output: Output,
    watch: Callable[[np.ndarray], None] | None = None,
) -> None:
    """Writes the bands that `compute` makes from each cell's series. It takes and returns bands by cells."""
    count = len(header.band_names)
    shape = blocks.series_shape(cube, job.settings, bytes_per_cell=8 * count)

    def run(write: Callable[[Block, np.ndarray], None]) -> None:
        def take(block: Block, values: np.ndarray) -> None:
            write(Block(block.window, np.arange(count)), values.reshape(count, *block.window.shape))
            if watch:
                watch(values)

        map_blocks(job, cube, shape, _OnCells(compute), take)

    with output.open(header) as write:
        if blocks.fits_tiles(cube, shape) or output.path is None:
            run(write)
            return
        results = Scratch(cube.grid, count, job)
        with job.phase(0, 0.7):
            run(results.write)
        with job.phase(0.7, 1):
            map_bands(job, results, write)


@dataclass
class _OnCells:
    compute: Callable[[np.ndarray], np.ndarray]

    def __call__(self, block: Block, values: np.ndarray) -> np.ndarray:
        return self.compute(values.reshape(len(values), -1))
