"""The result of a hot-spot analysis, and what it says in words."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..cube.colours import NOTHING_FOUND, change_colours
from ..cube.legend import Category, Legend, Panel
from ..cube.numbers import amount, percent
from ..cube.titles import period_name
from ..drift.period import TrendPeriod
from ..errors import quoted
from ..trends.findings import Findings
from ..trends.trend_summary import significance_line
from ..trends.trend_words import trend_method
from .distances import position_text
from .ground import is_in_degrees
from .hot_classes import CLASSES, EMERGING, INTENSIFYING
from .hot_places import GETTING_HOTTER, HOT

BANDS = ("class", "excess", "slope", "slope_low", "slope_high", "p", "significant", "n", "reference")
REFERENCE_CLASSES = (Category(1, "Counts in the reference", "#009e73"), Category(0, "Left out", NOTHING_FOUND))
_NAMED_ZONES = 3


class Reference(NamedTuple):
    """What the cells were compared with."""

    polygons: str
    """The name of the user's layer, or empty."""
    radius_km: float
    """Infinite for the whole map, and for polygons."""
    lapse_rate: float | None
    """For a kilometre of height. None where heights were not known."""
    has_land_cover: bool

    @property
    def name(self) -> str:
        if self.polygons:
            return "the reference area"
        return f"the land within {self.radius_km:g} km" if np.isfinite(self.radius_km) else "the area's typical land"


@dataclass(frozen=True, eq=False)
class HotSpotMap(Findings):
    drift: TrendPeriod
    threshold: float
    reference: Reference
    cells: int
    significant_cells: int
    """Those whose excess has a significant trend."""
    classes: pd.DataFrame
    """By class code: class, cells, share, area_km2, and the mean excess and slope."""
    zones: pd.DataFrame | None
    """The hottest first: zone, cells, area_km2, excess, slope, and the shares that are hot and getting_hotter."""
    patches: pd.DataFrame
    """The main areas of each kind: area_km2, excess, slope, and the place and the excess of each one's peak."""
    maps: dict[str, np.ndarray]
    """Bands thinned evenly to at most a million cells."""

    @property
    def hot_share(self) -> float:
        return float(self.classes.share[self.classes.index > 0].sum())

    @property
    def getting_hotter_share(self) -> float:
        """Of intensifying and emerging hot spots."""
        return float(self.classes.share[[INTENSIFYING, EMERGING]].sum())

    @property
    def _hotter(self) -> str:
        return "hotter" if is_in_degrees(self.quantity) else "higher"

    @property
    def headline(self) -> str:
        hotter, reference = self._hotter, self.reference.name
        if not self.hot_share:
            return f"No place is clearly {hotter} than {reference} by {self.threshold:g} {self.units}".strip() + (
                "." if self.quantity.origin else ", and no hot spot is emerging."
            )
        hot = self.classes[self.classes.index > 0]
        excess = amount((hot.excess * hot.share).sum() / self.hot_share, self.units)
        whole = "the land" if self.reference.has_land_cover else "the area"
        start = f"Hot spots cover {percent(self.hot_share)} of {whole} and average {excess} above {reference}"
        if self.quantity.origin:
            return f"{start}."
        if not self.getting_hotter_share:
            return f"{start}; nowhere is that lead clearly growing."
        return f"{start}; that lead is clearly growing in {percent(self.getting_hotter_share)} of {whole}."

    @property
    def findings(self) -> list[str]:
        hotter = self._hotter
        lines = [
            f"The main hot area {self._place(patch)}. It averages {amount(patch.excess, self.units)} above "
            f"{self.reference.name}, and reaches {amount(patch.peak_excess, self.units)}."
            for patch in self.patches[self.patches.kind == HOT].head(1).itertuples()
        ]
        for patch in self.patches[self.patches.kind == GETTING_HOTTER].head(1).itertuples():
            latest = patch.excess + patch.slope * np.ptp(self.timeline.decimal_years) / 20
            lines.append(
                f"The main area that is getting {hotter} {self._place(patch)}. It gains "
                f"{amount(patch.slope, self.rate_label)} on that reference, "
                f"and ends the record {amount(latest, self.units)} above it."
            )
        if self.zones is not None:
            if (self.zones.hot >= 0.5).any():
                lines.append(f"Hot spots cover most of {quoted(self.zones.zone[self.zones.hot >= 0.5], _NAMED_ZONES)}.")
            if len(rising := self.zones[self.zones.getting_hotter >= 0.01].nlargest(_NAMED_ZONES, "getting_hotter")):
                shares = (f"{quoted([row.zone])} ({percent(row.getting_hotter)})" for row in rising.itertuples())
                lines.append(f"The share that is getting {hotter} is largest in {', '.join(shares)}.")
        if not self.quantity.origin:
            count = f"{self.significant_cells:,}" if self.significant_cells else "None"
            lines.append(
                f"{count} of the {self.cells:,} cells have a trend that differs significantly from the reference's."
            )
        return lines

    def _place(self, patch: Any) -> str:
        where = f"peaks in the {patch.where} of the map"
        if not self.grid.crs:
            return where
        position = position_text(patch.longitude, patch.latitude, self.grid)
        return f"covers {amount(patch.area_km2, 'km²')}, and {where}, at {position}"

    @property
    def significance_line(self) -> str:
        return significance_line(self.significant_cells, self.cells, is_tested=not self.quantity.origin)

    @property
    def method_line(self) -> str:
        height = ", allowing for height" if self.reference.lapse_rate else ""
        line = f"On each date, each cell is compared with {self.reference.name}{height}. The trend of the difference is"
        if self.quantity.origin:
            return f"{line} Sen's slope (Sen 1968)."
        return f"{line} {trend_method(self.alpha)}."

    @property
    def legend(self) -> Legend:
        colours, significance = change_colours(self.quantity), "" if self.quantity.origin else "significant"
        return Legend.of(
            "Hot spots",
            self.quantity,
            period_name(self.timeline),
            Panel("class", "Class", scale="classes", classes=CLASSES),
            Panel("excess", f"Excess over {self.reference.name}", self.units, colours=colours),
            Panel(
                "slope",
                "Trend of the excess",
                self.rate_label,
                colours=colours,
                significance=significance,
                note=self.significance_line,
            ),
            lead=self.headline,
            note=self.method_line,
        )
