"""Hot spots and heat islands: their false alarms, and how well they find planted heat."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from harness import DATA, HERE, print_table

from landtherm import api

sys.path.append(str(HERE.parent / "tests"))
_RUNS, _SHUFFLES = 4, 10


def heat_truths(folder: Path) -> None:
    scenes, random = import_module("heat_scenes"), np.random.default_rng(0)
    with _within(folder):
        header = ["record without a local trend", "hotspots, whole map", "hotspots, within a radius", "heatisland"]
        print_table("Share of tests with p below 0.05", header, _null_rows(scenes, random))
        print_table(
            "Planted heat, mean of 10 runs", ["case", "planted", "found", "worst run"], _planted_rows(scenes, random)
        )


@contextmanager
def _within(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def _null_rows(scenes: Any, random: np.random.Generator) -> Iterator[list]:
    def row(label: str, cubes: Iterator[Any], radius: float, **cities: Any) -> list:
        p: list[list[np.ndarray]] = [[], [], []]
        for cube in cubes:
            for found, reach in zip(p, (20000, radius), strict=False):
                found.append(api.hot_spots(cube, radius=reach).p.values.ravel())
            p[2].append(api.heat_island(cube, **cities).trends.p.to_numpy())
        tested = (values[np.isfinite(values)] for values in map(np.concatenate, p))
        return [label, *(f"{np.mean(values < 0.05):.1%} of {len(values):,}" for values in tested)]

    def towns(like: xr.DataArray) -> dict[str, Any]:
        """Made-up towns of four cells. Under the null it does not matter where they are."""
        rows, columns = np.indices(like.shape[1:])
        codes = like[:1].copy(data=np.where((rows % 10 < 2) & (columns % 10 < 2), 13.0, 12.0)[None]).rename("cover")
        codes.attrs = {"landtherm_format": "1", "kind": "class", "step": like.step}
        return {"landcover": codes, "urban_classes": "13", "min_area": 1}

    for phi in (0, 0.3, 0.6):
        values = (scenes.weather(random, 20, (60, 60), phi) + 0.5 * scenes.decades(20) for _ in range(_RUNS))
        cubes = [api.open_cube(scenes.cube(scenes.clouded(random, one))).load() for one in values]
        yield row(f"season, cloud, shared weather, AR(1) {phi}", iter(cubes), 12, **towns(cubes[0]))
    for label, name, variable, first, last, radius in (
        ("Buffalo", "buffalo-appeears-2000-2017/MOD11A2.006_aid0001.nc", "LST_Day_1km", "2002", "2016", 12),
        ("Bavaria", "bavaria-monthly-2003-2016/bavaria_lst_monthly.nc", "lst_avg", "2003", "2016", 73),
        ("Peru", "era5-peru-monthly/era5_peru_monthly_1960_2020.nc", "t2m", "2001", "2020", 330),
    ):
        cube = api.open_cube(DATA / name, variable=variable, start=first, end=last).load()
        years = cube.values.reshape(int(last) - int(first) + 1, -1, *cube.shape[1:])
        shuffled = (cube.copy(data=random.permutation(years).reshape(cube.shape)) for _ in range(_SHUFFLES))
        yield row(f"{label}, years shuffled", shuffled, radius, **towns(cube))


def _planted_rows(scenes: Any, random: np.random.Generator) -> Iterator[list]:
    found: dict[tuple[str, float], list[float]] = {}
    for _ in range(10):
        patch = scenes.distances((36, 36), 12, 20) <= 4
        values = scenes.weather(random, 20, patch.shape, shared=3, regional=0.3) + 0.5 * scenes.decades(20) * patch
        cube = scenes.cube(scenes.clouded(random, values))
        spots = api.hot_spots(cube)
        figures = {
            ("patch: slope, °C per decade", 0.5): spots.slope.values[patch].mean(),
            ("patch: share that is an emerging hot spot", 1.0): np.mean(spots["class"].values[patch] == 3),
            ("patch: share that `trend` finds", 1.0): api.trend(cube).significant.values[patch].mean(),
            ("elsewhere: share with any class", 0.0): np.mean(spots["class"].values[~patch] != 0),
        }
        town = scenes.Town.of(random)
        cube, maps = (
            scenes.cube(town.values),
            {"landcover": scenes.land_cover(town.codes), "elevation": scenes.heights(town.metres)},
        )
        for label, given in (
            ("land cover and elevation", maps),
            ("a polygon alone", {"urban": scenes.polygons({"a": town.city})}),
        ):
            figures[f"island from {label}, °C", 3.0] = api.heat_island(cube, **given).overall.intensity[0]
        for case, figure in figures.items():
            found.setdefault(case, []).append(float(figure))
    for (label, planted), figures_found in found.items():
        yield [label, planted, float(np.mean(figures_found)), max(figures_found, key=lambda one: abs(one - planted))]
