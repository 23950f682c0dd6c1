"""What the results of hot spots, heat islands, shifts and correlations share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ..choices import SEASONS
from ..cube.grid import Grid
from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..runtime.job import Job
from .trend_units import level_label, rate_label
from .trend_words import month_words


@dataclass(frozen=True, eq=False)
class Findings(ABC):
    quantity: Quantity
    timeline: Timeline
    """Of the steps that were used."""
    grid: Grid
    alpha: float

    @property
    def units(self) -> str:
        return level_label(self.quantity, self.timeline.step)

    @property
    def rate_label(self) -> str:
        return rate_label(self.quantity, self.timeline.step)

    def months_of(self, season: str) -> str:
        """Such as "June to August". MONTHS may leave only a part of a season."""
        months = tuple(month for month in SEASONS[season] if month in (self.timeline.months or SEASONS[season]))
        return month_words(months) or "All dates"

    @property
    @abstractmethod
    def headline(self) -> str: ...

    @property
    @abstractmethod
    def findings(self) -> list[str]: ...

    @property
    @abstractmethod
    def method_line(self) -> str: ...

    def log(self, job: Job) -> None:
        for line in (self.method_line, self.headline, *self.findings):
            job.info(line)
