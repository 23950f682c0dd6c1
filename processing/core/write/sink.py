"""What every raster format must be told, and must do, to be written."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..cube.grid import Grid
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline, month_names
from ..parallel.blocks import Block


@dataclass(frozen=True)
class Header:
    """Everything about a raster but its values."""

    grid: Grid
    band_names: Sequence[str]
    tags: Mapping[str, str] = field(default_factory=dict)
    timeline: Timeline | None = None

    @classmethod
    def of_cube(cls, grid: Grid, timeline: Timeline, quantity: Quantity) -> "Header":
        months = {"months": month_names(timeline.months)} if timeline.months else {}
        return cls(grid, timeline.labels, quantity.tags | {"step": timeline.step} | months, timeline)


class Sink(ABC):
    @abstractmethod
    def write(self, block: Block, values: np.ndarray) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def abandon(self) -> None:
        """Lets go of a file that will be deleted."""
        self.close()
