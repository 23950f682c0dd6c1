"""How per-cell kernels are compiled and fed."""

import math
from collections.abc import Iterator

import numpy as np
from numba import njit

from .cancellation import checkpoint

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Serial, because dask supplies the threads. A kernel may call only those in its own file: numba's cache would
# not notice a change in another.
kernel = njit(**_OPTIONS)
# Cannot allocate, and so does not count references to its arrays, which takes a lock-prefixed instruction each.
lean_kernel = njit(**_OPTIONS, _nrt=False)
# A lean kernel that only kernels call. Without a wrapper for Python, it compiles in half the time.
inner_kernel = njit(**_OPTIONS, _nrt=False, no_cpython_wrapper=True)
# Free to add in any order, which lets sums vectorise.
summing_kernel = njit(**_OPTIONS, fastmath={"reassoc"})

_SLAB_VALUES = 2**17


def slabs(steps: int, cells: int, values: int = _SLAB_VALUES) -> Iterator[slice]:
    """Runs of cells whose series fit the processor's cache. A cancel takes effect between them."""
    width = max(values // steps, 8)
    for start in range(0, cells, width):
        checkpoint()
        yield slice(start, start + width)


def runs(cells: np.ndarray, size: int) -> Iterator[np.ndarray | slice]:
    """Pieces of ascending `cells`. An unbroken one is a slice, which is far quicker to copy."""
    for start in range(0, len(cells), size):
        checkpoint()
        piece = cells[start : start + size]
        yield slice(piece[0], piece[-1] + 1) if piece[-1] - piece[0] < len(piece) else piece


def by_cell(values: np.ndarray) -> np.ndarray:
    """Steps by cells as float64 cells by steps. Packing first keeps the work in the cache.

    Infinities become gaps, and so does what is too large for a raster, because its sums of squares would overflow.
    """
    packed = np.ascontiguousarray(values)
    with np.errstate(over="ignore"):
        is_infinite = np.isinf(packed.astype(np.float32, copy=False))
    if is_infinite.any():
        packed = np.where(is_infinite, np.nan, packed)
    return packed.T.astype(np.float64, order="C")


def aligned(shape: tuple[int, ...], dtype: type = float) -> np.ndarray:
    """An empty array that begins on a cache line. A vector that lies across two lines costs twice as much."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
