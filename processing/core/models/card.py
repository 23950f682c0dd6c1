"""The card inside a model file: all that is needed to feed the network and to judge it. See docs/formats.md."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from ..choices import month_numbers, require_between
from ..cube.grid import Grid
from ..errors import InputError
from ..structured import build
from .derivation import Derivation

CARD_KEY = "landtherm_card"
CARD_FORMAT = 1
MOST_STEPS = 5000
MOST_INPUTS = 64
SITE_FACTORS = ("constant", "coupling", "spread", "freezing")
"""What an AirResponse knows of a place."""

Step = Literal["day", "week", "month", "year"]
Transform = Literal["anomaly", "departure", "value"]
Extra = Literal["present", "normal", "mean", "cycle", "spread", "memory"]
Box = tuple[float, float, float, float]
"""West, south, east, north."""


@dataclass(frozen=True)
class Channel:
    """One input of the network."""

    name: str
    """Its name in training."""
    standard_name: str = ""
    depth: str = ""
    units: str = ""
    label: str = ""
    target: bool = False
    optional: bool = False
    transform: Transform = "anomaly"
    extras: tuple[Extra, ...] = ()
    low: float = 0.0
    high: float = 1.0
    """With `low`, the range of the training data."""
    deviation: float = 1.0
    """The training data's root mean square departure from normal."""

    def __post_init__(self) -> None:
        if self.high <= self.low or self.deviation <= 0:
            raise InputError(f"{self.name} must vary: its high must be above its low, and its deviation above 0.")

    @property
    def is_unit_free(self) -> bool:
        """Standardised at each place, so that z-scores serve as well as physical units."""
        return self.transform == "anomaly" and not {"normal", "mean"} & set(self.extras)

    @property
    def title(self) -> str:
        what = self.label or self.standard_name.replace("_", " ") or self.name
        return f"{what} at {self.depth}" if self.depth else what


@dataclass(frozen=True)
class Sequencing:
    """How a forecasting model moves through time."""

    step: Step
    window: int
    horizon: int
    default_steps: int = 0
    most_steps: int = MOST_STEPS
    history: int = 4
    """The years of record that it needs."""
    harmonics: int = 3
    """Of the seasonal cycle, for days and weeks."""
    trend: bool = True
    """Whether the normal follows the trend."""
    season: bool = True
    """Whether the network is given the sine and cosine of the time of year."""
    months: tuple[str, ...] = ()
    """Set if it knows only part of the year."""
    backtest_leads: int = 0
    backtest_every: int = 1
    gaps: Literal["normal"] = "normal"
    rolling: Literal["normal"] = "normal"
    """What stands for a gap, and for a driver past the origin."""

    def __post_init__(self) -> None:
        month_numbers(self.months)
        for name, low, high in (
            ("window", 1, 1000),
            ("horizon", 1, 1000),
            ("most_steps", 1, MOST_STEPS),
            ("default_steps", 0, self.most_steps),
            ("history", 1, 100),
            ("harmonics", 0, 20),
            ("backtest_leads", 0, 1000),
            ("backtest_every", 1, 1000),
        ):
            require_between(name, getattr(self, name), low, high)


@dataclass(frozen=True)
class Region:
    """Where one of a static model's networks applies."""

    name: str
    stations: int
    predictors: tuple[str, ...]
    ranges: tuple[tuple[float, float], ...]
    """Of each predictor, in training."""
    pooled: bool = False
    """It had too few stations, and uses the network trained on all regions."""
    rule: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The predictors' ranges that define it, where no map does."""

    def __post_init__(self) -> None:
        if len(self.predictors) != len(self.ranges):
            raise InputError("A region needs a range for each predictor.")


@dataclass(frozen=True)
class AirResponse:
    """How a weather forecast corrects a soil network's answer. See forecast/future.py."""

    air: str
    """The name of the input that the weather forecast continues."""
    errors: tuple[float, ...]
    """A weather forecast's typical error on each day that is used, in kelvin."""
    persistence: tuple[float, ...]
    """The weights of the last days' air departures in the next one, the latest first."""
    surprise: float
    """The standard deviation of what those leave unexplained, as a share of the departures'."""
    weights: tuple[tuple[tuple[float, ...], ...], ...]
    """Targets by SITE_FACTORS by days since: what a surprise of one kelvin does to the soil."""

    def __post_init__(self) -> None:
        require_between("The number of days of persistence", len(self.persistence), 1, 10)
        require_between("surprise", self.surprise, 0, 10)
        require_between("The smallest of errors", min(self.errors, default=0), 0.01, 100)


