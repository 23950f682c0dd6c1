"""Compares each cell with its surroundings: how much hotter it is, whether that grows, and its class."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from ..choices import month_numbers
from ..cube.cube import Cube
from ..cube.quantity import Quantity
from ..errors import InputError
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..runtime.kernels import kernel, slabs
from ..trends.all_year import AllYearFitter
from ..trends.caveats import warn_about_record, without_tests_of_a_forecast
from ..trends.tested_bands import Bands, TestedBands
from ..trends.trend import SLAB_VALUES
from ..trends.usable_steps import usable_part
from ..write.rasters import Output
from ..zones.named_polygons import NamedPolygons
from .ground import Ground, is_in_degrees
from .hot_classes import ClassRule
from .hot_places import Census, find_patches
from .hot_spot_result import BANDS, HotSpotMap, Reference
from .neighbourhoods import Neighbourhoods
from .reference_land import MOST_WATER_ON_LAND, ReferenceLand
from .surroundings import Surroundings
from .survey import survey_cube

_USUAL_THRESHOLD_IN_DEGREES = 1.0


class _Fit(NamedTuple):
    """The bands that are known before the whole map has been tested."""

    excess: np.ndarray
    excess_error: np.ndarray
    slope: np.ndarray
    slope_low: np.ndarray
    slope_high: np.ndarray
    p: np.ndarray
    n: np.ndarray
    reference: np.ndarray


def map_hot_spots(
    cube: Cube,
    output: Output,
    job: Job,
    *,
    months: str | Iterable[str] | None = None,
    ground: Ground | None = None,
    reference: Table | None = None,
    radius: float | None = None,
    threshold: float | None = None,
    zones: NamedPolygons | None = None,
    alpha: float = 0.05,
    min_years: int | None = None,
) -> HotSpotMap:
    cube.require_numbers()
    cube, period = usable_part(cube.in_months(month_numbers(months)), job)
    fitter = AllYearFitter(cube.timeline, cube.quantity, cube.name, alpha=alpha, min_years=min_years)
    warn_about_record(cube.timeline, cube.quantity, fitter.test, job)
    neighbourhoods = _neighbourhoods(cube, reference, radius)
    polygons = None if reference is None else NamedPolygons.as_one(reference, job).on(cube)
    named = None if zones is None else zones.on(cube)

    for_each_step = 12 + 96 / neighbourhoods.side**2
    shape = blocks.series_shape(cube, job.settings, bytes_per_cell=256 + for_each_step * len(cube))
    with job.phase(0, 0.2):
        surveyed = survey_cube(cube, ground or Ground(), shape, job)
    with job.phase(0.2, 0.23):
        land = ReferenceLand.find(surveyed, neighbourhoods, polygons, job)
    with job.phase(0.23, 0.4):
        surroundings = Surroundings.measure(land, job)
    results = TestedBands(cube.grid, BANDS, _Fit._fields, {"significant": "p"}, job)
    with job.phase(0.4, 0.97):
        map_blocks(job, surveyed.cube, shape, partial(_fit_block, surroundings, fitter), results.write)

    results.control_false_discoveries(alpha, job)
    decades = float(np.ptp(cube.timeline.decimal_years)) / 10
    rule = ClassRule(threshold or _usual_threshold(results, cube.quantity, job), decades)
    critical = float(-special.stdtrit(fitter.year_count - 1, alpha / 2))
    results.derive, census = partial(_classify, rule, critical), Census(cube.grid, named)
    maps = results.overviews(("class", "excess", "slope", "significant", "reference"), job, census.add)
    if not census.cells:
        raise InputError(
            f"{cube.name} has too little data for a trend: no cell of land has values in {fitter.min_years} of its "
            f"{fitter.year_count} years (MIN_YEARS), on dates when its surroundings have some too."
        )
    name = "" if reference is None else reference.name
    lapse_rate = 1000 * land.lapse_rate if surveyed.has_heights else None
    found = HotSpotMap(
        quantity=cube.quantity,
        timeline=cube.timeline,
        grid=cube.grid,
        drift=period,
        alpha=alpha,
        threshold=rule.threshold,
        reference=Reference(name, neighbourhoods.radius_km, lapse_rate, surveyed.cover_dates is not None),
        cells=census.cells,
        significant_cells=census.significant_cells,
        classes=census.classes(),
        zones=census.zones(),
        patches=find_patches(maps, cube.grid, rule.threshold),
        maps=maps,
    )
    with job.phase(0.97, 1):
        results.save(output, found.legend.tags, job)
    found.log(job)
    return found


def _neighbourhoods(cube: Cube, reference: Table | None, radius: float | None) -> Neighbourhoods:
    if reference is not None and radius:
        raise InputError("Give either REFERENCE or RADIUS, not both.")
    if radius and not cube.grid.crs:
        raise InputError(f"{cube.name} has no coordinate system, so RADIUS cannot be measured on it.")
    if cube.grid.whole.cells == 1:
        raise InputError(f"{cube.name} has only one cell, so it has no surroundings.")
    found = Neighbourhoods.of(cube.grid, radius) if reference is None else Neighbourhoods.whole(cube.grid)
    if np.isfinite(found.radius_km) and max(found.reach_down, found.reach_across.min()) < 1:
        raise InputError(f"RADIUS must reach the next cell of {cube.name}: {radius:g} km is less than one cell.")
    return found


def _fit_block(surroundings: Surroundings, fitter: AllYearFitter, block: Block, values: np.ndarray) -> np.ndarray:
    window, cycle, survey = block.window, surroundings.cycle, surroundings.land.survey
    maps = survey.maps(window)
    differences = surroundings.differences(window, values, maps)
    differences[:, maps.water.ravel() > MOST_WATER_ON_LAND] = np.nan
    results = np.empty((len(_Fit._fields), window.cells), np.float32)
    fit = _Fit(*results)
    for cells in slabs(len(differences), window.cells, SLAB_VALUES):
        part = np.ascontiguousarray(differences[:, cells])
        trends = fitter(part)
        fields = without_tests_of_a_forecast(trends.fields, survey.cube.quantity)
        fields["excess_error"] = _errors_of_means(trends.departures, fitter.years)
        fit.excess[cells] = cycle.means(part, bridge=True).mean(axis=0)
        for name in fields.keys() & set(_Fit._fields):
            getattr(fit, name)[cells] = fields[name]
    fit.excess[np.isnan(fit.slope)] = np.nan
    fit.reference[:] = np.where(np.isnan(maps.level), np.nan, surroundings.land.shares(window, maps) > 0).ravel()
    return results


def _usual_threshold(results: TestedBands, quantity: Quantity, job: Job) -> float:
    """For a variable that is no temperature, the standard deviation of the excess over the map."""
    if is_in_degrees(quantity):
        return _USUAL_THRESHOLD_IN_DEGREES
    excess = results.overviews(["excess"], job)["excess"]
    known = excess[np.isfinite(excess)]
    return float(f"{known.std():.2g}") if known.any() else 1.0


def _classify(rule: ClassRule, critical: float, bands: Bands) -> Bands:
    return {"class": rule(bands["excess"], critical * bands["excess_error"], bands["slope"], bands["significant"] == 1)}


@kernel
def _errors_of_means(series: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Each series' standard error, from its sums by year, within which the values may be autocorrelated."""
    errors, sums, counts = np.empty(len(series)), np.empty(years[-1] + 1), np.empty(years[-1] + 1)
    for cell in range(len(series)):
        values = series[cell]
        sums[:], counts[:] = 0, 0
        for step in range(len(values)):
            valid, year = values[step] == values[step], np.uint64(years[step])
            sums[year] += values[step] if valid else 0.0
            counts[year] += valid
        total, seen = counts.sum(), np.count_nonzero(counts)
        mean, squares = sums.sum() / total, 0.0
        for index in range(len(sums)):
            squares += (sums[index] - mean * counts[index]) ** 2
        errors[cell] = np.sqrt(squares * seen / (seen - 1)) / total
    return errors
