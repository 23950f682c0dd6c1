"""The trend over the whole year of series whose months may change at very different rates.

Sen's slope is a median, so it follows most months and hardly sees the rest. A heat island that grows by 4 °C a decade
in summer alone grows by 1 over the year, but the median of its slopes can be 0.3. Weather hides this in a single
cell. It shows in an area's mean, and above all in a difference between places.
"""

import numpy as np
from scipy import special

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..runtime.kernels import summing_kernel
from .trend import TrendFitter, Trends

DEFAULT_TEST = "autocorrelated"
# Months differ if chance gives such slopes this seldom, and if they spread by this share of their mean.
_CHANCE, _LEAST_DIFFERENCE = 0.001, 0.05
# A month needs this many years, and this share of the best month's information about a slope.
_FEWEST_YEARS, _LEAST_INFORMATION = 4, 0.2


class AllYearFitter(TrendFitter):
    """Where the months' trends clearly differ, the slope and its interval are those of the yearly means.

    The published tests keep their published slopes.
    """

    def __init__(
        self,
        timeline: Timeline,
        quantity: Quantity,
        name: str,
        *,
        test: str = DEFAULT_TEST,
        alpha: float,
        min_years: int | None = None,
    ) -> None:
        super().__init__(timeline, quantity, name, test=test, alpha=alpha, min_years=min_years)
        years = np.arange(timeline.years[0], timeline.years[-1] + 1)
        yearly = Timeline.of((years - 1970).astype("datetime64[Y]"), "year")
        self.of_years = TrendFitter(yearly, quantity, name, test=test, alpha=alpha, min_years=self.min_years)
        self.month_years = (timeline.calendar_months * len(years) + self.years).astype(np.uint64)
        months = np.arange(13)
        self.critical_f = special.fdtri(months - 1, months * (self.year_count - 2) / 2, 1 - _CHANCE)

    def __call__(self, values: np.ndarray) -> Trends:
        trends = super().__call__(values)
        if self.test != DEFAULT_TEST:
            return trends
        means = np.full((len(trends.departures), self.of_years.year_count), np.nan)
        _fill_uneven_years(trends.departures, self.month_years, self.critical_f, means)
        # Amounts are fitted by their yearly means already.
        if (uneven := (np.isfinite(means).sum(axis=1) >= self.min_years) & ~trends.by_year).any():
            _take_yearly_fit(trends.fields, uneven, self.of_years(means[uneven].T).fields)
        return trends


def _take_yearly_fit(fields: dict[str, np.ndarray], uneven: np.ndarray, yearly: dict[str, np.ndarray]) -> None:
    """The ranks of a few years cannot give a small p. So the steps' test stands where the yearly interval backs it."""
    z = fields["z"][uneven]
    is_backed = (yearly["slope_low"] * z > 0) & (yearly["slope_high"] * z > 0) & (fields["p"][uneven] < yearly["p"])
    for name in ("slope", "slope_low", "slope_high"):
        fields[name][uneven] = yearly[name]
    for name in ("p", "z", "tau"):
        fields[name][uneven] = np.where(is_backed, fields[name][uneven], yearly[name])


@summing_kernel
def _fill_uneven_years(series: np.ndarray, month_years: np.ndarray, critical_f: np.ndarray, means: np.ndarray) -> None:
    """Fits a line to each month, and fills the yearly means of the series whose lines differ by an F test.

    The slopes' errors are White's, so that one outlier does not pass for a month's trend. A year's mean is that of the
    lines, plus the mean residual of the months that it has, so a cloudy summer does not move it.
    """
    year_count = means.shape[1]
    values, seen = np.empty(12 * year_count), np.empty(12 * year_count)
    lines = np.empty((12, 4))
    for cell in range(len(series)):
        for place in range(len(values)):
            values[place] = seen[place] = 0.0
        for step in range(len(month_years)):
            value = series[cell, step]
            values[month_years[step]] += value if value == value else 0.0
            seen[month_years[step]] += value == value
        most = 0.0
        for month in range(12):
            start = month * year_count
            _fit_line(values[start : start + year_count], seen[start : start + year_count], lines[month])
            most = max(most, lines[month, 2])

        months, information, total, squares, errors = 0, 0.0, 0.0, 0.0, 0.0
        for month in range(12):
            if lines[month, 2] > _LEAST_INFORMATION * most:
                slope, weight = lines[month, 1], lines[month, 2]
                months, information, errors = months + 1, information + weight, errors + lines[month, 3]
                total, squares = total + weight * slope, squares + weight * slope * slope
        between = squares - total * total / information
        is_clear = between / (months - 1) > critical_f[months] * errors / months
        if not (is_clear and between > _LEAST_DIFFERENCE**2 * total * total / information):
            continue
        for year in range(year_count):
            expected = residuals = count = 0.0
            for month in range(12):
                if lines[month, 2] > _LEAST_INFORMATION * most:
                    expected += lines[month, 0] + lines[month, 1] * year
                    residuals += values[month * year_count + year]
                    count += seen[month * year_count + year]
            means[cell, year] = expected / months + residuals / count


@summing_kernel
def _fit_line(values: np.ndarray, seen: np.ndarray, line: np.ndarray) -> None:
    """Turns one month's yearly sums into residuals, and its counts into 1 and 0.

    `line` gets the intercept, the slope, the years' sum of squares, and the slope's variance times that sum.
    """
    count = years = year_squares = total = products = 0.0
    for year in range(len(values)):
        value, weight = values[year] / max(seen[year], 1.0), min(seen[year], 1.0)
        values[year], seen[year] = value, weight
        count, years, year_squares = count + weight, years + weight * year, year_squares + weight * year * year
        total, products = total + value, products + value * year
    middle, scatter = years / count, 0.0
    information = year_squares - years * middle
    slope = (products - total * middle) / information
    intercept = total / count - slope * middle
    for year in range(len(values)):
        values[year] -= seen[year] * (intercept + slope * year)
        scatter += (values[year] * (year - middle)) ** 2
    line[0], line[1], line[2] = intercept, slope, information if count >= _FEWEST_YEARS else 0.0
    line[3] = scatter / information * count / (count - 2)
