"""Where a raster is."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Address:
    """A file or folder, and the variable in it if the user picked one by loading it as a layer."""

    path: Path
    variable: str | None = None

    def __fspath__(self) -> str:
        return str(self.path)
