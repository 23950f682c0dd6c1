"""A forecast against a stated normal: its anomaly, and the chance of the lower, middle and upper third."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..models.card import Sequencing
from ..summaries.quantiles import at_ranks
from .axis import Axis, amounts_to
from .normals import Design, without_gaps

NORMAL_YEARS = 30
"""As in the World Meteorological Organization's normals."""
# The anomalies' distribution is kept as these quantiles. No chance is below the first, because none is certain.
_LEVELS = np.array([0.01, 0.04, 0.1, 0.2, 1 / 3, 0.5, 2 / 3, 0.8, 0.9, 0.96, 0.99], np.float32)
_THIRDS = 4, 6


class Outlook(NamedTuple):
    anomaly: np.ndarray
    chance_below: np.ndarray
    chance_near: np.ndarray
    chance_above: np.ndarray


CHANCES = Outlook._fields[1:]


@dataclass(frozen=True, eq=False)
class StatedNormal:
    """The mean for the time of year over some years of the record, with no trend."""

    design: Design
    steps: slice
    years: tuple[int, int]

    @classmethod
    def of(cls, axis: Axis, time: Sequencing, start: int | None, end: int | None) -> "StatedNormal":
        """By default, the latest years that orbit drift has not spoilt."""
        years = axis.timeline.years[: axis.known if axis.last_fitted is None else axis.last_fitted + 1]
        last = min(end or years[-1], years[-1])
        chosen = np.flatnonzero((years >= (start or last - max(NORMAL_YEARS, time.history) + 1)) & (years <= last))
        if (start or end) and not amounts_to(axis.in_season[chosen].sum() / axis.steps_a_year, time.history):
            raise InputError(
                f"NORMAL_START and NORMAL_END must take in at least {time.history} of the years that the forecast "
                f"uses, which are {years[0]} to {years[-1]}."
            )
        design = Design(axis, replace(time, trend=False))
        return cls(design, slice(chosen[0], chosen[-1] + 1), (int(years[chosen[0]]), int(years[chosen[-1]])))

    @property
    def label(self) -> str:
        return "{}-{}".format(*self.years)

    def outlook(
        self, record: np.ndarray, future: np.ndarray, forecast: np.ndarray, rmse: np.ndarray, lowest: float
    ) -> Outlook:
        """Arrays of steps by cells. `future` numbers the forecast's steps on the axis, and `rmse` is its error.

        The errors are given the shape of the place's own anomalies, so that a skewed variable gets fair chances.
        """
        values, steps = record[self.steps], np.arange(self.steps.start, self.steps.stop)[None]
        fitted = self.design.fit(record, steps[:, -1], first=self.steps.start, with_autocorrelation=False)
        scores = (values - fitted.at(steps)[0]) / fitted.spread_at(steps)[0]
        normal, spread = fitted.at(future[None])[0], fitted.spread_at(future[None])[0]
        counts, known = np.isfinite(scores).sum(axis=0, dtype=np.int32), without_gaps(scores)
        with np.errstate(invalid="ignore", divide="ignore"):
            deviation = np.sqrt(np.einsum("sc,sc->c", known, known) / counts.astype(np.float32))
            quantiles = _quantiles(scores, counts) / deviation
            bounds = normal + quantiles[_THIRDS, None] * spread
            below, not_above = _share_below((bounds - forecast) / rmse, quantiles)
        # There are no thirds where the values never vary, or where over a third of them are dry.
        has_thirds = (
            (deviation > 0.1) & (bounds[0] > lowest) & ((values <= lowest).sum(axis=0, dtype=np.int32) <= counts / 3)
        )
        chances = (np.where(has_thirds, chance, np.nan) for chance in (below, not_above - below, 1 - not_above))
        return Outlook(forecast - normal, *chances)


def _quantiles(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """_LEVELS by cells, at the ranks that a further value is expected to have."""
    ranks = np.clip(_LEVELS[:, None] * (counts + 1) - 1, 0, np.maximum(counts - 1, 0))
    return at_ranks(scores, ranks).astype(np.float32)


def _share_below(scores: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    low, high = quantiles[:-1, None, None], quantiles[1:, None, None]
    passed = np.clip((scores - low) / (high - low + 1e-9), 0, 1)
    return _LEVELS[0] + np.einsum("l,l...->...", np.diff(_LEVELS), passed)
