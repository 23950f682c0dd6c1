"""The Python packages that LandTherm needs, and which of them are here. It imports none of them."""

import importlib.metadata
import importlib.util
import re
from contextlib import suppress
from typing import NamedTuple


class Package(NamedTuple):
    name: str
    """As pip knows it."""
    module: str
    least: str = ""


# A test holds this equal to pyproject.toml, which the plugin's zip does not have.
NEEDED = (
    Package("arch", "arch"),
    Package("charset-normalizer", "charset_normalizer", "3"),
    Package("dask", "dask"),
    Package("jinja2", "jinja2"),
    Package("matplotlib", "matplotlib", "3.7"),
    Package("netcdf4", "netCDF4"),
    Package("numba", "numba"),
    Package("numpy", "numpy", "1.26"),
    Package("onnxruntime", "onnxruntime", "1.17"),
    Package("pandas", "pandas", "2"),
    Package("pymannkendall", "pymannkendall"),
    Package("pyogrio", "pyogrio"),
    Package("pyproj", "pyproj"),
    Package("pyyaml", "yaml"),
    Package("rasterio", "rasterio", "1.4"),
    Package("scipy", "scipy"),
    Package("shapely", "shapely", "2"),
    Package("statsmodels", "statsmodels"),
    Package("xarray", "xarray"),
    Package("zarr", "zarr"),
)
ONNX_BUILDS = {"cpu": "onnxruntime", "cuda": "onnxruntime-gpu", "directml": "onnxruntime-directml"}


def missing() -> list[Package]:
    return [package for package in NEEDED if importlib.util.find_spec(package.module) is None]


def version(package: Package) -> str:
    for name in ONNX_BUILDS.values() if package.name == "onnxruntime" else [package.name]:
        with suppress(importlib.metadata.PackageNotFoundError):
            return importlib.metadata.version(name)
    return ""


def is_too_old(package: Package) -> bool:
    found, least = ([int(part) for part in re.findall(r"\d+", text)[:2]] for text in (version(package), package.least))
    return bool(found) and found < least
