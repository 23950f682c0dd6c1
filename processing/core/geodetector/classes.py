"""Cuts a continuous factor into classes, and searches for the cut that explains most."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..summaries.quantiles import in_sorted

# Natural breaks are exact up to this many distinct values, and beyond it choose among this many places.
_PLACES_FOR_NATURAL_BREAKS = 720


@dataclass(frozen=True, eq=False)
class Cut:
    """A value belongs to the first class whose break it does not exceed."""

    method: str
    asked: int
    breaks: np.ndarray

    @property
    def classes(self) -> int:
        """Fewer than `asked` where breaks were dropped, such as those of `sd` that lie below the lowest value."""
        return len(self.breaks) + 1

    @property
    def breaks_text(self) -> str:
        return ", ".join(f"{edge:.6g}" for edge in self.breaks)

    def labels(self) -> list[str]:
        digits = next(
            (count for count in range(4, 17) if len({f"{edge:.{count}g}" for edge in self.breaks}) == len(self.breaks)),
            17,
        )
        edges = [f"{edge:.{digits}g}" for edge in self.breaks]
        between = [f"{low} to {high}" for low, high in itertools.pairwise(edges)]
        return [f"up to {edges[0]}", *between, f"over {edges[-1]}"]


def candidate_cuts(ordered: np.ndarray, methods: Sequence[str], counts: range) -> list[Cut]:
    """Every method at every class count, for sorted values. Breaks that would leave a class empty are dropped."""
    if not counts or ordered[0] == ordered[-1]:
        return []
    low, high, mean, spread = ordered[0], ordered[-1], ordered.mean(), ordered.std(ddof=1)
    # A geometric series needs positive ends.
    shift = 0 if low > 0 else (high - low) / 100 - low
    natural = _natural_breaks(ordered, counts[-1]) if "natural" in methods else {}
    ways: dict[str, Callable[[int], np.ndarray]] = {
        "equal": lambda count: np.linspace(low, high, count + 1)[1:-1],
        "quantile": lambda count: in_sorted(ordered, np.arange(1, count) / count * (len(ordered) - 1)),
        "natural": lambda count: natural[min(count, max(natural))],
        "geometric": lambda count: np.geomspace(low + shift, high + shift, count + 1)[1:-1] - shift,
        "sd": lambda count: mean + spread * (np.arange(1, count) - count / 2),
    }
    cuts = []
    for count in counts:
        for method in methods:
            breaks = ways[method](count)
            sizes, first = np.unique(np.searchsorted(ordered, breaks, "right"), return_index=True)
            if len(useful := first[(sizes > 0) & (sizes < len(ordered))]):
                cuts.append(Cut(method, count, breaks[useful]))
    return cuts


def _natural_breaks(ordered: np.ndarray, most: int) -> dict[int, np.ndarray]:
    """Fisher's least-variance classes for each count from 2, by dynamic programming."""
    edges = np.flatnonzero(np.diff(ordered)) + 1
    if len(edges) > _PLACES_FOR_NATURAL_BREAKS:
        count = _PLACES_FOR_NATURAL_BREAKS // 4
        by_value = np.searchsorted(ordered, np.linspace(ordered[0], ordered[-1], count), "right")
        wanted = np.append(np.linspace(0, len(ordered), count).astype(int), by_value)
        edges = np.unique(edges[np.minimum(np.searchsorted(edges, wanted), len(edges) - 1)])
    edges = np.concatenate([[0], edges, [len(ordered)]])
    sums = np.append(0, np.cumsum(ordered - ordered.mean()))[edges]
    sizes = edges[None] - edges[:, None]
    gains = np.where(sizes > 0, (sums[None] - sums[:, None]) ** 2 / np.maximum(sizes, 1), -np.inf)
    best, came_from, found = gains[0], [], {}
    for count in range(2, min(most, len(edges) - 1) + 1):
        totals = best[:, None] + gains
        came_from.append(totals.argmax(axis=0))
        best, path = totals.max(axis=0), [len(edges) - 1]
        for step in reversed(came_from):
            path.append(step[path[-1]])
        found[count] = ordered[edges[path[:0:-1]] - 1]
    return found


class Partitions:
    """Several cuts of the same sorted rows, scored together from the running sum of the target."""

    def __init__(self, ordered: np.ndarray, cuts: Sequence[np.ndarray]) -> None:
        bounds = [
            np.unique(np.concatenate([[0], np.searchsorted(ordered, breaks, "right"), [len(ordered)]]))
            for breaks in cuts
        ]
        self.class_counts = np.array([len(edges) - 1 for edges in bounds])
        self.edges, inverse = np.unique(np.concatenate(bounds), return_inverse=True)
        is_last = np.zeros(len(inverse), bool)
        is_last[np.cumsum(self.class_counts + 1) - 1] = True
        self._starts, self._ends = inverse[~is_last], inverse[np.flatnonzero(~is_last) + 1]
        self._first = np.cumsum(self.class_counts) - self.class_counts

    def explained(self, running: np.ndarray) -> np.ndarray:
        """Each cut's between-class sum of squares, from the centred target's running sums at `edges` (last axis)."""
        sums = running[..., self._ends] - running[..., self._starts]
        return np.add.reduceat(sums**2 / (self.edges[self._ends] - self.edges[self._starts]), self._first, axis=-1)

    def of(self, centred: np.ndarray) -> np.ndarray:
        """The same from the centred target itself, in the rows' sorted order (last axis)."""
        sums = np.add.reduceat(centred, self.edges[:-1], axis=-1)
        return self.explained(np.concatenate([np.zeros((*sums.shape[:-1], 1)), sums.cumsum(axis=-1)], axis=-1))
