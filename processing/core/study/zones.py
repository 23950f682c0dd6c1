"""The mean and the trend of each of the user's zones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..cube.colours import change_colours, level_colours
from ..cube.cube import Cube
from ..cube.legend import Legend, Panel
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..cube.titles import period_name
from ..errors import InputError
from ..parallel.blocks import TILE
from ..runtime.job import Job
from ..trends.area_means import area_means
from ..trends.area_trend import area_trends
from ..trends.tested_rows import significance
from ..trends.trend_summary import AreaTrend, significance_line
from ..trends.trend_units import rate_label
from ..zones.named_polygons import NamedPolygons
from ..zones.polygons import PolygonZones
from .record import levels, yearly_means
from .words import ALPHA


@dataclass(frozen=True, eq=False)
class ZoneResults:
    table: pd.DataFrame
    """A row for each zone with data, from the warmest down. Its index is the zone's place among the polygons."""
    yearly: pd.DataFrame
    """A row for each zone and year."""
    polygons: NamedPolygons
    quantity: Quantity
    timeline: Timeline

    @property
    def geometry(self) -> np.ndarray:
        return self.polygons.geometry[self.table.index]

    @property
    def legend(self) -> Legend:
        quantity = self.quantity
        panels = [Panel("mean", "Mean", quantity.units_label, "sequential", level_colours(quantity))]
        if self.table.p.count():
            note = significance_line(self.table.significant.sum(), self.table.p.count(), "zones")
            units, colours = rate_label(quantity, self.timeline.step), change_colours(quantity)
            panels.insert(0, Panel("slope", "Trend", units, colours=colours, significance="significant", note=note))
        return Legend.of("Zone means and trends", quantity, period_name(self.timeline), *panels)

    @property
    def without_data(self) -> np.ndarray:
        return np.delete(self.polygons.names, self.table.index)


def compare_zones(cube: Cube, mean_map: Cube, polygons: NamedPolygons, job: Job, *, with_trends: bool) -> ZoneResults:
    zones = polygons.on(cube)
    if not (means := area_means(cube, zones, job)).sums.area.any():
        raise InputError(f"No zone of {polygons.table.name} overlaps the values of {cube.name}.")
    table = pd.DataFrame(area_trends(means, alpha=ALPHA) if with_trends else [AreaTrend()] * len(zones.names))
    table["significant"] = significance(table.p, ALPHA)
    table.insert(0, "mean", levels(means))
    table.insert(0, "zone", zones.names)
    table["covered"] = _covered(zones, mean_map, job)
    by_year = yearly_means(means).set_axis(zones.names, axis=1).rename_axis(index="year", columns="zone")
    yearly = by_year.unstack().dropna().rename("mean").reset_index()
    table = table[table["mean"].notna()].sort_values("mean", ascending=False, kind="stable")
    return ZoneResults(table, yearly, polygons, cube.quantity, cube.timeline)


def _covered(zones: PolygonZones, mean_map: Cube, job: Job) -> np.ndarray:
    """The share of each zone that has values."""
    cells = np.zeros(len(zones.names))
    for window in filter(zones.touches, mean_map.grid.whole.split(4 * TILE, 4 * TILE)):
        job.check_cancelled()
        present, weights = zones.weights(window)
        has_values = np.isfinite(mean_map.read(window, mean_map.bands, Tally())).ravel()
        cells[present] += np.bincount(weights.targets, weights.weights * has_values[weights.cells], len(present))
    return np.round(cells / np.where(zones.sizes > 0, zones.sizes, np.nan), 4)
