"""Every cell's partial correlation with each of some drivers, and the dominant one."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from ..choices import month_numbers, require_between
from ..cube.cube import Cube
from ..cube.grid import Window
from ..cube.steps import MONTHS_IN
from ..cube.titles import as_heading, short_title
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.drawn_cells import Draw
from ..parallel.runner import map_blocks
from ..read.cubes.open_many import column_names
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..trends.anomalies import years_needed
from ..trends.tested_bands import Bands, TestedBands
from ..trends.trend import SLAB_VALUES
from ..trends.usable_steps import usable_part
from ..write.rasters import Output
from .by_season import season_links
from .common_steps import FEWEST_YEARS, CommonSteps
from .driver_link import DriverLink
from .partial import partial_correlations
from .result import Correlations

MOST_DRIVERS = 8
_FIELDS = ("r", "p", "lag", "effect")


def map_correlations(
    cube: Cube,
    drivers: Sequence[Cube],
    output: Output,
    job: Job,
    *,
    max_lag: int = 0,
    period: str = "month",
    months: str | Iterable[str] | None = None,
    alpha: float = 0.05,
    min_years: int | None = None,
) -> Correlations:
    """`max_lag` is in months. The drivers may have any grid and time step."""
    require_between("The number of DRIVERS", len(drivers), 1, MOST_DRIVERS)
    cubes = [_usable(item, job) for item in (cube, *drivers)]
    inputs = CommonSteps(cubes, period, month_numbers(months), max_lag, job)
    min_years = max(years_needed(inputs.year_count, min_years), FEWEST_YEARS)
    require_between(f"MIN_YEARS for {cube.name} and its drivers", min_years, FEWEST_YEARS, inputs.year_count)
    _announce(inputs, max_lag, cube.timeline.year_count, job)

    links = _named_links(cube, drivers, inputs.lags)
    names = [link.name for link in links]
    stored = [*(f"{name}_{field}" for field in _FIELDS for name in names), "explained"]
    shown = ("r", "p", "significant", "effect", *["lag"] * (inputs.lags > 1))
    bands = ["dominant", *(f"{name}_{field}" for name in names for field in shown), "explained"]
    tests = {f"{name}_significant": f"{name}_p" for name in names}
    results = TestedBands(cube.grid, bands, stored, tests, job, partial(_dominant, names))
    sample = Draw.empty(len(inputs))

    def take(block: Block, outcome: tuple[np.ndarray, Draw]) -> None:
        results.write(block, outcome[0])
        sample.add(outcome[1])

    with job.phase(0, 0.95):
        shape = blocks.series_shape(inputs, job.settings, bytes_per_cell=8 * len(stored))
        map_blocks(job, inputs, shape, partial(_correlate_block, inputs, min_years), take, effort=inputs.lags)
    results.control_false_discoveries(alpha, job)
    drawn = (name for name in bands if not name.endswith(("_p", "_effect")))
    maps = results.overviews(drawn, job, partial(_count, links, MONTHS_IN[inputs.period]))
    for link, driver in zip(links, drivers, strict=True):
        if not link.cells:
            raise InputError(
                f"No cell of {cube.name} can be correlated with {link.name} of {driver.name}. The two must cover the "
                f"same place, and both need values in {min_years} of their {inputs.year_count} shared years "
                "(MIN_YEARS). Both must also vary from year to year, and no driver may repeat another."
            )
    by_season = season_links(inputs.series(sample.values), inputs.layout, min_years, alpha)
    for link, seasons in zip(links, by_season, strict=True):
        link.seasons = seasons
    found = Correlations(cube.quantity, inputs.timeline, cube.grid, alpha, inputs.lags, links, maps)

    with job.phase(0.95, 1):
        results.save(output, found.tags, job)
    found.log(job)
    return found


def _usable(cube: Cube, job: Job) -> Cube:
    cube.require_numbers()
    if cube.quantity.origin:
        raise InputError(f"{cube.name} is a forecast, so its correlations come from the model. Choose observed values.")
    if len(cube) == 1:
        raise InputError(
            f"{cube.name} ({cube.quantity.variable}) is a single map, and a correlation follows each cell through "
            "time. To compare places, as by elevation, use the GeoDetector tool."
        )
    return usable_part(cube, job)[0]


def _announce(inputs: CommonSteps, max_lag: int, target_years: int, job: Job) -> None:
    used = f"The correlation uses the {inputs.timeline.describe()} that all the inputs share"
    if inputs.year_count < 0.75 * target_years:
        job.warn(f"{used}: only {inputs.year_count} of the {target_years} years of {inputs.name}.")
    else:
        job.info(f"{used}.")
    if max_lag and inputs.lags == 1:
        job.warn(f"MAX_LAG is shorter than a {inputs.period}, which is the time step here, so no lag is tried.")


def _named_links(cube: Cube, drivers: Sequence[Cube], lags: int) -> list[DriverLink]:
    """A provider's _1_km_16_days_EVI is called evi, and a driver whose title is not its own goes by its name."""
    names, titles = column_names(drivers), [short_title(item.quantity) for item in (*drivers, cube)]
    links = []
    for name, title, driver in zip(names, titles, drivers, strict=False):
        if titles.count(title) > 1:
            links.append(DriverLink(name, name, name, driver.quantity, np.zeros(lags, int)))
        else:
            short = title.lower() if name.endswith(f"_{title}") else name
            heading = as_heading(title, driver.quantity)
            links.append(DriverLink(short, title, heading, driver.quantity, np.zeros(lags, int)))
    return links


def _correlate_block(inputs: CommonSteps, min_years: int, block: Block, values: np.ndarray) -> tuple[np.ndarray, Draw]:
    values = values.reshape(len(values), -1)
    results = np.empty((len(_FIELDS) * (len(inputs.cubes) - 1) + 1, values.shape[1]), np.float32)
    for cells in slabs(max(len(values), 256), values.shape[1], SLAB_VALUES):
        found = partial_correlations(inputs.series(values[:, cells]), inputs.layout, min_years)
        months = found.lag * MONTHS_IN[inputs.period]
        results[:, cells] = np.vstack([found.r, found.p, months, found.effect, found.explained])
    return results, Draw.of(block.window, values, np.isfinite(results[-1]))


def _dominant(names: Sequence[str], bands: Bands) -> Bands:
    """The number of the significant driver with the strongest r, or 0."""
    strengths = np.array([np.where(bands[f"{name}_significant"] == 1, abs(bands[f"{name}_r"]), 0) for name in names])
    numbers = np.where(strengths.any(axis=0), strengths.argmax(axis=0) + 1, 0)
    return {"dominant": np.where(np.isnan(bands["explained"]), np.nan, numbers)}


def _count(links: Sequence[DriverLink], months_in_step: int, _: Window, bands: Bands) -> None:
    for number, link in enumerate(links, 1):
        r, significant, effect, lag = (bands[f"{link.name}_{field}"] for field in ("r", "significant", "effect", "lag"))
        link.add(r, significant, effect, lag / months_in_step, bands["dominant"] == number)
