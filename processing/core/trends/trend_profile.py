"""The trend of each band or class of a factor, and its difference from the whole area's.

A difference is taken on each date before its trend is tested, so the weather that the classes share cancels.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..choices import ALL, month_numbers
from ..cube.cube import Cube
from ..cube.quantity import Quantity
from ..errors import InputError
from ..runtime.job import Job
from .all_year import AllYearFitter
from .area_means import AreaMeans, area_means
from .area_trend import series_trends
from .caveats import warn_about_record
from .factor_classes import factor_zones
from .profile_result import Profile, TrendProfile
from .tested_rows import significance
from .trend_summary import AreaTrend
from .usable_steps import usable_part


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
