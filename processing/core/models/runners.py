"""Hands features to each kind of network in the layout that it takes. docs/formats.md gives the shapes."""

import numpy as np

from ..errors import InputError
from .card import Card
from .model import Model


def arrange(card: Card, array: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """From origins by steps by features by cells, on a map of `shape`, to the network's layout."""
    origins, steps, features, cells = array.shape
    if card.kind == "series":
        return np.ascontiguousarray(array.transpose(0, 3, 1, 2)).reshape(origins * cells, steps, features)
    return array.reshape(origins, steps, features, *shape) if card.kind == "field" else array


def run_network(model: Model, features: np.ndarray, shape: tuple[int, int], noise: np.ndarray | None) -> np.ndarray:
    """The network's answer as origins by leads by targets by cells. A field's halo gets NaN."""
    card, (origins, _, _, cells) = model.card, features.shape
    samples = arrange(card, features, shape)
    size = max(model.batch * len(samples) // (origins * cells), 1) if card.kind != "grid" else origins
    extra = {"noise": noise} if noise is not None else {}
    answer = np.concatenate(
        [model.run(window=samples[start : start + size], **extra) for start in range(0, len(samples), size)]
    )
    leading = (len(samples), card.sequencing.horizon, len(card.targets))
    places = {"series": (), "field": tuple(side - 2 * card.halo for side in shape), "grid": (cells,)}[card.kind]
    if answer.shape != leading + places:
        raise InputError(
            f"The model {card.name} answers with the shape {answer.shape}; its card says {leading + places}."
        )
    if card.kind == "series":
        return answer.reshape(origins, cells, *leading[1:]).transpose(0, 2, 3, 1)
    if card.kind == "field":
        answer = np.pad(answer, [(0, 0)] * 3 + [(card.halo, card.halo)] * 2, constant_values=np.nan)
    return answer.reshape(*leading, cells)
