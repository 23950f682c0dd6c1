"""For places that may lie anyhow: groups of neighbours, and the patterns that a smooth map of them is made of."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.spatial import distance

_HALVINGS = 9
# The ranges are shares of the distance across the map.
_RANGES, _NUGGETS, _STRETCHES = (0.01, 0.03, 0.1, 0.3, 1), (0.003, 0.1, 1), (2, 5)
_ANGLES = np.arange(8) * np.pi / 8


def neighbourhoods(positions: np.ndarray) -> np.ndarray:
    """Numbers up to 512 compact groups of about one size, by halving each group across its longest side."""
    if len(positions) <= 2**_HALVINGS:
        return np.arange(len(positions))
    groups = [np.arange(len(positions))]
    for _ in range(_HALVINGS):
        along = (positions[rows, np.ptp(positions[rows], axis=0).argmax()] for rows in groups)
        groups = [half for rows, x in zip(groups, along, strict=True) for half in np.array_split(rows[x.argsort()], 2)]
    numbers = np.empty(len(positions), int)
    for number, rows in enumerate(groups):
        numbers[rows] = number
    return numbers


class _Covariance(NamedTuple):
    """Matérn's, of smoothness 3/2. Distances in one direction count `stretch` times, as across a ridge."""

    range: float
    nugget: float
    stretch: float = 1
    angle: float = 0

    def among(self, places: np.ndarray) -> np.ndarray:
        across = np.array([np.cos(self.angle), np.sin(self.angle), 0])[: places.shape[1]]
        stretched = places + (self.stretch - 1) * np.outer(places @ across, across)
        apart = distance.pdist(stretched) / (self.range * np.sqrt(self.stretch))
        matrix = distance.squareform((1 + apart) * np.exp(-np.minimum(apart, 50)))
        np.fill_diagonal(matrix, 1 + self.nugget)
        return matrix

    def misfit(self, places: np.ndarray, values: np.ndarray) -> float:
        """The negative log-likelihood, at the best variance."""
        root = linalg.cholesky(self.among(places), lower=True, check_finite=False)
        whitened = linalg.solve_triangular(root, values, lower=True, check_finite=False)
        return np.log(root.diagonal()).sum() + len(values) / 2 * np.log(whitened @ whitened + 1e-300)


def patterns_of(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Places by patterns: the eigenvectors of the covariance that fits best, whose strengths are uncorrelated."""
    places = positions - positions.mean(axis=0)
    # On a sphere, the first two of these axes lie along the ground.
    places = places @ np.linalg.svd(places, full_matrices=False)[2].T
    places /= np.ptp(places[:, 0]) or 1
    misfit = cache(lambda model: model.misfit(places, values))
    best = min(itertools.starmap(_Covariance, itertools.product(_RANGES, _NUGGETS)), key=misfit)
    turned = min((best._replace(stretch=_STRETCHES[0], angle=angle) for angle in _ANGLES), key=misfit)
    stretched = [turned._replace(stretch=s, range=best.range * r) for s in _STRETCHES for r in (0.5, 1, 2)]
    matrix = min([best, *stretched], key=misfit).among(places)
    matrix -= matrix.mean(axis=0)
    return np.linalg.eigh(matrix - matrix.mean(axis=1, keepdims=True))[1]
