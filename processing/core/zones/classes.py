"""The classes of a raster, such as land cover, as zones."""

import numpy as np

from ..align.coverage import Weights
from ..align.regrid import density, make_plan
from ..cube.cube import Cube
from ..cube.grid import Grid, Window
from ..cube.tally import Tally
from ..errors import InputError
from ..parallel.blocks import Block
from ..parallel.runner import map_bands
from ..products.land_cover import class_names
from ..runtime.job import Job

MOST_CLASSES, _FEW_VALUES = 100_000, 32
_CELLS_AT_ONCE = 2**20


class NotClassesError(InputError):
    pass


def class_codes(raster: Cube, job: Job, most: int = MOST_CLASSES) -> np.ndarray:
    codes = np.empty(0, np.float32)

    def take(_: Block, values: np.ndarray) -> None:
        nonlocal codes
        codes = np.union1d(codes, values[values == values])
        if len(codes) > most or (codes % 1).any() or np.abs(codes).max(initial=0) > 2**24:
            raise NotClassesError(
                f"{raster.name} is not a class raster: it needs at most {most:,} different whole numbers, "
                f"none above {2**24:,}."
            )

    with job.phase(0, 0):
        map_bands(job, raster, take)
    return codes.astype(np.int64)


def codes_if_few(raster: Cube, job: Job, option: str = "") -> np.ndarray | None:
    """A raster of a few whole numbers is taken for classes. `option` is the parameter that can say otherwise."""
    try:
        codes = class_codes(raster, job, _FEW_VALUES)
    except NotClassesError:
        return None
    hint = option and f" ({option})"
    job.info(f"{raster.name} holds only {len(codes)} different whole numbers, which are taken as classes{hint}.")
    return codes


class ClassZones:
    """On another grid than the cube's, each class gets its exact share of each cell."""

    def __init__(self, raster: Cube, codes: np.ndarray, grid: Grid) -> None:
        self.raster, self.codes, self.grid = raster, codes, grid
        self.names = np.array(class_names(raster.quantity, codes, with_codes=True), object)
        self.extent: Window | None = grid.whole
        self._side = max(int((_CELLS_AT_ONCE / density(raster.grid, grid)) ** 0.5), 1)

    def touches(self, window: Window) -> bool:
        return True

    def weights(self, window: Window) -> tuple[np.ndarray, Weights]:
        pieces = [self._shares(part, window) for part in window.split(self._side, self._side)]
        keys, shares = map(np.concatenate, zip(*pieces, strict=True))
        keys, inverse = np.unique(keys, return_inverse=True)
        zones, starts = np.unique(keys // window.cells, return_index=True)
        fractions = np.bincount(inverse, shares, len(keys)).astype(np.float32)
        return zones, Weights(np.append(starts, len(keys)), (keys % window.cells).astype(np.uint32), fractions)

    def area_off_the_grid(self, covered_cells: np.ndarray) -> np.ndarray:
        """A class has no outline, so it ends where the cube does."""
        return np.zeros(len(covered_cells))

    def _shares(self, part: Window, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Keys that number a zone and a cell of `window` together, and the share of that cell."""
        if not (plan := make_plan(self.raster.grid, self.grid, part, "average")):
            return np.empty(0, np.int64), np.empty(0)
        classes = self.raster.read(plan.window, self.raster.bands, Tally()).ravel()[plan.weights.cells]
        targets, valid = plan.weights.targets, classes == classes
        shares = plan.weights.weights / plan.sizes[targets]
        cells = np.arange(window.cells).reshape(window.shape)[part.within(window).slices].ravel()[targets]
        return (np.searchsorted(self.codes, classes[valid]) * window.cells + cells[valid]), shares[valid]
