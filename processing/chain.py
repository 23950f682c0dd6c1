"""The ready chains: models that the toolbox lists beside the tools."""

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm

CHAINS = Path(__file__).with_name("chains")


def chain_files() -> list[Path]:
    return sorted(CHAINS.glob("*.model3"))


class Chain(QgsProcessingModelAlgorithm):
    """Its id is its file's name. A model's own is its title, spaces and all."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.fromFile(str(path))

    def name(self) -> str:
        return self.path.stem

    def createInstance(self) -> "Chain":
        return Chain(self.path)
