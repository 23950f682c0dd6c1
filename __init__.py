"""LandTherm: warming trends, drivers and forecasts from satellite and reanalysis files. Scripts use `landtherm.api`."""

from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import is deferred so that the API works without QGIS."""
    from .plugin.main import LandThermPlugin

    return LandThermPlugin()
