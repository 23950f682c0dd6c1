"""What a cube's values measure."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

CELSIUS = "degC"
DEGREES = "degrees"
"""The unit of a temperature that may be in Celsius or in Fahrenheit."""
PRECIPITATION = "lwe_thickness_of_precipitation_amount"


class Decision(NamedTuple):
    """One thing that was decided about an input, such as its unit. `reason` is a full sentence."""

    topic: str
    answer: str
    reason: str


@dataclass(frozen=True)
class Quantity:
    variable: str
    standard_name: str = ""
    units: str = ""
    cell_method: str = "mean"
    """`mean` for a state, `sum` for an amount that adds up over time."""
    kind: str = "continuous"
    """`continuous`, `class`, or `count` for a number in each cell. It decides how the values are regridded."""
    depth: str = ""
    product: str = ""
    platform: str = ""
    credit: str = ""
    gaps_filled: str = ""
    """The method, where some values were filled in rather than observed."""
    origin: str = ""
    """Where the values are a forecast: the last step that it was made from."""
    overpass: str = ""
    """`day` or `night`, for a satellite's surface temperature."""
    drift: str = ""
    """`corrected` or `uncorrected` where the record reaches into a drifted orbit, and `none` where it only seems to."""
    drift_from: str = ""
    """The first drifted year."""
    drifted_dates: str = ""
    """The drifted scenes, where a sound satellite's lie between them."""
    drift_correction: str = ""
    """A curve of what was added on average, by year."""
    yearly_noise: str = ""
    """The standard deviation of yearly means, against which a correction's error is weighed."""
    shared_errors: str = ""
    """Curves of the standard errors that many steps share, and that do not average out: a correction's or a join's."""
    title: str = field(default="", compare=False)
    """What a band of a result holds, such as "the trend of day LST, 2000-2017" for the variable slope."""
    drift_rule: str = field(default="auto", compare=False)
    """This run's DRIFT."""
    may_be_classes: bool = field(default=False, compare=False)
    """A few whole numbers of which nothing is known: they must not be averaged in space unless the user says so."""
    reasons: tuple[Decision, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def from_tags(cls, tags: Mapping[str, Any]) -> "Quantity":
        return cls("").with_tags(tags, _TAGS)

    def with_tags(self, tags: Mapping[str, Any], names: Iterable[str]) -> "Quantity":
        stated: dict[str, Any] = {name: str(tags[name]) for name in names if name in tags}
        return replace(self, **stated)

    def as_anomaly(self) -> "Quantity":
        standard_name = self.standard_name and f"{self.standard_name}_anomaly"
        return replace(self, variable=f"{self.variable}_anomaly", standard_name=standard_name)

    @property
    def tags(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in _TAGS if getattr(self, name)}

    @property
    def lowest(self) -> float:
        """The least value that an estimate may take."""
        return 0.0 if self.standard_name == PRECIPITATION else -math.inf

    @property
    def units_label(self) -> str:
        return {CELSIUS: "°C", "1": ""}.get(self.units, self.units)


_TAGS = [item.name for item in fields(Quantity) if item.compare]


def is_temperature(standard_name: str) -> bool:
    return "temperature" in standard_name


def is_precipitation(standard_name: str) -> bool:
    return "precipitation" in standard_name or "rainfall" in standard_name
