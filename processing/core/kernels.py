"""How per-cell kernels are compiled and fed."""

from collections.abc import Iterator

from numba import njit

from .cube.runner import checkpoint

# Serial, because dask supplies the threads. A kernel may call only those in its own file: numba's cache would
# not notice a change in another.
kernel = njit(nogil=True, cache=True, error_model="numpy")

_SLAB_VALUES = 2**17


def slabs(steps: int, cells: int) -> Iterator[slice]:
    """Runs of cells whose series fit the processor's cache. A cancel takes effect between them."""
    width = max(_SLAB_VALUES // steps, 8)
    for start in range(0, cells, width):
        checkpoint()
        yield slice(start, start + width)
