"""Each cell's usual value at each time of year."""

from dataclasses import dataclass

import numpy as np

from ..cube.timeline import Timeline
from ..runtime.kernels import kernel

FEWEST_YEARS = 3
# One calendar day has too few clear skies to give a mean, so it borrows this many days on each side.
_DAILY_REACH = 7


@dataclass(frozen=True, eq=False)
class Cycle:
    """The times of year that a timeline knows, and which of them each band is at."""

    known: np.ndarray
    of_band: np.ndarray
    reach: int

    @classmethod
    def of(cls, timeline: Timeline, *others: Timeline) -> "Cycle":
        known = np.unique(np.concatenate([line.slots for line in (timeline, *others)]))
        return cls(known, np.searchsorted(known, timeline.slots), _DAILY_REACH if timeline.step == "day" else 0)

    def __len__(self) -> int:
        return len(self.known)

    def index(self, timeline: Timeline) -> np.ndarray:
        return np.searchsorted(self.known, timeline.slots)

    @property
    def has_enough_years(self) -> bool:
        counts = np.bincount(self.of_band)
        return bool(np.median(counts[counts > 0]) >= FEWEST_YEARS)

    def means(self, values: np.ndarray, *, bridge: bool = False) -> np.ndarray:
        """Times of year by cells, from bands by cells. `bridge` interpolates the times that were never observed."""
        sums, counts = self._sums(values)
        with np.errstate(invalid="ignore"):
            means = sums / counts
        if bridge:
            bridge_unobserved(means)
        return means

    def deviations(self, anomalies: np.ndarray) -> np.ndarray:
        """Sample standard deviations by time of year; NaN where there is no spread."""
        squares, counts = self._sums(anomalies**2)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where((squares > 0) & (counts > 1), np.sqrt(squares / (counts - 1)), np.nan)

    def _sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums, counts = _slot_sums(np.ascontiguousarray(values), self.of_band, len(self))
        if not self.reach:
            return sums, counts
        return _pool(sums, self.known // 24, self.reach), _pool(counts, self.known // 24, self.reach)


@kernel
def _slot_sums(values: np.ndarray, slots: np.ndarray, slot_count: int) -> tuple[np.ndarray, np.ndarray]:
    sums, counts = np.zeros((slot_count, values.shape[1])), np.zeros((slot_count, values.shape[1]))
    for band in range(len(values)):
        row, total, count = values[band], sums[slots[band]], counts[slots[band]]
        for cell in range(len(row)):
            valid = row[cell] == row[cell]
            total[cell] += row[cell] if valid else 0.0
            count[cell] += 1.0 if valid else 0.0
    return sums, counts


@kernel
def _pool(sums: np.ndarray, days: np.ndarray, reach: int) -> np.ndarray:
    pooled = np.zeros_like(sums)
    for slot in range(len(days)):
        for shift in range(-min(reach, (len(days) - 1) // 2), min(reach, len(days) // 2) + 1):
            other = (slot + shift) % len(days)
            apart = abs(days[other] - days[slot])
            if min(apart, 366 - apart) <= reach:
                for cell in range(sums.shape[1]):
                    pooled[slot, cell] += sums[other, cell]
    return pooled


@kernel
def bridge_unobserved(means: np.ndarray) -> None:
    """Interpolates around the year where a cell was never seen, as under a monsoon's cloud."""
    slot_count = len(means)
    for cell in range(means.shape[1]):
        first = 0
        while first < slot_count and np.isnan(means[first, cell]):
            first += 1
        if first == slot_count:
            continue
        last = first
        for position in range(first + 1, first + slot_count + 1):
            value = means[position - slot_count * (position >= slot_count), cell]
            if not np.isnan(value):
                for between in range(last + 1, position):
                    before = means[last % slot_count, cell]
                    means[between % slot_count, cell] = before + (value - before) * (between - last) / (position - last)
                last = position
