"""Removes outliers from a cube and fills its gaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cube.cube import Cube
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..drift.state import steps_before_false_values
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..summaries.climatology import FEWEST_YEARS, Cycle
from ..summaries.quantiles import quantiles
from ..summaries.seasonal_cycle import SeasonalCycle
from ..write.rasters import Output, map_series
from ..write.sink import Header
from . import fill_kernels

OBSERVED, FILLED, REPLACED = 0, 1, 2
_USUAL_THRESHOLDS = {"none": 1.0, "zscore": 3.0, "iqr": 1.5}


def fill_gaps(
    cube: Cube,
    output: Output,
    flags: Output | None,
    job: Job,
    *,
    method: str,
    outliers: str,
    threshold: float | None,
    max_gap: int | None,
    radius: int,
) -> None:
    threshold = threshold or _USUAL_THRESHOLDS[outliers]
    cube.require_numbers()
    cycle = Cycle.of(cube.timeline)
    if not cycle.has_enough_years:
        method = "linear" if method == "seasonal" else method
        job.info(f"A climatology needs {FEWEST_YEARS} years, so the {method} method works on the values themselves.")
    halo, lowest = radius if method == "nearest" else 0, cube.quantity.lowest

    def filler_for(timeline: Timeline) -> _Filler:
        fitted = SeasonalCycle.of(timeline)
        if lowest == 0:
            fitted = fitted.without_trend()  # One slope for the whole year would put rain into the dry season.
        return _Filler(
            method=method,
            outliers=outliers,
            threshold=threshold,
            max_gap=max_gap or len(cube),
            halo=halo,
            years=timeline.decimal_years,
            cycle=fitted if cycle.has_enough_years else None,
            plain_cycle=Cycle.of(timeline) if cycle.has_enough_years else None,
            lowest=lowest,
        )

    filler: Callable[[np.ndarray], list[np.ndarray]] = filler_for(cube.timeline)
    sound = cube.timeline[: steps_before_false_values(cube.timeline, cube.quantity)]
    if 0 < len(sound) < len(cube) and Cycle.of(sound).has_enough_years:
        filler = partial(_fill_stable_years_apart, filler, filler_for(sound))
    counts = np.zeros(3, np.int64)

    def count(_: object, results: Sequence[np.ndarray]) -> None:
        counts[:] += [np.count_nonzero(results[1] == flag) for flag in (OBSERVED, FILLED, REPLACED)]

    headers = [
        Header.of_cube(cube.grid, cube.timeline, quantity)
        for quantity in (replace(cube.quantity, gaps_filled=method), Quantity("filled", units="1"))
    ]
    map_series(job, cube, filler, [(headers[0], output), (headers[1], flags)], count, halo)
    job.info("Kept {:,} observed values, filled {:,} gaps and removed {:,} outliers.".format(*counts))


def _fill_stable_years_apart(
    whole: Callable[[np.ndarray], list[np.ndarray]], stable: "_Filler", block: np.ndarray
) -> list[np.ndarray]:
    """Keeps uncorrected orbit drift out of the years that a trend will use."""
    early, results = stable(block[: len(stable.years)].copy()), whole(block)
    for result, part in zip(results, early, strict=True):
        result[: len(part)] = part
    return results


@dataclass(frozen=True)
class _Filler:
    method: str
    outliers: str
    threshold: float
    max_gap: int
    halo: int
    years: np.ndarray
    cycle: SeasonalCycle | None
    plain_cycle: Cycle | None
    """Judges outliers, because a spike would tilt the fitted one."""
    lowest: float

    def __call__(self, block: np.ndarray) -> list[np.ndarray]:
        """The filled values and their flags, without the halo."""
        values = block.reshape(len(block), -1)
        flags = np.isnan(values).astype(np.float32)
        usual: np.ndarray = np.zeros((len(self.cycle.phases) if self.cycle else 1, values.shape[1]), np.float32)
        slots = self.cycle.slots if self.cycle else np.zeros(len(values), np.int64)
        for cells in slabs(*values.shape):
            slab = np.ascontiguousarray(values[:, cells])
            if self.outliers != "none":
                rejected = self._are_outliers(slab)
                slab[rejected], flags[:, cells][rejected] = np.nan, REPLACED
            if self.method == "linear":
                fill_kernels.fill_linearly(slab, self.years, self.max_gap)
            elif self.cycle:
                fit = self.cycle.fit(slab)
                usual[:, cells] = means = fit.usual.astype(np.float32)
                if self.method == "seasonal":
                    trend = self.cycle.times, fit.mean_times, fit.slopes
                    normals = means, self._weights(means), slots
                    fill_kernels.fill_seasonally(slab, *normals, *trend, self.years, self.max_gap, self.lowest)
            values[:, cells] = slab
        block, flags = values.reshape(block.shape), flags.reshape(block.shape)
        if self.halo:
            usual = usual.reshape(-1, *block.shape[1:])
            block = fill_kernels.fill_from_neighbours(np.ascontiguousarray(block), usual, slots, self.halo, self.lowest)
            flags = flags[:, self.halo : -self.halo, self.halo : -self.halo]
        return [block, np.where(np.isnan(block) & (flags != REPLACED), np.float32("nan"), flags)]

    def _weights(self, usual: np.ndarray) -> np.ndarray:
        """A wet year's extra rain falls in its wet season. Other anomalies count alike all year."""
        if self.lowest != 0:
            return np.ones_like(usual)
        usual = np.maximum(usual, 0)
        return usual / np.maximum(usual.mean(axis=0), 1e-30)

    def _are_outliers(self, slab: np.ndarray) -> np.ndarray:
        cycle = self.plain_cycle
        anomalies = slab - cycle.means(slab).astype(np.float32)[cycle.of_band] if cycle else slab
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.outliers == "zscore":
                counts = np.count_nonzero(anomalies == anomalies, axis=0)
                low = high = np.nansum(anomalies, axis=0, dtype=float) / counts
                spread = np.sqrt(np.nansum((anomalies - low) ** 2, axis=0) / (counts - 1))
            else:
                low, high = quantiles(anomalies, [0.25, 0.75])
                spread = high - low
        # Without any spread, as in a desert's rain, everything else would be an outlier.
        reach = np.where(spread > 1e-5, self.threshold * spread, np.inf)
        return (anomalies < low - reach) | (anomalies > high + reach)
