"""The trend of each band or class of a factor, and its difference from the whole area's.

A difference is taken on each date before its trend is tested, so the weather that the classes share cancels.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..choices import ALL, month_numbers
from ..cube.cube import Cube
from ..cube.legend import Legend
from ..cube.numbers import (
    fine_percent,
)
from ..cube.quantity import Quantity
from ..cube.titles import period_name, short_title
from ..errors import InputError, quoted
from ..runtime.job import Job
from .all_year import AllYearFitter
from .area_means import AreaMeans, area_means
from .area_trend import series_trends
from .caveats import warn_about_record
from .factor_classes import NO_CHANGE, Grouping, factor_zones
from .tested_rows import significance
from .trend_summary import AreaTrend
from .trend_units import rate_label
from .trend_words import area_headline, in_doubt, rate, trend_method
from .usable_steps import usable_part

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


def profile_trends(
    cube: Cube,
    factor: Cube,
    job: Job,
    *,
    factor_kind: str = "auto",
    band_width: float | None = None,
    months: str | Iterable[str] | None = None,
    alpha: float = 0.05,
    min_years: int | None = None,
) -> TrendProfile:
    cube.require_numbers()
    cube, period = usable_part(cube.in_months(month_numbers(months)), job)
    fitter = AllYearFitter(cube.timeline, cube.quantity, cube.name, alpha=alpha, min_years=min_years)
    min_years = fitter.min_years
    warn_about_record(cube.timeline, cube.quantity, fitter.test, job)
    sorting = factor.size / (factor.size + cube.size)
    with job.phase(0, sorting):
        zones = factor_zones(factor, cube, job, kind=factor_kind, band_width=band_width)
    with job.phase(sorting, 1):
        means = area_means(cube, zones, job, min_years)
    if not means.sums.area[0]:
        raise InputError(f"{cube.name} has too little data for a trend: no cell has values in {min_years} years.")

    whole, profiles, first = means.of(slice(1)), [], 1
    for grouping in zones.groupings:
        count = len(grouping.names)
        held = np.flatnonzero(means.sums.area[first : first + count])
        if len(held):
            classes = means.of(first + held)
            rows = _rows(np.array(grouping.names)[held], classes, whole, alpha, min_years)
            gradient, step = AreaTrend(), ""
            if grouping.kind == "bands":
                rows.insert(1, "factor_mean", means.sums.area[first + count + held] / classes.sums.area)
                gradient, step = _gradient(rows.factor_mean.to_numpy(), classes, factor.quantity, alpha, min_years)
            profiles.append(Profile(grouping, rows, gradient, step))
        first += count
    if not profiles:
        raise InputError(f"{factor.name} has no values where {cube.name} has enough data for a trend.")

    overall = _rows(np.array([ALL]), whole, whole, alpha, min_years).assign(factor=ALL)
    table = pd.concat([*(profile.rows.assign(factor=profile.grouping.title) for profile in profiles), overall])
    table.insert(0, "factor", table.pop("factor"))
    area = AreaTrend(*overall.loc[0, list(AreaTrend._fields)].astype(float))
    described = period.label(cube.timeline), period.explanation
    found = TrendProfile(profiles, area, whole, table.reset_index(drop=True), alpha, *described)
    for line in (found.headline, *found.findings):
        job.info(line)
    return found


def _rows(names: np.ndarray, classes: AreaMeans, whole: AreaMeans, alpha: float, min_years: int) -> pd.DataFrame:
    fit = partial(series_trends, like=whole, alpha=alpha, min_years=min_years)
    shares = classes.sums.area / whole.sums.area
    rest = replace(classes, sums=whole.sums - classes.sums)
    # Against the rest, and scaled to the whole: otherwise cloud over the rest would pull the difference towards 0.
    is_rest_seen = (rest.sums.seen > 1e-9 * whole.sums.seen).T
    differences = np.where(is_rest_seen, (1 - shares) * (classes.anomalies - rest.anomalies), np.nan)
    own, against = (pd.DataFrame(fit(values)) for values in (classes.values, differences))
    for trends in (own, against):
        trends["significant"] = significance(trends.p, alpha)
    against.columns = pd.Index(["difference", *(f"difference_{name}" for name in ("low", "high", "p", "significant"))])
    return pd.concat([pd.DataFrame({"class": names, "share": shares, "level": classes.levels}), own, against], axis=1)


def _gradient(
    heights: np.ndarray, bands: AreaMeans, factor: Quantity, alpha: float, min_years: int
) -> tuple[AreaTrend, str]:
    """The trend of the line through the bands' anomalies on each date. Each band weighs as much as its area in view."""
    if len(heights) < 3:
        return AreaTrend(), ""
    step = 10.0 ** np.floor(np.log10(np.ptp(heights)))
    seen, anomalies = bands.sums.seen.T, np.nan_to_num(bands.anomalies)
    with np.errstate(invalid="ignore"):
        offsets = (heights - (seen @ heights / seen.sum(axis=1))[:, None]) / step
        slopes = (seen * offsets * anomalies).sum(axis=1) / (seen * offsets**2).sum(axis=1)
    slopes[np.count_nonzero(seen, axis=1) < 2] = np.nan
    [trend] = series_trends(slopes[:, None], bands, alpha=alpha, min_years=min_years)
    return trend, f"{step:,.10g} {factor.units_label}".strip()
