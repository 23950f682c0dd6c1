"""What a forecasting network sees and what its answer means. Training and inference both build it here."""

from collections.abc import Sequence

import numpy as np

from ..models.card import Card, Channel
from .normals import Normals

LARGEST_ANOMALY = 6.0
"""In standard deviations. The network is shown no more, so one faulty value cannot carry a forecast away."""
_LARGEST_EXTRA = 4.0


def steps_around(origins: np.ndarray, before: int, after: int) -> np.ndarray:
    """For each origin, the `before` steps that end with it and the `after` steps that follow."""
    return origins[:, None] + np.arange(1 - before, after + 1)


class Windows:
    """A network's view from several origins. Arrays run over origins, steps, then features or targets, then cells."""

    def __init__(self, card: Card, normals: Sequence[Normals], origins: np.ndarray, reach: int = 0) -> None:
        """`reach` is how far a rollout will go. It then moves the window on by a `shift` at a time."""
        self.card, self.normals = card, normals
        self.window, self.horizon = card.sequencing.window, card.sequencing.horizon
        self.steps = steps_around(origins, self.window, reach or self.horizon)
        self.expected = [fitted.at(self.steps) for fitted in normals]
        self.spreads = [fitted.spread_at(self.steps) for fitted in normals]

    def encode(self, past: np.ndarray, shift: int = 0) -> np.ndarray:
        """`past` holds each input's values in the window. Gaps and the horizon are given the normal."""
        span, seen = slice(shift, shift + self.window + self.horizon), slice(shift, shift + self.window)
        origins, _, cells = self.expected[0].shape
        features = np.zeros((origins, self.window + self.horizon, len(self.card.features), cells), np.float32)
        planes = iter(np.moveaxis(features, 2, 0))
        if self.card.sequencing.season:
            angle = 2 * np.pi * self.normals[0].design.years[self.steps[:, span], None]
            next(planes)[:], next(planes)[:] = np.sin(angle), np.cos(angle)
        for index, channel in enumerate(self.card.inputs):
            present = np.isfinite(past[index] + self.expected[index][:, seen])
            filled = self.expected[index][:, span].copy()
            np.copyto(filled[:, : self.window], past[index], where=present)
            offset, factor = self._scaling(index, span)
            limit = LARGEST_ANOMALY * (1 if channel.transform == "anomaly" else 3)
            np.clip((filled - offset) / factor, -limit, limit, out=next(planes))
            for extra in channel.extras:
                if extra == "present":
                    next(planes)[:, : self.window] = present
                else:
                    np.clip(self._extra(extra, index, span), -_LARGEST_EXTRA, _LARGEST_EXTRA, out=next(planes))
        np.copyto(features, 0, where=features != features)
        return features

    def horizon_scaling(self, inputs: Sequence[int], shift: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and factors that turn the network's values into physical ones."""
        span = slice(shift + self.window, shift + self.window + self.horizon)
        offsets, factors = zip(*(self._scaling(index, span) for index in inputs), strict=True)
        return np.stack(offsets, axis=2), np.stack(factors, axis=2)

    def _scaling(self, index: int, span: slice) -> tuple[np.ndarray, np.ndarray]:
        channel, expected = self.card.inputs[index], self.expected[index][:, span]
        if channel.transform == "value":
            return expected * 0 + channel.low, np.broadcast_to(np.float32(channel.high - channel.low), expected.shape)
        if channel.transform == "departure":
            return expected, np.broadcast_to(np.float32(channel.deviation), expected.shape)
        return expected, self.spreads[index][:, span]

    def _extra(self, extra: str, index: int, span: slice) -> np.ndarray:
        normals, spread = self.normals[index], self.spreads[index][:, span]
        if extra == "cycle":
            cycle = normals.at(np.ascontiguousarray(self.steps[:, span]), trend=False) - normals.mean[:, None]
            return cycle / (np.abs(cycle) + 5 * spread) * 2
        if extra == "spread":
            # Against the window's last month, so it says how the variability changes through the year.
            return 2 * np.log(spread / spread[:, self.window - 1, None])
        if extra == "memory":
            return 2 * normals.autocorrelation[:, None]
        return centred(
            self.expected[index][:, span] if extra == "normal" else normals.mean[:, None], self.card.inputs[index]
        )


def centred(values: np.ndarray, channel: Channel) -> np.ndarray:
    """The training range, mapped to run from -2 to 2."""
    return (values - (channel.low + channel.high) / 2) * (4 / (channel.high - channel.low))
