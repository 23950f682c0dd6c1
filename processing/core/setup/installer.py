"""Installs packages that are missing or too old into a folder of their own, beside whatever QGIS brought."""

import importlib
import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import LandThermError
from ..runtime.job import Job, writing
from . import packages
from .pip_process import Python

_PROJ_VARIABLES = ("PROJ_DATA", "PROJ_LIB")
# QGIS's compiled parts are built against these, so a second copy would break it.
_IRREPLACEABLE = re.compile(r"numpy|gdal|sip|pyqt.*|qscintilla")
# In a batch of packages: the versions of QGIS's that it has newer copies of.
_SUPERSEDED = "superseded.json"
_hidden: dict[str, str] = {}


def _home(root: Path) -> Path:
    """Compiled packages belong to one Python, and a QGIS upgrade may bring another."""
    return root / f"python{sys.version_info.major}.{sys.version_info.minor}"


def _batches(root: Path) -> list[Path]:
    """What each run installed, the latest first."""
    return sorted(_home(root).glob("[0-9]*"), reverse=True)


def activate(root: Path) -> None:
    """Puts the installed packages on the path: last, so that QGIS's win, unless one of those is still too old."""
    deactivate(root)
    position = 0 if any(map(_supersedes, _batches(root))) else len(sys.path)
    sys.path[position:position] = map(str, _batches(root))
    importlib.invalidate_caches()
    spec = importlib.util.find_spec("rasterio")
    if spec and spec.origin and Path(spec.origin).with_name("proj_data").is_dir():
        # PyPI's rasterio has its own PROJ, which cannot read QGIS's database. It looks in os.environ; QGIS does not.
        for name in filter(os.environ.__contains__, _PROJ_VARIABLES):
            _hidden[name] = os.environ.pop(name)
            os.putenv(name, _hidden[name])


def _supersedes(batch: Path) -> bool:
    with suppress(FileNotFoundError):
        for name, version in json.loads((batch / _SUPERSEDED).read_text(encoding="utf-8")).items():
            if packages.version(packages.Package(name, "")) == version:
                return True
    return False


def deactivate(root: Path) -> None:
    sys.path[:] = [entry for entry in sys.path if Path(entry).parent != _home(root)]
    os.environ.update(_hidden)
    _hidden.clear()


def awaits_restart(root: Path) -> bool:
    return any(str(batch) not in sys.path for batch in _batches(root))


def requirements(root: Path, onnx: str, *, for_cluster: bool = False) -> list[str]:
    """What is missing or too old, and the `onnx` build if it is to take the place of one that was installed here."""
    extras = [*[packages.CLUSTER] * for_cluster, *packages.WEBGPU * (onnx == "webgpu")]
    wanted = {package.name: package for package in filter(packages.is_unmet, [*packages.NEEDED, *extras])}
    for package in wanted.values():
        if _IRREPLACEABLE.fullmatch(package.name) and not packages.is_missing(package):
            raise LandThermError(
                f"This QGIS has {package.name} {packages.version(package)}, and LandTherm needs {package.least} or "
                "newer. QGIS itself depends on it, so it is not replaced here. Upgrade QGIS, or on Linux the system."
            )
    if onnx in ("cuda", "directml"):
        runtime = wanted.pop("onnxruntime", None)
        build = packages.Package(packages.ONNX_BUILDS[onnx], "onnxruntime", runtime.least if runtime else "")
        if runtime or not packages.version(build):
            spec = importlib.util.find_spec(build.module)
            if spec and not runtime and not Path(spec.origin or "").is_relative_to(root):
                raise LandThermError(
                    f"This QGIS has its own onnxruntime, which is not replaced by another build. Set ONNX to webgpu, "
                    f"or install {build.name} as that one was installed."
                )
            wanted[build.name] = build
    return [package.requirement for package in wanted.values()]


def install(wanted: Sequence[str], root: Path, job: Job) -> list[str]:
    """Returns what was added. It all appears at once, when it has been seen to import."""
    home = _home(root)
    with pip_in(home, job) as python:
        batch, versions = install_batch(wanted, packages.NEEDED, python)
        # Two versions of a package cannot share a process.
        is_in_use = any(path.name.partition(".")[0] in sys.modules for path in batch.iterdir() if _is_module(path))
        of_qgis = _installed([entry for entry in sys.path if Path(entry).parent != home])
        superseded = {name: of_qgis[name].version for name in of_qgis.keys() & set(map(_key, versions))}
        with writing(home):
            (batch / _SUPERSEDED).write_text(json.dumps(superseded), encoding="utf-8")
            batch.rename(home / f"{len(_batches(root)) + 1:03}")
    if not is_in_use:
        activate(root)
    return _pinned(versions)


