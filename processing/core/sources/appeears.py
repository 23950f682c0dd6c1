"""NASA's AppEEARS, which cuts MODIS and VIIRS to an area after a wait in its queue."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

import numpy as np
import shapely
from requests import Response

from ..cube import steps
from ..cube.cube import Cube
from ..drift.satellites import opposite
from ..errors import in_words
from ..read.cubes.reader import open_cube
from ..runtime.job import Job
from .accounts import Account, earthdata_account
from .area import KM_IN_A_DEGREE, Box
from .datasets import APPEEARS, DATASETS
from .folder import Folder, safe_name
from .order_book import Order, as_days, today
from .ordering import (
    DONE,
    TRIES,
    Desk,
    FailedOrderError,
    LostOrderError,
    OrderingService,
    RefusedError,
    TooLargeError,
    understood,
)
from .service import Download
from .session import RESUME, ServiceError, Session, StatusError, status_of

TITLE = "AppEEARS"
_FIRST_DATES = {"MCD12Q1.061": "2001-01-01", "VJ121A2.002": "2018-01-01"}
_SRTM_DATE = "2000-02-11"
# Suomi-NPP's deliveries ended during 2026. The years before that measure how NOAA-20 differs from it.
_OVERLAP_FROM, _HANDOVER = np.datetime64("2023-01-01"), np.datetime64("2026-01-01")
_TOO_LARGE = re.compile(r"too large|exceed.*(size|values)|(size|values).*exceed", re.IGNORECASE)
_NOT_SIGNED_IN = (401, 403)


class AppEearsDesk(Desk):
    def __init__(self, account: Account, job: Job) -> None:
        super().__init__(account, job)
        self._session = Session(TITLE, job)
        self._tokens: list[str] = []

    def check(self) -> None:
        self._sign_in()
        offers = [dataset.offers[APPEEARS] for dataset in DATASETS.values() if APPEEARS in dataset.offers]
        needed = {(product, layer) for offer in offers for product in offer.collections for layer in offer.layers}
        offered = {product: self._layers_of(product) for product in sorted(dict(needed))}
        if lacking := sorted({product for product, layer in needed if layer not in offered[product]}):
            raise RefusedError(
                f"{TITLE} accepts the account, but lacks layers of {in_words(lacking)}. Its other products will work."
            )

    def _layers_of(self, product: str) -> set[str]:
        with understood(TITLE):
            response = self._ask("GET", "product", product)
            return set(response.json()) if response.ok else set()

    def _sign_in(self) -> None:
        # Signing in twice does no harm, so this POST may be repeated.
        with understood(TITLE), Session(TITLE, self.job, posts_only_read=True) as session:
            basic = {"Authorization": f"Basic {self.account.basic}"}
            response = session.post(f"{self.account.url}/login", headers=basic, allow_redirects=False)
            if response.status_code in _NOT_SIGNED_IN:
                raise RefusedError(
                    f"{TITLE} did not accept the Earthdata user name and password from {self.account.kept_in}. Check "
                    "that they work at https://urs.earthdata.nasa.gov, and enter them again. The user name is not "
                    "your email address."
                )
            self._tokens.append(self._content(response, "the sign-in")["token"])

    def place(self, order: Order) -> str:
        with understood(TITLE):
            response = self._ask("POST", "task", json=_task(order))
            if response.status_code in (400, 413):
                kind = TooLargeError if _TOO_LARGE.search(response.text) else FailedOrderError
                raise kind(f"{TITLE} refused {order.description}: {self._complaint(response)}.")
            return str(self._content(response, order.description)["task_id"])

    def look_for(self, order: Order) -> str:
        with understood(TITLE):
            tasks = self._content(self._ask("GET", "task"), "the list of orders")
            return next((task["task_id"] for task in tasks if task.get("task_name") == order.label), "")

    def state(self, order: Order) -> str:
        with understood(TITLE):
            task = self._about(order, "task")
            if (status := task["status"]) in ("expired", "deleted"):
                raise LostOrderError(TITLE, order.description)
            if status not in ("queued", "pending", "processing", DONE):
                cause = self.account.quote(task.get("error") or "it gave no reason", *self._tokens)
                raise FailedOrderError(f"The order for {order.title} failed at {TITLE}: {cause}.")
            return status

    def collect(self, order: Order, folder: Folder) -> list[Path]:
        with understood(TITLE):
            rasters = [file for file in self._about(order, "bundle")["files"] if file["file_name"].endswith(".nc")]
            for file in rasters:
                if safe_name(file["file_name"]) not in folder.names():
                    self._download(order, file, folder)
            return [folder.path(file["file_name"]) for file in rasters]

    def _download(self, order: Order, file: dict[str, Any], folder: Folder) -> None:
        """The storage now and then refuses a signed link, and accepts the next."""
        size, sha256 = int(file["file_size"]), file.get("sha256") or ""
        for tries_left in reversed(range(TRIES)):
            with self._ask("GET", "bundle", order.id, file["file_id"], stream=True) as response:
                if response.status_code in (404, 410):
                    raise LostOrderError(TITLE, order.description)
                url = urljoin(response.url, response.headers.get("Location", ""))
            headers = self._bearer if self.account.owns(url) else {}
            try:
                self._session.download(url, folder, file["file_name"], size=size, sha256=sha256, headers=headers)
                return
            except StatusError as error:
                if not tries_left:
                    raise ServiceError(f"{error} {RESUME}") from None

    @property
    def _bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._tokens[-1]}"}

    def _ask(self, method: str, *path: str, **options: Any) -> Response:
        """Signs in first, and again if the token has expired."""
        url = "/".join([self.account.url, *(quote(part, safe="") for part in path)])
        for must_sign_in in (not self._tokens, True):
            if must_sign_in:
                self._sign_in()
            response = self._session.request(method, url, headers=self._bearer, allow_redirects=False, **options)
            if response.status_code not in _NOT_SIGNED_IN:
                break
        return response

    def _about(self, order: Order, subject: str) -> Any:
        if (response := self._ask("GET", subject, order.id)).status_code in (403, 404, 410):
            raise LostOrderError(TITLE, order.description)
        return self._content(response, f"news of {order.description}")

    def _content(self, response: Response, what: str) -> Any:
        if response.status_code >= 300:
            raise RefusedError(f"{TITLE} refused {what}: {self._complaint(response)}.")
        return response.json()

    def _complaint(self, response: Response) -> str:
        with suppress(ValueError, LookupError, TypeError):
            return self.account.quote(response.json()["message"], *self._tokens)
        return f"it answered {status_of(response)}"


def _task(order: Order) -> dict[str, Any]:
    """NetCDF, because GeoTIFF would take a request for each date and layer."""
    # Every composite that overlaps the period is sent, and a year's last is taken to reach into January.
    start = order.dates[0] + 4 * steps.DAY * order.step.endswith("-day")
    first, last = (f"{day.item():%m-%d-%Y}" for day in (start, order.ends[-1] - steps.DAY))
    # Only the vertices are reprojected, and meridians are curves in the sinusoidal projection.
    outline = shapely.segmentize(shapely.box(*order.box), 0.5)
    # A polygon with many decimals is refused as invalid.
    outline = shapely.transform(outline, lambda points: points.round(4))
    feature = {"type": "Feature", "properties": {}, "geometry": shapely.geometry.mapping(outline)}
    return {
        "task_type": "area",
        "task_name": order.label,
        "params": {
            "dates": [{"startDate": first, "endDate": last}],
            "layers": [{"product": order.collection, "layer": layer} for layer in order.layers],
            "output": {"format": {"type": "netcdf4"}, "projection": "native"},
            "geo": {"type": "FeatureCollection", "features": [feature]},
        },
    }


class AppEears(OrderingService):
    name, title = APPEEARS, TITLE
    desk_type, bytes_per_value = AppEearsDesk, 1.0
    account_in = staticmethod(earthdata_account)

    def wanted(self) -> list[Order]:
        # With both view times, and sorted, so that day and night make the same order.
        view_times = self.offer.view_time, opposite(self.offer.view_time)
        layers = sorted(filter(None, (*self.offer.layers, *self.offer.other_overpass, *view_times)))
        boxes = [_with_margin(box, self._cell_degrees) for box in self.query.area.boxes]
        return [
            Order(collection, layers, box, self.query.dataset.step or "day", as_days(dates))
            for collection, dates in self._dates_by_collection().items()
            for box in boxes
            if len(dates)
        ]

    def cells_in(self, order: Order) -> float:
        """Of the rectangle around the box in the sinusoidal projection, where it leans."""
        west, south, east, north = order.box
        x = np.outer([west, east], np.cos(np.radians([south, np.clip(0, south, north), north])))
        return float(np.ptp(x) if self.query.dataset.step else east - west) * (north - south) / self._cell_degrees**2

    def fetch(self) -> list[Download]:
        variable = self.offer.layers[0]
        return [Download(files, variable) for files in self.fetch_files().values()]

    def join(self, cubes: Sequence[Cube]) -> Cube:
        """NOAA-20 continues Suomi-NPP, less the difference between them."""
        if len(cubes) == 1 or cubes[1].timeline.starts[-1] < _HANDOVER:
            return cubes[0]
        from ..prepare.join_records import join_cubes  # It brings in numba.
        from ..write.rasters import Output

        joined = Output(self.job.scratch_folder() / "VIIRS.tif", self.job)
        join_cubes(cubes[0], cubes[1], joined, self.job)
        return open_cube(joined.draft, self.job)

    @property
    def _cell_degrees(self) -> float:
        return self.query.dataset.cell_metres / 1000 / KM_IN_A_DEGREE

    def _dates_by_collection(self) -> dict[str, np.ndarray]:
        """VIIRS comes from one satellite if one covers the period, because a join adds an error."""
        first, *later = self.offer.collections
        if not self.query.dataset.step:
            return {first: steps.seconds([_SRTM_DATE])}
        dates = self.published(self.query.dates)
        if self.query.dataset.is_map:
            years = self.published(steps.sequence(np.datetime64(_FIRST_DATES[first], "s"), today(), "year"))
            nearest = max(years[years < self.query.start], default=years[0])
            return {first: within if len(within := np.intersect1d(dates, years)) else steps.seconds([nearest])}
        if later and self.query.start >= np.datetime64(_FIRST_DATES[later[0]]):
            return {later[0]: dates}
        if later and (dates >= _HANDOVER).any():
            return {first: dates[dates < _HANDOVER], later[0]: dates[dates >= _OVERLAP_FROM]}
        return {first: dates}


def _with_margin(box: Box, cell: float) -> Box:
    """Wide enough to hold the centre of every cell that the box touches, however far the cells lean."""
    across = 2.5 * cell / max(math.cos(math.radians(max(-box.south, box.north))), 0.05)
    edges = np.clip(np.add(box, [-across, -cell, across, cell]), [-180, -90] * 2, [180, 90] * 2)
    return Box(*edges.round(4).tolist())
