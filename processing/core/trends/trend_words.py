"""Plain sentences about trends, for readers who are no statisticians."""

import math

from ..cube.quantity import Quantity
from ..cube.timeline import from_first_month
from ..cube.titles import short_title, theme
from .area_means import AreaMeans
from .trend_summary import AreaTrend, signed
from .trend_units import rate_label

# The calendar module's follow the computer's language.
MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905


def changed(quantity: Quantity, slope: float) -> str:
    """Such as "warmed" or "fell"."""
    return (("cooled", "warmed") if theme(quantity) == "heat" else ("fell", "rose"))[slope > 0]


def subject(quantity: Quantity) -> str:
    """What `changed` is said of, at the start of a sentence."""
    return "The area" if theme(quantity) == "heat" else f"The area's {short_title(quantity)}"


def rate(slope: float, means: AreaMeans) -> str:
    """Without its sign, such as "0.31 °C per decade"."""
    return f"{signed(slope)[1:]} {rate_label(means.quantity, means.timeline.step)}"


def month_words(months: tuple[int, ...]) -> str:
    """Such as "July" or "December to February". Months, unlike "summer", mean the same in both hemispheres."""
    ordered = from_first_month(months)
    names = [MONTH_NAMES[month] for month in ordered]
    is_a_run = len(names) > 1 and (ordered[-1] - ordered[0]) % 12 == len(names) - 1
    return f"{names[0]} to {names[-1]}" if is_a_run else ", ".join(names)


def area_headline(trend: AreaTrend, means: AreaMeans, alpha: float) -> str:
    timeline, who = means.timeline, subject(means.quantity)
    when = f"from {timeline.years[0]} to {timeline.years[-1]}"
    when += f" in {month_words(timeline.months)}" if timeline.months else ""
    if math.isnan(trend.slope):
        return f"{who} has too little data for a trend {when}."
    change = f"{changed(means.quantity, trend.slope)} by {rate(trend.slope, means)}"
    if math.isnan(trend.p):
        return f"{who} {change} {when}, in this forecast."
    if trend.slope_low == trend.slope_high == 0:
        return f"{who} shows no change {when}."
    if trend.p <= alpha:
        return f"{who} {change} {when}, which is unlikely to be chance."
    return f"{who} shows no clear trend {when}: {in_doubt(trend, rate_label(means.quantity, timeline.step))}."


def in_doubt(trend: AreaTrend, units: str) -> str:
    """Of a trend that is not significant. With very few years, its interval may still leave out 0."""
    estimate = f"the best estimate is {signed(trend.slope)} {units}"
    if trend.slope_low > 0 or trend.slope_high < 0:
        return f"{estimate}, but the record is too short to rule out chance"
    return f"{estimate}, but anything from {signed(trend.slope_low)} to {signed(trend.slope_high)} fits the record"


def trend_method(alpha: float) -> str:
    """For the end of a sentence."""
    return (
        "Sen's slope (Sen 1968), with a Mann-Kendall test that allows for autocorrelation and a false discovery rate "
        f"of {alpha * 100:g}% (Benjamini and Hochberg 1995)"
    )
