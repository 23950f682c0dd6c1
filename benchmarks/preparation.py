"""The other preparation tools, beside the obvious way with xarray, GDAL or scipy. Both go from file to file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from affine import Affine
from harness import CUBE_PROFILE, PLACE, dates, make_cube, print_table, read_plainly, run_tool, seconds, write_plainly
from osgeo import gdal
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import distance_transform_edt


class _Inputs:
    def __init__(self, folder: Path, side: int, months: int) -> None:
        self.folder, self.side, self.time = folder, side, dates(months, "month").astype("datetime64[ns]")
        self.output = folder / "out.tif"
        self.cube = make_cube(folder / "cube.tif", months, "month", side, 0.15)
        self.dark, self.bright = self._reflectance("dark", 0.02), self._reflectance("bright", 0.3)
        random = np.random.default_rng(0)
        self.elevation = folder / "dem.tif"
        write_plainly(self.elevation, random.uniform(0, 2000, (1, side, side)).astype("float32"))
        self.stations, self.observations = folder / "stations.csv", folder / "observations.csv"
        lon, lat = 62 + random.random(150) * side / 100, 38 - random.random(150) * side / 100
        pd.DataFrame({"station": range(150), "lon": lon, "lat": lat}).to_csv(self.stations, index=False)
        rows = pd.MultiIndex.from_product([range(150), self.time], names=["station", "date"])
        pd.DataFrame({"air": random.normal(10, 1, len(rows)).round(1)}, rows).to_csv(self.observations)

    def _reflectance(self, name: str, lowest: float) -> Path:
        path = self.folder / f"{name}.tif"
        values = (
            lowest + np.random.default_rng(len(name)).integers(0, 2000, (len(self.time), self.side, self.side)) / 1e4
        )
        with rasterio.open(
            path, "w", count=len(values), height=self.side, width=self.side, **CUBE_PROFILE, **PLACE
        ) as file:
            file.write(values.astype("float32"))
            file.descriptions = [str(date)[:10] for date in self.time]
        return path

    def grid(self, crs: str, transform: Affine, side: int) -> Path:
        path = self.folder / f"grid{side}.tif"
        rasterio.open(path, "w", "GTiff", side, side, 1, crs, transform, "uint8").close()
        return path

    def array(self, path: Path) -> xr.DataArray:
        axis = (np.arange(self.side) + 0.5) / 100
        return xr.DataArray(read_plainly(path), {"time": self.time, "y": 38 - axis, "x": 62 + axis})

    def save(self, values: Any) -> None:
        write_plainly(self.output, np.asarray(values, "float32"))

    def anomalies(self) -> None:
        months = self.array(self.cube).groupby("time.month")
        self.save(months - months.mean())

    def linear(self) -> None:
        self.save(self.array(self.cube).interpolate_na("time").transpose("time", ...))

    def seasonal(self) -> None:
        months = self.array(self.cube).groupby("time.month")
        self.save(months.fillna(months.mean()))

    def nearest(self) -> None:
        nearest = {"return_distances": False, "return_indices": True}
        self.save([band[tuple(distance_transform_edt(np.isnan(band), **nearest))] for band in read_plainly(self.cube)])

    def ndvi(self) -> None:
        red, nir = self.array(self.dark), self.array(self.bright)
        self.save((nir - red) / (nir + red))

    def albedo(self) -> None:
        black, white = self.array(self.dark), self.array(self.bright)
        declination = 23.45 * np.sin(2 * np.pi * (284 + black.time.dt.dayofyear) / 365)
        diffuse = 0.122 + 0.85 * np.exp(-4.8 * np.cos(np.radians(black.y - declination)))
        self.save(black * (1 - diffuse) + white * diffuse)

    def warp(self, grid: Path, method: str) -> None:
        with rasterio.open(grid) as like:
            place = {
                "dstSRS": like.crs.to_wkt(),
                "outputBounds": like.bounds,
                "width": like.width,
                "height": like.height,
            }
        options = ["UNIFIED_SRC_NODATA=NO", "NUM_THREADS=ALL_CPUS"]
        self.save(
            gdal.Warp("", str(self.cube), format="MEM", resampleAlg=method, warpOptions=options, **place).ReadAsArray()
        )

    def sample(self) -> None:
        stations = pd.read_csv(self.stations, index_col="station").to_xarray()
        sampled = self.array(self.cube).sel(x=stations.lon, y=stations.lat, method="nearest").to_dataframe("lst")
        observed = pd.read_csv(self.observations, parse_dates=["date"])
        sampled.reset_index(names=["date", "station"]).merge(observed).to_csv(self.folder / "out.csv")

    def spline(self) -> None:
        """All dates in one solve, with a fixed smoothing and no elevation: less than the tool does."""
        places = pd.read_csv(self.stations)[["lon", "lat"]]
        observed = pd.read_csv(self.observations).pivot(index="station", columns="date", values="air")
        axis = (np.arange(self.side) + 0.5) / 100
        cells = np.stack(np.meshgrid(62 + axis, 38 - axis), axis=-1).reshape(-1, 2)
        values = RBFInterpolator(places, observed, smoothing=0.1)(cells).T.reshape(-1, self.side, self.side)
        self.save(values - 0.0065 * read_plainly(self.elevation))


def _cases(given: _Inputs) -> Iterator[tuple[str, dict[str, Any], Callable[[], None]]]:
    cube = {"INPUT": given.cube}
    yield "anomalies", cube, given.anomalies
    for method in ("linear", "seasonal", "nearest"):
        yield f"fillgaps {method}", cube | {"METHOD": method}, getattr(given, method)
    yield "vegetationindex", {"RED": given.dark, "NIR": given.bright}, given.ndvi
    yield "albedo", {"BLACK_SKY": given.dark, "WHITE_SKY": given.bright}, given.albedo
    coarse = given.grid("EPSG:4326", Affine(0.037, 0, 62, 0, -0.037, 38), given.side // 4)
    yield "buildcube coarser", cube | {"REFERENCE": coarse}, lambda: given.warp(coarse, "average")
    finer = given.grid("EPSG:32641", Affine(700, 0, 420_000, 0, -700, 4_200_000), given.side)
    yield "buildcube reprojected", cube | {"REFERENCE": finer}, lambda: given.warp(finer, "bilinear")
    stations = {"STATIONS": given.stations, "OBSERVATIONS": given.observations}
    yield "samplestations", cube | stations | {"OUTPUT": given.folder / "out.csv"}, given.sample
    yield "interpolatestations", stations | {"ELEVATION": given.elevation}, given.spline


def preparation(folder: Path) -> None:
    def rows() -> Iterator[list]:
        for side, months in ((60, 120), (520, 200)):
            given = _Inputs(folder, side, months)
            repeats = 5 if side < 100 else 2
            for label, parameters, obvious in _cases(given):
                ours = seconds(run_tool, label.split()[0], repeats=repeats, **{"OUTPUT": given.output, **parameters})
                theirs = seconds(obvious, repeats=repeats)
                yield [label, f"{months} x {side} x {side}", ours, theirs, theirs / ours]

    print_table("Preparation, seconds", ["tool", "size", "LandTherm", "the obvious way", "ratio"], rows())
