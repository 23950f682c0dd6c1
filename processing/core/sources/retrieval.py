"""From an area and a period to a cube: chooses the services, downloads, and accounts for every date."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..cube import steps
from ..cube.cube import Cube
from ..cube.dates import parse_period
from ..errors import CancelledError, InputError, LandThermError, counted, listing
from ..prepare.mask import clip
from ..runtime.job import Job
from . import accounts
from .appeears import AppEears
from .area import Area
from .assembly import Delivery, WithGaps
from .cds import ClimateDataStore
from .datasets import Dataset
from .folder import Folder
from .order_book import today
from .planetary_computer import PlanetaryComputer
from .service import Plan, Query, Service

SERVICES: dict[str, type[Service]] = {kind.name: kind for kind in (PlanetaryComputer, AppEears, ClimateDataStore)}
MOST_VALUES = 10**10
_SCENES_A_YEAR = 46
# A step that ended more recently than this may simply not be published yet.
_PUBLISHING_DELAY = 30 * steps.DAY
_FILLING_SHARE = 0.1


def make_query(dataset: Dataset, area: Area, start: Any, end: Any, drift: str = "auto") -> Query:
    """Refuses one that is too large, before any service is asked."""
    first, now = np.datetime64(dataset.first_date or "1970", "s"), today()
    start, end = parse_period(start, end)
    if start is not None and end is not None and start >= end:
        raise InputError("START is after END.")
    start, end = first if start is None else max(start, first), now if end is None else min(end, now)
    dates = steps.seconds([])
    if dataset.step not in ("", steps.IRREGULAR):
        dates = steps.sequence(first, now, dataset.step)
        dates = dates[(dates >= start) & (dates < end)]
    is_scenes = dataset.step == steps.IRREGULAR
    count = int((end - start) / steps.DAY / 365 * _SCENES_A_YEAR) + 1 if is_scenes and start < end else len(dates)
    if not (count or dataset.is_map):
        raise InputError(
            f"{dataset.title} has no step that begins between START and END. It runs from {dataset.first_date}."
        )
    if (values := area.square_km * 1e6 / dataset.cell_metres**2 * max(count, 1)) > MOST_VALUES:
        raise InputError(
            f"{dataset.title} for {area.square_km:,.0f} km² and this period is about {values / 1e9:,.0f} billion "
            f"values, and the limit is {MOST_VALUES / 1e9:.0f} billion. Choose a smaller area or a shorter period."
        )
    return Query(dataset, area, start, end, dates, drift=drift)


def download_cube(query: Query, source: str, downloads: Folder, job: Job, *, open_ends: tuple[bool, bool]) -> Cube:
    """`open_ends` says that the user gave no START or no END. The cube then starts or ends with its data."""
    dataset = query.dataset
    if source != "auto" and source not in dataset.offers:
        raise InputError(
            f"{source} does not have {dataset.title}. Set SOURCE to auto or {' or '.join(dataset.offers)}."
        )
    first, *further = dataset.offers if source == "auto" else [source]
    # The services' land cover and elevation are different products, which must not be mixed.
    filler = SERVICES.get(further[0]) if further and dataset.product else None
    service = SERVICES[first](query, downloads, job)
    with job.phase(0, 1 - _FILLING_SHARE * bool(filler)):
        deliveries = _deliveries(service)
    missing, advice = _missing(query, deliveries), ""
    if filler and len(missing):
        gaps = replace(query, dates=missing, fills_gaps=True)
        with job.phase(1 - _FILLING_SHARE, 1):
            added, advice = _fillings(filler(gaps, downloads, job))
        missing = _missing(gaps, added)
        deliveries = (
            [deliveries[0].filled_from(added[0], dataset.step)] if deliveries and added else deliveries or added
        )
    if not deliveries:
        raise InputError(
            f"{service.title} has no {dataset.title} for this area and period. The area may be at sea, "
            f"or the period may lie in a hole in the record. {advice}".strip()
        )
    with job.phase(1, 1):
        cube = service.join([delivery.cube(query, job) for delivery in deliveries])
    if len(missing):
        cube = _with_gaps(cube, missing, query, open_ends, advice, job)
    if not query.area.lies_within(cube.grid):
        job.warn(f"The files of {dataset.title} cover only a part of the area. The rest is sea, or has no data.")
    return clip(cube, query.area.polygons, job, crop=True)


def _deliveries(service: Service) -> list[Delivery]:
    query, job = service.query, service.job
    job.info(f"{service.title}: {_describe(service.plan())} Downloads are kept in {service.folder.root}.")
    downloads = service.fetch()
    with job.phase(1, 1):
        found = [Delivery.of(download, query, job) for download in downloads if download.files]
    if len(query.dates) and not query.dataset.is_map:
        found = [delivery.on(query.dates, query.dataset.step) for delivery in found]
    return [delivery for delivery in found if delivery.selection.layers]


def _describe(plan: Plan) -> str:
    if not plan.requests:
        return "there is nothing new to download."
    size = f"{plan.size / 1e9:,.1f} GB" if plan.size > 1e9 else f"{max(plan.size / 1e6, 1):,.0f} MB"
    queue = f" It first prepares {counted(plan.orders, 'order')}, after a queue." if plan.orders else ""
    return f"this takes about {plan.requests:,} requests and {size}.{queue}"


def _missing(query: Query, deliveries: list[Delivery]) -> np.ndarray:
    """The dates that should exist by now, and that lack all of the area or a part of it."""
    if query.dataset.is_map or not len(query.dates):
        return steps.seconds([])
    step = query.dataset.step
    due = query.dates[steps.following(query.dates, step) + _PUBLISHING_DELAY < today()]
    return np.setdiff1d(due, np.concatenate([due[:0], *(delivery.dates(step, whole=True) for delivery in deliveries)]))


def _fillings(filler: Service) -> tuple[list[Delivery], str]:
    """What the service has of the missing dates, or else why it gave nothing."""
    if not filler.has_account():
        return [], f"With an Earthdata account, {filler.title} fills such gaps. Enter yours in {accounts.DIALOG}."
    filler.job.info(f"{filler.title} is asked for the dates that are missing ({len(filler.query.dates):,}).")
    try:
        return _deliveries(filler), ""
    except CancelledError:
        raise
    except LandThermError as error:
        return [], f"{filler.title} could not fill them. {error}"


def _with_gaps(
    cube: Cube, missing: np.ndarray, query: Query, open_ends: tuple[bool, bool], advice: str, job: Job
) -> Cube:
    held = cube.timeline.starts
    absent, partial = np.setdiff1d(missing, held), np.intersect1d(missing, held)
    for dates, what in ((absent, "are missing"), (partial, "are missing for a part of the area")):
        if len(dates):
            counted = f"{len(dates):,} of the {len(query.dates):,} dates of {query.dataset.title}"
            job.warn(f"{counted} {what}, and are gaps in the cube: {_runs(dates, query.dates)}. {advice}".strip())
    beyond = (open_ends[0] & (absent < held[0])) | (open_ends[1] & (absent > held[-1]))
    return WithGaps(cube, absent[~beyond])


def _runs(dates: np.ndarray, all_dates: np.ndarray) -> str:
    """Such as "2022-10-16, 2025-06-26 to 2025-11-09"."""
    runs = np.split(dates.astype("M8[D]"), np.flatnonzero(np.diff(np.searchsorted(all_dates, dates)) > 1) + 1)
    return listing((f"{run[0]} to {run[-1]}" if len(run) > 1 else run[0] for run in runs), most=200)
