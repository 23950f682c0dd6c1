"""Scores of predictions against observations, from sums that can be added up block by block."""

import math

import numpy as np

from ..kernels import kernel

SUMS = ("n", "error", "square", "absolute", "observed", "observed2", "product", "reference_n", "paired", "reference")
_LONGEST_SHIFT = 30


def sums(predicted: np.ndarray, observed: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """SUMS, added over the last axis. Only pairs count, and `reference` (the climatology) only where it has a value."""
    leading = predicted.shape[:-1]
    rows = [
        np.ascontiguousarray(own, np.float64).reshape(math.prod(leading), own.shape[-1])
        for own in (predicted, observed)
    ]
    usual = np.full_like(rows[0], np.nan) if reference is None else np.ascontiguousarray(reference, np.float64)
    return _sums(*rows, usual.reshape(rows[0].shape)).T.reshape(len(SUMS), *leading)


@kernel
def _sums(predicted: np.ndarray, observed: np.ndarray, reference: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(predicted), 10))
    for row in range(len(predicted)):
        own = totals[row]
        for place in range(predicted.shape[1]):
            value = observed[row, place]
            error, usual = predicted[row, place] - value, reference[row, place] - value
            if np.isfinite(error):
                for index, term in enumerate((1.0, error, error**2, abs(error), value, value**2, error * value)):
                    own[index] += term
                if np.isfinite(usual):
                    own[7], own[8], own[9] = own[7] + 1, own[8] + error**2, own[9] + usual**2
    return totals


def scores(totals: np.ndarray) -> dict[str, np.ndarray]:
    """From SUMS. R2 is 1 - SSE/SST, which is also Nash and Sutcliffe's efficiency."""
    own = dict(zip(SUMS, totals, strict=True))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = {name: total / own["n"] for name, total in own.items()}
        bias, variance = mean["error"], mean["observed2"] - mean["observed"] ** 2
        variance = np.where(variance > 1e-13 * mean["observed2"], variance, np.nan)
        error_variance = np.maximum(mean["square"] - bias**2, 0)
        covariance = mean["product"] - bias * mean["observed"]
        predicted_variance = variance + 2 * covariance + error_variance
        predicted_variance = np.where(predicted_variance > 1e-9 * variance, predicted_variance, np.nan)
        explained = 1 - mean["square"] / variance
        return {
            "n": np.ceil(own["n"] - 1e-3).astype(np.int64),
            "rmse": np.sqrt(mean["square"]),
            "mae": mean["absolute"],
            "bias": bias,
            "ubrmse": np.sqrt(error_variance),
            "r": np.clip((variance + covariance) / np.sqrt(variance * predicted_variance), -1, 1),
            "r2": explained,
            "nse": explained,
            "skill": np.where(own["reference"] > 0, 1 - own["paired"] / own["reference"], np.nan),
        }


@kernel
def warped_distances(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Dynamic time warping of each row: the least sum of absolute differences, divided by the number of pairs.

    A value may move by a tenth of the length, and by at most _LONGEST_SHIFT steps.
    """
    result = np.full(len(predicted), np.nan)
    for row in range(len(predicted)):
        paired = np.isfinite(predicted[row] - observed[row])
        first, second = predicted[row][paired], observed[row][paired]
        count = len(first)
        reach = min(max(count // 10, 1), _LONGEST_SHIFT)
        before, now = np.full(count + 1, np.inf), np.full(count + 1, np.inf)
        before[0] = 0
        for one in range(1, count + 1):
            low, high = max(one - reach, 1), min(one + reach, count)
            now[low - 1] = np.inf
            for other in range(low, high + 1):
                now[other] = abs(first[one - 1] - second[other - 1]) + min(
                    before[other - 1], before[other], now[other - 1]
                )
            before, now = now, before
        if count:
            result[row] = before[count] / count
    return result
