"""Each cell's difference from its surroundings on each date, such that cloud does not move the reference.

It is not `area_means` for each cell's circle. There, a cell's usual values come from its own series, and hold the
weather of its own clear days. That averages out over an area, but not in one cell's difference from its neighbours.
So here the usual values and the weather are fitted by turns, and the sums are kept by tile, for circles that overlap.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cube.grid import Window
from ..errors import InputError
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..summaries.climatology import Cycle
from ..zones.zonal_kernels import weighted_sums
from .neighbourhoods import TileSums
from .reference_land import ReferenceLand
from .survey import Maps


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The model is value = the cell's usual value at that time of year + the surroundings' anomaly on that date."""

    land: ReferenceLand
    cycle: Cycle
    sums: TileSums | None = None
    """Its layers are each date's anomaly, then the height, then the level."""
    seasonal: np.ndarray | None = None
    """The usual value of all the reference land at each date's time of year, less its level."""

    @classmethod
    def measure(cls, land: ReferenceLand, job: Job) -> "Surroundings":
        """A cell's usual values hold the weather of its own clear days, so a second round finds them without it."""
        fitted = cls(land, land.survey.seasons.cycle)
        for _ in job.each(range(2), [1, 1.5]):
            fitted = fitted._refitted(job)
        return fitted

    def differences(self, window: Window, values: np.ndarray, maps: Maps) -> np.ndarray:
        """Steps by cells. Their mean over the year is the excess."""
        assert self.sums is not None and self.seasonal is not None  # noqa: PT018  # nosec B101: a fit has set both
        means = self.sums.means_around(window)
        differences = np.subtract(values.reshape(len(values), -1), means[:-2], out=means[:-2])
        differences -= means[-1] + np.nan_to_num(self.land.lapse_rate * (maps.height.ravel() - means[-2]))
        # Between irregular dates, a cycle that moves in steps of a month would be noise to the trend.
        differences -= self.seasonal[:, None]
        return differences

    def _refitted(self, job: Job) -> "Surroundings":
        survey = self.land.survey
        sums, usual = TileSums(self.land.neighbourhoods, len(survey.cube) + 2, job), np.zeros(len(self.cycle))
        weights = []

        def take(_: Block, outcome: tuple[Window, np.ndarray, np.ndarray]) -> None:
            sums.add(*outcome[:2])
            weights.append(outcome[1][:, 1, -1].sum())
            usual[:] += outcome[2]

        map_blocks(job, survey.cube, survey.shape, partial(_sum_by_tile, self), take)
        if not any(weights):
            raise InputError(
                f"{survey.cube.name} has no land with values to compare its cells with. "
                "Check that REFERENCE and LANDCOVER lie in the right place."
            )
        seasonal = (usual - usual.mean()) / sum(weights)
        return replace(self, sums=sums, seasonal=seasonal.astype(np.float32)[self.cycle.of_band])


def _sum_by_tile(fitted: Surroundings, block: Block, values: np.ndarray) -> tuple[Window, np.ndarray, np.ndarray]:
    land, cycle, window = fitted.land, fitted.cycle, block.window
    values, maps = values.reshape(len(values), -1), land.survey.maps(window)
    weather = None if fitted.sums is None else fitted.sums.means_around(window)[:-2]
    usual = np.empty((len(cycle), window.cells), np.float32)
    for cells in slabs(*values.shape):
        usual[:, cells] = cycle.means(values[:, cells] - (0 if weather is None else weather[:, cells]), bridge=True)
    level = usual.mean(axis=0, dtype=float).astype(np.float32)
    weights = land.weights(window, maps).ravel() * np.isfinite(level)
    tiles, members = land.neighbourhoods.by_tile(window, weights)
    sums = np.empty((tiles.cells, 2, len(values) + 2))
    totals, sums[:, 1, :-2], expected = weighted_sums(values, usual, cycle.of_band, *members)
    sums[:, 0, :-2] = totals - expected
    fixed = np.stack([maps.height.ravel(), level])
    sums[:, 0, -2:], sums[:, 1, -2:], _ = weighted_sums(fixed, fixed, np.arange(2), *members)
    return tiles, sums, np.einsum("sc,c->s", np.nan_to_num(usual, copy=False), weights)
