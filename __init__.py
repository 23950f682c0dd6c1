"""LandTherm: warming trends, drivers and forecasts from satellite and reanalysis files. Scripts use `landtherm.api`."""

import sys
from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802
    """QGIS's entry point. The import is deferred so that the API works without QGIS."""
    if sys.version_info < (3, 10):  # noqa: UP036
        from .plugin.unsupported import UnsupportedPython

        return UnsupportedPython()
    from .plugin.main import LandThermPlugin

    return LandThermPlugin()
