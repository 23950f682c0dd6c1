"""Kriging with external drift, in which each covariate's coefficient is shrunk towards 0 (Cressie 1993).

The covariance is exponential in distance, plus a nugget and a linear term for each covariate. All dates share its
shape, and each has its own mean, coefficients and variance. Distances are in units of the stations' span.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from ..parallel.blas import serial_blas
from ..runtime.cancellation import checkpoint

# So large that the mean is not shrunk.
_VARIANCE_OF_THE_MEAN = 100.0
# The logarithms of the range, the nugget and a covariate's variance: their bounds and a weak prior, for few stations.
_LOWEST, _HIGHEST, _USUAL, _PRIOR_DEVIATION = (-4, -9, -9), (3, 5, 7), (0.5, -2.5, -1.5), 2.5


class Sites(NamedTuple):
    """Places on one date."""

    points: np.ndarray
    terms: np.ndarray
    """Places by covariates, each with a variance of about 1. A gap is NaN."""

    def take(self, chosen: np.ndarray) -> "Sites":
        return Sites(self.points[chosen], self.terms[chosen])


@dataclass(frozen=True, eq=False)
class Covariance:
    range: float
    nugget: float
    variances: np.ndarray
    """Of each covariate's coefficient."""

    @property
    def constant(self) -> float:
        return self.range + _VARIANCE_OF_THE_MEAN

    def spatial(self, distances: np.ndarray) -> np.ndarray:
        """Less the constant. Its slope at 0 is the same for every range, which keeps the likelihood well shaped."""
        return self.range * np.expm1(distances / -self.range)

    def linear(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Between places with these terms, and with the constant."""
        return np.nan_to_num(first) * self.variances @ np.nan_to_num(second).T + self.constant

    def hidden(self, terms: np.ndarray) -> np.ndarray:
        """What a hidden covariate would have explained is noise at that place."""
        return np.isnan(terms) @ self.variances

    def noise(self, terms: np.ndarray) -> np.ndarray:
        return self.nugget + self.hidden(terms)


class KrigingSystem:
    """The stations of one date, or of several dates that have the same ones."""

    def __init__(self, covariance: Covariance, stations: Sites) -> None:
        self.covariance, self.stations = covariance, stations
        points, terms = stations
        self.distances = cdist(points, points)
        matrix = covariance.spatial(self.distances) + covariance.linear(terms, terms) + np.diag(covariance.noise(terms))
        self.root = linalg.cholesky(matrix, lower=True, check_finite=False)
        whitening = linalg.lapack.dtrtri(self.root, lower=True)[0]
        self.inverse = whitening.T @ whitening

    def weights_and_variances(self, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a system without covariates, from distances as stations by places.

        The variance is that of the error against a new station at each place, in units of the date's variance.
        """
        covariance = self.covariance
        spatial, of_constant = covariance.spatial(distances), covariance.constant * self.inverse.sum(axis=1)
        weights = self.inverse @ spatial
        # The large constant is kept apart, where it cannot round the rest away.
        explained = np.einsum("ij,ij->j", weights, spatial) + 2 * of_constant @ spatial
        weights += of_constant[:, None]
        return weights, covariance.nugget + covariance.constant * (1 - of_constant.sum()) - explained


def fit_covariance(dates: Sequence[tuple[Sites, np.ndarray]]) -> Covariance:
    """By restricted maximum likelihood, from each date's stations and values."""
    repeats = 1, 1, dates[0][0].terms.shape[1]
    lowest, highest, usual = (np.repeat(limits, repeats) for limits in (_LOWEST, _HIGHEST, _USUAL))
    varying = [(stations, values - values.mean()) for stations, values in dates if np.ptp(values) > 0]

    def covariance_of(logarithms: np.ndarray) -> Covariance:
        return Covariance(math.exp(logarithms[0]), math.exp(logarithms[1]), np.exp(logarithms[2:]))

    def misfit(logarithms: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        unusual = (logarithms - usual) / _PRIOR_DEVIATION
        cost, gradient = unusual @ unusual / 2, unusual / _PRIOR_DEVIATION
        for date in varying:
            date_cost, date_gradient = _misfit(covariance_of(logarithms), *date)
            cost, gradient = cost + date_cost, gradient + date_gradient
        return cost, gradient

    bounds = optimize.Bounds(lowest, highest)
    # The matrices are too small to share among threads.
    with serial_blas():
        return covariance_of(optimize.minimize(misfit, usual, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-5).x)


def _misfit(covariance: Covariance, stations: Sites, values: np.ndarray) -> tuple[float, np.ndarray]:
    """The negative log-likelihood at the date's best variance, and its gradient in the parameters' logarithms."""
    system, freedom = KrigingSystem(covariance, stations), len(values) - 1
    weights = system.inverse @ values
    change = (system.inverse - freedom * np.outer(weights, weights) / (values @ weights)) / 2
    scaled, terms = system.distances / covariance.range, np.nan_to_num(stations.terms)
    by_range = covariance.range * (change * np.exp(-scaled) * (1 + scaled)).sum()
    by_term = (terms * (change @ terms)).sum(axis=0) + change.diagonal() @ np.isnan(stations.terms)
    gradient = np.array([by_range, covariance.nugget * change.trace(), *covariance.variances * by_term])
    return np.log(system.root.diagonal()).sum() + freedom / 2 * np.log(values @ weights), gradient
