"""One source's values, split by time and place into the parts to train, validate and test on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..processing.core.cube.dates import parse_bound
from ..processing.core.cube.grid import Grid
from ..processing.core.cube.quantity import Quantity
from ..processing.core.errors import InputError
from ..processing.core.forecast.axis import Axis
from ..processing.core.models.card import Box
from .recipe import Source

UNUSED, TRAIN, VALIDATION, TEST = range(4)


@dataclass(frozen=True, eq=False)
class Record:
    source: Source
    axis: Axis
    values: np.ndarray
    """Inputs by steps by rows by columns. Series lie in one row."""
    quantities: Sequence[Quantity]
    grid: Grid | None = None
    centres: tuple[np.ndarray, np.ndarray] | None = None
    """Each cell's x and y."""
    fold: tuple[int, int] | None = None

    @property
    def flat(self) -> np.ndarray:
        return self.values.reshape(*self.values.shape[:2], -1)

    def inside(self, box: Box) -> np.ndarray:
        if self.centres is None:
            raise InputError(f"The source {self.source.name} is a table, which a box cannot cut.")
        x, y = self.centres
        return (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])

    def places(self, part: int) -> np.ndarray:
        """Marks the cells that belong to a part."""
        held_out, numbers = self.source.held_out, np.arange(self.flat.shape[2])
        if not held_out:
            return numbers >= 0
        held = numbers % held_out == held_out - 1 if isinstance(held_out, int) else self.inside(held_out)
        return held == (part == TEST)

    @property
    def parts(self) -> np.ndarray:
        """The part that each step of the axis belongs to."""
        source, parts = self.source, np.full(len(self.axis.timeline), UNUSED)
        recorded = np.flatnonzero(self.axis.in_season[: self.axis.known])
        periods = {TRAIN: source.train, VALIDATION: source.validation, TEST: source.test}
        if self.fold:
            # The last sixth of the rest stops the training.
            tested = np.array_split(recorded, self.fold[1])[self.fold[0] - 1]
            rest = np.setdiff1d(recorded, tested)
            parts[rest], parts[rest[len(rest) * 5 // 6 :]], parts[tested] = TRAIN, VALIDATION, TEST
        elif not any(periods.values()):
            ends = [len(recorded) * 70 // 100, len(recorded) * 85 // 100]
            for part, steps in zip(periods, np.split(recorded, ends), strict=True):
                parts[steps] = part
        else:
            for part, period in periods.items():
                steps = np.intersect1d(recorded, self.during(period)) if period else recorded[:0]
                if parts[steps].any():
                    raise InputError(f"The train, validation and test periods of the source {source.name} overlap.")
                parts[steps] = part
        return parts

    def during(self, period: tuple[str, str]) -> np.ndarray:
        bounds = parse_bound("A period's start", period[0]), parse_bound("A period's end", period[1], is_end=True)
        return self.axis.timeline[: self.axis.known].between(*bounds)

    def origins(self, parts: Sequence[int], window: int) -> np.ndarray:
        """The steps that the parts' forecasts start from."""
        origins = self.axis.origins(window)
        return origins[np.isin(self.parts[origins + 1], parts)]
