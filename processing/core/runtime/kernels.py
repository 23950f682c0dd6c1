"""How per-cell kernels are compiled and fed."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from .cancellation import checkpoint

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy"}
# Serial, because dask supplies the threads. A kernel may call only those in its own file: numba's cache would
# not notice a change in another.
kernel = njit(**_OPTIONS)
# Cannot allocate, and so does not count references to its arrays, which takes a lock-prefixed instruction each.
lean_kernel = njit(**_OPTIONS, _nrt=False)
# Free to add in any order, which lets sums vectorise.
summing_kernel = njit(**_OPTIONS, fastmath={"reassoc"})

_SLAB_VALUES = 2**17


def slabs(steps: int, cells: int) -> Iterator[slice]:
    """Runs of cells whose series fit the processor's cache. A cancel takes effect between them."""
    width = max(_SLAB_VALUES // steps, 8)
    for start in range(0, cells, width):
        checkpoint()
        yield slice(start, start + width)


def by_cell(values: np.ndarray) -> np.ndarray:
    """Steps by cells as float64 cells by steps, with infinities as gaps. Packing first keeps the work in the cache."""
    packed = np.ascontiguousarray(values)
    if np.isinf(packed).any():
        packed = np.where(np.isinf(packed), np.nan, packed)
    return packed.T.astype(np.float64, order="C")
