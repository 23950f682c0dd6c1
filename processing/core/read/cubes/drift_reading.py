"""Gathers what the orbit-drift decision needs to know about a raster download."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...cube.cube import Cube
from ...cube.grid import WGS84, Grid, Window
from ...cube.projection import transform
from ...cube.quantity import Quantity
from ...cube.steps import calendar_year
from ...cube.timeline import Timeline
from ...drift.correction import REFERENCE_YEARS, Locate
from ...drift.satellites import opposite, overpass_in, possible_satellites, satellites, suggested_by_name
from ...drift.state import CORRECTED, NO_DRIFT, RECORD_TAGS, UNCORRECTED, marked
from ...drift.view_times import is_view_time
from ...errors import InputError
from ...products import catalogue
from ...runtime.job import Job
from ..raster_files.band_labels import file_variable
from ..raster_files.layer import Layer
from .companions import layers_beside, layers_in
from .selection import Selection, list_selections

_PRODUCTION_TIME = re.compile(r"\d{13}")
_LANDSAT_7 = "Landsat 7"


def marked_quantity(cube: Cube, selection: Selection, wanted: Timeline) -> Quantity:
    """The cube's quantity, with what its layers say about the overpass, and about drift in the `wanted` steps."""
    quantity, layers = cube.quantity, selection.layers
    if cube.timeline.is_undated:
        return quantity
    if any(layer.is_ours for layer in layers) and len(layers) > 1:
        quantity = _as_in_the_latest(quantity, layers, cube.name)
    elif quantity.product == "Landsat" or catalogue.matches(r"ST_B\d+", quantity.variable):
        quantity = quantity if layers[0].is_ours else _with_landsat_7_scenes(quantity, layers)
    if possible_satellites(quantity) and not quantity.overpass:
        quantity = replace(quantity, overpass=_overpass_of(selection))
    return marked(quantity, wanted)


def _overpass_of(selection: Selection) -> str:
    first, product = selection.layers[0], selection.product.name if selection.product else ""
    product = str(first.attributes.get("product", "")) if first.is_ours else product
    return overpass_in(selection.variable, product, first.path.name)


def _years(layer: Layer) -> np.ndarray:
    return calendar_year(np.asarray(layer.stamps))


def _as_in_the_latest(quantity: Quantity, layers: Sequence[Layer], name: str) -> Quantity:
    """A record in several files: the early ones know nothing of the drift."""
    latest = max(layers, key=lambda layer: _years(layer).max())
    corrected = [layer for layer in layers if layer.attributes.get("drift") == CORRECTED]
    for layer in layers if corrected else ():
        if layer not in corrected and _years(layer).max() >= int(corrected[0].attributes["drift_from"]):
            raise InputError(
                f"{name}: {corrected[0].path.name} is corrected for orbit drift and {layer.path.name} is not. "
                "Build one cube from all the downloads."
            )
    return quantity.with_tags(latest.attributes, RECORD_TAGS) if latest.is_ours else quantity


def _with_landsat_7_scenes(quantity: Quantity, layers: Sequence[Layer]) -> Quantity:
    """A download may mix Landsat 7's drifted scenes with those of Landsat 8 and 9, which are sound."""
    first_year = satellites()[_LANDSAT_7].drifts_from
    late = {layer: np.asarray(layer.stamps)[_years(layer) >= first_year] for layer in layers}
    drifted = [stamps for layer, stamps in late.items() if len(stamps) and suggested_by_name(layer.variable)]
    if not drifted:
        return replace(quantity, drift=NO_DRIFT) if suggested_by_name(quantity.variable) else quantity
    dates = np.unique(np.concatenate(drifted).astype("M8[D]"))
    is_mixed = len(dates) < len(np.unique(np.concatenate(list(late.values())).astype("M8[D]")))
    listed = " ".join(np.datetime_as_string(dates)) if is_mixed else ""
    return replace(quantity, platform=_LANDSAT_7, drift=UNCORRECTED, drift_from=str(first_year), drifted_dates=listed)


@dataclass(frozen=True)
class RasterSurroundings:
    cube: Cube
    selection: Selection
    assemble: Callable[[Selection, str], Cube]
    """Makes a cube on the same grid, with this resampling."""
    job: Job

    def other_overpass(self) -> Cube | None:
        wanted = opposite(self.cube.quantity.overpass)

        def find(layers: Sequence[Layer]) -> Selection | None:
            options = (option for option in self._candidates(layers) if _overpass_of(option) == wanted)
            name = catalogue.name_key(opposite(self.selection.variable))
            return next((option for option in options if catalogue.name_key(option.variable) == name), None)

        found = find(self.selection.others) or find(self._in_opposite_files())
        return self.assemble(found, "auto") if found else None

    def view_times(self) -> Cube | None:
        def is_wanted(name: str) -> bool:
            return is_view_time(name, self.cube.quantity.overpass)

        layers = [layer for layer in self.selection.others if is_wanted(layer.variable)]
        layers = layers or layers_beside(self.selection, is_wanted, self.job)
        layers = layers or layers_in(self._named_for_view_times(is_wanted), self.selection, self.job)
        return self.assemble(Selection(layers, [], self.selection.product, None), "nearest") if layers else None

    def locator(self) -> Locate | None:
        return partial(_positions, self.cube.grid) if self.cube.grid.crs else None

    def _candidates(self, layers: Sequence[Layer]) -> list[Selection]:
        """Where PRODUCT had to name the product, it holds for these too."""
        product, is_stated = self.selection.product, catalogue.product_in(self.selection.layers[0].origin)
        product_name = product.name if product and not is_stated else "auto"
        return list_selections(layers, self.cube.name, product_name) if layers else []

    def _in_opposite_files(self) -> list[Layer]:
        """In the files that are named like the stable ones, with night for day in their name or their folder's."""
        first_drifted = int(self.cube.quantity.drift_from)
        stable = {layer: years for layer in self.selection.layers if (years := _years(layer)).min() < first_drifted}
        last = min(max(years.max() for years in stable.values()), first_drifted - 1)
        paths = {layer.path for layer, years in stable.items() if years.max() > last - REFERENCE_YEARS}
        names = {_PRODUCTION_TIME.sub("", opposite(path.name)) for path in paths}
        parents = {path.parent for path in paths if path.is_absolute()}
        folders = parents | {parent.parent / opposite(parent.name) for parent in parents}
        beside = (file for folder in folders if folder.is_dir() for file in folder.iterdir())
        found = {file for file in beside if _PRODUCTION_TIME.sub("", file.name) in names}
        return layers_in(found - paths, self.selection, self.job)

    def _named_for_view_times(self, is_wanted: Callable[[str], bool]) -> list[Path]:
        """Stacks whose name is the record's, with the view time's name for the variable's."""
        first = self.selection.layers[0]
        before, variable, after = first.path.name.partition(first.variable)
        if not variable or first.count == 1 or not first.path.is_absolute():
            return []
        alike = (file for file in first.path.parent.iterdir() if file.name.startswith(before))
        return [file for file in alike if file.name.endswith(after) and is_wanted(file_variable(file.stem))]


def _positions(grid: Grid, window: Window) -> tuple[np.ndarray, np.ndarray]:
    return transform(grid.crs, WGS84, *grid.centres(window))
