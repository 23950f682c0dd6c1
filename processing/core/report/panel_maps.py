"""Draws the panels of a result's legend for its report, from bands that are held in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from ..cube.grid import WGS84, Grid
from ..cube.legend import Panel
from ..cube.projection import transform
from ..maps.results import PAGE_CELLS, Cells, RasterMap
from .result_maps import Atlas


@dataclass(frozen=True, eq=False)
class _HeldMap(RasterMap):
    bands: Mapping[str, np.ndarray] = field(default_factory=dict)

    def read(self, most_across: int = PAGE_CELLS) -> Cells:
        return Cells.of(self.panel, self.grid, self.bands[self.panel.band], self.bands.get(self.panel.significance))


def panel_maps(
    panels: Sequence[Panel],
    bands: Mapping[str, np.ndarray],
    grid: Grid,
    marks: Iterable[tuple[str, float, float]] = (),
) -> Figure:
    """`bands` may be thinned. `marks` are names with a longitude and a latitude, or x and y if there is no CRS."""
    held = np.fmax.reduce([bands[band] for panel in panels for band in (panel.band, panel.significance) if band])
    atlas = Atlas(_HeldMap(Panel("held", ""), Path(), grid, bands={"held": held}), None, None, "")
    figure = atlas.figure([_HeldMap(panel, Path(), grid, bands=bands) for panel in panels])
    for name, *place in marks:
        x, y = map(float, transform(WGS84, atlas.frame.crs, *np.array(place)))
        # The name stands beside the place, so that it hides none of a small one.
        figure.axes[-len(panels)].annotate(
            name,
            (x, y),
            (9, 7),
            textcoords="offset points",
            size=9,
            weight="bold",
            arrowprops={"arrowstyle": "-", "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0},
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
        )
    return figure
