"""What a map of abrupt shifts found: in figures, in sentences and as a legend."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..cube.colours import change_colours
from ..cube.legend import Legend, Panel
from ..cube.numbers import amount
from ..cube.titles import period_name, short_title
from ..drift.period import TrendPeriod
from .findings import Findings
from .trend_summary import p_text

LOCAL = "local_"
"""Begins the names of the bands that compare a cell with the whole area."""
# In simulations, a shift of this many standard errors is found in about four series of five.
_ERRORS_TO_BE_FOUND = 5.5


@dataclass(frozen=True, eq=False)
class AreaShift:
    """The likeliest step of the area as a whole: of the median of its cells' anomalies on each date."""

    year: float
    shift: float
    p: float
    significant: bool
    years: np.ndarray
    yearly_means: np.ndarray
    """NaN where a year has too few values."""

    @property
    def fitted(self) -> np.ndarray:
        """The steady trend in each year, with the step if that is significant."""
        seen = np.isfinite(self.yearly_means)
        step = self.shift * (self.years >= self.year) if self.significant else np.zeros(len(self.years))
        return np.polynomial.Polynomial.fit(self.years[seen], (self.yearly_means - step)[seen], 1)(self.years) + step

    @property
    def detectable_shift(self) -> float:
        """A step in the middle of a trend has a standard error of 4 standard deviations over the root of the years."""
        scatter = (self.yearly_means - self.fitted)[np.isfinite(self.yearly_means)]
        return float(_ERRORS_TO_BE_FOUND * 4 * scatter.std(ddof=2) / np.sqrt(len(scatter)))


@dataclass(eq=False)
class CellShifts:
    """The significant cells, counted by the year of their shift."""

    years: np.ndarray
    rises: np.ndarray
    falls: np.ndarray
    cells: int = 0
    """How many were tested."""
    total_size: float = 0.0

    @classmethod
    def none(cls, years: np.ndarray) -> "CellShifts":
        return cls(years, *np.zeros((2, len(years)), int))

    def add(self, year: np.ndarray, shift: np.ndarray, significant: np.ndarray) -> None:
        self.cells += int(np.isfinite(significant).sum())
        self.total_size += float(np.abs(shift[significant == 1]).sum(dtype=float))
        for counts, chosen in ((self.rises, shift > 0), (self.falls, shift < 0)):
            counts += np.bincount(year[chosen & (significant == 1)].astype(int) - self.years[0], minlength=len(counts))

    @property
    def significant_cells(self) -> int:
        return int(self.rises.sum() + self.falls.sum())

    @property
    def commonest_year(self) -> int:
        return int(self.years[(self.rises + self.falls).argmax()])

    @property
    def share_line(self) -> str:
        return f"{self.significant_cells:,} of {self.cells:,} cells"

    @property
    def when(self) -> str:
        return f"{'most often in' if np.count_nonzero(self.rises + self.falls) > 1 else 'in'} {self.commonest_year}"


@dataclass(frozen=True, eq=False)
class ChangePoints(Findings):
    area: AreaShift
    own: CellShifts
    """Shifts in the cells' own values, which include any that the whole area shares."""
    local: CellShifts
    """Shifts in the cells' differences from the area."""
    maps: dict[str, np.ndarray]
    """The bands, thinned evenly to at most a million cells."""
    drift: TrendPeriod

    @property
    def headline(self) -> str:
        subject, area = short_title(self.quantity), self.area
        if area.significant:
            change = f"{'rose' if area.shift > 0 else 'fell'} abruptly by {amount(area.shift, self.units)}"
            opening, link = f"Over the area as a whole, {subject} {change} in {area.year:.0f}", "and"
        else:
            opening, link = f"Over the area as a whole, {subject} shows no clear abrupt shift", "but"
        if self.own.significant_cells > self.local.significant_cells and not area.significant:
            return f"{opening}, but {self.own.share_line} shifted, {self.own.when}."
        if self.local.significant_cells:
            return f"{opening}, {link} {self.local.share_line} shifted against the rest, {self.local.when}."
        return f"{opening}, and no cell clearly shifted against the rest."

    @property
    def findings(self) -> list[str]:
        return list(filter(None, [self.area_line, self.own_line, self.local_line]))

    @property
    def area_line(self) -> str:
        area = self.area
        if np.isnan(area.year):
            return ""
        if area.significant:
            step = f"{'rise' if area.shift > 0 else 'fall'} of {amount(area.shift, self.units)} in {area.year:.0f}"
            return (
                f"The area's {step} is more than a steady trend and the weather explain ({p_text(area.p)}). A shift "
                "that the whole area shares comes from the climate, or from a change in how the data were measured."
            )
        return (
            f"A steady trend and the weather can explain the area's yearly means ({p_text(area.p)}). They vary "
            f"so much that a shared shift under about {amount(area.detectable_shift, self.units)} can go unnoticed."
        )

    @property
    def own_line(self) -> str:
        if not self.own.significant_cells:
            return "No cell has a significant shift in its own values, which include the weather that the area shares."
        line = f"In their own values, {self.own.share_line} shifted, {self._details(self.own)}."
        if self.area.significant:
            in_step = (self.own.rises if self.area.shift > 0 else self.own.falls)[
                abs(self.own.years - self.area.year) <= 1
            ].sum()
            line += f" Of these, {in_step:,} moved with the whole area, within a year of {self.area.year:.0f}."
        return line

    @property
    def local_line(self) -> str:
        if not self.local.significant_cells:
            return "No cell has a significant shift against the rest of the area."
        return f"Against the rest of the area, {self.local.share_line} shifted, {self._details(self.local)}."

    def _details(self, shifts: CellShifts) -> str:
        size = amount(shifts.total_size / shifts.significant_cells, self.units)
        rises, falls = shifts.rises.sum(), shifts.falls.sum()
        ways = f"{rises:,} up and {falls:,} down," if rises and falls else "up" if rises else "down"
        return f"{shifts.when}: {ways} by {size}" + " on average" * (shifts.significant_cells > 1)

    @property
    def method_line(self) -> str:
        return (
            "One step on top of a steady trend in the yearly means (Wang 2003), allowing for autocorrelation and for "
            f"the search over years (Worsley 1982); false discovery rate {self.alpha * 100:g}%."
        )

    def panels(self, kind: str) -> tuple[Panel, Panel]:
        """The year and the shift, of the cells' own values or of the `LOCAL` ones."""
        words, shifts = (" against the area", self.local) if kind else ("", self.own)
        # Every cell has a likeliest step, often a large one, so those that are not significant stay blank.
        panel = partial(
            Panel, significance=f"{kind}significant", only_significant=True, note=f"{shifts.share_line} significant"
        )
        years = float(shifts.years[0]), float(shifts.years[-1])
        return (
            panel(f"{kind}year", f"First year after the shift{words}", scale="years", limits=years),
            panel(f"{kind}shift", f"Shift{words}", self.units, colours=change_colours(self.quantity)),
        )

    @property
    def legend(self) -> Legend:
        """It opens on the map that has the most to show."""
        counts = {"": self.own.significant_cells, LOCAL: self.local.significant_cells}
        kinds = sorted(filter(counts.get, counts), key=lambda kind: -counts[kind])
        panels = [panel for kind in kinds for panel in self.panels(kind)] or [self.panels("")[0]]
        period = ", ".join(filter(None, [period_name(self.timeline), self.drift.note]))
        return Legend.of("Abrupt shifts", self.quantity, period, *panels, lead=self.headline, note=self.method_line)
