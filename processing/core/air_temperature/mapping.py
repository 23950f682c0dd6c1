"""Maps air temperature from predictor rasters with a static model, and corrects it at stations if there are any."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..align.formula import on_shared_dates
from ..align.regrid import regrid
from ..choices import AIR_MODELS
from ..cube.cube import Cube
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..errors import InputError, counted, naming
from ..models.binding import bind, parse_mapping
from ..models.candidates import CandidateInput, described
from ..models.card import Card
from ..models.model import on_device, read_model, shipped
from ..models.model_area import check_area
from ..models.suitability import check_units
from ..parallel.blocks import Block
from ..parallel.runner import map_bands
from ..read.cubes.open_many import column_names, open_cubes
from ..read.cubes.reader import ReadOptions
from ..read.series.series import SeriesOptions
from ..read.series.temperatures import as_temperature, in_celsius_like, lacks_unit, refuse_faulty
from ..read.table_files.reader import read_table
from ..runtime.job import File, Job
from ..stations.interpolation import spline_through
from ..stations.sampling import values_at
from ..stations.stations import observed_in, read_observers
from ..write.rasters import Output, open_outputs
from ..write.sink import Header
from ..zones.areas import open_areas
from ..zones.zonal import placer
from .by_date import predictors_by_date, raster_behind
from .derived import date_keys
from .regions import RegionMap
from .retrieval import Retrieval, WithApplicability


@dataclass(frozen=True)
class AirOptions:
    """The tool's parameters of the same names."""

    model: str = AIR_MODELS[0]
    model_file: File | None = None
    mapping: str | Mapping[str, str] | None = None
    device: str = "auto"
    outside_area: bool = False
    regions: Any = None
    region_field: str | None = None
    blend: int = 10
    reading: ReadOptions = ReadOptions(allow_undated=True)  # noqa: RUF009
    """For the predictors."""
    drift: str = "auto"
    stations: Any = None
    station_field: str | None = None
    observations: Any = None
    value_field: str | None = None
    zone_field: str | None = None
    date_field: str | None = None
    min_coverage: float = 0.5
    units: str | None = None


def map_air_temperature(
    sources: Any, options: AirOptions, output: Output, applicability: Output | None, job: Job
) -> None:
    with job.phase(0, 0.02):
        retrieval = _retrieval(sources, options, job)
    has_stations = options.stations is not None or options.observations is not None
    # The model must first run on the stations' tiles, which may be all of them.
    mapping_starts = 0.4 if has_stations else 0.02
    with job.phase(0.02, mapping_starts):
        residuals = _residuals(retrieval, options, job) if has_stations else None
    headers = [
        Header.of_cube(retrieval.grid, retrieval.timeline, quantity)
        for quantity in (retrieval.quantity, Quantity("applicability", units="1"))
    ]
    counts = np.zeros(2, np.int64)
    with open_outputs([(headers[0], output), (headers[1], applicability)]) as writers, job.phase(mapping_starts, 1):

        def take(block: Block, values: np.ndarray) -> None:
            dates, parts = np.divmod(block.bands, 2)
            counts[:] += [np.count_nonzero(values[parts == 1] == flag) for flag in (0, 1)]
            for part in np.unique(parts):
                writers[part](Block(block.window, dates[parts == part]), values[parts == part])

        map_bands(job, WithApplicability(retrieval, residuals), take)
    if not counts.any():
        raise InputError("No cell has every predictor and lies in a region. Check that the rasters overlap.")
    share = counts[0] / counts.sum()
    (job.warn if share > 0.1 else job.info)(
        f"{share:.1%} of the values have a predictor outside the training data. APPLICABILITY is 0 there."
    )


