"""Lines predictions up with an observed record, and adds up their errors by step and by place."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..choices import ALL, SEASONS
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..cube.titles import short_title
from ..errors import InputError
from ..summaries.climatology import Cycle
from . import scores
from .dtw import warped_distances
from .extremes import extreme_days, extreme_kind
from .pairs import Pairs, Sampler

KEYS = ("variable", "zone", "season", "lead", "days")
_DTW_SUM, _DTW_COUNT = len(scores.SUMS), len(scores.SUMS) + 1


@dataclass(frozen=True, eq=False)
class Panel:
    """One run of predictions, such as the forecast from one origin, among the steps that were observed."""

    kept: np.ndarray
    """Its steps that have an observed one."""
    rows: np.ndarray
    """Those observed steps."""
    leads: np.ndarray
    """0 where the predictions are no forecast."""
    earlier: int
    """How many observed steps came before it, to make its climatology from."""

    @classmethod
    def of(cls, predicted: Timeline, observed: Timeline, leads: np.ndarray | None) -> "Panel":
        _, kept, rows = np.intersect1d(predicted.starts, observed.starts, return_indices=True)
        leads = np.zeros(len(predicted), int) if leads is None else leads
        return cls(kept, rows, leads[kept], int(np.searchsorted(observed.starts, predicted.starts[0])))


@dataclass(frozen=True, eq=False)
class Sums:
    """scores.SUMS down the first axis."""

    by_step: np.ndarray
    by_place: np.ndarray
    """With two further rows, _DTW_SUM and _DTW_COUNT: the sum of the warping distances, and their number."""
    extreme: np.ndarray
    pairs: Pairs

    @classmethod
    def of_all(cls, parts: Sequence["Sums"]) -> "Sums":
        """Of several runs of places, side by side."""
        by_step, by_place, extreme, pairs = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(np.sum(by_step, axis=0), np.hstack(by_place), np.sum(extreme, axis=0), Pairs.joined(list(pairs)))


class Observed:
    """Some places' observations, as steps by places."""

    def __init__(self, timeline: Timeline, cycle: Cycle, values: np.ndarray, standard_name: str) -> None:
        self.values, self.cycle = values, cycle
        kind = extreme_kind(timeline.step, standard_name)
        self.extreme = extreme_days(values, timeline.starts.astype("datetime64[D]").astype(int), kind) if kind else None

    def tally(self, panel: Panel, predicted: np.ndarray, sample: Sampler) -> Sums:
        observed, climatology = self.values[panel.rows], self._climatology(panel)
        by_step = scores.sums(predicted, observed, climatology)
        by_place = scores.sums(predicted.T, observed.T, climatology.T)
        distances = warped_distances(predicted, observed)
        marked = (0, slice(0)) if self.extreme is None else self.extreme[panel.rows]
        extreme = scores.sums(predicted[marked], observed[marked], climatology[marked])
        by_place = np.vstack([by_place, np.nan_to_num(distances), np.isfinite(distances)])
        return Sums(by_step, by_place, extreme, sample(observed, predicted, climatology))

    def _climatology(self, panel: Panel) -> np.ndarray:
        """The climatology of the years before the predictions or, with too few of them, of the whole record."""
        for count in (panel.earlier, len(self.values)):
            cycle = Cycle(self.cycle.known, self.cycle.of_band[:count], self.cycle.reach)
            if count and cycle.has_enough_years:
                return cycle.means(self.values[:count]).astype(self.values.dtype)[self.cycle.of_band[panel.rows]]
        return np.full((len(panel.rows), self.values.shape[1]), np.nan)


