"""Cuts a raster into blocks that fit the memory budget and suit the way it is stored."""

from typing import NamedTuple

import numpy as np

from ..cube.cube import Raster
from ..cube.grid import Window
from ..runtime.settings import Settings

TILE = 128
# Blocks between these sizes, in values, outweigh their overhead and still give smooth progress.
_SMALLEST, _PREFERRED = 2**18, 2**22
_BLOCKS_FOR_EACH_THREAD = 4


class Shape(NamedTuple):
    bands: int
    height: int
    width: int

    @property
    def values(self) -> int:
        return self.bands * self.height * self.width


class Block(NamedTuple):
    window: Window
    bands: np.ndarray


def split(raster: Raster, shape: Shape) -> list[Block]:
    runs = [raster.bands[start : start + shape.bands] for start in range(0, len(raster), shape.bands)]
    return [Block(window, run) for window in raster.grid.whole.split(shape.height, shape.width) for run in runs]


def rereads(raster: Raster, shape: Shape, halo: int = 0) -> float:
    """How many times each stored value is decoded when the raster is read in blocks of this shape."""
    factor = 1.0
    for size, chunk, block, margin in zip(_extent(raster), raster.chunk, shape, (0, halo, halo), strict=True):
        corners = np.arange(0, size, block)
        starts, ends = np.maximum(corners - margin, 0), corners + block + margin
        factor *= (np.minimum(-(-ends // chunk) * chunk, size) - starts // chunk * chunk).sum() / size
    return factor


def fits_tiles(raster: Raster, shape: Shape) -> bool:
    return all(side % TILE == 0 or side >= size for side, size in zip(shape[1:], _extent(raster)[1:], strict=True))


def band_shape(raster: Raster, settings: Settings, tile: int = TILE) -> Shape:
    """Blocks for work on each band alone: as much of a map as fits, then as many bands."""
    extent = _extent(raster)
    limit = int(settings.block_bytes / (4 * (2 * raster.weight + 1)))
    shape = _whole_chunks(raster, tile)
    while shape.values > limit and shape.bands > 1:
        shape = shape._replace(bands=-(-shape.bands // 2))
    while shape.values > limit and max(shape[1:]) > tile:
        side = "height" if shape.height > tile else "width"
        shape = shape._replace(**{side: _round_up(-(-getattr(shape, side) // 2), tile)})
    return _grow(shape, extent, min(limit, _preferred(extent, settings)))


def sparse_shape(raster: Raster, settings: Settings) -> Shape:
    """Blocks for reading a few scattered cells: one chunk across, and as many bands as fit."""
    whole = band_shape(raster, settings, tile=1)
    _, height, width = _whole_chunks(raster, TILE)
    height, width = min(height, whole.height), min(width, whole.width)
    return Shape(min(whole.values // (height * width), len(raster)), height, width)


def series_shape(raster: Raster, settings: Settings, bytes_per_cell: float) -> Shape:
    """Blocks for work on each cell's whole series. `bytes_per_cell` is what the work needs beyond its input."""
    extent = _extent(raster)
    limit = max(int(settings.block_bytes / (4 * (raster.weight + 1) + bytes_per_cell / len(raster))), len(raster))
    shared = min(limit, max(extent.values // (2 * settings.threads), _SMALLEST))
    preferred = min(shared, _preferred(extent, settings))
    tile = Shape(len(raster), min(TILE, extent.height), min(TILE, extent.width))
    for shape in (_whole_chunks(raster, TILE)._replace(bands=len(raster)), tile):
        if shape.values <= shared:
            return _grow(shape, extent, preferred)
    cells = max(preferred // len(raster), 1)
    rows = max(cells // tile.width, 1)
    # A power of two divides the tiles evenly.
    return Shape(len(raster), 1 << rows.bit_length() - 1, min(tile.width, cells))


def _extent(raster: Raster) -> Shape:
    return Shape(len(raster), raster.grid.height, raster.grid.width)


def _preferred(extent: Shape, settings: Settings) -> int:
    return min(max(extent.values // (_BLOCKS_FOR_EACH_THREAD * settings.threads), _SMALLEST), _PREFERRED)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def _whole_chunks(raster: Raster, tile: int) -> Shape:
    bands, height, width = raster.chunk
    return Shape(*map(min, (bands, _round_up(height, tile), _round_up(width, tile)), _extent(raster)))


def _grow(shape: Shape, extent: Shape, values: int) -> Shape:
    """Multiplies the width, then the height, then the bands, up to this many values."""
    for side in reversed(Shape._fields):
        grown = getattr(shape, side) * max(values // shape.values, 1)
        shape = shape._replace(**{side: min(grown, getattr(extent, side))})
    return shape
