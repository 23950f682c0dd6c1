"""Scores of predictions against observations, from sums that can be added up block by block."""

import math

import numpy as np

from ..runtime.kernels import lean_kernel, summing_kernel

SUMS = ("n", "error", "square", "absolute", "observed", "observed2", "product", "reference_n", "paired", "reference")
COUNT = SUMS.index("n")


def sums(predicted: np.ndarray, observed: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """SUMS, added over the last axis. Only pairs count, and `reference` (the climatology) only where it has a value."""
    leading, kind = predicted.shape[:-1], np.result_type(predicted, observed, np.float32)
    rows = [
        np.ascontiguousarray(array, kind).reshape(math.prod(leading), predicted.shape[-1])
        for array in (predicted, observed, np.full(predicted.shape, np.nan) if reference is None else reference)
    ]
    return _sums(*rows).T.reshape(len(SUMS), *leading)


@summing_kernel
def _sums(predicted: np.ndarray, observed: np.ndarray, reference: np.ndarray) -> np.ndarray:
    totals, width = np.empty((len(predicted), len(SUMS))), predicted.shape[1]
    row_errors, reference_errors, truths = np.empty(width), np.empty(width), np.empty(width)
    counts, has_reference = np.empty(width), np.empty(width)
    for row in range(len(predicted)):
        # Masking first vectorises; a branch for each gap would not.
        _differences(predicted[row], observed[row], row_errors, counts)
        _differences(reference[row], observed[row], reference_errors, has_reference)
        seen = observed[row]
        for place in range(width):
            value = seen[place]
            truths[place] = value if abs(value) < np.inf else 0.0
        n = errors = squares = absolutes = values = value_squares = products = ref_n = paired = ref_squares = 0.0
        for place in range(width):
            error, value = row_errors[place], truths[place] * counts[place]
            reference_error = reference_errors[place] * counts[place]
            n += counts[place]
            errors += error
            squares += error * error
            absolutes += abs(error)
            values += value
            value_squares += value * value
            products += error * value
            ref_n += has_reference[place] * counts[place]
            paired += error * error * has_reference[place]
            ref_squares += reference_error * reference_error
        totals[row] = n, errors, squares, absolutes, values, value_squares, products, ref_n, paired, ref_squares
    return totals


@lean_kernel
def _differences(first: np.ndarray, second: np.ndarray, differences: np.ndarray, is_known: np.ndarray) -> None:
    for place in range(len(first)):
        difference = np.float64(first[place]) - second[place]
        differences[place] = difference if abs(difference) < np.inf else 0.0
        is_known[place] = abs(difference) < np.inf


def scores(totals: np.ndarray) -> dict[str, np.ndarray]:
    """From SUMS. R2 is 1 - SSE/SST, which is also Nash and Sutcliffe's efficiency."""
    summed = dict(zip(SUMS, totals, strict=True))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = {name: total / summed["n"] for name, total in summed.items()}
        bias, variance = mean["error"], mean["observed2"] - mean["observed"] ** 2
        variance = np.where(variance > 1e-13 * mean["observed2"], variance, np.nan)
        error_variance = np.maximum(mean["square"] - bias**2, 0)
        covariance = mean["product"] - bias * mean["observed"]
        predicted_variance = variance + 2 * covariance + error_variance
        predicted_variance = np.where(predicted_variance > 1e-9 * variance, predicted_variance, np.nan)
        explained = 1 - mean["square"] / variance
        return {
            "n": np.ceil(summed["n"] - 1e-3).astype(np.int64),
            "rmse": np.sqrt(mean["square"]),
            "mae": mean["absolute"],
            "bias": bias,
            "ubrmse": np.sqrt(error_variance),
            "r": np.clip((variance + covariance) / np.sqrt(variance * predicted_variance), -1, 1),
            "r2": explained,
            "nse": explained,
            "skill": np.where(summed["reference"] > 0, 1 - summed["paired"] / summed["reference"], np.nan),
        }
