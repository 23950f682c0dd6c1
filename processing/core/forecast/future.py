"""What a weather forecast adds to a soil network's answer. Training and inference both build it here.

The network knows only the past, so its error comes mostly from the surprises in the coming air temperature: the part of
each day's departure that the days before it did not announce. They are estimated from the weather forecast, which is
trusted as far as its error allows. The soil follows each surprise by a response that least squares has found.
"""

from collections.abc import Sequence

import numpy as np

from ..models.card import AirResponse, Card
from .features import LARGEST_ANOMALY, steps_around
from .normals import Normals

OVERLAP_DAYS = 30
"""Where a weather forecast also covers these last days of the record, they show how far it is off at each place."""
_COUPLING_DAYS = 30
# A calm month, or one with many gaps, leans on the usual coupling. Its weight is in square kelvins.
_USUAL_COUPLING, _USUAL_WEIGHT = 0.4, 30.0
# The soil lags the air, so a day's change follows yesterday's air by this share.
_LAGGED_SHARE = 0.4
_FREEZING_KELVINS = 2.5
_TYPICAL_LEAD = 4


def response_to_future(
    card: Card,
    inputs: Sequence[np.ndarray],
    normals: Sequence[Normals],
    origins: np.ndarray,
    future: np.ndarray,
    leads: int,
) -> np.ndarray:
    """Targets by origins by leads by cells. `inputs` are steps by cells, and `normals` are theirs at the `origins`.

    `future` is shaped as an input, and ends with the weather forecast: its days in the record, then the coming ones.
    An earlier origin gets the observed air instead, on the same days ahead, with an error like a forecast's.
    """
    response = air_response(card)
    air, days, order = card.position(response.air), len(response.errors), len(response.persistence)
    steps = steps_around(origins, order, days)
    values, coming = at_steps(inputs[air], steps), _less_its_bias(future, inputs[air], days)
    values[:, order:] += forecast_errors(response.errors, origins)[:, :, None] + 0 * coming
    values[origins == len(future) - 1, order:] = coming
    spread = typical_spread(normals[air], origins)[:, None]
    departures = np.clip(values - normals[air].at(steps), -LARGEST_ANOMALY * spread, LARGEST_ANOMALY * spread)
    surprises = likely_surprises(response, departures, response.surprise * spread)

    factors, weights = site_factors(card, air, inputs, normals, origins), np.array(response.weights)
    added = np.zeros((len(weights), len(origins), leads, future.shape[1]))
    kernels = np.einsum("tfl,foc->tolc", weights[:, :, :leads], factors)
    for day in range(min(days, leads)):
        reached = added[:, :, day : day + kernels.shape[2]]
        reached += kernels[:, :, : reached.shape[2]] * surprises[:, day, None]
    return added


def air_response(card: Card) -> AirResponse:
    assert card.future  # nosec B101: only a model that takes a weather forecast is given one
    return card.future


def backtest_note(card: Card) -> str:
    errors = air_response(card).errors
    return (
        "The forecast uses the weather forecast in FUTURE. The backtest has no old weather forecasts, so it uses the "
        f"observed air temperatures with a typical forecast error added, from {errors[0]:g} °C on day 1 to "
        f"{errors[-1]:g} °C on day {len(errors)}. The prediction interval and the skill allow for that error."
    )


def forecast_errors(errors: Sequence[float], origins: np.ndarray) -> np.ndarray:
    """Origins by days: a random walk, scaled to `errors`. It depends on the origin alone, and all places share it."""
    draws = np.stack([np.random.default_rng(origin).standard_normal(len(errors)) for origin in origins.tolist()])
    return draws @ _walk(errors).T


def at_steps(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Origins by steps by cells, with NaN outside the record."""
    inside = (steps >= 0) & (steps < len(values))
    return np.where(inside[:, :, None], values[np.where(inside, steps, 0)], np.nan).astype(float)


def site_factors(
    card: Card, air: int, inputs: Sequence[np.ndarray], normals: Sequence[Normals], origins: np.ndarray
) -> np.ndarray:
    """SITE_FACTORS by origins by cells. Snow, plants and freezing water all loosen the air's hold on the soil."""
    top, steps = card.targets[0], steps_around(origins, _COUPLING_DAYS, 0)
    normal, soil = normals[top].at(steps), at_steps(inputs[top], steps)
    of_soil = np.diff(soil - normal, axis=1)[:, 1:]
    of_air = np.diff(at_steps(inputs[air], steps) - normals[air].at(steps), axis=1)
    of_air = (1 - _LAGGED_SHARE) * of_air[:, 1:] + _LAGGED_SHARE * of_air[:, :-1]
    together, alone = np.nansum(of_air * of_soil, axis=1), np.nansum(of_air**2 + 0 * of_soil, axis=1)
    coupling = np.clip((together + _USUAL_WEIGHT * _USUAL_COUPLING) / (alone + _USUAL_WEIGHT), 0, 1.2)
    spread = np.clip(typical_spread(normals[top], origins) / (typical_spread(normals[air], origins) + 1e-6), 0, 1.5)
    latest = np.where(np.isnan(soil[:, -1]), normal[:, -1], soil[:, -1])
    return np.nan_to_num([np.ones_like(coupling), coupling, spread, np.exp(-((latest / _FREEZING_KELVINS) ** 2))])


def typical_spread(normals: Normals, origins: np.ndarray) -> np.ndarray:
    return normals.spread_at(origins[:, None] + _TYPICAL_LEAD)[:, 0].astype(float)


def _walk(errors: Sequence[float]) -> np.ndarray:
    """Turns independent draws, one for each day, into a forecast's errors."""
    return np.tri(len(errors)) * (errors / np.sqrt(np.arange(1, len(errors) + 1)))[:, None]


def _less_its_bias(future: np.ndarray, air: np.ndarray, days: int) -> np.ndarray:
    """The coming days. A short overlap may differ by chance, so it corrects only part of the difference."""
    differences = future[-days - OVERLAP_DAYS : -days].astype(float) - air[-OVERLAP_DAYS:]
    return future[-days:] - np.nansum(differences, axis=0) / (np.isfinite(differences).sum(axis=0) + 1)


def likely_surprises(response: AirResponse, departures: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The least-squares estimate for each coming day, from whichever days are known, as origins by days by cells.

    `departures` are the last observed ones and then the forecast's, and `size` is a surprise's standard deviation.
    """
    days, order = len(response.errors), len(response.persistence)
    # How each coming day follows from the observed days and from the surprises.
    paths = np.eye(order + days)
    for day in range(order, order + days):
        paths[day] += response.persistence[::-1] @ paths[day - order : day]
    from_past, from_surprises = paths[order:, :order], paths[order:, order:]
    past, coming = np.split(np.moveaxis(departures, 1, 2), [order], axis=2)
    unexpected, variance = coming - np.nan_to_num(past) @ from_past.T, np.nan_to_num(np.moveaxis(size, 1, 2)) ** 2
    known, walk = np.isfinite(unexpected), _walk(response.errors)
    covariance = variance[..., None] * (from_surprises @ from_surprises.T) + walk @ walk.T
    covariance = np.where(known[..., None] & known[..., None, :], covariance, np.eye(days))
    solved = np.linalg.solve(covariance, np.nan_to_num(unexpected)[..., None])[..., 0]
    return np.moveaxis(variance * (solved @ from_surprises), 2, 1)
