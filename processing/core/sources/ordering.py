"""What the services with a queue share: ordering only what is missing, waiting, and picking orders up again."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..cube import steps
from ..errors import InputError, LandThermError
from ..read.address import Address
from ..read.raster_files.files import list_layers
from ..runtime.job import Job
from ..runtime.network import Network
from .accounts import Account, NoAccountError
from .folder import Folder
from .order_book import Order, OrderBook, as_days, today
from .service import Plan, Service
from .session import RESUME, ServiceError
from .waiting import pause

MOST_VALUES_IN_AN_ORDER, MOST_ORDERS, MOST_IN_THE_QUEUE = 500_000_000, 60, 5
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS, MOST_HOURS = 2.0, 60.0, 24
DONE = "done"
TRIES = 3
_PUBLISHED_AFTER_DAYS = {"8-day": 2, "16-day": 2, "month": 5, "year": 120}
_STEPS_IN_A_SMALL_HOLE = 3


class RefusedError(ServiceError):
    """The service said no, so asking again will not help."""


class TooLargeError(RefusedError):
    """Its halves may be accepted."""


class FailedOrderError(RefusedError):
    """This order gives nothing, but others may."""


class LostOrderError(RefusedError):
    """It has expired, or was deleted, or is another account's."""

    def __init__(self, service: str, what: str) -> None:
        super().__init__(f"{service} no longer has {what}.")


@contextmanager
def understood(title: str) -> Iterator[None]:
    """Around the reading of an answer. Other errors' texts could quote a header, so they are dropped."""
    try:
        yield
    except LandThermError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, AssertionError, OSError) as error:
        raise ServiceError(
            f"{title} gave an answer that LandTherm does not understand ({type(error).__name__}). Check the service's "
            "address in Settings > Options > Processing, and whether your network wants you to sign in."
        ) from None


class Desk(ABC):
    """One service's protocol."""

    def __init__(self, account: Account, job: Job) -> None:
        self.account, self.job = account, job

    @abstractmethod
    def check(self) -> None:
        """Signs in, and orders nothing."""

    @abstractmethod
    def place(self, order: Order) -> str:
        """Returns the order's id."""

    @abstractmethod
    def look_for(self, order: Order) -> str:
        """The id of an order whose answer was lost, or "" if it never arrived."""

    @abstractmethod
    def state(self, order: Order) -> str:
        """DONE, or the service's word for how far it is."""

    @abstractmethod
    def collect(self, order: Order, folder: Folder) -> list[Path]:
        """Downloads the rasters that the folder lacks, and returns them all."""


