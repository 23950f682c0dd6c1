"""Curves over time, as the text that a tag or a table's cell can hold."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Curve(NamedTuple):
    """Straight between its points, and level beyond them."""

    years: np.ndarray
    values: np.ndarray

    def at(self, decimal_years: np.ndarray) -> np.ndarray:
        return np.interp(decimal_years, self.years, self.values)

    def held_from(self, year: float) -> "Curve":
        years = np.append(self.years[self.years < year], year)
        return Curve(years, self.at(years))


def parse_curves(text: str) -> list[Curve]:
    """Such as `2021.5:0 2022.5:0.2 | 2021.999:0 2022:0.05`."""
    parts = [part.split() for part in text.split("|") if part.strip()]
    return [Curve(*np.array([point.split(":") for point in points], float).T) for points in parts]


def format_curves(curves: Iterable[Curve]) -> str:
    return " | ".join(
        " ".join(f"{year:.7g}:{value:.3g}" for year, value in zip(*curve, strict=True)) for curve in curves
    )


def scale_curves(text: str, factor: float) -> str:
    return format_curves(Curve(curve.years, curve.values * factor) for curve in parse_curves(text))


def slope_errors(curves: Iterable[Curve], decimal_years: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The standard error, a year, that independent error curves add to each slope. `seen` is series by steps."""
    times = decimal_years - decimal_years.mean()
    errors = [curve.at(decimal_years) for curve in curves]
    terms = np.stack([np.ones(len(times)), times, times**2, *errors, *(times * error for error in errors)])
    count, total, squares, *sums = np.einsum("ks,cs->kc", terms, seen.astype(float))
    with np.errstate(invalid="ignore", divide="ignore"):
        covariances = np.array(sums[len(errors) :]) - np.array(sums[: len(errors)]) * total / count
        return np.linalg.norm(covariances, axis=0) / (squares - total**2 / count)
