"""Trends by season and by class: how often they find what is not there, and whether they find what is."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from harness import DATA, print_table
from scipy import ndimage

from landtherm import api
from landtherm.api._calls import run

_SEASONS = ((0, 1, 11), (2, 3, 4), (5, 6, 7), (8, 9, 10))
_YEARS, _SIDE, _RUNS, _SHUFFLES = 20, 12, 150, 250
_RATES = ("cells", "area", "classes", "differences", "gradient", "any class", "seasons differ")


def _array(values: np.ndarray, name: str, units: str, dates: Any = None) -> xr.DataArray:
    axes = {"lat": 45 - np.arange(values.shape[-2]) / 100, "lon": np.arange(values.shape[-1]) / 100}
    axes = axes if dates is None else {"time": dates, **axes}
    return xr.DataArray(values.astype("f4"), axes, list(axes), name, {"units": units})


def _simulate(random: np.random.Generator, phi: float, trends: np.ndarray | float = 0.0) -> xr.DataArray:
    """A slope under AR(1) weather that is shared, regional and local. Cloud prefers height, winter and cold spells."""
    shape, months = (12 * _YEARS, _SIDE, _SIDE), np.arange(12 * _YEARS)[:, None, None]
    regional, cloud = (7 * ndimage.gaussian_filter(random.normal(size=shape), (0, 2, 2), mode="wrap") for _ in "ab")
    weather = 1.5 * random.normal(size=(len(months), 1, 1)) + 0.5 * regional + 0.5 * random.normal(size=shape)
    for month in range(1, len(months)):
        weather[month] = phi * weather[month - 1] + np.sqrt(1 - phi**2) * weather[month]
    height, winter = _heights().to_numpy() / 2400, np.cos(np.pi * months / 6)
    values = 15 - 15 * height - (10 + 4 * height) * winter + weather + trends * months / 120
    values[cloud + height + 0.4 * winter - 0.2 * weather > 1.2] = np.nan
    return _array(values, "lst", "degC", pd.date_range("2001", periods=len(months), freq="MS"))


def _heights() -> xr.DataArray:
    return _array(np.tile(100 + 200.0 * np.arange(_SIDE), (_SIDE, 1)), "elevation", "m")


def _count(found: dict[str, list], cube: xr.DataArray, heights: xr.DataArray, warming: xr.DataArray) -> None:
    """`warming` is the same cube with one trend everywhere, which must not show as a difference."""
    call = run("seasonaltrends", {"INPUT": cube})
    bands = dict(zip(call.values["OUTPUT"].header.band_names, call.values["OUTPUT"].values, strict=True))
    found["cells"] += [np.mean(p[p == p] < 0.05) for name, p in bands.items() if name.endswith("_p")]
    found["area"] += (call.result.table.p < 0.05).tolist()
    found["seasons differ"].append(call.result.seasons_differ)
    found["classes"] += (api.trend_profile(cube, heights).p[:-1] < 0.05).tolist()
    [profile] = run("trendprofile", {"INPUT": warming, "FACTOR": heights}).result.profiles
    found["differences"] += (profile.rows.difference_p < 0.05).tolist()
    found["any class"].append(profile.rows.difference_significant.any())
    found["gradient"].append(profile.gradient.p < 0.05)


def _warmed(cube: xr.DataArray) -> xr.DataArray:
    return cube.copy(
        data=cube.to_numpy() + (cube.time.dt.year + cube.time.dt.dayofyear / 366 - 2000).to_numpy()[:, None, None] / 20
    )


def _real_records() -> Iterator[tuple[str, np.ndarray, list, np.ndarray]]:
    """Whole years of every few cells, with a map to divide them by."""
    if not DATA.exists():
        return
    dates = [day for year in range(2002, 2017) for day in pd.date_range(str(year), periods=46, freq="8D")]
    buffalo = api.build_cube(DATA / "buffalo-appeears-2000-2017/MOD11A2.006_aid0001.nc").sel(time=dates)[:, ::4, ::4]
    yield "Buffalo", buffalo.to_numpy(), dates, 100 * buffalo.mean("time").to_numpy()
    for name, path, variable in (
        ("Bavaria", "bavaria-monthly-2003-2016/bavaria_lst_monthly.nc", "lst_avg"),
        ("Peru", "era5-peru-monthly/era5_peru_monthly_1960_2020.nc", "t2m"),
    ):
        with xr.open_dataset(DATA / path) as file:
            cube, heights = file[variable][-360:, ::6, ::6], file.elevation[::6, ::6]
            yield name, cube.to_numpy(), list(cube.time.to_numpy()), heights.to_numpy()


def season_rates(_: Path) -> None:
    random = np.random.default_rng(0)

    def row(label: str, cubes: Iterator[xr.DataArray], heights: xr.DataArray) -> list:
        found: dict[str, list] = defaultdict(list)
        for cube in cubes:
            _count(found, cube, heights, _warmed(cube))
        return [label, *(f"{np.mean(found[name]):.1%}" for name in _RATES)]

    def rows() -> Iterator[list]:
        for phi in (0, 0.3, 0.6):
            yield row(f"AR(1) {phi}", (_simulate(random, phi) for _ in range(_RUNS)), _heights())
        for name, values, dates, heights in _real_records():
            years = values.reshape(pd.DatetimeIndex(dates).year.nunique(), -1, *heights.shape)
            shuffled = (np.concatenate(random.permutation(years)) for _ in range(_SHUFFLES))
            cubes = (_array(values, "lst", "degC", dates) for values in shuffled)
            yield row(f"{name}, years shuffled", cubes, _array(heights, "elevation", "m"))

    print_table("Tests with p below 0.05 where there is nothing to find", ["null", *_RATES], rows())

    def planted() -> Iterator[list]:
        patch = np.zeros((_SIDE, _SIDE))
        patch[4:7, 4:7] = 1
        rows = [api.trend_profile(_simulate(random, 0.3, 0.5 * patch), _array(patch, "patch", "")) for _ in range(40)]
        found = pd.DataFrame([table.iloc[1] for table in rows])
        yield ["a patch", 0.5 * (1 - patch.mean()), found.difference.mean(), found.difference_significant.mean()]
        slopes = 0.2 * _heights().to_numpy() / 1000
        calls = (
            run("trendprofile", {"INPUT": _simulate(random, 0.3, slopes), "FACTOR": _heights()}) for _ in range(40)
        )
        found = pd.DataFrame([call.result.profiles[0].gradient for call in calls])
        yield ["warming for each 1,000 m", 0.2, found.slope.mean(), (found.p < 0.05).mean()]
        summer = 2.0 * np.isin(np.arange(12 * _YEARS) % 12, _SEASONS[2])[:, None, None]
        found = pd.DataFrame(
            run("seasonaltrends", {"INPUT": _simulate(random, 0.3, summer)}).result.table.iloc[3] for _ in range(40)
        )
        yield ["warming in JJA alone", 2.0, found.slope.mean(), found.significant.mean()]

    print_table("Planted trends, °C per decade", ["truth", "planted", "mean estimate", "share found"], planted())
