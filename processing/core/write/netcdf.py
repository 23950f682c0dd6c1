"""Writes a cube as CF NetCDF."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import netCDF4
import numpy as np

from ..cube.cf_metadata import axes, grid_mapping
from ..fileio.netcdf_io import NETCDF_LOCK, created
from ..parallel.blocks import TILE, Block
from ..products.catalogue import plain
from .sink import Header, Sink

_CHUNK_VALUES = 2**17


@contextmanager
def _library() -> Iterator[None]:
    try:
        with NETCDF_LOCK:
            yield
    except RuntimeError as error:
        raise OSError(f"{error}. The disk may be full.") from error


def define_axes(file: netCDF4.Dataset, coordinates: Mapping[str, tuple[np.ndarray, dict[str, str]]]) -> tuple[str, ...]:
    for name, (values, attributes) in coordinates.items():
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", name).setncatts(attributes)
        file[name][:] = values
    return tuple(coordinates)


class NetcdfSink(Sink):
    def __init__(self, path: Path, header: Header) -> None:
        with _library(), ExitStack() as opened:
            self.file = opened.enter_context(created(path))
            self.variable = self._define(header)
            self._opened = opened.pop_all()

    def _define(self, header: Header) -> netCDF4.Variable:
        file, grid, timeline = self.file, header.grid, header.timeline
        if timeline is None:
            raise ValueError("Only cubes are written as NetCDF.")
        file.Conventions = "CF-1.8"
        clock = {"standard_name": "time", "units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
        time = (timeline.starts.astype(np.int64), clock | {"bounds": "time_bounds"})
        dimensions = define_axes(file, {"time": time, **axes(grid)})
        file.createDimension("bounds", 2)
        bounds = file.createVariable("time_bounds", "f8", ("time", "bounds"))
        bounds[:] = np.stack([timeline.starts, timeline.ends], axis=1).astype(np.int64)
        file.createVariable("spatial_ref", "i4").setncatts(grid_mapping(grid))

        name = plain(header.tags["variable"]) or "value"
        tile = min(TILE, grid.height), min(TILE, grid.width)
        variable = file.createVariable(
            f"{name}_value" if name in file.variables else name,
            "f4",
            dimensions,
            fill_value=np.float32("nan"),
            compression="zlib",
            complevel=1,
            chunksizes=(min(_CHUNK_VALUES // (tile[0] * tile[1]), len(timeline)), *tile),
        )
        cell_methods = f"time: {header.tags['cell_method']}"
        variable.setncatts({**header.tags, "grid_mapping": "spatial_ref", "cell_methods": cell_methods})
        variable.set_auto_maskandscale(False)
        return variable

    def write(self, block: Block, values: np.ndarray) -> None:
        with _library():
            self.variable[(slice(block.bands[0], block.bands[-1] + 1), *block.window.slices)] = values

    def close(self) -> None:
        with _library():
            self._opened.close()
