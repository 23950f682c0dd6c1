"""What a trend raster says about itself, for its style, its map and its report. Light to import."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..cube.numbers import round_up
from ..cube.quantity import Quantity
from ..cube.titles import source_name
from ..errors import InputError
from .trend_units import rate_label

if TYPE_CHECKING:
    from ..cube.timeline import Timeline
    from ..drift.period import TrendPeriod

BANDS = ("slope", "slope_low", "slope_high", "p", "significant", "tau", "z", "level", "n")
UNTESTED = "none"
"""The test of a forecast's trend, which the model itself put in."""
TEST_BANDS = ("slope_low", "slope_high", "p", "significant", "z")
# Their quarters make tidy labels in a legend.
_LIMITS = (1, 1.2, 1.6, 2, 2.4, 4, 6, 8, 10)
_TEST_NAMES = {
    "autocorrelated": "Mann-Kendall test allowing for autocorrelation",
    "original": "Mann-Kendall test",
    "hamed-rao": "Mann-Kendall test with Hamed and Rao's correction",
    "seasonal": "seasonal Mann-Kendall test",
    "yue-wang": "Mann-Kendall test with Yue and Wang's correction",
    "pre-whitening": "Mann-Kendall test after pre-whitening",
    "trend-free-pre-whitening": "Mann-Kendall test after trend-free pre-whitening",
    "correlated-seasonal": "correlated seasonal Mann-Kendall test",
}


class AreaTrend(NamedTuple):
    """The trend of one series, per decade. All is NaN if it has too few years, and all but the slope for a forecast."""

    slope: float = math.nan
    slope_low: float = math.nan
    slope_high: float = math.nan
    p: float = math.nan

    def describe(self, rate_label: str, alpha: float) -> str:
        """Such as "+0.31 °C per decade (95% interval +0.12 to +0.5, p = 0.003)"."""
        rate = f"{signed(self.slope)} {rate_label}"
        if math.isnan(self.p):
            return rate
        interval = f"{(1 - alpha) * 100:g}% interval {signed(self.slope_low)} to {signed(self.slope_high)}"
        return f"{rate} ({interval}, {p_text(self.p)})"


def signed(value: float) -> str:
    """With two decimals, but with none from 10 up, and with two digits below 0.1, as NDVI's trends are."""
    size = abs(value)
    return f"{value:+,.0f}" if size >= 10 else f"{value:+.2f}" if size >= 0.0995 or not size else f"{value:+#.2g}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def significance_line(significant: int, tested: int, places: str = "cells", *, is_tested: bool = True) -> str:
    return f"{significant:,} of {tested:,} {places} significant" if is_tested else "a forecast's trend, so not tested"


@dataclass(frozen=True)
class TrendSummary:
    variable: str
    rate_label: str
    period: str
    test: str
    alpha: float
    cells: int
    significant_cells: int
    median_slope: float
    colour_limit: float
    source: str = ""
    places: str = "cells"
    by_year: int = 0
    """How many of the cells were fitted by their yearly means."""
    drift_note: str = ""
    """What was done about orbit drift, in full sentences."""
    area: AreaTrend = AreaTrend()  # noqa: RUF009
    """The trend of the whole area's mean. Only a map has one."""

    @classmethod
    def of(
        cls,
        quantity: Quantity,
        timeline: "Timeline",
        test: str,
        alpha: float,
        slopes: Any,
        counts: tuple[int, int, int],
        places: str = "cells",
    ) -> "TrendSummary":
        """`slopes` are a sample without gaps; `counts` are how many were tested, significant and fitted by year."""
        import numpy as np

        slopes = slopes if len(slopes) else [0.0]
        median, limit = float(np.median(slopes)), round_up(float(np.percentile(np.abs(slopes), 98)), _LIMITS)
        source = source_name(quantity)
        test = UNTESTED if quantity.origin else test
        labels = quantity.variable, rate_label(quantity, timeline.step), timeline.period_label
        return cls(*labels, test, alpha, *counts[:2], median, limit, source, places, counts[2])

    def with_drift(self, period: "TrendPeriod", used: "Timeline") -> "TrendSummary":
        return replace(self, period=period.label(used), drift_note=period.explanation)

    @classmethod
    def from_tags(cls, tags: Mapping[str, str], name: str) -> "TrendSummary":
        try:
            stated = {field.name: field.type(tags[field.name]) for field in fields(cls) if field.name in tags}  # type: ignore[operator]
            area = AreaTrend(*(float(tags.get(f"area_{name}", "nan")) for name in AreaTrend._fields))
            return replace(cls(**stated), area=area)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not a trend raster. Give the output of the Warming trend tool.") from error

    @property
    def tags(self) -> dict[str, str]:
        area = {f"area_{name}": value for name, value in self.area._asdict().items() if not math.isnan(value)}
        return {key: str(value) for key, value in (asdict(self) | area).items() if key != "area" and value != ""}

    @property
    def title(self) -> str:
        return f"Trend of {self.variable}, {self.period}"

    @property
    def significance_line(self) -> str:
        return significance_line(self.significant_cells, self.cells, self.places, is_tested=self.test != UNTESTED)

    @property
    def headline(self) -> str:
        return f"The median slope is {self.median_slope:+.3g} {self.rate_label}; {self.significance_line}."

    @property
    def area_line(self) -> str:
        if math.isnan(self.area.slope):
            return ""
        return f"The whole area's trend is {self.area.describe(self.rate_label, self.alpha)}."

    @property
    def method_line(self) -> str:
        data = f" Data: {self.source}." if self.source else ""
        if self.test == UNTESTED:
            return f"Sen's slope of a forecast.{data}"
        share = "" if self.by_year == self.cells else f" in {self.by_year:,} {self.places}"
        basis = f" of yearly means{share}" if self.by_year else ""
        return f"Sen's slope{basis}; {_TEST_NAMES[self.test]}; false discovery rate {self.alpha * 100:g}%.{data}"
