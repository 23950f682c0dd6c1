"""A layer: one variable of one file, as stored."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...cube.cube import FORMAT_TAG, FORMAT_VERSION
from ...cube.grid import Grid, Window
from ...errors import InputError


@dataclass(eq=False, kw_only=True)
class Layer(ABC):
    path: Path
    variable: str
    grid: Grid
    count: int
    dtype: np.dtype
    chunk: tuple[int, int, int]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """CF's attributes of the variable (`units`, `scale_factor`, `_FillValue`, ...) over those of the file."""
    stamps: np.ndarray | None = None
    ends: np.ndarray | None = None
    step: str | None = None
    """The step, where the file or the spelling of its dates gives it."""
    origin: str = ""
    """Names and titles in which to look for the product."""
    dated_by: str = ""
    """Where its dates were found, such as "the file's name"."""
    crs_is_set: bool = False
    """The user set the coordinate system on the QGIS layer."""
    nodata: tuple[tuple[float, float], ...] = ()
    """The ranges that the user marked as missing on the QGIS layer."""

    def __post_init__(self) -> None:
        version = str(self.attributes.get(FORMAT_TAG, FORMAT_VERSION))
        if version != str(FORMAT_VERSION):
            raise InputError(f"{self.path.name} has cube format {version}. Update LandTherm to open it.")

    @property
    def is_ours(self) -> bool:
        """LandTherm wrote it, so its values and tags are final."""
        return FORMAT_TAG in self.attributes

    @abstractmethod
    def read(self, window: Window, bands: np.ndarray) -> np.ndarray:
        """A new array of the stored values, north up. Bands count from 0."""
