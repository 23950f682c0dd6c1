"""Fits, by least squares, how a trained soil network's errors follow the surprises in the coming air temperature."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..processing.core.forecast.features import steps_around
from ..processing.core.forecast.future import at_steps, site_factors, typical_spread
from ..processing.core.forecast.future_days import AIR_TEMPERATURE, is_daily_extreme
from ..processing.core.forecast.hindcast import NETWORK, Forecaster, History
from ..processing.core.models.card import SITE_FACTORS, AirResponse, Card
from ..processing.core.models.channel_weights import ChannelWeights
from ..processing.core.models.model import Model
from .records import TRAIN, Record
from .ridge import ridge_weights

_PERSISTENCE_DAYS = 3
_MOST_PLACES, _MOST_SAMPLES, _FEWEST_SAMPLES = 64, 20_000, 100
# The fixed penalty keeps a factor that training hardly saw, such as frost in the tropics, near 0.
_ridge = partial(ridge_weights, penalty=100)


class _Samples(NamedTuple):
    """Each array begins with the samples."""

    air: np.ndarray
    """Departures on the last days of the window, and in the horizon."""
    spread: np.ndarray
    factors: np.ndarray
    residuals: np.ndarray
    """Of the network, by target and lead."""


def fit_air_response(model: Model, records: Sequence[Record], errors: tuple[float, ...]) -> AirResponse | None:
    """None if the training part has too little of a daily mean air temperature.

    It learns from the observed air. Inference then weighs each forecast by `errors`, which equals a regression trained
    with such errors for each choice of known days.
    """
    card, air = model.card, _mean_air(model.card)
    pieces = [piece for record in records for piece in _samples(model, record, card.position(air))] if air else []
    if not air or sum(len(piece.air) for piece in pieces) < _FEWEST_SAMPLES:
        return None
    samples = _Samples(*map(np.concatenate, zip(*pieces, strict=True)))
    runs = np.lib.stride_tricks.sliding_window_view(samples.air, _PERSISTENCE_DAYS + 1, axis=1)
    before, then = runs[:, :, -2::-1], runs[:, :, -1]
    persistence = _ridge(before[:, 0].T @ before[:, 0], before[:, 0].T @ then[:, 0])
    surprises = then - before @ persistence
    share = np.sqrt(np.sum(surprises[:, 0] ** 2) / np.sum(samples.spread**2))
    weights = _weights(samples, np.nan_to_num(surprises)).round(5).tolist()
    nested = tuple(tuple(map(tuple, target)) for target in weights)
    errors = errors[: card.sequencing.horizon]
    return AirResponse(air, errors, tuple(persistence.round(5).tolist()), round(float(share), 5), nested)


def _mean_air(card: Card) -> str | None:
    if card.kind != "series" or card.sequencing.step != "day":
        return None
    air = [one.name for one in card.predictors if one.standard_name == AIR_TEMPERATURE and one.units != "1"]
    return next((name for name in air if not is_daily_extreme(name)), None)


def _samples(model: Model, record: Record, air: int) -> Iterator[_Samples]:
    card, horizon = model.card, model.card.sequencing.horizon
    places = np.flatnonzero(record.places(TRAIN))
    places = places[:: -(-len(places) // _MOST_PLACES)]
    origins = record.origins([TRAIN], card.sequencing.window)
    if not len(origins := origins[:: len(origins) * len(places) // _MOST_SAMPLES + 1]):
        return
    forecaster = Forecaster(model, record.axis, ChannelWeights.direct(card, (-np.inf,) * len(card.targets)))
    history = History.of(forecaster, record.flat.take(places, axis=2), (1, len(places)), origins)
    past, normals = history.hindcast(horizon), history.input_normals
    steps = steps_around(origins, _PERSISTENCE_DAYS, horizon)
    is_trained_on = record.parts[steps[:, _PERSISTENCE_DAYS:], None] == TRAIN
    samples = _Samples(
        np.moveaxis(at_steps(history.inputs[air], steps) - normals[air].at(steps), 1, 2),
        typical_spread(normals[air], origins),
        np.moveaxis(site_factors(card, air, history.inputs, normals, origins), 0, 2),
        np.where(is_trained_on, past.observed - past.predictions[NETWORK], np.nan).transpose(1, 3, 0, 2),
    )
    kept = np.isfinite(samples.air[:, :, : _PERSISTENCE_DAYS + 1]).all(axis=2)
    yield _Samples._make(array[kept] for array in samples)


def _weights(samples: _Samples, surprises: np.ndarray) -> np.ndarray:
    """Targets by SITE_FACTORS by days since. One response serves every lead."""
    count, targets, horizon = samples.residuals.shape
    size = horizon * len(SITE_FACTORS)
    grams, moments = np.zeros((targets, size, size)), np.zeros((targets, size))
    for lead in range(horizon):
        x = (surprises[:, lead::-1, None] * samples.factors[:, None]).reshape(count, -1)
        for gram, moment, residuals in zip(grams, moments, samples.residuals[:, :, lead].T, strict=True):
            known, used = x[np.isfinite(residuals)], slice(x.shape[1])
            gram[used, used] += known.T @ known
            moment[used] += x.T @ np.nan_to_num(residuals)
    return np.stack([_ridge(*sums).reshape(horizon, -1).T for sums in zip(grams, moments, strict=True)])
