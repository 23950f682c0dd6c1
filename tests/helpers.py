"""Writes inputs and reads results without LandTherm's own reader and writer."""

import os
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import processing
import pytest
import rasterio
import xarray as xr
from affine import Affine
from qgis.core import QgsProcessingFeedback

from stand_ins import HAS_QGIS, run_through_api

PLACE = Affine(1, 0, 10, 0, -1, 50)
with rasterio.Env() as _environment:
    needs_rasterio_hdf4 = pytest.mark.skipif("HDF4" not in _environment.drivers(), reason="reads HDF4 with rasterio")


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines, self.warnings = [], []

    def pushInfo(self, text):
        self.lines.append(text)

    def pushWarning(self, text):
        self.lines.append(text)
        self.warnings.append(text)

    def __contains__(self, text):
        return any(text in line for line in self.lines)


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return os.path.abspath(value) if isinstance(value, Path) else value  # noqa: PTH100


def run(tool, log=None, **parameters):
    parameters.setdefault("OUTPUT", "TEMPORARY_OUTPUT")
    parameters = {key: plain(value) for key, value in parameters.items()}
    if not HAS_QGIS:
        return run_through_api(tool, parameters, log)
    return processing.run(f"landtherm:{tool}", parameters, feedback=log)


def write_tif(name, values, descriptions=(), *, dtype=None, tags=None, scale=None, **profile):
    values = np.asarray(values, dtype)
    values = values.reshape((1,) * (3 - values.ndim) + values.shape)
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    profile = {"crs": "EPSG:4326", "transform": PLACE, **profile}
    count, height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=values.dtype, **profile) as file:
        file.write(values)
        file.update_tags(**(tags or {}))
        if scale:
            file.scales = [scale] * count
        for band, description in enumerate(descriptions, 1):
            file.set_band_description(band, str(description))
    return path


def days(start, count, freq):
    return pd.date_range(start, periods=count, freq=freq).strftime("%Y-%m-%d").tolist()


def eight_days(first_year, last_year):
    return [day for year in range(first_year, last_year + 1) for day in days(str(year), 46, "8D")]


def write_cube(name, values, dates, units="degC", **profile):
    """One series, or steps by cells, become a row of cells."""
    values = np.asarray(values, "float32")
    values = values if values.ndim == 3 else values.reshape(len(values), 1, -1)
    return write_tif(name, values, dates, tags={"units": units}, **{"nodata": np.nan, **profile})


def dataset(variables, time, lat=(1.0, 0.0), lon=(10.0, 11.0), dims=("time", "lat", "lon"), **coordinates):
    """`variables` maps names to (values, attributes). A series is repeated over the grid."""
    axes = {dims[0]: pd.to_datetime(time) if isinstance(time, list) else time, dims[1]: list(lat), dims[2]: list(lon)}

    def spread(values):
        values = np.asarray(values)
        return values if values.ndim == 3 else np.tile(values[:, None, None], (1, len(lat), len(lon)))

    arrays = {name: (dims, spread(values), attributes) for name, (values, attributes) in variables.items()}
    return xr.Dataset(arrays, axes | coordinates)


def write_nc(name, data, **options):
    data.to_netcdf(name, **options)
    return Path(name).absolute()


class Result:
    """A GeoTIFF as rasterio reads it."""

    def __init__(self, path):
        with rasterio.open(path["OUTPUT"] if isinstance(path, dict) else path) as file:
            self.values, self.names, self.tags = file.read(), list(file.descriptions), file.tags()
            self.transform, self.crs, self.profile = file.transform, file.crs, file.profile
            self.ends = [file.tags(band).get("end_time") for band in file.indexes]

    def __getitem__(self, name):
        return self.values[self.names.index(name)]

    @property
    def flat(self):
        return self.values.ravel()


def ar1(random, steps, series, phi):
    noise = random.normal(size=(steps, series))
    noise[0] /= np.sqrt(1 - phi**2)
    for step in range(1, steps):
        noise[step] += phi * noise[step - 1]
    return noise


def monthly_record(random, years=30, cells=6, phi=0.5, slope=0.03):
    """Steps by cells: a cycle, a trend, and autocorrelated noise that is twice as large in winter."""
    time = np.arange(12 * years)[:, None]
    winter = np.cos(2 * np.pi * time / 12)
    return 10 - 12 * winter + slope * time / 12 + (1.5 + 0.5 * winter) * ar1(random, len(time), cells, phi)


def long_frame(values, dates, name="lst"):
    zones = [f"zone {index}" for index in range(values.shape[1])]
    return pd.DataFrame(
        {"zone": np.tile(zones, len(dates)), "date": np.repeat(dates, len(zones)), name: values.ravel()}
    )


def files_here():
    return sorted(path.name for path in Path().iterdir())


def write_zones(shapes, crs=4326, name="zones.gpkg"):
    pairs = list(shapes.items() if isinstance(shapes, dict) else shapes)
    gpd.GeoDataFrame({"zone": [zone for zone, _ in pairs]}, geometry=[shape for _, shape in pairs], crs=crs).to_file(
        name
    )
    return Path(name).absolute()


def table_of(results, name="OUTPUT"):
    return gpd.read_file(results[name], ignore_geometry=True)
