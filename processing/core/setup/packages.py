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
    below: str = ""
    """The first version that is not installed, because we use private names that it may have changed."""

    @property
    def requirement(self) -> str:
        return self.name + ",".join(sign + bound for sign, bound in ((">=", self.least), ("<", self.below)) if bound)


# A test holds this equal to pyproject.toml, which the plugin's zip does not have.
NEEDED = (
    Package("affine", "affine", "2.4.0"),
    Package("cftime", "cftime", "1.6.2"),
    Package("charset-normalizer", "charset_normalizer", "3.3.2"),
    Package("cloudpickle", "cloudpickle", "3.0.0"),
    Package("dask", "dask", "2024.8.0"),
    Package("ecmwf-datastores-client", "ecmwf.datastores", "0.4.0"),
    Package("jinja2", "jinja2", "3.0.3"),
    Package("matplotlib", "matplotlib", "3.6.3"),
    Package("netcdf4", "netCDF4", "1.7.2"),
    Package("numba", "numba", "0.60.0", "0.69"),
    Package("numpy", "numpy", "1.24.2"),
    Package("onnxruntime", "onnxruntime", "1.17.3"),
    Package("pandas", "pandas", "2.1.4"),
    Package("pymannkendall", "pymannkendall", "1.4.3"),
    Package("pyogrio", "pyogrio", "0.10.0"),
    Package("pyproj", "pyproj", "3.4.1"),
    Package("pystac-client", "pystac_client", "0.8.5"),
    Package("pyyaml", "yaml", "6.0"),
    Package("rasterio", "rasterio", "1.4.1", "1.6"),
    Package("requests", "requests", "2.31.0"),
    Package("scipy", "scipy", "1.11.4"),
    Package("shapely", "shapely", "2.0.3"),
    Package("statsmodels", "statsmodels", "0.14.1"),
    Package("threadpoolctl", "threadpoolctl", "3.5.0"),
    Package("typst", "typst", "0.14.0"),
    Package("xarray", "xarray", "2025.1.2"),
    Package("zarr", "zarr", "2.18.2"),
)
CLUSTER = Package("distributed", "distributed", "2024.8.0")
# WebGPU is a plug-in for any build that is new enough.
WEBGPU = (
    Package("onnxruntime", "onnxruntime", "1.25.1"),
    Package("onnxruntime-ep-webgpu", "onnxruntime_ep_webgpu", "0.5"),
)
TORCH = Package("torch", "torch", "2.5", "2.15")
# Only the training process imports these.
TRAINING = (
    Package("onnx", "onnx", "1.16.2"),
    Package("scikit-learn", "sklearn", "1.4.2"),
    TORCH,
    Package("tqdm", "tqdm", "4.64.1"),
)
ONNX_BUILDS = {"cpu": "onnxruntime", "cuda": "onnxruntime-gpu", "directml": "onnxruntime-directml"}
ONNX_CHOICES = (*ONNX_BUILDS, "webgpu")


def is_missing(package: Package) -> bool:
    # Looking for a module within one that is missing would be an error.
    return not all(map(importlib.util.find_spec, [package.module.partition(".")[0], package.module]))


def missing() -> list[Package]:
    return list(filter(is_missing, NEEDED))


def version(package: Package) -> str:
    for name in ONNX_BUILDS.values() if package.name == "onnxruntime" else [package.name]:
        with suppress(importlib.metadata.PackageNotFoundError):
            found = importlib.metadata.distribution(name)
            # Parsing the whole of every package's description would be a quarter of the plugin's loading time.
            line = re.search(r"^Version: *(\S+)", found.read_text("METADATA") or "", re.MULTILINE)
            return line[1] if line else found.version or ""
    return ""


def is_older(found: str, least: str) -> bool:
    """An unknown version, or the 0.0.0 that some builds give instead, is not older."""
    numbers, needed = ([*map(int, re.findall(r"\d+", text)), 0, 0, 0][:3] for text in (found, least))
    return any(numbers) and numbers < needed


def is_too_old(package: Package) -> bool:
    return is_older(version(package), package.least)


def is_unmet(package: Package) -> bool:
    return is_missing(package) or is_too_old(package)


def unmet() -> list[str]:
    """The names of the packages that are missing or too old, the latter with the version that is needed."""
    return [
        package.name if is_missing(package) else f"{package.name} {package.least} or newer"
        for package in filter(is_unmet, NEEDED)
    ]
