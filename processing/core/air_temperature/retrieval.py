"""A static model's map, as a cube that is computed when it is read."""

from collections.abc import Mapping

import numpy as np

from ..cube.cube import Cube, DerivedCube, Raster
from ..cube.grid import Window
from ..cube.quantity import CELSIUS, Quantity
from ..cube.tally import Tally
from ..drift.state import inherit_drift
from ..errors import InputError
from ..models.model import Model
from .regions import RegionMap, blended_shares, region_by_rule

# Regions, static predictors and a spline's basis are worked out once for all of a block's dates.
_DATES_IN_A_BLOCK = 16


class Retrieval(DerivedCube):
    """`rasters` are on one grid, with the first one's dates or a single band. `scenes` have a value for each date."""

    def __init__(
        self,
        model: Model,
        rasters: Mapping[str, Cube],
        scenes: Mapping[str, np.ndarray],
        regions: RegionMap | None,
        blend: int,
    ) -> None:
        super().__init__(next(iter(rasters.values())))
        self.model, self.rasters, self.scenes, self.regions = model, rasters, scenes, regions
        self.blend = blend * (len(model.card.regions) > 1)
        air = Quantity("air_temperature", "air_temperature", CELSIUS, credit=self.quantity.credit)
        self.quantity = inherit_drift(air, [cube.quantity for cube in rasters.values()])
        self.weight = sum(cube.weight for cube in rasters.values()) + 2 * len(model.card.predictors) + 4

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.read_both(window, bands, tally)[0]

    def read_both(self, window: Window, bands: np.ndarray, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
        """The temperatures, and 1 or 0 for whether the predictors lie within the main region's training range."""
        card, shape = self.model.card, (len(bands), *window.shape)
        values = {name: self._values(name, window, bands, tally) for name in (*self.rasters, *self.scenes)}
        shares = np.broadcast_to(self._shares(window, bands), (len(card.regions), *shape))
        total, weight, inside = np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        most = np.zeros(shape, np.float32)
        for number, (region, share) in enumerate(zip(card.regions, shares, strict=True)):
            wanted = share > 0
            for name in region.predictors if wanted.any() else ():
                wanted &= np.isfinite(values[name])
            if not wanted.any():
                continue
            predictors = np.zeros((np.count_nonzero(wanted), len(card.predictors)), np.float32)
            within = np.ones(len(predictors), bool)
            for name, (low, high) in zip(region.predictors, region.ranges, strict=True):
                predictor = np.broadcast_to(values[name], shape)[wanted]
                column = [channel.name for channel in card.predictors].index(name)
                predictors[:, column] = predictor
                if name in region.rule:
                    # The gap between two regions' stations lies among the data, not beyond them.
                    low, high = card.predictors[column].low, card.predictors[column].high
                within &= (predictor >= np.float32(low)) & (predictor <= np.float32(high))
            region_share = share[wanted]
            total[wanted] += region_share * self._run(predictors, number)
            weight[wanted] += region_share
            inside[wanted] = np.where(region_share > most[wanted], within, inside[wanted])
            most[wanted] = np.maximum(region_share, most[wanted])
        weight[weight == 0] = np.nan
        return total / weight, inside + 0 * weight

    def _values(self, name: str, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        if name in self.scenes:
            return self.scenes[name][bands, None, None].astype(np.float32)
        cube = self.rasters[name]
        return cube.read_padded(window, bands if len(cube) > 1 else cube.bands, tally)

    def _shares(self, window: Window, bands: np.ndarray) -> np.ndarray:
        """Regions by dates (or one for all of them) by rows by columns."""
        card, outer = self.model.card, window.grown(self.blend)
        if self.regions:
            regions = self.regions(outer)[None]
        elif len(card.regions) == 1:
            regions = np.zeros((1, *outer.shape), int)
        else:
            ruled = {name: self._values(name, outer, bands, Tally()) for name in card.ruled_by}
            regions = region_by_rule([region.rule for region in card.regions], ruled)
        return np.stack([blended_shares(region_map, len(card.regions), self.blend) for region_map in regions], axis=1)

    def _run(self, predictors: np.ndarray, region: int) -> np.ndarray:
        size, number = 4 * self.model.batch, np.array([region], np.int64)
        answers = [
            self.model.run(predictors=predictors[start : start + size], region=number)
            for start in range(0, len(predictors), size)
        ]
        if (answer := np.concatenate(answers)).shape != (len(predictors), 1):
            raise InputError(f"The model {self.model.card.name} does not answer with one value for each cell.")
        return answer[:, 0]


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
