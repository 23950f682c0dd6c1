"""Where a table is written: a file, and the layer or sheet in it."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..read.address import LAYER_MARK
from ..runtime.geopackage import STYLES
from ..runtime.job import File


@dataclass(frozen=True)
class Destination:
    path: Path
    layer: str

    def __post_init__(self) -> None:
        if self.suffix.lower() == ".gpkg" and self.layer.lower() == STYLES:
            raise InputError(f"QGIS keeps its styles in the table {STYLES}. Choose another name for the output.")

    @classmethod
    def of(cls, output: File) -> "Destination":
        """From a path, or from QGIS's `file.gpkg|layername=name`. By default the layer is named like the file."""
        if isinstance(output, Destination):
            return output
        path, _, layer = os.fspath(output).partition(LAYER_MARK)
        return cls(Path(path), layer or Path(path).stem)

    @property
    def suffix(self) -> str:
        return self.path.suffix

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return f"{self.path}{LAYER_MARK}{self.layer}"
