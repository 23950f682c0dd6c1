"""The Copernicus Climate Data Store, which cuts ERA5-Land to an area after a wait in its queue."""

import hashlib
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ecmwf.datastores import Client
from ecmwf.datastores.processing import LinkError, ProcessingFailedError
from requests import HTTPError, Response

from ..runtime.job import Job
from .accounts import CDS_LICENCE, CDS_SITE, Account, cds_account
from .area import Box
from .datasets import CLIMATE_DATA_STORE
from .folder import Folder
from .order_book import Order, as_days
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
from .session import ServiceError, Session, StatusError, status_of

TITLE = "The Climate Data Store"
_CELLS_IN_A_DEGREE = 10
_RAIN = "total_precipitation"
# ECMWF's monthly means of accumulations are wrong in these months. Its means at 00:00 hold the same daily total.
_FAULTY_FROM, _FAULTY_TO = "2022-09-01", "2024-02-01"
_RECENT_JOBS = 20
_STATES = {"accepted": "queued", "running": "running", "successful": DONE}


class _QuietClient(Client):
    def __attrs_post_init__(self) -> None:
        """ECMWF's fetches the site's news here, and turns any failure, even a cancel, into a warning."""


class _OwnHostSession(Session):
    """ECMWF's client sends the token to every link that an answer holds."""

    def __init__(self, account: Account, job: Job, *, posts_only_read: bool = False) -> None:
        super().__init__(TITLE, job, posts_only_read=posts_only_read)
        self.account = account

    def request(self, method: str, url: str, **options: Any) -> Response:  # type: ignore[override]
        if not self.account.owns(url):
            raise RefusedError(f"{TITLE} gave a link to another host. It was not followed, to keep your token safe.")
        return super().request(method, url, **options)


class CdsDesk(Desk):
    def __init__(self, account: Account, job: Job) -> None:
        super().__init__(account, job)
        self._client = self._new_client()

    def check(self) -> None:
        with self._explained("the sign-in"):
            self._new_client(posts_only_read=True).check_authentication()

    def place(self, order: Order) -> str:
        with self._explained(order.description):
            return self._client.submit(order.collection, _request(order)).request_id

    def look_for(self, order: Order) -> str:
        """Jobs have no names, so it compares what they ask for."""
        wanted = _request(order)
        with self._explained("the list of orders"):
            for job_id in self._client.get_jobs(_RECENT_JOBS, "-created", list(_STATES)).request_ids:  # type: ignore[arg-type]
                asked = self._client.get_remote(job_id).request
                if all(asked.get(key) == wanted[key] for key in ("variable", "year", "month", "area", "product_type")):
                    return job_id
        return ""

    def state(self, order: Order) -> str:
        with self._explained(order.description, exists=True):
            remote = self._client.get_remote(quote(order.id, safe=""))
            if (status := remote.status) in ("dismissed", "deleted"):
                raise LostOrderError(TITLE, order.description)
            # For a job that has failed, `results_ready` raises the cause.
            return _STATES.get(status) or (DONE if remote.results_ready else "queued")

    def collect(self, order: Order, folder: Folder) -> list[Path]:
        # The reader knows the product by this name, and finds by itself that the file is a zip.
        name = f"ERA5-Land_{order.layers[0]}.nc"
        if name not in folder.names():
            with self._explained(order.description, exists=True):
                results = self._client.get_results(quote(order.id, safe=""))
                self._download(results.location, folder, name, results.content_length, results.asset)
        return [folder.path(name)]

    def _download(self, url: str, folder: Folder, name: str, size: int, asset: dict[str, Any]) -> None:
        """The checksum is the storage's ETag. That is the file's MD5, unless it was uploaded in parts."""
        checksum, answers = str(asset.get("file:checksum", "")).zfill(32), []
        hooks = {"response": lambda response, **_: answers.append(response)}
        try:
            with Session(TITLE, self.job) as session:
                for _ in range(TRIES):
                    unchecked = session.download(url, folder, "unchecked", size=size, hooks=hooks)
                    if answers[-1].headers.get("ETag", "").strip('"') != checksum or _md5(unchecked) == checksum:
                        unchecked.replace(folder.path(name))
                        return
        except StatusError as error:
            if error.status in (404, 410):
                raise LostOrderError(TITLE, f"the file {name}") from None
            raise
        raise ServiceError(f"{TITLE} sent {name} damaged {TRIES} times. Run the tool again later.")

    def _new_client(self, *, posts_only_read: bool = False) -> Client:
        """The session does the retrying. The client's log would hold every answer, so it is dropped."""
        session = _OwnHostSession(self.account, self.job, posts_only_read=posts_only_read)
        options: dict[str, Any] = {"maximum_tries": 1, "session": session, "log_callback": lambda *_, **__: None}
        return _QuietClient(self.account.url, self.account.login.password, **options)

    @contextmanager
    def _explained(self, what: str, *, exists: bool = False) -> Iterator[None]:
        with understood(TITLE):
            try:
                yield
            except HTTPError as error:
                raise self._refusal(error.response, what, exists) from None
            except ProcessingFailedError as error:
                raise FailedOrderError(f"{TITLE} could not fill {what}: {self.account.quote(error)}.") from None
            except LinkError:
                raise KeyError from None

    def _refusal(self, response: Any, what: str, exists: bool) -> RefusedError:
        status, cause = response.status_code, f"it answered {status_of(response)}"
        with suppress(ValueError, AttributeError):
            told = filter(None, map(response.json().get, ("title", "detail", "traceback")))
            cause = self.account.quote(". ".join(map(str, told))) or cause
        if status == 401:
            return RefusedError(
                f"{TITLE} did not accept the token from {self.account.kept_in}. Copy your API token from "
                f"{CDS_SITE}/profile, and enter it again."
            )
        if status == 403 and re.search("licen[cs]e", cause):
            return RefusedError(
                f"Your Climate Data Store account has not accepted ERA5-Land's licence. Sign in at {CDS_LICENCE}, "
                "accept the licence at the bottom of the page, and run this tool again."
            )
        if exists and status in (403, 404, 410):
            return LostOrderError(TITLE, what)
        kind = TooLargeError if "cost limit" in cause else FailedOrderError if status == 400 else RefusedError
        return kind(f"{TITLE} could not fill {what}: {cause}." if exists else f"{TITLE} refused {what}: {cause}.")


