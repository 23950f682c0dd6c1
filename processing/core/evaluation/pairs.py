"""A sample of the observed and predicted values, for a report to draw."""

from typing import NamedTuple

import numpy as np

from ..cube.steps import spread_evenly

_SAMPLED = 100_000


class Pairs(NamedTuple):
    observed: np.ndarray
    predicted: np.ndarray
    climatology: np.ndarray
    place: np.ndarray
    """The number of the cell or series. In `Tallies`, that of the zone, or -1."""

    @classmethod
    def joined(cls, parts: "list[Pairs]") -> "Pairs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Sampler(NamedTuple):
    """Takes every `stride`th step of each place, from a start that depends on the place alone and not on its block."""

    places: np.ndarray
    stride: int

    @staticmethod
    def stride_for(values: int) -> int:
        return max(-(-values // _SAMPLED), 1)

    def __call__(self, observed: np.ndarray, predicted: np.ndarray, climatology: np.ndarray) -> Pairs:
        """From arrays of steps by places."""
        starts = (spread_evenly(self.places) * self.stride).astype(np.int64)
        steps = starts + np.arange(0, len(observed), self.stride)[:, None]
        inside = steps < len(observed)
        at = steps[inside], np.nonzero(inside)[1]
        known = np.isfinite(observed[at] - predicted[at])
        at = at[0][known], at[1][known]
        return Pairs(observed[at], predicted[at], climatology[at], self.places[at[1]])
