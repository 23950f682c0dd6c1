"""Holds a map's results on disk until every p is known, and then marks the significant cells."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from ..cube.cube import Raster
from ..cube.grid import Grid, Window
from ..cube.overview import Overview
from ..cube.tally import Tally
from ..parallel.blocks import TILE, Block
from ..parallel.runner import map_bands
from ..parallel.scratch import Scratch
from ..runtime.job import Job
from ..write.rasters import Output
from ..write.sink import Header
from .false_discovery import fdr_threshold

Bands = dict[str, np.ndarray]
_SIDE = 2 * TILE


class TestedBands(Raster):
    """`tests` gives the band of p-values behind each band of 1 and 0. `derive` may add bands that depend on those."""

    def __init__(
        self,
        grid: Grid,
        names: Sequence[str],
        stored: Sequence[str],
        tests: Mapping[str, str],
        job: Job,
        derive: Callable[[Bands], Bands] | None = None,
    ) -> None:
        self.names, self.stored, self.tests, self.derive = list(names), list(stored), tests, derive
        self.scratch = Scratch(grid, len(stored), job)
        self.name, self.grid, self.chunk = self.scratch.name, grid, (len(names), TILE, TILE)
        self.thresholds: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self.names)

    def write(self, block: Block, values: np.ndarray) -> None:
        """Takes the `stored` bands of a block's cells."""
        self.scratch.write(Block(block.window, self.scratch.bands), values.reshape(-1, *block.window.shape))

    def control_false_discoveries(self, alpha: float, job: Job) -> None:
        for marks, p in self.tests.items():
            self.thresholds[marks] = fdr_threshold(partial(self.pieces, p, job), alpha)

    def windows(self, job: Job) -> Iterator[Window]:
        for window in self.grid.whole.split(_SIDE, _SIDE):
            job.check_cancelled()
            yield window

    def pieces(self, name: str, job: Job) -> Iterator[np.ndarray]:
        """A stored band, window by window."""
        return (self.scratch.read(window, np.array([self.stored.index(name)]), Tally()) for window in self.windows(job))

    def by_name(self, window: Window, only: Iterable[str] = ()) -> Bands:
        """All the bands, or `only` these and what they follow from."""
        needed = {self.tests.get(name, name) for name in only} if only and not self.derive else self.stored
        indexes = np.flatnonzero([name in needed for name in self.stored])
        found = self.scratch.read(window, indexes, Tally())
        bands = {self.stored[index]: values for index, values in zip(indexes, found, strict=True)}
        for marks, p in self.tests.items():
            if p in bands:
                bands[marks] = np.where(np.isnan(bands[p]), np.nan, bands[p] <= self.thresholds[marks])
        return bands | self.derive(bands) if self.derive else bands

    def overviews(self, names: Iterable[str], job: Job, count: Callable[[Window, Bands], None] | None = None) -> Bands:
        """These bands, thinned evenly to at most a million cells. `count` is shown every cell on the way."""
        overviews = {name: Overview(self.grid) for name in names}
        for window in self.windows(job):
            bands = self.by_name(window, () if count else overviews)
            for name, overview in overviews.items():
                overview.add(window, bands[name])
            if count:
                count(window, bands)
        return {name: overview.values for name, overview in overviews.items()}

    def save(self, output: Output, tags: dict[str, str], job: Job) -> None:
        with output.open(Header(self.grid, self.names, tags)) as write:
            map_bands(job, self, write)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        names = [self.names[band] for band in bands]
        found = self.by_name(window, names)
        return np.array([found[name] for name in names], np.float32)