def _md5(path: Path) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    with path.open("rb") as file:
        while piece := file.read(2**22):
            digest.update(piece)
    return digest.hexdigest()


def _is_faulty(order: Order, day: str) -> bool:
    return order.layers == [_RAIN] and _FAULTY_FROM <= day <= _FAULTY_TO


def _request(order: Order) -> dict[str, Any]:
    west, south, east, north = order.box
    return {
        "product_type": ["monthly_averaged_reanalysis" + "_by_hour_of_day" * _is_faulty(order, order.days[0])],
        "variable": order.layers,
        "year": sorted({day[:4] for day in order.days}),
        "month": sorted({day[5:7] for day in order.days}),
        "time": ["00:00"],
        "area": [north, west, south, east],
        "data_format": "netcdf",
        "download_format": "unarchived",
    }


class ClimateDataStore(OrderingService):
    name, title = CLIMATE_DATA_STORE, TITLE
    desk_type, bytes_per_value = CdsDesk, 2.0
    account_in = staticmethod(cds_account)

    def wanted(self) -> list[Order]:
        days, boxes = as_days(self.published(self.query.dates)), [_cell_centres(box) for box in self.query.area.boxes]
        if len(boxes) == 2:
            # The cell on 180° belongs to the first.
            boxes[1] = boxes[1]._replace(west=-179.9, east=max(boxes[1].east, -179.8))
        return [Order(self.offer.collections[0], list(self.offer.layers), box, "month", days) for box in boxes if days]

    def cells_in(self, order: Order) -> float:
        west, south, east, north = order.box
        return ((east - west) * _CELLS_IN_A_DEGREE + 1) * ((north - south) * _CELLS_IN_A_DEGREE + 1)

    def acceptable(self, order: Order) -> list[Order]:
        """A request is for the same months in each of its years, and of one product type."""
        years = [list(days) for _, days in groupby(order.days, lambda day: (day[:4], _is_faulty(order, day)))]
        alike = groupby(years, lambda days: ([day[5:] for day in days], _is_faulty(order, days[0])))
        return [order.for_days([day for days in group for day in days]) for _, group in alike]

    def fetch(self) -> list[Download]:
        # Without the unit, the reader would take a monsoon's daily mean for the month's total.
        units = "m/day" if _RAIN in self.offer.layers else None
        return [Download(files, product="ERA5-Land", units=units) for files in self.fetch_files().values()]


def _cell_centres(box: Box) -> Box:
    """The nearest outside the box, so that there are at least two each way, and the server does not interpolate."""
    west, south = (math.floor(round(edge * _CELLS_IN_A_DEGREE, 6)) for edge in box[:2])
    east, north = (math.ceil(round(edge * _CELLS_IN_A_DEGREE, 6)) for edge in box[2:])
    return Box(*(edge / _CELLS_IN_A_DEGREE for edge in (west, south, east, north)))
