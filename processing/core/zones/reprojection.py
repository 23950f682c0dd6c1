"""Moves polygons into a grid's coordinate system, also across the date line and around a pole."""

from functools import partial

import numpy as np
import shapely

from ..cube.grid import Grid, parse_crs, same_crs
from ..cube.projection import transform

# Long edges bend when they are reprojected, so each side of a polygon is cut into pieces of at most this length.
_PIECE_DEGREES, _PIECE_METRES = 0.25, 25_000
_FEWEST_PIECES, _MOST_PIECES = 32, 2000
# Longitude changes ever faster towards a pole. This many halvings bring a piece within a centimetre of it.
_HALVINGS = 22
_OFF_THE_MAP = 1e9


def reproject(polygons: np.ndarray, crs: str, grid: Grid) -> np.ndarray:
    """One geometry for each polygon. It has several parts where the date line cuts it."""
    if not (crs and grid.crs and len(polygons)) or same_crs(crs, grid.crs):
        return polygons
    in_degrees, bounds = parse_crs(crs).is_geographic, shapely.bounds(polygons)
    sides = np.maximum((bounds[:, 2:] - bounds[:, :2]).max(axis=1), 1e-9)
    pieces = np.clip(sides / (_PIECE_DEGREES if in_degrees else _PIECE_METRES), _FEWEST_PIECES, _MOST_PIECES)
    polygons = shapely.segmentize(polygons, sides / pieces)
    points, owners = shapely.get_coordinates(polygons, return_index=True)
    x, y = transform(crs, grid.crs, *points.T)
    # A polar projection cannot show the other pole, but it can show what lies near it.
    if in_degrees and (far := (np.abs(points[:, 1]) > 89) & ~(np.hypot(x, y) < _OFF_THE_MAP)).any():
        x[far], y[far] = transform(crs, grid.crs, points[far, 0], np.clip(points[far, 1], -89, 89))
    lost = np.isin(owners, owners[np.isnan(x)])
    # A polygon that the grid's projection cannot show is far from the grid.
    moved = shapely.set_coordinates(polygons.copy(), np.where(lost[:, None], -1e15, np.stack([x, y], axis=1)))
    if grid.is_geographic:
        leaps = (np.abs(np.diff(x)) > 4 * _PIECE_DEGREES) & ~lost[1:]
        leaps[np.cumsum(shapely.get_num_coordinates(shapely.get_rings(polygons)))[:-1] - 1] = False
        for index in np.unique(owners[1:][leaps]):
            moved[index] = _on_the_globe(polygons[index], crs, grid.crs)
    return moved


def _on_the_globe(polygon: shapely.Polygon, crs: str, target: str) -> shapely.Geometry:
    """In longitudes from -180 to 180, for a polygon whose outline leaps there."""
    pieces = [polygon]
    if parse_crs(crs).is_geographic:
        # An outline of the whole world has no inside on a rotated grid, but those of its eighths do.
        west, south = np.meshgrid(np.arange(-360, 360, 90), [-90, 0])
        pieces = shapely.get_parts(
            shapely.intersection(polygon, shapely.box(west, south, west + 90, south + 90).ravel())
        )
        pieces = shapely.segmentize(pieces[shapely.area(pieces) > 0], _PIECE_DEGREES)
    inside, found = partial(_inside, crs=crs, target=target), []
    for piece in pieces:
        shell, *holes = map(inside, shapely.get_rings(piece))
        found.append(shapely.difference(shell, shapely.union_all(holes)))
    return shapely.union_all(found)


def _inside(ring: shapely.LinearRing, crs: str, target: str) -> shapely.Geometry:
    longitudes, latitudes = _traced(shapely.get_coordinates(ring), crs, target)
    if abs(longitudes[-1] - longitudes[0]) > 180:
        # The ring goes round the world, so its inside reaches to a pole.
        poles = np.array([-90.0, 90.0])
        places = shapely.points(*np.nan_to_num(transform(target, crs, np.zeros(2), poles), nan=_OFF_THE_MAP))
        pole = poles[shapely.distance(shapely.Polygon(ring), places).argmin()]
        longitudes, latitudes = np.append(longitudes, longitudes[[-1, 0]]), np.append(latitudes, [pole, pole])
    area = shapely.make_valid(shapely.Polygon(np.stack([longitudes, latitudes], axis=1)))
    turns = np.unique(np.round(longitudes / 360))
    slices = [shapely.intersection(area, shapely.box(360 * turn - 180, -90, 360 * turn + 180, 90)) for turn in turns]
    shifted = [
        shapely.transform(part, np.array([-360 * turn, 0]).__add__) for part, turn in zip(slices, turns, strict=True)
    ]
    parts = shapely.get_parts(shapely.make_valid(shifted))
    return shapely.union_all(parts[shapely.area(parts) > 0])


def _traced(points: np.ndarray, crs: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """A ring's longitudes, running on past 180, and its latitudes, with points added where it turns about a pole."""
    for _ in range(_HALVINGS):
        longitudes, latitudes = transform(crs, target, *points.T)
        longitudes = np.unwrap(longitudes, period=360)
        if not len(long := np.flatnonzero(np.abs(np.diff(longitudes)) > _PIECE_DEGREES)):
            break
        points = np.insert(points, long + 1, (points[long] + points[long + 1]) / 2, axis=0)
    return longitudes, latitudes


def stretch_to_polar_edges(polygons: np.ndarray, grid: Grid) -> np.ndarray:
    """A row of cells that is centred on a pole overhangs it. A polygon that reaches the pole covers all of the row."""
    _, south, _, north = grid.bounds
    for sign, edge in ((1, north), (-1, -south)):
        if not (inner := edge - grid.cell_height) < 90 < edge:
            continue
        furthest = sign * shapely.bounds(polygons).reshape(-1, 4)[:, 2 + sign]
        reaches = (furthest > inner) & (furthest < edge)
        stretched = shapely.segmentize(polygons[reaches], grid.cell_height)
        points = shapely.get_coordinates(stretched)
        points[:, 1] += sign * np.interp(sign * points[:, 1], [inner, 90], [0, edge - 90])
        polygons = polygons.copy()
        polygons[reaches] = shapely.set_coordinates(stretched, points)
    return polygons
