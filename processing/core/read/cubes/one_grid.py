"""Puts the scenes or tiles of a download on one grid, where they do not line up."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ...cube.cube import Cube
from ...cube.grid import WGS84, Grid, Window, same_crs
from ...cube.projection import transform
from ...cube.timeline import Timeline
from .decoding import DecodedLayer


def grid_of_scenes(scenes: Sequence[DecodedLayer]) -> Grid | None:
    """AppEEARS gives each scene of one area a grid of its own. They go on the first one's, grown to hold them all."""
    first, grids = scenes[0].grid, {scene.grid for scene in scenes}
    bounds = np.array([grid.bounds for grid in grids])
    is_alike = all(
        same_crs(grid.crs, first.crs) and abs(grid.cell_width / first.cell_width - 1) < 0.1 for grid in grids
    )
    (west, south), (east, north) = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    row, column = round((first.north - north) / first.cell_height), round((west - first.west) / first.cell_width)
    window = Window(row, column, round((north - south) / first.cell_height), round((east - west) / first.cell_width))
    is_one_area = window.cells <= 4 * max(grid.whole.cells for grid in grids)
    return first.cut(window) if is_alike and is_one_area and not all(map(first.locate, grids)) else None


def join_onto(
    grid: Grid, resampling: str, join: Callable[..., Cube], parts: Sequence[DecodedLayer], dates: Sequence[Timeline]
) -> Cube:
    """Tiles that line up are joined first, so that regridding leaves no seams between them."""
    from ...align.regrid import regrid  # numba takes a third of a second to import

    # The tiles on the two sides of 180° lie at opposite ends of their lattice, and would span the world if joined.
    is_split = _crosses_180(grid)
    lattices: dict[Grid, list[int]] = defaultdict(list)
    for index, part in enumerate(parts):
        near = (known for known in lattices if not is_split or (known.x[0] < 0) == (part.grid.x[0] < 0))
        lattices[next((known for known in near if known.locate(part.grid)), part.grid)].append(index)
    cubes = [
        regrid(join([parts[at] for at in members], Timeline.joined([dates[at] for at in members])), grid, resampling)
        for members in lattices.values()
    ]
    if len(cubes) == 1:
        return cubes[0]
    return join(cubes, Timeline.joined([cube.timeline for cube in cubes]), overlaps_may_differ=True)


def _crosses_180(grid: Grid) -> bool:
    longitudes, _ = transform(grid.crs, WGS84, grid.x[[0, -1]], grid.y[[grid.height // 2] * 2])
    west, east = (longitudes + 180) % 360
    return bool(grid.crs and west - east > 180)
