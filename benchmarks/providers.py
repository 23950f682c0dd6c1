"""Building a cube from files as providers deliver them, beside a plain read and write of the same bytes."""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import netCDF4
import numpy as np
import rasterio
from harness import (
    DATA,
    HERE,
    PLACE,
    dates,
    print_table,
    read_plainly,
    run_tool,
    seconds,
    surviving,
    temperatures,
    write_plainly,
)


def _modis(count: int, side: int) -> Iterator[tuple[np.datetime64, np.ndarray, np.ndarray]]:
    when, random = dates(count, "8-day"), np.random.default_rng(0)
    for date, celsius in zip(when, temperatures(when, side, 0.15), strict=True):
        codes = random.choice(np.array([0, 65, 193], np.uint8), celsius.shape, p=[0.5, 0.45, 0.05])
        yield date, np.nan_to_num((celsius + 273.15) * 50).round().astype(np.uint16), codes


def _appeears_netcdf(folder: Path, count: int, side: int) -> Path:
    path = folder / "MOD11A2.061_1km_aid0001.nc"
    with netCDF4.Dataset(path, "w") as file:
        for name, values in (
            ("time", dates(count, "8-day").astype(int)),
            ("lat", -np.arange(side) / 120),
            ("lon", np.arange(side) / 120),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        file["time"].units = "days since 1970-01-01"
        layout = {
            "dimensions": ("time", "lat", "lon"),
            "compression": "zlib",
            "complevel": 1,
            "chunksizes": (1, side, side),
        }
        lst, flags = file.createVariable("LST_Day_1km", "u2", **layout), file.createVariable("QC_Day", "u1", **layout)
        for band, (_, stored, codes) in enumerate(_modis(count, side)):
            lst[band], flags[band] = stored, codes
        lst.setncatts({"scale_factor": 0.02, "units": "K"})
    return path


def _appeears_folder(folder: Path, count: int, side: int) -> Path:
    folder = folder / f"{count}-{side}"
    folder.mkdir()
    for date, stored, codes in _modis(count, side):
        for layer, values in (("LST_Day_1km", stored), ("QC_Day", codes)):
            path = folder / f"MOD11A2.061_{layer}_doy{date.item():%Y%j}_aid0001.tif"
            with rasterio.open(path, "w", "GTiff", side, side, 1, dtype=values.dtype, compress="lzw", **PLACE) as file:
                file.write(values, 1)
    return folder


def _drifting_netcdf(folder: Path, side: int) -> Path:
    """Terra's day and night temperatures and its view time, from a station's real daily cycle."""
    sys.path.append(str(HERE.parent / "tests"))
    cases, path = import_module("drift_cases"), folder / "drifting.nc"
    station, when = next(iter(cases.station_cycles(DATA).values())), cases.dates_of("month")
    layers = cases.drifting_layers(station, "Terra", np.random.default_rng(0), 2 * side, when, swath=0.5)
    rows = cases.as_download(layers, when, station[0], "MOD11A2")[["LST_Day_1km", "LST_Night_1km", "Day_view_time"]]
    download = rows.isel(lat=np.arange(side) % 2).assign_coords(lat=station[0] - np.arange(side) * 0.01)
    packing = {"zlib": True, "complevel": 1, "chunksizes": (1, side, side)}
    download.to_netcdf(path, encoding=dict.fromkeys(download, packing))
    return path


def _read_download(source: Path) -> None:
    if source.is_dir():
        for path in source.iterdir():
            read_plainly(path)
    else:
        with netCDF4.Dataset(source) as file:
            file.set_auto_maskandscale(False)
            for variable in file.variables.values():
                variable[:]


def providers(folder: Path) -> None:
    output = folder / "out.tif"
    downloads: dict[str, Callable[[], dict]] = {
        "NetCDF with QC, 460 x 300 x 300": lambda: {"INPUT": _appeears_netcdf(folder, 460, 300)},
        "1,000 + 1,000 GeoTIFFs, 60 x 60": lambda: {"INPUT": _appeears_folder(folder, 1000, 60)},
        "230 + 230 GeoTIFFs, 300 x 300": lambda: {"INPUT": _appeears_folder(folder, 230, 300)},
        "NetCDF corrected for orbit drift, 288 x 300 x 300": lambda: {
            "INPUT": _drifting_netcdf(folder, 300),
            "VARIABLE": "LST_Day_1km",
            "STEP": "month",
        },
    }

    def row(label: str) -> list[float]:
        given = downloads[label]()
        ours = seconds(run_tool, "buildcube", OUTPUT=output, **given)
        writing = seconds(write_plainly, folder / "plain.tif", read_plainly(output))
        plain = seconds(_read_download, given["INPUT"]) + writing
        return [ours, plain, ours / plain]

    header = ["input", "buildcube", "plain read and write", "x plain"]
    print_table("Building a cube, in seconds", header, surviving(row, downloads))
