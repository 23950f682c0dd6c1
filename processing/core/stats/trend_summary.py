"""What a trend raster says about itself, for its style, its map and its report. Light to import."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

from ..errors import InputError

BANDS = ("slope", "slope_low", "slope_high", "p", "significant", "tau", "z", "level", "n")
# ColorBrewer's RdBu, which stays readable with the common forms of colour blindness.
RAMP = ("#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b")
_TEST_NAMES = {
    "autocorrelated": "Mann-Kendall test allowing for autocorrelation",
    "original": "Mann-Kendall test",
    "hamed-rao": "Mann-Kendall test with Hamed and Rao's correction",
    "seasonal": "seasonal Mann-Kendall test",
}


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

    @classmethod
    def from_tags(cls, tags: Mapping[str, str], name: str) -> "TrendSummary":
        try:
            return cls(**{field.name: field.type(tags[field.name]) for field in fields(cls) if field.name in tags})  # type: ignore[operator]
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not a trend raster. Give the output of the Warming trend tool.") from error

    @property
    def tags(self) -> dict[str, str]:
        return {key: str(value) for key, value in asdict(self).items() if value != ""}

    @property
    def title(self) -> str:
        return f"Trend of {self.variable}, {self.period}"

    @property
    def significance_line(self) -> str:
        return f"{self.significant_cells:,} of {self.cells:,} cells significant"

    @property
    def method_line(self) -> str:
        data = f" Data: {self.source}." if self.source else ""
        return f"Sen's slope; {_TEST_NAMES[self.test]}; false discovery rate {self.alpha * 100:g}%.{data}"


def round_limit(value: float) -> float:
    """The next round number up, such that its quarters make tidy legend labels."""
    if value <= 0:
        return 1.0
    power = 10 ** math.floor(math.log10(value))
    return next(float(f"{step * power:.3g}") for step in (1, 1.2, 1.6, 2, 2.4, 4, 6, 8, 10) if step * power >= value)
