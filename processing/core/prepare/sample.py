"""Generates synthetic files that look like AppEEARS downloads, with a known trend."""

from pathlib import Path

import numpy as np

from ..cube import steps
from ..cube.cf_metadata import axes, grid_mapping
from ..cube.grid import WGS84, Grid
from ..cube.timeline import Timeline
from ..drift.daily_cycle import Shapes
from ..drift.satellites import DAY, NIGHT, satellites
from ..fileio.netcdf_io import NETCDF_LOCK, created
from ..parallel.blocks import Block
from ..runtime.job import Job, writing
from ..write.netcdf import define_axes
from ..write.rasters import Output
from ..write.sink import Header

GRID = Grid(WGS84, 10.0, 45.6, 1 / 120, 1 / 120, 72, 120)
_FIRST = np.datetime64("2001-01-01", "s")
# The ground's daily cycle is not the one that the correction assumes, so a little of the drift stays, as in real data.
_AMPLITUDE, _INERTIA = 40.0, 0.9
_CLOUD, _POOR, _FAIR = 2, 193, 65  # MOD11 quality codes: not produced; error above 3 K; error of 1 to 2 K


def write_sample_data(
    folder: Path, job: Job, *, seed: int = 0, drivers: bool = False, drift: bool = False
) -> dict[str, Path]:
    """Returns the paths by their output names."""
    paths = {
        "LST": folder / "SYNTHETIC_MOD11A2.061_aid0001.nc",
        "PLANTED_TREND": folder / "SYNTHETIC_planted_trend.tif",
    }
    generator = np.random.default_rng(seed)
    land, last_year = _Landscape(), 2026 if drift else 2020
    tags = {"variable": "planted_slope", "units": "degC per decade", "credit": "synthetic sample data"}
    with Output(paths["PLANTED_TREND"], job, is_cube=False).open(Header(GRID, ["slope"], tags)) as write:
        write(Block(GRID.whole, np.arange(1)), np.where(land.lake, np.nan, land.trend).astype(np.float32)[None])
    _write_lst(paths["LST"], land, _timeline("8-day", last_year), generator, job, drift=drift)
    if drivers:
        paths["NDVI"] = _write_ndvi(folder / "SYNTHETIC_MOD13A2.061_aid0001.nc", land, last_year, generator, job)
        paths["RAIN"] = _write_rain(folder / "SYNTHETIC_chirps-v2.0.monthly.nc", last_year, generator, job)
        paths["MOISTURE"] = _write_moisture(folder / "SYNTHETIC_ERA5-Land_monthly.nc", last_year, generator, job)
        paths["ZONES"] = _write_zones(folder / "SYNTHETIC_zones.gpkg", job)
    job.info(f"Wrote synthetic data to {folder}. The planted trend is in {paths['PLANTED_TREND'].name}.")
    return paths


class _Landscape:
    """Warming that grows from west to east and is fastest in a city, a cooling irrigated plain, and a lake."""

    def __init__(self) -> None:
        y, x = np.meshgrid(np.linspace(0, 1, GRID.height), np.linspace(0, 1, GRID.width), indexing="ij")

        def patch(column: float, row: float, size: float) -> np.ndarray:
            return np.exp(-(((x - column) * 1.2) ** 2 + (y - row) ** 2) / size**2)

        self.city, self.fields = patch(0.68, 0.4, 0.14), patch(0.22, 0.7, 0.16)
        self.lake = patch(0.35, 0.18, 0.1) > 0.5
        self.mean = 16 + 4 * self.city - 5 * (1 - y) ** 2
        self.trend = 0.6 * x + 0.9 * self.city - 1.0 * self.fields


def _timeline(step: str, last_year: int) -> Timeline:
    return Timeline.of(steps.sequence(_FIRST, np.datetime64(f"{last_year}-12-31", "s"), step), step)


def _write_lst(
    path: Path, land: _Landscape, timeline: Timeline, generator: np.random.Generator, job: Job, *, drift: bool
) -> None:
    terra, shapes = satellites()["Terra"], Shapes(GRID.y[:1], _INERTIA)
    months = timeline.calendar_months
    variables: dict[str, tuple[np.ndarray, dict]] = {}
    overpasses = (DAY, NIGHT) if drift else (DAY,)
    for overpass in job.each(overpasses):
        hours, name = terra.stable_hour(overpass) + terra.shift(timeline.decimal_years) * drift, overpass.title()
        warmth = [
            shapes.at(month, hour) - shapes.at(month, terra.day) for month, hour in zip(months, hours, strict=True)
        ]
        stored, codes = _observe(land, timeline, _AMPLITUDE * np.concatenate(warmth), generator, job)
        lst = {"units": "K", "scale_factor": 0.02, "_FillValue": np.uint16(0)}
        variables |= {f"LST_{name}_1km": (stored, lst), f"QC_{name}": (codes, {})}
        if drift:
            times = np.where(codes == _CLOUD, np.uint8(255), np.rint(hours * 10).astype(np.uint8)[:, None, None])
            variables[f"{name}_view_time"] = times, {"units": "hrs", "scale_factor": 0.1, "_FillValue": np.uint8(255)}
    _write_download(path, GRID, timeline, variables, job)


