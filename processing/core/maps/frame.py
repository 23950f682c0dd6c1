"""The part of the Earth that a map shows, north up, in a projection that suits it."""

from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from ..cube.grid import WGS84, Grid, points_over
from ..cube.projection import on_sphere, to_cells, transform

_WORLD = "+proj=eqearth +lon_0={} +datum=WGS84 +units=m"
_REGION = "+proj=laea +lat_0={} +lon_0={} +datum=WGS84 +units=m"
_WIDEST_REGION = 65
"""Degrees from the middle. Further out, an azimuthal map distorts more than a map of the world."""
_MARGIN = 0.025
_MOST_ELONGATED = 2.5
_LATTICE = 8
"""Only every eighth pixel is projected exactly, where those between follow smoothly."""


@dataclass(frozen=True)
class Frame:
    crs: str
    """Empty if the data have none. They are then drawn as they are stored."""
    bounds: tuple[float, float, float, float]
    """West, south, east and north, in the projection's metres."""
    centre: tuple[float, float] = (0.0, 0.0)
    """The longitude and latitude at which north is straight up."""
    is_world: bool = False
    _cells: dict[tuple[Grid, int], np.ndarray] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def around(cls, longitudes: np.ndarray, latitudes: np.ndarray) -> "Frame":
        """Equal-area, so that no place looks larger than it is."""
        known = np.isfinite(longitudes) & np.isfinite(latitudes)
        longitudes, latitudes = longitudes[known], np.clip(latitudes[known], -90, 90)
        meridian, span = _middle_meridian(longitudes)
        south, north = latitudes.min(), latitudes.max()
        is_cap = span > 300 and (south > 0 or north < 0)
        centre = (0.0, float(np.copysign(90, north + south))) if is_cap else (meridian, float(south + north) / 2)
        centre = round(centre[0], 4), round(centre[1], 4)
        middle = on_sphere(WGS84, *np.array(centre))
        cosines = on_sphere(WGS84, longitudes, latitudes) @ middle / (middle @ middle)
        if is_world := bool(not is_cap and cosines.min() < np.cos(np.radians(_WIDEST_REGION))):
            centre = 0.0 if span > 300 else round(meridian), 0.0
        crs = _WORLD.format(centre[0]) if is_world else _REGION.format(*centre[::-1])
        if is_world and span > 300:
            longitudes = np.repeat([-180.0, 180.0], 3)
            latitudes = np.tile([south, np.clip(0, south, north), north], 2)
        x, y = transform(WGS84, crs, longitudes, latitudes)
        return cls(crs, padded(np.nanmin(x), np.nanmin(y), np.nanmax(x), np.nanmax(y), is_world), centre, is_world)

    @property
    def width(self) -> float:
        return self.bounds[2] - self.bounds[0]

    @property
    def height(self) -> float:
        return self.bounds[3] - self.bounds[1]

    @property
    def size(self) -> float:
        return max(self.width, self.height)

    @property
    def has_one_scale(self) -> bool:
        """Whether one scale bar holds well enough for all of it."""
        return bool(self.crs) and not self.is_world

    def resized(self, width: float, height: float) -> "Frame":
        """With the same middle and projection."""
        x, y = (self.bounds[0] + self.bounds[2]) / 2, (self.bounds[1] + self.bounds[3]) / 2
        return replace(self, bounds=(x - width / 2, y - height / 2, x + width / 2, y + height / 2))

    def square(self, side: float) -> "Frame":
        return self.resized(side, side)

    def reshaped(self, ratio: float) -> "Frame":
        """Grown until its width is `ratio` times its height."""
        return self.resized(max(self.width, self.height * ratio), max(self.height, self.width / ratio))

    def grid(self, pixels: int) -> Grid:
        """With this many along the longer side."""
        rows, columns = (max(round(pixels * side / self.size), 1) for side in (self.height, self.width))
        return Grid(self.crs, self.bounds[0], self.bounds[3], self.width / columns, self.height / rows, rows, columns)

    def resample(self, values: np.ndarray, grid: Grid, pixels: int = 1200) -> np.ndarray:
        """The values on `self.grid(pixels)`. Each pixel takes one cell's value, so none is made up."""
        if (grid, pixels) not in self._cells:
            self._cells[grid, pixels] = self._cell_numbers(grid, self.grid(pixels))
        return np.append(values.astype(np.float32), np.float32("nan"))[self._cells[grid, pixels]]

    def _cell_numbers(self, grid: Grid, page: Grid) -> np.ndarray:
        """The cell under each pixel, or -1."""
        x, y = np.meshgrid(page.x, page.y)
        coarse = [np.unique(np.append(np.arange(0, size, _LATTICE), size - 1)) for size in page.whole.shape]
        places = [_spread(part, coarse) for part in self._locate(grid, x[np.ix_(*coarse)], y[np.ix_(*coarse)])]
        # Near a pole, a seam or the edge of the world, they do not follow smoothly.
        halfway = [(part[:-1] + part[1:]) // 2 if len(part) > 1 else part for part in coarse]
        exact = self._locate(grid, x[np.ix_(*halfway)], y[np.ix_(*halfway)])
        errors = np.hypot(*(place[np.ix_(*halfway)] - true for place, true in zip(places, exact, strict=True)))
        pixel = min(max(grid.whole.shape) / max(page.whole.shape), 1)
        patches = [np.minimum(np.arange(size) // _LATTICE, count - 1) for size, count in zip(x.shape, errors.shape)]  # noqa: B905
        rough = ~(errors < pixel / 2)[np.ix_(*patches)]
        places[0][rough], places[1][rough] = self._locate(grid, x[rough], y[rough])
        columns, rows = map(np.floor, places)
        inside = (columns >= 0) & (columns < grid.width) & (rows >= 0) & (rows < grid.height)
        return np.where(inside, rows * grid.width + columns, -1).astype(np.int64)

    def _locate(self, grid: Grid, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.is_world:
            return to_cells(grid, self.crs, x, y)
        # Beyond the edge of the world, the projection wraps round or sticks to the pole.
        longitudes, latitudes = transform(self.crs, WGS84, x, y)
        back = transform(WGS84, self.crs, longitudes, latitudes)
        on_earth = np.hypot(back[0] - x, back[1] - y) < 1000
        return to_cells(grid, WGS84, np.where(on_earth, longitudes, np.nan), latitudes)

    def project(self, shapes: np.ndarray, crs: str) -> np.ndarray:
        """Shapes in the frame's coordinates. Without a CRS they are taken to be in them already."""
        if not (crs and self.crs):
            return shapes
        if self.is_world:
            shapes, crs = self._cut_at_the_seam(_moved(shapes, crs, WGS84)), WGS84
        return _moved(shapes, crs, self.crs)

    def _cut_at_the_seam(self, shapes: np.ndarray) -> np.ndarray:
        west, gap = self.centre[0] - 180, 1e-6
        turns = [shapely.box(west + turn + gap, -90, west + turn + 360 - gap, 90) for turn in (-360, 0, 360)]
        return shapely.intersection(shapely.make_valid(shapes), shapely.multipolygons(turns))

    def degrees(self) -> tuple[float, float, float, float]:
        """West, south, east and north. The longitudes run on past 180 where the frame does."""
        meridian = self.centre[0]
        if self.is_world:
            return meridian - 180, -90, meridian + 180, 90
        longitudes, latitudes = transform(self.crs, WGS84, *points_over(self.bounds, 41))
        south, north = float(np.nanmin(latitudes)), float(np.nanmax(latitudes))
        pole = float(np.copysign(90, self.centre[1]))
        if shapely.box(*self.bounds).contains(shapely.Point(*transform(WGS84, self.crs, *np.array([0, pole])))):
            return meridian - 180, min(south, pole), meridian + 180, max(north, pole)
        offsets = (longitudes - meridian + 180) % 360 - 180
        return meridian + float(np.nanmin(offsets)), south, meridian + float(np.nanmax(offsets)), north


def padded(
    west: float, south: float, east: float, north: float, tight: bool = False
) -> tuple[float, float, float, float]:
    """With a margin, and never a mere strip."""
    size = max(east - west, north - south) or 1000.0
    margin = size * _MARGIN / (5 if tight else 1)
    dx, dy = (max(margin, (size / _MOST_ELONGATED - side) / 2) for side in (east - west, north - south))
    return float(west - dx), float(south - dy), float(east + dx), float(north + dy)


def _middle_meridian(longitudes: np.ndarray) -> tuple[float, float]:
    """The middle and the length of the shortest arc that holds them all, which may cross 180 degrees."""
    ordered = np.unique(longitudes % 360)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    span = 360 - float(gaps.max())
    return float((ordered[gaps.argmax()] - span / 2 + 180) % 360 - 180), span


def _spread(values: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
    """Interpolates linearly between the known rows and columns."""
    for axis, places in enumerate(known):
        position = np.interp(np.arange(places[-1] + 1), places, np.arange(len(places)))
        before = np.minimum(position.astype(int), max(len(places) - 2, 0))
        weight = np.expand_dims(position - before, 1 - axis)
        values = values.take(before, axis) * (1 - weight) + values.take(before + 1, axis, mode="clip") * weight
    return values


def _moved(shapes: np.ndarray, source: str, target: str) -> np.ndarray:
    def move(points: np.ndarray) -> np.ndarray:
        # Rings must close, so a point that the projection cannot show goes far off the map.
        return np.nan_to_num(np.stack(transform(source, target, *points.T), axis=1), nan=1e9)

    west, south, east, north = shapely.total_bounds(shapes) if len(shapes) else [np.nan] * 4
    # Straight edges bend in another projection.
    shapes = shapely.segmentize(shapes, size / 200) if (size := max(east - west, north - south)) > 0 else shapes
    return shapely.transform(shapes, move)
