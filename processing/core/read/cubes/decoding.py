"""Reads a layer as physical values, with its quality mask applied."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...cube.cube import Raster
from ...cube.grid import Window
from ...cube.tally import IMPOSSIBLE, OBSERVED, Tally
from ...errors import InputError
from ...products.encoding import Encoding
from ...products.quality import QualityRule
from ..raster_files.layer import Layer

# Decoding this many values at a time keeps the temporaries in the processor's cache.
_SLAB = 2**16


@dataclass
class Companion:
    """For each band of a layer, the band of another layer that goes with it."""

    bands: list[tuple[Layer, int]]

    def read(self, window: Window, bands: np.ndarray) -> np.ndarray:
        positions: dict[Layer, list[int]] = defaultdict(list)
        for position, band in enumerate(bands):
            positions[self.bands[band][0]].append(position)
        pieces = [
            layer.read(window, np.array([self.bands[bands[position]][1] for position in layer_positions]))
            for layer, layer_positions in positions.items()
        ]
        if len(pieces) == 1:
            return pieces[0]
        return np.concatenate(pieces)[np.argsort(np.concatenate(list(positions.values())))]


class DecodedLayer(Raster):
    def __init__(self, layer: Layer, encoding: Encoding) -> None:
        self.layer, self.encoding = layer, encoding
        self.name, self.grid, self.chunk = layer.path.name, layer.grid, layer.chunk
        self.weight = 1 + layer.dtype.itemsize / 4
        self.quality: list[tuple[Companion, QualityRule]] = []
        self.climatology: Companion | None = None
        self.amounts: np.ndarray | None = None
        """For precipitation, the factor that makes each band an amount over its step."""

    def __len__(self) -> int:
        return self.layer.count

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        stored = np.ascontiguousarray(self.layer.read(window, bands))
        if self.layer.is_ours and stored.dtype == np.float32 and self.encoding == Encoding():
            return stored
        values = stored if stored.dtype == np.float32 else np.empty(stored.shape, np.float32)
        codes = [flags.read(window, bands).reshape(-1) for flags, _ in self.quality]
        for start in range(0, stored.size, _SLAB):
            slab = slice(start, start + _SLAB)
            flags = [layer[slab] for layer in codes]
            self._decode(stored.reshape(-1)[slab], flags, values.reshape(-1)[slab], tally)
        if self.climatology:
            values += self.climatology.read(window, bands)
        if self.encoding.never_negative:
            np.maximum(values, 0, out=values)
        if self.amounts is not None:
            values *= self.amounts[bands, None, None]
        return values

    def _decode(self, stored: np.ndarray, codes: list[np.ndarray], out: np.ndarray, tally: Tally) -> None:
        encoding = self.encoding
        if not codes and encoding.leaves_alone(stored):
            return
        missing = encoding.missing(stored)
        with np.errstate(over="ignore"):
            np.add(np.multiply(stored, encoding.scale, dtype=np.float64), encoding.offset, out=out, casting="same_kind")
        if encoding.possible:
            impossible = ((out < encoding.possible[0]) | (out > encoding.possible[1])) & ~missing
            if count := np.count_nonzero(impossible):
                self._refuse_mixed_units(out[impossible])
                tally[IMPOSSIBLE] += int(count)
                missing |= impossible
        if codes:
            tally[OBSERVED] += int(missing.size - np.count_nonzero(missing))
        for (_, rule), flags in zip(self.quality, codes, strict=True):
            absent = np.count_nonzero(missing)
            missing |= rule.rejects(flags)
            tally[rule.text] += int(np.count_nonzero(missing) - absent)
        # Setting the NaN bits takes the same time however scattered the gaps are.
        out.view(np.uint32)[:] |= missing * np.uint32(0x7FC00000)

    def _refuse_mixed_units(self, impossible: np.ndarray) -> None:
        # -273.15 is a fill of 0 K that was converted with the rest.
        in_the_other_unit = (np.abs(impossible) < 400) & (np.abs(impossible + 273.15) > 0.2)
        if self.encoding.units_inferred and (in_the_other_unit | ((impossible > 7000) & (impossible < 2e4))).any():
            raise InputError(
                f"{self.name} is not in the same unit as the other values of {self.layer.variable}: "
                "some are in kelvin, some in degrees C or unscaled. Convert them to one unit."
            )
