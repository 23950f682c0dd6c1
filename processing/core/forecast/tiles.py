"""Cuts a block into the pieces that a network takes at once, leaving out those with no data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..cube.grid import Window
from ..models.card import Card
from ..runtime.cancellation import checkpoint
from ..runtime.kernels import runs

_FIELD_SIDE = 32
# Larger arrays leave the processor's cache, and smaller ones leave most of the time to Python.
_VALUES, _FEWEST_CELLS, _MOST_CELLS, _LANES = 240_000, 96, 512, 32


class Tile(NamedTuple):
    variables: np.ndarray
    """Variables by steps by cells, the halo included."""
    shape: tuple[int, int]
    inner: np.ndarray | slice
    """The cells that get a forecast."""
    places: np.ndarray | slice
    """Where those lie among the block's cells, without its halo."""


def tiles(card: Card, variables: np.ndarray, hindcasts: int, main: int = 0) -> Iterator[Tile]:
    """`variables` by steps by rows by columns, with the model's halo around them, and `hindcasts` values a cell."""
    halo, flat = card.halo, variables.reshape(*variables.shape[:2], -1)
    has_data = np.isfinite(variables[main]).any(axis=0)
    if card.kind == "series":
        size = min(max(_VALUES // (hindcasts + 1), _FEWEST_CELLS), _MOST_CELLS) // _LANES * _LANES
        for places in runs(np.flatnonzero(has_data), size):
            values = flat[:, :, places].copy() if isinstance(places, slice) else flat.take(places, axis=2)
            yield Tile(values, (1, values.shape[2]), slice(None), places)
        return
    inside = Window(halo, halo, *(side - 2 * halo for side in has_data.shape))
    numbers = np.arange(inside.cells).reshape(inside.shape)
    for window in inside.split(*((_FIELD_SIDE, _FIELD_SIDE) if card.kind == "field" else inside.shape)):
        checkpoint()
        if (wanted := has_data[window.slices]).any():
            outer = window.grown(halo)
            values = variables[(slice(None), *outer.of_bands)].reshape(*variables.shape[:2], -1)
            inner = np.flatnonzero(np.pad(wanted, halo))
            yield Tile(values, outer.shape, inner, numbers[window.within(inside).slices][wanted])
