"""The trend of dated series: slope, confidence interval and test."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..choices import require_between
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..drift.curves import parse_curves, slope_errors
from ..errors import InputError
from ..runtime.kernels import by_cell
from ..runtime.settings import Settings
from ..summaries.climatology import Cycle
from ..summaries.seasonal_cycle import CycleFit, SeasonalCycle
from .anomalies import Anomalies, at_mid_period, count_values, count_years, years_needed
from .filled_values import filling_inflation
from .mann_kendall import are_years, sen_and_mann_kendall
from .student import student_p
from .trend_units import is_amount
from .yearly_means import YearlyMeans

FEWEST_YEARS = 3
EFFORT = 5
"""A fit takes about this many times longer than reading its values."""
SLAB_VALUES = 2**19
"""A fit makes about a hundred calls to numpy, so it is given this many values at once."""
_BYTES_FOR_A_VALUE = 64
# With fewer, even the lowest and highest of the pairwise slopes give no 95% confidence interval.
_FEWEST_YEARS_FOR_RANKS = 5


@dataclass(frozen=True, eq=False)
class Trends:
    """One value for each series. Slopes are per decade."""

    fields: dict[str, np.ndarray]
    departures: np.ndarray
    """Series by steps: the values less their seasonal cycle and their mid-period level."""
    by_year: np.ndarray
    """Which series were fitted by their yearly means."""
    yearly_means: np.ndarray
    """Series by years, for those."""
    anomalies: Anomalies
    """For averaging over an area."""


class TrendFitter:
    """Fits the steps' anomalies, but the yearly means of amounts.

    In rain, most pairs of steps are dry in both, so their median slope is near 0 whatever the wet season does.
    """

    def __init__(
        self,
        timeline: Timeline,
        quantity: Quantity,
        name: str,
        *,
        test: str,
        alpha: float,
        min_years: int | None = None,
        exact_level: bool = True,
    ) -> None:
        """Without `exact_level`, which saves time, the level is only roughly that of Sen's line."""
        self.test, self.alpha, self.exact_level = test, alpha, exact_level
        self.years = timeline.years - timeline.years[0]
        self.year_count = timeline.year_count
        self.min_years = years_needed(self.year_count, min_years)
        if self.year_count < FEWEST_YEARS:
            raise InputError(
                f"{name} is too short for a trend: it has {timeline.describe()}, "
                f"and a trend needs values in at least {FEWEST_YEARS} years."
            )
        require_between(f"MIN_YEARS for {name}", self.min_years, FEWEST_YEARS, self.year_count)
        self.slots = Cycle.of(timeline).of_band
        self.is_yearly = not self.slots.any() and self.year_count == len(timeline)
        # Yearly steps count 1, 2, 3 as in pymannkendall, so that ties among the residuals round the same way.
        self.t = self.years + 1.0 if self.is_yearly else timeline.decimal_years - timeline.decimal_years[0]
        self.t_middle = (self.t[0] + self.t[-1]) / 2
        self.is_amount = is_amount(quantity)
        self.is_filled = bool(quantity.gaps_filled) and test == "autocorrelated"
        # Straight lines across gaps stay within their year, which the test already allows for.
        self.is_filled_smoothly = self.is_filled and quantity.gaps_filled != "linear"
        self.cycle, self.yearly_means = SeasonalCycle.of(timeline), YearlyMeans(timeline)
        # The middle of the record, on the scale on which the middle of its first year is 1.
        phases = self.t - self.years
        self.middle_in_years = self.t_middle + 1 - (phases.min() + phases.max()) / 2
        freedom = np.maximum(np.arange(self.year_count + 1) - 2, 1)
        self.student, self.normal = (-special.stdtrit(count, alpha / 2) for count in (freedom, freedom * np.inf))
        self.shared_errors, self.decimal_years = parse_curves(quantity.shared_errors), timeline.decimal_years

    def __call__(self, values: np.ndarray) -> Trends:
        """Fits steps by series, with NaN for gaps."""
        trends = self._fit_as_exact(values)
        if self.shared_errors:
            self._allow_for_shared_errors(trends.fields, values)
        return trends

    def _allow_for_shared_errors(self, fields: dict[str, np.ndarray], values: np.ndarray) -> None:
        """Adds the error that a drift correction or a join gives the slope to the error that the test found."""
        errors = 10 * slope_errors(self.shared_errors, self.decimal_years, np.isfinite(values).T)
        slopes, reach = fields["slope"], self.normal[0] * errors
        fields["slope_low"] = slopes - np.hypot(slopes - fields["slope_low"], reach)
        fields["slope_high"] = slopes + np.hypot(fields["slope_high"] - slopes, reach)
        fields["z"], fields["shared_error"] = weakened(fields["z"], slopes, errors), errors
        fields["p"] = np.maximum(fields["p"], self._p(fields, self._uses_student(self.is_yearly)))

    def inflate(self, fields: dict[str, np.ndarray], inflation: float) -> None:
        """Makes the slopes' variance this many times larger."""
        for limit in ("slope_low", "slope_high"):
            fields[limit] = fields["slope"] + np.sqrt(inflation) * (fields[limit] - fields["slope"])
        fields["z"] = fields["z"] / np.sqrt(inflation)
        fields["p"] = np.maximum(fields["p"], self._p(fields, self._uses_student(self.is_yearly)))

    def _uses_student(self, is_yearly: bool) -> bool:
        return self.test == "autocorrelated" and (not is_yearly or self.is_filled)

    @staticmethod
    def _p(fields: dict[str, np.ndarray], uses_student: bool) -> np.ndarray:
        z = fields["z"]
        return student_p(z, fields["years"] - 2) if uses_student else 2 * special.ndtr(-np.abs(z))

    def _fit_as_exact(self, values: np.ndarray) -> Trends:
        series = by_cell(values)
        by_year = np.zeros(len(series), bool)
        if self.is_yearly:
            fields = self._fit_years(series, self.years, self.t_middle)
            cycle = self.cycle.remove(series)
            return self._levelled(fields, series, cycle, cycle.usual[0], by_year, series[:, :0])

        counts, is_often_zero = count_values(series)
        by_year |= (is_often_zero | self.is_amount) & (self.test != "seasonal")
        no_means = np.broadcast_to(np.nan, (len(series), self.yearly_means.year_count))
        means = self.yearly_means(series, by_year) if by_year.any() else no_means
        cycle = self.cycle.remove(series)
        base, inflation = np.einsum("s,sc->c", self.cycle.shares, cycle.usual), cycle.inflation
        if self.is_filled_smoothly:
            inflation *= filling_inflation(series, self.t, self.year_count)
        inflation[by_year] = np.nan
        fields = self._fit(series, self.t, self.t_middle, self.years, self.slots, inflation)
        fields["level"] += base
        if by_year.any():
            for name, field in self._fit_years(means, np.arange(means.shape[1]), self.middle_in_years).items():
                fields[name][by_year] = field[by_year]
        fields["n"] = np.where(np.isnan(fields["n"]), np.nan, counts)
        return self._levelled(fields, series, cycle, base, by_year, means)

    def _levelled(
        self,
        fields: dict[str, np.ndarray],
        series: np.ndarray,
        cycle: CycleFit,
        base: np.ndarray,
        by_year: np.ndarray,
        means: np.ndarray,
    ) -> Trends:
        """`series` have lost their cycle, whose mean is `base`."""
        offsets = fields["level"] - base
        series -= offsets[:, None]
        return Trends(fields, series, by_year, means, at_mid_period(self.cycle, cycle, series, offsets, by_year))

    def _fit_years(self, series: np.ndarray, years: np.ndarray, middle: float) -> dict[str, np.ndarray]:
        fields = self._fit(series, years + 1.0, middle, years, np.zeros_like(years), np.ones(len(series)))
        if self.test == "autocorrelated" and (short := fields["years"] < _FEWEST_YEARS_FOR_RANKS).any():
            reach = 10 * self.student[fields["years"][short].astype(int)] * _standard_errors(series[short], years)
            fields["slope_low"][short] = np.minimum(fields["slope_low"][short], fields["slope"][short] - reach)
            fields["slope_high"][short] = np.maximum(fields["slope_high"][short], fields["slope"][short] + reach)
        return fields

    def _fit(
        self,
        series: np.ndarray,
        t: np.ndarray,
        t_middle: float,
        years: np.ndarray,
        slots: np.ndarray,
        inflation: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """A series whose variance `inflation` is not finite is skipped."""
        uses_student, year_counts = self._uses_student(are_years(years, slots)), count_years(series, years)
        fitted = (year_counts >= self.min_years) & np.isfinite(inflation)
        cells = slice(None) if fitted.all() else fitted
        found = sen_and_mann_kendall(
            series[cells],
            t,
            years,
            slots,
            self.test,
            year_counts=year_counts[cells],
            inflation=inflation[cells],
            critical=(self.student if uses_student else self.normal)[year_counts[cells]],
            robust_intercept=self.exact_level,
        )
        found["level"] += found["slope"] * t_middle
        fields = dict(zip(found, np.full((len(found), len(series)), np.nan), strict=True))
        for name, values in found.items():
            fields[name][cells] = values
        for name in ("slope", "slope_low", "slope_high"):
            fields[name] *= 10
        fields["p"] = self._p(fields, uses_student)
        return fields


def slab_values(settings: Settings) -> int:
    """Fewer than SLAB_VALUES where a thread's share of the memory would not hold their fit."""
    return min(SLAB_VALUES, settings.block_bytes // _BYTES_FOR_A_VALUE)


def weakened(z: np.ndarray, slopes: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """A test's z implies a standard error, slope / z. This is z with a further, independent error."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(errors * z == 0, z, z / np.hypot(1, z * errors / slopes))


def _standard_errors(series: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Of each series' least-squares slope."""
    y, t = (values - np.nanmean(values, axis=1, keepdims=True) for values in (series, series * 0 + years))
    spread = np.nansum(t * t, axis=1)
    residuals = y - t * (np.nansum(t * y, axis=1) / spread)[:, None]
    return np.sqrt(np.nansum(residuals**2, axis=1) / (np.isfinite(series).sum(axis=1) - 2) / spread)
