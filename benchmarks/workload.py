"""Made-up inputs of any size, and a call of every tool on them that leaves its settings at their defaults."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from harness import PLACE, dates, make_cube, run_tool, write_map

STEPS, GAPS = 288, 0.15
_STATIONS, _CELLS_IN_A_ZONE, _RAIN_CELL = 300, 19_100, 5


class Workload:
    """Each file is written when a tool first needs it."""

    def __init__(self, folder: Path, side: int) -> None:
        folder.mkdir(exist_ok=True)
        self.folder, self.side = folder, side
        self.zone_count = max(round(side**2 / _CELLS_IN_A_ZONE), 5)

    def months(self, name: str, count: int = STEPS, **options: Any) -> Path:
        return make_cube(self.folder / f"{name}.tif", count, "month", self.side, GAPS, **options)

    @cached_property
    def cube(self) -> Path:
        return self.months("cube")

    @cached_property
    def observed(self) -> Path:
        return self.months("observed", seed=3)

    @cached_property
    def first_decade(self) -> Path:
        return self.months("decade", 120)

    @cached_property
    def day_and_night(self) -> list[Path]:
        return [self.months(name, 12, variable=name) for name in ("LST_Day_1km", "LST_Night_1km")]

    @cached_property
    def fraction(self) -> Path:
        """Stands for reflectance, albedo and NDVI."""
        return self.months("fraction", variable="ndvi", units="1", factor=0.02, seed=1)

    @cached_property
    def bright(self) -> Path:
        return self.months("bright", variable="reflectance", units="1", factor=0.025, seed=2)

    @cached_property
    def rain(self) -> Path:
        coarse = {"transform": PLACE["transform"] * PLACE["transform"].scale(_RAIN_CELL)}
        side = -(-self.side // _RAIN_CELL)
        return make_cube(self.folder / "rain.tif", STEPS, "month", side, 0, variable="rain", units="mm", **coarse)

    @cached_property
    def elevation(self) -> Path:
        rows, columns = np.indices((self.side, self.side))
        heights = 750 * (rows + columns) / self.side + 80 * (1 + np.sin(rows / 9 + columns / 13))
        return write_map(self.folder / "hrgrid1km_HRdem.tif", heights, units="m")

    @cached_property
    def sea_distance(self) -> Path:
        return write_map(self.folder / "hrgrid1km_HRdsea.tif", np.tile(np.linspace(0, 250, self.side), (self.side, 1)))

    @cached_property
    def land_cover(self) -> Path:
        """Cropland, with a town of about 50 km² for every 2,500 cells."""
        rows, columns = np.indices((self.side, self.side))
        codes = np.where(np.hypot(rows % 50 - 25, columns % 50 - 25) < 4, 13, 12)
        return write_map(self.folder / "MCD12Q1.061_LC_Type1_doy2010001_aid0001.tif", codes)

    @cached_property
    def trend_map(self) -> Path:
        if not (path := self.folder / "trend.tif").exists():
            run_tool("trend", INPUT=self.cube, OUTPUT=path)
        return path

    @cached_property
    def zones(self) -> Path:
        area, path = shapely.box(62, 38 - self.side / 100, 62 + self.side / 100, 38), self.folder / "zones.gpkg"
        cells = shapely.voronoi_polygons(shapely.multipoints(self._places(self.zone_count)), extend_to=area)
        shapes = shapely.intersection(shapely.get_parts(cells), area)
        gpd.GeoDataFrame({"zone": range(self.zone_count)}, geometry=shapes, crs=4326).to_file(path)
        return path

    @cached_property
    def stations(self) -> Path:
        lon, lat = self._places(_STATIONS).T
        return self._monthly_rows("stations", pd.DataFrame({"station": range(_STATIONS), "lon": lon, "lat": lat}))

    @cached_property
    def series(self) -> Path:
        return self._monthly_rows("series", pd.DataFrame({"zone": range(self.zone_count)}))

    @cached_property
    def factors(self) -> Path:
        """A row for every tenth cell."""
        values = np.random.default_rng(0).normal(size=(self.side**2 // 10, 4)).round(3)
        pd.DataFrame(values, columns=["air", "a", "b", "c"]).to_csv(path := self.folder / "factors.csv", index=False)
        return path

    def _places(self, count: int) -> np.ndarray:
        return [62, 38] + np.random.default_rng(count).random((count, 2)) * [1, -1] * self.side / 100

    def _monthly_rows(self, name: str, places: pd.DataFrame) -> Path:
        rows = places.merge(pd.Series(dates(STEPS, "month"), name="date"), "cross")
        air = np.random.default_rng(0).normal(10, 3, len(rows)).round(2)
        rows.assign(air=air).to_csv(path := self.folder / f"{name}.csv", index=False)
        return path

    def call(self, label: str) -> tuple[str, dict[str, Any]]:
        """The tool, which is the label's first word, and its parameters."""
        suffix, inputs = CALLS[label]
        tool = label.split()[0]
        return tool, inputs(self) | {"OUTPUT": self.folder / f"{'trend' if tool == 'trend' else 'out'}.{suffix}"}


