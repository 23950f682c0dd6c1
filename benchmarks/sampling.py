"""The forecast whose network is backtested on a sample of cells, against the one that backtests every cell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import xarray as xr
from harness import DATA, dates, print_table

from landtherm import api
from landtherm.processing.core.forecast import even_sample, on_cubes

_LEADS, _CELLS_TO_COVER = 12, 2000
# So that each season is forecast at every lead.
_MONTHS_APART = 7
_VERDICTS = ["against_best", "against_usual"]


def _uneven_noise(side: int = 70) -> xr.DataArray:
    """Neighbours differ up to a hundredfold in noise, and from -0.2 to 0.8 in autocorrelation. Winters are noisier."""
    random, when = np.random.default_rng(0), dates(348, "month")
    size, memory = 10 ** random.uniform(-1, 1, (side, side)), random.uniform(-0.2, 0.8, (side, side))
    values, noise = np.empty((len(when), side, side), np.float32), np.zeros((side, side))
    for month, row in enumerate(values):
        winter = np.cos(np.pi * month / 6)
        noise = memory * noise + (1 + 0.4 * winter) * random.standard_normal((side, side))
        row[:] = np.where(random.random((side, side)) < 0.1, np.nan, 10 - 10 * winter + month / 400 + size * noise / 2)
    place = {"lat": 40 - np.arange(side) / 100, "lon": np.arange(side) / 100}
    return xr.DataArray(values, {"time": when.astype("M8[ns]"), **place}, name="lst", attrs={"units": "degC"})


def _cubes() -> Iterator[tuple[str, xr.DataArray]]:
    yield "globe", api.open_cube(DATA / "erai-global-monthly/erai_t2m_monthly_1deg_land_1981_2019.nc", end=2018)
    yield "Peru", api.open_cube(DATA / "era5-peru-monthly/era5_peru_monthly_1960_2020.nc", variable="t2m")
    file = DATA / "buffalo-appeears-2000-2017/MOD11A2.006_aid0001.nc"
    yield "Buffalo", api.aggregate(file, variable="LST_Day_1km", period="month")
    yield "uneven noise", _uneven_noise()


def _forecast(cube: xr.DataArray, origin: int, most_exact: int) -> tuple[Any, xr.Dataset]:
    """The verdicts, and the forecast from the step `origin`."""
    with (
        patch.object(even_sample, "MOST_EXACT", most_exact),
        patch.object(on_cubes.SkillSummary, "announce", autospec=True) as announced,
    ):
        found = api.forecast(cube[: origin + 1])
    return announced.call_args.args[0].table()[_VERDICTS], found


def _held(whole: xr.DataArray) -> np.ndarray:
    """The share inside the intervals, as four seasons by four bands of rows, over the later half of the record."""
    stride = max(round(np.sqrt(int(whole.count()) / len(whole) / _CELLS_TO_COVER)), 1)
    cube = whole[:, ::stride, ::stride].load()
    inside, known = np.zeros((2, 12, cube.shape[1]))
    for origin in range(len(cube) - 1 - _LEADS, len(cube) // 2, -_MONTHS_APART):
        found, truth = _forecast(cube, origin, 0)[1], cube[origin + 1 : origin + 1 + _LEADS]
        slack = np.minimum(truth.values - found.lower.values, found.upper.values - truth.values)
        inside[truth.time.dt.month % 12] += (slack >= 0).sum(axis=2)
        known[truth.time.dt.month % 12] += np.isfinite(slack).sum(axis=2)
    bands = np.searchsorted(np.cumsum(known.sum(axis=0)) / known.sum(), np.arange(4) / 4)
    inside, known = (np.add.reduceat(sums, bands, axis=1).reshape(4, 3, 4).sum(axis=1) for sums in (inside, known))
    return inside / known


def _row(name: str, cube: xr.DataArray) -> list[object]:
    origin = len(cube) - 1 - _LEADS
    (verdicts, sampled), (full_verdicts, full) = (_forecast(cube, origin, most) for most in (0, cube.size))

    def ratio(measure: Any) -> str:
        one, other = (np.sqrt(np.nanmean(np.square(measure(found)))) for found in (sampled, full))
        return f"{one / other - 1:+.2%}"

    widths = ((sampled.upper - sampled.lower) / (full.upper - full.lower)).values
    held = _held(cube)
    return [
        name,
        f"{int(full.rmse.count()):,}",
        ratio(lambda found: found.forecast.values - cube.values[origin + 1 :]),
        ratio(lambda found: found.rmse),
        f"{np.nanpercentile(np.abs(widths - 1), 95):.1%}",
        f"{held.min():.1%} to {held.max():.1%}",
        "; ".join(f"{season:.0%}" for season in held.mean(axis=1)),
        f"{(verdicts == full_verdicts).sum(axis=None)} of {verdicts.size}",
    ]


def sampling(_: Path) -> None:
    header = ["record", "cells", "RMSE, next year", "RMSE, backtest", "width, 95% within", "held"]
    header += ["in DJF, MAM, JJA, SON", "same verdicts"]
    print_table("The sampled backtest against the full one", header, (_row(*case) for case in _cubes()))
