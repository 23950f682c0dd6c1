"""Draws results as maps for a report: north up, with coasts, borders, zones, coordinates and a scale bar."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from ..cube.colours import NOTHING_FOUND
from ..cube.grid import WGS84
from ..cube.numbers import length_text
from ..cube.projection import transform
from ..maps.results import Map, RasterMap, ZoneMap, frame_of
from ..maps.scales import Scale, fit_scales
from ..maps.world import world_in
from .document import DPI
from .figures import literal, ramp
from .map_keys import Key, arrange

_PIXELS = 900
_INK, _MUTED, _LAND = "#303030", "#5b6470", "#dcdcd7"
_HALO = [withStroke(linewidth=2, foreground="white")]
# Beyond this many metres, one scale does not hold across a map.
_WIDEST_WITH_SCALE = 5_000_000


class Atlas:
    """All its maps show the area where one map has values, with the same surroundings."""

    def __init__(self, area: RasterMap, world_map: Path | None, zones: np.ndarray | None, zones_crs: str) -> None:
        self.area, self.frame = area, frame_of([area])
        self.world = world_in(self.frame, world_map, _PIXELS) if world_map else None
        self.zones = None if zones is None else self._projected(zones, zones_crs)

    def figure(self, maps: Sequence[Map], labels: Sequence[str] = (), note: str = "") -> Figure:
        """Maps of one kind share a colour bar. `labels` name the polygons of zone maps."""
        scales = fit_scales([item.panel for item in maps], [item.values for item in maps])
        is_shared = len(maps) > 1 and len(set(scales)) == 1
        keys = (
            [Key(maps, scales[0])]
            if is_shared
            else [Key([item], scale) for item, scale in zip(maps, scales, strict=True)]
        )
        has_notes = any(item.panel.note for item in maps)
        title_height = 0.42 if has_notes else 0.28
        figure, panels = arrange(len(maps), keys, self.frame.height / self.frame.width, title_height, note)
        for axes, item, scale in zip(panels, maps, scales, strict=True):
            self._draw(axes, item, scale, labels)
            axes.set_title(literal(item.panel.title), size=9, weight="bold", loc="left", pad=15 if has_notes else 5)
            axes.annotate(
                literal(item.panel.note), (0, 1), (0, 4), "axes fraction", "offset points", size=8, color=_MUTED
            )
        if self.frame.crs and self.frame.size < _WIDEST_WITH_SCALE:
            self._label_edges(panels[0])
            self._add_scale_bar(panels[0])
        return figure

    def _projected(self, shapes: np.ndarray, crs: str) -> np.ndarray:
        return shapely.simplify(self.frame.project(shapes, crs), self.frame.size / _PIXELS / 2)

    def _draw(self, axes: Axes, item: Map, scale: Scale, labels: Sequence[str]) -> None:
        west, south, east, north = self.frame.bounds
        if self.world:
            axes.add_collection(PathCollection(_outlines(self.world.land), facecolors=_LAND, linewidths=0, zorder=-1))
        if isinstance(item, RasterMap):
            self._draw_cells(axes, item, scale)
        else:
            self._draw_zones(axes, item, scale, labels)
        lines = [(self.world.borders, 0.7)] if self.world else []
        if self.zones is not None:
            lines.append((shapely.boundary(self.zones), 0.45 if len(self.zones) < 200 else 0.15))
        elif self.world:
            lines.append((self.world.provinces, 0.25))
        for shapes, width in lines:
            parts = [shapely.get_coordinates(part) for part in shapely.get_parts(shapely.get_parts(shapes))]
            axes.add_collection(LineCollection(parts, colors=_INK, linewidths=width, alpha=0.75))
        axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[])
        axes.spines[:].set_color("#9aa1a9")
        axes.spines[:].set_linewidth(0.6)

    def _draw_cells(self, axes: Axes, item: RasterMap, scale: Scale) -> None:
        """Colours and hatching are worked out on the page's own pixels, which is quick however many cells there are."""
        size = int(round(max(axes.bbox.size) / axes.figure.dpi * DPI, -1))
        cells = np.arange(item.values.size, dtype=np.float32).reshape(item.values.shape)
        cells = np.nan_to_num(self.frame.resample(cells, item.cells.grid, size), nan=-1).astype(int)
        colours = _colours(np.append(item.values, np.nan), scale)
        is_doubtful = np.append(item.doubtful, False)
        if item.panel.only_significant:
            colours[is_doubtful] = to_rgba(NOTHING_FOUND)
        pixels = np.round(colours * 255).astype(np.uint8)[cells]
        pixels[np.isnan(self.frame.resample(self.area.values, self.area.cells.grid, size)), 3] = 0
        if not item.panel.only_significant:
            stripes = is_doubtful[cells] & (np.add(*np.indices(cells.shape, sparse=True)) % 14 < 2)
            beneath = pixels[stripes, :3]
            pixels[stripes, :3] = beneath * 0.55 + np.where(beneath.mean(axis=1, keepdims=True) < 115, 110, 25)
        west, south, east, north = self.frame.bounds
        axes.imshow(pixels, extent=(west, east, south, north), aspect="auto", interpolation="nearest")

    def _draw_zones(self, axes: Axes, item: ZoneMap, scale: Scale, labels: Sequence[str]) -> None:
        shapes = self._projected(item.shapes, item.crs)
        outlines = _outlines(shapes)
        axes.add_collection(PathCollection(outlines, facecolors=_colours(item.values, scale), linewidths=0))
        if item.doubtful.any():
            doubtful = Outline.make_compound_path(*(outlines[index] for index in np.flatnonzero(item.doubtful)))
            axes.add_artist(PathPatch(doubtful, fill=False, hatch="///", edgecolor="#00000050", linewidth=0))
        in_view = shapely.intersection(shapely.make_valid(shapes[: len(labels)]), shapely.box(*self.frame.bounds))
        for label, point in zip(labels, shapely.point_on_surface(in_view), strict=True):
            if not point.is_empty:
                axes.text(point.x, point.y, label, size=7, ha="center", va="center", path_effects=_HALO, zorder=5)

    def _label_edges(self, axes: Axes) -> None:
        west, south, east, north = self.frame.bounds
        most = min(round(1.6 * axes.bbox.width / axes.figure.dpi), 5)
        x, y = np.linspace(west, east), np.linspace(south, north)
        longitudes = np.unwrap(transform(self.frame.crs, WGS84, x, np.full_like(x, south))[0], period=360)
        latitudes = transform(self.frame.crs, WGS84, np.full_like(y, west), y)[1]
        for axis, places, angles, letters in ((axes.xaxis, x, longitudes, "EW"), (axes.yaxis, y, latitudes, "NS")):
            if (np.diff(angles) > 0).all():
                ticks = np.array(MaxNLocator(max(most, 2), steps=[1, 2, 5, 10]).tick_values(angles[0], angles[-1]))
                ticks = ticks[(ticks > angles[0]) & (ticks < angles[-1])]
                wrapped = np.round((ticks + 180) % 360 - 180, 6)
                labels = [f"{abs(angle):g}°" + letters[int(angle < 0)] * bool(angle % 180) for angle in wrapped]
                axis.set_ticks(np.interp(ticks, angles, places), labels)
        axes.tick_params(labelsize=7.5, length=2.5, pad=2, colors=_MUTED)

    def _add_scale_bar(self, axes: Axes) -> None:
        length = MaxNLocator(1, steps=[1, 2, 5, 10]).tick_values(0, self.frame.width / 7)[1]
        left, bottom = self._emptiest_corner(length)
        outline = [withStroke(linewidth=3.5, foreground="white")]
        axes.plot([left, left + length], [bottom] * 2, "k", linewidth=1.8, path_effects=outline, solid_capstyle="butt")
        label, middle = length_text(length), (left + length / 2, bottom)
        axes.annotate(label, middle, (0, 4), textcoords="offset points", ha="center", size=7.5, path_effects=_HALO)

    def _emptiest_corner(self, length: float) -> tuple[float, float]:
        """Where a scale bar hides the fewest values: its left end."""
        west, south, east, north = self.frame.bounds
        has_values = np.isfinite(self.frame.resample(self.area.values, self.area.cells.grid, 100))
        rows, columns = -(-len(has_values) // 7), -(-has_values.shape[1] // 4)
        margin, height = 0.08 * self.frame.width, self.frame.height
        hidden = {
            (x, y): has_values[down, across].sum()
            for y, down in ((south + 0.05 * height, np.s_[-rows:]), (north - 0.13 * height, np.s_[:rows]))
            for x, across in ((west + margin, np.s_[:columns]), (east - margin - length, np.s_[-columns:]))
        }
        return min(hidden, key=hidden.__getitem__)


def _colours(values: np.ndarray, scale: Scale) -> np.ndarray:
    """A row of red, green, blue and opacity for each value."""
    if scale.kind != "classes":
        return ramp(scale.colours).with_extremes(bad="none")((values - scale.low) / (scale.high - scale.low))
    colours = np.zeros((len(values), 4))
    for category in scale.classes:
        colours[values == category.value] = to_rgba_array(category.colour)
    return colours


def _outlines(shapes: np.ndarray) -> list[Outline]:
    """Normalised, holes run against their shells, and so stay open."""
    rings = (shapely.get_rings(shapely.get_parts(shapely.get_parts(shape))) for shape in shapely.normalize(shapes))
    return [
        Outline.make_compound_path(*(Outline(shapely.get_coordinates(ring), closed=True) for ring in found))
        for found in rings
    ]
