"""Remembers orders, each in a folder of its own, so that none is placed twice."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path

import numpy as np

from ..cube import steps
from ..runtime.job import writing
from .area import Box
from .folder import Folder

_RECORD = "order"
_ARRIVES_WITHIN = 120 * steps.DAY
"""A step that is absent this long after its end, and twice its own length, is a hole in the record."""


def today() -> np.datetime64:
    return np.datetime64(date.today(), "s")


def as_days(dates: np.ndarray) -> list[str]:
    return np.datetime_as_string(dates, "D").tolist()


@dataclass
class Order:
    collection: str
    layers: list[str]
    box: Box
    step: str
    days: list[str]
    """The first day of each step. They follow one another without a gap."""
    label: str = ""
    """It is recorded before the order is sent. If the answer is lost, the order can be looked for."""
    id: str = ""
    """The service's."""
    placed_on: str = ""
    files: list[str] | None = None
    """None until all have arrived."""
    delivered: list[str] = field(default_factory=list)
    """The days that the files hold."""

    @property
    def dates(self) -> np.ndarray:
        return steps.seconds(self.days)

    @property
    def ends(self) -> np.ndarray:
        return steps.following(self.dates, self.step)

    @property
    def kind(self) -> tuple:
        """Orders of one kind differ only in their dates."""
        return self.collection, tuple(self.layers), tuple(self.box)

    @property
    def name(self) -> str:
        digest = hashlib.sha256(repr((self.kind, self.placed_on)).encode()).hexdigest()[:6]
        return f"{self.collection[:20]}_{self.days[0]}_{self.days[-1]}_{digest}"

    @property
    def title(self) -> str:
        return f"{self.collection}, {self.days[0]} to {as_days(self.ends - steps.DAY)[-1]}"

    @property
    def description(self) -> str:
        return f"the order for {self.title}"

    @property
    def may_come_later(self) -> np.ndarray:
        """For each step: it was so recent that the provider may not have published it yet."""
        waited = steps.seconds(self.placed_on) - self.ends
        return waited < np.maximum(_ARRIVES_WITHIN, 2 * (self.ends - self.dates))

    @property
    def settled_days(self) -> set[str]:
        """Those that need no further order. A late step is asked for once a day at most."""
        if self.files is None or steps.seconds(self.placed_on) == today():
            return set(self.days)
        return {*self.delivered, *as_days(self.dates[~self.may_come_later])}

    def for_days(self, days: Sequence[str]) -> "Order":
        """A new order of this kind."""
        return Order(self.collection, self.layers, self.box, self.step, list(days))


class OrderBook:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def folder_of(self, order: Order) -> Folder:
        return self.folder.within(order.name)

    def paths_of(self, order: Order) -> list[Path]:
        return [self.folder_of(order).path(name) for name in order.files or ()]

    def like(self, wanted: Order) -> list[Order]:
        """The earlier orders that hold some of its days. One that has lost a file counts as still to be fetched."""
        orders = filter(None, map(self._read, sorted(self.folder.names())))
        found = [order for order in orders if order.kind == wanted.kind and not set(order.days).isdisjoint(wanted.days)]
        for order in found:
            if not all(map(Path.is_file, self.paths_of(order))):
                order.files = None
        return found

    def record(self, order: Order) -> None:
        self.folder_of(order).remember(_RECORD, asdict(order))

    def forget(self, order: Order) -> None:
        """With whatever part of it had arrived."""
        folder = self.folder_of(order)
        with writing(folder.root):
            for name in folder.names():
                folder.path(name).unlink()

    def _read(self, name: str) -> Order | None:
        try:
            order = Order(**self.folder.within(name).recall(_RECORD))
            order.box = Box(*order.box)
            return order if order.name == name else None
        except (TypeError, IndexError):
            return None
