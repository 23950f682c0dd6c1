"""A backtest's squared errors, their sums and their quantile, and whether one method's are clearly smaller."""

from typing import NamedTuple

import numpy as np

from . import backtest_kernel
from .blend import FEWEST_ORIGINS

_CRITICAL_Z = 1.65


class Squares(NamedTuple):
    """The arrays start with the targets. What is not known counts as 0."""

    scaled: np.ndarray
    """Origins by leads by cells, in the month's variances."""
    by_fold: np.ndarray
    """Their sums, as folds by leads by cells."""
    by_place: np.ndarray
    """Leads by cells, in the target's own units."""
    by_origin: np.ndarray
    """Origins by leads, likewise."""

    @property
    def total(self) -> np.ndarray:
        return self.by_fold.sum(axis=1)


class Scorer:
    """Scores forecasts wherever the `predicted` ones can be. Arrays are targets by origins by leads by cells."""

    def __init__(
        self, predicted: np.ndarray, observed: np.ndarray, spread: np.ndarray, folds: np.ndarray, fold_count: int
    ) -> None:
        """`folds` gives each origin's."""
        targets, origins, leads, cells = observed.shape
        self.observed, self.folds, self.fold_count, self.precision = (
            observed,
            folds,
            fold_count,
            np.empty_like(observed),
        )
        self.counts, self.counts_by_origin = _zeros(targets, leads, cells), _zeros(targets, origins, leads)
        for arrays in zip(predicted, observed, spread, self.precision, self.counts, self.counts_by_origin, strict=True):
            backtest_kernel.fill_precision(*arrays)

    def __call__(self, predicted: np.ndarray, truth: np.ndarray | None = None) -> Squares:
        targets, origins, leads, cells = predicted.shape
        by_fold = _zeros(targets, self.fold_count, leads, cells)
        squares = Squares(
            np.empty_like(predicted), by_fold, _zeros(targets, leads, cells), _zeros(targets, origins, leads)
        )
        for arrays in zip(predicted, self.observed if truth is None else truth, self.precision, *squares, strict=True):
            backtest_kernel.sum_squares(self.folds, *arrays)
        return squares


def from_the_top(squares: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each target, lead and cell, the square at that place from the largest down, which is place 0."""
    targets, _, leads, cells = squares.shape
    largest = _zeros(targets, leads, places.max(initial=0) + 2, cells)
    for arrays in zip(squares, largest, strict=True):
        backtest_kernel.keep_largest(*arrays)
    starts = np.arange(targets * leads).reshape(targets, leads, 1) * largest.shape[2]
    return largest.take((starts + places) * cells + np.arange(cells))


def clear_gain(squares: np.ndarray, others: np.ndarray, precision: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The share of the squared errors `others` that is removed, or 0 where that may be chance.

    A paired test over the origins allows for their autocorrelation. `precision` and `counts` are a Scorer's.
    """
    targets, _, leads, cells = squares.shape
    sums = _zeros(targets, leads, 7, cells)
    for arrays in zip(squares, others, precision, counts, sums, strict=True):
        backtest_kernel.sum_savings(*arrays)
    left, before, saved, deviations, products = np.moveaxis(sums[:, :, :5], 2, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        gain, autocorrelation = 1 - left / before, np.clip(products / (deviations + 1e-30), 0, 0.9)
        error = np.sqrt(deviations / (counts - 1) / counts * (1 + autocorrelation) / (1 - autocorrelation))
        return np.where((counts >= FEWEST_ORIGINS) & (saved / counts * np.sign(gain) > _CRITICAL_Z * error), gain, 0)


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)
