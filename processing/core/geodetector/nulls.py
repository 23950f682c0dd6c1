"""What q a factor gets by chance, with the search for its classes repeated on every draw."""

from functools import cached_property

import numpy as np
from scipy import fft, ndimage, special

from .classes import Partitions

_SHUFFLES, _TURNS = 50, 20
_SURROGATES = 199
# The map's edges and gaps spread its power over more patterns than it really has, which would make p too small.
_SHARPENING = 1.15
_LATTICE_CELLS = 100**2


def anova_p(q: np.ndarray | float, classes: np.ndarray | int, rows: int) -> np.ndarray:
    return special.betaincc((classes - 1) / 2, (rows - classes) / 2, np.clip(q, 0, 1))


def _share_reaching(null: np.ndarray, observed: float) -> float:
    return float((1 + np.count_nonzero(null >= observed * (1 - 1e-9))) / (1 + len(null)))


def shuffled_p(centred: np.ndarray, searches: list[tuple[Partitions, np.ndarray]]) -> list[float]:
    """For independent rows. Each search comes with its cuts' observed q.

    Turning a shuffled target round the rows gives a further permutation for the price of a look-up.
    """
    random, rows, total = np.random.default_rng(0), len(centred), centred @ centred
    draws: list[list[np.ndarray]] = [[] for _ in searches]
    for _ in range(_SHUFFLES if searches else 0):
        running, turns = np.append(0, random.permutation(centred).cumsum()), random.integers(rows, size=(_TURNS, 1))
        for own, (partitions, _q) in zip(draws, searches, strict=True):
            own.append(partitions.explained(running[(partitions.edges + turns) % rows]).max(axis=1) / total)
    answers = []
    for null, (partitions, q) in zip(map(np.concatenate, draws), searches, strict=True):
        p = _share_reaching(null, q.max())
        if null.max() < q.max():
            # Beyond every draw, Bonferroni's bound says how far.
            p = min(p, len(q) * float(anova_p(q, partitions.class_counts, rows).min()))
        answers.append(p)
    return answers


class SpatialNull:
    """For cells of a map: random maps with the target's own values and its own smoothness.

    The cells are thinned to one in each square of a lattice. Flipping the signs of the lattice's cosine transform
    at random keeps its spectrum and moves its pattern.
    """

    def __init__(self, target: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        rows, columns = rows - rows.min(), columns - columns.min()
        stride = int(np.ceil(np.sqrt((rows.max() + 1) * (columns.max() + 1) / _LATTICE_CELLS)))
        rows, columns = rows // stride, columns // stride
        self.shape = rows.max() + 1, columns.max() + 1
        self.places, self.kept = np.unique(rows * self.shape[1] + columns, return_index=True)
        self.centred = target[self.kept] - target[self.kept].mean()

    @cached_property
    def surrogates(self) -> np.ndarray:
        lattice = np.full(self.shape, np.nan)
        lattice.flat[self.places] = self.centred
        nearest = ndimage.distance_transform_edt(np.isnan(lattice), return_distances=False, return_indices=True)
        spectrum = np.abs(fft.dctn(lattice[tuple(nearest)], norm="ortho"))
        spectrum = ((spectrum / spectrum.max()) ** _SHARPENING).astype(np.float32)
        signs = np.random.default_rng(0).integers(2, size=(_SURROGATES, *self.shape), dtype=np.int8) * 2 - 1
        maps = fft.idctn(spectrum * signs, axes=(1, 2), norm="ortho").reshape(_SURROGATES, -1)[:, self.places]
        surrogates = np.empty(maps.shape)
        np.put_along_axis(surrogates, maps.argsort(axis=1), np.sort(self.centred), axis=1)
        return surrogates

    def test(self, factor: np.ndarray, cuts: list[np.ndarray], chosen: int) -> tuple[float, float]:
        """p, and how many independent cells the map is worth for the chosen cut."""
        order, total = np.argsort(factor[self.kept]), self.centred @ self.centred
        partitions = Partitions(factor[self.kept][order], cuts)
        if total == 0 or partitions.class_counts[chosen] < 2:
            return np.nan, np.nan
        null = partitions.of(self.surrogates.take(order, axis=1))
        # Among n independent cells, L classes explain (L - 1) / (n - 1) by chance.
        worth = 1 + (partitions.class_counts[chosen] - 1) * total / null[:, chosen].mean()
        return _share_reaching(null.max(axis=1), partitions.of(self.centred[order]).max()), float(worth)
