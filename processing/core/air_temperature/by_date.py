"""A static model's predictors that have one value for each date: the means of its cubes, and the time of year."""

from collections.abc import Mapping, Set

import numpy as np

from ..cube.cube import Cube
from ..errors import InputError, counted
from ..models.card import Card
from ..models.derivation import Derivation
from ..runtime.job import Job
from ..stations.sampling import on_grid, values_at
from ..stations.stations import Stations
from ..summaries.scene_means import SCENE, scene_means
from .derived import DATE_MEAN, SEASON, date_means, raster_of, season

# Cloud seldom hides more of the stations than this on every date.
_USUAL_SHARE_SEEN = 0.9


def raster_behind(card: Card, predictor: str) -> str | None:
    """The name of the raster that the user must give for a predictor."""
    source = predictor.removesuffix(SCENE)
    if any(channel.name == source for channel in card.predictors):
        predictor = source
    return raster_of(predictor) if card.derivation else predictor


def predictors_by_date(
    card: Card, used: Set[str], rasters: Mapping[str, Cube], job: Job, *, outside_area: bool
) -> dict[str, np.ndarray]:
    """`rasters` are on their own grids, with the first one's dates or a single band."""
    first, found = next(iter(rasters.values())), {}
    if used & set(SEASON):
        if first.timeline.is_undated:
            raise InputError(
                f"The model {card.name} reads the time of year, and {first.name} has no date. Set FIRST_DATE and STEP."
            )
        found = season(first.timeline.starts)
    means = {name + suffix: name for name in rasters for suffix in (SCENE, DATE_MEAN) if name + suffix in used}
    for predictor in job.each(list(means), [rasters[name].size for name in means.values()]):
        cube = rasters[means[predictor]]
        if card.derivation and predictor.endswith(DATE_MEAN):
            mean = _at_training_stations(card.name, card.derivation, means[predictor], cube, outside_area, job)
        else:
            mean = scene_means(cube, job)
        found[predictor] = np.broadcast_to(mean, len(first))
    return found


def _at_training_stations(
    model: str, derivation: Derivation, name: str, cube: Cube, outside_area: bool, job: Job
) -> np.ndarray:
    x, y = np.transpose(derivation.stations)
    count = len(x)
    stations = Stations(model, np.arange(count), x, y, derivation.crs, np.arange(count))
    covered = len(on_grid(stations, cube.grid))
    reads = f"The model {model} reads each date's mean of {name} at the {count} stations that it was trained on"
    if covered < _USUAL_SHARE_SEEN * count and not outside_area:
        raise InputError(
            f"{reads}, and {cube.name} covers only {covered} of them. Give rasters of the model's whole area, and clip "
            "the result afterwards. Or set OUTSIDE_AREA to accept a less accurate map."
        )
    values = values_at(cube, stations, job, quiet=True) if covered else np.full((len(cube), count), np.nan)
    seen = np.isfinite(values).any(axis=0).sum()
    if outside_area and not seen:
        job.warn(f"{reads}, and {cube.name} has no value there. The mean of the whole map is used instead.")
        return scene_means(cube, job)
    if covered < count or seen < _USUAL_SHARE_SEEN * count:
        job.warn(f"{reads}, and {cube.name} has values at only {seen} of them. The map is less accurate for that.")
    means = date_means(values, derivation.usual_departures[name])
    if hidden := np.isnan(means).sum():
        job.warn(f"The map stays empty on {counted(hidden, 'date')} when {cube.name} has no value at any station.")
    return means
