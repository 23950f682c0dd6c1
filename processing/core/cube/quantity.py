"""What a cube's values measure."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

CELSIUS = "degC"
PRECIPITATION = "lwe_thickness_of_precipitation_amount"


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

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> "Quantity":
        return cls(**{field.name: str(tags[field.name]) for field in fields(cls) if field.name in tags})

    @property
    def tags(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value}

    @property
    def lowest(self) -> float:
        """The least value that an estimate may take."""
        return 0.0 if self.standard_name == PRECIPITATION else -math.inf

    @property
    def units_label(self) -> str:
        return {CELSIUS: "°C", "1": ""}.get(self.units, self.units)

    @property
    def rate_label(self) -> str:
        return f"{self.units_label or 'units'} per decade"


def is_temperature(standard_name: str) -> bool:
    return "temperature" in standard_name
