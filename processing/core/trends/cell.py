"""One cell's series, trend and forecast, for the inspector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..cube.cube import Cube
from ..cube.grid import Window
from ..cube.projection import to_cells
from ..cube.tally import Tally
from ..drift.period import trend_period
from ..errors import InputError
from ..parallel.runner import run_tasks
from ..read.address import Address
from ..read.cubes.reader import open_cube
from ..runtime.job import Job, Silence
from .all_year import DEFAULT_TEST
from .trend import FEWEST_YEARS, TrendFitter
from .trend_units import level_label, rate_label

Point = tuple[str, float, float]
"""A coordinate system, x and y."""


@dataclass(frozen=True, eq=False)
class CellSeries:
    title: str
    units: str
    rows: pd.DataFrame
    """date, value, deseasonalised, trend, trend_low, trend_high, forecast, lower and upper."""
    years: np.ndarray
    """The year of each row with a value."""
    trend_label: str


def inspect_cell(source: Address, point: Point, forecasts: Sequence[tuple[str, Address]], job: Job) -> CellSeries:
    """`forecasts` are cubes, each with what it is: forecast, lower or upper. Those of another variable are left out."""
    cube = _cube(source, Path(source).stat().st_mtime_ns)
    window = _cell(cube, point)
    if window is None or not np.isfinite(values := _read(cube, window, job)).any():
        raise InputError(f"{cube.name} has no values there.")
    rows, trend_label = _with_trend(cube, values)
    for limit, address in forecasts:
        ahead = _cube(address, Path(address).stat().st_mtime_ns)
        if limit not in rows and ahead.quantity.variable == cube.quantity.variable and (place := _cell(ahead, point)):
            rows = rows.join(pd.Series(_read(ahead, place, job), ahead.timeline.starts, name=limit), how="outer")
    title = f"{cube.quantity.variable} at {cube.grid.position(window.row, window.column)}"
    return CellSeries(
        title,
        level_label(cube.quantity, cube.timeline.step),
        rows.rename_axis("date").reset_index(),
        cube.timeline.years[values == values],
        trend_label,
    )


@lru_cache(maxsize=8)
def _cube(source: Address, modified: int) -> Cube:
    """Listing a thousand bands takes as long as reading a cell of them."""
    with Job("inspect", feedback=Silence()) as job:
        return open_cube(source, job)


def _cell(cube: Cube, point: Point) -> Window | None:
    column, row = (axis[0] for axis in to_cells(cube.grid, point[0], np.array([point[1]]), np.array([point[2]])))
    return (
        Window(int(row), int(column), 1, 1) if 0 <= row < cube.grid.height and 0 <= column < cube.grid.width else None
    )


def _read(cube: Cube, window: Window, job: Job) -> np.ndarray:
    """Each date's tile must be decompressed, so the threads share the dates."""
    values = np.empty(len(cube), np.float32)
    parts = np.array_split(cube.bands, min(job.settings.threads, -(-len(cube) // max(cube.chunk[0], 200))))
    run_tasks(job, lambda bands: cube.read(window, bands, Tally())[:, 0, 0], parts, values.__setitem__)
    return values


def _with_trend(cube: Cube, values: np.ndarray) -> tuple[pd.DataFrame, str]:
    rows, too_few = pd.DataFrame({"value": values}, cube.timeline.starts), "Too few years for a trend."
    period = trend_period(cube.timeline, cube.quantity)
    used = cube.timeline[period.kept]
    if used.year_count < FEWEST_YEARS:
        return rows, too_few
    fitter = TrendFitter(used, cube.quantity, cube.name, test=DEFAULT_TEST, alpha=0.05)
    found = fitter(values[period.kept, None])
    fields = {name: float(field[0]) for name, field in found.fields.items()}
    if np.isnan(fields["slope"]):
        return rows, too_few
    rows["deseasonalised"] = pd.Series(found.departures[0] + fields["level"], used.starts)
    trend_label = f"{fields['slope']:+.2g} {rate_label(cube.quantity, cube.timeline.step)}"
    for limit in ("",) if cube.quantity.origin else ("", "_low", "_high"):
        line = fields["level"] + fields[f"slope{limit}"] * (fitter.t - fitter.t_middle) / 10
        rows[f"trend{limit}"] = pd.Series(line, used.starts)
    if period.note:
        trend_label += f"\n{period.label(used)}"
    if cube.quantity.origin:
        return rows, f"{trend_label}, in a forecast"
    return rows, f"{trend_label}\n95%: {fields['slope_low']:+.2g} to {fields['slope_high']:+.2g}; p = {fields['p']:.2g}"
