"""LandTherm: warming trends from satellite and reanalysis files. Scripts use `landtherm.api`."""

from typing import Any

__version__ = "0.1.0"


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import is deferred so that the API works without QGIS."""
    from .plugin.main import LandThermPlugin

    return LandThermPlugin()
