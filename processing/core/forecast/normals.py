"""What is usual at each place, as it was known at each origin: the seasonal cycle, the trend and the spread."""

from dataclasses import dataclass

import numpy as np

from ..cube.steps import HOUR, hours_in
from ..models.card import Sequencing
from . import normals_kernel
from .axis import Axis, steps_a_year

TREND_YEARS = 10
"""A shorter record's slope is mostly noise, so its normal is the climatology alone."""
_SHARE_OF_HISTORY = 0.6
_AUTOCORRELATION_STEPS = {"day": 730, "week": 520, "month": 240, "year": 60}
_DAILY_HARMONICS = 3


def without_gaps(values: np.ndarray) -> np.ndarray:
    """0 for NaN, several times faster than nan_to_num."""
    filled = np.array(values, order="C")
    normals_kernel.zero_gaps(filled.ravel())
    return filled


class Design:
    """The regression behind a normal: a mean for each month or harmonics of the year, then a straight line."""

    def __init__(self, axis: Axis, time: Sequencing) -> None:
        self.months, self.years = axis.months, axis.timeline.decimal_years
        self.last_fitted = axis.last_fitted
        self.about_trend, self.lookback = time.trend, _AUTOCORRELATION_STEPS.get(axis.step, 730)
        self.fewest = max(_SHARE_OF_HISTORY * time.history * axis.steps_a_year, 3)
        self.trend_years = TREND_YEARS - 1.5 / steps_a_year(axis.step)
        by_month = axis.step in ("month", "season")
        waves = 2 * np.pi * self.years[:, None] * np.arange(1, time.harmonics + 1)
        cycle = [] if by_month or axis.step == "year" else [np.sin(waves), np.cos(waves), *_daily_cycle(axis)]
        self.terms = np.column_stack([np.ones(len(waves)), *cycle, self.years - self.years[0]])
        """Each step's regressors, without those that are 0 throughout its month."""
        self.columns = np.tile(np.arange(self.terms.shape[1]), (12, 1))
        """For each month, the coefficients that its terms multiply."""
        if by_month:
            self.columns = np.column_stack([np.arange(12), np.full(12, 12)])
        self.coupled = np.zeros((self.columns.max() + 1,) * 2, bool)
        """Which pairs of coefficients share a step."""
        self.coupled[self.columns[:, :, None], self.columns[:, None]] = True
        self.regression = self.terms.astype(np.float32), self.columns, self.months
        """What the kernels need to work out a normal from its coefficients."""

    def fit(
        self, values: np.ndarray, origins: np.ndarray, *, first: int = 0, with_autocorrelation: bool = True
    ) -> "Normals":
        """From steps by cells. Each of the ascending `origins` sees the steps from `first` to its own, no more."""
        values, size = np.ascontiguousarray(values, np.float32), len(self.coupled)
        origins = np.minimum(origins, len(values) if self.last_fitted is None else self.last_fitted)
        shapes = (size,), (size,), (12,), (), ()
        fitted = tuple(np.empty((len(origins), *shape, values.shape[1]), np.float32) for shape in shapes)
        limits = self.about_trend, self.trend_years, float(self.fewest)
        normals_kernel.fit_at_origins(
            values, self.terms, self.columns, self.coupled, self.months, first, origins, *limits, fitted
        )
        climatology, trend, spreads, mean, slope_error = fitted
        products, squares = sums = np.zeros((2, *mean.shape), np.float32)
        if with_autocorrelation:
            normal, work = trend if self.about_trend else climatology, np.empty((2, values.shape[1]), np.float32)
            normals_kernel.sum_lag_products(values, *self.regression, normal, origins, self.lookback, sums, work)
        return Normals(self, climatology, trend, spreads, mean, 2 * products / (squares + 1e-12), slope_error)


def _daily_cycle(axis: Axis) -> list[np.ndarray]:
    """Harmonics of the day, as many as the steps can show. The first grows and shrinks with the seasons."""
    a_day, timeline = 24 / hours_in(axis.step), axis.timeline
    angle = 2 * np.pi * ((timeline.starts - timeline.starts[0]) / HOUR % 24) / 24
    orders = range(1, _DAILY_HARMONICS + 1)
    cosines = [np.cos(order * angle) for order in orders if 2 * order <= a_day]
    sines = [np.sin(order * angle) for order in orders if 2 * order < a_day]
    seasons = [wave(2 * np.pi * timeline.decimal_years) for wave in (np.sin, np.cos)]
    return [*cosines, *sines, *(daily * season for daily in cosines[:1] + sines[:1] for season in seasons)]


@dataclass(frozen=True, eq=False)
class Normals:
    """Each array's first axis is the origins and its last is the cells."""

    design: Design
    climatology: np.ndarray
    trend: np.ndarray
    """The coefficients without the line, and with it."""
    spreads: np.ndarray
    """The standard deviation about the normal in each month. NaN where the record is too short to give one."""
    mean: np.ndarray
    autocorrelation: np.ndarray
    """The lag-1 autocorrelation of the departures."""
    slope_error: np.ndarray
    """The slope's standard error, in standard deviations a year, if the steps were independent."""

    def take(self, origins: np.ndarray | slice, cells: np.ndarray | None = None) -> "Normals":
        def part(array: np.ndarray) -> np.ndarray:
            if cells is None:
                return array[origins]
            return array[np.ix_(np.arange(len(array))[origins], *map(range, array.shape[1:-1]), cells)]

        return Normals(self.design, *map(part, list(vars(self).values())[1:]))

    def at(self, steps: np.ndarray, *, trend: bool | None = None, out: np.ndarray | None = None) -> np.ndarray:
        """The expected values at `steps` (origins by any number), as origins by steps by cells."""
        coefficients = self.trend if (self.design.about_trend if trend is None else trend) else self.climatology
        out = np.empty((*steps.shape, self.mean.shape[1]), np.float32) if out is None else out
        steps = np.ascontiguousarray(steps)
        normals_kernel.fill_expected(coefficients, self.spreads, *self.design.regression, steps, out)
        return out

    def spread_at(self, steps: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        rows = 12 * np.arange(len(steps))[:, None] + self.design.months[steps]
        return self.spreads.reshape(-1, self.spreads.shape[2]).take(rows, axis=0, out=out, mode="clip")
