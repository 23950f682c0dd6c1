"""Three tests of whether a series keeps returning to a steady level. Each regression includes a constant."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special
from statsmodels.tsa.adfvalues import mackinnonp

# Of a standardised series, a smaller remainder is rounding.
_ROUNDING = 1e-7


class Outcome(NamedTuple):
    statistic: float
    p: float
    lags: int


class TooRegularError(Exception):
    """The series follows exactly from its past, which leaves no noise to test against."""


def dickey_fuller(values: np.ndarray) -> Outcome:
    """Said and Dickey's (1984) augmented test, with the lags that minimise Akaike's criterion."""
    series = _standardised(values)
    columns = _regression(series, min(_schwert_lags(len(series)), (len(series) - 1) // 2 - 2))
    # One decomposition gives the residual sum of squares for every number of lags.
    squares = np.cumsum(_triangle(columns)[::-1, -1] ** 2)[::-1][2:]
    lags = int(np.argmin(len(columns) * np.log(squares) + 2 * np.arange(len(squares))))
    statistic = _fit(_regression(series, lags)).t
    return Outcome(statistic, float(mackinnonp(statistic)), lags)


def phillips_perron(values: np.ndarray) -> Outcome:
    """Phillips and Perron's (1988) Z-tau, which corrects the plain test for autocorrelation in its residuals."""
    fit, lags = _fit(_regression(_standardised(values), 0)), _schwert_lags(len(values))
    count = len(fit.residuals)
    variance, long_run = _long_run_variance(fit.residuals, 0), _long_run_variance(fit.residuals, lags)
    correction = (long_run - variance) * count * np.sqrt(fit.unscaled_variance / long_run) / 2
    statistic = float(np.sqrt(variance / long_run) * fit.t - correction)
    return Outcome(statistic, float(mackinnonp(statistic)), lags)


def kpss(values: np.ndarray) -> Outcome:
    """Kwiatkowski, Phillips, Schmidt and Shin (1992), with the lags of Hobijn, Franses and Ooms (1998)."""
    series, count = _standardised(values), len(values)
    covariances = _autocovariances(series, int(count ** (2 / 9)))
    spectrum = 2 * covariances.sum() - covariances[0]
    if spectrum <= 0:
        raise TooRegularError
    steepness = 2 * np.arange(len(covariances)) @ covariances / spectrum
    lags = min(int(1.1447 * (steepness**2 * count) ** (1 / 3)), count)
    statistic = float((np.cumsum(series) ** 2).sum() / count**2 / _long_run_variance(series, lags))
    return Outcome(statistic, _cramer_von_mises_p(statistic), lags)


class _Fit(NamedTuple):
    t: float
    """Of the last level's coefficient."""
    unscaled_variance: float
    """That coefficient's variance, divided by the residuals'."""
    residuals: np.ndarray


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _schwert_lags(count: int) -> int:
    return int(np.ceil(12 * (count / 100) ** 0.25))


def _regression(series: np.ndarray, lags: int) -> np.ndarray:
    """The columns: a constant, the last level, the last changes, and then the change that they predict."""
    changes = sliding_window_view(np.diff(series), lags + 1)[:, ::-1]
    return np.column_stack([np.ones(len(changes)), series[lags:-1], changes[:, 1:], changes[:, 0]])


def _triangle(columns: np.ndarray) -> np.ndarray:
    triangle = np.linalg.qr(columns, mode="r")
    if np.abs(np.diag(triangle)).min() < _ROUNDING * np.sqrt(len(columns)):
        raise TooRegularError
    return triangle


def _fit(columns: np.ndarray) -> _Fit:
    triangle = _triangle(columns)
    inverse = np.linalg.inv(triangle[:-1, :-1])
    coefficients, unscaled = inverse @ triangle[:-1, -1], inverse[1] @ inverse[1]
    variance = triangle[-1, -1] ** 2 / (len(columns) - len(coefficients))
    residuals = columns[:, -1] - columns[:, :-1] @ coefficients
    return _Fit(float(coefficients[1] / np.sqrt(variance * unscaled)), float(unscaled), residuals)


def _autocovariances(series: np.ndarray, lags: int) -> np.ndarray:
    return np.correlate(np.concatenate([series, np.zeros(lags)]), series) / len(series)


def _long_run_variance(series: np.ndarray, lags: int) -> float:
    """Newey and West's (1987)."""
    covariances = _autocovariances(series, lags)
    return float(2 * (1 - np.arange(lags + 1) / (lags + 1)) @ covariances - covariances[0])


def _cramer_von_mises_p(statistic: float) -> float:
    """KPSS has this distribution in a long series. The sum is Anderson and Darling's (1952)."""
    terms = np.arange(10 + int(3 * np.sqrt(statistic)))
    arguments = (4 * terms + 1) ** 2 / (16 * statistic)
    weights = special.binom(terms - 0.5, terms) * np.sqrt(4 * terms + 1)
    below = weights @ (np.exp(-arguments) * special.kv(0.25, arguments)) / (np.pi * np.sqrt(statistic))
    return float(np.clip(1 - below, 0, 1))