def _observe(
    land: _Landscape, timeline: Timeline, warmth: np.ndarray, generator: np.random.Generator, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """Stored temperatures and quality codes. `warmth` is each step's difference from the stable daytime overpass."""
    years = timeline.decimal_years
    decades, winter = (years - years.mean()) / 10, np.cos(2 * np.pi * (years - 0.04))
    # The weather that all cells share has no trend of its own, so that the planted one is the true one.
    weather = generator.normal(0, 1.2, len(years))
    weather -= np.polyval(np.polyfit(decades, weather, 1), decades)
    stored = np.empty((len(years), *GRID.whole.shape), np.uint16)
    codes = np.empty(stored.shape, np.uint8)
    for step in range(len(years)):
        job.advance(0.7 * step / len(years))
        sky = generator.random(GRID.whole.shape) - 0.08 * winter[step]
        codes[step] = np.select([land.lake | (sky < 0.1), sky < 0.16, sky < 0.5], [_CLOUD, _POOR, _FAIR], 0)
        celsius = land.mean - 12 * winter[step] + land.trend * decades[step] + weather[step] + warmth[step]
        # Undetected cloud reads cold, and is flagged as a large error.
        celsius += generator.normal(0, 0.8, GRID.whole.shape) - 8 * (codes[step] == _POOR)
        stored[step] = np.where(codes[step] == _CLOUD, 0, np.rint((celsius + 273.15) / 0.02))
    return stored, codes


def _write_ndvi(path: Path, land: _Landscape, last_year: int, generator: np.random.Generator, job: Job) -> Path:
    timeline = _timeline("16-day", last_year)
    summer = -np.cos(2 * np.pi * timeline.decimal_years)[:, None, None]
    ndvi = (
        0.5
        + 0.2 * summer
        + 0.15 * land.fields
        - 0.25 * land.city
        + generator.normal(0, 0.02, (len(summer), *land.city.shape))
    )
    reliability = np.where(generator.random(ndvi.shape) < 0.08, 3, 0).astype(np.int8)
    stored = np.where(land.lake, -3000, np.rint(np.where(reliability, 0.05, ndvi) * 10000)).astype(np.int16)
    variables: dict[str, tuple[np.ndarray, dict]] = {
        "_1_km_16_days_NDVI": (stored, {"units": "NDVI", "scale_factor": 0.0001, "_FillValue": np.int16(-3000)}),
        "_1_km_16_days_pixel_reliability": (reliability, {}),
    }
    _write_download(path, GRID, timeline, variables, job)
    return path


def _write_rain(path: Path, last_year: int, generator: np.random.Generator, job: Job) -> Path:
    timeline, grid = _timeline("month", last_year), Grid(WGS84, 9.9, 45.7, 0.05, 0.05, 16, 24)
    usual = 70 + 25 * np.cos(4 * np.pi * (timeline.decimal_years - 0.35))
    rain = (usual * generator.gamma(4, 0.25, len(usual)))[:, None, None] * np.linspace(1.4, 0.8, grid.height)[:, None]
    rain = rain * generator.gamma(100, 0.01, (len(usual), *grid.whole.shape))
    _write_download(path, grid, timeline, {"precip": (rain.astype(np.float32), {"units": "mm/month"})}, job)
    return path


def _write_moisture(path: Path, last_year: int, generator: np.random.Generator, job: Job) -> Path:
    timeline, grid = _timeline("month", last_year), Grid(WGS84, 9.9, 45.7, 0.1, 0.1, 8, 12)
    usual = 0.28 + 0.06 * np.cos(2 * np.pi * (timeline.decimal_years - 0.1))
    spells = np.convolve(generator.normal(0, 0.02, len(usual)), [1, 0.6, 0.3])[: len(usual)]
    water = (usual + spells)[:, None, None] + generator.normal(0, 0.005, (len(usual), *grid.whole.shape))
    _write_download(path, grid, timeline, {"swvl1": (water.astype(np.float32), {"units": "m**3 m**-3"})}, job)
    return path


def _write_zones(path: Path, job: Job) -> Path:
    import pandas as pd
    import shapely

    from ..write.tables import TableOutput

    city, fields = shapely.Point(10.68, 45.36).buffer(0.07), shapely.Point(10.22, 45.18).buffer(0.09)
    countryside = shapely.box(*GRID.bounds) - city.buffer(0.06) - fields.buffer(0.06)
    names = pd.DataFrame({"zone": ["city", "irrigated plain", "countryside"]})
    TableOutput(path, job).write(names, np.array([city, fields, countryside]), GRID.crs)
    return path


def _write_download(
    path: Path, grid: Grid, timeline: Timeline, variables: dict[str, tuple[np.ndarray, dict]], job: Job
) -> None:
    time = (timeline.starts - _FIRST) // steps.DAY, {"units": "days since 2001-01-01", "standard_name": "time"}
    with writing(path), NETCDF_LOCK, created(job.draft(path)) as file:
        file.setncatts({"title": "Synthetic sample data from LandTherm: not observations", "Conventions": "CF-1.8"})
        dimensions = define_axes(file, {"time": time, **axes(grid)})
        file.createVariable("crs", "i1").setncatts(grid_mapping(grid))
        for name, (values, attributes) in variables.items():
            variable = file.createVariable(
                name, values.dtype, dimensions, fill_value=attributes.pop("_FillValue", None)
            )
            variable[:] = values
            variable.setncatts(attributes | {"grid_mapping": "crs"})
