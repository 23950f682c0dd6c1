"""What is known about the ground under a cube: its water, its built-up land and its height."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..align.regrid import regrid
from ..cube.cube import Cube, DerivedCube, Subset
from ..cube.grid import Window
from ..cube.quantity import CELSIUS, DEGREES, Quantity, is_temperature
from ..cube.tally import Tally
from ..errors import InputError
from ..products.land_cover import BUILT_UP, WATER, codes_with_role, land_classes

SHARES = ("water", "built_at_first", "built", "ever_built")
"""The shares of a cell that are water on average, and built-up in the first map, in the last, and in any."""


@dataclass(frozen=True, eq=False)
class Ground:
    """Cubes on any grid. The codes are needed only for a land cover that is not a known product."""

    landcover: Cube | None = None
    elevation: Cube | None = None
    urban_classes: Sequence[int] = ()
    water_classes: Sequence[int] = ()

    def shares_under(self, cube: Cube) -> Cube | None:
        """SHARES on the cube's grid, from the land-cover maps up to the cube's end."""
        if (cover := self.landcover) is None:
            return None
        as_classes = replace(cover.quantity, kind="class")
        if not (land_classes(as_classes) or self.urban_classes or self.water_classes):
            raise InputError(
                f"{cover.name} is not a land-cover product that LandTherm knows. Enter its codes for built-up land as "
                "URBAN_CLASSES, and those for water as WATER_CLASSES."
            )
        built = list(self.urban_classes or codes_with_role(as_classes, BUILT_UP))
        water = list(self.water_classes or codes_with_role(as_classes, WATER))
        last = max(int(np.searchsorted(cover.timeline.starts, cube.timeline.ends[-1])) - 1, 0)
        first = max(int(np.searchsorted(cover.timeline.starts, cube.timeline.starts[0], "right")) - 1, 0)
        maps = Subset(cover, cover.bands[first : last + 1])
        return regrid(_Shares(maps, water, built, codes_with_role(as_classes, "urban-green")), cube.grid, "average")

    def heights_under(self, cube: Cube) -> Cube | None:
        if self.elevation is None:
            return None
        if (units := self.elevation.quantity.units) and not re.match(
            r"(?i)(m|masl|gpm|met(er|re)s?)( [a-z]{2}|$)", units
        ):
            raise InputError(f"{self.elevation.name} must hold heights in metres, but its unit is {units}.")
        heights = Subset(self.elevation, self.elevation.bands[-1:])
        heights.quantity = replace(heights.quantity, kind="continuous", may_be_classes=False)
        return regrid(heights, cube.grid)


def is_in_degrees(quantity: Quantity) -> bool:
    return quantity.units in (CELSIUS, DEGREES) or is_temperature(quantity.standard_name)


class _Shares(DerivedCube):
    def __init__(self, maps: Cube, water: list[int], built: list[int], parks: list[int]) -> None:
        super().__init__(maps)
        self.water, self.built, self.parks = water, built, parks
        self.timeline = maps.timeline[np.array([0, 0, -1, -1])]
        self.chunk = (len(SHARES), *maps.chunk[1:])

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        shares, maps = np.zeros((len(SHARES), *window.shape), np.float32), np.zeros(window.shape, np.float32)
        water, built_at_first, built, ever_built = shares
        for band in self.source.bands:
            codes = self.source.read(window, band[None], tally)[0]
            is_known = codes == codes
            np.copyto(built, np.isin(codes, self.built), where=is_known)
            np.copyto(built_at_first, built, where=maps == 0)
            ever_built[np.isin(codes, self.built + self.parks)] = 1
            water += np.isin(codes, self.water)
            maps += is_known
        water /= np.maximum(maps, 1)
        shares[:, maps == 0] = np.nan
        return shares[bands]
