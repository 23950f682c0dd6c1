"""Makes one cube of what the services delivered. The reader decodes it, as it does any other download."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..align.joined import Joined
from ..align.mosaic import enclosing
from ..cube import steps
from ..cube.cube import Cube, DerivedCube
from ..cube.grid import Grid, Window, parse_crs
from ..cube.tally import Tally
from ..cube.timeline import Timeline
from ..read.cubes.reader import ReadOptions, cube_of, list_source
from ..read.cubes.selection import Selection, select
from ..read.raster_files.layer import Layer
from ..runtime.job import Job
from .area import Area
from .service import Download, Query


@dataclass(frozen=True, eq=False)
class Delivery:
    """The layers of one product."""

    selection: Selection
    units: str | None = None

    @classmethod
    def of(cls, download: Download, query: Query, job: Job) -> "Delivery":
        _, layers = list_source(download.files, job)
        return cls(select(layers, query.dataset.title, download.variable, download.product), download.units)

    def dates(self, step: str, *, whole: bool) -> np.ndarray:
        """Those that it has for any of the area or, if `whole`, for as much of it as on any date."""
        cells: Counter[np.datetime64] = Counter()
        for layer in self.selection.layers:
            cells.update(dict.fromkeys(_dates_of(layer, step), layer.grid.whole.cells))
        least = max(cells.values(), default=0) * whole
        return steps.seconds(sorted(date for date, count in cells.items() if count >= least))

    def on(self, dates: np.ndarray, step: str) -> "Delivery":
        """Without the files that hold none of these dates."""
        wanted = set(dates)
        layers, others = (
            [layer for layer in group if wanted.intersection(_dates_of(layer, step))]
            for group in (self.selection.layers, self.selection.others)
        )
        return replace(self, selection=replace(self.selection, layers=layers, others=others))

    def filled_from(self, other: "Delivery", step: str) -> "Delivery":
        """A date is taken from one service alone, because two may hold different versions of it."""
        own_dates = np.setdiff1d(self.dates(step, whole=False), other.dates(step, whole=False))
        own, added = self.on(own_dates, step).selection, other.selection
        return replace(self, selection=replace(own, layers=own.layers + added.layers, others=own.others + added.others))

    def cube(self, query: Query, job: Job) -> Cube:
        options = ReadOptions(allow_undated=True)
        # A map from outside the period is kept only if there is none within it.
        if not query.dataset.is_map or np.isin(query.dates, self.dates("year", whole=False)).any():
            start, end = np.datetime_as_string([query.start, query.end - steps.HOUR], unit="D")
            options = ReadOptions(start=start, end=end, step=query.dataset.step, units=self.units, drift=query.drift)
        grid = _common_grid({layer.grid for layer in self.selection.layers}, query.area)
        return cube_of(query.dataset.title, self.selection, options, job, onto=grid, resampling="nearest")


def _dates_of(layer: Layer, step: str) -> np.ndarray:
    return steps.seconds([]) if layer.stamps is None else Timeline.of(layer.stamps, step).starts


def _common_grid(grids: set[Grid], area: Area) -> Grid | None:
    """For files in two UTM zones, with two cell sizes, or on both sides of 180°. Others join as they are."""
    base = min(grids, key=lambda grid: (round(grid.cell_width, 6), grid.crs, grid.west, grid.north))
    crosses_180, definition = len(area.boxes) > 1, parse_crs(base.crs).to_dict()
    if crosses_180 and base.is_geographic:
        western, eastern = area.boxes
        area = replace(area, boxes=(western._replace(east=eastern.east + 360),))
    elif crosses_180 and definition.get("proj") == "sinu":
        centred = " ".join(f"+{key}={value}" for key, value in (definition | {"lon_0": 180}).items())
        base = replace(base, crs=parse_crs(centred).to_wkt())
    elif all(map(base.locate, grids)):
        return None
    return base.cut(enclosing(area.windows_on(base)))


class WithGaps(DerivedCube):
    """Has an empty band for each of the given dates that the source lacks."""

    def __init__(self, source: Cube, dates: Sequence[np.datetime64] | np.ndarray) -> None:
        super().__init__(source)
        self.timeline = Timeline.of(np.union1d(source.timeline.starts, dates), source.timeline.step)
        bands = np.full(len(self.timeline), -1)
        bands[np.searchsorted(self.timeline.starts, source.timeline.starts)] = source.bands
        self.spaced = Joined([source], [bands])

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return self.spaced.read(window, bands, tally)
