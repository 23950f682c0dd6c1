"""What past forecasts say of the next one: the weight of each method, the size of its error and its confidence."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy import special

from .blend import BLENDED, DAMPED, FEWEST_ORIGINS, ORIGINS, blend, only, weigh
from .hindcast import NETWORK, Hindcast
from .squared_errors import Scorer, Squares, clear_gain, from_the_top

SMALLEST_GAIN = 0.02
TIERS = {"high": 0.25, "medium": SMALLEST_GAIN}
"""The least share of the usual value's squared error that a forecast must clearly remove."""
_FOLDS = 5


def origin_count(level: float) -> int:
    """Enough for the interval's half-width to be one of the errors seen, with some to spare."""
    return max(ORIGINS, round(2 / (1 - level)))


@dataclass(frozen=True, eq=False)
class Backtest:
    weights: np.ndarray
    """BLENDED by targets by leads by cells."""
    scorer: Scorer
    squares: dict[str, Squares]
    """Of each of BLENDED, and of the `forecast` that is given."""
    scaled_half_width: np.ndarray
    """Targets by leads by cells: half the prediction interval, in the month's spreads. NaN for a lead not reached."""
    scaled_rmse: np.ndarray
    """Likewise, but as a share of the usual value's, so that the poor normals of early origins do not inflate it."""
    last_leads: list[np.ndarray]
    """For each of TIERS, targets by cells: the lead up to which the forecast earns it."""

    @classmethod
    def of(cls, past: Hindcast, level: float, share: float, *, fallback: bool) -> "Backtest":
        """`share` is the network's `even_share`. With a network and no `fallback`, the network alone is given."""
        origins = past.observed.shape[1]
        edges = np.linspace(0, origins, _FOLDS + 1).astype(int)
        folds = np.repeat(np.arange(1, _FOLDS + 1), np.diff(edges))
        # A high LEVEL has more origins, which must not change the forecast itself. They are fold 0.
        folds[:-ORIGINS] = 0
        scorer = Scorer(past.predictions[NETWORK if share else DAMPED], past.observed, past.spread, folds, _FOLDS + 1)
        squares = dict(zip(BLENDED, map(scorer, past.predictions), strict=False))
        if share and not fallback:
            weights, given = only(NETWORK, scorer.counts.shape), squares["network"]
        else:
            weights, given = _blended(past, scorer, list(squares.values()), edges, share)
        # The better of the two, so that neither the trend nor a wrong trend is taken for skill.
        level_total, trend_total = squares["climatology"].total, squares["trend"].total
        is_level = (level_total < trend_total).astype(np.float32)[:, None]
        usual = squares["climatology"].scaled * is_level
        usual += squares["trend"].scaled * (1 - is_level)
        gain = clear_gain(given.scaled, usual, scorer.precision, scorer.counts)
        ratio = np.sqrt((given.total + 1e-9) / (np.minimum(level_total, trend_total) + 1e-9))
        rmse = np.where(scorer.counts >= FEWEST_ORIGINS, ratio, np.nan)
        half_width = _conformal_half_width(given.scaled, scorer.counts, level)
        last_leads = [_along_leads(np.logical_and, gain >= least).sum(axis=1) for least in TIERS.values()]
        return cls(weights, scorer, squares | {"forecast": given}, _rising(half_width), _rising(rmse), last_leads)


def _blended(
    past: Hindcast, scorer: Scorer, squares: list[Squares], edges: np.ndarray, share: float
) -> tuple[np.ndarray, Squares]:
    """The weights, and the blend's errors. Each fold of origins is scored with weights that the others gave."""
    by_fold = np.stack([method.by_fold[:, 1:] for method in squares])
    losses, counts = by_fold.sum(axis=2), scorer.counts - (scorer.precision[:, :-ORIGINS] > 0).sum(axis=1, dtype="f4")
    given = np.empty_like(past.observed)
    for fold, (start, stop) in enumerate(pairwise(edges)):
        weights = weigh(losses - by_fold[:, :, fold], counts, share)
        blend(past.predictions[:, :, start:stop], weights, out=given[:, start:stop])
    return weigh(losses, counts, share), scorer(given)


def _along_leads(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
    """Several times faster than the ufunc's own `accumulate`."""
    return np.stack(list(accumulate(values.swapaxes(0, 1), combine)), axis=1)


def _rising(widths: np.ndarray) -> np.ndarray:
    """A later lead knows less, so a fall is chance. It is evened out between the leads on both sides of it."""
    highest_before, lowest_after = _along_leads(np.fmax, widths), _along_leads(np.fmin, widths[:, ::-1])[:, ::-1]
    return np.where(np.isnan(widths), np.nan, (highest_before + lowest_after) / 2)


def _conformal_half_width(squares: np.ndarray, counts: np.ndarray, level: float) -> np.ndarray:
    count = np.arange(squares.shape[1] + 1)
    rank = np.ceil((count + 1) * level - 1e-9).astype(np.int64)
    # With too few errors for this level, the largest is stretched as a normal tail would be.
    reached = np.minimum(level, np.maximum(count, 1) / (count + 1.0))
    stretch = np.where(
        count >= FEWEST_ORIGINS, special.ndtri((1 + level) / 2) / special.ndtri((1 + reached) / 2), np.nan
    )
    found = counts.astype(np.intp)
    return np.sqrt(from_the_top(squares, np.maximum(count - rank, 0)[found])) * stretch.astype(np.float32)[found]
