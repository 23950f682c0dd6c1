"""Where on Earth a regional model holds, and whether a map lies there."""

import numpy as np

from ..cube.grid import WGS84, Grid, points_over
from ..cube.projection import transform
from ..errors import InputError
from ..runtime.job import Job
from .card import Box, Card

# Stations mark the cells of a lattice over them, which follows a country's shape better than one box does.
_LATTICE, _MARGIN_IN_CELLS, _SMALLEST_CELL_DEGREES = 8, 0.25, 0.25
# A map is a rectangle, so even one of just the area has corners outside it.
_LEAST_SHARE_IN_BOUNDS, _LEAST_SHARE_IN_BOXES = 0.5, 0.25
_SAMPLES_ACROSS = 41


def area_around(longitudes: np.ndarray, latitudes: np.ndarray) -> tuple[Box, ...]:
    """The boxes that hold these stations."""
    points = np.column_stack([_unwrapped(longitudes), latitudes])
    extent = np.ptp(points, axis=0)
    size = np.maximum(extent / _LATTICE, _SMALLEST_CELL_DEGREES)
    corner = points.min(axis=0) + extent / 2 - size * _LATTICE / 2
    cells = np.unique(np.clip((points - corner) // size, 0, _LATTICE - 1), axis=0)
    boxes = np.hstack([corner + (cells - _MARGIN_IN_CELLS) * size, corner + (cells + 1 + _MARGIN_IN_CELLS) * size])
    return tuple(map(tuple, boxes.round(2).tolist()))


def check_area(card: Card, grid: Grid, name: str, job: Job, *, outside_area: bool) -> None:
    """Refuses a map that lies mostly outside the model's area, unless the user insists."""
    if not (boxes := card.area or _area_of(card.grid)) or (card.grid and card.grid.matches(grid)):
        return
    corners = np.array(boxes)
    bounds = (*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))
    points = _sample(grid)
    in_boxes = np.any([_inside(box, *points) for box in boxes], axis=0)
    if _inside(bounds, *points).mean() >= _LEAST_SHARE_IN_BOUNDS and in_boxes.mean() >= _LEAST_SHARE_IN_BOXES:
        return
    west, south, east, north = bounds
    where = f"{1 - in_boxes.mean():.0%} of {name} lies outside it" if grid.crs else f"{name} has no coordinate system"
    problem = (
        f"The model {card.name} holds only in the area where it was trained, within longitudes {west:.1f} to "
        f"{east:.1f} and latitudes {south:.1f} to {north:.1f}, and {where}."
    )
    if not outside_area:
        raise InputError(
            f"{problem} Train a model for your area and give it as MODEL_FILE, or set OUTSIDE_AREA to use this one "
            "anyway."
        )
    job.warn(f"{problem} Its error there is not known.")


def _area_of(grid: Grid | None) -> tuple[Box, ...]:
    if not grid or not grid.crs:
        return ()
    longitudes, latitudes = _sample(grid)
    known = np.isfinite(longitudes)
    longitudes, latitudes = _unwrapped(longitudes[known]), latitudes[known]
    return ((longitudes.min(), latitudes.min(), longitudes.max(), latitudes.max()),) if known.any() else ()


def _sample(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The longitudes and latitudes of points spread over the map."""
    return transform(grid.crs, WGS84, *points_over(grid.bounds, _SAMPLES_ACROSS))


def _unwrapped(longitudes: np.ndarray) -> np.ndarray:
    """Without a jump at 180 degrees, for an area that lies across it."""
    return min((longitudes + 180) % 360 - 180, longitudes % 360, key=lambda values: np.ptp(values).round(6))


def _inside(box: tuple[float, ...], longitudes: np.ndarray, latitudes: np.ndarray) -> np.ndarray:
    west, south, east, north = box
    return ((longitudes - west) % 360 <= east - west) & (south <= latitudes) & (latitudes <= north)