@dataclass(eq=False)
class Tallies:
    """One variable's sums so far."""

    variable: str
    quantity: Quantity
    timeline: Timeline
    zones: np.ndarray
    by_zone: np.ndarray = field(init=False)
    overall: np.ndarray = field(default_factory=lambda: np.zeros(len(scores.SUMS) + 2))
    extreme: np.ndarray = field(default_factory=lambda: np.zeros(len(scores.SUMS)))
    by_step: dict[Panel, np.ndarray] = field(default_factory=dict)
    pairs: list[Pairs] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.by_zone = np.zeros((len(self.overall), len(self.zones)))

    def add(self, panel: Panel, sums: Sums, zones: np.ndarray) -> None:
        """`zones` are those of `sums.pairs`. The caller adds `sums.by_place` to `by_zone`, as it knows the weights."""
        self.pairs.append(sums.pairs._replace(place=zones))
        self.by_step[panel] = self.by_step.get(panel, 0) + sums.by_step
        self.overall += sums.by_place.sum(axis=1)
        self.extreme += sums.extreme

    def table(self) -> pd.DataFrame:
        """The whole, then each lead, each season, the extreme days and each zone."""
        by_step = np.hstack([np.zeros((len(scores.SUMS), 0)), *self.by_step.values()])
        leads = np.concatenate([[], *(panel.leads for panel in self.by_step)]).astype(int)
        rows = np.concatenate([[], *(panel.rows for panel in self.by_step)]).astype(int)
        groups: list[tuple[dict[str, str], np.ndarray]] = [({}, self.overall)]
        groups += [({"lead": str(lead)}, by_step[:, leads == lead].sum(axis=1)) for lead in np.unique(leads[leads > 0])]
        months = self.timeline.calendar_months[rows]
        seasons = SEASONS.items() if self.timeline.step != "year" else ()
        groups += [
            ({"season": name}, by_step[:, np.isin(months, season)].sum(axis=1)) for name, season in seasons if season
        ]
        groups.append(({"days": extreme_kind(self.timeline.step, self.quantity.standard_name) or ALL}, self.extreme))
        groups += [({"zone": zone}, sums) for zone, sums in zip(self.zones, self.by_zone.T, strict=True)]
        totals = np.stack([np.pad(sums, (0, len(self.overall) - len(sums))) for _, sums in groups], axis=1)
        table = pd.DataFrame([dict.fromkeys(KEYS, ALL) | {"variable": self.variable} | key for key, _ in groups])
        with np.errstate(invalid="ignore"):
            table = table.assign(**scores.scores(totals[:_DTW_SUM]), dtw=totals[_DTW_SUM] / totals[_DTW_COUNT])
        return table[(totals[scores.COUNT] > 0) | (table["zone"] != ALL)]

    @property
    def fitted_line(self) -> tuple[float, float]:
        """The slope and intercept of predicted on observed, by least squares."""
        mean = dict(zip(scores.SUMS, self.overall / self.overall[scores.COUNT], strict=False))
        variance = mean["observed2"] - mean["observed"] ** 2
        if variance <= 1e-13 * mean["observed2"]:
            return np.nan, np.nan
        slope = 1 + (mean["product"] - mean["error"] * mean["observed"]) / variance
        return slope, mean["error"] + (1 - slope) * mean["observed"]

    @property
    def headline(self) -> str:
        whole, units = scores.scores(self.overall[:_DTW_SUM]), f" {self.quantity.units_label}".rstrip()
        text = (
            f"For {short_title(self.quantity)}, the typical error (RMSE) is {whole['rmse']:.3g}{units} and the bias is "
            f"{whole['bias']:+.2g}{units}, over {whole['n']:,} pairs of values."
        )
        if np.isnan(skill := whole["skill"]):
            return f"{text} The observations are too few for a climatology to compare with."
        side = "below" if skill > 0 else "above"
        return f"{text} The squared error is {abs(skill):.0%} {side} that of the climatology (the usual value)."


def require_same_step(predicted: Timeline, observed: Timeline, names: tuple[str, str]) -> None:
    """One date alone does not show its step."""
    if predicted.step != observed.step and min(len(predicted), len(observed)) > 1:
        raise InputError(
            f"{names[0]} has {predicted.step} steps and {names[1]} has {observed.step} steps. "
            "Aggregate them to one PERIOD."
        )


def whole_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table[list(KEYS[1:])] == ALL).all(axis=1)]
