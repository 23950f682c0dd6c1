"""Joins rasters of different dates and tiles into one cube."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..cube.cube import Cube, Raster
from ..cube.grid import Grid, Window
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..errors import InputError

MOST_CELLS = 2**34


class Mosaic(Cube):
    """`dates` gives the step of each band of each part, in order. The parts must share a lattice."""

    def __init__(
        self, name: str, parts: Sequence[Raster], dates: Timeline, quantity: Quantity, *, overlaps_may_differ: bool
    ) -> None:
        self.name, self.parts, self.quantity, self.overlaps_may_differ = name, parts, quantity, overlaps_may_differ
        self.chunk, self.weight = parts[0].chunk, parts[0].weight + (len(parts) > 1)
        self.grid, self.places = _arrange(name, parts)
        self.timeline, step_of_band = dates.distinct()
        self.pieces: list[list[tuple[int, int]]] = [[] for _ in self.timeline.starts]
        bands = ((index, band) for index, part in enumerate(parts) for band in range(len(part)))
        for step, piece in zip(step_of_band.tolist(), bands, strict=True):
            self.pieces[step].append(piece)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        values = None
        filled = np.zeros(len(bands), bool)
        for index, positions, part_bands in self._requests(bands):
            part = self.parts[index]
            for place in self.places[part.grid]:
                if not (overlap := place.overlap(window)):
                    continue
                piece = part.read(overlap.within(place), part_bands, tally)
                if values is None:
                    whole = piece.shape == (len(bands), *window.shape)
                    values = piece if whole else np.full((len(bands), *window.shape), np.nan, np.float32)
                if values is not piece:
                    target = (positions, *overlap.within(window).slices)
                    if filled[positions].any():
                        piece = self._merge(values[target], piece, index, bands[positions])
                    values[target] = piece
                filled[positions] = True
        return np.full((len(bands), *window.shape), np.nan, np.float32) if values is None else values

    def _requests(self, bands: np.ndarray) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """What to read from each part, and where it goes. A part that holds a date twice is read twice."""
        wanted: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for position, step in enumerate(bands.tolist()):
            previous, repeat = -1, 0
            for index, band in self.pieces[step]:
                previous, repeat = index, repeat + 1 if index == previous else 0
                wanted[index, repeat].append((position, band))
        return [(index, *np.array(pairs).T) for (index, _), pairs in sorted(wanted.items())]

    def _merge(self, present: np.ndarray, piece: np.ndarray, index: int, steps: np.ndarray) -> np.ndarray:
        differs = (np.abs(present - piece) > 1e-4 + 1e-6 * np.abs(present)).any(axis=(1, 2))
        if differs.any() and not self.overlaps_may_differ:
            step, part = steps[differs.argmax()], self.parts[index]
            earlier = [self.parts[other] for other, _ in self.pieces[step] if other != index]
            here = self.places[part.grid][0]
            rival = next((other for other in earlier if here.overlap(self.places[other.grid][0])), part)
            raise InputError(
                f"{rival.name} and {part.name} give different values for the same cells on "
                f"{self.timeline.labels[step]}. Remove one of them."
            )
        return np.where(np.isnan(present), piece, present)


def _arrange(name: str, parts: Sequence[Raster]) -> tuple[Grid, dict[Grid, list[Window]]]:
    """The grid that holds all the parts, and the place or places of each part's grid on it."""
    first = parts[0]
    places: dict[Grid, Window] = {}
    for part in parts:
        if part.grid not in places:
            if (place := first.grid.locate(part.grid)) is None:
                raise InputError(
                    f"{first.name} and {part.name} are on different grids. Give a REFERENCE grid in Build cube."
                )
            places[part.grid] = place
    extent = enclosing(places.values())
    if extent.cells > MOST_CELLS:
        raise InputError(f"{name} spans {extent.cells:,} cells; the limit is {MOST_CELLS:,}.")
    grid, shifts = centre_on_greenwich(first.grid.cut(extent))
    moved = {tile: place.within(extent) for tile, place in places.items()}
    return grid, {tile: [place._replace(column=place.column + by) for by in shifts] for tile, place in moved.items()}


def enclosing(windows: Collection[Window]) -> Window:
    """The smallest window that holds them all."""
    row, column = min(window.row for window in windows), min(window.column for window in windows)
    bottom, right = (max(window.slices[axis].stop for window in windows) for axis in (0, 1))
    return Window(row, column, bottom - row, right - column)


def centre_on_greenwich(grid: Grid) -> tuple[Grid, list[int]]:
    """Moves longitudes from 0..360 to -180..180, with the column shifts that this takes. A Pacific box stays."""
    if not grid.is_geographic or grid.x[-1] < 180:
        return grid, [0]
    if grid.x[0] >= 180:
        return replace(grid, west=grid.west - 360), [0]
    if not grid.circles_the_globe:
        return grid, [0]
    eastern = int(np.count_nonzero(grid.x < 180 - 1e-9))
    return replace(grid, west=grid.west + eastern * grid.cell_width - 360), [grid.width - eastern, -eastern]