@dataclass(frozen=True)
class Card:
    name: str
    kind: Literal["series", "field", "grid", "static"]
    inputs: tuple[Channel, ...]
    time: Sequencing | None = None
    description: str = ""
    network: str = ""
    parameters: int = 0
    trained_on: str = ""
    trained_until: str = ""
    caution: str = ""
    """Said on every run: where the model holds, if not everywhere."""
    area: tuple[Box, ...] = ()
    """Where a regional model holds, in degrees. Without it, a model with a `grid` holds on that grid's extent."""
    halo: int = 0
    grid: Grid | None = None
    noise: int = 0
    regions: tuple[Region, ...] = ()
    derivation: Derivation | None = None
    future: AirResponse | None = None
    """Set if the model takes a weather forecast."""
    scores: tuple[dict[str, str | float], ...] = field(default=(), compare=False)
    format: int = CARD_FORMAT

    def __post_init__(self) -> None:
        require_between("The number of inputs", len(self.inputs), 1, MOST_INPUTS)
        require_between("halo", self.halo, 0, 64 * (self.kind == "field"))
        require_between("noise", self.noise, 0, 4096 * (self.kind == "grid"))
        if not self.targets or len({channel.name for channel in self.inputs}) < len(self.inputs):
            raise InputError("The inputs need different names, and at least one must be a target.")
        if any(west >= east or south >= north for west, south, east, north in self.area):
            raise InputError("Each box of the area must be west, south, east and north, in that order.")
        if (self.time is None) != (self.kind == "static"):
            raise InputError("A forecasting model needs `time`, and a static one takes none.")
        named = {name for region in self.regions for name in (*region.predictors, *region.rule)}
        if named - {channel.name for channel in self.predictors}:
            raise InputError("A region names a predictor that is not among the inputs.")
        if self.kind == "field" and max(self.sequencing.most_steps, self.backtest_leads) > self.sequencing.horizon:
            raise InputError("A field model cannot roll forward: most_steps and backtest_leads end at its horizon.")
        if self.future:
            self._check_future(self.future)

    def _check_future(self, future: AirResponse) -> None:
        time, names = self.sequencing, [channel.name for channel in self.predictors]
        if self.kind != "series" or time.step != "day" or future.air not in names or len(future.errors) > time.horizon:
            raise InputError("`future` needs a daily series model with that air input, and errors within its horizon.")
        lengths = [[len(days) for days in target] for target in future.weights]
        if lengths != [[time.horizon] * len(SITE_FACTORS)] * len(self.targets):
            raise InputError(f"The weights of `future` must be targets by {len(SITE_FACTORS)} by the horizon.")

    @property
    def sequencing(self) -> Sequencing:
        if self.time is None:
            raise InputError(f"The model {self.name} maps air temperature and makes no forecasts. Use Air temperature.")
        return self.time

    @property
    def backtest_leads(self) -> int:
        return max(self.sequencing.backtest_leads, self.sequencing.horizon)

    @property
    def judged_leads(self) -> int:
        """The leads that are backtested however few are asked for. A grid model is made for long rollouts."""
        return self.backtest_leads if self.kind == "grid" else self.sequencing.horizon

    @property
    def targets(self) -> list[int]:
        return [index for index, channel in enumerate(self.inputs) if channel.target]

    @property
    def first_target(self) -> Channel:
        return self.inputs[self.targets[0]]

    @property
    def predictors(self) -> list[Channel]:
        return [channel for channel in self.inputs if not channel.target]

    def position(self, name: str) -> int:
        """Of an input."""
        return [channel.name for channel in self.inputs].index(name)

    @property
    def ruled_by(self) -> list[str]:
        """The predictors that tell its regions apart."""
        return sorted({name for region in self.regions for name in region.rule})

    @property
    def features(self) -> list[str]:
        """The names of what the network sees at each step, in order."""
        names = [f"{channel.name}:{part}" for channel in self.inputs for part in (channel.transform, *channel.extras)]
        return ["sine", "cosine"] * self.sequencing.season + names

    @property
    def value_columns(self) -> list[int]:
        """Where each input's value is among the features."""
        return [self.features.index(f"{channel.name}:{channel.transform}") for channel in self.inputs]

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, allow_nan=False)

    @classmethod
    def from_json(cls, text: str, name: str) -> "Card":
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError(f"The card in {name} is not JSON. Export the model again with landtherm-train.") from None
        version = data.get("format") if isinstance(data, dict) else None
        if isinstance(version, int) and version > CARD_FORMAT:
            raise InputError(
                f"{name} has model format {version}, and this LandTherm reads up to {CARD_FORMAT}. Upgrade LandTherm."
            )
        return build(cls, data, f"{name}: card")
