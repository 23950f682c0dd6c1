"""Draws each region's sample of cells as the blocks go by."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..cube.grid import Grid, Window
from ..errors import InputError, listing
from ..runtime.job import Job
from .nulls import LatticeNull, maps_needed
from .strata import DiscretizationOptions, Factor, Strata

_SAMPLE, _SAMPLES_OF_REGIONS, _SMALLEST_SAMPLE = 200_000, 600_000, 1000


def by_region(values: np.ndarray, variables: int) -> dict[int, np.ndarray]:
    """The positions of the complete cells: all of them under 0, and each region's under its number from 1."""
    complete = np.flatnonzero(~np.isnan(values[:variables]).any(axis=0))
    groups = {0: complete}
    if len(values) > variables:
        regions = np.nan_to_num(values[-1, complete] + 1).astype(np.int16)
        order = np.argsort(regions, kind="stable")
        found, starts = np.unique(regions[order], return_index=True)
        groups |= {
            int(region): region_rows
            for region, region_rows in zip(found, np.split(complete[order], starts[1:]), strict=False)
            if region
        }
    return groups


class Samples:
    """For each region, the complete cells whose positions hash lowest: a random sample that no blocking changes."""

    def __init__(self, variables: int, regions: int, grid: Grid) -> None:
        self.variables, self.width = variables, grid.width
        of_region = max(min(_SAMPLES_OF_REGIONS // max(regions - 1, 1), _SAMPLE), _SMALLEST_SAMPLE)
        self.sizes = [_SAMPLE] + [of_region] * (regions - 1)
        self.pieces = [[(np.empty(0, np.int64), np.empty((variables, 0), np.float32))] for _ in range(regions)]
        self.highest_hash = np.full(regions, 2**64 - 1, np.uint64)
        self.complete, self.with_target, self.missing = 0, 0, np.zeros(variables - 1, np.int64)

    def add(self, window: Window, values: np.ndarray) -> None:
        values = values.reshape(len(values), -1)
        groups, has_target = by_region(values, self.variables), values[0] == values[0]
        self.complete += len(groups[0])
        self.with_target += int(has_target.sum())
        if len(groups[0]) < has_target.sum():
            self.missing += (np.isnan(values[1 : self.variables]) & has_target).sum(axis=1)
        positions = window.cell_numbers(self.width)
        hashes = _hash(positions)
        for region, cells in groups.items():
            cells = cells[hashes[cells] <= self.highest_hash[region]]
            self.pieces[region].append((positions[cells], values[: self.variables].take(cells, axis=1)))
            if sum(len(held) for held, _ in self.pieces[region]) > 1.5 * self.sizes[region]:
                self.pieces[region] = [self._lowest(region)]
                self.highest_hash[region] = _hash(self.pieces[region][0][0])[-1]

    def _lowest(self, region: int) -> tuple[np.ndarray, np.ndarray]:
        positions, values = (np.concatenate(parts, axis=-1) for parts in zip(*self.pieces[region], strict=True))
        kept = np.argsort(_hash(positions))[: self.sizes[region]]
        return positions[kept], values.take(kept, axis=1)

    def strata(self, factors: Sequence[Factor], options: DiscretizationOptions, region: int) -> Strata:
        positions, values = self._lowest(region)
        rows, columns = np.divmod(positions, self.width)
        null = partial(LatticeNull, rows=rows, columns=columns, maps=maps_needed(len(factors), options.alpha))
        return Strata(factors, values[0].astype(float), list(values[1:]), options, null)

    def explain(self, target: str, factors: Sequence[str], job: Job) -> None:
        counts = listing(
            f"{name} (missing in {count:,})" for name, count in zip(factors, self.missing, strict=True) if count
        )
        if not self.complete:
            cause = f"Each lacks one of: {counts}. Check that the rasters overlap." if counts else "It is empty."
            raise InputError(f"No cell of {target} can be used. {cause}")
        if counts:
            left_out = self.with_target - self.complete
            job.warn(f"Left out {left_out:,} of {self.with_target:,} cells that lack a factor: {counts}.")


def _hash(positions: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, which never gives two positions the same number."""
    mixed = positions.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed ^ mixed >> np.uint64(31)
