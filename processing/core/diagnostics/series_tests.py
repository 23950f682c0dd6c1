"""The diagnostics of one zone in one season. Each returns rows, and each row says what it means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import lilliefors

from . import unit_roots

COLUMNS = {
    "descriptive": "zone season variable n mean std min median max skewness kurtosis meaning",
    "correlations": "zone season basis driver n r p p_adjusted meaning",
    "regression": "zone season basis term n coefficient std_error p p_adjusted vif r2 meaning",
    "normality": "zone season basis test n statistic p meaning",
    "stationarity": "zone season basis test n statistic p lags meaning",
}
_FEWEST_FOR_A_TEST, _FEWEST_FOR_A_UNIT_ROOT = 8, 20
_TANGLED_VIF = 5

Row = dict[str, Any]


def _obstacle(values: np.ndarray, fewest: int, name: str) -> str:
    if len(values) < fewest:
        return f"Not tested: there are {len(values)} values, and {fewest} are needed."
    return f"Not tested: {name} is constant." if values.min() == values.max() else ""


def describe(names: Sequence[str], variables: np.ndarray) -> Iterator[Row]:
    for name, column in zip(names, variables, strict=True):
        values = column[np.isfinite(column)]
        row: Row = {"variable": name, "n": len(values), "meaning": "There are no values."}
        if len(values):
            row |= {"mean": values.mean(), "min": values.min(), "median": np.median(values), "max": values.max()}
            row["meaning"] = f"It averages {row['mean']:.3g} and runs from {row['min']:.3g} to {row['max']:.3g}."
        if len(values) > 1:
            row["std"] = values.std(ddof=1)
        if len(values) > 1 and row["min"] < row["max"]:
            row["skewness"], row["kurtosis"] = _skewness_and_kurtosis(values)
        yield row


@dataclass(frozen=True)
class Sample:
    names: Sequence[str]
    variables: np.ndarray
    """The target, then the drivers, by steps."""
    alpha: float
    is_seasonal: bool
    """The values still hold their seasonal cycle."""

    @property
    def _target(self) -> np.ndarray:
        return self.variables[0][np.isfinite(self.variables[0])]

    def correlations(self) -> Iterator[Row]:
        for name, driver in zip(self.names[1:], self.variables[1:], strict=True):
            both = np.isfinite(self.variables[0] + driver)
            y, x = self.variables[0][both], driver[both]
            row: Row = {"driver": name, "n": len(y)}
            if obstacle := _obstacle(y, _FEWEST_FOR_A_TEST, self.names[0]) or _obstacle(x, 0, name):
                yield row | {"meaning": obstacle}
                continue
            r = float(np.corrcoef(x, y)[0, 1])
            # Bretherton et al. (1999): two autocorrelated series hold fewer independent pairs than values.
            autocorrelation = max(_lag_one(x) * _lag_one(y), 0)
            effective_size = max(len(y) * (1 - autocorrelation) / (1 + autocorrelation), 3)
            p, adjusted = _correlation_p(r, len(y)), _correlation_p(r, effective_size)
            meaning = "No link that chance could not give."
            if adjusted < self.alpha:
                strength = "weakly" if abs(r) < 0.3 else "moderately" if abs(r) < 0.6 else "strongly"
                cause = "; a shared seasonal cycle can do that alone" if self.is_seasonal else ""
                meaning = f"They move {strength} {'together' if r > 0 else 'in opposite directions'}{cause}."
            yield row | {"r": r, "p": p, "p_adjusted": adjusted, "meaning": meaning}

    def regression(self) -> Iterator[Row]:
        complete = self.variables[:, np.isfinite(self.variables).all(axis=0)]
        y, drivers, count = complete[0], complete[1:], complete.shape[1]
        obstacle = _obstacle(y, _FEWEST_FOR_A_TEST + len(drivers), self.names[0])
        varying = np.flatnonzero(np.ptp(drivers, axis=1) > 0) if not obstacle else np.empty(0, int)
        correlation = np.atleast_2d(np.corrcoef(drivers[varying])) if len(varying) else np.eye(1)
        if not obstacle and np.linalg.eigvalsh(correlation)[0] < 1e-10:
            obstacle = "Not fitted: one driver is a combination of the others."
        for index, name in enumerate(self.names[1:]):
            if obstacle or index not in varying:
                yield {"term": name, "n": count, "meaning": obstacle or f"Left out: {name} is constant."}
        if obstacle or not len(varying):
            return
        fit = OLS(y, np.column_stack([np.ones(count), *drivers[varying]])).fit()
        # Newey and West's errors allow for autocorrelation in the residuals.
        adjusted = fit.get_robustcov_results(
            "HAC", maxlags=int(4 * (count / 100) ** (2 / 9)), use_correction=True
        ).pvalues
        inflation = [np.nan, *np.diag(np.linalg.inv(correlation))]
        for index, term in enumerate(["intercept", *(self.names[1 + column] for column in varying.tolist())]):
            meaning = f"Together the drivers account for {fit.rsquared:.0%} of the variance."
            if index:
                effect = (
                    f"A rise of 1 goes with a change of {fit.params[index]:+.3g}"
                    if adjusted[index] < self.alpha
                    else "No clear effect"
                )
                tangle = ", but it overlaps them too much to be sure" if inflation[index] > _TANGLED_VIF else ""
                meaning = f"{effect} with the other drivers held fixed{tangle}."
            estimates = {"coefficient": fit.params[index], "std_error": fit.bse[index], "p": fit.pvalues[index]}
            yield {
                "term": term,
                "n": count,
                **estimates,
                "p_adjusted": adjusted[index],
                "vif": inflation[index],
                "r2": fit.rsquared,
                "meaning": meaning,
            }

    def normality(self) -> Iterator[Row]:
        values = self._target
        obstacle = _obstacle(values, _FEWEST_FOR_A_TEST, self.names[0])
        for name, test in (("Shapiro-Wilk", stats.shapiro), ("Jarque-Bera", _jarque_bera), ("Lilliefors", lilliefors)):
            row: Row = {"test": name, "n": len(values), "meaning": obstacle}
            if not obstacle:
                statistic, p = test(values)
                doubt = (
                    "Not normal, as is usual with a seasonal cycle."
                    if self.is_seasonal
                    else "Not normal: prefer tests on ranks."
                )
                row |= {
                    "statistic": statistic,
                    "p": p,
                    "meaning": doubt if p < self.alpha else "Consistent with a normal distribution.",
                }
            yield row

    def stationarity(self) -> Iterator[Row]:
        values = self._target
        obstacle = _obstacle(values, _FEWEST_FOR_A_UNIT_ROOT, self.names[0])
        unit_root = "It returns to its mean: no unit root.", "It may wander or trend: a unit root cannot be ruled out."
        level = "Its level shifts or trends over time.", "Consistent with a steady level."
        for name, test, (rejected, kept) in (
            ("ADF", unit_roots.dickey_fuller, unit_root),
            ("KPSS", unit_roots.kpss, level),
            ("Phillips-Perron", unit_roots.phillips_perron, unit_root),
        ):
            row: Row = {"test": name, "n": len(values), "meaning": obstacle}
            try:
                if not obstacle:
                    found = test(values)
                    row |= found._asdict()
                    row["meaning"] = rejected if found.p < self.alpha else kept
            except unit_roots.TooRegularError:
                row["meaning"] = "Not tested: the series is too regular."
            yield row


def _skewness_and_kurtosis(values: np.ndarray) -> tuple[float, float]:
    """Both are 0 for a normal distribution."""
    scores = (values - values.mean()) / values.std()
    squares = scores**2
    return float(squares @ scores) / len(values), float(squares @ squares) / len(values) - 3


def _jarque_bera(values: np.ndarray) -> tuple[float, float]:
    skewness, kurtosis = _skewness_and_kurtosis(values)
    statistic = len(values) / 6 * (skewness**2 + kurtosis**2 / 4)
    return statistic, special.chdtrc(2, statistic)


def _lag_one(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred))


def _correlation_p(r: float, count: float) -> float:
    return float(special.betainc((count - 2) / 2, 0.5, max(1 - r * r, 0)))
