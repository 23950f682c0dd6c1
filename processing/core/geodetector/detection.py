"""The result of a GeoDetector analysis, and its finding in words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ..choices import ALL
from ..errors import listing
from .strata import Factor


@dataclass(frozen=True, eq=False)
class Detection:
    """GeoDetector's tables. docs/tools.md gives their fields."""

    target: str
    is_spatial: bool
    """Whether p allows for spatial autocorrelation."""
    factors: pd.DataFrame
    interactions: pd.DataFrame
    risk: pd.DataFrame
    risk_tests: pd.DataFrame
    ecological: pd.DataFrame
    search: pd.DataFrame
    unit: str
    """What `n` counts: cells or rows."""
    title: str
    """What the target is called in a sentence."""
    described: Mapping[str, Factor]
    alpha: float
    region_titles: Mapping[str, str] = field(default_factory=dict)
    """The names of regions that are a known product's codes."""

    @property
    def titles(self) -> dict[str, str]:
        """What each factor is called in a sentence."""
        return {name: factor.title or name for name, factor in self.described.items()}

    @property
    def headline(self) -> str:
        """It begins with what is significant, and credits no other factor with explaining anything."""
        rows = [row for row in self.factors.itertuples() if not math.isnan(row.q)]
        tested, titles = sorted((row for row in rows if row.region == ALL), key=lambda row: -row.q), self.titles
        if not tested:
            return "No factor could be tested over the whole area."
        clear, others = [row for row in tested if row.significant], [row for row in tested if not row.significant]
        if not clear:
            text = (
                f"No factor explains significantly more of the pattern than chance would. The highest q is that of "
                f"{titles[others[0].factor]} ({others[0].q:.2f}), and an unrelated factor could reach it too."
            )
        else:
            shares = listing((f"{titles[row.factor]} ({row.q:.0%})" for row in clear), 5)
            text = (
                f"One factor explains a significant share of the variance: {shares}."
                if len(clear) == 1
                else f"{len(clear)} factors explain a significant share of the variance, and may overlap: {shares}."
            )
            if others:
                text += f" Not significant: {listing((titles[row.factor] for row in others), 5)}."
        if regions := {row.region for row in rows} - {ALL}:
            explained = regions & {row.region for row in rows if row.significant}
            text += f" At least one factor is significant in {len(explained):,} of {len(regions):,} regions."
        return text
