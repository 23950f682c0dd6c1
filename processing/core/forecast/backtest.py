"""What past forecasts say of the next one: which method to give, its prediction interval and its confidence."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .hindcast import METHODS, NETWORK, Hindcast

ORIGINS = 60
FEWEST_ORIGINS = 8
"""With fewer errors at a lead, the backtest does not reach it."""
TIERS = {"high": 1.2, "medium": 1.5}
# Persistence is scored, but `damped` contains it.
_FALLBACKS = np.array([METHODS.index(name) for name in ("climatology", "trend", "damped")])
_CRITICAL_T = 2.0


def origin_count(level: float) -> int:
    """Enough for the interval's half-width to be one of the errors seen, with some to spare."""
    return max(ORIGINS, round(2 / (1 - level)))


@dataclass(frozen=True, eq=False)
class Backtest:
    method: np.ndarray
    """Targets by cells: the index in METHODS of what is given."""
    errors: np.ndarray
    """Targets by origins by leads by cells, of that method."""
    scaled_half_width: np.ndarray
    """Targets by leads by cells: half the prediction interval, in the month's spreads. NaN for a lead not reached."""

    @classmethod
    def of(cls, past: Hindcast, horizon: int, level: float, *, fallback: bool) -> "Backtest":
        method = np.full((len(past.observed), past.observed.shape[-1]), NETWORK, np.int64)
        if fallback:
            near = np.s_[..., :horizon, :]
            method = _choose_method((past.predictions[near] - past.observed[near]) / past.spread[near])
        errors = pick(past.predictions, method) - past.observed
        return cls(method, errors, _conformal_half_width(np.abs(errors) / past.spread, level))

    def last_leads(self) -> list[np.ndarray]:
        """For each tier, the lead up to which the error stays within its ratio to lead 1's. Targets by cells."""
        rmse = np.where(np.isnan(self.scaled_half_width), np.nan, root_mean_square(self.errors, axis=1))
        return [np.logical_and.accumulate(rmse <= ratio * rmse[:, :1], axis=1).sum(axis=1) for ratio in TIERS.values()]


def pick(predictions: np.ndarray, method: np.ndarray) -> np.ndarray:
    """The method chosen for each target and cell, from an array for each of METHODS."""
    picked = predictions[NETWORK].copy()
    for index in np.unique(method[method != NETWORK]):
        np.copyto(picked, predictions[index], where=(method == index)[:, None, None])
    return picked


def root_mean_square(errors: np.ndarray, axis: int) -> np.ndarray:
    valid = errors == errors
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.sqrt(np.where(valid, errors * errors, 0).sum(axis) / valid.sum(axis, dtype=np.float32))


def _choose_method(errors: np.ndarray) -> np.ndarray:
    """The best baseline where a paired test over the origins finds the network clearly worse, else the network."""
    valid = errors[NETWORK] == errors[NETWORK]
    squares = np.where(valid, errors * errors, 0)
    # Every lead counts alike, however small its errors.
    squares /= squares[_FALLBACKS].sum(axis=2, keepdims=True).min(axis=0) + 1e-12
    losses = squares.sum(axis=3)
    best = _FALLBACKS[losses[_FALLBACKS].sum(axis=2).argmin(axis=0)]
    excess = losses[NETWORK] - np.take_along_axis(losses, best[None, :, None], 0)[0]
    count = valid.any(axis=2).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = excess.sum(axis=1) / count
        variance = np.maximum((excess * excess).sum(axis=1) / count - mean * mean, 0)
        is_worse = (count >= FEWEST_ORIGINS) & (mean > _CRITICAL_T * np.sqrt(variance / (count - 1)))
    return np.where(is_worse, best, NETWORK)


def _conformal_half_width(scores: np.ndarray, level: float) -> np.ndarray:
    ordered = np.sort(np.moveaxis(scores, 1, -1))
    count = (ordered == ordered).sum(axis=-1)
    if not ordered.shape[-1]:
        return np.full(count.shape, np.nan, np.float32)
    rank = np.ceil((count + 1) * level - 1e-9).astype(np.int64)
    width = np.take_along_axis(ordered, np.clip(np.minimum(rank, count) - 1, 0, None)[..., None], -1)[..., 0]
    if (beyond := (rank > count) & (count >= FEWEST_ORIGINS)).any():
        # Too few errors for this level: the largest is stretched as a normal tail would be.
        width[beyond] *= special.ndtri((1 + level) / 2) / special.ndtri((1 + count[beyond] / (count[beyond] + 1)) / 2)
    return np.where(count >= FEWEST_ORIGINS, width, np.nan)
