"""The trends of a table's zones, and what they say in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..choices import ALL
from ..cube.legend import Legend
from ..cube.numbers import zones_by_sign
from ..cube.result_titles import covered_season
from ..cube.titles import short_period
from ..read.series.series import Series
from .trend_summary import UNTESTED, TrendSummary
from .usable_steps import ComparedSlope


@dataclass(frozen=True, eq=False)
class ZoneTrends:
    table: pd.DataFrame
    summary: TrendSummary
    """Of the whole year."""
    series: Series
    """The series less their seasonal cycles, about their own levels."""
    compared: list[ComparedSlope]
    """Empty unless the record has orbit drift."""
    geometry: np.ndarray | None = None
    """Each row's polygon."""
    crs: str = ""

    @property
    def whole_season(self) -> str:
        """What the season "all" covers, such as "JJA". It is empty if that is the whole year."""
        return covered_season(self.series.timeline)

    def season_label(self, season: str) -> str:
        if season != ALL:
            return season
        return self.whole_season or ("yearly values" if self.series.timeline.step == "year" else "whole year")

    @property
    def legend(self) -> Legend:
        what = "Zone trends" + " of the forecast" * bool(self.series.quantity.origin)
        # The summary's period also says what was done about orbit drift.
        years, *remarks = short_period(self.summary.period).split(", ")
        period = ", ".join(filter(None, dict.fromkeys([years, *self.whole_season.split(", "), *remarks])))
        return Legend.of(what, self.series.quantity, period)

    @property
    def headline(self) -> str:
        """It says which season each count is of."""
        by_season = dict(list(self.table.groupby("season", sort=False)))
        whole, summary = by_season.pop(ALL), self.summary
        when = f"In {self.whole_season}" if self.whole_season else f"Over the {self.season_label(ALL)}"
        median = f"median slope of all zones is {summary.median_slope:+.3g} {summary.rate_label}"
        if summary.test == UNTESTED:
            return f"{when}, the {median}. This is a forecast's trend, so it is not tested."
        text = f"{when}, the trend is significant in {_count(whole)}. The {median}."
        found = [f"{name} in {_count(rows)}" for name, rows in by_season.items() if rows.significant.any()]
        if len(by_season) > 1 and not found:
            return f"{text} No single season has a significant trend in any zone."
        only = "only " * (len(found) < len(by_season))
        return f"{text} By season, it is significant {only}for {'; for '.join(found)}." if len(by_season) > 1 else text


def _count(rows: pd.DataFrame) -> str:
    return zones_by_sign(rows.slope[rows.significant.fillna(0) == 1], rows.p.count(), "rising", "falling")
