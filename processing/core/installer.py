"""Installs missing packages with pip into a folder of their own, beside whatever QGIS brought."""

import importlib
import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import subprocess  # nosec B404: it runs this Python's own pip, with no shell
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from . import packages
from .errors import LandThermError
from .job import Job, writing

_PIP = (
    "-m",
    "pip",
    "install",
    "--disable-pip-version-check",
    "--no-input",
    "--only-binary",
    ":all:",
    "--progress-bar",
    "off",
)
_PROJ_VARIABLES = ("PROJ_DATA", "PROJ_LIB")
_hidden: dict[str, str] = {}


def _home(root: Path) -> Path:
    """Compiled packages belong to one Python, and a QGIS upgrade may bring another."""
    return root / f"python{sys.version_info.major}.{sys.version_info.minor}"


def activate(root: Path) -> None:
    """Puts the installed packages on the path, last, so that QGIS's own always win."""
    deactivate(root)
    sys.path += [str(batch) for batch in sorted(_home(root).glob("[0-9]*"), reverse=True)]
    importlib.invalidate_caches()
    spec = importlib.util.find_spec("rasterio")
    if spec and spec.origin and Path(spec.origin).with_name("proj_data").is_dir():
        # PyPI's rasterio has its own PROJ, which cannot read QGIS's database. It looks in os.environ; QGIS does not.
        for name in filter(os.environ.__contains__, _PROJ_VARIABLES):
            _hidden[name] = os.environ.pop(name)
            os.putenv(name, _hidden[name])


def deactivate(root: Path) -> None:
    sys.path[:] = [entry for entry in sys.path if Path(entry).parent != _home(root)]
    os.environ.update(_hidden)
    _hidden.clear()


def requirements(root: Path, onnx: str, *, for_cluster: bool = False) -> list[str]:
    """What is missing, and the `onnx` build if it is to take the place of one that was installed here."""
    lacking = packages.missing()
    wanted = [own.name + (own.least and f">={own.least}") for own in lacking if own.name != "onnxruntime"]
    wanted += ["distributed"] * (for_cluster and not importlib.util.find_spec("distributed"))
    build, spec = packages.ONNX_BUILDS[onnx], importlib.util.find_spec("onnxruntime")
    if spec is None:
        return [*wanted, build]
    with suppress(importlib.metadata.PackageNotFoundError):
        if onnx == "cpu" or importlib.metadata.version(build):
            return wanted
    if not Path(spec.origin or "").is_relative_to(root):
        raise LandThermError(
            f"This QGIS has its own onnxruntime, which is never replaced. Install {build} as that one was installed."
        )
    return [*wanted, build]


def install(wanted: Sequence[str], root: Path, job: Job) -> list[str]:
    """Returns what was added. It all appears at once, when it has been seen to import."""
    home = _home(root)
    with writing(home):
        home.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=".part-", dir=home))
    try:
        job.info("Finding versions that suit this QGIS.")
        added = _resolve(wanted, work, job)
        job.info(f"Installing {', '.join(added)}.")
        seen = []

        def count(line: str) -> None:
            if line.startswith("Collecting"):
                seen.append(line)
                job.progress(0.3 + 0.4 * len(seen) / len(added))

        _run([*_PIP, "--no-deps", "--target", str(work / "packages"), *added], work, job, count)
        job.progress(0.9)
        job.info("Checking that they work.")
        _run(["-c", f"import {', '.join(package.module for package in packages.NEEDED)}"], work, job)
        with writing(home):
            (work / "packages").rename(home / f"{len(list(home.glob('[0-9]*'))) + 1:03}")
    finally:
        shutil.rmtree(work, ignore_errors=True)
    activate(root)
    return added


def _resolve(wanted: Sequence[str], work: Path, job: Job) -> list[str]:
    """Every package that is here is pinned, so pip must find others that fit them and may upgrade none."""
    here = {own.name: own.version for own in reversed(list(importlib.metadata.distributions())) if own.name}
    pins = [
        f"{name}=={version}"
        for name, version in here.items()
        if re.fullmatch(r"\d+(\.\d+)*((a|b|rc|\.post|\.dev)\d+)*", version)
    ]
    (work / "pins.txt").write_text("\n".join(pins), encoding="utf-8")
    _run(
        [*_PIP, "--dry-run", "--report", str(work / "report.json"), "--constraint", str(work / "pins.txt"), *wanted],
        work,
        job,
    )
    job.progress(0.3)
    report = json.loads((work / "report.json").read_text(encoding="utf-8"))
    return [f"{item['metadata']['name']}=={item['metadata']['version']}" for item in report["install"]]


def _python() -> Path:
    """On Windows and macOS, sys.executable is QGIS itself."""
    names = (f"python{sys.version_info.major}.{sys.version_info.minor}", "python.exe", "python3")
    beside = Path(sys.executable).parent
    for folder in (Path(sys.prefix), Path(sys.prefix, "bin"), beside, beside / "bin"):
        for name in names:
            if (folder / name).is_file():
                return folder / name
    raise LandThermError(f"Cannot find QGIS's Python under {sys.prefix}. Install the packages with pip by hand.")


def _run(arguments: Sequence[str], work: Path, job: Job, watch: Callable[[str], None] | None = None) -> None:
    """In a process of its own that sees what QGIS sees, and whose temporary files go when `work` does."""
    path = os.pathsep.join([*filter(None, sys.path), str(work / "packages")])
    environment = os.environ | {
        "PYTHONPATH": path,
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "TMPDIR": str(work),
    }
    log, lines = work / "log.txt", []
    with log.open("wb") as written, log.open(encoding="utf-8", errors="replace") as read:
        process = subprocess.Popen(  # nosec B603: the arguments are package names and paths of our own
            [_python(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=written,
            stderr=subprocess.STDOUT,
            env=environment,
            cwd=work,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        try:
            is_running = True
            while is_running:
                time.sleep(0.1)
                job.check_cancelled()
                is_running = process.poll() is None
                for line in read.read().splitlines():
                    lines.append(line)
                    if watch:
                        watch(line)
                    if line.strip().startswith("Downloading") and ".metadata" not in line:
                        job.info(line.strip())
        finally:
            process.kill()
            process.wait()
    if process.returncode:
        raise LandThermError(
            "Nothing was installed. Check the network and any proxy; pip or Python said:\n" + "\n".join(lines[-12:])
        )
