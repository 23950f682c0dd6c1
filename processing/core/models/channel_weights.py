"""How the user's variables become a network's inputs, and its targets become theirs again."""

import re
from dataclasses import dataclass

import numpy as np

from .card import Card

# A swing of a few months weakens by a factor of e over about this much soil.
_DAMPING_CM = 120.0


@dataclass(frozen=True, eq=False)
class ChannelWeights:
    inward: np.ndarray
    """The network's inputs by the variables: the weights of each. A row of zeros is an input left out."""
    targets: tuple[int, ...]
    """The variables that are forecast."""
    outward: np.ndarray
    """Those variables by the network's targets: the weights of their departures."""
    lowest: tuple[float, ...]
    """The least value of each of those variables."""

    @classmethod
    def direct(cls, card: Card, lowest: tuple[float, ...]) -> "ChannelWeights":
        return cls(np.eye(len(card.inputs)), tuple(card.targets), np.eye(len(card.targets)), lowest)

    def source(self, index: int) -> int | None:
        """The variable that an input is, where it is exactly one."""
        return int(self.inward[index].argmax()) if self.inward[index].max() == 1 else None

    def inputs(self, variables: np.ndarray) -> list[np.ndarray]:
        return [mix(weights, variables) for weights in self.inward]


def mix(weights: np.ndarray, arrays: np.ndarray) -> np.ndarray:
    """A weighted sum in which the arrays with no weight, and their gaps, play no part."""
    used = np.flatnonzero(weights)
    if len(used) == 1 and weights[used[0]] == 1:
        return arrays[used[0]]
    return sum(
        (float(weights[index]) * arrays[index] for index in used), np.full_like(arrays[0], 0 if len(used) else np.nan)
    )


def centimetres(depth: str) -> float | None:
    """The middle of a layer such as "7-28 cm"."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(?:-(\d+(?:\.\d+)?))? ?cm", depth)
    return (float(found[1]) + float(found[2] or found[1])) / 2 if found else None


def depth_weights(known: list[float], wanted: list[float], *, damped: bool = False) -> np.ndarray:
    """`wanted` by `known`: linear in the root of the depth, and level or `damped` below the deepest."""
    order = np.argsort(known)
    roots = np.sqrt(known)[order]
    weights = np.stack([np.interp(np.sqrt(wanted), roots, order == index) for index in range(len(known))], axis=1)
    return weights * np.exp(-np.maximum(np.subtract(wanted, max(known)), 0) / _DAMPING_CM * damped)[:, None]
