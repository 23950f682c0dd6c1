"""The trend of dated series: slope, limits and test."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..choices import TESTS, choose, require_between
from ..cube.timeline import Timeline
from ..errors import InputError
from ..kernels import by_cell
from ..prepare.climatology import Cycle, bridge_unobserved
from . import sen_kernel
from .seasonal_cycle import remove_cycle

FEWEST_YEARS = 3
EFFORT = 5
"""A fit takes about this many times longer than reading its values."""


@dataclass(frozen=True, eq=False)
class Trends:
    """One value for each series. Slopes are per decade."""

    fields: dict[str, np.ndarray]
    departures: np.ndarray
    """Series by steps: the values less their seasonal cycle and their mid-period level."""


class TrendFitter:
    def __init__(self, timeline: Timeline, name: str, *, test: str, alpha: float, min_years: int | None = None) -> None:
        self.test, self.alpha = choose("TEST", test, TESTS), alpha
        require_between("ALPHA", alpha, 1e-6, 0.5)
        self.years = timeline.years - timeline.years[0]
        self.year_count = len(np.unique(self.years))
        self.min_years = min_years or max(-(-self.year_count // 2), FEWEST_YEARS)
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
        self.uses_student = test == "autocorrelated" and not self.is_yearly
        freedom = np.maximum(np.arange(self.year_count + 1) - 2, 1)
        self.critical = -special.stdtrit(freedom if self.uses_student else freedom * np.inf, alpha / 2)

    def __call__(self, values: np.ndarray) -> Trends:
        """Fits steps by series, with NaN for gaps."""
        series = by_cell(values)
        base, inflation = np.zeros(len(series)), np.ones(len(series))
        if not self.is_yearly:
            cycle, inflation = remove_cycle(series, self.slots, self.years)
            bridge_unobserved(cycle)
            base = cycle.mean(axis=0)
        test = TESTS.index(self.test)
        rows = sen_kernel.fit_trends(
            series,
            self.t,
            self.t_middle,
            self.years,
            self.slots,
            self.is_yearly,
            inflation,
            test,
            self.min_years,
            self.critical,
        )
        fields = dict(zip(sen_kernel.ROWS, rows, strict=True))
        series -= fields["level"][:, None]
        fields["level"] += base
        for name in ("slope", "slope_low", "slope_high"):
            fields[name] *= 10
        tail = -np.abs(fields["z"])
        fields["p"] = 2 * (special.stdtr(fields["years"] - 2, tail) if self.uses_student else special.ndtr(tail))
        return Trends(fields, series)
