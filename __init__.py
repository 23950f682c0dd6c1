"""LandTherm: warming trends from satellite and reanalysis files. Scripts use `landtherm.api`."""

from typing import Any

from .version import __version__

__all__ = ["__version__", "classFactory"]


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import is deferred so that the API works without QGIS."""
    from .plugin.main import LandThermPlugin

    return LandThermPlugin()
