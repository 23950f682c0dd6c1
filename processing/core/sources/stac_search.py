"""Finds the granules of a query in a STAC catalogue: one satellite's, and the newest version of each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pystac_client import ItemSearch
from pystac_client.exceptions import APIError
from pystac_client.stac_api_io import StacApiIO

from ..errors import InputError, LandThermError
from . import modis_tiles
from .area import Box
from .blobs import file_name
from .datasets import Offer
from .service import Query
from .session import ServiceError, Session, status_text

PAGE_ITEMS = 500
MOST_ITEMS = 100_000
# A file's name tells the place and the version apart. An item's id may lack the version, and its platform be empty.
_NAMES = [
    re.compile(r"M[OY]D\w+\.A\d{7}\.(?P<tile>h\d\dv\d\d)\.(?P<version>[\d.]+)"),
    re.compile(r"(?P<tile>L[CTEO]\d\d_L2S[PR]_\d{6})_\d{8}_(?P<version>\d{8})"),
    re.compile(r"-(?P<version>v[\d.]+)[a-z]*-(?P<tile>[NS]\d\d[EW]\d{3})"),
    re.compile(r"(?P<tile>.*)(?P<version>)"),
]
# Tier 2 was not fitted to the ground, and Landsat 4 and 5 knew their own place too poorly to do without that.
_MISPLACED = re.compile(r"LT0[45]_.*_T2")


@dataclass(frozen=True, eq=False)
class Granule:
    """One tile or scene on one date."""

    date: np.datetime64
    tile: str
    version: str
    hrefs: Mapping[str, str]
    """By the offer's names for the layers."""


def find_granules(session: Session, stac_url: str, query: Query, offer: Offer) -> list[Granule]:
    """In order of date."""
    newest: dict[tuple[np.datetime64, str], Granule] = {}
    satellite = query.dataset.product if query.dataset.product.startswith(("MOD", "MYD")) else ""
    try:
        for box in query.area.boxes:
            tiles = modis_tiles.touched_by(box)
            for item in _items(session, stac_url, query, offer, modis_tiles.search_box(box) if satellite else box):
                granule = _granule(item, offer) if item["id"].startswith(satellite) else None
                if granule and (not satellite or granule.tile in tiles):
                    rival = newest.setdefault((granule.date, granule.tile), granule)
                    newest[granule.date, granule.tile] = max(rival, granule, key=lambda found: found.version)
    except APIError as error:
        # pystac-client wraps whatever the session raises.
        if isinstance(error.__context__, LandThermError):
            raise error.__context__ from None
        status = getattr(error, "status_code", None)
        answer = status_text(status) if status else "with something unreadable"
        raise ServiceError(f"{session.title} refused the search at {stac_url}: it answered {answer}.") from None
    except LandThermError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ServiceError(
            f"{stac_url} did not answer as a STAC catalogue does. Check the address, and that you are not "
            "behind your network's login page."
        ) from None
    return _in_the_period([newest[key] for key in sorted(newest)], query)


def _items(session: Session, stac_url: str, query: Query, offer: Offer, box: Box) -> Iterator[dict[str, Any]]:
    client = StacApiIO(max_retries=None)
    client.session = session
    period = None if query.dataset.is_map else f"{query.start}Z/{query.end - np.timedelta64(1, 's')}Z"
    search = ItemSearch(
        f"{stac_url}/search",
        stac_io=client,
        collections=list(offer.collections),
        bbox=box,
        datetime=period,
        limit=PAGE_ITEMS,
    )
    for count, item in enumerate(search.items_as_dicts(), 1):
        if count > MOST_ITEMS:
            raise InputError(f"The search finds over {MOST_ITEMS:,} tiles or scenes. Choose a smaller area or period.")
        yield item


def _granule(item: Mapping[str, Any], offer: Offer) -> Granule | None:
    """None if it lacks the values or their quality, as Landsat's scenes without temperature do."""
    hrefs = {
        layer: item["assets"][key]["href"]
        for layer in (*offer.layers, offer.view_time, *offer.other_overpass)
        for key in layer.split("|")
        if key in item["assets"]
    }
    if not hrefs.keys() >= set(offer.layers) or _MISPLACED.fullmatch(item["id"]):
        return None
    name, properties = file_name(hrefs[offer.layers[0]]), item["properties"]
    parts = next(filter(None, (pattern.search(name) for pattern in _NAMES)))
    date = np.datetime64((properties.get("start_datetime") or properties["datetime"])[:10], "s")
    return Granule(date, parts["tile"], parts["version"], hrefs)


def _in_the_period(granules: list[Granule], query: Query) -> list[Granule]:
    """A search also finds the composites that only reach into the period. Of maps, the nearest will do."""
    within = [granule for granule in granules if query.start <= granule.date < query.end]
    if within or not (granules and query.dataset.is_map):
        return within
    nearest = max((granule.date for granule in granules if granule.date < query.start), default=granules[0].date)
    return [granule for granule in granules if granule.date == nearest]
