"""The part of a static model's card that says how its further predictors are derived from the rasters."""

from dataclasses import dataclass, field

from ..errors import InputError
from ..stations.logarithm import Logarithm


@dataclass(frozen=True)
class Derivation:
    crs: str
    stations: tuple[tuple[float, float], ...]
    """The x and y of the training stations. A date's mean is taken there, so a map's extent does not change it."""
    usual_departures: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """For each cube that has a date's mean: how far each station usually lies above it."""
    logarithms: dict[str, Logarithm] = field(default_factory=dict)
    date_offsets: dict[str, float] = field(default_factory=dict)
    """For each date of the training, in ISO form: what is added to the network's answer."""

    def __post_init__(self) -> None:
        if not self.stations or any(len(usual) != len(self.stations) for usual in self.usual_departures.values()):
            raise InputError("The derivation needs stations, and a usual departure for each of them.")
