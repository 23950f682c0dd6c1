"""Gathers what a forecast's skill summary and report need as the blocks pass."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..cube.grid import WGS84, Grid, Window
from ..cube.numbers import degrees_text
from ..cube.overview import Overview
from ..cube.projection import transform
from .block_forecaster import BlockForecaster
from .even_sample import Sample
from .examples import Example, history_steps
from .forecasts import MAIN_TARGET, Forecasts

MAPS = ("skill", "anomaly", "likeliest")
"""Those of the report, all for the first step."""
_TRIED = 4


class BlockSummary(NamedTuple):
    forecasts: Forecasts
    maps: dict[str, np.ndarray]
    """Each of MAPS."""
    history: np.ndarray
    """The last steps of the main target's record, by rows by columns."""


def _in_degrees(grid: Grid, row: int, column: int) -> str:
    [x], [y] = transform(grid.crs, WGS84, grid.x[[column]], grid.y[[row]])
    return degrees_text(x, y) if grid.crs and np.isfinite(x) else grid.position(row, column)


class MapWatcher:
    """The totals, thinned maps and the cell nearest the middle."""

    def __init__(self, forecaster: BlockForecaster, grid: Grid) -> None:
        self.grid, self.totals = grid, forecaster.empty(0).totals
        self.maps = {name: Overview(grid) for name in MAPS}
        self.example: Example | None = None
        self._nearest = (np.inf, 0, 0)

    def __call__(self, window: Window, results: Sequence[Any]) -> None:
        block: BlockSummary = results[-1]  # It follows the outputs' arrays.
        self.totals.add(block.forecasts.totals)
        for name, overview in self.maps.items():
            overview.add(window, block.maps[name].reshape(window.shape))
        rows, columns = np.indices(window.shape).reshape(2, -1)
        self._look_for_example(rows + window.row, columns + window.column, block.history, block.forecasts)

    def take_example_from(self, sample: Sample, forecaster: BlockForecaster) -> None:
        """Where the network's backtest was estimated, the report draws a real one."""
        near = sample.take(np.argsort(self._from_the_middle(sample.rows, sample.columns), kind="stable")[:_TRIED])
        variables = near.values.reshape(-1, forecaster.axis.known, 1, _TRIED)
        self._nearest = (np.inf, 0, 0)
        history = variables[MAIN_TARGET, -history_steps(forecaster) :]
        self._look_for_example(near.rows, near.columns, history, replace(forecaster, stand_in=None)(variables))

    def _from_the_middle(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.hypot(rows - self.grid.height / 2, columns - self.grid.width / 2)

    def _look_for_example(self, rows: np.ndarray, columns: np.ndarray, history: np.ndarray, found: Forecasts) -> None:
        if not len(cells := np.flatnonzero(found.has_forecast)):
            return
        rows, columns = rows[cells], columns[cells]
        distances = self._from_the_middle(rows, columns)
        best = distances.argmin()
        if (place := (distances[best], rows[best], columns[best])) < self._nearest:
            name = f"The cell at {_in_degrees(self.grid, rows[best], columns[best])}"
            self._nearest, self.example = place, Example.of(name, history.reshape(len(history), -1), found, cells[best])
