"""What a correlation map found: in figures, in sentences and as a legend."""

from dataclasses import dataclass, replace

import numpy as np

from ..cube.colours import CATEGORIES, DIVERGING, NOTHING_FOUND
from ..cube.legend import Category, Legend, Panel
from ..cube.numbers import amount, percent
from ..cube.steps import MONTHS_IN
from ..cube.titles import as_heading, credit_line, period_name, short_title, theme
from ..errors import counted, in_words
from ..trends.findings import Findings
from .by_season import SeasonLink
from .driver_link import DriverLink

_THEME_COLOURS = {"water": CATEGORIES[0], "vegetation": CATEGORIES[2], "heat": CATEGORIES[3]}


@dataclass(frozen=True, eq=False)
class Correlations(Findings):
    lags: int
    """How many were tried, counting 0."""
    drivers: list[DriverLink]
    maps: dict[str, np.ndarray]
    """The bands, thinned evenly to at most a million cells."""

    @property
    def explained(self) -> float:
        """The share of the anomalies' variance that the drivers explain together, in the average cell."""
        shares = self.maps["explained"][np.isfinite(self.maps["explained"])]
        return float(shares.mean(dtype=float)) if len(shares) else 0.0

    @property
    def leader(self) -> DriverLink | None:
        """The driver that is dominant in the most cells, if any is significant."""
        leader = max(self.drivers, key=lambda link: link.dominant)
        return leader if leader.dominant else None

    def _direction(self, *, up: bool) -> str:
        return (("lower", "higher"), ("cooler", "warmer"))[theme(self.quantity) == "heat"][up]

    def _in_season(self, link: DriverLink, season: SeasonLink) -> str:
        direction = self._direction(up=season.positive > season.negative)
        return (
            f"in {self.months_of(season.season)} it is {direction} in about {season.share:.0%} of the cells "
            f"when {link.title} is higher than usual"
        )

    @property
    def headline(self) -> str:
        subject, leader, step = short_title(self.quantity), self.leader, self.timeline.step
        hidden = [(link, season) for link in self.drivers for season in link.hidden_seasons]
        widest = max(hidden, key=lambda pair: pair[1].share, default=None)
        if widest and widest[1].share > 2 * max(link.significant_cells / link.cells for link in self.drivers):
            little = f"{subject} has little link with {widest[0].title}"
            return f"Over the whole year, {little}, but {self._in_season(*widest)}."
        subject = as_heading(subject, self.quantity)
        if leader is None:
            titles = in_words((link.title for link in self.drivers), conjunction="or")
            return f"{subject} shows no clear link with {titles}, once the seasons and the trends are taken out."
        most, fewest = max(leader.positive, leader.negative), min(leader.positive, leader.negative)
        up, are_several = leader.positive >= leader.negative, len(self.drivers) > 1
        link = f"{self._direction(up=up)} in {percent(most / leader.cells)} of the cells"
        link += f" and {self._direction(up=not up)} in {percent(fewest / leader.cells)}" * (fewest > 0)
        closest = f" goes most closely with {leader.title}, and" * are_several
        explains = "the drivers together explain" if are_several else "this explains"
        return (
            f"{subject}{closest} is {link} when {leader.title} is higher than usual; "
            f"{explains} {percent(self.explained)} of an average cell's ups and downs from {step} to {step}."
        )

    @property
    def findings(self) -> list[str]:
        """One for each driver."""
        return [self.driver_line(link) for link in self.drivers]

    def driver_line(self, link: DriverLink) -> str:
        line = self._over_the_year(link)
        if link.hidden_seasons:
            seasons = ", and ".join(self._in_season(link, season) for season in link.hidden_seasons[:2])
            line += f" A single season shows more about {short_title(self.quantity)}: {seasons}."
        return line

    def _over_the_year(self, link: DriverLink) -> str:
        step = self.timeline.step
        if not link.significant_cells:
            return f"{link.heading} has no significant link in any of {link.cells:,} cells."
        size = amount(link.usual_effect, self.units)
        where = f"In {max(link.positive, link.negative):,} of them" if link.positive and link.negative else "There"
        line = (
            f"{link.heading} has a significant link in {link.share_line}. {where}, {short_title(self.quantity)} is "
            f"{size} {self._direction(up=link.usual_effect > 0)} in a {step} of high {link.title} (one standard "
            "deviation above normal)."
        )
        if self.lags > 1:
            lag = int(link.lag_counts.argmax())
            when = f"{counted(lag, step)} later" if lag else f"in the same {step}"
            line += f" The link is most often strongest {when}."
        return line

    @property
    def method_line(self) -> str:
        kind = "Partial correlation" if len(self.drivers) > 1 else "Correlation"
        search = f", and for the search over {self.lags} lags" * (self.lags > 1)
        return (
            f"{kind} of detrended anomalies by {self.timeline.step}, allowing for autocorrelation (Bartlett 1935) and "
            f"unequal variance (White 1980){search}; false discovery rate {self.alpha * 100:g}%."
        )

    @property
    def dominant_panel(self) -> Panel:
        classes, taken = [Category(0, "No significant driver", NOTHING_FOUND)], set()
        for number, link in enumerate(self.drivers, 1):
            colour = next(c for c in (_THEME_COLOURS.get(theme(link.quantity)), *CATEGORIES) if c and c not in taken)
            taken.add(colour)
            classes.append(Category(number, link.heading, colour))
        return Panel("dominant", "Dominant driver", scale="classes", classes=tuple(classes))

    def r_panel(self, link: DriverLink) -> Panel:
        return Panel(
            f"{link.name}_r",
            f"Correlation with {link.title}",
            "partial r" if len(self.drivers) > 1 else "r",
            colours=DIVERGING["other"],
            limits=(-1.0, 1.0),
            significance=f"{link.name}_significant",
            note=f"{link.share_line} significant",
        )

    def lag_panel(self, link: DriverLink) -> Panel:
        return Panel(
            f"{link.name}_lag",
            f"Delay after {link.title}",
            "months",
            "sequential",
            limits=(0.0, float((self.lags - 1) * MONTHS_IN[self.timeline.step])),
            significance=f"{link.name}_significant",
            only_significant=True,
        )

    @property
    def legend(self) -> Legend:
        panels = [self.dominant_panel] * (len(self.drivers) > 1) + [self.r_panel(link) for link in self.drivers]
        period = period_name(self.timeline)
        legend = Legend.of("Drivers", self.quantity, period, *panels, lead=self.headline, note=self.method_line)
        credits = dict.fromkeys(credit_line(link.quantity) for link in self.drivers)
        further = " ".join(line for line in credits if line not in legend.note)
        return replace(legend, note=f"{legend.note} {further.replace('Data:', 'Driver:')}".strip())

    @property
    def tags(self) -> dict[str, str]:
        numbered = ", ".join(f"{number}={link.name}" for number, link in enumerate(self.drivers, 1))
        return {"dominant": f"0=none, {numbered}", **self.legend.tags}
