"""Microsoft's Planetary Computer, which needs no account. Only the area's part of each file is read."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np

from ..cube import steps
from ..cube.timeline import Timeline
from ..drift.correction import FEWEST_STABLE_YEARS, REFERENCE_YEARS, reference_steps
from ..drift.satellites import satellites
from ..errors import listing
from ..products import catalogue
from ..runtime.job import Job
from .blobs import Blobs, UnusableFileError, file_name
from .cutouts import HEADER_BYTES, Cutter
from .datasets import PLANETARY_COMPUTER
from .folder import Folder, safe_name
from .service import Download, Plan, Query, Service
from .session import Session
from .stac_search import Granule, find_granules
from .waiting import in_parallel

CONNECTIONS = 32
_REQUESTS_FOR_A_FILE = 2
_BLOCK_SIDE, _STORED_BYTES_A_CELL, _HELD_BYTES_A_CELL = 512, 0.5, 8
_OUTSIDE = ".outside"
"""Ends the name of an empty file that stands for one with no cell in the area."""


class _Asset(NamedTuple):
    name: str
    href: str
    tile: str


class PlanetaryComputer(Service):
    name, title = PLANETARY_COMPUTER, "The Planetary Computer"

    def __init__(self, query: Query, downloads: Folder, job: Job) -> None:
        super().__init__(query, downloads, job)
        self.folder = self.folder.within(query.dataset.product or self.offer.collections[0])
        self.stac_url = job.settings.network.stac_url
        self.session = job.resource(partial(Session, self.title, posts_only_read=True))

    def plan(self) -> Plan:
        count = len(self._to_fetch())
        return Plan(count * _REQUESTS_FOR_A_FILE, round(count * (HEADER_BYTES + self._cells * _STORED_BYTES_A_CELL)))

    def fetch(self) -> list[Download]:
        self.folder.tidy()
        blobs, cutter = Blobs(self.session, self.stac_url), Cutter(self.query.area, self.folder)

        def save(asset: _Asset) -> str:
            try:
                if not cutter.save(partial(blobs.read, asset.href), asset.name, asset.tile):
                    self.folder.write(asset.name + _OUTSIDE, b"")
            except UnusableFileError as error:
                return f"{asset.name} {error}"
            return ""

        affordable = int(self.job.settings.memory_mb * 2**20 / (self._cells * _HELD_BYTES_A_CELL))
        faults = list(filter(None, in_parallel(self.job, save, self._to_fetch(), min(CONNECTIONS, affordable + 1))))
        if faults:
            self.job.warn(f"{self.title} lists files that it cannot give, so they are left out: {listing(faults, 6)}.")
        held = self.folder.names()
        whole = (group for group in self._groups if all(asset.name in held for asset in group))
        files = [self.folder.path(asset.name) for group in whole for asset in group]
        return [Download(files, self.offer.layers[0] if self.offer.other_overpass else None)] if files else []

    @cached_property
    def _granules(self) -> list[Granule]:
        self.job.info(f"Searching the catalogue at {urlsplit(self.stac_url).hostname}.")
        return find_granules(self.session, self.stac_url, self.query, self.offer)

    @cached_property
    def _groups(self) -> list[list[_Asset]]:
        """The files to read. Values are of no use without their quality layer, so those two form a group."""
        return [
            [_asset(granule, layer) for layer in layers]
            for granule, groups in zip(self._granules, self._layers_by_granule(), strict=True)
            for layers in groups
            if granule.hrefs.keys() >= set(layers)
        ]

    def _layers_by_granule(self) -> list[list[Sequence[str]]]:
        """The drift correction reads its layers for a few years only. Leaving out the rest halves the requests."""
        offer, dataset = self.offer, self.query.dataset
        groups: list[list[Sequence[str]]] = [[offer.layers] for _ in self._granules]
        if offer.other_overpass and groups:
            satellite = satellites()[catalogue.products()[dataset.product].platform]
            timeline = Timeline.of(steps.seconds([granule.date for granule in self._granules]), dataset.step)
            for index in reference_steps(timeline, satellite, REFERENCE_YEARS):
                groups[index].append(offer.other_overpass)
            drifted = np.flatnonzero(timeline.years >= satellite.drifts_from)
            for index in np.append(reference_steps(timeline, satellite, FEWEST_STABLE_YEARS), drifted):
                groups[index].append([offer.view_time])
        return groups

    def _to_fetch(self) -> list[_Asset]:
        done = {name.removesuffix(_OUTSIDE) for name in self.folder.names()}
        return [asset for group in self._groups for asset in group if asset.name not in done]

    @cached_property
    def _cells(self) -> float:
        """About how many are read from each file, which gives whole blocks only."""
        tiles_a_date = len(self._granules) / max(len({granule.date for granule in self._granules}), 1)
        side = (self.query.area.square_km / max(tiles_a_date, 1)) ** 0.5 * 1000 / self.query.dataset.cell_metres
        return (side + _BLOCK_SIDE) ** 2


def _asset(granule: Granule, layer: str) -> _Asset:
    href = granule.hrefs[layer]
    # Landsat may put the same path and row in another UTM zone on another date.
    tile = granule.tile if granule.tile.startswith("h") else f"{granule.tile} {granule.date}"
    return _Asset(safe_name(file_name(href)), href, tile)
