"""Building and aggregating cubes, beside a plain read and write of the same bytes."""

from collections.abc import Iterator
from pathlib import Path

import netCDF4
import numpy as np
import rasterio
from harness import PLACE, dates, make_cube, print_table, read_plainly, run_tool, seconds, temperatures, write_plainly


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


def _read_download(source: Path) -> None:
    if source.is_dir():
        for path in source.iterdir():
            read_plainly(path)
    elif source.suffix == ".tif":
        read_plainly(source)
    else:
        with netCDF4.Dataset(source) as file:
            file.set_auto_maskandscale(False)
            for name in ("LST_Day_1km", "QC_Day"):
                file[name][:]


def cubes(folder: Path) -> None:
    output = folder / "out.tif"

    def row(label: str, tool: str, source: Path, **parameters: str) -> list:
        ours = seconds(run_tool, tool, INPUT=source, OUTPUT=output, **parameters)
        plain = seconds(_read_download, source) + seconds(write_plainly, folder / "plain.tif", read_plainly(output))
        return [tool, label, ours, plain, ours / plain]

    def rows() -> Iterator[list]:
        yield row("NetCDF with QC, 460 x 500 x 500", "buildcube", _appeears_netcdf(folder, 460, 500))
        for side in (60, 300):
            yield row(f"1,000 + 1,000 GeoTIFFs, {side} x {side}", "buildcube", _appeears_folder(folder, 1000, side))
        cube = make_cube(folder / "cube.tif", 460, "8-day", 500, 0.15)
        for period in ("month", "year"):
            yield row(f"8-day to {period}, 460 x 500 x 500", "aggregate", cube, PERIOD=period)
        yield row("day to month, 3,650 x 150 x 150", "aggregate", make_cube(cube, 3650, "day", 150, 0.4))

    print_table("Cubes, seconds", ["tool", "input", "LandTherm", "plain read and write", "ratio"], rows())
