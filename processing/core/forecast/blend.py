"""The forecast that is given: a weighted mean of the network and the simple methods.

Sixty errors are too few to pick the best method at each place, and a wrong pick costs more than a right one gains.
"""

import numpy as np

from ..models.model import Model
from .hindcast import METHODS, NETWORK

ORIGINS = 60
FEWEST_ORIGINS = 8
"""With fewer errors at a lead, the backtest does not reach it."""
BLENDED = METHODS[:4]
"""Persistence is only scored, because `damped` contains it."""
CLIMATOLOGY, TREND, DAMPED = (METHODS.index(name) for name in ("climatology", "trend", "damped"))
# How the simple methods share their weight if they did equally well, and how fast the weights move away from there.
# These and the network's shares were chosen on validation years.
_SIMPLE_SHARES = np.array([2, 1, 4]) / 7
_RATE_PER_ORIGIN = 8 / ORIGINS


def even_share(model: Model) -> float:
    """The network's weight if every method did equally well. Monthly networks have the least to add."""
    if not model.has_network:
        return 0.0
    return 0.3 if model.card.sequencing.step == "month" else 0.7


def only(method: int, shape: tuple[int, ...]) -> np.ndarray:
    """Weights that give one method alone."""
    weights = np.zeros((len(BLENDED), *shape), np.float32)
    weights[method] = 1
    return weights


def weigh(losses: np.ndarray, counts: np.ndarray, share: float) -> np.ndarray:
    """From the sums of `counts` squared errors, as BLENDED by targets by leads by cells, to weights of that shape.

    `share` is the network's `even_share`.
    """
    first, even = 0 if share else NETWORK + 1, np.append(share, (1 - share) * _SIMPLE_SHARES).astype(np.float32)
    excess = (losses[first:] + 1e-9) / (losses[first:].min(axis=0) + 1e-9) - 1
    # Beyond this, a weight would be one of the denormal numbers, on which processors are very slow.
    penalty = np.minimum(_RATE_PER_ORIGIN * counts * excess, 50)
    weights = np.zeros(losses.shape, np.float32)
    weights[first:] = even[first:, None, None, None] * np.exp(-penalty)
    weights /= weights.sum(axis=0)
    # A lead that the backtest does not reach follows the last one that it does.
    unreached = counts < FEWEST_ORIGINS
    for lead in np.flatnonzero(unreached.any(axis=(0, 2))):
        before = weights[:, :, lead - 1] if lead else only(NETWORK if share else DAMPED, (1, 1))
        np.copyto(weights[:, :, lead], before, where=unreached[:, lead])
    return weights


def extended(weights: np.ndarray, leads: int, *, has_trend: bool) -> np.ndarray:
    """For any number of leads. Past the backtest, the climatology gives way, so that the whole trend is continued."""
    tested = weights.shape[2]
    weights = weights[:, :, np.minimum(np.arange(leads), tested - 1)]
    if has_trend:
        moved = weights[CLIMATOLOGY] * np.interp(np.arange(1, leads + 1), [tested, 2 * tested], [0, 1])[:, None]
        weights[CLIMATOLOGY] -= moved
        weights[TREND] += moved
    return weights


def blend(predictions: np.ndarray, weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """From a Hindcast's predictions. A network with no weight, and its gaps, plays no part."""
    used = slice(0 if weights[NETWORK].any() else NETWORK + 1, len(BLENDED))
    return np.einsum("mtolc,mtlc->tolc", predictions[used], weights[used], out=out)
