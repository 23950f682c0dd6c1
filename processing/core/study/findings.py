"""A study's findings, in plain sentences. Each is computed, and "clear" always means significant."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..choices import ALL
from ..cube.numbers import percent
from ..errors import counted, in_words, quoted
from ..geodetector.detection import Detection
from ..heat.hot_spot_result import HotSpotMap
from ..maps.of_cubes import span_name
from ..trends.caveats import YEARS_FOR_CLIMATE
from ..trends.trend_map import MappedTrend
from ..trends.trend_words import month_words
from .analyses import Analyses
from .record import Record
from .words import ALPHA, CONFIDENCE, degrees, level, rate
from .zones import ZoneResults

LABELS = {
    "trend": "Trend",
    "mean": "Average",
    "seasons": "Seasons",
    "zones": "Zones",
    "hot_spots": "Hot spots",
    "heat_island": "Heat island",
    "breaks": "Abrupt shifts",
    "drivers": "Drivers",
    "outlook": "Outlook",
    "quality": "Data",
}
SYNTHETIC = "These data are synthetic: none of the values was observed."
_LEAST_RANGE = 0.3
"""Degrees. A smaller range between months or places is not worth a sentence."""


class Finding(NamedTuple):
    section: str
    """A key of LABELS."""
    text: str


def findings_of(found: Analyses) -> list[Finding]:
    """The most important first. A section with no input has none."""
    texts = {
        "trend": trend_finding(found),
        "mean": mean_finding(found.record),
        "seasons": found.seasons and found.seasons.headline,
        "zones": found.zones and zones_finding(found.zones),
        "hot_spots": found.hot_spots and hot_spots_finding(found.hot_spots),
        "heat_island": found.heat_islands and found.heat_islands.headline,
        "breaks": found.breaks and found.breaks.headline,
        "drivers": drivers_finding(found),
        "outlook": outlook_finding(found),
        "quality": quality_finding(found),
    }
    problems = {section: messages[0] for section, messages in found.problems.items()}
    return [Finding(name, str(text)) for name in LABELS if (text := texts.get(name) or problems.get(name))]


def _together(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def trend_finding(found: Analyses) -> str:
    if not (trend := found.trend):
        return ""
    years = trend.means.timeline.year_count
    return _together(
        trend.headline,
        _clear_cells(trend) if trend.summary.cells > 1 else "",
        f"The change was not steady: every trend here includes an abrupt shift in {found.shift_year}."
        * bool(found.shift_year),
        f"Over only {years} years, any trend mostly reflects the weather." * (years < YEARS_FOR_CLIMATE),
        "The satellite's orbit has drifted, which puts a false change into every trend here." * found.has_drift,
    )


def _clear_cells(trend: MappedTrend) -> str:
    if not trend.summary.significant_cells:
        return "No single cell has a clear trend."
    drawn = trend.map()
    slopes, cells = drawn["slope"][drawn["significant"] == 1], np.count_nonzero(np.isfinite(drawn["slope"]))
    counts = sorted([(np.count_nonzero(slopes > 0), "warming"), (np.count_nonzero(slopes < 0), "cooling")])
    (fewer, other_way), (more, way) = counts
    if not more:  # A large map is thinned, which can miss a few cells.
        return f"The trend is clear in {counted(trend.summary.significant_cells, 'cell')}."
    rest = f", and {other_way} in {percent(fewer, cells)}" * bool(fewer)
    return f"{way.capitalize()} is clear in {percent(more, cells)} of the map's cells{rest}."


def mean_finding(record: Record) -> str:
    quantity, months = record.means.quantity, record.means.timeline.months
    when = f" in {month_words(months)}" if months else ""
    text = f"The area averages {degrees(record.level, quantity)}{when}"
    if record.is_under_a_year:
        text = f"For {span_name(record.means.timeline)} alone, the area averages {degrees(record.level, quantity)}"
    if (monthly := record.monthly).max() - monthly.min() >= _LEAST_RANGE:
        coolest, warmest = (
            f"{degrees(monthly[month], quantity)} in {month_words((month,))}"
            for month in (monthly.idxmin(), monthly.idxmax())
        )
        text += f", from {coolest} to {warmest}"
    low, high = record.spread
    places = f"Nine places in ten average between {level(low)} and {degrees(high, quantity)}."
    return _together(f"{text}.", places * (record.cells >= 10 and high - low >= _LEAST_RANGE))


def extreme_years(record: Record) -> str:
    if (yearly := record.yearly).empty:
        return ""
    warmest, coolest = (
        f"{year} ({degrees(yearly[year], record.means.quantity)})" for year in (yearly.idxmax(), yearly.idxmin())
    )
    return f"The warmest year was {warmest}, and the coolest was {coolest}."


def zones_finding(zones: ZoneResults) -> str:
    table, quantity = zones.table, zones.quantity
    warmest, coolest = (
        f"{quoted([row.zone])} ({degrees(row.mean, quantity)}"
        + (f", in the {percent(row.covered)} of it that has data)" if row.covered < 0.5 else ")")
        for row in table.iloc[[0, -1]].itertuples()
    )
    if len(table) == 1:
        text = f"One zone has data: {warmest}."
    elif np.ptp(table["mean"].to_numpy()) < _LEAST_RANGE:
        text = f"The {len(table):,} zones are about equally warm, near {degrees(table['mean'].mean(), quantity)}."
    else:
        text = f"Of the {len(table):,} zones, the warmest is {warmest} and the coolest is {coolest}."
    if not table.p.count():
        return text
    clear = table[table.significant.fillna(0) == 1]
    groups = [_changing(clear[sign * clear.slope > 0], word, zones) for sign, word in ((1, "warming"), (-1, "cooling"))]
    return _together(text, *groups) if any(groups) else f"{text} No zone has a clear trend."


def _changing(rows: pd.DataFrame, word: str, zones: ZoneResults) -> str:
    if rows.empty:
        return ""
    first = rows.loc[rows.slope.abs().idxmax()]
    name, speed = quoted([first.zone]), rate(first.slope, zones.quantity)
    if len(zones.table) == 1:
        return f"It is clearly {word}, at {speed}."
    if len(rows) == 1:
        return f"One zone is clearly {word}: {name}, at {speed}."
    opening = (
        f"All the zones are clearly {word}"
        if len(rows) == len(zones.table)
        else f"{word.capitalize()} is clear in {len(rows):,} zones"
    )
    return f"{opening}; the largest estimate is for {name}, at {speed}."


def hot_spots_finding(spots: HotSpotMap) -> str:
    height = "No elevation was given, so a place may count as hot only because it lies low."
    return _together(spots.headline, height * bool(spots.hot_share and spots.reference.lapse_rate is None))


def drivers_finding(found: Analyses) -> str:
    """A trend by class is worth the front page only if it differs, or if there is nothing else to say."""
    text = _together(_pattern_finding(found), found.correlations.headline if found.correlations else "")
    return _together(
        text, *(item.headline for item in found.profiles if item.profiles[0].has_differences(ALPHA) or not text)
    )


def ranked_factors(pattern: Detection) -> pd.DataFrame:
    return pattern.factors[pattern.factors.region == ALL].dropna(subset="q").sort_values("q", ascending=False)


def _pattern_finding(found: Analyses) -> str:
    if not (pattern := found.pattern):
        return ""
    tested = ranked_factors(pattern)
    if (clear := tested[tested.significant]).empty:
        names = in_words((pattern.titles[name] for name in tested.factor), conjunction="or")
        return f"Why some places are warmer than others is not clearly explained by {names}."
    first, *others = clear.itertuples()
    text = f"Of the differences in temperature between places, {pattern.titles[first.factor]} accounts for "
    shares = [percent(first.q), *(f"{pattern.titles[row.factor]} for {percent(row.q)}" for row in others)]
    text += in_words(shares) + ("; these shares overlap." if others else ".")
    # Left unsaid, a larger share in the table would seem to contradict this.
    if larger := [pattern.titles[name] for name in tested.factor[tested.q > first.q]]:
        text += f" The match with {in_words(larger)} is closer, but may be chance."
    return text


def outlook_finding(found: Analyses) -> str:
    if not (found.outlook and found.trend):
        return ""
    quantity, last = found.record.means.quantity, found.outlook.table.iloc[-1]
    (low, high), months = found.outlook.interval, found.record.means.timeline.months
    year = f"{found.outlook.year}" + f" ({month_words(months)})" * bool(months)
    span = f"between {level(low)} and {degrees(high, quantity)} ({CONFIDENCE} prediction interval)"
    ahead = f"{len(found.outlook.table) - 1} years after the record"
    if found.trend.summary.area.p > ALPHA:
        return (
            "The record does not show which way the area is heading. If it goes on as before, the mean of "
            f"{year}, {ahead}, would lie {span}."
        )
    difference = last.level - found.record.level
    return (
        f"If the trend goes on, a usual year around {year}, {ahead}, would average {degrees(last.level, quantity)}, "
        f"which is {degrees(abs(difference), quantity)} {'above' if difference > 0 else 'below'} the record's mean. "
        f"That year itself would lie {span}."
    )


def quality_finding(found: Analyses) -> str:
    record, quantity = found.record, found.record.means.quantity
    timeline, in_view = record.means.timeline, record.in_view[record.in_view > 0]
    seen, years = float(in_view.mean()), timeline[in_view.index.to_numpy()].year_count
    gaps = (
        f"On the average date, {percent(seen)} of the mapped area has a value."
        if seen < 1 - 1e-9
        else "On each, the whole mapped area has a value."
    )
    basis = f"The study rests on {counted(len(in_view), 'date')} in {counted(years, 'year')}. {gaps}"
    if len(in_view) == 1:
        basis = "The study rests on a single date. Places with no value on it, as under cloud, are left out."
    return _together(
        SYNTHETIC * record.is_synthetic,
        basis,
        "These are temperatures of the surface, not of the air." * (quantity.standard_name == "surface_temperature"),
        "Gaps were filled with estimates." * bool(quantity.gaps_filled),
        f"The period is {found.drift.label(timeline)}." * bool(found.drift.note),
    )
