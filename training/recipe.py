"""A recipe: what defines one run and how it is scored. See docs/training.md."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from ..processing.core.choices import require_between
from ..processing.core.errors import InputError, listing
from ..processing.core.models.card import Box, Channel, Sequencing
from ..processing.core.products.units import is_temperature_unit

Period = tuple[str, str]


@dataclass(frozen=True)
class Place:
    """Where an input's values are."""

    file: str = ""
    variable: str | tuple[str, ...] = ""
    """Several are averaged."""


@dataclass(frozen=True)
class Mask:
    variable: str = ""
    file: str = ""
    at_least: float = 0.5


@dataclass(frozen=True)
class Source:
    name: str
    file: str = ""
    inputs: dict[str, Place] = field(default_factory=dict)
    zone_field: str | None = None
    date_field: str | None = None
    start: str | None = None
    drift: Literal["auto", "exclude", "keep"] = "auto"
    period: Literal["week", "month", "season", "year"] | None = None
    months: tuple[str, ...] = ()
    """With `period`, how to aggregate a cube first."""
    mask: Mask | None = None
    least_complete: float = 0.0
    """Leaves out the cells that have values in a smaller share of the steps."""
    places: int = 20_000
    held_out: int | Box | None = None
    """Every nth place, or those in a box: they alone are tested, and never trained on."""
    train: Period | None = None
    validation: Period | None = None
    test: Period | None = None
    weight: float = 1.0


@dataclass(frozen=True)
class StationData:
    """A static model's data. `file` is Sample at stations' table or, with `rasters`, the stations to sample them at."""

    file: str
    name: str = "stations"
    rasters: tuple[Place, ...] = ()
    observations: str = ""
    value_field: str | None = None
    zone_field: str | None = None
    region_map: str = ""
    """Polygons or a class raster."""
    region_field: str | None = None
    """Of the polygons or, without any, of the stations' table."""
    regions: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)
    """Instead of either: each region's ranges of predictors."""
    fewest_stations: int = 15
    fold_file: str = ""
    folds_by: Literal["station", "date"] = "station"
    blur: float = 0.3
    """The noise added to a place's fixed predictors in training, in their standard deviations."""
    derive: bool = True
    """Whether to add the derived predictors and the dates' offsets."""


@dataclass(frozen=True)
class Schedule:
    epochs: int = 100
    patience: int = 15
    batch: int = 256
    samples: int = 100_000
    """The most in an epoch."""
    rate: float = 0.001
    weight_decay: float = 0.0
    mirror: bool = False
    """Also shows each sample with its anomalies' signs reversed, so that a rollout cannot drift."""
    gaps: float = 0.0
    """The share of samples that lose some of their window."""
    forget: float = 0.0
    """The share of samples that lose most of their optional inputs."""

    def __post_init__(self) -> None:
        for name in ("epochs", "patience", "batch", "samples"):
            require_between(name, getattr(self, name), 1, 10**9)
        for name in ("rate", "weight_decay", "gaps", "forget"):
            require_between(name, getattr(self, name), 0, 10 if name == "weight_decay" else 1)


@dataclass(frozen=True)
class Baseline:
    method: Literal["ridge", "boosting", "forest", "normal"]
    lags: int = 0
    mean_years: int = 0
    by_cell: bool = False
    refit: bool = False
    leads: tuple[int, ...] = ()
    period: Period | None = None


@dataclass(frozen=True)
class Scoring:
    leads: tuple[int | tuple[int, int], ...] = ()
    every: int = 1
    level: float | None = None
    """Also scores the prediction intervals at this level, and the default with its fallback."""
    baselines: dict[str, Baseline] = field(default_factory=dict)
    regions: dict[str, Box] = field(default_factory=dict)
    importance: bool = False
    members: int = 1
    future_days: int = 7
    """A model that takes a weather forecast is also scored with one of this length."""

    def __post_init__(self) -> None:
        require_between("every", self.every, 1, 10**6)
        require_between("members", self.members, 1, 1000)
        require_between("future_days", self.future_days, 1, 1000)
        require_between("level", self.level or 0.9, 0.5, 0.99)


@dataclass(frozen=True)
class Recipe:
    name: str
    inputs: tuple[Channel, ...]
    network: dict[str, Any]
    kind: Literal["series", "field", "grid", "static"] = "series"
    time: Sequencing | None = None
    sources: tuple[Source, ...] = ()
    stations: StationData | None = None
    description: str = ""
    trained_on: str = ""
    caution: str = ""
    area: tuple[Box, ...] = ()
    """Where the model holds, in degrees. By default, around a static model's stations, or on a map model's grid."""
    future_errors: tuple[float, ...] = ()
    """A weather forecast's error on each day, in kelvin. A daily model that reads air then takes FUTURE."""
    schedule: Schedule = field(default_factory=Schedule)
    scoring: Scoring = field(default_factory=Scoring)
    seed: int = 0
    start_from: str = ""
    without: tuple[str, ...] = ()
    """Inputs to leave out."""
    fold: tuple[int, int] | None = None
    """Which of how many blocks of time is the test part."""

    def __post_init__(self) -> None:
        require_between("The smallest of future_errors", min(self.future_errors, default=1), 0.01, 100)
        require_between("seed", self.seed, 0, 2**31)
        if not re.fullmatch(r"\w[\w .-]*", self.name):
            raise InputError(f"The name {self.name!r} may have only letters, digits, spaces, dots and hyphens.")
        if unknown := set(self.without) - {channel.name for channel in self.inputs}:
            raise InputError(f"`without` names {listing(sorted(unknown))}, which is not among the inputs.")

    @property
    def channels(self) -> tuple[Channel, ...]:
        return tuple(channel for channel in self.inputs if channel.name not in self.without)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes the trained weights."""
        sources = [(source.train, source.validation, source.held_out, source.weight) for source in self.sources]
        parts = (
            self.channels,
            self.stations and self.stations.blur,
            self.network,
            self.time,
            sources,
            self.schedule,
            self.seed,
            self.fold,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def temperature_units(channel: Channel) -> str | None:
    """What an input's `units` says of the table that it is read from. The card then has degC."""
    return channel.units if is_temperature_unit(channel.units) else None
