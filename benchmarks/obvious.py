"""Tools that have no peer, beside the obvious way: a few lines of xarray, GDAL or scipy, or a loop over the cells."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from affine import Affine
from harness import dates, print_table, read_plainly, run_tool, seconds, surviving, write_plainly
from loops import LOOPS
from osgeo import gdal
from scipy.ndimage import distance_transform_edt
from workload import STEPS, Workload

SIDE = 256
_LOOP_SECONDS = 0.5


class _Obvious(Workload):
    """Each method goes from file to file as a tool does, but checks no dates, units or tiles."""

    def array(self, path: Path) -> xr.DataArray:
        axis, values = (np.arange(self.side) + 0.5) / 100, read_plainly(path)
        months = dates(len(values), "month").astype("datetime64[ns]")
        return xr.DataArray(values, {"time": months, "y": 38 - axis, "x": 62 + axis})

    def save(self, values: Any) -> None:
        write_plainly(self.folder / "obvious.tif", np.asarray(values, "float32"))

    def grid(self, crs: str, transform: Affine, side: int) -> Path:
        path = self.folder / f"grid{side}.tif"
        rasterio.open(path, "w", "GTiff", side, side, 1, crs, transform, "uint8").close()
        return path

    def aggregate(self) -> None:
        self.save(self.array(self.cube).resample(time="YS").mean())

    def anomalies(self) -> None:
        months = self.array(self.cube).groupby("time.month")
        self.save(months - months.mean())

    def seasonal(self) -> None:
        months = self.array(self.cube).groupby("time.month")
        self.save(months.fillna(months.mean()))

    def linear(self) -> None:
        self.save(self.array(self.cube).interpolate_na("time").transpose("time", ...))

    def nearest(self) -> None:
        nearest = {"return_distances": False, "return_indices": True}
        self.save([band[tuple(distance_transform_edt(np.isnan(band), **nearest))] for band in read_plainly(self.cube)])

    def ndvi(self) -> None:
        red, nir = self.array(self.fraction), self.array(self.bright)
        self.save((nir - red) / (nir + red))

    def albedo(self) -> None:
        black, white = self.array(self.fraction), self.array(self.bright)
        declination = 23.45 * np.sin(2 * np.pi * (284 + black.time.dt.dayofyear) / 365)
        diffuse = 0.122 + 0.85 * np.exp(-4.8 * np.cos(np.radians(black.y - declination)))
        self.save(black * (1 - diffuse) + white * diffuse)

    def warp(self, grid: Path, method: str) -> None:
        with rasterio.open(grid) as like:
            place = {"dstSRS": like.crs.to_wkt(), "outputBounds": like.bounds, "width": like.width}
        options = {"warpOptions": ["UNIFIED_SRC_NODATA=NO", "NUM_THREADS=ALL_CPUS"], "height": like.height}
        self.save(gdal.Warp("", str(self.cube), format="MEM", resampleAlg=method, **options, **place).ReadAsArray())

    def sample(self) -> None:
        observed = pd.read_csv(self.stations, parse_dates=["date"])
        places = observed.groupby("station")[["lon", "lat"]].first().to_xarray()
        sampled = self.array(self.cube).sel(x=places.lon, y=places.lat, method="nearest").to_dataframe("lst")
        sampled.reset_index(names=["date", "station"]).merge(observed).to_csv(self.folder / "obvious.csv")


def obvious(folder: Path) -> None:
    given = _Obvious(folder, SIDE)
    coarse = given.grid("EPSG:4326", Affine(0.037, 0, 62, 0, -0.037, 38), SIDE // 4)
    projected = given.grid("EPSG:32641", Affine(700, 0, 420_000, 0, -700, 4_200_000), SIDE)
    ways: dict[str, tuple[dict[str, Any], Callable[[], None]]] = {
        "aggregate": ({}, given.aggregate),
        "anomalies": ({}, given.anomalies),
        "fillgaps seasonal": ({}, given.seasonal),
        "fillgaps linear": ({"METHOD": "linear"}, given.linear),
        "fillgaps nearest": ({"METHOD": "nearest"}, given.nearest),
        "vegetationindex": ({}, given.ndvi),
        "albedo": ({}, given.albedo),
        "buildcube coarser": ({"REFERENCE": coarse}, partial(given.warp, coarse, "average")),
        "buildcube reprojected": ({"REFERENCE": projected}, partial(given.warp, projected, "bilinear")),
        "samplestations": ({}, given.sample),
    }

    def row(label: str) -> list[float]:
        tool, parameters = given.call(label.split()[0])
        settings, other_way = ways.get(label, ({}, None))
        ours = seconds(run_tool, tool, **parameters, **settings)
        theirs = seconds(other_way) if other_way else _looping(LOOPS[label], given.cube)
        return [ours, theirs, theirs / ours]

    title = f"{STEPS} x {SIDE} x {SIDE}, in seconds, beside"
    print_table(f"{title} the obvious way", ["tool", "LandTherm", "the obvious way", "ratio"], surviving(row, ways))
    print_table(f"{title} a loop on one core", ["tool", "LandTherm", "the loop", "ratio"], surviving(row, LOOPS))


def _looping(calculate: Callable[[np.ndarray], object], cube: Path) -> float:
    """Measured on a few cells in memory, and scaled up to all of them."""
    with rasterio.open(cube) as file:
        cells = file.read(window=((0, 20), (0, 20))).reshape(STEPS, -1).T.astype(float)
    calculate(cells[0])
    start, done = time.perf_counter(), 0
    while done < len(cells) and time.perf_counter() - start < _LOOP_SECONDS:
        calculate(cells[done])
        done += 1
    return (time.perf_counter() - start) / done * SIDE**2
