"""The result of a heat-island analysis, and what it says in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..choices import ALL
from ..cube.colours import NOTHING_FOUND, change_colours
from ..cube.grid import Grid
from ..cube.legend import Category, Legend, Panel
from ..cube.numbers import amount, percent
from ..cube.timeline import Timeline
from ..cube.titles import period_name
from ..drift.period import TrendPeriod
from ..errors import quoted
from ..trends.findings import Findings
from ..trends.trend_summary import AreaTrend, signed
from ..trends.trend_words import trend_method
from .countryside import Role

ROLE_CLASSES = (
    Category(Role.CITY.value, "City", "#b2182b"),
    Category(Role.RURAL.value, "Rural reference", "#00795a"),
    Category(Role.WATER.value, "Water and shore", "#56b4e9"),
    Category(Role.BUILT_UP.value, "Other built-up land", "#e58f65"),
    Category(Role.FRINGE.value, "Too near a town", "#fbe7b2"),
    Category(Role.OTHER_HEIGHT.value, "At another height", "#8073ac"),
    Category(Role.UNUSUAL.value, "Unusual or seldom seen", "#4d4d4d"),
    Category(Role.FAR.value, "Further away", NOTHING_FOUND),
)
_NAMED_CITIES = 5
_STANDS_OUT = 1.1


@dataclass(frozen=True, eq=False)
class HeatIslands(Findings):
    """In every table, `zone` is the city's name. The largest city comes first."""

    series: pd.DataFrame
    """By city and date: intensity, urban, rural, and the shares that were in view."""
    trends: pd.DataFrame
    """By city and season: the mean intensity, and its slope, each with a confidence interval; p and significant."""
    profile: pd.DataFrame
    """By city, season and distance from its edge: the median excess over the countryside."""
    cities: pd.DataFrame
    """Each city's place and size, and those of its rural ring."""
    yearly: dict[str, pd.DataFrame]
    """For each season, the mean intensity as years by cities."""
    maps: dict[str, np.ndarray]
    """`role` and `excess`, thinned evenly to at most a million cells."""
    close_ups: dict[str, tuple[dict[str, np.ndarray], Grid]]
    """The same maps around each of the largest few cities, with their grids."""
    drift: TrendPeriod
    cover_dates: Timeline | None
    has_heights: bool

    @property
    def overall(self) -> pd.DataFrame:
        """The rows of `trends` for the whole record, of the cities that have an intensity."""
        return self.trends[(self.trends.season == ALL) & self.trends.intensity.notna()]

    @property
    def main_city(self) -> str:
        return str(self.overall.zone.iloc[0])

    def trends_of(self, city: str) -> pd.DataFrame:
        """Its rows of `trends` that have an intensity: the whole record's, and then the seasons'."""
        return self.trends[(self.trends.zone == city) & self.trends.intensity.notna()]

    def title_of(self, city: str) -> str:
        """For the start of a sentence."""
        if not city.removeprefix("city ").isdigit():
            return city
        if len(self.cities) == 1:
            return "The city"
        return "The largest city" if city == self.cities.zone[0] else f"City {city.removeprefix('city ')}"

    @property
    def headline(self) -> str:
        row, seasons = self.overall.iloc[0], self.trends_of(self.main_city).iloc[1:]
        side, size = "warmer" if row.intensity >= 0 else "cooler", amount(row.intensity, self.units)
        if row.intensity_low <= 0 <= row.intensity_high:
            text = f"{self.title_of(row.zone)} is on average not clearly warmer or cooler than its countryside"
        else:
            text = f"{self.title_of(row.zone)} is on average {size} {side} than its countryside"
            if len(seasons) > 1:
                peak = seasons.loc[(seasons.intensity * np.sign(row.intensity)).idxmax()]
                if abs(peak.intensity) > _STANDS_OUT * abs(row.intensity):
                    text += f", and {amount(peak.intensity, self.units)} {side} in {self.months_of(peak.season)}"
        if pd.isna(row.significant):
            return f"{text}."
        if not row.significant:
            if not len(changing := seasons[seasons.significant.fillna(0) == 1]):
                return f"{text}; the difference shows no clear trend."
            part = changing.loc[changing.p.idxmin()]
            return (
                f"{text}; it is warming {'faster' if part.slope > 0 else 'more slowly'} than the countryside in "
                f"{self.months_of(part.season)}, by {amount(part.slope, self.rate_label)}, "
                "but not clearly over all seasons together."
            )
        if row.intensity_low > 0:
            way = "growing" if row.slope > 0 else "shrinking"
            return f"{text}; its heat island is {way} by {amount(row.slope, self.rate_label)}."
        way = "warming faster than" if row.slope > 0 else "warming more slowly than"
        return f"{text}; it is {way} the countryside, by {amount(row.slope, self.rate_label)}."

    @property
    def findings(self) -> list[str]:
        row, seasons, lines = self.overall.iloc[0], self.trends_of(self.main_city).iloc[1:], []
        if seasons.intensity.nunique() > 1:
            high, low = (seasons.loc[index] for index in (seasons.intensity.idxmax(), seasons.intensity.idxmin()))
            doubt = "" if low.intensity_high < high.intensity_low else ", but that difference may be chance"
            lines.append(f"The intensity is highest {self._season(high)}, and lowest {self._season(low)}{doubt}.")
        if np.isnan(row.slope):
            lines.append("There are too few usable years for a trend.")
        else:
            lines.append(f"Over all dates, the intensity's trend is {self._trend(row)}.")
        changing = seasons[seasons.significant.fillna(0) == 1]
        if len(changing) == 1:
            lines.append(f"In {self.months_of(changing.season.iloc[0])} it is {self._trend(changing.iloc[0])}.")
        elif len(changing):
            slopes = ", ".join(f"{signed(row.slope)} in {self.months_of(row.season)}" for row in changing.itertuples())
            lines.append(f"{len(changing)} seasons have a significant trend, in {self.rate_label}: {slopes}.")
        elif seasons.p.notna().any():
            lines.append("No single season has a significant trend.")
        built = self.cities.set_index("zone").built_at_first[self.main_city]
        if self.cover_dates is not None and built < 0.95:
            first, last = self.cover_dates.years[[0, -1]]
            lines.append(
                f"{percent(1 - built).capitalize()} of the city of {last} was not yet built-up in {first}, so the "
                "trend includes the warming of that new land."
            )
        return lines + self._about_all_cities()

    def _about_all_cities(self) -> list[str]:
        if len(cities := self.overall) < 2:
            return []
        top = cities.loc[cities.intensity.idxmax()]
        lines = [
            f"Among the {len(cities):,} cities, the median intensity is {signed(cities.intensity.median())} "
            f"{self.units}, and the highest is {signed(top.intensity)} {self.units}, in {quoted([top.zone])}."
        ]
        changing = cities[cities.significant.fillna(0) == 1]
        for way, part in (("rising", changing[changing.slope > 0]), ("falling", changing[changing.slope < 0])):
            if len(part):
                lines.append(f"It is {way} significantly in {quoted(part.zone, _NAMED_CITIES)}.")
        return lines + ["No city has a significant trend."] * bool(cities.p.notna().any() and changing.empty)

    def _season(self, row: Any) -> str:
        return f"in {self.months_of(row.season)} ({f'{signed(row.intensity)} {self.units}'.strip()})"

    def _trend(self, row: Any) -> str:
        return AreaTrend(row.slope, row.slope_low, row.slope_high, row.p).describe(self.rate_label, self.alpha)

    @property
    def method_line(self) -> str:
        line = (
            "The intensity is the city's mean less that of a ring of dry, unbuilt land beyond its suburbs"
            f"{' and at its height' * self.has_heights}, on each date (after Zhou et al. 2015)."
        )
        return line if self.trends.p.isna().all() else f"{line} Its trend is {trend_method(self.alpha)}."

    @property
    def legend(self) -> Legend:
        return Legend.of(
            "Heat island map",
            self.quantity,
            period_name(self.timeline),
            Panel("role", "The city and its rural reference", scale="classes", classes=ROLE_CLASSES),
            Panel("excess", "Excess over the countryside", self.units, colours=change_colours(self.quantity)),
            lead=self.headline,
            note=self.method_line,
        )
