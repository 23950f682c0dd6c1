"""The abrupt shift of every cell of a cube: in its own values, and against the area as a whole."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..choices import month_numbers, require_between
from ..cube.cube import Cube
from ..cube.grid import Window
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.drawn_cells import draw_cells
from ..parallel.runner import map_blocks
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..summaries.quantiles import quantiles
from ..write.rasters import Output
from .anomalies import Deseasonaliser
from .change_point import FEWEST_YEARS, StepFinder
from .change_point_result import LOCAL, AreaShift, CellShifts, ChangePoints
from .tested_bands import Bands, TestedBands
from .usable_steps import usable_part

BANDS = tuple(kind + name for kind in ("", LOCAL) for name in ("year", "shift", "p", "significant"))
_STORED = tuple(name for name in BANDS if not name.endswith("significant"))
# Shifts this many years apart may be one, dated differently.
_SAME_EVENT = 2
# A cell with a local p below this is no part of the area that the cells are compared with.
_SUSPECT = 0.01
_LEVELLING_ROUNDS = 20
_TESTS = {f"{kind}significant": f"{kind}p" for kind in ("", LOCAL)}


def map_change_points(
    cube: Cube,
    output: Output,
    job: Job,
    *,
    months: str | Iterable[str] | None = None,
    alpha: float = 0.05,
    min_years: int | None = None,
) -> ChangePoints:
    cube.require_numbers()
    if cube.quantity.origin:
        raise InputError(f"{cube.name} is a forecast, so any shift in it comes from the model. Choose observed values.")
    whole = cube.in_months(month_numbers(months))
    cube, drift = usable_part(whole, job)
    drift.require_years(whole.timeline, FEWEST_YEARS, cube.name)
    finder = StepFinder(cube.timeline, cube.quantity, min_years)
    if finder.year_count < FEWEST_YEARS:
        raise InputError(
            f"{cube.name} is too short to tell an abrupt shift from a trend: it has {cube.timeline.describe()}, "
            f"and this needs values in at least {FEWEST_YEARS} years."
        )
    require_between(f"MIN_YEARS for {cube.name}", finder.min_years, FEWEST_YEARS, finder.year_count)
    too_little = InputError(
        f"{cube.name} has too little data to find an abrupt shift: no cell has enough values in {finder.min_years} "
        f"of its {finder.year_count} years (MIN_YEARS)."
    )

    with job.phase(0, 0.3):
        drawn = Deseasonaliser(cube.timeline, cube.quantity, finder.min_years)(draw_cells(cube, finder.min_years, job))
    sample = (drawn.series + drawn.offsets[:, None])[np.isfinite(drawn.offsets)]
    if not len(sample):
        raise too_little
    area = _area_anomalies(finder, sample)
    whole_area = _area_shift(finder, area, alpha)
    shared_year = whole_area.year if whole_area.significant else np.nan
    tester = _BlockTester(finder, area, shared_year, finder.learn_prior(sample), finder.learn_prior(sample - area))

    results = TestedBands(cube.grid, BANDS, _STORED, _TESTS, job)
    with job.phase(0.3, 0.95):
        shape = blocks.series_shape(cube, job.settings, bytes_per_cell=8 * len(_STORED))
        map_blocks(job, cube, shape, tester, results.write, effort=2)
    results.control_false_discoveries(alpha, job)
    own, local = CellShifts.none(finder.years), CellShifts.none(finder.years)

    def count(_: Window, bands: Bands) -> None:
        for kind, shifts in (("", own), (LOCAL, local)):
            shifts.add(*(bands[kind + name] for name in ("year", "shift", "significant")))

    maps = results.overviews((name for name in BANDS if not name.endswith("p")), job, count)
    if not own.cells:
        raise too_little
    found = ChangePoints(cube.quantity, cube.timeline, cube.grid, alpha, whole_area, own, local, maps, drift)

    with job.phase(0.95, 1):
        results.save(output, found.legend.tags, job)
    found.log(job)
    return found


@dataclass(frozen=True, eq=False)
class _BlockTester:
    finder: StepFinder
    area: np.ndarray
    """The area's anomaly at each step."""
    shared_year: float
    """Of the area's shift, or NaN."""
    prior: np.ndarray
    local_prior: np.ndarray

    def __call__(self, _: Block, values: np.ndarray) -> np.ndarray:
        values = values.reshape(len(values), -1)
        results = np.empty((len(_STORED), values.shape[1]), np.float32)
        # The search holds some hundreds of numbers for a cell, however few its steps.
        for cells in slabs(max(len(values), 64), values.shape[1]):
            anomalies = self.finder.anomalies(values[:, cells])
            own = self.finder(anomalies, self.prior)
            anomalies -= self.area
            local = self.finder(anomalies, self.local_prior)
            # A cell that merely stayed as it was while the area shifted has not shifted on its own.
            local_p = np.where(abs(local.year - self.shared_year) <= _SAME_EVENT, np.maximum(local.p, own.p), local.p)
            results[:, cells] = [own.year, own.shift, own.p, local.year, local.shift, local_p]
        return results


def _area_anomalies(finder: StepFinder, sample: np.ndarray) -> np.ndarray:
    """The median on each date, without cells that shifted on their own: the rest would seem to shift the other way.

    `area_means` cannot serve: a mean takes its share of every local shift, before it is known which cells those are.
    """
    sample = _levelled(sample)
    [area] = quantiles(sample, [0.5])
    has_shifted = finder(sample - area).p < _SUSPECT
    return quantiles(sample[~has_shifted], [0.5])[0] if 0 < has_shifted.mean() < 0.5 else area


def _levelled(sample: np.ndarray) -> np.ndarray:
    """Each cell level with the others on the dates that it has, or the area would step where some cells' gap ends."""
    seen, values, offsets = np.isfinite(sample).astype(float), np.nan_to_num(sample), np.zeros(len(sample))
    by_date, by_cell = values.sum(axis=0), values.sum(axis=1)
    cells, dates = np.maximum(seen.sum(axis=0), 1), seen.sum(axis=1)
    for _ in range(_LEVELLING_ROUNDS):
        area = (by_date - np.einsum("c,cd->d", offsets, seen)) / cells
        offsets = (by_cell - np.einsum("d,cd->c", area, seen)) / dates
    return sample - offsets[:, None]


def _area_shift(finder: StepFinder, area: np.ndarray, alpha: float) -> AreaShift:
    step, yearly = finder(area[None]), finder.yearly(area[None])
    year, shift, p = (float(field[0]) for field in (step.year, step.shift, step.p))
    return AreaShift(year, shift, p, p <= alpha, finder.years, yearly.means[0])
