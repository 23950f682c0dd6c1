"""A recipe: the YAML file that defines a run, its variants and how they are scored. See docs/training.md."""

import copy
import hashlib
import itertools
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import yaml

from ..processing.core.choices import require_between
from ..processing.core.errors import InputError
from ..processing.core.inference.card import Channel, Sequencing
from ..processing.core.structured import build

MAIN = "main"
MOST_RUNS = 1000
Period = tuple[str, str]
Box = tuple[float, float, float, float]
"""West, south, east, north."""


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
    """Also scores the limits at this level, and the default with its fallback."""
    baselines: dict[str, Baseline] = field(default_factory=dict)
    regions: dict[str, Box] = field(default_factory=dict)
    importance: bool = False
    members: int = 1

    def __post_init__(self) -> None:
        require_between("every", self.every, 1, 10**6)
        require_between("members", self.members, 1, 1000)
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
    schedule: Schedule = field(default_factory=Schedule)
    scoring: Scoring = field(default_factory=Scoring)
    seed: int = 0
    start_from: str = ""
    without: tuple[str, ...] = ()
    """Inputs to leave out."""
    fold: tuple[int, int] | None = None
    """Which of how many blocks of time is the test part."""

    def __post_init__(self) -> None:
        require_between("seed", self.seed, 0, 2**31)
        if not re.fullmatch(r"\w[\w .-]*", self.name):
            raise InputError(f"The name {self.name!r} may have only letters, digits, spaces, dots and hyphens.")

    @property
    def channels(self) -> tuple[Channel, ...]:
        return tuple(channel for channel in self.inputs if channel.name not in self.without)

    @property
    def fingerprint(self) -> str:
        """Changes with anything that changes the trained weights."""
        sources = [(own.train, own.validation, own.held_out, own.weight) for own in self.sources]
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


@dataclass(frozen=True)
class _Study:
    """The keys that turn one recipe into several runs."""

    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    sweep: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    seeds: tuple[int, ...] = ()
    folds: int = 0


def read_runs(path: Path) -> dict[str, Recipe]:
    """The recipe itself as `main`, then its variants, its sweep and its folds."""
    data = _load(path)
    study = build(_Study, {key: data.pop(key) for key in vars(_Study()) if key in data}, path.name)
    changes: dict[str, dict[str, Any]] = {MAIN: {}, **study.variants}
    changes |= {f"{name} seed={seed}": own | {"seed": seed} for name, own in changes.items() for seed in study.seeds}
    for values in itertools.islice(itertools.product(*study.sweep.values()), MOST_RUNS + 1) if study.sweep else ():
        own = dict(zip(study.sweep, values, strict=True))
        changes[" ".join(f"{key.rpartition('.')[2]}={value}" for key, value in own.items())] = own
    folds = range(1, min(study.folds, MOST_RUNS) + 1)
    changes |= {f"fold={fold}": {"fold": [fold, study.folds]} for fold in folds}
    if len(changes) > MOST_RUNS:
        raise InputError(f"{path.name} asks for more than {MOST_RUNS:,} runs.")
    runs = {name: build(Recipe, _changed(data, own), path.name) for name, own in changes.items()}
    # The rows are the same in every run, and so are the baselines' scores.
    own_rows = {name for name, own in changes.items() if not own or {"fold", "sources", "scoring"} & set(own)}
    return {
        name: run
        if name in own_rows
        else replace(run, scoring=replace(run.scoring, baselines={}, level=None, importance=False))
        for name, run in runs.items()
    }


def locate(file: str, recipe: Path) -> Path:
    """Relative to the recipe, with environment variables filled in."""
    if unset := [name for name in re.findall(r"\$\{?(\w+)", file) if name not in os.environ]:
        raise InputError(f"{recipe.name} finds its data through {unset[0]}, which is not set.")
    return recipe.parent / Path(os.path.expandvars(file)).expanduser()


class _Loader(yaml.SafeLoader):
    """Dates and years stay text where a period is meant, 1e-3 is a number, and a repeated key is an error."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value if isinstance(key.value, str)]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.MarkedYAMLError(problem=f"the key {repeated[0]} is repeated", problem_mark=node.start_mark)
        mapping = super().construct_mapping(node, deep=True)
        for key in mapping.keys() & {"train", "validation", "test", "period", "start"}:
            own = mapping[key]
            mapping[key] = list(map(str, own)) if isinstance(own, list) else own and str(own)
        return mapping


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^\d+[eE][-+]?\d+$"), list("0123456789"))


def _load(path: Path, depth: int = 0) -> dict[str, Any]:
    try:
        data = yaml.load(path.read_bytes(), _Loader)  # nosec B506: a SafeLoader
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the recipe {path}: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path.name} is not a recipe: it must have keys such as name, inputs and network.")
    if "extends" not in data:
        return data
    if depth > 10:
        raise InputError(f"{path.name} extends itself.")
    name = str(data.pop("extends"))
    base = _load(locate(name, path) if name.endswith((".yaml", ".yml")) else shipped_recipe(name), depth + 1)
    inherited = {key: value for key, value in base.items() if key not in (*vars(_Study()), "trained_on", "caution")}
    return _changed(inherited, data)


def shipped_recipe(name: str) -> Path:
    return Path(__file__).with_name("recipes") / f"{name}.yaml"


def _changed(data: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A key such as `network.alpha` replaces one value inside another."""
    result = copy.deepcopy(data)
    for key, value in changes.items():
        *outer, last = str(key).split(".")
        place = result
        for part in outer:
            if not isinstance(place := place.setdefault(part, {}), dict):
                raise InputError(f"{key} cannot be set, because {part} has no keys.")
        place[last] = copy.deepcopy(value)
    return result
