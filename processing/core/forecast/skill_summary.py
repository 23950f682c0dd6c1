"""The backtest over all places, and its plain answer: is the forecast better than a simple method?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..cube.quantity import Quantity
from ..cube.result_titles import covered_season
from ..errors import InputError, in_words
from ..runtime.job import Job
from .backtest import SMALLEST_GAIN
from .blend import BLENDED, FEWEST_ORIGINS
from .block_forecaster import BlockForecaster
from .forecasts import MAIN_TARGET, SCORED, Totals
from .hindcast import METHODS, NETWORK
from .squared_errors import clear_gain
from .thirds import Outlook

BETTER, SAME, WORSE = "better", "no clear difference", "worse"
METHOD_WORDS = {
    "network": "the network",
    "climatology": "the usual value",
    "trend": "the usual value with its trend",
    "damped": "damped persistence",
    "persistence": "persistence",
}
_SIMPLE, _USUAL = METHODS[NETWORK + 1 :], ("climatology", "trend")
_MOST_SPANS = 4
_NEGLIGIBLE = 0.01
"""An anomaly below this share of the typical error is not stated."""


@dataclass(frozen=True, eq=False)
class SkillSummary:
    forecaster: BlockForecaster
    totals: Totals
    quantities: Sequence[Quantity]
    """Of each target."""
    places: str
    """What to call them: cells or zones."""

    @property
    def period(self) -> str:
        """The forecast's, such as "2026-01 to 2026-12" or "2026 to 2030, JJA"."""
        axis = self.forecaster.axis
        ends = self.forecaster.future[np.array([0, -1])]
        span = " to ".join(dict.fromkeys(axis.step_names(ends)))
        return f"{span}, {covered_season(ends) if axis.step == 'year' else ''}".rstrip(", ")

    @property
    def count(self) -> int:
        return round(self.totals.weights.sum())

    def table(self, target: int = MAIN_TARGET) -> pd.DataFrame:
        """A row for each lead that the backtest reaches, with each method's RMSE over all places."""
        squares, counts = self.totals.squares[:, target], self.totals.counts[target]
        rows = []
        for lead in np.flatnonzero((counts > 0).sum(axis=0) >= FEWEST_ORIGINS):
            by_origin = dict(zip(SCORED, squares[:, counts[:, lead] > 0, lead], strict=True))
            rmse = {name: float(np.sqrt(sums.sum() / counts[:, lead].sum())) for name, sums in by_origin.items()}
            best, usual = (min(names, key=rmse.__getitem__) for names in (_SIMPLE, _USUAL))
            judged = {
                "against_best": _compare(by_origin["forecast"], by_origin[best]),
                "against_usual": _compare(by_origin["forecast"], by_origin[usual]),
                **{f"against_{name}": _compare(by_origin["network"], by_origin[name]) for name in _USUAL},
            }
            rows.append({"lead": int(lead) + 1, **rmse, "best": best, "usual": usual, **judged})
        verdicts = [f"against_{name}" for name in ("best", "usual", *_USUAL)]
        return pd.DataFrame(rows, columns=["lead", *SCORED, "best", "usual", *verdicts])

    @property
    def headline(self) -> str:
        """One sentence. Without a network the forecast is the simple methods' own, so it faces the usual value."""
        if (table := self.table()).empty:
            record = "The record after the model's training" if self.forecaster.first_unseen else "The record"
            return f"{record} is too short for a backtest, so the skill is unknown and the intervals are estimates."
        return self._against(table, "best" if self.forecaster.model.has_network else "usual")

    def _against(self, table: pd.DataFrame, rival: str) -> str:
        first, step, units = table.iloc[0], self.forecaster.axis.step_noun, self._units
        words = METHOD_WORDS[first[rival]]
        name = "the best simple method" if rival == "best" else words
        return (
            f"The forecast is {_by_lead(table, f'against_{rival}', name, step)}: its typical error "
            f"{_ahead([first['lead']], step)} is {first['forecast']:#.3g}{units}, "
            f"against {first[first[rival]]:#.3g}{units}" + (f" for {words}." if rival == "best" else ".")
        )

    @property
    def _units(self) -> str:
        return f" {self.quantities[MAIN_TARGET].units_label}".rstrip()

    @property
    def reach_line(self) -> str:
        """How far the forecast beats the usual value, if the headline does not say, and how far it was tested."""
        if (table := self.table()).empty:
            return ""
        step, reach, lines = self.forecaster.axis.step_noun, table["lead"].max(), []
        if self.forecaster.model.has_network and table["best"].iloc[0] not in _USUAL:
            lines.append(f"It is {_by_lead(table, 'against_usual', METHOD_WORDS[table['usual'].iloc[0]], step)}.")
        if self.forecaster.leads[-1] > reach:
            lines.append(f"Beyond {_ahead([reach], step)}, the forecast is not tested.")
        return " ".join(lines)

    @property
    def outlook(self) -> pd.DataFrame:
        """A row for each forecast step, with the mean of each field of Outlook over the places."""
        with np.errstate(invalid="ignore"):
            means = self.totals.outlooks / self.totals.outlook_counts
        steps = self.forecaster.axis.step_names(self.forecaster.future)
        return pd.DataFrame(means.T, steps, Outlook._fields).dropna(subset="anomaly")

    @property
    def outlook_line(self) -> str:
        if (outlook := self.outlook).empty:
            return ""
        first, mean = outlook.iloc[0], f"On average over the {self.places}, the" if self.count > 1 else "The"
        size = np.format_float_positional(abs(first["anomaly"]), 2, fractional=False, trim="-")
        where = f"{size}{self._units} {'below' if first['anomaly'] < 0 else 'above'}"
        if abs(first["anomaly"]) <= _NEGLIGIBLE * self.table()["forecast"].min():
            where = "at"
        text = f"{mean} forecast for {first.name} is {where} the normal of {self.forecaster.normal.label}."
        if np.isnan(first["chance_above"]):
            return text
        return (
            f"{text} The chance of a value in the upper third of those years is {first['chance_above']:.0%}, "
            f"and in the lower third {first['chance_below']:.0%}."
        )

    @property
    def blend_line(self) -> str:
        if self.forecaster.model.has_network and not self.forecaster.fallback:
            return "FALLBACK is off, so every forecast is the network's alone."
        shares = sorted(zip(self.totals.weights / self.count, BLENDED, strict=True), reverse=True)
        parts = ", ".join(f"{share:.0%} {METHOD_WORDS[name]}" for share, name in shares if share >= 0.005)
        return f"{_ahead([1], self.forecaster.axis.step_noun).capitalize()}, the forecast is made of: {parts}."

    @property
    def sample_line(self) -> str:
        if not (stand_in := self.forecaster.stand_in):
            return ""
        return (
            f"The network was backtested on {stand_in.cells:,} evenly spread cells, and the simple methods on every "
            "cell. The network's errors at each cell are estimated from these."
        )

    @property
    def ensemble_line(self) -> str:
        table, members = self.table(), self.forecaster.members
        if not self.totals.ensemble.any() or table.empty:
            return ""
        reached = np.isin(self.forecaster.leads, table["lead"])
        spread = np.sqrt(self.totals.ensemble[reached].mean() / self.count)
        error = np.sqrt((table["network"][table["lead"].isin(self.forecaster.leads)] ** 2).mean())
        return (
            f"The {members} members spread by {spread:.3g}, which is {spread / error:.0%} of the backtest's error "
            f"({error:.3g}). The prediction interval comes from the backtest."
        )

    def announce(self, name: str, job: Job) -> None:
        card = self.forecaster.card
        if not self.count:
            raise InputError(
                f"{name} has too many gaps: the model {card.name} needs about {card.sequencing.history} years of "
                f"values up to the origin, and none of its {self.places} has them."
            )
        lines = self.outlook_line, self.headline, self.reach_line, self.blend_line, self.sample_line, self.ensemble_line
        for line in filter(None, lines):
            job.info(line)
        outside = zip(card.inputs, self.totals.outside, strict=True)
        if flagged := [f"{channel.title} in {count:,.0f}" for channel, count in outside if count]:
            job.warn(
                f"Some recent values are outside the model's training range: {in_words(flagged)} of {self.count:,} "
                f"{self.places}. SKILL marks them as outside."
            )


