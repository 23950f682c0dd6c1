"""Reads the series of a few hundred cells from all over a map, for figures that hold for the map as a whole."""

import math
from collections.abc import Sequence

import numpy as np

from ..cube.cube import Raster
from ..cube.grid import Window
from ..cube.steps import scattered, spread_evenly
from ..cube.tally import Tally
from ..runtime.job import Job
from .blocks import TILE
from .runner import run_tasks

_MOST_WINDOWS, _MOST_TRIES, _PROBED_BANDS = 6, 200, 5
_CELLS_IN_A_WINDOW, _VALUES_AT_ONCE = 1024, 2**20


def sample_windows(raster: Raster, bands: np.ndarray) -> list[Window]:
    """A few whole chunks, spread over the map, that have values in these bands."""
    windows = list(raster.grid.whole.split(*(max(side, TILE) for side in raster.chunk[1:])))
    if len(windows) == 1:
        return windows
    order = np.argsort(spread_evenly(np.arange(len(windows)) - len(windows) // 2))[:_MOST_TRIES]
    probed = np.unique(bands[scattered(_PROBED_BANDS, len(bands))])
    wanted, found = min(max(len(windows) // 4, 2), _MOST_WINDOWS), []
    for window in (windows[index] for index in order):
        if any(np.isfinite(raster.read(window, band[None], Tally())).any() for band in probed):
            found.append(window)
        if len(found) == wanted:
            break
    return found or windows[:1]


def sampled_positions(window: Window) -> np.ndarray:
    """Which of a window's cells are taken. The stride shares no factor with the width, so it meets every column."""
    stride = -(-window.cells // _CELLS_IN_A_WINDOW)
    while math.gcd(stride, window.width) > 1:
        stride += 1
    return np.arange(0, window.cells, stride)


def sample_cells(raster: Raster, windows: Sequence[Window], bands: np.ndarray, job: Job) -> np.ndarray:
    """Bands by the sampled cells of each window in turn."""
    positions = [sampled_positions(window) for window in windows]
    values = [np.empty((len(bands), len(cells)), np.float32) for cells in positions]
    tasks = []
    for index, window in enumerate(windows):
        depth = max(_VALUES_AT_ONCE // window.cells, raster.chunk[0])
        tasks += [(index, slice(start, start + depth)) for start in range(0, len(bands), depth)]

    def read(task: tuple[int, slice]) -> np.ndarray:
        window = windows[task[0]]
        return raster.read(window, bands[task[1]], Tally()).reshape(-1, window.cells)[:, positions[task[0]]]

    with job.phase(0, 0):
        run_tasks(job, read, tasks, lambda task, piece: values[task[0]].__setitem__(task[1], piece))
    return np.concatenate(values, axis=1)
