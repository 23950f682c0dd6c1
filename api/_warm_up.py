"""The process that `setup/warm_up.py` starts. It runs the tools on tiny inputs, which fills numba's cache."""

import json
import os
import shutil
import sqlite3
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr

from .. import api
from ..processing.core.runtime import drafts

_SIDE = 12
_DEGREES = 0.01


def rehearsals() -> list[Callable[[], object]]:
    """What a new user runs first comes first. They use the working folder, and some read what others wrote."""
    months, stations = "months.tif", "stations.csv"
    return [
        _write_inputs,
        partial(api.trend, "composites.tif", report="report.html"),
        partial(api.aggregate, "composites.tif", months),
        partial(api.trend, months),
        partial(api.trend, "rain.tif"),
        partial(api.zonal_series, months, zones="zones.geojson", output="series.csv"),
        partial(api.trend_table, "series.csv"),
        partial(api.forecast, months, device="cpu"),
        partial(api.study, [months, "rain.tif"], "study.html", zones="zones.geojson"),
        partial(api.hot_spots, months),
        partial(api.change_points, months),
        partial(api.correlation, months, drivers=["rain.tif"]),
        partial(api.heat_island, months, urban="town.geojson"),
        partial(api.seasonal_trends, months),
        partial(api.trend_profile, months, factor="height.nc"),
        partial(api.geodetector, months, factors=["height.nc"]),
        partial(api.forecast_table, "series.csv", device="cpu"),
        partial(api.project_trend, months),
        *(partial(api.trend, months, test=test) for test in ("hamed-rao", "seasonal")),
        partial(api.anomalies, months),
        partial(api.anomalies, "days.tif"),
        partial(api.aggregate, months, period="year", statistic="max"),
        partial(api.zonal_series, months, zones="zones.geojson", statistics=["std", "median"]),
        *(partial(api.fill_gaps, months, "filled.tif", method=way) for way in ("seasonal", "linear", "nearest")),
        partial(api.trend, "filled.tif"),
        *(partial(api.build_cube, months, reference="coarse.nc", resampling=way) for way in ("average", "mode")),
        partial(api.evaluate, months, months),
        partial(api.interpolate_stations, stations, elevation="height.nc", covariates=[months]),
    ]


def _write_inputs() -> None:
    generator, axis = np.random.default_rng(0), (np.arange(_SIDE) + 0.5) * _DEGREES
    place = {"lat": axis[::-1], "lon": axis}
    years = range(2001, 2016)
    composites = np.concatenate([pd.date_range(str(year), periods=46, freq="8D") for year in years])
    months = pd.date_range(str(years[0]), periods=12 * len(years), freq="MS")
    cubes = {
        "composites": ("lst", "degC", composites),
        "days": ("lst", "degC", pd.date_range("2001", "2004")),
        "rain": ("rain", "mm", months),
    }
    for name, (variable, units, dates) in cubes.items():
        values = generator.normal(20, 2, (len(dates), _SIDE, _SIDE)) + np.linspace(0, 2, len(dates))[:, None, None]
        values[generator.random(values.shape) < 0.1] = np.nan
        cube = xr.DataArray(values, {"time": dates, **place}, name=variable, attrs={"units": units})
        api.build_cube(cube, f"{name}.tif")
    height = xr.DataArray(generator.uniform(0, 50, (_SIDE, _SIDE)), place, name="elevation", attrs={"units": "m"})
    for name, raster in (("height", height), ("coarse", height[::2, ::2])):
        raster.to_netcdf(f"{name}.nc")
    _write_boxes("zones.geojson", (0, 0, 0.055, 0.12), (0.055, 0, 0.12, 0.12))
    _write_boxes("town.geojson", (0.045, 0.045, 0.075, 0.075))
    lon, lat = generator.uniform(0, _SIDE * _DEGREES, (2, 30))
    stations = {"station": range(30), "lon": lon, "lat": lat, "date": "2001-01", "air": generator.normal(15, 1, 30)}
    pd.DataFrame(stations).to_csv("stations.csv", index=False)


def _write_boxes(name: str, *boxes: tuple[float, float, float, float]) -> None:
    features = [
        {"type": "Feature", "properties": {"name": f"box {at}"}, "geometry": shapely.box(*box).__geo_interface__}
        for at, box in enumerate(boxes)
    ]
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")


def _try(rehearse: Callable[[], object]) -> None:
    """A failure goes to the log, and is not tried again at each start of QGIS."""
    try:
        rehearse()
    except Exception:
        traceback.print_exc()


def main(record: Path, installation: str) -> None:
    work = record.with_name("work")
    # Another QGIS may have started one too.
    with suppress(sqlite3.OperationalError), drafts.locked(record.parent):
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(exist_ok=True)
        os.chdir(work)
        for rehearse in rehearsals():
            _try(rehearse)
        os.chdir(record.parent)
        shutil.rmtree(work, ignore_errors=True)
        record.write_text(installation, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
