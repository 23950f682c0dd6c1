"""One read of a cube that fits every cell's trend, over one or several sets of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cube.cube import Cube, Subset
from ..cube.grid import Grid
from ..cube.projection import cell_areas
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..drift.period import TrendPeriod
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..runtime.job import Job
from ..runtime.kernels import slabs
from .area_means import AreaSums, Members
from .caveats import without_tests_of_a_forecast
from .tested_bands import TestedBands
from .trend import EFFORT, TrendFitter, slab_values


@dataclass(frozen=True, eq=False)
class TrendPart:
    """The whole record or a season of it."""

    record: np.ndarray
    """The cube's steps in it, of which orbit drift may leave only some."""
    timeline: Timeline
    """Of the steps that it uses."""
    period: TrendPeriod
    fitter: TrendFitter
    prefix: str
    """What the names of its bands begin with."""
    bands: tuple[str, ...]

    @property
    def steps(self) -> np.ndarray:
        return self.record[self.period.kept]

    @property
    def stored(self) -> list[str]:
        """The bands that are known before the whole map is."""
        return [band for band in self.bands if band != "significant"]


@dataclass
class PartSums:
    """What is added up over the map."""

    area: AreaSums
    cells: int = 0
    uncorrected: int = 0
    by_year: int = 0

    @classmethod
    def zero(cls, part: TrendPart) -> "PartSums":
        return cls(AreaSums.zero(1, len(part.steps), len(part.fitter.cycle.phases)))

    def add(self, other: "PartSums") -> None:
        self.area.add(other.area)
        self.cells += other.cells
        self.uncorrected += other.uncorrected
        self.by_year += other.by_year


def fit_parts(cube: Cube, parts: Sequence[TrendPart], job: Job) -> tuple[TestedBands, list[PartSums]]:
    """Each part's map controls its own false discovery rate."""
    names = [part.prefix + band for part in parts for band in part.bands]
    stored = [part.prefix + band for part in parts for band in part.stored]
    tests = {f"{part.prefix}significant": f"{part.prefix}p" for part in parts}
    results, totals = TestedBands(cube.grid, names, stored, tests, job), [PartSums.zero(part) for part in parts]

    def take(block: Block, outcome: tuple[np.ndarray, list[PartSums]]) -> None:
        results.write(block, outcome[0])
        for total, sums in zip(totals, outcome[1], strict=True):
            total.add(sums)

    steps = np.unique(np.concatenate([part.steps for part in parts]))
    used = cube if len(steps) == len(cube) else Subset(cube, steps)
    shape = blocks.series_shape(used, job.settings, bytes_per_cell=12 * len(results))
    fit = partial(_fit_block, parts, steps, cube.grid, cube.quantity, slab_values(job.settings))
    map_blocks(job, used, shape, fit, take, effort=EFFORT)
    results.control_false_discoveries(parts[0].fitter.alpha, job)
    return results, totals


def _fit_block(
    parts: Sequence[TrendPart],
    steps: np.ndarray,
    grid: Grid,
    quantity: Quantity,
    slab: int,
    block: Block,
    values: np.ndarray,
) -> tuple[np.ndarray, list[PartSums]]:
    values = values.reshape(len(values), -1)
    areas = cell_areas(grid, block.window).flatten()
    results = [np.empty((len(part.stored), block.window.cells), np.float32) for part in parts]
    all_sums = [PartSums.zero(part) for part in parts]
    for part, bands, sums in zip(parts, results, all_sums, strict=True):
        rows = slice(None) if len(part.steps) == len(steps) else np.searchsorted(steps, part.steps)
        for cells in slabs(len(part.steps), block.window.cells, slab):
            trends = part.fitter(values[rows, cells])
            fields = without_tests_of_a_forecast(trends.fields, quantity)
            for band, name in zip(bands, part.stored, strict=True):
                band[cells] = fields[name]
            each = np.arange(len(trends.by_year))
            sums.area.add_cells(trends.anomalies, Members(each, np.zeros_like(each), areas[cells]))
            sums.cells += int(np.count_nonzero(trends.fields["n"] > 0))
            sums.by_year += int(np.count_nonzero(trends.fields["n"][trends.by_year] > 0))
            sums.uncorrected += int(np.nansum(trends.fields["uncorrected"]))
    return np.concatenate(results), all_sums
