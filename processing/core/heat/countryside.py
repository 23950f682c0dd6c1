"""Finds each city's rural reference: dry, unbuilt land at the city's height, in a ring beyond its suburbs."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..cube.grid import Window
from ..summaries.means import mean_of_known
from .cities import MOST_WATER, MOSTLY, Cells, City
from .ground import is_in_degrees
from .survey import Maps, Survey
from .typical import calm_limit, lapse_rates, typical_range

_GAP_KM, _LEAST_WIDTH_KM, _LEAST_WIDTH_IN_CELLS = (2.0, 10.0), 10.0, 3
_MOST_BUILT, _LEAST_REACH_IN_DEGREES, _LEAST_SHARE_OF_DATES = 0.1, 1.0, 1 / 3
_BLUR_KM = 0.2
_FEWEST_CELLS, _ENOUGH_CELLS, _ENOUGH_FOR_EACH_CITY_CELL = 3, 10, 0.1
# Shares of the usual gap and of the usual width, and the greatest difference of height in metres. The first ring with
# enough cells is taken.
_RINGS = ((1, 1, 50), (1, 2, 50), (1, 2, 100), (0.5, 2, 100), (1, 2, 300), (0.5, 2, 300), (0, 2, 300), (1, 2, 500))


class Role(IntEnum):
    """Where two cities' rings overlap, the lower number is shown."""

    CITY = 1
    RURAL = 2
    WATER = 3
    BUILT_UP = 4
    FRINGE = 5
    OTHER_HEIGHT = 6
    UNUSUAL = 7
    FAR = 8


@dataclass(frozen=True, eq=False)
class Countryside:
    cells: Cells
    """The reference."""
    inner_km: float
    outer_km: float
    """From the city's edge."""
    is_near: bool
    """The ring had to begin nearer the city than is usual."""
    city_height: float
    rise: float
    """How many metres the city lies above the reference, or NaN."""
    lapse_rates: np.ndarray
    """For each season, and a metre of height."""


@dataclass(frozen=True, eq=False)
class Surrounds:
    """The maps around one city."""

    window: Window
    maps: Maps
    distances: np.ndarray
    """Kilometres from the city's edge, and negative within it."""
    roles: np.ndarray
    is_comparable: np.ndarray
    """Dry land near the city's height."""
    is_cut: bool
    """The city reaches the edge of the data."""


def usual_gap(city: City) -> float:
    """A heat island reaches about half the city's radius beyond its edge (Zhou et al. 2015)."""
    return max(float(np.clip(_radius(city) / 2, *_GAP_KM)), *city.spacing[:2])


def _usual_width(city: City) -> float:
    return max(_radius(city), _LEAST_WIDTH_KM, _LEAST_WIDTH_IN_CELLS * max(city.spacing[:2]))


def _radius(city: City) -> float:
    return float(np.sqrt(city.area_km2 / np.pi))


def search_window(city: City, whole: Window, km: float | None = None) -> Window:
    """By default, as far as any ring reaches."""
    reach = km or usual_gap(city) + 2 * _usual_width(city)
    return city.spacing.around(city.cells.window, reach).grown(1).overlap(whole) or whole


def distances_from(city: City, window: Window) -> np.ndarray:
    """The edge lies half a cell from the last cell's centre."""
    return city.spacing.distances_to(city.footprint.within(window)) - min(city.spacing[:2]) / 2


def find_countryside(city: City, survey: Survey, nearness: np.ndarray) -> tuple[Countryside, Surrounds] | None:
    """`nearness` is the whole map's distance from the nearest city, as a share of that city's usual gap."""
    from scipy.ndimage import maximum_filter

    def with_margin(mask: np.ndarray) -> np.ndarray:
        """A cell's temperature holds some of its neighbours'."""
        return maximum_filter(mask, 2 * np.maximum(city.spacing.cells_in(_BLUR_KM), 1) + 1)

    whole, in_degrees = survey.cube.grid.whole, is_in_degrees(survey.cube.quantity)
    window = search_window(city, whole)
    maps, in_city, nearness = survey.maps(window), city.cells.within(window), nearness[window.slices]
    distances = distances_from(city, window)
    is_calm = maps.variability < calm_limit(maps.variability[in_city][:, None])
    is_wet = (maps.water > MOST_WATER) | with_margin(is_calm | (maps.water >= MOSTLY))
    is_built = maps.ever_built > _MOST_BUILT
    is_known = np.isfinite(maps.level) & (maps.count >= _LEAST_SHARE_OF_DATES * np.median(maps.count[in_city]))
    is_known &= np.isfinite(maps.water) | (survey.cover_dates is None)
    city_height = float(mean_of_known(maps.height[in_city]))
    rises = city_height - maps.height
    rates = lapse_rates(
        maps.seasons, np.where(is_wet | is_built | (nearness < 0), np.nan, maps.height), in_degrees=in_degrees
    )
    beside_buildings = with_margin(maps.ever_built >= MOSTLY)
    is_open = is_known & ~(is_wet | is_built | beside_buildings)

    def ring(share_of_gap: float, share_of_width: float, most_rise: float) -> np.ndarray:
        outer = usual_gap(city) + share_of_width * _usual_width(city)
        return is_open & (nearness >= share_of_gap) & (distances <= outer) & ~(np.abs(rises) > most_rise)

    enough = max(_ENOUGH_CELLS, _ENOUGH_FOR_EACH_CITY_CELL * in_city.sum())
    rules = (rule for needed in (enough, _FEWEST_CELLS) for rule in _RINGS if ring(*rule).sum() >= needed)
    if not (rule := next(rules, None)):
        return None
    is_rural = ring(*rule)
    levels = maps.seasons[:, is_rural].T + rates * np.nan_to_num(rises[is_rural])[:, None]
    low, high = typical_range(levels, _LEAST_REACH_IN_DEGREES * in_degrees)
    if (is_typical := ((levels >= low) & (levels <= high)).all(axis=1)).any():
        is_rural[is_rural] = is_typical

    inner, outer = rule[0] * usual_gap(city), usual_gap(city) + rule[1] * _usual_width(city)
    is_high = np.abs(rises) > rule[2]
    is_fringe = beside_buildings | (nearness < rule[0])
    masks = [in_city, is_rural, distances > outer, is_wet, is_built, is_fringe, is_high]
    named = [Role.CITY, Role.RURAL, Role.FAR, Role.WATER, Role.BUILT_UP, Role.FRINGE, Role.OTHER_HEIGHT]
    roles = np.select(masks, named, Role.UNUSUAL).astype(np.uint8)
    is_comparable = in_city | (is_known & ~is_wet & ~is_high)
    inside = city.cells.window.grown(1)
    footprint = city.footprint.within(inside)
    depths = city.spacing.distances_to(~footprint)[footprint]
    distances[city.footprint.within(window)] = min(city.spacing[:2]) / 2 - depths
    is_cut = inside.overlap(whole) != inside or bool(np.isnan(maps.level[with_margin(in_city) & ~is_wet]).any())
    reference, rise = Cells.at(*Cells(window, is_rural).positions), float(mean_of_known(rises[is_rural]))
    countryside = Countryside(reference, inner, outer, rule[0] < 1, city_height, rise, rates)
    return countryside, Surrounds(window, maps, distances, roles, is_comparable, is_cut)
