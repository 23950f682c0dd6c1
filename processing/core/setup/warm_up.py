"""Has the kernels compiled in the background, once after each install or update, so that no tool waits for that."""

import importlib.util
import platform
import subprocess  # nosec B404: only for a type
import sys
from contextlib import suppress
from pathlib import Path

from ..errors import LandThermError
from . import installer, packages
from .python_process import PACKAGE, start_python

RECORD = "compiled-for.txt"
# One thread, and neither the user's cluster nor their GPU.
_VARIABLES = {"LANDTHERM_THREADS": "1", "LANDTHERM_SCHEDULER": "", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_started: list[subprocess.Popen] = []


def start_if_needed(root: Path) -> None:
    """Returns at once. If the process cannot start, each tool compiles its own kernels when it first runs."""
    folder = root / "warm-up"
    with suppress(OSError, LandThermError):
        if is_running() or _is_done(folder) or packages.unmet() or installer.awaits_restart(root):
            return
        folder.mkdir(parents=True, exist_ok=True)
        arguments = ["-m", f"{PACKAGE}.api._warm_up", str(folder / RECORD), _installation()]
        with (folder / "log.txt").open("wb") as log:
            _started.append(start_python(arguments, folder, log, variables=_VARIABLES, is_background=True))


def is_running() -> bool:
    return any(process.poll() is None for process in _started)


def stop() -> None:
    """What has been compiled is kept, and the next start of QGIS does the rest."""
    while _started:
        (process := _started.pop()).kill()
        process.wait()


def _is_done(folder: Path) -> bool:
    return (folder / RECORD).exists() and (folder / RECORD).read_text(encoding="utf-8") == _installation()


def _installation() -> str:
    """Changes whenever numba's cache may have been lost or outdated. A profile may roam between computers."""
    specs = filter(None, map(importlib.util.find_spec, ("numba", "llvmlite")))
    files = [Path(__file__), *(Path(spec.origin or "") for spec in specs)]
    return "; ".join([platform.node(), sys.version, *(f"{file} {file.stat().st_mtime_ns}" for file in files)])
