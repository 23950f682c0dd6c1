"""A temporary raster on disk, written in blocks of one shape and read in blocks of another."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..cube.cube import Raster
from ..cube.grid import Grid, Window
from ..cube.tally import Tally
from ..runtime.job import Job, writing
from .blocks import TILE, Block


class Scratch(Raster):
    """Uncompressed pieces, appended to one file. They are cut along `lattice`, the windows that will be read."""

    def __init__(self, grid: Grid, count: int, job: Job, lattice: tuple[int, int] = (TILE, TILE)) -> None:
        self.name, self.grid, self.count, self.lattice = "a temporary file", grid, count, lattice
        self.chunk = (1, *lattice)
        self.path = job.scratch_folder() / "blocks"
        self._pieces: dict[Window, list[tuple[Window, int, int, int]]] = defaultdict(list)

    def __len__(self) -> int:
        return self.count

    def write(self, block: Block, values: np.ndarray) -> None:
        with writing(self.path), self.path.open("ab") as file:
            for cell, overlap in self._cells(block.window):
                self._pieces[cell].append((overlap, int(block.bands[0]), len(block.bands), file.tell()))
                file.write(np.ascontiguousarray(values[overlap.within(block.window).of_bands], np.float32).data)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = np.empty((len(bands), *window.shape), np.float32)
        with self.path.open("rb") as file:
            for cell, _ in self._cells(window):
                for place, first, count, offset in self._pieces[cell]:
                    start, stop = np.searchsorted(bands, [first, first + count])
                    if start < stop and (overlap := place.overlap(window)):
                        piece_bands = bands[start:stop] - first
                        piece = np.empty((piece_bands[-1] - piece_bands[0] + 1, *place.shape), np.float32)
                        file.seek(offset + 4 * int(piece_bands[0]) * place.cells)
                        file.readinto(piece.data)
                        piece = piece if len(piece) == len(piece_bands) else piece[piece_bands - piece_bands[0]]
                        values[start:stop][overlap.within(window).of_bands] = piece[overlap.within(place).of_bands]
        return values

    def _cells(self, window: Window) -> Iterator[tuple[Window, Window]]:
        height, width = self.lattice
        for row in range(window.row // height * height, window.row + window.height, height):
            for column in range(window.column // width * width, window.column + window.width, width):
                cell = Window(row, column, height, width)
                if overlap := cell.overlap(window):
                    yield cell, overlap
