"""The cube: a lazy stack of dated maps in physical units."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from ..errors import InputError
from .grid import Grid, Window
from .quantity import Quantity
from .tally import Tally
from .timeline import Timeline, month_names

FORMAT_VERSION = 1
FORMAT_TAG = "landtherm_format"


class Raster(ABC):
    """Bands that are read on demand. It holds paths rather than open files, so any thread or process can read it."""

    name: str
    """What to call it in a message."""
    grid: Grid
    chunk: tuple[int, int, int] = (1, 1, 1)
    """The bands, rows and columns that must be decoded together to get at one value."""
    weight: float = 1.0
    """How many stored values are held in memory for each value that is read."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of bands."""

    @abstractmethod
    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        """A new float32 array of bands, rows and columns, with NaN for no data. `bands` ascend from 0."""

    def read_padded(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        """Reads a window that may reach past the edges, where it gets NaN."""
        inside = window.overlap(self.grid.whole)
        if inside == window:
            return self.read(window, bands, tally)
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        if inside:
            values[inside.within(window).of_bands] = self.read(inside, bands, tally)
        return values

    @property
    def bands(self) -> np.ndarray:
        return np.arange(len(self))

    @property
    def size(self) -> int:
        """The number of values."""
        return len(self) * self.grid.whole.cells

    def load(self) -> np.ndarray:
        return self.read(self.grid.whole, self.bands, Tally())


class Cube(Raster):
    timeline: Timeline
    quantity: Quantity

    def __len__(self) -> int:
        return len(self.timeline)

    def require_numbers(self) -> None:
        if self.quantity.kind == "class":
            raise InputError(f"{self.name}: {self.quantity.variable} holds class codes, which cannot be averaged.")

    def in_months(self, months: tuple[int, ...]) -> "Cube":
        if not months:
            return self
        kept = self.timeline.in_months(months)
        if not len(kept):
            raise InputError(f"{self.name} has no steps in {month_names(months)}.")
        subset = Subset(self, kept)
        both = tuple(month for month in months if month in (self.timeline.months or months))
        subset.timeline = replace(subset.timeline, months=both)
        return subset


class DerivedCube(Cube):
    """A cube that is computed from another, and describes itself the same way until told otherwise."""

    def __init__(self, source: Cube) -> None:
        self.source = source
        self.name, self.grid, self.timeline = source.name, source.grid, source.timeline
        self.quantity, self.chunk, self.weight = source.quantity, source.chunk, source.weight


class Subset(DerivedCube):
    def __init__(self, source: Cube, steps: np.ndarray) -> None:
        super().__init__(source)
        self.kept = steps
        self.timeline = source.timeline[steps]

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.source.read(window, self.kept[bands], tally)