class OrderingService(Service):
    desk_type: ClassVar[type[Desk]]
    bytes_per_value: ClassVar[float]
    _halvings = 0

    @staticmethod
    @abstractmethod
    def account_in(network: Network) -> Account:
        """Raises NoAccountError if there is none."""

    @abstractmethod
    def wanted(self) -> list[Order]:
        """The whole query, as an order for each collection and box. Their days may have gaps."""

    @abstractmethod
    def cells_in(self, order: Order) -> float: ...

    def acceptable(self, order: Order) -> list[Order]:
        """The order, in parts that the service's form can express."""
        return [order]

    def has_account(self) -> bool:
        try:
            return bool(self._desk)
        except InputError as error:
            # `plan` explains an account that is there but cannot be used.
            return not isinstance(error, NoAccountError)

    def published(self, dates: np.ndarray) -> np.ndarray:
        """Leaves out the steps that ended too recently to exist."""
        step = self.query.dataset.step
        return dates[steps.following(dates, step) + _PUBLISHED_AFTER_DAYS[step] * steps.DAY <= today()]

    def plan(self) -> Plan:
        orders = self._outstanding()
        if len(orders) > MOST_ORDERS or any(self._values(order) > MOST_VALUES_IN_AN_ORDER for order in orders):
            raise InputError(
                f"This is too much for {self.title}: {sum(map(self._values, orders)) / 1e9:,.1f} billion values in "
                f"{len(orders):,} orders. The limit is {MOST_ORDERS} orders of {MOST_VALUES_IN_AN_ORDER / 1e6:,.0f} "
                "million values. Choose a smaller area or fewer years."
            )
        if orders:
            _ = self._desk
        size = self.bytes_per_value * sum(map(self._values, orders))
        return Plan(requests=4 * len(orders), size=round(size), orders=len(orders))

    def fetch_files(self) -> dict[str, list[Path]]:
        """The query's files, old and new, by collection."""
        failures = self._work_through(self._outstanding())
        files: dict[str, list[Path]] = {}
        supplied = set()
        for wanted in self.wanted():
            for order in self._book.like(wanted):
                if order.files and not set(order.delivered).isdisjoint(wanted.days):
                    files.setdefault(order.collection, []).extend(self._book.paths_of(order))
                    supplied.add(order.kind)
        for order, error in failures:
            # An order for dates that the provider lacks may fail, and that must not cost the rest of the record.
            is_small = len(order.days) <= _STEPS_IN_A_SMALL_HOLE
            if self.query.fills_gaps and is_small and order.id:
                # Two services lack them, so they are not waited for again.
                self._book.record(replace(order, files=[]))
            elif not (self.query.fills_gaps or (order.kind in supplied and (is_small or order.may_come_later.all()))):
                raise ServiceError(f"{error} The next run places this order again, and keeps what has arrived.")
            self.job.warn(f"{error} The cube has a gap there.")
        return files

    @cached_property
    def _desk(self) -> Desk:
        return self.desk_type(self.account_in(self.job.settings.network), self.job)

    @property
    def _book(self) -> OrderBook:
        return OrderBook(self.folder)

    def _values(self, order: Order) -> float:
        return self.cells_in(order) * len(order.layers) * len(order.days)

    def _outstanding(self) -> list[Order]:
        """The orders of earlier runs that are still to be fetched, and then the new ones."""
        earlier, new = [], []
        for wanted in self.wanted():
            known = self._book.like(wanted)
            earlier += [order for order in known if order.files is None]
            settled = {day for order in known for day in order.settled_days}
            missing = wanted.for_days([day for day in wanted.days if day not in settled])
            most = max(int(MOST_VALUES_IN_AN_ORDER / self.cells_in(wanted) / len(wanted.layers)), 1)
            new += [part for run in _runs(missing, most) for part in self.acceptable(run)]
        return earlier + new

    def _work_through(self, waiting: list[Order]) -> list[tuple[Order, ServiceError]]:
        """Keeps a few orders in the service's queue, and collects each as it is done. It returns those that failed."""
        queued: list[Order] = []
        failures: list[tuple[Order, ServiceError]] = []
        states: dict[str, str] = {}
        finished, wait, deadline = 0, FIRST_POLL_SECONDS, time.monotonic() + 3600 * MOST_HOURS
        placed_now: set[str] = set()
        while waiting or queued:
            room = MOST_IN_THE_QUEUE - len(queued)
            turn, queued, waiting = queued + waiting[:room], [], waiting[room:]
            for order in turn:
                try:
                    if not order.id:
                        self._place(order)
                        placed_now.add(order.id)
                    if (state := self._desk.state(order)) == DONE:
                        self._collect(order)
                        finished, wait = finished + 1, FIRST_POLL_SECONDS
                        continue
                    if states.get(order.id) != state:
                        self.job.info(f"The order for {order.title} is {state}. If you cancel, it keeps its place.")
                    states[order.id] = state
                    queued.append(order)
                except (TooLargeError, FailedOrderError, LostOrderError) as error:
                    self._book.forget(order)
                    if again := self._instead_of(order, error, is_new=order.id in placed_now):
                        waiting = again + waiting
                    else:
                        failures.append((order, error))
            self.job.advance(finished / max(finished + len(queued) + len(waiting), 1))
            if queued and time.monotonic() > deadline:
                raise ServiceError(f"{self.title} has not finished after {MOST_HOURS} hours. {RESUME}")
            if queued:
                pause(self.job, wait)
                wait = min(wait * 1.5, LONGEST_POLL_SECONDS)
        return failures

    def _instead_of(self, order: Order, error: ServiceError, *, is_new: bool) -> list[Order]:
        if isinstance(error, TooLargeError):
            self._halvings += 1
            if len(order.days) == 1 or self._halvings > MOST_ORDERS:
                raise InputError(f"{error} Choose a smaller area or fewer years.")
            halves = _runs(order, (len(order.days) + 1) // 2)
            return [part for half in halves for part in self.acceptable(half)]
        if is_new or not order.id:
            return []
        self.job.info(f"{error} It is placed again.")
        return [order.for_days(order.days)]

    def _place(self, order: Order) -> None:
        for tries_left in reversed(range(TRIES)):
            if order.label:
                order.id = self._desk.look_for(order)
            else:
                order.label, order.placed_on = f"landtherm-{secrets.token_hex(6)}", str(today().astype("M8[D]"))
                self._book.record(order)
            try:
                order.id = order.id or self._desk.place(order)
                break
            except RefusedError:
                self._book.forget(order)
                raise
            except ServiceError:
                if not tries_left:
                    raise
                pause(self.job, FIRST_POLL_SECONDS)
        self._book.record(order)

    def _collect(self, order: Order) -> None:
        folder = self._book.folder_of(order)
        folder.tidy()
        paths = self._desk.collect(order, folder)
        try:
            layers = list_layers([Address(path) for path in paths], self.job)
        except InputError as error:
            raise FailedOrderError(f"{self.title} sent a file for {order.title} that is of no use. {error}") from None
        stamps = [layer.stamps for layer in layers if layer.stamps is not None]
        order.delivered = _days_among(order, stamps) if stamps else order.days * bool(layers)
        order.files = [path.name for path in paths]
        self._book.record(order)
        self.job.info(f"The order for {order.title} has arrived.")


def _runs(order: Order, most: int) -> list[Order]:
    """Its days as orders with no gap, and of `most` steps at most."""
    runs = np.split(order.dates, np.flatnonzero(order.dates[1:] != order.ends[:-1]) + 1)
    return [order.for_days(as_days(run[start : start + most])) for run in runs for start in range(0, len(run), most)]


def _days_among(order: Order, stamps: Sequence[np.ndarray]) -> list[str]:
    found = steps.seconds(np.concatenate(stamps))
    return as_days(order.dates[((order.dates[:, None] <= found) & (found < order.ends[:, None])).any(axis=1)])
