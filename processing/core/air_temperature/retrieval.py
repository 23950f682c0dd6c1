"""A static model's map, as a cube that is computed when it is read."""

from collections.abc import Mapping

import numpy as np

from ..cube.cube import Cube, DerivedCube, Raster
from ..cube.grid import Window
from ..cube.projection import transform
from ..cube.quantity import CELSIUS, Quantity
from ..cube.tally import Tally
from ..drift.state import inherit_drift
from ..errors import InputError
from ..models.card import Region
from ..models.model import Model
from . import derived
from .regions import RegionMap, blended_shares, region_by_rule

# Regions, static predictors and a spline's basis are worked out once for all of a block's dates.
_DATES_IN_A_BLOCK = 16
# The network is small, so its activations stay in the cache in larger batches than a forecaster's.
_LEAST_BATCH = 4096


class Retrieval(DerivedCube):
    """`rasters` are on one grid, with the first one's dates or a single band. `by_date` have a value for each date."""

    def __init__(
        self,
        model: Model,
        rasters: Mapping[str, Cube],
        by_date: Mapping[str, np.ndarray],
        regions: RegionMap | None,
        blend: int,
    ) -> None:
        super().__init__(next(iter(rasters.values())))
        self.model, self.rasters, self.by_date, self.regions = model, rasters, by_date, regions
        self.offsets = derived.offsets_on(model.card.derivation, self.timeline.starts).astype(np.float32)
        self.blend = blend * (len(model.card.regions) > 1)
        air = Quantity("air_temperature", "air_temperature", CELSIUS, credit=self.quantity.credit)
        self.quantity = inherit_drift(air, [cube.quantity for cube in rasters.values()])
        self.weight = sum(cube.weight for cube in rasters.values()) + len(rasters) + 4

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.read_both(window, bands, tally)[0]

    def read_both(self, window: Window, bands: np.ndarray, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """The temperatures, and 1 or 0 for whether the predictors lie within the main region's training range."""
        values, shares = self._predictors(window, bands, tally), self._shares(window, bands)
        temperatures, inside = np.empty((2, len(bands), window.cells), np.float32)
        for date, band in enumerate(bands):
            of_date = {name: _on_date(array, date) for name, array in values.items()}
            temperatures[date], inside[date] = self._blended(of_date, _on_date(shares, date))
            temperatures[date] += self.offsets[band]
        return temperatures.reshape(-1, *window.shape), inside.reshape(-1, *window.shape)

    def _predictors(self, window: Window, bands: np.ndarray, tally: Tally) -> dict[str, np.ndarray]:
        """Each is dates by cells, with a length of 1 where it does not vary."""
        values = {name: self._values(name, window, bands, tally) for name in (*self.rasters, *self.by_date)}
        values = {name: array.reshape(len(array), -1) for name, array in values.items()}
        if derivation := self.model.card.derivation:
            position = derived.position(
                derivation, *transform(self.grid.crs, derivation.crs, *self.grid.centres(window))
            )
            values |= {name: axis[None].astype(np.float32) for name, axis in position.items()}
            values |= derived.of_rasters(derivation, values)
        return values

    def _blended(self, values: Mapping[str, np.ndarray], shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One date's temperatures and applicability. `shares` are regions by cells."""
        total, weight, inside, most = np.zeros((4, shares.shape[1]), np.float32)
        for number, (region, share) in enumerate(zip(self.model.card.regions, shares, strict=True)):
            is_wanted = share > 0
            for name in region.predictors if is_wanted.any() else ():
                is_wanted &= np.isfinite(values[name]) if values[name].size > 1 else np.isfinite(values[name][0])
            if not len(cells := np.flatnonzero(is_wanted)):
                continue
            predictors, within = self._gathered(region, values, cells)
            region_share = share[cells]
            total[cells] += region_share * self._run(predictors, number)
            weight[cells] += region_share
            is_main = region_share > most[cells]
            inside[cells[is_main]], most[cells[is_main]] = within[is_main], region_share[is_main]
        weight[weight == 0] = np.nan
        return total / weight, inside + 0 * weight

    def _gathered(
        self, region: Region, values: Mapping[str, np.ndarray], cells: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The card's predictors by these cells, and whether each cell's lie within the region's training range."""
        channels = self.model.card.predictors
        predictors, within = np.zeros((len(channels), len(cells)), np.float32), np.ones(len(cells), bool)
        ranges = dict(zip(region.predictors, region.ranges, strict=True))
        for row, channel in zip(predictors, channels, strict=True):
            if (name := channel.name) not in ranges:
                continue
            row[:] = values[name].take(cells) if values[name].size > 1 else values[name][0]
            if not derived.is_bounded(name):
                # The gap between two regions' stations lies among the data, not beyond them.
                low, high = (channel.low, channel.high) if name in region.rule else ranges[name]
                within &= (row >= np.float32(low)) & (row <= np.float32(high))
        return predictors, within

    def _values(self, name: str, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        if name in self.by_date:
            return self.by_date[name][bands, None, None].astype(np.float32)
        cube = self.rasters[name]
        return cube.read_padded(window, bands if len(cube) > 1 else cube.bands, tally)

    def _shares(self, window: Window, bands: np.ndarray) -> np.ndarray:
        """Dates (or one for all of them) by regions by cells."""
        card, outer = self.model.card, window.grown(self.blend)
        if self.regions:
            regions = self.regions(outer)[None]
        elif len(card.regions) == 1:
            regions = np.zeros((1, *outer.shape), int)
        else:
            ruled = {name: self._values(name, outer, bands, Tally()) for name in card.ruled_by}
            regions = region_by_rule([region.rule for region in card.regions], ruled)
        shares = [blended_shares(region_map, len(card.regions), self.blend) for region_map in regions]
        return np.reshape(shares, (len(shares), len(card.regions), -1))

    def _run(self, predictors: np.ndarray, region: int) -> np.ndarray:
        size, number, cells = max(self.model.batch, _LEAST_BATCH), np.array([region], np.int64), predictors.shape[1]
        answers = [
            self.model.run(predictors=predictors[:, start : start + size].T.copy(), region=number)
            for start in range(0, cells, size)
        ]
        if (answer := np.concatenate(answers)).shape != (cells, 1):
            raise InputError(f"The model {self.model.card.name} does not answer with one value for each cell.")
        return answer[:, 0]


def _on_date(array: np.ndarray, date: int) -> np.ndarray:
    return array[date if len(array) > 1 else 0]


class WithApplicability(Raster):
    """Two bands for each date: the temperature plus any `residuals`, then its applicability."""

    def __init__(self, retrieval: Retrieval, residuals: Cube | None) -> None:
        self.retrieval, self.residuals = retrieval, residuals
        self.name, self.grid, self.weight = retrieval.name, retrieval.grid, retrieval.weight / 2
        self.chunk = 2 * max(retrieval.chunk[0], _DATES_IN_A_BLOCK), *retrieval.chunk[1:]

    def __len__(self) -> int:
        return 2 * len(self.retrieval)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        dates, positions = np.unique(bands // 2, return_inverse=True)
        both = np.stack(self.retrieval.read_both(window, dates, tally))
        if self.residuals:
            both[0] += self.residuals.read(window, dates, tally)
        return both[bands % 2, positions]