def _on_the_cube(given: Workload) -> dict[str, Any]:
    return {"INPUT": given.cube}


def _on_the_series(given: Workload) -> dict[str, Any]:
    return {"INPUT": given.series}


CALLS: dict[str, tuple[str, Callable[[Workload], dict[str, Any]]]] = {
    "trend": ("tif", _on_the_cube),
    "forecast": ("tif", _on_the_cube),
    "describe": ("html", lambda given: {"INPUT": [given.cube]}),
    "buildcube": ("tif", lambda given: {"INPUT": [given.cube]}),
    "joinrecords": ("tif", lambda given: {"INPUT": given.first_decade, "CONTINUATION": given.cube}),
    "aggregate": ("tif", lambda given: {"INPUT": given.cube, "PERIOD": "year"}),
    "fillgaps": ("tif", _on_the_cube),
    "anomalies": ("tif", _on_the_cube),
    "vegetationindex": ("tif", lambda given: {"RED": given.fraction, "NIR": given.bright}),
    "albedo": ("tif", lambda given: {"BLACK_SKY": given.fraction, "WHITE_SKY": given.bright}),
    "zonalseries": ("csv", lambda given: {"INPUT": [given.cube], "ZONES": given.zones}),
    "samplestations": ("csv", lambda given: {"INPUT": [given.cube], "STATIONS": given.stations}),
    "interpolatestations": ("tif", lambda given: {"STATIONS": given.stations, "ELEVATION": given.elevation}),
    "airtemperature": (
        "tif",
        lambda given: {"INPUT": [*given.day_and_night, given.elevation, given.sea_distance], "OUTSIDE_AREA": True},
    ),
    "projecttrend": ("tif", _on_the_cube),
    "seasonaltrends": ("tif", _on_the_cube),
    "trendprofile": ("csv", lambda given: {"INPUT": given.cube, "FACTOR": given.elevation}),
    "hotspots": ("tif", _on_the_cube),
    "heatisland": (
        "csv",
        lambda given: {"INPUT": given.cube, "LANDCOVER": given.land_cover, "ELEVATION": given.elevation},
    ),
    "changepoints": ("tif", _on_the_cube),
    "correlation": ("tif", lambda given: {"INPUT": given.cube, "DRIVERS": [given.fraction, given.rain]}),
    "geodetector": ("csv", lambda given: {"TARGET": given.cube, "FACTORS": [given.elevation, given.fraction]}),
    "evaluate": ("csv", lambda given: {"PREDICTED": [given.cube], "OBSERVED": given.observed}),
    "trendtable": ("csv", _on_the_series),
    "diagnostics": ("csv", _on_the_series),
    "forecasttable": ("csv", _on_the_series),
    "geodetectortable": (
        "csv",
        lambda given: {"INPUT": given.factors, "VALUE_FIELD": "air", "CONTINUOUS": ["a", "b", "c"]},
    ),
    "exportmap of a trend": ("png", lambda given: {"INPUT": [given.trend_map]}),
    "exportmap of a cube": ("png", lambda given: {"INPUT": [given.cube]}),
    "study": ("html", lambda given: {"INPUT": [given.cube], "ZONES": given.zones}),
}
"""The ending of each call's output, and its inputs."""