def install_batch(
    wanted: Sequence[str], to_import: Sequence[packages.Package], python: Python, *options: str
) -> tuple[Path, dict[str, str]]:
    """Installs into the work folder, and checks the result. Returns the packages' folder, and their versions."""
    batch, job = python.work / "packages", python.job
    job.info("Finding versions that suit this QGIS.")
    versions = _resolve(wanted, python, *options)
    job.progress(0.3)
    job.info(f"Installing {', '.join(_pinned(versions))}.")
    seen = []

    def count(line: str) -> None:
        if line.startswith("Collecting"):
            seen.append(line)
            job.progress(0.3 + 0.4 * len(seen) / len(versions))

    python.pip_install("--no-deps", "--target", str(batch), *options, *_pinned(versions), watch=count)
    job.progress(0.9)
    job.info("Checking that they work.")
    python.run(["-c", f"import {', '.join(package.module for package in to_import)}"])
    return batch, versions


def _pinned(versions: dict[str, str]) -> list[str]:
    return [f"{name}=={version}" for name, version in versions.items()]


@contextmanager
def pip_in(home: Path, job: Job) -> Iterator[Python]:
    """A Python with pip, and a hidden folder to work in that is removed afterwards."""
    with writing(home):
        home.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=".part-", dir=home))
    try:
        python = Python(work, job)
        python.provide_pip()
        yield python
    finally:
        _remove(work)


def _remove(folder: Path) -> None:
    """Windows lets go of a killed process's files a moment after it ends."""
    for _ in range(20):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.1)


def _is_module(path: Path) -> bool:
    """As against a namespace, such as `google`, which several packages share."""
    return path.is_file() or (path / "__init__.py").is_file()


def _key(requirement: str) -> str:
    """A package's name in one spelling. The builds of ONNX Runtime count as one."""
    name = re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
    return "onnxruntime" if name in packages.ONNX_BUILDS.values() else name


def _installed(path: list[str]) -> dict[str, importlib.metadata.Distribution]:
    found = reversed(list(importlib.metadata.distributions(path=path)))
    return {_key(name): package for package in found if (name := package.metadata.get("Name"))}


def _resolve(wanted: Sequence[str], python: Python, *options: str) -> dict[str, str]:
    """Of the packages that LandTherm imports, those that are new enough keep their versions."""
    here = _installed(sys.path)

    def plan(free: Collection[str], specifiers: Sequence[str]) -> dict[str, str]:
        pins = [
            f"{package.name}=={package.version}"
            for name, package in here.items()
            if (name not in free or _IRREPLACEABLE.fullmatch(name))
            and re.fullmatch(r"\d+(\.\d+)*((a|b|rc|\.post|\.dev)\d+)*", package.version or "")
        ]
        constraints, report = python.work / "pins.txt", python.work / "report.json"
        constraints.write_text("\n".join([*pins, *specifiers]), encoding="utf-8")
        python.pip_install("--dry-run", "--report", str(report), "--constraint", str(constraints), *options, *wanted)
        items = json.loads(report.read_text(encoding="utf-8"))["install"]
        return {item["metadata"]["name"]: item["metadata"]["version"] for item in items}

    # Pinning their small helpers too would have pip try every old release, for minutes, when one is too old.
    kept = {package.name for package in packages.NEEDED} - set(map(_key, wanted))
    versions = plan(here.keys() - kept, [])
    replaced = here.keys() & set(map(_key, versions))
    return plan(here.keys() - kept, specifiers) if (specifiers := _requirements_on(replaced, here)) else versions


def _requirements_on(names: Collection[str], here: dict[str, importlib.metadata.Distribution]) -> list[str]:
    """The versions that the packages which stay require of those that get a newer copy."""
    return [
        re.sub(r"\[.*\]", "", requirement)
        for name, package in here.items()
        if name not in names
        for requirement in package.requires or ()
        if _key(requirement) in names and not re.search(r"extra\b|@", requirement)
    ]
