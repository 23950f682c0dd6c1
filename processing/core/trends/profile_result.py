"""The trends by band or class, and what they say in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..cube.legend import Legend
from ..cube.numbers import fine_percent
from ..cube.titles import period_name, short_title
from ..errors import quoted
from .area_means import AreaMeans
from .factor_classes import NO_CHANGE, Grouping
from .trend_summary import AreaTrend
from .trend_units import rate_label
from .trend_words import area_headline, in_doubt, rate, trend_method

# A smaller class stands in the table, but makes no headline while a larger one differs too.
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Profile:
    """The classes of one grouping."""

    grouping: Grouping
    rows: pd.DataFrame
    gradient: AreaTrend
    """For bands: how much the slope grows with each `gradient_step` of the factor. Otherwise NaN."""
    gradient_step: str
    """Such as "1,000 m"."""

    @property
    def noun(self) -> str:
        return "band" if self.grouping.kind == "bands" else "class"

    @property
    def differing(self) -> pd.DataFrame:
        """The rows whose trend differs significantly from the whole area's, the most notable first."""
        rows = self.rows[self.rows.difference_significant.fillna(0).astype(bool) & (self.rows["class"] != NO_CHANGE)]
        return rows.iloc[np.lexsort((-rows.difference.abs(), rows.share < _NOTABLE_SHARE))]

    def has_gradient(self, alpha: float) -> bool:
        return self.gradient.p <= alpha

    def has_differences(self, alpha: float) -> bool:
        return self.has_gradient(alpha) or not self.differing.empty

    def largest(self, most: int) -> pd.DataFrame:
        """Classes come by size, and bands keep their order."""
        rows = self.rows.nlargest(most, "share")
        return rows.sort_index() if self.grouping.kind == "bands" else rows


@dataclass(frozen=True, eq=False)
class TrendProfile:
    profiles: list[Profile]
    """One for the factor, and one for its change if it is land cover of several years."""
    area: AreaTrend
    means: AreaMeans
    """The whole area's series."""
    table: pd.DataFrame
    alpha: float
    period: str
    drift_note: str

    @property
    def rate_label(self) -> str:
        return rate_label(self.means.quantity, self.means.timeline.step)

    @property
    def legend(self) -> Legend:
        variable, factor = short_title(self.means.quantity), self.profiles[0].grouping.title
        return Legend(f"Trend of {variable} by {factor}, {period_name(self.means.timeline)}")

    @property
    def headline(self) -> str:
        telling = (profile for profile in self.profiles if profile.has_differences(self.alpha))
        return self.sentences(next(telling, self.profiles[0]))[0]

    @property
    def findings(self) -> list[str]:
        further = [line for profile in self.profiles for line in self.sentences(profile) if line != self.headline]
        return [*further, area_headline(self.area, self.means, self.alpha)]

    @property
    def method_line(self) -> str:
        return (
            "Each class's lead over the whole area is found on every date, so that shared weather cancels. "
            f"Its trend is {trend_method(self.alpha)}."
        )

    def sentences(self, profile: Profile) -> list[str]:
        """The most telling first."""
        title, gradient, step = profile.grouping.title, profile.gradient, profile.gradient_step
        if profile.rows.difference_p.isna().all():
            reason = f"only one {profile.noun} has enough data"
            reason = "a forecast's trend is not tested" if self.means.quantity.origin else reason
            return [f"Trends are not compared by {title}, because {reason}."]
        if profile.has_gradient(self.alpha):
            change = f"{rate(gradient.slope, self.means)} {_direction(gradient.slope)}"
            return [f"The trend depends on {title}: it is {change} for each {step} more.", *self._differences(profile)]
        if np.isnan(gradient.p):
            return self._differences(profile)
        doubt = in_doubt(gradient, f"{self.rate_label} for each {step} more")
        return [*self._differences(profile), f"The trend neither rises nor falls clearly with {title}: {doubt}."]

    def _differences(self, profile: Profile) -> list[str]:
        title, rows = profile.grouping.title, profile.differing
        if rows.empty:
            return [f"By {title}, no {profile.noun} has a trend that differs clearly from the whole area's."]
        first, others = rows.iloc[0], rows.iloc[1:]
        found = [
            f'By {title}, the trend of "{first["class"]}" ({fine_percent(first.share)} of the area) is '
            f"{rate(first.difference, self.means)} {_direction(first.difference)} than the whole area's."
        ]
        for direction, names in others.groupby(others.difference.map(_direction))["class"]:
            found.append(f"The trend is clearly {direction} than the area's in {quoted(names.tolist())}.")
        return found


def _direction(difference: float) -> str:
    return "higher" if difference > 0 else "lower"