def _compare(squares: np.ndarray, others: np.ndarray) -> str:
    """From the sums of squares at each origin."""
    one, other, known = np.array([squares, others, np.ones(len(squares))], np.float32)[:, None, :, None, None]
    gain = clear_gain(one, other, known, known.sum(axis=1)).item()
    return BETTER if gain > SMALLEST_GAIN else WORSE if gain < -SMALLEST_GAIN else SAME


def _ahead(leads: Any, step: str) -> str:
    """Such as "1 month ahead" or "2 to 9 and 12 months ahead"."""
    runs = np.split(np.asarray(leads), np.flatnonzero(np.diff(leads) > 1) + 1)
    spans = [f"{run[0]}" if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    listed = in_words(spans)
    if len(spans) > _MOST_SPANS:
        return f"at {len(leads)} of the leads from {leads[0]} to {leads[-1]} {step}s ahead"
    return f"one {step} ahead" if listed == "1" else f"{listed} {step}s ahead"


def _by_lead(table: pd.DataFrame, column: str, rival: str, step: str) -> str:
    """Such as "better than the usual value 1 to 3 months ahead, and about as good at the other leads"."""
    leads = {word: table["lead"][table[column] == word].to_numpy() for word in (BETTER, WORSE)}
    found = [(word, _ahead(some, step)) for word, some in leads.items() if len(some)]
    if not found:
        return f"about as good as {rival}"
    parts = [f"{word}{f' than {rival}' * (not index)} {when}" for index, (word, when) in enumerate(found)]
    return ", and ".join(parts + ["about as good at the other leads"] * bool((table[column] == SAME).any()))
