"""Abrupt shifts and correlation with drivers: false alarms, and what is found."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import DATA, dates, print_table
from scipy import ndimage, signal

from landtherm import api

YEARS, SIDE = 24, 60
RECORDS = {
    "Buffalo": ("buffalo-appeears-2000-2017", "MOD11A2*.nc", "", "MOD13A2*.nc", ""),
    "Bavaria": ("bavaria-monthly-2003-2016", "*.nc", "lst_avg", "*.nc", "lst_min"),
    "Peru": ("era5-peru-monthly", "*.nc", "t2m", "*.nc", "tp"),
}
_SHUFFLES = 100


def change_rates(_: Path) -> None:
    header = ["noise", "shift", "local shift", "correlation", "with 4 lags"]
    print_table("Null cells with p below 0.05", header, [*_simulated_nulls(), *_shuffled_nulls()])
    header = ["years", "noise", "dated within a year", "and significant"]
    print_table("A step of four standard deviations, in the middle half of the record", header, _planted_steps())
    print_table(f"Single series of {YEARS} years", ["yearly AR(1)", "step", "p below 0.05"], _single_series())


def _noise(random: np.random.Generator, steps: int, phi: float, reach: float = 0) -> np.ndarray:
    """AR(1) with a variance of 1. With a `reach`, in cells, nine tenths of that is shared with the neighbours."""
    shocks = random.standard_normal((steps + 30, SIDE, SIDE))
    if reach:
        shared = ndimage.gaussian_filter(random.standard_normal(shocks.shape), (0, reach, reach), mode="wrap")
        shocks = 0.1**0.5 * shocks + 0.9**0.5 * shared / shared.std()
    return signal.lfilter([(1 - phi**2) ** 0.5], [1, -phi], shocks, axis=0)[30:]


def _cube(values: np.ndarray, step: str = "month", name: str = "a") -> xr.DataArray:
    axis = np.arange(values.shape[1]) * 0.01, np.arange(values.shape[2]) * 0.01
    coordinates = {"time": dates(len(values), step).astype("M8[ns]"), "lat": axis[0], "lon": axis[1]}
    return xr.DataArray(values.astype(np.float32), coordinates, name=name)


def _shift_rates(cube: xr.DataArray) -> list[float]:
    found = api.change_points(cube)
    return [float((p < 0.05).sum() / p.count()) for p in (found.p, found.local_p)]


def _link_rates(pair: list[xr.DataArray], lags: tuple[int, ...] = (0, 3)) -> list[float]:
    found = (api.correlation(pair[0], pair[1], max_lag=lag).b_p for lag in lags)
    return [float((p < 0.05).sum() / p.count()) for p in found]


def _simulated_nulls() -> Iterator[list]:
    """Target and driver share a seasonal cycle, a steady trend, noisier winters and their cloud."""
    random, time = np.random.default_rng(0), np.arange(12 * YEARS)[:, None, None]
    winter = np.cos(2 * np.pi * time / 12)
    for phi, reach in ((0, 0), (0.3, 0), (0.6, 0), (0.6, 2)):
        cloud = (
            random.random((len(time), SIDE, SIDE)) < (0.3 + 0.2 * winter) * random.uniform(0, 1.8, YEARS)[time // 12]
        )
        common = np.where(cloud, np.nan, 15 - 12 * winter + 0.1 * time / 12)
        pair = [_cube(common + (1.5 + winter / 2) * _noise(random, len(time), phi, reach), name=name) for name in "ab"]
        rates = _shift_rates(pair[0]) + _link_rates(pair)
        yield [f"monthly, cloudy, AR(1) {phi}" + ", shared" * bool(reach), *(f"{rate:.1%}" for rate in rates)]
    for phi, reach in ((0, 0), (0.3, 0), (0.6, 0), (0.6, 2)):
        pair = [_cube(0.1 * time[:YEARS] + _noise(random, YEARS, phi, reach), "year", name) for name in "ab"]
        rates = _shift_rates(pair[0]) + _link_rates(pair, (0,))
        yield [f"yearly, AR(1) {phi}" + ", shared" * bool(reach), *(f"{rate:.1%}" for rate in rates), ""]


def _shuffled_nulls() -> Iterator[list]:
    """Every map of a year moves together, so the weather stays shared.

    Target and driver get different halves of the years. Two orders of the same years would still be related.
    """
    random = np.random.default_rng(0)
    for name, (folder, *inputs) in RECORDS.items() if DATA.exists() else ():
        by_year = []
        for pattern, variable in (inputs[:2], inputs[2:]):
            monthly = api.aggregate(next((DATA / folder).glob(pattern)), variable=variable, period="month")
            stride = max(monthly.shape[1] // 12, 1)
            months = pd.date_range(*(f"{year}" for year in monthly.time.dt.year.values[[0, -1]] + [0, 1]), freq="MS")
            values = monthly.reindex(time=months[:-1]).values[:, ::stride, ::stride]
            by_year.append(values.reshape(-1, 12, *values.shape[1:]))
        rates = []
        for _ in range(_SHUFFLES):
            order = random.permutation(len(by_year[0]))
            halves = np.split(order[len(order) % 2 :], 2)
            pair = [_cube(np.concatenate(by_year[i][halves[i]]), name="ab"[i]) for i in range(2)]
            rates.append(_shift_rates(_cube(np.concatenate(by_year[0][order]))) + _link_rates(pair))
        yield [f"{name}, years shuffled", *(f"{rate:.1%}" for rate in np.mean(rates, axis=0))]


def _single_series() -> Iterator[list]:
    """As for a zone of a table, or a map whose cells all have the same weather."""
    random, year = np.random.default_rng(0), np.arange(YEARS)[:, None]
    first = random.integers(YEARS // 4, YEARS - YEARS // 4 + 1, 1500)
    for phi, size in ((0, 0), (0.3, 0), (0.6, 0), (0, 4)):
        values = _noise(random, YEARS, phi).reshape(YEARS, -1)[:, : len(first)] + size * (year >= first)
        table = pd.DataFrame(values, pd.Index(dates(YEARS, "year"), name="date")).melt(
            var_name="zone", ignore_index=False
        )
        yield [phi, size, f"{(api.trend_table(table.reset_index()).change_p < 0.05).mean():.1%}"]


def _planted_steps() -> Iterator[list]:
    random = np.random.default_rng(0)
    for years, phi, reach in ((18, 0, 0), (24, 0, 0), (24, 0.6, 0), (24, 0.3, 2), (40, 0.3, 0)):
        noise, year = _noise(random, 12 * years, phi, reach), np.arange(12 * years)[:, None, None] // 12
        first = random.integers(years // 4, years - years // 4 + 1, (SIDE, SIDE))
        size = 4 * noise.reshape(years, 12, -1).mean(axis=1).std()
        found = api.change_points(_cube(noise + 0.03 * year + size * (year >= first))).sortby("y")
        is_dated = abs(found.year - 1998 - first) <= 1
        shares = is_dated.mean(), (is_dated & (found.significant == 1)).mean()
        yield [years, f"monthly, AR(1) {phi}" + ", shared" * bool(reach), *(f"{float(share):.0%}" for share in shares)]