def _retrieval(sources: Any, options: AirOptions, job: Job) -> Retrieval:
    model = read_model(options.model_file or shipped(options.model), job)
    if (card := model.card).kind != "static":
        raise InputError(f"The model {card.name} makes forecasts. Use it in Forecast.")
    job.info(f"Model: {card.name}. {card.description}".strip())
    if card.caution:
        job.warn(f"{card.name}: {card.caution}")
    for region in card.regions:
        if region.pooled:
            job.warn(f'{card.name}: The region "{region.name}" had too few stations, and uses the pooled network.')
    if options.regions is None and len(card.regions) > 1 and not card.ruled_by:
        raise InputError(
            f"The model {card.name} needs REGIONS, a map of {naming('region', (item.name for item in card.regions))}."
        )
    used = {name for region in card.regions for name in region.predictors}
    used |= set(card.ruled_by if options.regions is None else ())
    found = _predictors(card, {raster_behind(card, name) for name in used}, sources, options, job)
    first = next(iter(found.values()))
    check_area(card, first.grid, first.name, job, outside_area=options.outside_area)
    by_date = predictors_by_date(card, used, found, job, outside_area=options.outside_area)
    _report_new_dates(card, first.timeline, job)
    regions = None
    if options.regions is not None and len(card.regions) > 1:
        areas = open_areas(options.regions, job)
        field = options.region_field or (None if isinstance(areas, Cube) else areas.find("region"))
        regions = RegionMap(card, placer(areas, field, job)(first.grid), areas.name)
    rasters = {name: regrid(cube, first.grid) for name, cube in found.items()}
    return Retrieval(on_device(model, options.device, job), rasters, by_date, regions, options.blend)


def _report_new_dates(card: Card, timeline: Timeline, job: Job) -> None:
    """The card's scores are for the dates of the training, whose offsets show what other dates lack."""
    if not (card.derivation and (offsets := card.derivation.date_offsets)):
        return
    if new := sum(key not in offsets for key in date_keys(timeline.starts)):
        typical = np.sqrt(np.mean(np.square(list(offsets.values()))))
        job.info(
            f"The model was not trained on {new:,} of the {counted(len(timeline), 'date')}. On such a date, the whole "
            f"map is typically at least {typical:.1f} °C too warm or too cold, unless stations correct it."
        )


def _predictors(card: Card, needed: set[str | None], sources: Any, options: AirOptions, job: Job) -> dict[str, Cube]:
    """By the model's names, the longest first, on their shared dates. Beside cubes, one map holds for all."""
    cubes = open_cubes(sources, job, options.reading, every_variable=True)
    candidates = [
        CandidateInput(described(replace(cube.quantity, variable=name)), partial(cubes.__getitem__, index))
        for index, (cube, name) in enumerate(zip(cubes, column_names(cubes), strict=True))
    ]
    wanted = [channel for channel in card.predictors if channel.name in needed]
    binding = bind(card, candidates, parse_mapping(options.mapping), wanted)
    check_units(card, binding, [candidate.read().quantity for candidate in binding.candidates])
    job.info(f"Inputs: {binding.describe(card)}.")
    found = {
        channel.name: binding.candidates[weights.argmax()].read()
        for channel, weights in zip(card.inputs, binding.inward, strict=True)
        if weights.any()
    }
    found = dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[1].timeline.is_undated)))
    first = next(iter(found.values()))
    dated = {
        name: cube
        for name, cube in found.items()
        if len(cube) > 1 or (cube.quantity.units == first.quantity.units and not cube.timeline.is_undated)
    }
    return found | dict(zip(dated, on_shared_dates(list(dated.values()), job) if dated else (), strict=True))


def _residuals(retrieval: Retrieval, options: AirOptions, job: Job) -> Cube:
    """A spline through what each station observed, less what the model gives its cell."""
    places, source = (
        (options.observations, None) if options.stations is None else (options.stations, options.observations)
    )
    fields = SeriesOptions(
        options.value_field, options.zone_field, options.date_field, units=options.units, drift=options.drift
    )
    stations, observations = read_observers(
        read_table(places, job), source, fields, options.station_field, retrieval.grid.crs, job
    )
    observations = as_temperature(observations, options.units, job)
    modelled = values_at(retrieval, stations, job)
    observe = partial(observed_in, retrieval.timeline, stations=stations, min_coverage=options.min_coverage, job=job)
    if lacks_unit(observations):
        observations = in_celsius_like(observations, observe(observations), modelled, "the model's map", job)
    refuse_faulty(observations)
    residuals = observe(observations) - modelled
    job.info(f"The model's RMSE at the stations is {np.sqrt(np.nanmean(residuals**2)):.3g} °C before the correction.")
    return spline_through(retrieval, stations, residuals, job)
