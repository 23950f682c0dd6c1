"""A thin-plate smoothing spline in two dimensions, with linear covariates (Wahba 1990; Hutchinson 1995)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

_SMOOTHINGS = np.logspace(-9, 3, 97)
# Plain cross-validation sometimes all but interpolates. Counting each degree of freedom as 1.4 stops that
# (Kim and Gu 2004).
_FREEDOM_COST = 1.4
_KILOMETRE = 1000.0


@dataclass(frozen=True, eq=False)
class SplineFit:
    """One spline for each column of the values."""

    bends: np.ndarray
    """The weight of each knot."""
    plane: np.ndarray
    """The weight of each linear term."""
    left_out_errors: np.ndarray
    """At each knot, the prediction from the other knots less the value."""
    degrees_of_freedom: np.ndarray


def basis(points: np.ndarray, knots: np.ndarray) -> np.ndarray:
    squares = np.maximum(cdist(points, knots, "sqeuclidean"), 1e-300)
    return squares * np.log(squares)


def fit_splines(knots: np.ndarray, linear: np.ndarray, values: np.ndarray) -> SplineFit:
    """Chooses each column's smoothing by generalised cross-validation. `linear` holds 1, x, y and the covariates."""
    count, kernel = len(knots), basis(knots, knots)
    directions, strengths, _ = np.linalg.svd(linear)
    rank = int((strengths > 1e-9 * strengths[0]).sum())
    bendable = directions[:, rank:]
    roughness, modes = np.linalg.eigh(bendable.T @ kernel @ bendable)
    roughness, modes = np.maximum(roughness, 0), bendable @ modes
    amplitudes = modes.T @ values

    smoothings = _SMOOTHINGS * max(roughness.max(), 1e-12)
    shrinkage = smoothings[:, None] / (roughness + smoothings[:, None])
    freedom = count - shrinkage.sum(axis=1)
    left = count - rank - _FREEDOM_COST * (freedom - rank)
    scores = np.where(left[:, None] > 0, shrinkage**2 @ amplitudes**2 / np.maximum(left, 1e-9)[:, None] ** 2, np.inf)
    best = scores.argmin(axis=0)

    inverse = 1 / (roughness[:, None] + smoothings[best])
    bends = modes @ (inverse * amplitudes)
    plane = np.linalg.lstsq(linear, values - kernel @ bends - smoothings[best] * bends, rcond=1e-9)[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        return SplineFit(bends, plane, -bends / (modes**2 @ inverse), freedom[best])


def linear_terms(points: np.ndarray, heights: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(points)), points, heights / _KILOMETRE])
