"""Installs PyTorch and what else training needs, into a folder that only the training process has on its path."""

import importlib.metadata
import os
import sys
from pathlib import Path

from ..errors import InputError, LandThermError
from ..runtime.job import Job, writing
from . import installer, packages
from .pip_process import InstallError, Python

# PyPI's build for Linux has CUDA and takes several GB, and its build for Windows has none. PyTorch serves the others.
_INDEXES = {
    ("linux", "cpu"): "https://download.pytorch.org/whl/cpu",
    ("win32", "gpu"): "https://download.pytorch.org/whl/cu128",
}
_WHEELS = "wheels"


def training_home() -> Path:
    """Not in the QGIS profile, which may roam, and in which PyTorch's paths could be too long for Windows."""
    cache = os.environ.get("LOCALAPPDATA") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("LANDTHERM_TRAINING_HOME") or Path(cache, "landtherm")).resolve()


def _folder(device: str) -> Path:
    """The packages were chosen for one Python and one numpy, and a QGIS upgrade may bring others."""
    numpy = ".".join(importlib.metadata.version("numpy").split(".")[:2])
    return training_home() / f"{device}-py{sys.version_info.major}.{sys.version_info.minor}-np{numpy}"


def search_path(device: str) -> list[str]:
    """What the training process looks in before QGIS's own path. A build for a GPU serves the CPU too."""
    return [str(folder) for folder in (_folder(device), _folder("gpu")) if folder.is_dir()][:1]


def lacking(device: str) -> list[packages.Package]:
    """It imports none of them."""

    def is_met(package: packages.Package) -> bool:
        found = importlib.metadata.distributions(name=package.name, path=[*search_path(device), *sys.path])
        return (first := next(iter(found), None)) is not None and not packages.is_older(first.version, package.least)

    return [package for package in packages.TRAINING if not is_met(package)]


def install(device: str, job: Job) -> None:
    """It all appears at once, when it has been seen to import."""
    if device == "gpu" and sys.platform == "darwin":
        raise InputError('Training on a GPU needs an NVIDIA card, which a Mac does not have. Set DEVICE to "cpu".')
    folder, wanted = _folder(device), lacking(device)
    if folder.exists():
        raise LandThermError(f"The packages in {folder} are damaged or too old. Delete that folder, and try again.")
    index = os.environ.get("LANDTHERM_TORCH_INDEX") or _INDEXES.get((sys.platform, device))
    with installer.pip_in(folder.parent, job) as python:
        requirements = [package.requirement for package in wanted]
        # Training uses few of PyTorch's modules, so compiling them all would waste time.
        options = ["--no-compile"]
        if index and packages.TORCH in wanted:
            job.info(f"Downloading PyTorch for the {device.upper()}.")
            requirements[wanted.index(packages.TORCH)] = _download_torch(index, python)
            options += ["--find-links", _WHEELS]
        with job.phase(0.3, 1):
            batch, _ = installer.install_batch(requirements, packages.TRAINING, python, *options)
        with writing(folder):
            batch.rename(folder)
    job.info(f"PyTorch is now in {folder}.")


def _download_torch(index: str, python: Python) -> str:
    """Returns the requirement that only this build meets. With both indexes, pip would take the newer build."""
    try:
        python.pip_download(index, "--no-deps", "--dest", _WHEELS, packages.TORCH.requirement)
    except InstallError:
        raise InstallError(python.output, "PyTorch's download site") from None
    [wheel] = (python.work / _WHEELS).iterdir()
    return f"{packages.TORCH.name}=={wheel.name.split('-')[1]}"
