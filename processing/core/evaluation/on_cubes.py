"""Scores predicted cubes against an observed one, cell by cell."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..align.joined import Joined
from ..align.regrid import regrid
from ..cube import steps
from ..cube.cube import Cube
from ..cube.quantity import DEGREES
from ..cube.timeline import Timeline
from ..errors import InputError
from ..forecast.axis import model_step
from ..parallel import blocks
from ..parallel.blocks import Block
from ..parallel.runner import map_blocks
from ..runtime.job import Job
from ..runtime.kernels import slabs
from ..summaries.climatology import Cycle
from ..zones.zonal import Zones
from .pairs import Sampler
from .tallies import Observed, Panel, Sums, Tallies, require_same_step


def leads_of(cube: Cube) -> np.ndarray | None:
    if not cube.quantity.origin:
        return None
    hours = (cube.timeline.starts - np.datetime64(cube.quantity.origin)) / steps.HOUR
    return np.maximum(np.rint(hours / steps.hours_in(model_step(cube.timeline))), 1).astype(int)


def tally_cubes(predicted: Sequence[Cube], observed: Cube, zones: Zones | None, job: Job) -> Tallies:
    """On the first predicted cube's grid."""
    for cube in predicted:
        require_same_step(cube.timeline, observed.timeline, (cube.name, observed.name))
        if len(units := {cube.quantity.units, observed.quantity.units} - {""}) > 1:
            raise InputError(
                f"{cube.name} and {observed.name} are in different units: {' and '.join(sorted(units))}."
                + " Make the cube in degrees again, with UNITS set to degC or degF." * (DEGREES in units)
            )
    pairs = [(cube, Panel.of(cube.timeline, observed.timeline, leads_of(cube))) for cube in predicted]
    panels = [panel for _, panel in pairs if len(panel.kept)]
    cubes = [regrid(observed, predicted[0].grid), *(cube for cube, panel in pairs if len(panel.kept))]
    raster = Joined(cubes, [observed.bands, *(panel.kept for panel in panels)])
    quantity = predicted[0].quantity
    tallies = Tallies(quantity.variable, quantity, observed.timeline, zones.names if zones else np.array([]))
    width = raster.grid.width

    def take(block: Block, found: list[Sums]) -> None:
        zone_of = np.full(block.window.cells, -1)
        if zones and found and zones.touches(block.window):
            near, weights = zones.weights(block.window)
            zone_of = weights.heaviest(near, block.window.cells)
            shares = sum(sums.by_place for sums in found)[:, weights.cells] * weights.weights  # type: ignore[index]
            np.add.at(tallies.by_zone.T, near[weights.targets], shares.T)
        for panel, sums in zip(panels, found, strict=True):
            tallies.add(panel, sums, zone_of[np.searchsorted(block.window.cell_numbers(width), sums.pairs.place)])

    shape = blocks.series_shape(raster, job.settings, bytes_per_cell=200 * len(panels))
    stride = Sampler.stride_for(sum(len(panel.kept) for panel in panels) * raster.grid.whole.cells)
    tally = partial(_tally_block, observed.timeline, quantity.standard_name, panels, width, stride)
    map_blocks(job, raster, shape, tally, take, effort=2)
    return tallies


def _tally_block(
    timeline: Timeline,
    standard_name: str,
    panels: list[Panel],
    width: int,
    stride: int,
    block: Block,
    values: np.ndarray,
) -> list[Sums]:
    ends, cycle = np.cumsum([len(timeline), *(len(panel.kept) for panel in panels)]), Cycle.of(timeline)
    values, positions, found = values.reshape(len(values), -1), block.window.cell_numbers(width), []
    for cells in slabs(len(timeline), values.shape[1]):
        record, *predicted = np.split(np.ascontiguousarray(values[:, cells]), ends[:-1])
        observed = Observed(timeline, cycle, record, standard_name)
        sample = Sampler(positions[cells], stride)
        found.append([observed.tally(panel, run, sample) for panel, run in zip(panels, predicted, strict=True)])
    return [Sums.of_all(parts) for parts in zip(*found, strict=True)]
