"""Gathers what a forecast's verdict and report need as the blocks pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..cube.grid import Grid, Window
from ..cube.overview import Overview
from .block_forecaster import BlockForecaster, Forecasts
from .examples import Example


class MapWatcher:
    """The totals, a thinned skill map and the cell nearest the middle."""

    def __init__(self, outlook: BlockForecaster, grid: Grid) -> None:
        self.outlook, self.grid = outlook, grid
        self.totals, self.skill = outlook.empty(0).totals, Overview(grid)
        self.example: Example | None = None
        self._nearest = (np.inf, 0, 0)

    def __call__(self, window: Window, results: Sequence[Any]) -> None:
        bands, history, found = results[-3:]
        self.totals.add(found.totals)
        self.skill.add(window, bands[0].reshape(window.shape))
        self._look_for_example(window, history, found)

    def _look_for_example(self, window: Window, history: np.ndarray, found: Forecasts) -> None:
        if not len(cells := np.flatnonzero(np.isfinite(found.facts[0, 0]))):
            return
        rows, columns = window.row + cells // window.width, window.column + cells % window.width
        distances = np.hypot(rows - self.grid.height / 2, columns - self.grid.width / 2)
        best = distances.argmin()
        if (place := (distances[best], rows[best], columns[best])) < self._nearest:
            name = f"The cell at {self.grid.position(rows[best], columns[best])}"
            own = history.reshape(len(history), -1)[:, cells[best]]
            self._nearest, self.example = place, Example(name, own, found.values[:, 0, :, cells[best]])
