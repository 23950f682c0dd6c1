"""Carries each cell's trend to a chosen year."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ..choices import month_numbers
from ..cube.cube import Cube
from ..errors import InputError
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..write.rasters import Output, map_series
from ..write.sink import Header
from .caveats import warn_about_record
from .trend import EFFORT, TrendFitter, slab_values
from .trend_units import level_label
from .usable_steps import usable_part

BANDS = ("level", "level_low", "level_high", "change", "change_low", "change_high")


def project_trend(
    cube: Cube,
    output: Output,
    job: Job,
    *,
    year: int,
    months: str | Iterable[str] | None,
    alpha: float,
    min_years: int | None,
) -> None:
    """The mid-period level, plus Sen's slope times the time since mid-period."""
    cube.require_numbers()
    cube, period = usable_part(cube.in_months(month_numbers(months)), job)
    timeline = cube.timeline
    fitter = TrendFitter(timeline, cube.quantity, cube.name, test="autocorrelated", alpha=alpha, min_years=min_years)
    warn_about_record(timeline, cube.quantity, fitter.test, job)
    times, first_of_each_slot = timeline.decimal_years, np.unique(timeline.slots, return_index=True)[1]
    # The middle of the chosen months, in that year.
    years_on = year + (times - timeline.years)[first_of_each_slot].mean() - (times[0] + times[-1]) / 2
    if abs(years_on) > 1.5 * fitter.year_count:
        job.warn(f"{year} is further from the record than the record is long. The trend may not hold that far.")
    tags = cube.quantity.tags | {"year": str(year), "period": period.label(timeline), "alpha": str(alpha)}
    tags["step"], units = timeline.step, level_label(cube.quantity, timeline.step)
    counts: list[int] = []
    map_series(
        job,
        cube,
        partial(_project, fitter, years_on / 10, slab_values(job.settings)),
        [(Header(cube.grid, BANDS, tags), output)],
        lambda _, results: counts.append(np.isfinite(results[0][0]).sum()),
        effort=EFFORT,
    )
    if not sum(counts):
        raise InputError(
            f"{cube.name} has too little data for a trend: no cell has values in {fitter.min_years} years."
        )
    job.info(
        f"Projected {sum(counts):,} cells to {year}, {years_on:.1f} years from the middle of {timeline.period_label}."
        + (f" The values are in {units}." if units else "")
    )


def _project(fitter: TrendFitter, decades: float, slab: int, values: np.ndarray) -> list[np.ndarray]:
    values = values.reshape(len(values), -1)
    bands = np.empty((len(BANDS), values.shape[1]), np.float32)
    for cells in slabs(len(values), values.shape[1], slab):
        fields = fitter(values[:, cells]).fields
        bounds = ["slope_low", "slope_high"][:: 1 if decades >= 0 else -1]
        changes = np.stack([fields[name] for name in ("slope", *bounds)]) * decades
        bands[:3, cells], bands[3:, cells] = fields["level"] + changes, changes
    return [bands]
